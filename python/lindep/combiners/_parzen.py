"""Fusion by the joint density of a few sources, after Prabhakar and Jain (2002)."""

from numbers import Integral, Real

import numpy as np
from scipy.special import logsumexp
from sklearn.utils import gen_batches

from lindep._input.outputs import fill_missing
from lindep._input.targets import Targets
from lindep.combiners._base import Combiner
from lindep.combiners._weighted import varying

_TRIAL_ROWS = 400  # about as many rows choose the sources and the bandwidth
_TRIAL_WIDTHS = 2.0 ** np.arange(1, -5.5, -0.5)  # in units of the scores' spread
_BLOCK_ENTRIES = 1 << 20  # kernel values held at once in prediction
_ABSENT = np.finfo(np.float32).min  # the log density of a class with no training rows


class Parzen(Combiner):
    """The log of each class's joint density of a few sources' scores, by Gaussian Parzen windows.

    The model keeps its training rows, and predicts in time proportional to their number. Scores
    that a row lacks at prediction are integrated out; those that a training row lacks count as
    the prior.

    Parameters
    ----------
    max_sources : int, default=5
        With more sources than this, they are added one at a time, each time the one that most
        lowers the leave-one-out Brier score on a sample of the rows.
    bandwidth : "auto" or float, default="auto"
        The window's standard deviation, in units of probability. "auto" minimises that same score.

    Attributes
    ----------
    sources_ : ndarray of shape (n_chosen,)
        The indices of the sources in use.
    bandwidth_ : float

    Examples
    --------
    The class is whether two sources agree, which no weighted sum can tell:

    >>> first = np.tile([[0.9, 0.9], [0.1, 0.1], [0.9, 0.1], [0.1, 0.9]], (3, 1))
    >>> scores = np.stack([first, 1 - first], axis=2)
    >>> Parzen().fit(scores, [0, 0, 1, 1] * 3).predict(scores[:4])
    array([0, 0, 1, 1])
    """

    sources_: np.ndarray
    bandwidth_: float
    _windows: list[tuple[np.ndarray, np.ndarray]]  # each class's centres and their log shares

    def __init__(self, *, max_sources: int = 5, bandwidth: str | float = "auto") -> None:
        self.max_sources = max_sources
        self.bandwidth = bandwidth

    def _fit(self, scores: np.ndarray, targets: Targets) -> None:
        count, width = self.max_sources, self.bandwidth
        if not isinstance(count, Integral) or count < 1:
            raise ValueError(f"max_sources must be a positive integer; got {count!r}.")
        if not (0 < float(width) < np.inf if isinstance(width, Real) else str(width) == "auto"):
            raise ValueError(f"bandwidth must be 'auto' or a positive number; got {width!r}.")
        trial = _Trial(scores, targets)
        self.sources_ = trial.best_sources(varying(scores), count)
        self.bandwidth_ = trial.best_width(self.sources_) if isinstance(width, str) else width
        points = self._points(fill_missing(scores[:, self.sources_]))
        self._windows = [
            (points[rows], np.log(targets.weights[rows] / targets.weights[rows].sum()))
            for rows in targets.labels == np.arange(targets.n_classes)[:, None]
        ]

    def _points(self, scores: np.ndarray) -> np.ndarray:
        """The chosen sources' scores as vectors, measured from the prior in bandwidths."""
        flat = scores.reshape(len(scores), -1).astype(float)
        return (flat - 1 / scores.shape[2]) / self.bandwidth_

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        points = self._points(scores[:, self.sources_])
        # Against [t, -t^2 / 2] these give -|x - t|^2 / 2 over the scores present, up to a term
        # that is the same for all classes.
        queries = np.hstack([np.nan_to_num(points), ~np.isnan(points)])
        result = np.full(scores.shape[::2], _ABSENT, dtype=float)
        for label, (centres, log_shares) in enumerate(self._windows):
            if len(centres):
                terms = np.hstack([centres, -0.5 * centres**2]).T
                for rows in gen_batches(len(queries), max(1, _BLOCK_ENTRIES // len(centres))):
                    result[rows, label] = logsumexp(queries[rows] @ terms + log_shares, axis=1)
        return result - result.max(axis=1, keepdims=True)


class _Trial:
    """Leave-one-out trials of sources and bandwidths, on evenly spaced rows of each class."""

    def __init__(self, scores: np.ndarray, targets: Targets) -> None:
        quota = max(2, _TRIAL_ROWS // targets.n_classes)
        members = [np.flatnonzero(targets.labels == label) for label in np.unique(targets.labels)]
        rows = np.concatenate([m[:: -(-len(m) // quota)] for m in members])
        self.scores = fill_missing(scores[rows]).astype(float)
        self.truth = targets.labels[rows, None] == np.unique(targets.labels)
        weights = self.truth * targets.weights[rows, None]
        self.shares = weights / weights.sum(axis=0)  # (rows, classes): every class weighs 1

    def best_sources(self, candidates: np.ndarray, count: int) -> np.ndarray:
        if len(candidates) <= count:
            return candidates
        chosen: list[int] = []
        distances = np.zeros((len(self.scores),) * 2)
        # All candidates face one width. At its own scale a nearly flat source would look best,
        # since leaving a row out of its density moves its posterior in a way that tells the label.
        spread = np.sqrt(self.scores[:, candidates].var(axis=0).sum(axis=1).max()) or 1.0
        for size in range(1, count + 1):
            width = spread * np.sqrt(size) / 4
            rest = np.setdiff1d(candidates, chosen)
            trials = (distances + self._distances([source]) for source in rest)
            chosen.append(rest[np.argmin([self._loss(d, width) for d in trials])])
            distances += self._distances(chosen[-1:])
        return np.sort(chosen)

    def best_width(self, sources: np.ndarray) -> float:
        distances = self._distances(sources)
        widths = (np.sqrt(distances.mean() / 2) or 1.0) * _TRIAL_WIDTHS
        return float(min(widths, key=lambda width: self._loss(distances, width)))

    def _distances(self, sources: np.ndarray | list[int]) -> np.ndarray:
        """The squared distances between the rows."""
        points = self.scores[:, sources].reshape(len(self.scores), -1)
        points = points - points[0]
        norms = np.vecdot(points, points)
        return norms[:, None] + norms - 2 * points @ points.T

    def _loss(self, distances: np.ndarray, width: float) -> float:
        exponents = distances * (-0.5 / width**2)
        np.fill_diagonal(exponents, -np.inf)
        densities = np.exp(exponents - exponents.max(axis=1, keepdims=True)) @ self.shares
        errors = densities / densities.sum(axis=1, keepdims=True) - self.truth
        return float(self.shares.sum(axis=1) @ np.vecdot(errors, errors))
