"""Calibrated, out-of-fold scores from classifiers on each view."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import filterfalse
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._base.estimator import ScoreTransformer, all_or_nothing
from lindep._estimators.member import Member, listed
from lindep._estimators.member_checks import (
    announce_abstentions,
    blaming,
    check_coverage,
    check_frozen_classes,
)
from lindep._estimators.member_parameters import MemberParameters, member_paths
from lindep._estimators.pool import KernelPool, PoolMember
from lindep._estimators.wrappers import classifies, innermost, is_pairwise
from lindep._input.folds import make_folds
from lindep._input.items import item_views, set_aside
from lindep._input.parameters import is_auto
from lindep._input.samples import check_paired
from lindep._input.tables import Table, as_matrix, is_frame, mismatch, take_rows
from lindep._input.targets import Targets
from lindep._input.views import Layout, LayoutMixin, Views
from lindep._runtime.calls import control


class ViewScores(LayoutMixin, ScoreTransformer, MemberParameters):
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
        of kernel members that the user guide describes, and can stand wherever a classifier can.
    views : list of widths, or dict of slices, indices or column names, optional
        The views among the columns of X. Leave it out if X is a dict or list of views.
    cv : int, splitter or iterable of splits, default=5
        The folds. A number means stratified ones, which keep ``groups`` together; the pool then
        needs none, and leaves out each row or group in turn.
    n_jobs : int, optional
        joblib's workers, over sources and folds.
    random_state : int or RandomState, optional
        If given, shuffles the folds, and gives each classifier that has no seed one of its own.
    n_threads, verbose
        For the pool, as in `combiners.LCDM`.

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

    _members: list[Member]
    _pool: KernelPool | None = None  # Its members follow the caller's own.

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
    ) -> None:
        self.estimators = estimators
        self.views = views
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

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
            only_pool = all(is_auto(each) for _, each in member_paths(self.estimators))
            self._item_views = [] if only_pool else item_views(X)
            self._layout = Layout.of(
                set_aside(X, self._item_views)[0], self.views, levels=only_pool
            )
            members, pooled = self._plan()
            tables = self._tables(X, members)
            layout, matrix = self._pool_input(X, pooled, only_pool) if pooled else (None, tables[0])
            targets = Targets.of(y, matrix.shape[0], sample_weight, groups)
            self.classes_ = targets.classes
            self._priors = targets.class_totals / targets.weights.sum()
            cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv
            self._members, self.temperatures_, self._pool, scores = [], np.empty(0), None, []
            if members:
                scores.append(self._fit_members(members, tables, targets, cv))
            if layout:
                with control(self.n_threads, verbose=self.verbose) as running:
                    self._pool, held_out = KernelPool.fit(
                        matrix, layout, targets, cv, self.random_state, running
                    )
                scores.append(held_out)
            self._describe()
            return scores[0] if len(scores) == 1 else np.concatenate(scores, axis=1)

    def transform(self, X: Any) -> np.ndarray:
        """Return scores of shape (n_samples, n_sources, n_classes); NaN where a view is absent."""
        check_is_fitted(self)
        tables = self._tables(X, self._members)
        logits = []
        for member, table in zip(self._members, tables, strict=True):
            with blaming(member):
                logits.append(member.logits(table, self.classes_))
        parts = [self._calibrate(logits)] if logits else []
        if self._pool:
            parts.append(
                self._pool.evaluate(self._part(X, self._pool.layout.views), self.n_threads)
            )
        scores = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        announce_abstentions(scores)
        return scores

    def _fit_members(
        self, members: list[Member], tables: list[Table], targets: Targets, cv: Any
    ) -> np.ndarray:
        """Fit the caller's classifiers, and return their held-out scores."""
        for member in members:
            if member.frozen:
                check_frozen_classes(member, targets.classes)
        self._members, logits = self._cross_fit(members, tables, targets, cv)
        check_coverage(self._members, tables, targets)
        self.temperatures_ = np.array([_fit_temperature(z, targets) for z in logits])
        return self._calibrate(logits)

    def _pool_input(self, X: Any, views: list[str], alone: bool) -> tuple[Layout, Table]:
        """The pool's layout, which has the levels of its text columns, and its matrix."""
        part, layout = self._part(X, views), self._layout
        if not alone or part is not X:
            layout = Layout.of(part, self.views if part is X else None, levels=True)
        return layout, layout.matrix(part)

    def _describe(self) -> None:
        """Set the attributes that have an entry for each source."""
        self.source_names_ = [member.name for member in self._members]
        self.source_views_ = [member.view for member in self._members]
        self.estimators_ = [member.estimator for member in self._members]
        if pool := self._pool:
            self.source_names_ += pool.names
            self.source_views_ += pool.views
            self.estimators_ += [PoolMember(pool, k, self.classes_) for k in range(len(pool.views))]
            self.temperatures_ = np.r_[self.temperatures_, pool.temperatures]

    def _part(self, X: Any, views: Collection[str]) -> Any:
        """Some views of X; X itself if they are all."""
        if len(views) == len(self._layout.views):
            return X
        tables = self._layout.split(set_aside(X, self._item_views)[0])
        return {view: tables[view] for view in views}

    def _output_names(self, inputs: np.ndarray) -> list[str]:
        return self.source_names_

    def _calibrate(self, logits: list[np.ndarray]) -> np.ndarray:
        """Probabilities in which the classes that a source has not seen keep their priors."""
        scaled = np.stack(logits, axis=1) / self.temperatures_[: len(logits), None]
        unseen = np.isnan(scaled) & ~np.isnan(scaled).all(axis=2, keepdims=True)
        scores = softmax(np.where(unseen, -np.inf, scaled), axis=2)
        kept = unseen * self._priors
        return kept + (1 - kept.sum(axis=2, keepdims=True)) * scores

    def _plan(self) -> tuple[list[Member], list[str]]:
        """The caller's classifiers, not yet fitted, and the views of the pool."""
        views = list(self._layout.views)
        assigned = dict.fromkeys(views, self.estimators)
        if isinstance(self.estimators, Mapping):
            assigned = {str(view): given for view, given in self.estimators.items()}
            if set(assigned) != set(views):
                faults = mismatch(list(assigned), views)
                raise ValueError(f"The keys of estimators must be the views' names: {faults}.")
        members, seen = [], Counter[str]()
        base = None
        if self.random_state is not None:
            base = check_random_state(self.random_state).randint(2**31 - 1)
        pooled = [view for view in views if any(map(is_auto, listed(assigned[view])))]
        if items := [view for view in pooled if view in self._item_views]:
            raise ValueError(f'"auto" takes only tables: give view {items[0]!r} a classifier.')
        for view in views:
            for estimator in filterfalse(is_auto, listed(assigned[view])):
                kind = f"{view}: {_kind(estimator)}"
                seen[kind] += 1
                name = f"{kind} {seen[kind]}" if seen[kind] > 1 else kind
                # Some libraries' default seed is a fixed one, so that copies would agree.
                seed = 0 if base is None and name != kind else base
                members.append(Member(name, view, _seeded(estimator, seed, name)))
        if not members and not pooled:
            raise ValueError("estimators holds no classifier.")
        return members, pooled

    def _tables(self, X: Any, members: list[Member]) -> list[Table]:
        """Each source's input. For the caller's classifiers, only numeric matrices are cast."""
        if not members:
            return []
        X, items = set_aside(X, self._item_views)
        own = not isinstance(self.estimators, str)
        tables: dict[str | None, Table] = {}
        read = {member.view for member in members}
        for view, table in self._layout.split(X).items():
            if view not in read:
                continue
            as_given = own and (is_frame(table) or table.dtype.kind in "OTU")
            if view in items or as_given:
                tables[view] = items.get(view, table)
            else:
                tables[view] = as_matrix(table, f"view {view!r}").astype(float, copy=False)
        if None in read:  # Only a pickle of release 0.1.0 has such members.
            tables[None] = self._layout.matrix(X).astype(float, copy=False)
        return [tables[member.view] for member in members]

    def _cross_fit(
        self, members: list[Member], tables: list[Table], targets: Targets, cv: Any
    ) -> tuple[list[Member], list[np.ndarray]]:
        """Fit each source on all the rows, and average its held-out logits over the folds."""
        rows = np.flatnonzero(targets.weights)
        refitted = not all(member.frozen for member in members)
        folds = make_folds(cv, targets, self.random_state) if refitted else [(rows, rows)]
        folds = [(train, test) for train, test in folds if len(test)]
        if not folds:
            raise ValueError("cv holds out no rows.")
        # Each classifier's first fit comes before any second, so that a faulty one fails early.
        results = Parallel(n_jobs=self.n_jobs)(
            delayed(_fit_and_score)(member, table, targets, train, test)
            for train, test in [(rows, None), *folds]
            for member, table in zip(members, tables, strict=True)
        )
        held_out = np.concatenate([test for _, test in folds])
        times = np.bincount(held_out, minlength=len(targets.labels))[:, None]
        fitted, logits = [], []
        for k in range(len(members)):
            member, *by_fold = results[k :: len(members)]
            total = np.zeros((len(times), targets.n_classes))
            np.add.at(total, held_out, np.vstack(by_fold))
            fitted.append(member)
            logits.append(total / np.where(times, times, np.nan))
        return fitted, logits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = any(
            is_pairwise(each) for _, each in member_paths(self.estimators)
        )
        return tags


