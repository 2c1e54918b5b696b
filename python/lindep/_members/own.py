"""The user's classifiers together: planned, fitted on folds, and asked for their logits."""

import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import filterfalse
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from lindep._input.features import Features
from lindep._input.folds import Folds
from lindep._input.parameters import is_auto
from lindep._input.tables import Table, mismatch, take_rows
from lindep._input.targets import Targets
from lindep._input.views import by_name
from lindep._members.checks import blaming, check_coverage, check_frozen_classes
from lindep._members.member import Member, listed
from lindep._members.wrappers import classifies, innermost


def plan(
    estimators: Any, views: Collection[str], random_state: Any
) -> tuple[list[Member], list[str]]:
    """The user's classifiers, not yet fitted, and the views that get kernel members."""
    assigned = dict.fromkeys(views, estimators)
    if isinstance(estimators, Mapping):
        assigned = by_name(estimators)
        if set(assigned) != set(views):
            faults = mismatch(list(assigned), list(views))
            raise ValueError(f"The keys of estimators must be the views' names: {faults}.")
    members, seen = [], Counter[str]()
    base = None if random_state is None else check_random_state(random_state).randint(2**31 - 1)
    for view in views:
        for estimator in filterfalse(is_auto, listed(assigned[view])):
            kind = f"{view}: {_kind(estimator)}"
            seen[kind] += 1
            name = f"{kind} {seen[kind]}" if seen[kind] > 1 else kind
            # Some libraries' default seed is a fixed one, so that copies would agree.
            seed = 0 if base is None and name != kind else base
            members.append(Member(name, view, _seeded(estimator, seed, name)))
    pooled = [view for view in views if any(map(is_auto, listed(assigned[view])))]
    if not members and not pooled:
        raise ValueError("estimators holds no classifier.")
    return members, pooled


def tables_of(members: Sequence[Member], features: Features) -> list[Table]:
    """Each member's input, made once for each view."""
    by_view = {member.view: member for member in members}
    tables = {view: member.table(features) for view, member in by_view.items()}
    return [tables[member.view] for member in members]


def cross_fit(
    members: list[Member], tables: list[Table], targets: Targets, folds: Folds, n_jobs: int | None
) -> tuple[list[Member], np.ndarray]:
    """Fit each member on all the rows, and average its held-out logits over the folds."""
    for member in members:
        if member.frozen:
            check_frozen_classes(member, targets.classes)
    # Each classifier's first fit comes before any second, so that a faulty one fails early.
    results = Parallel(n_jobs=n_jobs)(
        delayed(_fit_and_score)(member, table, targets, train, test)
        for train, test in [(np.flatnonzero(targets.weights), None), *folds]
        for member, table in zip(members, tables, strict=True)
    )
    held_out = np.concatenate([test for _, test in folds])
    times = np.bincount(held_out, minlength=len(targets.labels))[:, None]
    logits = np.zeros((len(times), len(members), targets.n_classes))
    for k in range(len(members)):
        np.add.at(logits[:, k], held_out, np.vstack(results[k :: len(members)][1:]))
    check_coverage(results[: len(members)], tables, targets)
    return results[: len(members)], logits.reshape(len(times), -1) / np.where(times, times, np.nan)


def logits_of(members: Sequence[Member], features: Features, classes: np.ndarray) -> np.ndarray:
    """The members' logits side by side."""
    parts = []
    for member, table in zip(members, tables_of(members, features), strict=True):
        with blaming(member):
            parts.append(member.logits(table, classes))
    return np.hstack(parts)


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
