"""Reading models' saved outputs. The compiled core interprets the numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lindep._input.class_columns import check_numbering, order_by_class
from lindep._input.probabilities import as_probabilities
from lindep._input.samples import check_paired
from lindep._input.tables import (
    Table,
    as_matrix,
    as_table,
    column,
    column_kinds,
    column_names,
    dense,
    mismatch,
    take_columns,
)
from lindep._input.targets import Targets
from lindep._input.views import by_name, default_names, is_views, read_views

Columns = Mapping[str, list[str] | None]  # each source's column names in fit

_SHAPES = (
    "X must be scores of shape (samples, sources, classes), or a dict or list of (samples, "
    "classes) matrices; or, for two classes, each source's score for the second class. "
    "Got shape {}. To fuse features, use LFDMClassifier, or put KDEPosteriors or ViewScores first."
)


@dataclass(frozen=True)
class Outputs:
    """The sources' outputs, which came one by one or as one array."""

    given: dict[str, Table]  # by name; None for an absent source
    array: np.ndarray  # (n, K, columns of each); empty if they were given one by one
    names: Sequence[str] | None = None  # for that array's sources

    @classmethod
    def of(
        cls, X: Any, names: Sequence[str] | None = None, n_sources: int = 0, y: Any = None
    ) -> "Outputs":
        """Read X; if `n_sources` is given, as fit saw it, with these `names` or without any.

        A list of vectors has one for each row, unless the length of y or fit's own list shows that
        it has one for each source.
        """
        if isinstance(X, list | tuple) and all(len(getattr(x, "shape", ())) == 1 for x in X):
            fits_y = len(X) > 0 and np.shape(y)[:1] == X[0].shape != (len(X),)
            X = by_name(X) if fits_y or names == default_names(len(X)) else X
        if (tables := _named_tables(X)) is not None:
            expected = names or default_names(n_sources) or None
            return cls(read_views(tables, expected), np.empty((0, 0, 0)))
        array = np.asanyarray(dense(X))
        if array.ndim not in (2, 3) or not array.size:
            raise ValueError(_SHAPES.format(array.shape))
        if n_sources and array.shape[1] != n_sources:
            raise ValueError(f"X has {array.shape[1]} sources, but fit saw {n_sources}.")
        flat = array.reshape(len(array), -1)
        flat = as_table(flat, "X") if array.ndim == 2 else as_matrix(flat, "X", check_finite=False)
        return cls({}, flat.reshape(*array.shape[:2], -1), names)

    @cached_property
    def tables(self) -> dict[str, Table]:
        if self.given:
            return self.given
        names = self.names or default_names(self.array.shape[1])
        return dict(zip(names, self.array.swapaxes(0, 1), strict=True))

    @property
    def n_rows(self) -> int:
        return next((t.shape[0] for t in self.given.values() if t is not None), len(self.array))

    @property
    def columns(self) -> Columns:
        return {name: column_names(table) for name, table in self.given.items()}

    @property
    def widths(self) -> set[int]:
        return {table.shape[1] for table in self.given.values()} or {self.array.shape[2]}

    def tensor(self, classes: np.ndarray, columns: Columns | None = None) -> np.ndarray:
        """By row, source and class. For two classes, one column is the second's probability."""
        if not self.given:
            flat = as_matrix(self.array.reshape(self.n_rows, -1), "X", check_finite=False)
            if self.array.shape[2] == 1 and len(classes) != 2:
                raise ValueError(_SHAPES.format(flat.shape))
            return _completed(flat.reshape(self.array.shape), classes)
        ordered = order_by_class(self.given, classes, columns or {})
        parts = {
            name: _completed(_numbers(t, name), classes)
            for name, t in ordered.items()
            if t is not None
        }
        shapes = {name: part.shape for name, part in parts.items()}
        if len(set(shapes.values())) > 1:
            raise ValueError(f"Every source needs one column per class; got shapes {shapes}.")
        absent = np.full(next(iter(shapes.values())), np.nan, np.float32)
        return np.stack([parts.get(name, absent) for name in self.given], axis=1)

    def probabilities(self, classes: np.ndarray, columns: Columns | None = None) -> np.ndarray:
        """The tensor, checked to hold probabilities."""
        return as_probabilities(
            self.tensor(classes, columns), len(classes), list(self.given) or self.names
        )

    def guess_labels(self, name: str, classes: np.ndarray) -> bool:
        """Whether a source is one column of hard labels, and not of numbers for one class."""
        table = self.tables[name]
        if table.shape[1] > 1:
            return False
        if len(classes) > 2 or _is_text(table):
            return True
        # The first rows rule out most columns of numbers.
        return classes.dtype.kind in "biuf" and all(
            np.isin(part[~np.isnan(part)], classes).all()
            for part in np.split(_numbers(table, name), [16])
        )

    def may_hold(self, labels: np.ndarray) -> bool:
        """Whether the first source's cells are all among these labels."""
        return set(column(next(iter(self.tables.values())), 0)) <= {None, *labels.tolist()}

    def matrix(
        self,
        forms: Sequence[tuple[str, int]],
        classes: np.ndarray,
        fitted_columns: Columns,
    ) -> np.ndarray:
        """The sources side by side, given the kind and the number of columns of each."""
        ordered = order_by_class(self.tables, classes, fitted_columns)
        # One array of numbers has its sources side by side already.
        is_whole = self.array.shape[2] > 1 or not (self.given or "labels" in dict(forms))
        parts = []
        for (name, table), (kind, width) in zip(ordered.items(), forms, strict=True):
            if table is None:
                parts.append(np.full((self.n_rows, width), np.nan, np.float32))
            elif table.shape[1] != width:
                raise ValueError(
                    f"Source {name!r} has {table.shape[1]} columns, but needs {width}. If y lacks "
                    "a class, fit takes the label of each column as classes=."
                )
            elif not is_whole:
                labels = kind == "labels"
                parts.append(_positions(table, name, classes) if labels else _numbers(table, name))
        if is_whole:
            return as_matrix(self.array.reshape(self.n_rows, -1), "X", check_finite=False)
        return np.hstack(parts)


