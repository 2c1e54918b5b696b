"""Likelihood-ratio fusion, after Nandakumar, Chen, Dass and Jain (2008)."""

from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np

from lindep._input.targets import Targets
from lindep.combiners._base import Combiner
from lindep.combiners._weighted import varying

_VARIANCE_FLOOR = 1e-3  # as a share of the variance of all the source's scores
_MAX_STEPS = 200
_TOLERANCE = 1e-3  # on an EM step's gain in mean log-likelihood


class LikelihoodRatio(Combiner):
    """The sum over the sources of log(genuine density / impostor density) at a class's score.

    A source's genuine scores are those it gave to the true class, and its impostor scores all the
    others. Each density is a Gaussian mixture. A missing score adds nothing.

    Parameters
    ----------
    n_components : int, default=3
        The number of components in each mixture.

    Examples
    --------
    A source that is always wrong is as good as one that is always right:

    >>> scores = np.array([[[0.1, 0.9]], [[0.2, 0.8]], [[0.7, 0.3]], [[0.9, 0.1]]])
    >>> LikelihoodRatio().fit(scores, [0, 0, 1, 1]).predict(scores)
    array([0, 0, 1, 1])
    """

    _mixtures: dict[int, list["Mixture"]]  # genuine and impostor, by source

    def __init__(self, *, n_components: int = 3) -> None:
        self.n_components = n_components

    def _fit(self, scores: np.ndarray, targets: Targets) -> None:
        count = self.n_components
        if not isinstance(count, Integral) or count < 1:
            raise ValueError(f"n_components must be a positive integer; got {count!r}.")
        genuine = targets.labels[:, None] == np.arange(targets.n_classes)
        weights = np.broadcast_to(targets.weights[:, None], genuine.shape)
        self._mixtures = {}
        for source in varying(scores):
            x = scores[:, source].astype(float)
            seen = ~np.isnan(x)
            sides = genuine & seen, ~genuine & seen
            if all(map(np.any, sides)) and np.ptp(x[seen]) > 0:
                floor = _VARIANCE_FLOOR * float(np.cov(x[seen], aweights=weights[seen], ddof=0))
                self._mixtures[source] = [
                    Mixture.fit(x[s], weights[s], count, floor) for s in sides
                ]

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        total = np.zeros(scores[:, 0].size)
        for source, (genuine, impostor) in self._mixtures.items():
            x = scores[:, source].ravel()
            total += np.nan_to_num(genuine.evaluate(x)[0] - impostor.evaluate(x)[0])
        return total.reshape(len(scores), -1)


@dataclass(frozen=True)
class Mixture:
    """A Gaussian mixture on the line; each field has shape (components, 1).

    scikit-learn's takes no sample weights, and its overhead tells on thousands of small fits.
    """

    shares: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray, weights: np.ndarray, n_components: int, floor: float) -> Self:
        """Run EM from slices of equal weight; `floor` is added to every variance."""
        order = np.argsort(x)
        x, weights = x[order], weights[order] / weights.sum()
        edges, upper = np.linspace(0, 1, n_components + 1)[:, None], np.cumsum(weights)
        mass = np.maximum(np.minimum(upper, edges[1:]) - np.maximum(upper - weights, edges[:-1]), 0)
        previous = -np.inf
        for _ in range(_MAX_STEPS):
            shares = mass.sum(axis=1, keepdims=True) + np.finfo(float).tiny
            means = (mass @ x)[:, None] / shares
            mixture = cls(
                shares, means, np.vecdot(mass, (x - means) ** 2)[:, None] / shares + floor
            )
            log_density, responsibilities = mixture.evaluate(x)
            likelihood = weights @ log_density
            if likelihood - previous < _TOLERANCE:
                break
            previous, mass = likelihood, responsibilities * weights
        return mixture

    def evaluate(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density at each point, and each component's part in it."""
        heights = np.log(self.shares) - 0.5 * np.log(2 * np.pi * self.variances)
        terms = heights - (x - self.means) ** 2 * (0.5 / self.variances)
        peak = terms.max(axis=0)
        terms = np.exp(terms - peak)
        total = terms.sum(axis=0)
        return peak + np.log(total), terms / total
