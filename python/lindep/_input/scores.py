"""Reading the score tensor (samples, sources, classes), in which NaN is a missing score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lindep._input.class_columns import order_by_class
from lindep._input.probabilities import as_probabilities, warn_below_chance
from lindep._input.samples import check_paired
from lindep._input.tables import Table, as_matrix, as_table, column_names, take_columns
from lindep._input.targets import Targets
from lindep._input.views import is_views, read_views

_UNKNOWN = np.empty(0)


def source_tables(X: Any, names: Sequence[str] | None = None) -> dict[str, Table]:
    """The tables of a dict or list of sources, matched to `names`; none for one array.

    A vector is a table of one column, and so is each column of a data frame.
    """
    if isinstance(X, Mapping) and is_views(X):
        X = {name: _as_column(source) for name, source in X.items()}
    elif is_views(X):
        X = [_as_column(source) for source in X]
    elif len(getattr(X, "shape", ())) == 2 and (columns := column_names(as_table(X, "X"))):
        if len(set(columns)) < len(columns):
            raise ValueError(f"The columns of X name the sources, so must differ; got {columns}.")
        X = {name: take_columns(as_table(X, "X"), np.array([i])) for i, name in enumerate(columns)}
    else:
        return {}
    return read_views(X, names)


def _as_column(source: Any) -> Any:
    if hasattr(source, "to_frame"):
        return source.to_frame()
    return np.asanyarray(source)[:, None] if np.ndim(source) == 1 else source


def read_sources(
    tables: Mapping[str, Table],
    classes: np.ndarray,
    columns: Mapping[str, list[str] | None] | None = None,
) -> dict[str, np.ndarray]:
    """Each table present as a float matrix, ordered by class; `columns` are fit's names."""
    ordered = order_by_class(tables, classes, columns or {})
    return {name: dense_source(table, name) for name, table in ordered.items() if table is not None}


def dense_source(table: Table, name: str, *, check_finite: bool = True) -> np.ndarray:
    matrix = as_matrix(table, f"source {name!r}", check_finite=check_finite)
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def read_scores(
    X: Any,
    classes: np.ndarray = _UNKNOWN,
    names: Sequence[str] | None = None,
    columns: Mapping[str, list[str] | None] | None = None,
) -> np.ndarray:
    """Convert an (n, K, L) array, or a dict or list of (n, L) tables, to one float tensor.

    For two classes, a source's only column is the probability of the second.
    """
    if tables := source_tables(X, names):
        sources = {
            name: _completed(source, classes)
            for name, source in read_sources(tables, classes, columns).items()
        }
        shapes = {name: source.shape for name, source in sources.items()}
        if len(set(shapes.values())) > 1:
            raise ValueError(f"Every source needs one column per class; got shapes {shapes}.")
        absent = np.full(next(iter(shapes.values())), np.nan, np.float32)
        return np.stack([sources.get(name, absent) for name in tables], axis=1)
    scores = np.asanyarray(X)
    if scores.ndim == 2 and len(classes) == 2:
        scores = scores[:, :, None]
    if scores.ndim != 3 or not scores.size:
        raise _shape_error(X)
    flat = as_matrix(scores.reshape(len(scores), -1), "X", check_finite=False)
    return _completed(flat.reshape(scores.shape), classes)


def _completed(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    if scores.shape[-1] == 1 and len(classes) == 2:
        return np.concatenate([1 - scores, scores], axis=-1)
    return scores


def _shape_error(X: Any) -> ValueError:
    return ValueError(
        "X must be scores of shape (samples, sources, classes), or a dict or list of (samples, "
        "classes) matrices; or, for two classes, each source's probability of the second class. "
        f"Got shape {getattr(X, 'shape', np.shape(X))}. To fuse features or raw match scores, use "
        "LFDMClassifier, or put KDEPosteriors or ViewScores first."
    )


def read_training(
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> tuple[np.ndarray, Targets]:
    """Checked probabilities and their targets, in which a row with no score has no weight."""
    check_paired(X, y, sample_weight=sample_weight, groups=groups)
    tables = source_tables(X)
    if not tables and not is_views(X):
        X = np.asanyarray(X)
        if X.ndim not in (2, 3) or not X.size:
            raise _shape_error(X)
    shapes = [table.shape for table in tables.values()] or [np.atleast_3d(X).shape]
    n_rows, n_columns = shapes[0][0], max(shape[-1] for shape in shapes)
    targets = Targets.of(y, n_rows, sample_weight, groups, classes)
    if classes is None and targets.n_classes < n_columns:  # a column for a weightless class
        targets = Targets.of(y, n_rows, sample_weight, groups, Targets.of(y, n_rows).classes)
    names = list(tables) or None
    scores = as_probabilities(read_scores(X, targets.classes), targets.n_classes, names)
    if n_columns == 1 and scores.shape[1] == 2 and np.allclose(scores[:, :, 1].sum(axis=1), 1):
        raise ValueError(
            "X has two columns that sum to 1, as one source's two classes do, but each is read as "
            "a source's probability of the second class. For one source, pass [X]."
        )
    targets = targets.only(~np.isnan(scores[:, :, 0]).all(axis=1))
    if np.count_nonzero(targets.class_totals) < 2:
        raise ValueError("X has scores for fewer than two classes' rows; the rest are NaN.")
    warn_below_chance(scores, targets, names)
    return scores, targets


def fill_missing(scores: np.ndarray) -> np.ndarray:
    """Give each missing score the prior, 1 / L."""
    return np.where(np.isnan(scores), 1 / scores.shape[2], scores)
