"""The two ways of passing views: one matrix with named columns, or one matrix per view."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from lindep._input.levels import Coding, Levels, level_codes
from lindep._input.samples import check_views_paired
from lindep._input.tables import (
    Table,
    as_table,
    column_names,
    header,
    is_frame,
    match_columns,
    mismatch,
    take_rows,
)

Views: TypeAlias = Sequence[int] | Mapping[Any, Any] | None  # the `views` parameter


class NamedViews(dict[str, Table]):
    """A dict of views. `columns` names the columns of matrices, which cannot hold names."""

    columns: Mapping[str, list[str] | None]


@dataclass(frozen=True)
class StackedViews:
    """Views that no one matrix can hold. scikit-learn can choose its rows as it does a matrix's."""

    tables: dict[str, Table]

    @property
    def shape(self) -> tuple[int, int]:
        shapes = [table.shape for table in self.tables.values()]
        return shapes[0][0], sum(width for _, width in shapes)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> "StackedViews":
        rows, *columns = key if isinstance(key, tuple) else (key,)
        if any(each is not ... and each != slice(None) for each in columns):
            raise IndexError("Only the rows of stacked views can be chosen.")
        rows = np.atleast_1d(np.arange(len(self))[rows])
        return StackedViews({name: take_rows(x, rows) for name, x in self.tables.items()})


def is_views(X: Any) -> bool:
    """Whether X holds one matrix per view. Nested lists are one matrix."""
    if isinstance(X, StackedViews):
        return True
    if isinstance(X, list | tuple):
        return any(len(getattr(x, "shape", ())) >= 2 for x in X)
    return isinstance(X, Mapping) and not sparse.issparse(X)  # a DOK matrix is a dict


def default_names(count: int) -> list[str]:
    return [f"view_{i}" for i in range(count)]


def read_views(X: Any, expected: Sequence[str] | None = None) -> dict[str, Table]:
    """Name and check the tables of a dict or list, and put them in the expected order.

    An expected view may be None, and then stays None.
    """
    given = by_name(X)
    if expected is not None:
        if set(given) != set(expected):
            raise ValueError(
                f"The views differ from fit's: {mismatch(list(given), expected)}. Pass a dict "
                f"with the keys {list(expected)[:20]}, and None for a view that is absent."
            )
        given = {name: given[name] for name in expected}
    elif absent := [name for name, table in given.items() if table is None]:
        raise ValueError(f"View {absent[0]!r} is None, which only prediction allows. Leave it out.")
    tables = {
        name: as_table(table, f"view {name!r}")
        for name, table in given.items()
        if table is not None
    }
    _check_same_rows(tables)
    return {name: tables.get(name) for name in given}


def by_name(views: Mapping[Any, Any] | Sequence[Any] | StackedViews) -> dict[str, Any]:
    """A dict with its keys as text, or a list under the default names."""
    if isinstance(views, StackedViews):
        return dict(views.tables)
    if not isinstance(views, Mapping):
        return dict(zip(default_names(len(views)), views, strict=True))
    named = {str(name): value for name, value in views.items()}
    if len(named) < len(views):
        raise ValueError(f"The names of the views must differ as text; got {list(views)}.")
    return named


def _check_same_rows(tables: dict[str, Table]) -> None:
    lengths = {name: table.shape[0] for name, table in tables.items()}
    if not lengths:
        raise ValueError("X holds no views.")
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The views must have the same number of rows; got {lengths}.")
    check_views_paired(tables)


