"""Classifiers on each view, fused by the LP."""

from collections.abc import Iterator
from time import monotonic
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from lindep._base.explanation import Explanation
from lindep._base.fusion import FusedClassifier, time_left
from lindep._estimators.member_parameters import MemberParameters
from lindep._estimators.view_scores import ViewScores
from lindep._input.parameters import Choice
from lindep._input.scores import without_priors
from lindep._input.targets import Targets
from lindep._input.views import LayoutMixin, Views
from lindep.combiners import LCDM


class LCDMClassifier(LayoutMixin, FusedClassifier, MemberParameters):
    """Fuse classifiers: `ViewScores`, then `combiners.LCDM` on its out-of-fold scores.

    In between, the scores are divided by the class priors, which the intercept brings back once.

    Parameters
    ----------
    estimators, views, n_jobs
        As in `ViewScores`.
    nu, max_deviation, link : default="auto"
        As in `combiners.LCDM`.
    cv, random_state
        For both steps.
    max_time : float, optional
        Seconds for the whole fit. The classifiers are not interrupted; the LP gets what is left.
    solver, tol, class_weight, calibrate, n_threads, verbose
        As in `combiners.LCDM`.

    Attributes
    ----------
    view_scores_ : ViewScores
    combiner_ : combiners.LCDM
        It takes scores under equal priors.
    source_names_ : list of str
    weights_ : array of shape (n_classes, n_sources)
    views_ : dict of arrays
        Each view's column positions.
    classes_, intercept_, margin_, temperature_, nu_, max_deviation_, link_, report_, cv_results_
        As in `combiners.LCDM`.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from lindep.datasets import load_digit_views
    >>> digit = load_digit_views()
    >>> model = LCDMClassifier(estimators=SVC(), views=digit.views)
    >>> model.fit(digit.data[::10], digit.target[::10]).weights_.shape
    (10, 6)
    """

    def __init__(
        self,
        *,
        estimators: Any = "auto",
        views: Views = None,
        nu: Choice = "auto",
        max_deviation: Choice = "auto",
        link: str = "auto",
        solver: str = "highs",
        tol: float = 1e-8,
        max_time: float | None = None,
        class_weight: str | dict | None = None,
        cv: Any = 5,
        calibrate: bool = False,
        n_jobs: int | None = None,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: int = False,
    ) -> None:
        self._keep_parameters(locals())

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the classifiers, their temperatures and their weights; see `LFDMClassifier.fit`."""
        started = monotonic()
        # A generator of splits must serve both steps.
        cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv
        view_scores = self._step(ViewScores(), cv=cv)
        scores = view_scores.fit_transform(X, y, sample_weight, groups)
        totals = Targets.of(y, len(scores), sample_weight).class_totals
        scores = without_priors(scores, totals)
        combiner = self._step(LCDM(), cv=cv, max_time=time_left(self.max_time, started))
        combiner.fit(scores, y, sample_weight, groups, classes=view_scores.classes_)
        combiner.source_names_ = view_scores.source_names_
        self.view_scores_, self.combiner_, self._totals = view_scores, combiner, totals
        self._layout, self._model = view_scores._layout, combiner._model
        self.classes_, self.source_names_ = combiner.classes_, view_scores.source_names_
        return self

    def explain(self, X: Any) -> Explanation:
        """Return each view's and each source's exact contribution to the class scores of X."""
        check_is_fitted(self)
        terms = self.combiner_.explain(self._scores(X)).by_feature
        reads = self.view_scores_.source_views_
        views = {view: np.flatnonzero([r in (view, None) for r in reads]) for view in self.views_}
        return Explanation.of(terms, self.source_names_, views, self.intercept_, self.classes_)

    @property
    def cv_results_(self) -> dict[str, np.ndarray]:
        return self.combiner_.cv_results_

    def _step(self, step: BaseEstimator, **changes: Any) -> Any:
        """Hand a step its share of the parameters."""
        return step.set_params(**{key: getattr(self, key) for key in step.get_params()} | changes)

    def _scores(self, X: Any) -> np.ndarray:
        return without_priors(self.view_scores_.transform(X), self._totals)

    def _model_input(self, X: Any) -> np.ndarray:
        return self.combiner_._model_input(self._scores(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(ViewScores(estimators=self.estimators)).input_tags
        return tags
