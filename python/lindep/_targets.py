"""What fit knows of each row besides its features: label, weight and group."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets


@dataclass(frozen=True)
class Targets:
    classes: np.ndarray  # (L,), the labels as given
    labels: np.ndarray  # (n,), indices into classes
    weights: np.ndarray  # (n,); the positive ones average 1, and zero is a removed row
    groups: np.ndarray | None

    @classmethod
    def of(
        cls,
        y: ArrayLike | None,
        n_rows: int,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> "Targets":
        """Check and encode fit's arguments. By default the classes are those that have weight."""
        if y is None:
            raise ValueError("Fitting requires y to be passed, but the target y is None.")
        y = _per_row(column_or_1d(np.asarray(y), warn=True), n_rows, "y")
        try:
            assert_all_finite(y, input_name="y")
            found, labels = np.unique(y, return_inverse=True)
        except (TypeError, ValueError) as error:
            raise ValueError(f"y has missing labels, or mixes their types: {error}") from error
        check_classification_targets(y)
        weights = _read_weights(sample_weight, n_rows)
        weighty = found[np.bincount(labels, weights) > 0]
        if len(weighty) < 2:
            raise ValueError("y has only one class among the rows with weight; fit needs two.")

        classes = weighty if classes is None else np.asarray(classes)
        index = {label: i for i, label in enumerate(classes.tolist())} if classes.ndim == 1 else {}
        if len(index) != classes.size or not index.keys() >= set(weighty.tolist()):
            raise ValueError(f"classes must list each label of y once; got {classes.tolist()}.")
        labels = np.array([index.get(label, 0) for label in found.tolist()])[labels]
        groups = None if groups is None else _per_row(np.asarray(groups), n_rows, "groups")
        return cls(classes, labels, weights, groups)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def sample_weight(self) -> np.ndarray | None:
        """The weights, or None if they are all equal."""
        return None if (self.weights == self.weights[0]).all() else self.weights

    @property
    def encoded(self) -> tuple[np.ndarray, int, np.ndarray | None]:
        """The labels, the number of classes and the weights, as the compiled core takes them."""
        return self.labels, self.n_classes, self.sample_weight

    @property
    def class_totals(self) -> np.ndarray:
        return np.bincount(self.labels, self.weights, self.n_classes)

    def take(self, rows: np.ndarray) -> "Targets":
        groups = None if self.groups is None else self.groups[rows]
        return Targets(self.classes, self.labels[rows], self.weights[rows], groups)

    def only(self, keep: np.ndarray) -> "Targets":
        """Give zero weight to the rows outside a mask."""
        return replace(self, weights=self.weights * keep)


def _per_row(values: np.ndarray, n_rows: int, name: str) -> np.ndarray:
    if values.shape != (n_rows,):
        raise ValueError(f"{name} has shape {values.shape}, but X has {n_rows} rows.")
    return values


def _read_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = _per_row(np.asarray(sample_weight, dtype=float), n_rows, "sample_weight")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    weights = weights / weights.max()
    return weights / weights[weights > 0].mean()