@dataclass(frozen=True)
class Layout:
    """What fit saw: the number of columns, their names, and each view's positions among them."""

    n_features: int
    spans: Mapping[str, range | np.ndarray]  # A range costs nothing, however wide the view is.
    feature_names: list[str] | None = None  # One that two views share is "view: name" in each.
    levels: Levels | None = None  # of the categorical columns
    times: dict[int, str] | None = None  # "date" or "duration", by the column's position
    date_orders: dict[int, str] | None = None  # "dmy" or "mdy", where fit's text showed that

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"spans": state.get("views")} | state)

    @cached_property
    def views(self) -> dict[str, np.ndarray]:
        return {name: positions(span) for name, span in self.spans.items()}

    @cached_property
    def is_side_by_side(self) -> bool:
        """Whether the views are all the columns, in order."""
        spans = self.spans.values()
        runs = _runs(self.spans, [*map(len, spans)]).values()
        are_runs = all(isinstance(x, range) for x in spans) and [*spans] == [*runs]
        return are_runs and sum(map(len, spans)) == self.n_features

    @cached_property
    def n_used(self) -> int:
        return self.n_features if self.is_side_by_side else len(self.used)

    @classmethod
    def of_table(cls, table: Table, views: Views = None) -> "Layout":
        width, names = table.shape[1], column_names(table)
        return _with_distinct_names(cls(width, _resolve(views, width, names), names))

    @classmethod
    def of_views(cls, tables: Mapping[str, Table], given: Mapping[str, Any]) -> "Layout":
        """`given` has the names of some matrices' columns."""
        widths, names = [table.shape[1] for table in tables.values()], None
        own = {name: given.get(name) or column_names(table) for name, table in tables.items()}
        if any(own.values()):
            names = [
                column
                for name, table in tables.items()
                for column in own[name] or _numbered(name, table.shape[1])
            ]
        return _with_distinct_names(cls(sum(widths), _runs(tables, widths), names))

    def owners(self, columns: np.ndarray | None = None) -> dict[int, str]:
        """The first view of each used column, or of some."""
        return {j: view for view, _, j in reversed(self._places(columns))}

    def _places(self, columns: np.ndarray | None) -> list[tuple[str, int, int]]:
        """Each view that holds one of the columns, its place there, and the column."""
        wanted = self.used if columns is None else np.unique(columns)
        return [
            (view, i, j)
            for view, span in self.spans.items()
            for j, i in zip(*(x.tolist() for x in within(span, wanted)), strict=True)
        ]

    @cached_property
    def headers(self) -> list[str] | None:
        """The names as the tables have them, without "view: " in front of a shared one."""
        if self.feature_names is None or not any(": " in name for name in self.feature_names):
            return self.feature_names
        names, owners = self.feature_names, self.owners()
        bare = {j: names[j].removeprefix(f"{view}: ") for j, view in owners.items()}
        holders = Counter(bare.values())
        return [bare[j] if j in bare and holders[bare[j]] > 1 else x for j, x in enumerate(names)]

    @cached_property
    def codings(self) -> dict[int, Coding]:
        """How each column that holds no plain numbers is turned into some."""
        codes = {j: level_codes(levels) for j, levels in (self.levels or {}).items()}
        return {**codes, **(self.times or {}), **(self.date_orders or {})}

    @cached_property
    def used(self) -> np.ndarray:
        """The columns that belong to a view, in order."""
        if self.is_side_by_side:
            return np.arange(self.n_features)
        return np.flatnonzero(np.bincount(np.concatenate(list(self.views.values()))))

    def columns_of(self, views: Collection[str] | None) -> np.ndarray:
        """The columns of some views, or else of all, in order."""
        if views is None or len(views) == len(self.views):
            return self.used
        return np.unique(np.concatenate([np.empty(0, int), *(self.views[name] for name in views)]))

    @property
    def used_views(self) -> dict[str, np.ndarray]:
        """Each view's positions among the used columns."""
        return {name: np.searchsorted(self.used, at) for name, at in self.views.items()}

    def used_names(self, columns: np.ndarray | None = None) -> list[str]:
        """A name for each used column, or for some: its own, or its view's with its place there."""
        names = self.feature_names or {j: f"{view}[{i}]" for view, i, j in self._places(columns)}
        return [names[j] for j in (self.used if columns is None else columns).tolist()]

    def match(self, table: Table, view: str | None = None) -> Table:
        """All of X, or one view, with its columns in fit's order."""
        columns = range(self.n_features) if view is None else self.spans[view]
        what = "X" if view is None else f"view {view!r}"
        if is_frame(table) and self.feature_names and self.headers:
            expected = [self.feature_names[i] for i in columns]
            if self.headers != self.feature_names and set(header(table)) != set(expected):
                expected = [self.headers[i] for i in columns]
            table = match_columns(table, expected, what)
        elif is_frame(table):
            numbers = [str(i) for i in columns]
            if column_names(table) not in (None, numbers) and set(header(table)) == set(numbers):
                raise ValueError(
                    f"The columns of {what} are numbered in another order than fit's. Sort them, "
                    "or pass an array to match them by position."
                )
        if table.shape[1] != len(columns):
            raise ValueError(
                f"{what} has {table.shape[1]} features, but lindep is expecting {len(columns)} "
                "features as input, as in fit."
            )
        return table


class LayoutMixin:
    """The fitted attributes that describe the input, for an estimator that keeps a layout."""

    layout_: Layout

    @property
    def n_features_in_(self) -> int:
        return self.layout_.n_features

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self.layout_.feature_names is None:
            raise AttributeError("The features had no names in fit.")
        return np.array(self.layout_.feature_names, dtype=object)

    @property
    def views_(self) -> dict[str, np.ndarray]:
        return self.layout_.views


