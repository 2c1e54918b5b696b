"""Calibrated, out-of-fold scores from classifiers on each view."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lindep._base.estimator import ScoreTransformer
from lindep._base.handle import Handle
from lindep._estimators.kernel_member import KernelMember
from lindep._estimators.with_members import WithMembers
from lindep._input.views import Views
from lindep._runtime.calls import control, serial_blas


class ViewScores(WithMembers, ScoreTransformer):
    """Turn views into a score tensor, by calibrated classifiers.

    Each classifier on each view is one source. Its scores pass through a softmax whose temperature
    is fitted on held-out folds, so it need not have ``predict_proba``. A class that it has not
    seen gets its share of the training rows.

    Parameters
    ----------
    estimators : "auto", classifier, list or dict, default="auto"
        One classifier, or a list, is applied to every view; a dict gives one or a list for each
        view's name. A ``FrozenEstimator`` is never refitted. One with a precomputed kernel or
        metric takes its view as an (n_samples, n_training_samples) matrix. ``"auto"`` is the pool
        of the default model's kernel members, and can stand wherever a classifier can.
    views : list of widths, or dict of slices, indices or column names, optional
        The views among the columns of X. Leave it out if X is a dict or list of views.
    max_features : "auto", None or int, default="auto"
        Which columns the pool keeps, as in `LFDMClassifier`. Your own classifiers get whole views.
    cv : int, splitter or iterable of splits, default=5
        The folds. A number means stratified ones, which keep ``groups`` together; the pool then
        needs none, and leaves out each row or group in turn.
    n_jobs : int, optional
        joblib's workers, over sources and folds.
    random_state : int or RandomState, optional
        If given, shuffles the folds, and gives each classifier that has no seed one of its own.
    n_threads : int, optional
        For the pool, as in `combiners.LCDM`.
    verbose : bool or int, default=False
        Likewise.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    source_names_ : list of str
        Such as ``"colour: SVC"``.
    source_views_ : list of str or None
        The view that each source reads; None for one that reads them all.
    estimators_ : list of classifiers
        One per source, fitted on all the rows. One that refuses the labels has their ranks.
    temperatures_ : array of shape (n_sources,)
    views_ : dict of arrays
        Each view's column positions.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from lindep.datasets import load_digit_views
    >>> digit = load_digit_views()
    >>> scores = ViewScores(estimators=SVC(), views=digit.views)
    >>> scores.fit_transform(digit.data[::10], digit.target[::10]).shape
    (200, 6, 10)
    """

    def __init__(
        self,
        *,
        estimators: Any = "auto",
        views: Views = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Any = None,
        n_threads: int | None = None,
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
        """Fit the classifiers and their temperatures."""
        self.fit_transform(X, y, sample_weight, groups)
        return self

    def fit_transform(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> np.ndarray:
        """Fit, and return out-of-fold scores of shape (n_samples, n_sources, n_classes).

        They are NaN for a row that lacks the view, has zero weight, or is never held out.
        """
        training = self._plan(X, y, sample_weight, groups)
        members = self._fit_own(training, with_shares=False)
        with serial_blas, control(self.n_threads, verbose=self.verbose) as running:
            core, scores = training.job.fit_members(running)
        items = list(training.features.items) or None
        notes = {"item_views": items, "date_orders": training.features.layout.date_orders}
        self.model_ = Handle.of(core, training.targets.classes, **notes)
        self.members_ = members
        return scores

    def transform(self, X: Any) -> np.ndarray:
        """Return scores of shape (n_samples, n_sources, n_classes); NaN where a view is absent."""
        return self._call("source_probabilities", X)

    @property
    def source_views_(self) -> list[str | None]:
        names = list(self.layout_.spans)
        return [names[view] if view >= 0 else None for view, _ in self.model_.core.members]

    @property
    def temperatures_(self) -> np.ndarray:
        return np.array([temperature for _, temperature in self.model_.core.members])

    @property
    def estimators_(self) -> list[Any]:
        n_own, n_all = len(self.members_), len(self.source_names_)
        kernels = [KernelMember(self.model_, k, n_own) for k in range(n_own, n_all)]
        return [member.estimator for member in self.members_] + kernels

    def _output_names(self, inputs: np.ndarray) -> list[str]:
        return self.source_names_
