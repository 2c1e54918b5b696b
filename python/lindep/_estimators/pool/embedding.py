"""Putting views of any kind on a common scale."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs import min_max_axis

from lindep._input.tables import Table, count_missing, join, take_columns

# A view with this many varying columns, this empty, is taken for a bag of words.
WORDS_WIDTH, WORDS_DENSITY = 20, 0.2
CLIP = 10  # deviations


class ViewEmbedding:
    """Map one view to points of mean squared length 1. Square roots even out counts and sizes.

    A bag of words stays sparse, and each row gets unit length. Any other view loses its constant
    columns, is standardised, keeps its NaN, and does not depend on its features' units.
    """

    def __init__(self, X: Table, columns: np.ndarray) -> None:
        low, high = _extremes(take_columns(X, columns))
        varies = low < high
        kept = np.flatnonzero(varies) if varies.any() else [0]
        view = take_columns(X, columns[kept])
        self.words = _is_words(view)
        self.columns = columns if self.words else columns[kept]
        if self.words:
            return
        self.rooted = low[kept] >= 0
        self.unit = np.where(varies, np.fmax(-low, high), 1)[kept]  # keeps squares within range
        values = self._values(view)
        self.mean = observed_mean(values)
        deviation = np.sqrt(observed_mean((values - self.mean) ** 2))
        self.deviation = np.where(varies[kept] & (deviation > 0), deviation, np.inf)
        self.length = np.sqrt(len(kept))

    def _values(self, view: Table) -> np.ndarray:
        values = _dense(view) / self.unit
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

    def __init__(self, *, views: list[np.ndarray]) -> None:
        self.views = views

    def fit(self, X: Table, y: Any = None) -> Self:
        self.embeddings_ = [ViewEmbedding(X, columns) for columns in self.views]
        return self

    def transform(self, X: Table) -> Table:
        parts = [embed(X) for embed in self.embeddings_]
        return join([part if sparse.issparse(part) else np.nan_to_num(part) for part in parts])


def observed_mean(values: np.ndarray) -> np.ndarray:
    """Column means over what is not NaN; 0 where nothing is."""
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def _extremes(view: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value, NaN apart."""
    if sparse.issparse(view):
        return min_max_axis(view, axis=0, ignore_nan=True)
    return np.fmin.reduce(view), np.fmax.reduce(view)


def _is_words(view: Table) -> bool:
    missing = count_missing(view).sum()
    filled, cells = (view != 0).sum() - missing, view.shape[0] * view.shape[1] - missing
    return view.shape[1] >= WORDS_WIDTH and filled < WORDS_DENSITY * cells


def _dense(view: Table) -> np.ndarray:
    return view.toarray() if sparse.issparse(view) else view


def _root(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.sqrt(np.abs(values)), values)
