"""Class scores, taken apart."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

# Some cells' rows and features, and what each adds to each class.
Cells: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Explanation:
    """What each view and feature adds to each class's score.

    Summed over its second axis and added to ``intercept``, either array gives the class scores.

    Attributes
    ----------
    by_view : array of shape (n_samples, n_views, n_classes)
        A feature or source that belongs to several views is shared equally among them.
    by_feature : array of shape (n_samples, n_features, n_classes)
        Where classifiers are fused, the features are those classifiers. For sparse data it is
        built only when it is read, and `of_class` needs far less memory.
    intercept : array of shape (n_classes,)
    view_names, feature_names : list of str
    classes : array of shape (n_classes,)
    view_importances, feature_importances : arrays of shape (n_views,) and (n_features,)
        How far each moves the classes apart: the standard deviation of its contributions over the
        classes, averaged over the rows, as a share of the total.
    """

    by_view: np.ndarray = field(repr=False)
    by_feature: np.ndarray = field(repr=False)
    intercept: np.ndarray = field(repr=False)
    view_names: list[str]
    feature_names: list[str] = field(repr=False)
    classes: np.ndarray

    @property
    def view_importances(self) -> np.ndarray:
        return _importances(self.by_view)

    @property
    def feature_importances(self) -> np.ndarray:
        return _importances(self.by_feature)

    def of_class(self, label: Any) -> sparse.csr_array:
        """Return one class's part of ``by_feature``, as a sparse matrix of rows by features."""
        return sparse.csr_array(self.by_feature[:, :, self._place(label)])

    def _place(self, label: Any) -> int:
        if not (places := np.flatnonzero(self.classes == label)).size:
            raise ValueError(f"{label!r} is not among the classes.")
        return int(places[0])


class SparseExplanation(Explanation):
    """That of a model with votes. It builds the parts that are dense only when they are read."""

    def __init__(
        self,
        cells: Callable[[], Iterable[Cells]],
        names: Callable[[], list[str]],
        n_features: int,
        **parts: Any,
    ) -> None:
        vars(self).update(parts, _cells=cells, _names=names, _n_features=n_features)

    _cells: Callable[[], Iterable[Cells]]
    _names: Callable[[], list[str]]
    _n_features: int

    @cached_property
    def by_feature(self) -> np.ndarray:
        terms = np.zeros((len(self.by_view), self._n_features, len(self.classes)))
        for rows, features, lines in self._cells():
            terms[rows, features] = lines
        return terms

    @cached_property
    def feature_names(self) -> list[str]:
        return self._names()

    @property
    def feature_importances(self) -> np.ndarray:
        spread = np.zeros(self._n_features)
        for _, features, lines in self._cells():
            np.add.at(spread, features, lines.std(axis=1))
        return spread / (spread.sum() or 1)

    def of_class(self, label: Any) -> sparse.csr_array:
        place = self._place(label)
        parts = (
            (rows, features, lines[:, place].copy()) for rows, features, lines in self._cells()
        )
        rows, features, terms = map(np.concatenate, zip(*parts, strict=True))
        matrix = sparse.csr_array((terms, (rows, features)), (len(self.by_view), self._n_features))
        matrix.eliminate_zeros()
        return matrix


def _importances(contributions: np.ndarray) -> np.ndarray:
    spread = contributions.std(axis=2).mean(axis=0)
    return spread / (spread.sum() or 1)
