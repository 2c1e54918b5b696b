"""What the rivals that learn a weighted mean of the posteriors share."""

import numpy as np

from lindep._input.outputs import fill_missing
from lindep.combiners._fixed import ProportionalCombiner


class WeightedCombiner(ProportionalCombiner):
    """A combiner whose `_fit` sets `weights_`: for each class, a point on the simplex."""

    weights_: np.ndarray  # (L, K)

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        return np.einsum("jkl,lk->jl", fill_missing(scores), self.weights_)


def centred(scores: np.ndarray) -> np.ndarray:
    """Posterior minus prior in double precision, which is zero where a score is missing."""
    return np.nan_to_num(np.subtract(scores, 1 / scores.shape[2], dtype=float), copy=False)


def varying(scores: np.ndarray) -> np.ndarray:
    """The sources whose scores differ between rows by more than rounding, or all if none do."""
    spread = np.fmax.reduce(scores, axis=0) - np.fmin.reduce(scores, axis=0)
    varies = (spread > 2 * np.finfo(scores.dtype).eps).any(axis=1)
    return np.flatnonzero(varies | ~varies.any())
