"""Calibrated, out-of-fold scores from classifiers on each view."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._base.estimator import ScoreTransformer, all_or_nothing
from lindep._estimators.member import Member, innermost, is_pairwise, listed
from lindep._estimators.pool import default_pool
from lindep._input.folds import make_folds
from lindep._input.samples import check_paired
from lindep._input.tables import Table, as_matrix, count_missing, is_frame, mismatch, take_rows
from lindep._input.targets import Targets
from lindep._input.views import Layout, LayoutMixin, Views


class ViewScores(LayoutMixin, ScoreTransformer):
    """Turn views into a score tensor, by calibrated classifiers.

    Each classifier on each view is one source. Its scores pass through a softmax whose temperature
    is fitted on held-out folds, so it need not have ``predict_proba``.

    Parameters
    ----------
    estimators : "auto", classifier, list or dict, default="auto"
        One classifier, or a list, is applied to every view; a dict gives one or a list for each
        view's name. A ``FrozenEstimator`` is never refitted. One with a precomputed kernel or
        metric takes its view as an (n_samples, n_training_samples) matrix. ``"auto"`` is the pool
        that the user guide describes.
    views : list of widths, or dict of slices, indices or column names, optional
        The views among the columns of X. Leave it out if X is a dict or list of views.
    cv : int, splitter or iterable of splits, default=5
        The folds. A number means stratified ones, which keep ``groups`` together.
    n_jobs : int, optional
        joblib's workers, over sources and folds.
    random_state : int or RandomState, optional
        If given, shuffles the folds, and seeds the classifiers that have no seed.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    source_names_ : list of str
        Such as ``"colour: SVC"``.
    source_views_ : list of str or None
        The view that each source reads; None for one that reads them all.
    estimators_ : list of classifiers
        One per source, fitted on all the rows.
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
    ) -> None:
        self.estimators = estimators
        self.views = views
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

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
        with all_or_nothing(self):
            check_paired(X, y, sample_weight=sample_weight, groups=groups)
            self._layout = Layout.of(X, self.views)
            members = self._plan()
            tables = self._tables(X, members)
            targets = Targets.of(y, tables[0].shape[0], sample_weight, groups)
            self._members, logits = self._cross_fit(members, tables, targets)
            _check_coverage(self._members, tables, targets)
            self.classes_ = targets.classes
            self.source_names_ = [member.name for member in members]
            self.source_views_ = [member.view for member in members]
            self.estimators_ = [member.estimator for member in self._members]
            self.temperatures_ = np.array([_fit_temperature(z, targets) for z in logits])
            return self._calibrate(logits)

    def transform(self, X: Any) -> np.ndarray:
        """Return scores of shape (n_samples, n_sources, n_classes); NaN where a view is absent."""
        check_is_fitted(self)
        tables = self._tables(X, self._members)
        logits = []
        for member, table in zip(self._members, tables, strict=True):
            with _blaming(member):
                logits.append(member.logits(table, self.classes_))
        return self._calibrate(logits)

    def _calibrate(self, logits: list[np.ndarray]) -> np.ndarray:
        return softmax(np.stack(logits, axis=1) / self.temperatures_[:, None], axis=2)

    def _plan(self) -> list[Member]:
        """The sources, not yet fitted."""
        views = list(self._layout.views)
        if isinstance(self.estimators, str) and self.estimators == "auto":
            return default_pool(self._layout)
        assigned = dict.fromkeys(views, self.estimators)
        if isinstance(self.estimators, Mapping):
            assigned = {str(view): given for view, given in self.estimators.items()}
            if set(assigned) != set(views):
                faults = mismatch(list(assigned), views)
                raise ValueError(f"The keys of estimators must be the views' names: {faults}.")
        members, seen = [], Counter[str]()
        for view in views:
            for estimator in listed(assigned[view]):
                name = f"{view}: {_kind(estimator)}"
                seen[name] += 1
                name += f" {seen[name]}" if seen[name] > 1 else ""
                members.append(Member(name, view, _seeded(estimator, self.random_state)))
        if not members:
            raise ValueError("estimators holds no classifier.")
        return members

    def _tables(self, X: Any, members: list[Member]) -> list[Table]:
        """Each source's input. The caller's classifiers get data frames as they came."""
        tables: dict[str | None, Table] = {
            view: table
            if is_frame(table) and not isinstance(self.estimators, str)
            else as_matrix(table, f"view {view!r}").astype(float, copy=False)
            for view, table in self._layout.split(X).items()
        }
        if any(member.view is None for member in members):
            tables[None] = self._layout.matrix(X).astype(float, copy=False)
        return [tables[member.view] for member in members]

    def _cross_fit(
        self, members: list[Member], tables: list[Table], targets: Targets
    ) -> tuple[list[Member], list[np.ndarray]]:
        """Fit each source on all the rows, and average its held-out logits over the folds."""
        rows = np.flatnonzero(targets.weights)
        refitted = not all(member.frozen for member in members)
        folds = make_folds(self.cv, targets, self.random_state) if refitted else [(rows, rows)]
        folds = [(train, test) for train, test in folds if len(test)]
        if not folds:
            raise ValueError("cv holds out no rows.")
        fits = [(rows, None), *folds]
        results = iter(
            Parallel(n_jobs=self.n_jobs)(
                delayed(_fit_and_score)(member, table, targets, train, test)
                for member, table in zip(members, tables, strict=True)
                for train, test in fits
            )
        )
        held_out = np.concatenate([test for _, test in folds])
        times = np.bincount(held_out, minlength=len(targets.labels))[:, None]
        fitted, logits = [], []
        for _ in members:
            fitted.append(next(results))
            total = np.zeros((len(times), targets.n_classes))
            np.add.at(total, held_out, np.vstack([next(results) for _ in folds]))
            logits.append(total / np.where(times, times, np.nan))
        return fitted, logits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = any(map(is_pairwise, listed(self.estimators)))
        return tags


