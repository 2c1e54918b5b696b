"""The fixed rules of Kittler, Hatef, Duin and Matas (1998), for equal priors."""

import numpy as np

from lindep._input.outputs import fill_missing
from lindep.combiners._base import Combiner


class ProportionalCombiner(Combiner):
    """A combiner whose class scores are proportional to probabilities."""

    def _probabilities(self, class_scores: np.ndarray) -> np.ndarray:
        mass = np.maximum(class_scores, np.finfo(float).tiny, dtype=float)
        return mass / mass.sum(axis=1, keepdims=True)


class Sum(ProportionalCombiner):
    """The sum rule (equation 3): a class's score is its mean posterior.

    A missing score counts as the prior. Scores have shape (n_samples, n_sources, n_classes).

    Examples
    --------
    >>> scores = np.array([[[0.75, 0.25], [0.5, 0.5]], [[0.0, 1.0], [0.5, 0.5]]])
    >>> Sum().fit(scores, ["a", "b"]).predict_proba(scores)
    array([[0.625, 0.375],
           [0.25 , 0.75 ]])
    """

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        return fill_missing(scores).mean(axis=1, dtype=float)


class Product(Combiner):
    """The product rule (equation 1): a class's score is the sum of its log posteriors.

    A zero counts as the smallest normal double, so that the class with the fewest vetoes wins when
    all are vetoed. A missing score counts as the prior. Scores have shape (n_samples, n_sources,
    n_classes).

    Examples
    --------
    >>> scores = np.array([[[0.75, 0.25], [0.75, 0.25]], [[0.2, 0.8], [0.5, 0.5]]])
    >>> Product().fit(scores, ["a", "b"]).predict_proba(scores)
    array([[0.9, 0.1],
           [0.2, 0.8]])
    """

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        floored = np.maximum(fill_missing(scores), np.finfo(float).tiny, dtype=float)
        return np.log(floored, out=floored).sum(axis=1)


class Max(ProportionalCombiner):
    """The max rule: a class's score is its largest posterior among the sources present.

    Scores have shape (n_samples, n_sources, n_classes).

    Examples
    --------
    >>> scores = np.array([[[0.9, 0.1], [0.3, 0.7]], [[0.2, 0.8], [0.6, 0.4]]])
    >>> Max().fit(scores, ["a", "b"]).predict(scores).tolist()
    ['a', 'b']
    """

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        return np.nanmax(_prior_if_unscored(scores), axis=1)


class Min(ProportionalCombiner):
    """The min rule: a class's score is its smallest posterior among the sources present.

    Scores have shape (n_samples, n_sources, n_classes).

    Examples
    --------
    >>> scores = np.array([[[0.9, 0.1], [0.3, 0.7]], [[0.2, 0.8], [0.6, 0.4]]])
    >>> Min().fit(scores, ["a", "b"]).predict_proba(scores)[0]
    array([0.75, 0.25])
    """

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        return np.nanmin(_prior_if_unscored(scores), axis=1)


class Median(ProportionalCombiner):
    """The median rule: a class's score is its median posterior among the sources present.

    Scores have shape (n_samples, n_sources, n_classes).

    Examples
    --------
    >>> scores = np.array([[[0.6, 0.4], [0.7, 0.3], [0.0, 1.0]], [[0.2, 0.8]] * 3])
    >>> Median().fit(scores, ["a", "b"]).predict_proba(scores)[0]
    array([0.6, 0.4])
    """

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        median = np.nanmedian if np.isnan(scores).any() else np.median  # the latter is far quicker
        return median(_prior_if_unscored(scores), axis=1)


class Vote(ProportionalCombiner):
    """The majority vote: a class's score is the number of sources that rank it first.

    A source splits its vote among classes that it ties, and a missing source abstains. Scores have
    shape (n_samples, n_sources, n_classes).

    Examples
    --------
    >>> scores = np.array([[[0.6, 0.4], [0.5, 0.5]], [[0.2, 0.8], [0.4, 0.6]]])
    >>> Vote().fit(scores, ["a", "b"]).predict_proba(scores)[0]
    array([0.75, 0.25])
    """

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        first = scores == np.fmax.reduce(scores, axis=2, keepdims=True)
        return np.einsum("nml,nm->nl", first, 1 / np.maximum(first.sum(axis=2), 1))


def _prior_if_unscored(scores: np.ndarray) -> np.ndarray:
    """In double precision, with the prior wherever no source scores a class."""
    unscored = np.isnan(scores).all(axis=1, keepdims=True)
    return np.where(unscored, np.float64(1 / scores.shape[2]), scores)