def _with_distinct_names(layout: Layout) -> Layout:
    """Put its view's name in front of each column's that another view has too."""
    if layout.feature_names is None or len(set(layout.feature_names)) == layout.n_features:
        return layout
    names, owners = list(layout.feature_names), layout.owners()
    holders = Counter(name for name, _ in {(names[j], view) for j, view in owners.items()})
    for j, view in owners.items():
        if holders[names[j]] > 1:
            names[j] = f"{view}: {names[j]}"
    return replace(layout, feature_names=names)


def _numbered(name: str, width: int) -> list[str]:
    return [f"{name}[{i}]" for i in range(width)]


def within(span: range | np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of some ascending columns that a view has, in its order, and their places in it."""
    if isinstance(span, range):  # It may be far too wide to list.
        own = columns[slice(*np.searchsorted(columns, [span.start, span.stop]))]
        return own, own - span.start
    places = np.flatnonzero(columns.searchsorted(span, "right") > columns.searchsorted(span))
    return span[places].astype(int), places


def indices_among(span: range | np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Where a view's columns stand among some ascending ones, if they are there."""
    return columns.searchsorted(within(span, columns)[0])


def positions(span: range | np.ndarray) -> np.ndarray:
    return (
        np.arange(span.start, span.stop)
        if isinstance(span, range)
        else span.astype(np.intp, copy=False)
    )


def _runs(names: Iterable[str], widths: Sequence[int]) -> dict[str, range]:
    """Consecutive runs of columns."""
    return {
        name: range(end - width, end)
        for name, width, end in zip(names, widths, accumulate(widths), strict=True)
    }


def _resolve(views: Views, width: int, names: list[str] | None) -> Mapping[str, range | np.ndarray]:
    """Turn the `views` parameter into each view's column positions."""
    if isinstance(views, Mapping) and views:
        return {name: _positions(name, at, width, names) for name, at in by_name(views).items()}
    if views is None:
        return _runs(default_names(1), [width])
    widths = list(views) if isinstance(views, Iterable) else []
    if not widths or not all(isinstance(w, int | np.integer) and w > 0 for w in widths):
        raise ValueError(
            "views must be a list of positive widths, or a dict from names to slices, indices, "
            f"column names or patterns; got {views!r}."
        )
    if sum(widths) != width:
        raise ValueError(f"The widths in views add up to {sum(widths)}, but X has {width} columns.")
    return _runs(default_names(len(widths)), widths)


def _positions(
    name: str, selection: Any, width: int, names: list[str] | None
) -> range | np.ndarray:
    what = f"views[{name!r}]"
    if isinstance(selection, int | np.integer):
        raise ValueError(f"{what} could be a width or an index: give a slice or a list.")
    if not isinstance(selection, slice):
        selection = np.atleast_1d(selection)
        if selection.size and isinstance(selection.flat[0], str):
            position = {column: i for i, column in enumerate(names or [])}
            selection = _expand(selection.tolist(), position)
            if unknown := [str(column) for column in selection if column not in position]:
                raise ValueError(f"{what} names columns that X lacks: {unknown[:5]}.")
            if len(position) < width and np.isin(names or [], selection).sum() > len(selection):
                raise ValueError(f"{what} names a column that X has twice: give indices.")
            selection = [position[column] for column in selection]
    try:
        if isinstance(selection, slice):
            run = range(width)[selection]
            if run and run.step == 1 and (selection.stop or 0) <= width:
                return run
        columns = np.arange(width)[selection].copy()  # A slice would keep them all alive.
        overruns = isinstance(selection, slice) and (selection.stop or 0) > width
    except (IndexError, TypeError) as error:
        raise ValueError(f"{what} does not select among X's {width} columns: {error}") from error
    if overruns or columns.ndim != 1 or not columns.size or not np.diff(np.sort(columns)).all():
        raise ValueError(f"{what} must select distinct columns of X's {width}; got {selection}.")
    return columns


def _expand(selection: list[str], names: Mapping[str, int]) -> list[str]:
    """Replace each pattern, such as "rna_*", by the names that it matches, if there are any."""
    expanded: list[str] = []
    for item in selection:
        is_pattern = item not in names and not set(str(item)).isdisjoint("*?[")
        found = matching(names, item) if is_pattern else []
        taken = set(expanded) if found else ()
        expanded += [name for name in found if name not in taken] if found else [item]
    return expanded
