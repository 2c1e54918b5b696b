"""What fit knows of each row besides its features: label, weight and group."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

GENUINE = re.compile(
    r"1|t(rue)?|y(es)?|genuine|bona.?fide|target|client|mated?|match|same|real|live|accept|pos(itive)?",
    re.IGNORECASE,
)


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
        y = _per_row(column_or_1d(_read_labels(y), warn=True), n_rows, "y")
        check_classification_targets(y)
        found, labels = np.unique(y, return_inverse=True)
        weights = _read_weights(sample_weight, n_rows)
        weighty = found[np.bincount(labels, weights) > 0]
        if len(weighty) < 2:
            raise ValueError("y has only one class among the rows with weight; fit needs two.")

        classes = weighty if classes is None else np.asarray(classes)
        index = {label: i for i, label in enumerate(classes.tolist())} if classes.ndim == 1 else {}
        if len(index) != classes.size or not index.keys() >= set(weighty.tolist()):
            raise ValueError(f"classes must list each label of y once; got {classes.tolist()}.")
        labels = np.array([index.get(label, 0) for label in found.tolist()])[labels]
        return cls(classes, labels, weights, _read_groups(groups, n_rows))

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def sample_weight(self) -> np.ndarray | None:
        """The weights, or None if they are all equal."""
        return None if (self.weights == self.weights[0]).all() else self.weights

    @property
    def class_totals(self) -> np.ndarray:
        return np.bincount(self.labels, self.weights, self.n_classes)

    def take(self, rows: np.ndarray) -> "Targets":
        groups = None if self.groups is None else self.groups[rows]
        return Targets(self.classes, self.labels[rows], self.weights[rows], groups)


def positive_position(labels: list[Any], pos_label: Any) -> int:
    """Which of two labels is `pos_label`: by default the word that says so, or else the second."""
    if pos_label is None:
        return int(
            [bool(isinstance(x, str) and GENUINE.fullmatch(x)) for x in labels] != [True, False]
        )
    if pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels {labels}.")
    return labels.index(pos_label)


def _per_row(values: np.ndarray, n_rows: int, name: str) -> np.ndarray:
    if values.shape != (n_rows,):
        raise ValueError(f"{name} has shape {values.shape}, but X has {n_rows} rows.")
    return values


def _read_labels(y: ArrayLike) -> np.ndarray:
    """An array of text or of finite numbers, in a dtype that scikit-learn takes."""
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix: give one label per row.")
    if np.ma.is_masked(y):
        raise ValueError("y has missing labels: some are masked.")
    labels = np.asarray(y)
    if labels.dtype.kind in "OS" and any(isinstance(cell, bytes) for cell in labels.flat):
        raise ValueError("y holds bytes: decode them, as in [label.decode() for label in y].")
    if labels.dtype.kind in "OTU":
        cells = np.asarray(y, dtype=object)  # NumPy would turn a NaN among text into "nan"
        if all(isinstance(cell, str) for cell in cells.flat):
            return labels if labels.dtype.kind == "U" else cells
        labels = np.array(cells.tolist())
        if labels.dtype.kind not in "biuf":
            raise ValueError("y has missing labels, or mixes their types.")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("y has missing labels: it contains NaN or infinity.")
    return labels


def _read_groups(groups: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    groups = np.asarray(groups)
    _per_row(groups[:, 0] if groups.shape[1:] == (2,) else groups, n_rows, "groups")
    try:
        np.unique(groups)
    except TypeError as error:
        raise ValueError(f"groups has missing values, or mixes their types: {error}") from error
    return groups


def _read_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must be numbers: {error}") from error
    weights = _per_row(weights, n_rows, "sample_weight")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    weights = weights / weights.max()
    return weights / weights[weights > 0].mean()