def read_training(
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> tuple[Outputs, Targets]:
    check_paired(X, y, sample_weight=sample_weight, groups=groups)
    outputs = Outputs.of(X, y=y)
    targets = Targets.of(y, outputs.n_rows, sample_weight, groups, classes)
    if classes is None and outputs.widths != {targets.n_classes}:
        # A class without weight may still have a column, or be among a source's labels.
        every_class = Targets.of(y, outputs.n_rows).classes
        has_more = len(every_class) > targets.n_classes
        if has_more and (
            max(outputs.widths) > 1 or targets.n_classes > 2 or outputs.may_hold(every_class)
        ):
            targets = Targets.of(y, outputs.n_rows, sample_weight, groups, every_class)
    if classes is None:
        check_numbering(outputs.given, targets.classes)
    return outputs, targets


def training_probabilities(outputs: Outputs, targets: Targets) -> tuple[np.ndarray, Targets]:
    """Checked probabilities, and targets in which a row with no score has no weight."""
    scores = outputs.probabilities(targets.classes)
    if (
        outputs.widths == {1}
        and scores.shape[1] == 2
        and np.allclose(scores[:, :, 1].sum(axis=1), 1)
    ):
        raise ValueError(
            "X has two columns that sum to 1, as one source's two classes do, but each is read as "
            "a source's probability of the second class. For one source, pass [X]."
        )
    return scores, only_scored(targets, ~np.isnan(scores[:, :, 0]).all(axis=1))


def only_scored(targets: Targets, scored: np.ndarray) -> Targets:
    """Give zero weight to the rows outside a mask."""
    targets = replace(targets, weights=targets.weights * scored)
    if np.count_nonzero(targets.class_totals) < 2:
        raise ValueError("X has scores for fewer than two classes' rows; the rest are NaN.")
    return targets


def fill_missing(scores: np.ndarray) -> np.ndarray:
    """Give each missing score the prior, 1 / L."""
    return np.where(np.isnan(scores), 1 / scores.shape[2], scores)


def per_source(value: Any, names: Sequence[str], default: Any, parameter: str) -> list[Any]:
    """Spread a parameter that is one value, a sequence, or a dict for some of the sources."""
    if hasattr(value, "items"):  # a dict, or a pandas Series
        given = {str(name): each for name, each in value.items()}
        if not given.keys() <= set(names):
            known = [name for name in given if name in names]
            raise ValueError(
                f"The keys of {parameter} must be among the sources {list(names)[:20]}: "
                f"{mismatch(list(given), known)}."
            )
        return [given.get(name, default) for name in names]
    if np.ndim(value) == 0:
        return [value] * len(names)
    if len(value) != len(names):
        raise ValueError(f"{parameter} has {len(value)} values for {len(names)} sources.")
    return list(value)


def _named_tables(X: Any) -> Any:
    """A dict or list with a table for each vector, matrix or column of a data frame; else None."""
    if isinstance(X, Mapping) and is_views(X):
        return {name: _as_column(source) for name, source in X.items()}
    if is_views(X):
        return [_as_column(source) for source in X]
    if len(getattr(X, "shape", ())) != 2 or not (names := column_names(X := as_table(X, "X"))):
        return None
    if len(set(names)) < len(names):
        raise ValueError(f"The columns of X name the sources, so must differ; got {names}.")
    return {name: take_columns(X, np.array([i])) for i, name in enumerate(names)}


def _as_column(source: Any) -> Any:
    if hasattr(source, "to_frame"):
        return source.to_frame()
    return np.asanyarray(source)[:, None] if np.ndim(source) == 1 else source


def _completed(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    if scores.shape[-1] == 1 and len(classes) == 2:
        return np.concatenate([1 - scores, scores], axis=-1)
    return scores


def _is_text(table: Table) -> bool:
    return column_kinds(table) != ["number"] and any(isinstance(c, str) for c in column(table, 0))


def _numbers(table: Table, name: str) -> np.ndarray:
    return dense(as_matrix(table, f"source {name!r}", check_finite=False))


def _positions(table: Table, name: str, classes: np.ndarray) -> np.ndarray:
    """Each label's position among the classes, as a column; NaN where there is none."""
    place: dict[Any, float] = {label: i for i, label in enumerate(classes.tolist())}
    place = {None: np.nan, "nan": np.nan} | place  # NumPy spells out a NaN in a list of strings.
    try:
        return np.array([place[cell] for cell in column(table, 0)], np.float32)[:, None]
    except KeyError as error:
        raise ValueError(
            f"Source {name!r} has one column, so it holds labels, but {error} is not one of the "
            f"classes {classes.tolist()[:10]}. Give scores one column for each class, or list "
            "every class in fit's classes=."
        ) from None
