"""What the classifiers that solve the LP share: the course of a fit, and its results."""

import warnings
from itertools import product
from time import monotonic
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lindep import _core
from lindep._base.compiled import Compiled
from lindep._base.estimator import ScoringClassifier
from lindep._base.handle import Handle
from lindep._base.report import ADVICE, Report
from lindep._input.folds import Folds, make_folds
from lindep._input.parameters import (
    candidates,
    class_factors,
    flag,
    is_auto,
    number,
    text,
    time_limit,
)
from lindep._input.targets import Targets
from lindep._runtime.calls import control, serial_blas


class FusedClassifier(Compiled, ScoringClassifier):
    """A classifier with the parameters and the attributes of `combiners.LCDM`."""

    @property
    def weights_(self) -> np.ndarray:
        return self.model_.core.weights

    @property
    def intercept_(self) -> np.ndarray:
        return self.model_.core.intercept

    @property
    def margin_(self) -> float:
        return self.model_.core.margin

    @property
    def temperature_(self) -> float:
        return self.model_.core.temperature

    @property
    def nu_(self) -> float:
        return self.model_.core.nu

    @property
    def max_deviation_(self) -> float:
        return self.model_.core.max_deviation

    @property
    def link_(self) -> str:
        return self.model_.core.link

    @property
    def plan_(self) -> str:
        return self.model_.plan

    @property
    def report_(self) -> Report:
        return Report(**self.model_.core.report)

    @property
    def cv_results_(self) -> dict[str, np.ndarray]:
        if (results := self.model_.note("cv_results")) is None:
            raise AttributeError("The fit ran no folds, so it has no cv_results_.")
        return results

    @property
    def held_out_proba_(self) -> np.ndarray:
        held_out = vars(self).get("_held_out")
        if held_out is None:
            raise AttributeError("Only a fit gives held_out_proba_, so this model needs a refit.")
        if not held_out.size:
            raise AttributeError("This fit held no rows out. Fit it with calibrate=True.")
        return held_out

    def _class_scores(self, X: Any) -> np.ndarray:
        return self._call("scores", X)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label, of shape (n_samples,)."""
        places = self._call("labels", X)
        return self.classes_[places]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_samples, n_classes), in the order of ``classes_``."""
        return self._call("probabilities", X)

    def predict_set(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Return each row's plausible classes, as booleans of shape (n_samples, n_classes).

        A set holds its row's class about as often as ``coverage`` says, on average over rows like
        the training rows. That is approximate, since it rests on their held-out probabilities and
        not on rows set aside. A set is empty if no class is plausible enough.
        """
        return self._call("prediction_sets", X, number(coverage, "coverage")).view(bool)

    def _set_fusion(
        self, job: _core.Job, targets: Targets, cv: Any, rows: np.ndarray | None = None
    ) -> None:
        """If the job has only some of X's rows, `rows` lists them."""

        def folds() -> Folds:
            made = make_folds(cv, targets, self.random_state)
            return (
                made
                if rows is None
                else [(rows.searchsorted(a), rows.searchsorted(b)) for a, b in made]
            )

        balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        time_limit(self)
        job.set_fusion(
            path=self._path(),
            link=text(self.link, "link"),
            solver=text(self.solver, "solver"),
            tol=None if is_auto(self.tol) else number(self.tol, "tol"),
            class_weight=None if balanced else class_factors(self.class_weight, targets),
            balanced=balanced,
            calibrate=flag(self.calibrate, "calibrate"),
            make_folds=folds,
        )

    def _solve(self, job: _core.Job, targets: Targets, started: float, **notes: Any) -> Handle:
        """Run the fit in what is left of max_time, and warn if it stops short."""
        limit = self.max_time and max(self.max_time - (monotonic() - started), 1e-9)
        with serial_blas, control(self.n_threads, limit, self.verbose or 0) as running:
            core, figures, status_of_folds, held_out = job.fit(running)
        report = Report(**core.report)
        short = f"short of tol={report.tolerance:g}, with the best weights found"
        if not report.converged and report.gap <= report.tolerance:
            _warn("The members were fitted to only some of the rows", report.status)
        elif not report.converged:
            _warn(f"The fit stopped at a gap of {report.gap:.2g}, {short}", report.status)
        elif status_of_folds != "optimal":
            _warn(f"Some fits of the cross-validation stopped, {short}", status_of_folds)
        results = self._tabulate(core, figures) if figures else None
        self._held_out = held_out
        return Handle.of(core, targets.classes, cv_results=results, **notes)

    def _path(self) -> list[tuple[float | None, float | None]]:
        """Each candidate's nu and max_deviation. None leaves a value to the core."""
        deviations = candidates(self.max_deviation, "max_deviation")
        return [(nu, each) for each, nu in product(deviations, candidates(self.nu, "nu"))]

    def _tabulate(self, core: _core.Model, figures: list[Any]) -> dict[str, np.ndarray]:
        """Each fold resolves "auto" anew: the table shows the model's value."""
        asked = np.array(self._path(), dtype=float)
        settings = np.where(np.isnan(asked), [core.nu, core.max_deviation], asked)
        accuracy, deviation, loss = np.transpose(figures)
        return {
            "param_nu": settings[:, 0],
            "param_max_deviation": settings[:, 1],
            "param_link": np.full(len(asked), core.link),
            "mean_test_score": accuracy,
            "std_test_score": deviation,
            "mean_test_log_loss": loss,
        }


def _warn(what: str, status: str) -> None:
    warnings.warn(f"{what}. {ADVICE[status]}", ConvergenceWarning, stacklevel=4)
