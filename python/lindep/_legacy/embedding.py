"""How the default pool of release 0.1.0 put a view on a common scale. It only predicts."""

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize

from lindep._input.tables import Table, dense, join, take_columns

ONLY_PREDICTS = "This member of an earlier release only predicts: fit a new LCDMClassifier."
CLIP = 10  # deviations


class ViewEmbedding:
    """Map one view to points of mean squared length 1. Square roots even out counts and sizes.

    A bag of words stays sparse, and each row gets unit length. Any other view loses its constant
    columns, is standardised, keeps its NaN, and does not depend on its features' units.
    """

    words: bool
    columns: np.ndarray
    rooted: np.ndarray
    unit: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    length: float

    def _values(self, view: Table) -> np.ndarray:
        values = dense(view) / self.unit
        return np.where(self.rooted, _root(values), values)

    def __call__(self, X: Table) -> Table:
        view = take_columns(X, self.columns)
        if self.words:
            points = sparse.csr_array(view, copy=True)
            points.data = _root(np.nan_to_num(points.data))
            return normalize(points)
        with np.errstate(over="ignore"):
            deviations = (self._values(view) - self.mean) / self.deviation
        return np.clip(deviations, -CLIP, CLIP) / self.length


class JointEmbedding(TransformerMixin, BaseEstimator):
    """The views' embeddings side by side. A NaN becomes 0, which adds nothing to a linear score."""

    embeddings_: list[ViewEmbedding]

    def __init__(self, *, views: list[np.ndarray]) -> None:
        self.views = views

    def fit(self, X: Table, y: object = None) -> None:
        raise TypeError(ONLY_PREDICTS)

    def transform(self, X: Table) -> Table:
        parts = [embed(X) for embed in self.embeddings_]
        return join([part if sparse.issparse(part) else np.nan_to_num(part) for part in parts])


def _root(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.sqrt(np.abs(values)), values)
