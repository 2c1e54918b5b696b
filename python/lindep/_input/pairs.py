"""Folds for verification, where each row compares two subjects."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, KFold
from sklearn.utils import check_consistent_length


class PairKFold(BaseCrossValidator):
    """Split pairs so that no subject is both in training and held out.

    The subjects are dealt into folds. A fold holds out the pairs whose subjects are both in it, and
    trains on those with neither. Pairs that have one subject on each side are not used.

    Parameters
    ----------
    n_splits : int, default=2
    random_state : int or RandomState, optional
        If given, shuffles the subjects.

    Examples
    --------
    >>> pairs = [["ann", "ann"], ["ann", "bob"], ["bob", "cy"], ["cy", "di"]]
    >>> [(a.tolist(), b.tolist()) for a, b in PairKFold().split(pairs, groups=pairs)]
    [([3], [0, 1]), ([0, 1], [3])]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = 2, *, random_state: Any = None) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield training and held-out rows. `groups` has shape (n_samples, 2): the subjects."""
        if groups is None or np.shape(groups)[1:] != (2,):
            raise ValueError("groups must have two columns, with the two subjects of each pair.")
        check_consistent_length(X, y, groups)
        subjects, pairs = np.unique(np.asarray(groups), return_inverse=True)
        shuffle = self.random_state is not None
        folds = KFold(self.n_splits, shuffle=shuffle, random_state=self.random_state)
        for _, held_out in folds.split(subjects):
            n_inside = np.isin(pairs, held_out).sum(axis=1)
            yield np.flatnonzero(n_inside == 0), np.flatnonzero(n_inside == 2)
