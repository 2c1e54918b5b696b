"""Kernel ridge classification on the mean of one Gaussian kernel per view."""

from typing import Self

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import euclidean_distances, nan_euclidean_distances
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils import gen_batches

from lindep._estimator import ScoringClassifier
from lindep._tables import Table, take_columns

MAX_CENTRES = 1500  # more rows than this share a subset as centres, so time is linear in the rows
BLOCK_ROWS = 2048
RIDGE = 0.03


class KernelRidgeClassifier(ScoringClassifier):
    """A member of the default pool. It trusts ViewScores to have checked its input."""

    def __init__(self, *, views: list[np.ndarray] | None = None) -> None:
        self.views = views

    def fit(self, X: Table, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        goal = np.eye(len(self.classes_))[labels] - 1 / len(self.classes_)
        self._kernels = [_Gaussian(X, at) for at in self.views or [np.arange(X.shape[1])]]
        self._dual = linalg.solve(self._kernel(X) + np.diag(RIDGE / weights), goal)
        return self

    def _kernel(self, X: Table) -> np.ndarray:
        return sum(kernel(X) for kernel in self._kernels) / len(self._kernels)

    def _class_scores(self, X: Table) -> np.ndarray:
        blocks = gen_batches(X.shape[0], BLOCK_ROWS)
        return np.vstack([self._kernel(X[rows]) @ self._dual for rows in blocks])


class _Gaussian:
    def __init__(self, X: Table, columns: np.ndarray) -> None:
        self.columns = columns
        view = self._dense(X)
        self.scaler = None if (view == 0).mean() > 0.8 else StandardScaler().fit(view)
        self.centres = self._embed(X)
        self.width = np.nanmean(self._distances(X)) or 1.0

    def _dense(self, X: Table) -> np.ndarray:
        view = take_columns(X, self.columns)
        return view.toarray() if sparse.issparse(view) else view

    def _embed(self, X: Table) -> np.ndarray:
        view = self._dense(X)
        if self.scaler is None:
            return normalize(np.sqrt(np.abs(np.nan_to_num(view))))
        return self.scaler.transform(view)

    def _distances(self, X: Table) -> np.ndarray:
        points = self._embed(X)
        gaps = np.isnan(points).any() or np.isnan(self.centres).any()
        measure = nan_euclidean_distances if gaps else euclidean_distances
        return measure(points, self.centres, squared=True)

    def __call__(self, X: Table) -> np.ndarray:
        return np.nan_to_num(np.exp(-self._distances(X) / self.width))
