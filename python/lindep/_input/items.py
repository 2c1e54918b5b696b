"""Views that are no tables: texts, images or other objects, one to a row."""

from collections.abc import Collection
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_series

from lindep._input.tables import Table, count_missing, is_missing
from lindep._input.views import by_name, default_names, is_views


@dataclass(frozen=True)
class Items:
    """A list, series or array in its own container, with a table's shape and choice of rows."""

    given: Any

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.given), prod(getattr(self.given, "shape", ())[1:])

    def __getitem__(self, rows: np.ndarray) -> "Items":
        if isinstance(self.given, list | tuple):
            return Items([self.given[i] for i in rows])
        return Items(self.given.take(rows) if is_pandas_series(self.given) else self.given[rows])


def count_gaps(view: Table | Items) -> np.ndarray:
    """The number of missing cells in each row. None is a missing item."""
    if not isinstance(view, Items):
        return count_missing(view)
    if isinstance(view.given, list | tuple):
        return is_missing(np.fromiter(view.given, object, len(view.given))).astype(int)
    return count_missing(np.asarray(view.given).reshape(view.shape))


def item_views(X: Any) -> list[str]:
    """The names of the views of training input that are items."""
    if is_views(X):
        return [name for name, view in by_name(X).items() if _is_items(view)]
    # A bare vector of numbers may be one row or one column, and scikit-learn refuses it.
    if not _is_items(X):
        return []
    first = Items(X)[np.arange(1)].given
    is_numeric = np.ndim(first) == 1 and np.asarray(first).dtype.kind in "biufc"
    return [] if is_numeric else default_names(1)


def set_aside(X: Any, names: Collection[str]) -> tuple[Any, dict[str, Items]]:
    """X with one column standing in for each named view, and those views by name."""
    if not names:
        return X, {}
    views = by_name(X if is_views(X) else [X])
    items = {name: Items(views[name]) for name in names if views.get(name) is not None}
    for name, view in items.items():
        indexed = is_pandas_series(view.given)  # Its index is checked against the other views'.
        views[name] = view.given.to_frame(0) if indexed else np.zeros((view.shape[0], 1))
    return views, items


def _is_items(view: Any) -> bool:
    if not isinstance(view, list | tuple):
        return len(getattr(view, "shape", ())) not in (0, 2) and len(view) > 0
    if not all(isinstance(row, list | tuple | np.ndarray) for row in view):
        return True
    return len(set(map(len, view))) > 1 or any(np.ndim(row) > 1 for row in view[:1])