def _kind(estimator: Any) -> str:
    """The name of the classifier inside any wrappers."""
    estimator = innermost(estimator)
    if not classifies(estimator):
        raise ValueError(f'estimators must be "auto" or hold classifiers; got {estimator!r}.')
    return type(estimator).__name__


def _seeded(estimator: Any, seed: int | None, name: str) -> Any:
    """A copy in which each unset seed follows from the source's name, and not from its place."""
    if seed is None or isinstance(estimator, FrozenEstimator):
        return estimator
    copy = clone(estimator)
    for key, value in estimator.get_params().items():
        if key.endswith("random_state") and value is None:
            copy.set_params(**{key: zlib.crc32(ascii((seed, name, key)).encode()) >> 1})
    return copy


def _fit_and_score(
    member: Member, table: Table, targets: Targets, train: np.ndarray, test: np.ndarray | None
) -> Any:
    """The logits of the `test` rows or, if there are none, the fitted member."""
    with blaming(member):
        member = member.fit(table, targets, train)
        return member if test is None else member.logits(take_rows(table, test), targets.classes)


def _fit_temperature(logits: np.ndarray, targets: Targets) -> float:
    """The temperature of least log loss, on the rows with a held-out logit for their own class."""
    scored = ~np.isnan(logits[np.arange(len(logits)), targets.labels]) & (targets.weights > 0)
    logits, targets = logits[scored], targets.take(scored)
    if np.unique(targets.labels).size < 2:
        return 1.0
    seen = ~np.isnan(logits).all(axis=0)
    logits, labels = logits[:, seen], np.cumsum(seen)[targets.labels] - 1
    logits = np.fmax(logits, np.nanmin(logits, axis=1, keepdims=True))  # A fold may lack a class.
    # A member that holds other priors than the rows' is wrong on average, and would be flattened as
    # if it knew nothing. Logits centred over equal classes hold none, and bound the temperature.
    balanced = targets.weights / targets.class_totals[targets.labels]
    free = _core.fit_temperature(logits - np.average(logits, 0, balanced), labels, balanced)
    plain = _core.fit_temperature(logits, labels, targets.weights)
    return min(plain, 2 * free) if np.ptp(logits, axis=0).any() else plain
