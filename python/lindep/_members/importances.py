"""How the importance of each of the user's members is shared among the columns that it reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from lindep._input.features import Features
from lindep._input.tables import Table
from lindep._input.targets import Targets
from lindep._members.member import Member


def column_shares(
    members: Sequence[Member], tables: Sequence[Table], targets: Targets
) -> list[np.ndarray]:
    """For each member, a share for each column of its view; or none, for equal shares."""
    return [
        np.empty(0)
        if member.pairwise or table.shape[1] == 1
        else _column_shares(member.estimator, table, targets)
        for member, table in zip(members, tables, strict=True)
    ]


def _column_shares(estimator: Any, table: Table, targets: Targets) -> np.ndarray:
    """By the classifier's own account if it has one, and else by each column's separation."""
    try:
        features = Features.of(table).with_levels()
        X, layout = features.matrix(), features.layout
    except (TypeError, ValueError):  # Only the classifier can read these columns.
        return np.empty(0)
    steps = []
    estimator = estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator
    if isinstance(estimator, Pipeline):
        *steps, estimator = (step for _, step in estimator.steps)
        steps = [step for step in steps if not hasattr(step, "fit_resample")]  # These keep columns.
    if all(isinstance(step, OneToOneFeatureMixin) for step in steps):
        if hasattr(estimator, "feature_importances_"):
            return np.asarray(estimator.feature_importances_, dtype=float)
        if (coefficients := getattr(estimator, "coef_", None)) is not None and not layout.levels:
            squares = np.ravel((_entrywise(coefficients) ** 2).sum(axis=0))
            if squares.shape == X.shape[1:]:
                return squares * _sums_of_squares(_transformed(steps, table, X), targets)[1]
    return _separation(X, list(layout.levels or {}), targets)


def _transformed(steps: list[Any], table: Table, X: Table) -> Table:
    for step in steps:
        table = step.transform(table.copy() if hasattr(table, "copy") else table)
    return Features.of(table).matrix() if steps else X


def _separation(X: Table, categorical: list[int], targets: Targets) -> np.ndarray:
    """The share of each column's variance that lies between the classes, beyond chance."""
    between, total = _sums_of_squares(X, targets)
    freedom = np.ones(X.shape[1])
    for j in categorical:  # Its levels' indicators count together, as in the chi-squared test.
        present = ~np.isnan(X[:, j])
        codes = np.unique(X[present, j], return_inverse=True)[1]
        cells = targets.weights[present], (targets.labels[present], codes)
        counts = sparse.coo_array(cells, (targets.n_classes, codes.max(initial=0) + 1)).toarray()
        total[j], freedom[j] = targets.weights.sum(), counts.shape[1] - 1
        expected = np.outer(targets.class_totals, counts.sum(axis=0)) / total[j]
        between[j] = ((counts - expected) ** 2 / expected.clip(1e-300)).sum()
    chance = freedom * (targets.n_classes - 1) / np.count_nonzero(targets.weights)
    return (between / np.where(total > 0, total, np.inf) - chance).clip(0)


def _sums_of_squares(X: Table, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Each column's, between the classes and in all. A missing cell counts as the mean."""
    by_class = targets.weights * (targets.labels == np.arange(targets.n_classes)[:, None])
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=float, copy=True)
        X.data[np.isnan(X.data)] = 0
    else:
        present = np.isfinite(X)
        X = np.where(present, X, 0.0)
        X -= targets.weights @ X / (targets.weights @ present).clip(1e-300)
        X *= present
    sums, totals = by_class @ X, targets.class_totals
    offset = sums.sum(axis=0) ** 2 / totals.sum()
    between = (sums**2 / totals.clip(1e-300)[:, None]).sum(axis=0) - offset
    return between, targets.weights @ X**2 - offset


def _entrywise(matrix: Any) -> Any:
    """A form in which a power applies to each entry."""
    return sparse.csr_array(matrix) if sparse.issparse(matrix) else np.atleast_2d(matrix)
