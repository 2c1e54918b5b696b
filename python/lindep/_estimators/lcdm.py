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
from lindep._estimators.member_importances import column_importances
from lindep._estimators.member_parameters import MemberParameters
from lindep._estimators.view_scores import ViewScores
from lindep._input.parameters import Choice, is_auto
from lindep._input.targets import Targets
from lindep._input.views import LayoutMixin, Views
from lindep._runtime.calls import control
from lindep.combiners import LCDM, Blend


class LCDMClassifier(LayoutMixin, FusedClassifier, MemberParameters):
    """Fuse classifiers: `ViewScores`, then `combiners.Blend` on its held-out scores.

    With the default members, the whole model is fitted in C++ with no folds, and can be saved.

    Parameters
    ----------
    estimators, views, n_jobs
        As in `ViewScores`.
    nu, max_deviation, link : default="auto"
        As in `combiners.Blend`. If ``link`` or ``max_deviation`` is given, the sources keep equal
        weights, as in the paper: the combiner is then `combiners.LCDM`, with fitted source priors.
    cv, random_state
        For both steps.
    max_time : float, optional
        Seconds for the whole fit. The classifiers are not interrupted; the LP gets what is left.
    solver, tol, class_weight, calibrate, n_threads, verbose
        As in `combiners.LCDM`.

    Attributes
    ----------
    view_scores_ : ViewScores
    combiner_ : combiners.Blend or combiners.LCDM
        On the scores of ``view_scores_``, it predicts what this model does.
    source_weights_ : dict of float
        Each source's weight before the LP, by name.
    feature_importances_ : array of shape (n_features_in_,)
        Each source's part in the held-out decisions, shared among the columns that it reads.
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
        as_paper = not (is_auto(self.link) and is_auto(self.max_deviation))
        combiner = LCDM(source_priors="fit") if as_paper else Blend(kind="probabilities")
        self._step(combiner, cv=cv)._check_parameters(y, sample_weight)
        scores = view_scores.fit_transform(X, y, sample_weight, groups)
        combiner.max_time = time_left(self.max_time, started)
        combiner.fit(scores, y, sample_weight, groups, classes=view_scores.classes_)
        combiner.source_names_ = view_scores.source_names_
        terms, members = combiner.explain(scores).by_feature, view_scores._members
        targets = Targets.of(y, len(scores), sample_weight)
        self._importances = column_importances(
            terms, members, view_scores._tables(X, members), view_scores._layout, targets
        )
        self.view_scores_, self.combiner_ = view_scores, combiner
        self._layout, self._model = view_scores._layout, combiner._model
        self.classes_, self.source_names_ = combiner.classes_, view_scores.source_names_
        return self

    def explain(self, X: Any) -> Explanation:
        """Return each view's and each source's exact contribution to the class scores of X."""
        check_is_fitted(self)
        with control(self.n_threads) as running:
            terms = self._model.contributions(self._model_input(X), running)
        reads = self.view_scores_.source_views_
        views = {view: np.flatnonzero([r in (view, None) for r in reads]) for view in self.views_}
        return Explanation.of(terms, self.source_names_, views, self.intercept_, self.classes_)

    @property
    def source_weights_(self) -> dict[str, float]:
        weights = self._model.source_weights or [1.0] * len(self.source_names_)
        return dict(zip(self.source_names_, weights, strict=True))

    @property
    def feature_importances_(self) -> np.ndarray:
        return self._importances

    @property
    def cv_results_(self) -> dict[str, np.ndarray]:
        return self.combiner_.cv_results_

    def _step(self, step: BaseEstimator, **changes: Any) -> Any:
        """Hand a step its share of the parameters."""
        shared = step.get_params(deep=False).keys() & self.get_params(deep=False).keys()
        return step.set_params(**{key: getattr(self, key) for key in shared} | changes)

    def _model_input(self, X: Any) -> np.ndarray:
        return self.combiner_._model_input(self.view_scores_.transform(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(ViewScores(estimators=self.estimators)).input_tags
        return tags
