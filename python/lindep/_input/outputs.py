"""Reading models' outputs of any kind, for a blend. The compiled core interprets the numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lindep._input.class_columns import order_by_class
from lindep._input.scores import dense_source, source_tables
from lindep._input.tables import Table, as_matrix, as_table, column, column_kinds, mismatch
from lindep._input.views import default_names


@dataclass(frozen=True)
class Outputs:
    """Each source's table, by name; None for an absent source."""

    tables: dict[str, Table]
    named: bool  # whether the caller gave the sources one by one
    whole: np.ndarray | None = None  # the same numbers side by side, if they came so

    @classmethod
    def of(cls, X: Any, names: Sequence[str] | None = None) -> "Outputs":
        if tables := source_tables(X, names):
            return cls(tables, named=True)
        array = np.asanyarray(X.toarray() if sparse.issparse(X) else X)
        if array.ndim not in (2, 3) or not array.size:
            raise ValueError(
                "X must have the shape (samples, sources, classes) or (samples, sources), or be a "
                f"dict or list with an entry for each source; got shape {array.shape}."
            )
        n_rows, n_sources = array.shape[:2]
        if names and len(names) != n_sources:
            raise ValueError(f"X has {n_sources} sources, but fit saw {len(names)}.")
        flat = array.reshape(n_rows, -1)
        flat = as_table(flat, "X") if array.ndim == 2 else as_matrix(flat, "X", check_finite=False)
        parts = np.hsplit(flat, n_sources)
        tables = dict(zip(names or default_names(n_sources), parts, strict=True))
        return cls(tables, named=False, whole=flat if flat.shape[1] > n_sources else None)

    @property
    def n_rows(self) -> int:
        return next(table.shape[0] for table in self.tables.values() if table is not None)

    def guess_labels(self, name: str, classes: np.ndarray) -> bool:
        """Whether a source is one column of hard labels, and not of numbers for one class."""
        table = self.tables[name]
        if table.shape[1] > 1:
            return False
        if len(classes) > 2 or _is_text(table):
            return True
        values = _numbers(table, name)
        seen = values[~np.isnan(values)]
        return classes.dtype.kind in "biuf" and bool(np.isin(seen, classes).all())

    def matrix(
        self,
        forms: Sequence[tuple[str, int]],
        classes: np.ndarray,
        fitted_columns: Mapping[str, list[str] | None],
    ) -> np.ndarray:
        """The sources side by side, given the kind and the number of columns of each."""
        ordered = order_by_class(self.tables, classes, fitted_columns)
        parts = []
        for (name, table), (kind, width) in zip(ordered.items(), forms, strict=True):
            if table is None:
                parts.append(np.full((self.n_rows, width), np.nan, np.float32))
            elif table.shape[1] != width:
                raise ValueError(
                    f"Source {name!r} has {table.shape[1]} columns, but needs {width}. If y lacks "
                    "a class, fit takes the label of each column as classes=."
                )
            elif self.whole is None:
                labels = kind == "labels"
                parts.append(_positions(table, name, classes) if labels else _numbers(table, name))
        return np.hstack(parts) if self.whole is None else self.whole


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


def _is_text(table: Table) -> bool:
    return column_kinds(table) != ["number"] and any(isinstance(c, str) for c in column(table, 0))


def _numbers(table: Table, name: str) -> np.ndarray:
    return dense_source(table, name, check_finite=False)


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
