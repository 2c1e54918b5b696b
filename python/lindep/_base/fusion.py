"""What the classifiers that solve the LP share: the course of a fit, and its results."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, starmap
from time import monotonic
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from lindep import _core
from lindep._base.estimator import ScoringClassifier
from lindep._base.selection import cross_validate
from lindep._input.folds import make_folds
from lindep._input.parameters import Setting, candidates, class_factors, flag, is_auto, number
from lindep._input.tables import Table
from lindep._input.targets import Targets
from lindep._runtime.calls import control, serial_blas

FOLDS_SHARE = 0.75  # of max_time, so that some is left for the final fit


@dataclass(frozen=True)
class Report:
    """How the LP was solved, and the proof of its optimality.

    Attributes
    ----------
    objective, lower_bound : float
        The whole LP's objective at the weights, and a bound that no weights can beat.
    gap : float
        Their relative difference.
    converged : bool
        Whether the gap is within ``tol``.
    core_rows, core_weights : int
        The size of the working set, which the last stage solved.
    seconds, counts : dict
        Each stage's time, and the steps and rounds taken.
    n_fallbacks : int
        The (class, feature) pairs for which the diffusion rule found no root.
    """

    objective: float
    lower_bound: float
    gap: float
    converged: bool
    core_rows: int
    core_weights: int
    seconds: dict[str, float]
    counts: dict[str, int]
    n_fallbacks: int


class FusedClassifier(ScoringClassifier):
    """A classifier whose fitted attributes are those of a model of the compiled core."""

    _model: _core.Model

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments under their own names, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    @property
    def weights_(self) -> np.ndarray:
        return self._model.weights

    @property
    def intercept_(self) -> np.ndarray:
        return self._model.intercept

    @property
    def margin_(self) -> float:
        return self._model.margin

    @property
    def temperature_(self) -> float:
        return self._model.temperature

    @property
    def nu_(self) -> float:
        return self._model.nu

    @property
    def max_deviation_(self) -> float:
        return self._model.max_deviation

    @property
    def link_(self) -> str:
        return self._model.link

    @property
    def report_(self) -> Report:
        report, densities = self._model.report, self._model.densities
        copied = {name: getattr(report, name) for name in list(Report.__annotations__)[:-1]}
        return Report(**copied, n_fallbacks=densities.n_fallbacks if densities else 0)

    def _probabilities(self, class_scores: np.ndarray) -> np.ndarray:
        return softmax(class_scores / self.temperature_, axis=1)


class LPClassifier(FusedClassifier):
    """One that fits that model itself, with the parameters of `combiners.LCDM`."""

    def _auto(self, targets: Targets) -> Setting:
        """What "auto" stands for."""
        raise NotImplementedError

    def _fit_path(
        self, X: Table, targets: Targets, path: Sequence[Setting], running: _core.Control
    ) -> list[_core.Model]:
        raise NotImplementedError

    def _solve(self, X: Table, targets: Targets) -> None:
        """Choose a setting if there are several, fit it on all the rows, and calibrate."""
        started, settings = monotonic(), self._settings(self._auto(targets))
        calibrate = flag(self.calibrate, "calibrate")

        def fit(
            X: Table, targets: Targets, path: Sequence[Setting], final: bool = False
        ) -> list[_core.Model]:
            limit = time_left(self.max_time, started, 1 if final else FOLDS_SHARE)
            with serial_blas, control(self.n_threads, limit, self.verbose and final) as running:
                return self._fit_path(X, targets, path, running)

        selection = None
        self.__dict__.pop("cv_results_", None)
        if len(settings) > 1 or calibrate:
            factors = class_factors(self.class_weight, targets)
            folds = make_folds(self.cv, targets, self.random_state)
            with control(self.n_threads) as running:
                selection = cross_validate(
                    fit, settings, X, targets, factors, folds, running, self.verbose
                )
            settings, self.cv_results_ = [selection.setting], selection.results
        (model,) = fit(X, targets, settings, final=True)
        if selection and calibrate:
            held_out = targets.take(selection.rows)
            weights = held_out.weights * factors[held_out.labels]
            model = model.calibrated(selection.scores, held_out.labels, weights)
        self._model = model

        if not model.report.converged:
            self._warn(f"The fit stopped at a gap of {model.report.gap:.2g}")
        elif selection and not selection.converged:
            self._warn("Some fits of the cross-validation stopped")

    def _settings(self, auto: Setting) -> list[Setting]:
        links = [auto.link if is_auto(self.link) else self.link]
        deviations = candidates(self.max_deviation, "max_deviation", [auto.max_deviation])
        nus = candidates(self.nu, "nu", [auto.nu])
        return list(starmap(Setting, product(links, deviations, nus)))

    def _warn(self, what: str) -> None:
        remedy = "tol" if self.max_time is None else "max_time or tol"
        message = f"{what}, short of tol={self.tol:g}, with the best weights found. Raise {remedy}."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)


def time_left(max_time: Any, started: float, share: float = 1.0) -> float | None:
    """The seconds that remain of a share of `max_time`; never quite none, which is refused."""
    if max_time is None:
        return None
    if not number(max_time, "max_time") > 0:
        raise ValueError(f"max_time must be positive; got {max_time}.")
    return max(share * max_time - (monotonic() - started), 1e-9)
