"""Linear rules that are best for normal scores, after Terrades, Valveny and Tabbone (2009).

For class l, let U be the centred scores for l, negated on the rows of other classes. A weighted sum
decides wrongly when a.U < 0, and for normal U that is least likely at the largest
a.mean / sqrt(a' Cov a). Up to scale, the maximiser over a >= 0 minimises a' Cov a / 2 - a.mean.
"""

from numbers import Real

import numpy as np
from scipy.optimize import Bounds, minimize

from lindep._input.targets import Targets
from lindep.combiners._weighted import WeightedCombiner, centred, varying

_RIDGE = 1e-10  # keeps the problem bounded when some weighted sum has no variance


class _NormalCombiner(WeightedCombiner):
    def _fit(self, scores: np.ndarray, targets: Targets) -> None:
        shares = targets.weights / targets.weights.sum()
        sources = varying(scores)
        p = centred(scores[:, sources])
        self.weights_ = np.zeros(scores.shape[:0:-1])
        for label, weights in enumerate(self.weights_):
            U = p[:, :, label] * np.where(targets.labels == label, 1, -1)[:, None]
            mean = shares @ U
            if (mean > 0).any():
                U -= mean
                sd = np.sqrt(shares @ U**2 + _RIDGE * mean**2)
                sd[sd == 0] = np.inf
                weights[sources] = self._direction(mean / sd, U / sd, shares) / sd
            else:
                weights[sources] = 1
            weights /= weights.sum()

    def _direction(self, mean: np.ndarray, Z: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The best weights, up to scale, given the means and residuals in standard deviations."""
        raise NotImplementedError


class IndependentNormal(_NormalCombiner):
    """The IN rule: the best non-negative weights for independent, normal scores.

    For each class, a source's weight is proportional to ``max(mean U, 0) / var U``, where U is its
    posterior for the class minus the prior, negated on the rows of other classes. This is a
    reconstruction from the aim of Terrades, Valveny and Tabbone (2009).

    Attributes
    ----------
    weights_ : ndarray of shape (n_classes, n_sources)
        Each row sums to 1. Constant sources get no weight, and the rest get equal weights where
        none has a positive mean.

    Examples
    --------
    >>> first = np.array([[0.9, 0.8], [0.7, 0.4], [0.1, 0.2], [0.3, 0.6]])
    >>> scores = np.stack([first, 1 - first], axis=2)
    >>> IndependentNormal().fit(scores, [0, 0, 1, 1]).weights_.round(2)
    array([[0.92, 0.08],
           [0.92, 0.08]])
    """

    def _direction(self, mean: np.ndarray, Z: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return np.maximum(mean, 0)


class DependentNormal(_NormalCombiner):
    """The DN rule: the best non-negative weights for jointly normal scores.

    For each class, the weights maximise ``a.mean / sqrt(a' Cov a)`` for the U of
    `IndependentNormal`. This is a reconstruction from the aim of Terrades, Valveny and
    Tabbone (2009).

    Parameters
    ----------
    shrinkage : "auto" or float in [0, 1], default="auto"
        How far the correlations are pulled to zero: 0 keeps the sample covariance, and 1 gives
        `IndependentNormal`. "auto" is Ledoit and Wolf's estimate for each class, which
        grows as the sources come to outnumber the rows.

    Attributes
    ----------
    weights_ : ndarray of shape (n_classes, n_sources)
        Each row sums to 1.

    Examples
    --------
    The second source repeats the first one's errors, and adds nothing:

    >>> first = np.array([[0.9, 0.8], [0.7, 0.4], [0.1, 0.2], [0.3, 0.5]])
    >>> scores = np.stack([first, 1 - first], axis=2)
    >>> DependentNormal(shrinkage=0).fit(scores, [0, 0, 1, 1]).weights_.round(2)
    array([[1., 0.],
           [1., 0.]])
    """

    def __init__(self, *, shrinkage: str | float = "auto") -> None:
        self.shrinkage = shrinkage

    def _fit(self, scores: np.ndarray, targets: Targets) -> None:
        given = self.shrinkage
        if not (0 <= float(given) <= 1 if isinstance(given, Real) else str(given) == "auto"):
            raise ValueError(f"shrinkage must be 'auto' or a number in [0, 1]; got {given!r}.")
        super()._fit(scores, targets)

    def _direction(self, mean: np.ndarray, Z: np.ndarray, shares: np.ndarray) -> np.ndarray:
        # The correlation matrix is root' root, and is never formed for many sources.
        root = Z * np.sqrt(shares)[:, None]
        if len(root) > len(mean):
            root = np.linalg.qr(root, mode="r")
        given = self.shrinkage
        shrinkage = max(_ledoit_wolf(Z, shares, root) if isinstance(given, str) else given, _RIDGE)
        mean = mean / mean.max()

        def objective(a: np.ndarray) -> tuple[float, np.ndarray]:
            curvature = (1 - shrinkage) * (root @ a @ root) + shrinkage * a
            return a @ (curvature / 2 - mean), curvature - mean

        start, options = np.zeros(len(mean)), {"ftol": 0, "gtol": 1e-8}
        return minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=Bounds(0), options=options
        ).x


def _ledoit_wolf(Z: np.ndarray, shares: np.ndarray, root: np.ndarray) -> float:
    """The shrinkage of Ledoit and Wolf (2004) for weighted rows, from the smaller Gram matrix."""
    squared_norm = np.sum((root @ root.T) ** 2)
    off_target = squared_norm - np.sum(root**2) ** 2 / Z.shape[1]
    noise = (shares @ np.vecdot(Z, Z) ** 2 - squared_norm) * (shares @ shares)
    return float(np.clip(noise / off_target, 0, 1)) if off_target > 0 else 1.0
