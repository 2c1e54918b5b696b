"""X, read once: its tables are checked, and matched to a layout."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from lindep._input.items import Items, item_views, set_aside
from lindep._input.levels import among, encode, find_codings
from lindep._input.stored import Stored
from lindep._input.tables import Table, as_table, dense, join, join_frames, take_columns, take_rows
from lindep._input.times import ORDERS
from lindep._input.views import (
    Layout,
    NamedViews,
    StackedViews,
    Views,
    is_views,
    positions,
    read_views,
)


def stack_views(views: Mapping[Any, Table] | Sequence[Table]) -> tuple[Table, dict[str, slice]]:
    """Turn one matrix per view into one matrix and the ``views`` that name its columns.

    scikit-learn's splitters and searches need this form.

    Parameters
    ----------
    views : dict or list of matrices of shape (n_samples, view's width)
        The views of a list are named ``view_0``, ``view_1`` and so on.

    Returns
    -------
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
        Sparse if any view is. Otherwise a data frame, with the columns' names and types, if any
        view has names. No matrix holds sparse views beside levels or dates. X is then an object
        whose rows can be chosen, and which only lindep's estimators read.
    views : dict of slices

    Examples
    --------
    >>> X, views = stack_views({"colour": np.ones((4, 3)), "shape": np.ones((4, 2))})
    >>> X.shape, views["shape"]
    ((4, 5), slice(3, 5, None))
    """
    if not is_views(views):
        raise ValueError("views must be a dict or a list of two-dimensional matrices.")
    features = Features.of(views)
    tables, names = list(features.tables.values()), features.layout.feature_names
    runs, has_sparse = _slices(features.layout), any(map(sparse.issparse, tables))
    if has_sparse and features.with_levels().layout.codings:
        return StackedViews(features.tables), runs
    return join_frames(tables, names) if names and not has_sparse else features.matrix(), runs


def _slices(layout: Layout) -> dict[str, slice]:
    return {name: slice(int(at[0]), int(at[-1]) + 1) for name, at in layout.spans.items()}


def _absent(n_rows: int, span: range | np.ndarray, marked: np.ndarray | None) -> Table:
    if marked is None:
        return np.full((n_rows, len(span)), np.nan)
    if isinstance(span, range):
        own = marked[(span.start <= marked) & (marked < span.stop)] - span.start
    else:
        own = np.flatnonzero(np.isin(span, marked))
    cells = np.full(n_rows * len(own), np.nan), np.tile(own, n_rows)
    return sparse.csr_array((*cells, len(own) * np.arange(n_rows + 1)), (n_rows, len(span)))


@dataclass(frozen=True)
class Features:
    layout: Layout
    whole: Table | None  # X, if it came as one table
    tables: dict[str, Table]  # or else each view's
    items: dict[str, Items]  # the views that are no tables; one column of zeros stands in for each

    @classmethod
    def of(cls, X: Any, views: Views = None, *, items: bool = False) -> "Features":
        """Read training input. If `items` is set, a view may hold texts or other objects."""
        is_stacked = isinstance(X, StackedViews)
        X, aside = set_aside(X, item_views(X) if items else [])
        if not is_views(X):
            whole = as_table(X, "X")
            return cls(Layout.of_table(whole, views), whole, {}, aside)
        tables = read_views(X)
        names = X.columns if isinstance(X, NamedViews) else {}
        layout = Layout.of_views(tables, names)
        if views is not None and not (is_stacked and views == _slices(layout)):
            raise ValueError("X is already a dict or list of views, so views must be None.")
        return cls(layout, None, tables, aside)

    @classmethod
    def like(
        cls, X: Any, layout: Layout, items: Collection[str] = (), marked: np.ndarray | None = None
    ) -> "Features":
        """Read new rows, matched to fit's views and columns by name.

        An absent view is NaN: in every column, or if `marked` is given only in those, and sparse.
        """
        X, aside = set_aside(X, items)
        if not is_views(X):
            return cls(layout, layout.match(as_table(X, "X")), {}, aside)
        given = read_views(X, list(layout.spans))
        n_rows = next(table.shape[0] for table in given.values() if table is not None)
        tables = {
            name: _absent(n_rows, layout.spans[name], marked)
            if table is None
            else layout.match(table, name)
            for name, table in given.items()
        }
        return cls(layout, None, tables, aside)

    @property
    def n_rows(self) -> int:
        return (next(iter(self.tables.values())) if self.whole is None else self.whole).shape[0]

    @property
    def by_name(self) -> dict[str | None, Table]:
        """The views' tables, or else the whole of X under None."""
        return dict(self.tables.items()) if self.whole is None else {None: self.whole}

    def with_tables(self, tables: Mapping[Any, Table]) -> "Features":
        """With some of those replaced."""
        if None in tables:
            return replace(self, whole=tables[None])
        return replace(self, tables={**self.tables, **tables})

    @property
    def is_stored(self) -> bool:
        return any(isinstance(table, Stored) for table in self.by_name.values())

    @property
    def is_sparse(self) -> bool:
        """Whether `all_columns` serves: a table is sparse, none is stored, and no views overlap."""
        if self.whole is not None:
            return sparse.issparse(self.whole)
        has_sparse = any(map(sparse.issparse, self.tables.values()))
        return has_sparse and self.layout.is_side_by_side and not self.is_stored

    def all_columns(self) -> Table:
        """X as one matrix of numbers, in no time or memory for its empty columns."""
        if self.whole is not None:
            return self.whole
        codings, spans = self.layout.codings, self.layout.spans
        return join(
            [
                table
                if sparse.issparse(table)
                else encode(
                    table,
                    among(codings, positions(spans[name])),
                    f"view {name!r}",
                    check_finite=False,
                )
                for name, table in self.tables.items()
            ]
        )

    def with_levels(self, views: Collection[str] | None = None) -> "Features":
        """Find the columns of levels, dates and durations, in all the views or in some."""
        levels: dict[int, list[str]] = {}
        times: dict[int, str] = {}
        if self.is_sparse:
            parts = [
                (f"view {name!r}", table, positions(self.layout.spans[name]))
                for name, table in self.tables.items()
                if not sparse.issparse(table) and (views is None or name in views)
            ]
        else:
            parts = self.parts(self.layout.columns_of(views))
        for what, table, at in parts:
            own_levels, own_times = find_codings(table, what)
            levels |= {int(at[j]): each for j, each in own_levels.items()}
            times |= {int(at[j]): each for j, each in own_times.items()}
        orders = {j: each for j, each in times.items() if each in ORDERS} or None
        times |= dict.fromkeys(orders or (), "date")
        layout = replace(self.layout, levels=levels or None, times=times or None)
        return replace(self, layout=replace(layout, date_orders=orders))

    def with_levels_of(self, weights: np.ndarray) -> "Features":
        """Without the levels that only rows of no weight have, which a model must not record."""
        if not self.layout.levels or weights.all():
            return self
        columns = sorted(self.layout.levels)
        codes = dense(self.matrix(np.array(columns)))[weights > 0]
        levels = {
            j: [self.layout.levels[j][int(code)] for code in np.unique(own[~np.isnan(own)])]
            for j, own in zip(columns, codes.T, strict=True)
        }
        return replace(self, layout=replace(self.layout, levels=levels))

    def view(self, name: str) -> Table | Items:
        """A view as it came. A data frame stays one."""
        if self.whole is None:
            view = self.items.get(name, self.tables[name])
        else:
            view = take_columns(self.whole, self.layout.views[name])
        return view.load() if isinstance(view, Stored) else view

    def numeric_views(self) -> dict[str, Table]:
        """Each view as a matrix, with dates and durations in seconds. Words are refused."""
        times = (self.layout.times or {}) | (self.layout.date_orders or {})
        return {
            name: encode(self.view(name), among(times, at), f"view {name!r}")
            for name, at in self.layout.views.items()
        }

    def matrix(self, columns: np.ndarray | None = None) -> Table:
        """Some ascending columns, or all those in a view, as numbers: X itself where possible."""
        parts = self.parts(self.layout.used if columns is None else columns)
        if not parts:
            return np.empty((self.n_rows, 0))
        codings, in_views = self.layout.codings, self.whole is None
        stacked = join(
            [
                encode(table, among(codings, at), what, check_finite=in_views)
                for what, table, at in parts
            ]
        )
        if not in_views:
            return stacked
        return take_columns(stacked, np.argsort(np.concatenate([at for *_, at in parts])))

    def blocks(self, n_columns: int, most_rows: int = 0) -> Iterator["Features"]:
        """The rows, in blocks that suit reading so many columns. Sparse tables are loaded."""
        stored = {name: x for name, x in self.by_name.items() if isinstance(x, Stored)}
        size = max((x.rows_at_once(n_columns) for x in stored.values()), default=self.n_rows)
        size = min(size, most_rows or size)
        for first in range(0, self.n_rows, size):
            rows = np.arange(first, min(first + size, self.n_rows))
            block = self if len(rows) == self.n_rows else self.take(rows)
            loaded = {name: block.by_name[name].load() for name, x in stored.items() if x.is_sparse}
            yield block.with_tables(loaded) if loaded else block

    def take(self, rows: np.ndarray) -> "Features":
        return Features(
            self.layout,
            None if self.whole is None else take_rows(self.whole, rows),
            {name: take_rows(table, rows) for name, table in self.tables.items()},
            {name: items[rows] for name, items in self.items.items()},
        )

    def parts(self, columns: np.ndarray) -> list[tuple[str, Table, np.ndarray]]:
        """The tables that hold these columns, each with its name in messages and its columns."""
        if self.whole is not None:
            return [("X", take_columns(self.whole, columns), columns)] if len(columns) else []
        parts, wanted = [], np.zeros(self.layout.n_features, bool)
        wanted[columns] = True
        for name, at in self.layout.views.items():
            if (own := np.flatnonzero(wanted[at])).size:
                parts.append((f"view {name!r}", take_columns(self.tables[name], own), at[own]))
                wanted[at] = False
        return parts
