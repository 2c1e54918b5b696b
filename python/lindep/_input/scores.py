"""Reading the score tensor (samples, sources, classes), in which NaN is a missing score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lindep._input.samples import check_paired
from lindep._input.tables import Table, as_matrix, column_names, match_columns
from lindep._input.targets import Targets
from lindep._input.views import is_views, read_views

SUM_TOLERANCE = 1e-3


def read_scores(
    X: Any,
    classes: np.ndarray | None = None,
    names: Sequence[str] | None = None,
    columns: Mapping[str, list[str] | None] | None = None,
) -> np.ndarray:
    """Convert an (n, M, L) array, or a dict or list of (n, L) tables, to one float tensor.

    The tables are matched to `names`. A data frame's columns are matched to `classes` if they are
    named after them, and otherwise to the source's entry in `columns`.
    """
    if is_views(X):
        sources = {
            name: None if table is None else _source(name, table, classes, columns or {})
            for name, table in read_views(X, names).items()
        }
        shapes = {name: source.shape for name, source in sources.items() if source is not None}
        if len(set(shapes.values())) > 1:
            raise ValueError(f"Every source needs one column per class; got shapes {shapes}.")
        absent = np.full(next(iter(shapes.values())), np.nan, np.float32)
        return np.stack([absent if s is None else s for s in sources.values()], axis=1)
    scores = np.asanyarray(X)
    if scores.ndim != 3 or not scores.size:
        raise ValueError(
            "X must be scores of shape (samples, sources, classes), or a dict or list of (samples, "
            f"classes) matrices; got shape {getattr(X, 'shape', scores.shape)}. To fuse features "
            "or raw match scores, use LFDMClassifier, or put KDEPosteriors or ViewScores first."
        )
    flat = as_matrix(scores.reshape(len(scores), -1), "X", check_finite=False)
    return flat.reshape(scores.shape)


def _source(
    name: str, table: Table, classes: np.ndarray | None, columns: Mapping[str, list[str] | None]
) -> np.ndarray:
    if names := column_names(table):
        labels = [] if classes is None else [str(label) for label in classes]
        expected = labels if sorted(names) == sorted(labels) else columns.get(name)
        table = match_columns(table, expected, f"source {name!r}")
    matrix = as_matrix(table, f"source {name!r}")
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def read_training(
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> tuple[np.ndarray, Targets]:
    """Checked scores and their targets, in which a row with no score at all has no weight."""
    check_paired(X, y, sample_weight=sample_weight, groups=groups)
    n_rows, _, n_columns = read_scores(X).shape
    targets = Targets.of(y, n_rows, sample_weight, groups, classes)
    if classes is None and targets.n_classes < n_columns:  # a column for a weightless class
        targets = Targets.of(y, n_rows, sample_weight, groups, Targets.of(y, n_rows).classes)
    scores = read_scores(X, targets.classes)
    check_probabilities(scores, targets.n_classes, list(read_views(X)) if is_views(X) else None)
    targets = targets.only(~np.isnan(scores).all(axis=(1, 2)))
    if np.count_nonzero(targets.class_totals) < 2:
        raise ValueError("X has scores for fewer than two classes' rows; the rest are NaN.")
    return scores, targets


def check_probabilities(scores: np.ndarray, n_classes: int, names: Sequence[str] | None) -> None:
    """Refuse scores that are not probabilities over the classes."""
    if scores.shape[2] != n_classes:
        raise ValueError(
            f"X has scores for {scores.shape[2]} classes, but there are {n_classes}. If y lacks a "
            "class, a combiner's fit takes the label of each column as classes=."
        )
    lowest, highest = np.fmin.reduce(scores, axis=None), np.fmax.reduce(scores, axis=None)
    wrong = np.abs(np.einsum("nml->nm", scores) - 1) > SUM_TOLERANCE
    if lowest < -SUM_TOLERANCE or highest > 1 + SUM_TOLERANCE:
        wrong |= ((scores < -SUM_TOLERANCE) | (scores > 1 + SUM_TOLERANCE)).any(axis=2)
    if not wrong.any():
        return
    row, source = np.argwhere(wrong)[0].tolist()
    found = f"Row {row} of source {names[source] if names else source!r}"
    if np.isinf(scores[row, source]).any():
        raise ValueError(f"{found} contains infinity.")
    raise ValueError(
        f"{found} is {np.array2string(scores[row, source], precision=4, threshold=6)}, but "
        "scores must be probabilities that sum to 1 over the classes. Pass logits through "
        "scipy.special.softmax, divide rounded probabilities by their sum, give raw match "
        "scores to LFDMClassifier, and mark a missing score with NaN."
    )


def without_priors(scores: np.ndarray, class_totals: np.ndarray) -> np.ndarray:
    """Turn posteriors into those under equal priors, which the LP's model assumes."""
    if (class_totals == class_totals[0]).all():
        return scores
    odds = scores / class_totals
    return odds / odds.sum(axis=2, keepdims=True)


def fill_missing(scores: np.ndarray) -> np.ndarray:
    """Give each missing score the prior, 1 / L."""
    return np.where(np.isnan(scores), 1 / scores.shape[2], scores)
