"""Estimators to model files and back. The compiled core reads and writes the format."""

import os
import warnings
from typing import Any, TypeAlias

from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._base import notes
from lindep._base.handle import Handle
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep.combiners import LCDM, Blend

Saveable: TypeAlias = LCDMClassifier | LFDMClassifier | LCDM | Blend

_PARAMETER = "parameter."
_NOTES = "cv_results", "source_columns", "command_line", "date_orders"
_ESTIMATORS = {
    "features": LFDMClassifier,
    "members": LCDMClassifier,
    "outputs": Blend,
    "posteriors": LCDM,
}


def save(model: Saveable, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that Python and C++ can both load.

    If saving fails, any file that was at the path stays whole. The file of an `LCDMClassifier`
    holds training rows, and that of either classifier holds the levels of the columns it reads.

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
    model.model_.require_unicode()
    if getattr(model, "members_", None):
        raise ValueError(
            "An LCDMClassifier can be saved only if it has the default members on every view, "
            'since a model file holds no code. Fit it with estimators="auto" to save it whole. '
            "Pickle it instead, or save its combiner_."
        )
    entries = {
        key: note for key, note in model.model_.notes.items() if not key.startswith(_PARAMETER)
    }
    for name, value in model.get_params(deep=False).items():
        try:
            entries[_PARAMETER + name] = notes.dumps(value)
        except TypeError as error:
            warnings.warn(f"{name} will load as its default, since {error}.", stacklevel=2)
    model.model_.core.save(os.fspath(path), entries)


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
    handle = Handle(_core.Model.load(os.fspath(path)))
    core, (method, combiner) = handle.core, handle.core.methods
    model: Any = _ESTIMATORS[method]()
    model.model_ = handle
    # A fit in C++ records fewer parameters. Those that it lacks are as fitted.
    fitted = {name: getattr(core, name) for name in ("nu", "max_deviation", "link")}
    if method == "members":
        model.members_ = []
        fitted["combiner"] = combiner
    try:
        if _PARAMETER + "views" not in handle.notes:
            fitted["views"] = {
                name: [*map(int, at)] for name, at in core.layout.views.items()
            } or None
        for name, default in model.get_params(deep=False).items():
            setattr(model, name, handle.note(_PARAMETER + name, fitted.get(name, default)))
        _ = model.classes_, [handle.note(key) for key in _NOTES]
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"the model file is not valid: a note is wrong: {error!r}") from error
    return model