def _kind(estimator: Any) -> str:
    """The name of the classifier inside any wrappers."""
    estimator = innermost(estimator)
    if not isinstance(estimator, BaseEstimator) or not get_tags(estimator).classifier_tags:
        raise ValueError(f'estimators must be "auto" or hold classifiers; got {estimator!r}.')
    return type(estimator).__name__


def _seeded(estimator: BaseEstimator, random_state: Any) -> BaseEstimator:
    if random_state is None or isinstance(estimator, FrozenEstimator):
        return estimator
    seed = check_random_state(random_state).randint(2**31 - 1)
    unseeded = [
        key
        for key, value in estimator.get_params().items()
        if key.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


@contextmanager
def _blaming(member: Member) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"Source {member.name!r} failed. {error}") from error


def _fit_and_score(
    member: Member, table: Table, targets: Targets, train: np.ndarray, test: np.ndarray | None
) -> Any:
    """The logits of the `test` rows or, if there are none, the fitted member."""
    with _blaming(member):
        member = member.fit(table, targets, train)
        return member if test is None else member.logits(take_rows(table, test), targets.classes)


def _check_coverage(members: list[Member], tables: list[Table], targets: Targets) -> None:
    """Speak up if missing cells cost a source most of the rows that have its view."""
    remedy = "Use a classifier that accepts NaN, or a pipeline with an imputer."
    if all(member.rows is None for member in members):
        raise ValueError(f"No source has usable rows of two classes. {remedy}")
    for member, table in zip(members, tables, strict=True):
        present = np.count_nonzero((count_missing(table) < table.shape[1]) * targets.weights)
        used = 0 if member.rows is None else len(member.rows)
        if 2 * used < present:
            message = f"Source {member.name!r} could use {used} of {present} rows. {remedy}"
            warnings.warn(message, stacklevel=3)


def _fit_temperature(logits: np.ndarray, targets: Targets) -> float:
    """The temperature of least log loss on the rows that have held-out logits."""
    scored = ~np.isnan(logits).any(axis=1) & (targets.weights > 0)
    if np.unique(targets.labels[scored]).size < 2:
        return 1.0
    return _core.fit_temperature(logits[scored], targets.labels[scored], targets.weights[scored])
