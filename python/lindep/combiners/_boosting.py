"""The boosting rivals: soft-margin LPs with weights on the simplex."""

import time
import warnings
from dataclasses import dataclass
from numbers import Real

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lindep._input.targets import Targets
from lindep.combiners._generation import TOLERANCE, Solution, solve
from lindep.combiners._weighted import WeightedCombiner, centred, varying


@dataclass(frozen=True)
class BoostingReport:
    """A fit's certificate. Over several LPs, `gap` is the largest and the rest are sums."""

    objective: float
    lower_bound: float
    gap: float
    converged: bool
    core_rows: int
    core_weights: int
    seconds: dict[str, float]


class _Boosting(WeightedCombiner):
    def __init__(self, *, nu: float = 0.5) -> None:
        self.nu = nu

    def _solve(self, p: np.ndarray, targets: Targets) -> list[Solution]:
        """The solutions whose weights, stacked, are those of all the classes or of each."""
        raise NotImplementedError

    def _fit(self, scores: np.ndarray, targets: Targets) -> None:
        if not (isinstance(self.nu, Real) and 0 < float(self.nu) <= 1):
            raise ValueError(
                f"nu must be a number in (0, 1]; got {self.nu!r}. GridSearchCV can choose one."
            )
        start, sources = time.perf_counter(), varying(scores)
        solutions = self._solve(centred(scores[:, sources]), targets)
        self.weights_ = np.zeros(scores.shape[:0:-1])
        self.weights_[:, sources] = np.vstack([s.weights for s in solutions])
        self.intercept_ = np.zeros(targets.n_classes)
        self.margin_ = np.squeeze([s.margin for s in solutions])[()]
        self.nu_ = float(self.nu)
        gap = max(s.gap for s in solutions)
        self.report_ = BoostingReport(
            objective=sum(s.objective for s in solutions),
            lower_bound=sum(s.lower_bound for s in solutions),
            gap=gap,
            converged=gap <= TOLERANCE,
            core_rows=sum(s.core_rows for s in solutions),
            core_weights=sum(s.core_weights for s in solutions),
            seconds={"solve": time.perf_counter() - start},
        )
        if not self.report_.converged:
            warnings.warn(
                f"The LP stopped at a gap of {gap:.2g}.", ConvergenceWarning, stacklevel=4
            )


class LPB(_Boosting):
    """LP-B of Gehler and Nowozin (2009): equation 4, with non-negative weights for each class.

    Parameters
    ----------
    nu : float in (0, 1], default=0.5
        The largest share of the samples that may fall inside the margin. A sample has one slack
        for all its rivals, so this is not LCDM's nu.

    Attributes
    ----------
    weights_ : ndarray of shape (n_classes, n_sources)
        Each row sums to 1. Constant sources are left out of the LP, and get no weight.
    intercept_ : ndarray of shape (n_classes,)
        Zeros.
    margin_, nu_ : float
    report_ : object
        ``objective``, ``lower_bound`` and ``gap`` on the whole LP; ``converged``; ``core_rows`` and
        ``core_weights``, the size of the last LP that HiGHS solved; and ``seconds``.

    Examples
    --------
    >>> first = np.array([[0.9, 0.6], [0.8, 0.4], [0.1, 0.5], [0.2, 0.7]])
    >>> scores = np.stack([first, 1 - first], axis=2)
    >>> LPB().fit(scores, [0, 0, 1, 1]).weights_
    array([[1., 0.],
           [1., 0.]])
    """

    def _solve(self, p: np.ndarray, targets: Targets) -> list[Solution]:
        return [solve(p, targets.labels, targets.weights, self.nu, shared=False)]


class LPBeta(_Boosting):
    """LP-beta of Gehler and Nowozin (2009): `LPB` with the same weights for all classes.

    It has the parameters and attributes of `LPB`.

    Examples
    --------
    Each source is sure of one class only, so the best margin needs both:

    >>> scores = np.array([[[0.9, 0.1], [0.5, 0.5]], [[0.5, 0.5], [0.1, 0.9]]])
    >>> LPBeta().fit(scores, [0, 1]).weights_[0]
    array([0.5, 0.5])
    """

    def _solve(self, p: np.ndarray, targets: Targets) -> list[Solution]:
        return [solve(p, targets.labels, targets.weights, self.nu, shared=True)]


class LPBoost(_Boosting):
    """LPBoost of Demiriz, Bennett and Shawe-Taylor (2002), for each class against the rest.

    A source's hypothesis for a class is its posterior minus the prior. The parameters and
    attributes are those of `LPB`, but ``margin_`` has shape (n_classes,), and ``report_``
    adds up the classes' LPs and gives the largest of their gaps.

    Examples
    --------
    >>> scores = np.array([[[0.9, 0.1], [0.5, 0.5]], [[0.5, 0.5], [0.1, 0.9]]])
    >>> LPBoost().fit(scores, [0, 1]).margin_
    array([0.2, 0.2])
    """

    def _solve(self, p: np.ndarray, targets: Targets) -> list[Solution]:
        # Between the scores -h / 2 and h / 2, LP-beta's margin is the two-class one, y h.
        pairs = (h[..., None] * [-0.5, 0.5] for h in p.transpose(2, 0, 1))
        return [
            solve(pair, targets.labels == label, targets.weights, self.nu, shared=True)
            for label, pair in enumerate(pairs)
        ]
