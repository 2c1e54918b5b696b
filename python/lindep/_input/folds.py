"""Inner folds."""

import warnings
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from lindep._input.pairs import PairKFold
from lindep._input.targets import Targets

Folds: TypeAlias = list[tuple[np.ndarray, np.ndarray]]


def make_folds(cv: Any, targets: Targets, random_state: Any) -> Folds:
    """Split the rows that have weight into (training, held-out) pairs of row numbers."""
    kept = targets.weights > 0
    rows = np.flatnonzero(kept)
    some = targets.take(rows)
    if isinstance(cv, Integral | None):
        cv = _stratified(5 if cv is None else int(cv), some, random_state)
    if hasattr(cv, "split") and not isinstance(cv, str) and not hasattr(cv, "test_fold"):
        with warnings.catch_warnings():  # a class may be absent from a fold
            warnings.filterwarnings("ignore", "The least populated class")
            splits = list(cv.split(rows, some.classes[some.labels], some.groups))
        return [(rows[train], rows[test]) for train, test in splits]
    # Ready-made splits number all the rows, with or without weight.
    rows = np.arange(len(kept))
    splitter = check_cv(cv, targets.labels, classifier=True)
    try:
        splits = [(rows[train], rows[test]) for train, test in splitter.split(rows, targets.labels)]
    except IndexError as error:
        raise ValueError(f"A split of cv does not select among X's rows: {error}") from error
    return [(train[kept[train]], test[kept[test]]) for train, test in splits]


def held_out_folds(cv: Any, targets: Targets, random_state: Any) -> Folds:
    """Only those folds that hold out some rows."""
    folds = [(train, test) for train, test in make_folds(cv, targets, random_state) if len(test)]
    if not folds:
        raise ValueError("cv holds out no rows.")
    return folds


def check_fold_count(cv: Any) -> None:
    if cv is not None and cv < 2:
        raise ValueError(f"cv must be at least 2; got {cv}.")


def _stratified(cv: int, targets: Targets, random_state: Any) -> Any:
    """Stratified folds, fewer than `cv` if the rows or groups do not go round."""
    if targets.groups is not None and targets.groups.ndim == 2:
        return PairKFold(cv, random_state=random_state)
    check_fold_count(cv)
    n_splits = min(cv, np.bincount(targets.labels).max())
    if targets.groups is not None:
        n_splits = min(n_splits, len(np.unique(targets.groups)))
    if n_splits < 2:
        raise ValueError("Folds need a class with two rows, and two groups if groups is given.")
    splitter = StratifiedKFold if targets.groups is None else StratifiedGroupKFold
    return splitter(n_splits, shuffle=random_state is not None, random_state=random_state)
