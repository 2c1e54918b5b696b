"""What the classifiers that solve the LP share: the course of a fit, and its results."""

import warnings
from collections.abc import Sequence
from itertools import product, starmap
from time import monotonic
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._base.estimator import ScoringClassifier
from lindep._base.report import ADVICE, Report
from lindep._base.selection import cross_validate, parameter_table
from lindep._input.folds import make_folds
from lindep._input.parameters import (
    Setting,
    candidates,
    class_factors,
    flag,
    fusion_options,
    number,
)
from lindep._input.tables import Table
from lindep._input.targets import Targets
from lindep._runtime.calls import control, serial_blas, thread_count

FOLDS_SHARE = 0.75  # of max_time, so that some is left for the final fit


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
        return Report(**vars(self._model.report))

    def _model_input(self, X: Any) -> Table:
        """Check X, and return the matrix that the model reads."""
        raise NotImplementedError

    def _class_scores(self, X: Any) -> np.ndarray:
        with control(self.n_threads) as running:
            return self._model.scores(self._model_input(X), running)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_samples, n_classes), in the order of ``classes_``."""
        check_is_fitted(self)
        with control(self.n_threads) as running:
            return self._model.probabilities(self._model_input(X), running)


class LPClassifier(FusedClassifier):
    """One that fits that model itself, with the parameters of `combiners.LCDM`."""

    def _fit_path(
        self, X: Table, targets: Targets, path: Sequence[Setting], running: _core.Control
    ) -> list[_core.Model]:
        raise NotImplementedError

    def _solve(self, X: Table, targets: Targets) -> None:
        """Choose a setting if there are several, fit it on all the rows, and calibrate."""
        started, settings = monotonic(), self._settings()
        calibrate = flag(self.calibrate, "calibrate")

        def fit(
            X: Table, targets: Targets, path: Sequence[Setting], final: bool = False
        ) -> list[_core.Model]:
            limit = time_left(self.max_time, started, 1 if final else FOLDS_SHARE)
            verbose = self.verbose if final else min(self.verbose or 0, 0)
            with serial_blas, control(self.n_threads, limit, verbose or 0) as running:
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
        (model,) = fit(X, targets, [selection.setting] if selection else settings, final=True)
        if selection:
            self.cv_results_ = parameter_table(settings, model) | selection.results
        if selection and calibrate:
            held_out = targets.take(selection.rows)
            weights = held_out.weights * factors[held_out.labels]
            model = model.calibrated(selection.scores, held_out.labels, weights)
        self._model = model

        if not model.report.converged:
            self._warn(f"The fit stopped at a gap of {model.report.gap:.2g}", model.report.status)
        elif selection and selection.status != "optimal":
            self._warn("Some fits of the cross-validation stopped", selection.status)

    def _check_parameters(self, y: Any, sample_weight: Any) -> None:
        """Raise now what a fit would raise, for a caller that has costly work to do first."""
        targets = Targets.of(y, len(np.atleast_1d(np.asarray(y, dtype=object))), sample_weight)
        for setting in self._settings():
            fusion_options(self, [setting], targets)
        flag(self.calibrate, "calibrate")
        time_left(self.max_time, 0)
        thread_count(self.n_threads)

    def _settings(self) -> list[Setting]:
        deviations = candidates(self.max_deviation, "max_deviation")
        return list(starmap(Setting, product([self.link], deviations, candidates(self.nu, "nu"))))

    def _warn(self, what: str, status: str) -> None:
        message = f"{what}, short of tol={self.tol:g}, with the best weights found."
        warnings.warn(f"{message} {ADVICE[status]}", ConvergenceWarning, stacklevel=4)


def time_left(max_time: Any, started: float, share: float = 1.0) -> float | None:
    """The seconds that remain of a share of `max_time`; never quite none, which is refused."""
    if max_time is None:
        return None
    if not number(max_time, "max_time") > 0:
        raise ValueError(f"max_time must be positive; got {max_time}.")
    return max(share * max_time - (monotonic() - started), 1e-9)
