"""Estimators to model files and back. The compiled core reads and writes the format."""

import os
import re
import warnings
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._input.views import Layout, default_names
from lindep._storage import metadata
from lindep.combiners import LCDM, Blend

Saveable: TypeAlias = LCDMClassifier | LFDMClassifier | LCDM | Blend

_PARAMETER = "parameter."
_ATTRIBUTES = {
    "cv_results": "cv_results_",
    "source_columns": "_columns",
    "command_line": "_reading",
}  # by the metadata's key
_LABEL_DTYPE = re.compile(r"[<>|]([biuf][1248]|U[1-9]\d*|O)|T")
_MOST_LABEL_BYTES = 1 << 26  # beyond it, text labels load as objects, which are not padded


def save(model: Saveable, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that Python and C++ can both load.

    If saving fails, any file that was at the path stays whole. The file of an `LCDMClassifier`
    holds its training rows, rescaled, or a thousand or more of them if there are many.

    Parameters
    ----------
    model : LCDMClassifier, LFDMClassifier, combiners.Blend or combiners.LCDM
        Its labels may be integers, floats, booleans or text. A parameter that is not plain data or
        one of scikit-learn's usual splitters, such as a ``RandomState``, is left out with a
        warning; predictions do not depend on it.
    path : str or path

    Examples
    --------
    >>> import tempfile
    >>> model = LFDMClassifier().fit([[1.0], [2.0], [8.0], [9.0]], ["low", "low", "high", "high"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/model.lindep")
    ...     load(f"{folder}/model.lindep").predict([[7.5]]).tolist()
    ['high']
    """
    if not isinstance(model, Saveable):
        raise ValueError(
            "save(model, path) takes an LCDMClassifier, an LFDMClassifier, a Blend or an LCDM, "
            f"since a model file holds no code; got {type(model).__name__}. Pickle it instead."
        )
    check_is_fitted(model)
    pool = _pool_of(model) if isinstance(model, LCDMClassifier) else None
    if isinstance(model, LCDMClassifier | LFDMClassifier):
        sources = model._layout.feature_names or []
        views = [(name, columns.tolist()) for name, columns in model.views_.items()]
        levels = dict(model._layout.levels or {})
    else:
        sources, views, levels = model.source_names_ or [], [], {}
    dtype, labels = model.classes_.dtype, model.classes_.tolist()
    code = "T" if dtype.kind == "T" else dtype.str
    if not _LABEL_DTYPE.fullmatch(code) or not all(
        type(x) in (int, float, bool, str) for x in labels
    ):
        raise ValueError(f"Labels of dtype {dtype} cannot be saved: use numbers, booleans or text.")
    for text in [*map(str, labels), *sources, *dict(views), *chain(*levels.values())]:
        text.encode()  # a lone surrogate raises a ValueError
    entries = _write_metadata(model) | {"label_dtype": metadata.dumps(code)}
    unsigned = code.endswith("u8")
    _core.save(
        os.fspath(path),
        model._model,
        model.n_features_in_,
        labels,
        unsigned,
        sources,
        views,
        entries,
        levels,
        pool,
    )


def load(path: str | os.PathLike[str]) -> Saveable:
    """Read a file from `save`, or from C++. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    LCDMClassifier, LFDMClassifier, combiners.Blend or combiners.LCDM
        It predicts bit for bit as the saved one did, on the same kind of processor.

    Raises
    ------
    ValueError
        If the file is cut short, altered, from a newer release, or no model at all.
    """
    fitted, n_columns, labels, sources, named_views, entries, levels, pool = _core.load(
        os.fspath(path)
    )
    # A fit in C++ records fewer parameters.
    kind = LFDMClassifier if fitted.densities else Blend if fitted.outputs else LCDM
    model: Any = LCDMClassifier() if pool else kind()
    if not (pool and fitted.outputs):  # To LCDMClassifier these would mean equal weights.
        for name in {"nu", "max_deviation", "link"} & model.get_params().keys():
            setattr(model, name, getattr(fitted, name))
    model._model = fitted
    if pool or fitted.densities:
        model.views = dict(named_views) or None
        views = named_views or [(default_names(1)[0], list(range(n_columns)))]
        positions = {name: np.array(columns) for name, columns in views}
        model._layout = Layout(n_columns, positions, sources or None, levels or None)
    else:
        model.n_features_in_, model.source_names_ = n_columns, sources or None
    try:
        _read_parameters(model, entries)
        model.classes_ = _classes(labels, metadata.loads(entries.get("label_dtype", "null")))
        if pool:
            model._restore(pool)
        for key in _ATTRIBUTES.keys() & entries.keys():
            setattr(fuser(model), _ATTRIBUTES[key], metadata.loads(entries[key]))
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"the model file is not valid: a note is wrong: {error!r}") from error
    return model


def _pool_of(model: LCDMClassifier) -> _core.Pool:
    steps = model.view_scores_
    if steps._members or not steps._pool or len(steps._pool.layout.views) < len(model.views_):
        raise ValueError(
            "An LCDMClassifier can be saved only if it has the default members on every view, "
            'since a model file holds no code. Fit it with estimators="auto" to save it whole. '
            "Pickle it instead, or save its combiner_."
        )
    return steps._pool.core


def fuser(model: Saveable) -> Any:
    return model.combiner_ if isinstance(model, LCDMClassifier) else model


def _write_metadata(model: Saveable) -> dict[str, str]:
    entries = {
        key: metadata.dumps(vars(fuser(model))[name])
        for key, name in _ATTRIBUTES.items()
        if name in vars(fuser(model))
    }
    for name, value in model.get_params(deep=False).items():
        try:
            entries[_PARAMETER + name] = metadata.dumps(value)
        except TypeError as error:
            warnings.warn(f"{name} will load as its default, since {error}.", stacklevel=3)
    return entries


def _read_parameters(model: Saveable, entries: dict[str, str]) -> None:
    for name in model.get_params(deep=False):
        if _PARAMETER + name in entries:
            setattr(model, name, metadata.loads(entries[_PARAMETER + name]))


def _classes(labels: list[Any], code: str | None) -> np.ndarray:
    """The labels in the recorded dtype, or else in the plainest one that holds them."""
    if code is None and isinstance(labels[0], str):
        code = "|O"
    elif code is None:
        code = np.asarray(max(labels)).dtype.str
    if not _LABEL_DTYPE.fullmatch(code):
        raise ValueError(f"{code} is not a dtype of labels")
    padded = np.dtype(code).itemsize * len(labels)
    classes = np.array(labels, code if padded <= _MOST_LABEL_BYTES else object)
    if classes.tolist() != labels:
        raise ValueError(f"the dtype {code} does not hold the labels")
    return classes
