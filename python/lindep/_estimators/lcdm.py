"""Classifiers on each view, fused by the LP."""

from collections.abc import Iterator
from time import monotonic
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._base.explanation import Explanation
from lindep._base.fusion import FusedClassifier, time_left
from lindep._estimators.member_importances import column_importances
from lindep._estimators.member_parameters import MemberParameters
from lindep._estimators.pool import KernelPool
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
        combiner = self._new_combiner(as_paper).set_params(cv=cv)
        combiner._check_parameters(y, sample_weight)
        scores = view_scores.fit_transform(X, y, sample_weight, groups)
        combiner.max_time = time_left(self.max_time, started)
        combiner.fit(scores, y, sample_weight, groups, classes=view_scores.classes_)
        self._assemble(view_scores, combiner)
        self.__dict__.pop("_importances", None)
        if members := view_scores._members:
            terms = combiner.explain(scores).by_feature
            tables, targets = (
                view_scores._tables(X, members),
                Targets.of(y, len(scores), sample_weight),
            )
            self._importances = column_importances(
                terms, members, tables, self._layout, targets, self._pool_importances()
            )
        return self

    def explain(self, X: Any) -> Explanation:
        """Return each view's and each source's exact contribution to the class scores of X."""
        check_is_fitted(self)
        with control(self.n_threads) as running:
            terms = self._model.contributions(self._model_input(X), running)
        steps, names = self.view_scores_, list(self.views_)
        n_own, pool = len(steps._members), steps._pool
        reads = [[m.view in (view, None) for m in steps._members] for view in names]
        shares = np.reshape(reads, (len(names), n_own))
        by_view = shares / shares.sum(axis=0) @ terms[:, :n_own]
        if pool:
            # Under the linear link the contributions are no multiples of the logits.
            factors = self._factors().T[n_own:] * (self.link_ == "log")
            by_view[:, [names.index(view) for view in pool.layout.views]] += pool.by_view(
                steps._part(X, pool.layout.views), terms[:, n_own:], factors, self.n_threads
            )
        return Explanation(
            by_view, terms, self.intercept_, names, self.source_names_, self.classes_
        )

    @property
    def source_weights_(self) -> dict[str, float]:
        weights = self._model.source_weights or [1.0] * len(self.source_names_)
        return dict(zip(self.source_names_, weights, strict=True))

    @property
    def feature_importances_(self) -> np.ndarray:
        return self._importances if self.view_scores_._members else self._pool_importances()

    @property
    def cv_results_(self) -> dict[str, np.ndarray]:
        return self.combiner_.cv_results_

    def _new_combiner(self, as_paper: bool) -> LCDM | Blend:
        if as_paper:
            return self._step(LCDM(source_priors="fit"))
        blend = self._step(Blend(kind="probabilities"))
        blend._checks_order = False  # Leaving a row out puts a useless member below chance.
        return blend

    def _assemble(self, view_scores: ViewScores, combiner: LCDM | Blend) -> None:
        combiner.source_names_ = self.source_names_ = view_scores.source_names_
        self.view_scores_, self.combiner_ = view_scores, combiner
        self._layout, self._model = view_scores._layout, combiner._model
        self.classes_ = combiner.classes_

    def _restore(self, pool: _core.Pool) -> None:
        """Rebuild the two steps around the model, the layout and the classes of a file."""
        steps = self._step(ViewScores())
        steps._layout, steps.classes_ = self._layout, self.classes_
        steps._members, steps._item_views, steps.temperatures_ = [], [], np.empty(0)
        steps._pool = KernelPool(pool, self._layout)
        steps._describe()
        combiner = self._new_combiner(as_paper=not self._model.outputs)
        combiner._model, combiner.classes_ = self._model, self.classes_
        combiner.n_features_in_ = len(steps.source_names_)
        self._assemble(steps, combiner)

    def _factors(self) -> np.ndarray:
        """What multiplies each source's scores, of shape (n_classes, n_sources)."""
        return self.weights_ * (self._model.source_weights or 1)

    def _pool_importances(self) -> np.ndarray:
        """Each column's share in the pool's decisions; zeros if there is no pool."""
        steps, importances = self.view_scores_, np.zeros(self.n_features_in_)
        if pool := steps._pool:
            own = pool.core.importances(self._factors().sum(axis=0)[len(steps._members) :])
            columns = self._layout.used
            if len(pool.layout.views) < len(self.views_):
                columns = np.concatenate([self.views_[view] for view in pool.layout.views])
            np.add.at(importances, columns, own / (own.sum() or 1))
        return importances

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
