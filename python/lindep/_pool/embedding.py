"""Putting views of any kind on a common scale."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize

from lindep._tables import Table, count_missing, join, take_columns

# A view this wide and this empty is taken for a bag of words.
WORDS_WIDTH, WORDS_DENSITY = 20, 0.2
CLIP = 10  # deviations


class ViewEmbedding:
    """Map one view to points of mean squared length 1. Square roots even out counts and sizes.

    A bag of words stays sparse, and each row gets unit length. Any other view is standardised,
    keeps its NaN, and does not depend on its features' units.
    """

    def __init__(self, X: Table, columns: np.ndarray) -> None:
        self.columns = columns
        view = take_columns(X, columns)
        missing = count_missing(view).sum()
        filled = (view != 0).sum() - missing
        cells = view.shape[0] * len(columns) - missing
        self.words = len(columns) >= WORDS_WIDTH and filled < WORDS_DENSITY * cells
        if self.words:
            return
        view = _dense(view)
        self.rooted = ~(view < 0).any(axis=0)
        values = np.where(self.rooted, _root(view), view)
        self.mean = observed_mean(values)
        self.deviation = np.sqrt(observed_mean((values - self.mean) ** 2))
        varies = np.fmin.reduce(values) < np.fmax.reduce(values)
        self.deviation[~varies | (self.deviation == 0)] = np.inf
        self.length = np.sqrt(varies.sum() or 1)

    def __call__(self, X: Table) -> Table:
        view = take_columns(X, self.columns)
        if self.words:
            points = sparse.csr_array(view, copy=True)
            points.data = _root(np.nan_to_num(points.data))
            return normalize(points)
        view = _dense(view)
        values = np.where(self.rooted, _root(view), view)
        return np.clip((values - self.mean) / self.deviation, -CLIP, CLIP) / self.length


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


def _dense(view: Table) -> np.ndarray:
    return view.toarray() if sparse.issparse(view) else view


def _root(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.sqrt(np.abs(values)), values)
