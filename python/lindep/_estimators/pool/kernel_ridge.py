"""Kernel ridge classification on the mean of one Gaussian kernel per view."""

from typing import Self

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from lindep._base.estimator import ScoringClassifier
from lindep._estimators.pool.embedding import ViewEmbedding, observed_mean
from lindep._input.tables import Table, count_missing, take_columns

RIDGE = 0.1
MAX_CENTRES = 1500  # more rows than this share a subset as centres, so time is linear in the rows
BLOCK_ROWS = 2048


class KernelRidgeClassifier(ScoringClassifier):
    """Regress the class indicators on the kernel. It trusts ViewScores to have checked its input.

    `views` holds each view's columns; None is one view. With `focus`, each feature counts in
    proportion to the share of its variance that lies between the classes.
    """

    def __init__(self, *, views: list[np.ndarray] | None = None, focus: bool = False) -> None:
        self.views = views
        self.focus = focus

    def fit(self, X: Table, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        goal = np.eye(len(self.classes_))[labels] - 1 / len(self.classes_)
        centres = _spread_over_classes(labels)
        self._kernels = [
            _Gaussian(X, columns, centres, labels if self.focus else None)
            for columns in self.views or [np.arange(X.shape[1])]
        ]
        among_centres = self._kernel(X[centres])
        if len(centres) == len(y):
            system, right = among_centres + np.diag(RIDGE / np.maximum(weights, 1e-200)), goal
        else:  # Nyström's approximation, by its normal equations
            system, right = RIDGE * among_centres, np.zeros_like(goal[centres])
            for rows in gen_batches(len(y), BLOCK_ROWS):
                root = np.sqrt(weights[rows, None])
                block = root * self._kernel(X[rows])
                system += block.T @ block
                right += block.T @ (root * goal[rows])
            system += np.eye(len(centres)) * 1e-10 * (1 + system.trace() / len(centres))
        self._dual = linalg.cho_solve(linalg.cho_factor(system), right)
        return self

    def _kernel(self, X: Table) -> np.ndarray:
        return np.divide(sum(kernel(X) for kernel in self._kernels), len(self._kernels))

    def _class_scores(self, X: Table) -> np.ndarray:
        blocks = gen_batches(X.shape[0], BLOCK_ROWS)
        return np.vstack([self._kernel(X[rows]) @ self._dual for rows in blocks])


def _spread_over_classes(labels: np.ndarray) -> np.ndarray:
    """At most MAX_CENTRES rows, dealt to the classes in turn so that a rare one keeps its rows."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    turn = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.argsort(turn, kind="stable")[:MAX_CENTRES]])


class _Gaussian:
    """One view's kernel against the centres: exp(-squared distance / its mean).

    A row with missing cells lies in the subspace of those it has, stretched to a full row's length.
    A row that lacks the view is like no other. Both keep the kernel positive semi-definite, which
    distances over the cells that two rows share do not.
    """

    def __init__(
        self, X: Table, columns: np.ndarray, centres: np.ndarray, labels: np.ndarray | None
    ) -> None:
        self.embed = ViewEmbedding(X, columns)
        self.relevance = np.ones(len(self.embed.columns))
        if labels is not None and not self.embed.words:
            points = self.embed(X) * self.embed.length
            sizes = np.bincount(labels)
            means = [observed_mean(points[labels == label]) for label in range(len(sizes))]
            self.relevance = np.average(np.square(means), axis=0, weights=sizes)
        self.centres, self.present = self._place(X[centres])
        distances = euclidean_distances(self.centres, squared=True)[self.present][:, self.present]
        self.width = distances.mean() if distances.any() else 1.0

    def _place(self, X: Table) -> tuple[Table, np.ndarray]:
        """Each row's point, and whether it has the view at all."""
        points, columns = self.embed(X), self.embed.columns
        observed = 1 - count_missing(take_columns(X, columns)) / len(columns)
        if not self.embed.words:
            points = np.nan_to_num(points) * np.sqrt(self.relevance)
            points /= np.sqrt(np.where(observed, observed, 1))[:, None]
        return points, observed > 0

    def __call__(self, X: Table) -> np.ndarray:
        points, present = self._place(X)
        distances = euclidean_distances(points, self.centres, squared=True)
        return np.exp(distances / -self.width) * np.outer(present, self.present)
