"""The kernel members of release 0.1.0's default pool. They only predict."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from lindep._base.estimator import ScoringClassifier
from lindep._input.tables import Table, count_missing, take_columns
from lindep._legacy.embedding import ONLY_PREDICTS, ViewEmbedding

BLOCK_ROWS = 2048


class KernelRidgeClassifier(ScoringClassifier):
    """Kernel ridge on the mean of one Gaussian kernel per view."""

    _kernels: list["_Gaussian"]
    _dual: np.ndarray

    def __init__(self, *, views: list[np.ndarray] | None = None, focus: bool = False) -> None:
        self.views = views
        self.focus = focus

    def fit(self, X: Table, y: np.ndarray) -> None:
        raise TypeError(ONLY_PREDICTS)

    def _kernel(self, X: Table) -> np.ndarray:
        return np.divide(sum(kernel(X) for kernel in self._kernels), len(self._kernels))

    def _class_scores(self, X: Table) -> np.ndarray:
        blocks = gen_batches(X.shape[0], BLOCK_ROWS)
        return np.vstack([self._kernel(X[rows]) @ self._dual for rows in blocks])


class _Gaussian:
    """One view's kernel against the centres. It is zero for a row that lacks the view."""

    embed: ViewEmbedding
    relevance: np.ndarray
    centres: Table
    present: np.ndarray
    width: float

    def __call__(self, X: Table) -> np.ndarray:
        points, columns = self.embed(X), self.embed.columns
        observed = 1 - count_missing(take_columns(X, columns)) / len(columns)
        if not self.embed.words:
            points = np.nan_to_num(points) * np.sqrt(self.relevance)
            points /= np.sqrt(np.where(observed, observed, 1))[:, None]
        distances = euclidean_distances(points, self.centres, squared=True)
        return np.exp(distances / -self.width) * np.outer(observed > 0, self.present)
