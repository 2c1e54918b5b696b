"""Classifiers on each view, fused by the LP."""

from time import monotonic
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lindep._base.explanation import Explanation
from lindep._base.fusion import FusedClassifier
from lindep._estimators.view_scores import ViewScores
from lindep._estimators.with_members import WithMembers
from lindep._input.parameters import Choice
from lindep._input.views import Views
from lindep._runtime.calls import control
from lindep.combiners import LCDM, Blend


class LCDMClassifier(WithMembers, FusedClassifier):
    """The default model: fit classifiers to each view, and blend their held-out scores.

    It is `ViewScores` followed by `combiners.Blend`. With the default members, which are kernel
    classifiers and votes, it needs no scaling or tuning, and can be saved as a model file.

    ``solver``, ``tol``, ``class_weight``, ``calibrate``, ``n_threads`` and ``verbose`` are as in
    `combiners.LCDM`.

    Parameters
    ----------
    estimators : "auto", classifier, list or dict, default="auto"
        The members: one classifier or a list for every view, or a dict by view, as in `ViewScores`.
    views : list of widths, or dict, optional
        Each view's columns of X, as slices, positions, names or shell patterns. Leave it out if X
        is a dict or list of views.
    max_features : "auto", None or int, default="auto"
        Which columns the default members keep, as in `LFDMClassifier`.
    n_jobs : int, optional
        joblib's workers, for your own classifiers.
    combiner : {"auto", "blend", "lcdm"}, default="auto"
        What fuses the members: `combiners.Blend`, or `combiners.LCDM` with fitted source priors,
        under which they keep equal weights before the LP, as in the paper. ``"auto"`` is the blend,
        unless ``link`` is ``"linear"``.
    nu, max_deviation : float, sequence or "auto", default="auto"
        As in that combiner.
    link : {"auto", "log", "linear"}, default="auto"
        As in `combiners.LCDM`.
    cv : int, splitter or iterable of splits, default=5
        As in `ViewScores`. It also gives the combiner's folds, if that runs any.
    random_state : int or RandomState, optional
        As in `ViewScores`.
    max_time : float, optional
        Seconds for the whole fit. The default members use as many rows as that allows. Your own
        are not interrupted.

    Attributes
    ----------
    view_scores_ : ViewScores
        The fitted members.
    combiner_ : combiners.Blend or combiners.LCDM
        On the scores of ``view_scores_``, it predicts what this model does.
    source_weights_ : dict of float
        Each source's weight before the LP, by name.
    feature_importances_ : array of shape (n_features_in_,)
        How far the decisions on the training rows depend on each column. The shares sum to 1.
    held_out_proba_ : array of shape (n_samples, n_classes)
        Each training row's probabilities, from members that have not seen it or its group.
    source_names_ : list of str
        The members' names.
    weights_ : array of shape (n_classes, n_sources)
        The LP's further factors, which average 1 for each class.
    views_ : dict of arrays
        Each view's column positions.
    classes_, plan_, intercept_, margin_, temperature_, nu_, max_deviation_, link_, report_
        As in `combiners.LCDM`, and so is ``cv_results_``.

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
        combiner: str = "auto",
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
        max_features: int | str | None = "auto",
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
        training = self._plan(X, y, sample_weight, groups)
        self._set_fusion(training.job, training.targets, training.cv)
        if training.members:
            with control(self.n_threads) as running:
                training.job.check(running)
        members = self._fit_own(training, with_shares=True)
        items = list(training.features.items) or None
        notes = {"item_views": items, "date_orders": training.features.layout.date_orders}
        self.model_ = self._solve(training.job, training.targets, started, **notes)
        self.members_ = members
        return self

    def novelty(self, X: Any) -> np.ndarray:
        """Return each row's share of the held-out training rows that look less strange.

        A row is strange if it lies far from every training row, or if no class is likely. Of rows
        like the training rows, about one in twenty gets more than 0.95.
        """
        return self._call("novelty", X)

    def explain(self, X: Any, *, columns: bool = False) -> Explanation:
        """Return each view's and each source's exact contribution to the class scores of X.

        With ``columns=True``, each source's contribution is shared among the columns that moved
        it, and those are the explanation's features. Only the default members allow that.
        """
        terms, by_view = self._call("explain", X)
        names = self.source_names_
        if columns:
            terms = self._spread(self._call("explain_columns", X)[1], axis=1)
            names = self.layout_.used_names()
        views = list(self.layout_.spans)
        return Explanation(by_view, terms, self.intercept_, views, names, self.classes_)

    @property
    def source_weights_(self) -> dict[str, float]:
        weights = self.model_.core.source_weights or [1.0] * len(self.source_names_)
        return dict(zip(self.source_names_, weights, strict=True))

    @property
    def feature_importances_(self) -> np.ndarray:
        return self.model_.importances()

    @property
    def view_scores_(self) -> ViewScores:
        step = self._step(ViewScores())
        step.model_, step.members_ = self.model_, self.members_
        return step

    @property
    def combiner_(self) -> LCDM | Blend:
        blends = self.model_.core.methods[1] == "blend"
        step = self._step(Blend(kind="probabilities") if blends else LCDM(source_priors="fit"))
        step.model_ = self.model_.combiner
        return step

    def _step(self, step: Any) -> Any:
        """Hand a step its share of the parameters."""
        shared = step.get_params(deep=False).keys() & self.get_params(deep=False).keys()
        return step.set_params(**{key: getattr(self, key) for key in shared})
