"""The two ways of passing views: one matrix with named columns, or one matrix per view."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import filter as matching
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from lindep._input.levels import Levels, among, encode, find_levels
from lindep._input.samples import check_views_paired
from lindep._input.tables import (
    Table,
    as_table,
    column_names,
    header,
    is_frame,
    join,
    match_columns,
    mismatch,
    take_columns,
)

Views: TypeAlias = Sequence[int] | Mapping[Any, Any] | None  # the `views` parameter


def stack_views(views: Mapping[Any, Table] | Sequence[Table]) -> tuple[Table, dict[str, slice]]:
    """Turn one matrix per view into one matrix and the ``views`` that name its columns.

    scikit-learn's splitters and searches need this form.

    Parameters
    ----------
    views : dict or list of matrices of shape (n_samples, view's width)
        The views of a list are named ``view_0``, ``view_1`` and so on.

    Returns
    -------
    X : array or sparse matrix of shape (n_samples, n_features)
        Sparse if any view is.
    views : dict of slices

    Examples
    --------
    >>> X, views = stack_views({"colour": np.ones((4, 3)), "shape": np.ones((4, 2))})
    >>> X.shape, views["shape"]
    ((4, 5), slice(3, 5, None))
    """
    if not is_views(views):
        raise ValueError("views must be a dict or a list of two-dimensional matrices.")
    layout = Layout.of(views)
    slices = {name: slice(int(at[0]), int(at[-1]) + 1) for name, at in layout.views.items()}
    return layout.matrix(views), slices


def is_views(X: Any) -> bool:
    """Whether X holds one matrix per view. Nested lists are one matrix."""
    if isinstance(X, list | tuple):
        return any(len(getattr(x, "shape", ())) >= 2 for x in X)
    return isinstance(X, Mapping) and not sparse.issparse(X)  # a DOK matrix is a dict


def default_names(count: int) -> list[str]:
    return [f"view_{i}" for i in range(count)]


def read_views(X: Any, expected: Sequence[str] | None = None) -> dict[str, Table]:
    """Name and check the tables of a dict or list, and put them in the expected order.

    An expected view may be None, and then stays None.
    """
    given = (
        _by_text(X) if isinstance(X, Mapping) else dict(zip(default_names(len(X)), X, strict=True))
    )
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


def _by_text(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    named = {str(name): value for name, value in mapping.items()}
    if len(named) < len(mapping):
        raise ValueError(f"The names of the views must differ as text; got {list(mapping)}.")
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
    views: dict[str, np.ndarray]
    feature_names: list[str] | None = None  # One that two views share is "view: name" in each.
    levels: Levels | None = None  # of the categorical columns

    @classmethod
    def of(cls, X: Any, views: Views = None, *, levels: bool = False) -> "Layout":
        """Read the layout of training input and, if asked, the levels of its text columns."""
        if not is_views(X):
            table = as_table(X, "X")
            width, names = table.shape[1], column_names(table)
            layout = cls(width, _resolve(views, width, names), names)
            parts = [("X", take_columns(table, layout.used), layout.used)] if levels else []
        elif views is not None:
            raise ValueError("X is already a dict or list of views, so views must be None.")
        else:
            tables = read_views(X)
            widths = [table.shape[1] for table in tables.values()]
            names = [
                column
                for name, table in tables.items()
                for column in column_names(table) or _numbered(name, table.shape[1])
            ]
            named = any(map(column_names, tables.values()))
            layout = cls(sum(widths), _runs(tables, widths), names if named else None)
            parts = [(f"view {v!r}", tables[v], at) for v, at in layout.views.items() if levels]
        found = {
            int(columns[j]): own
            for what, table, columns in parts
            for j, own in find_levels(table, what).items()
        }
        return cls(layout.n_features, layout.views, layout._distinct_names(), found or None)

    def _distinct_names(self) -> list[str] | None:
        """The names, with its view's in front of each that another view has too."""
        if self.feature_names is None or len(set(self.feature_names)) == self.n_features:
            return self.feature_names
        names, owners = list(self.feature_names), self.owners()
        holders = Counter(name for name, _ in {(names[j], view) for j, view in owners.items()})
        for j, view in owners.items():
            if holders[names[j]] > 1:
                names[j] = f"{view}: {names[j]}"
        return names

    def owners(self) -> dict[int, str]:
        """The first view of each used column."""
        return {j: view for view, at in reversed(self.views.items()) for j in at.tolist()}

    @cached_property
    def headers(self) -> list[str] | None:
        """The names as the tables have them, without the views' that tell them apart."""
        if self.feature_names is None or not any(": " in name for name in self.feature_names):
            return self.feature_names
        names, owners = self.feature_names, self.owners()
        bare = {j: names[j].removeprefix(f"{view}: ") for j, view in owners.items()}
        holders = Counter(bare.values())
        return [bare[j] if j in bare and holders[bare[j]] > 1 else x for j, x in enumerate(names)]

    @property
    def categorical(self) -> list[int]:
        """The positions, among the used columns, of those that `matrix` gives as level codes."""
        return list(among(self.levels, self.used))

    @cached_property
    def used(self) -> np.ndarray:
        """The columns that belong to a view, in order."""
        return np.flatnonzero(np.bincount(np.concatenate(list(self.views.values()))))

    @property
    def used_views(self) -> dict[str, np.ndarray]:
        """Each view's positions among the used columns."""
        return {name: np.searchsorted(self.used, at) for name, at in self.views.items()}

    def over_input(self, values: np.ndarray) -> np.ndarray:
        """Spread a value for each used column over all the columns, with 0 for the others."""
        spread = np.zeros(self.n_features)
        spread[self.used] = values
        return spread

    def used_names(self) -> list[str]:
        """A name for each used column: its own, or its view's with its place there."""
        names = self.feature_names or {
            column: label
            for name, columns in self.views.items()
            for column, label in zip(columns, _numbered(name, len(columns)), strict=True)
        }
        return [names[column] for column in self.used]

    def split(self, X: Any) -> dict[str, Table]:
        """One table per view, matched to fit's by name. Data frames stay data frames."""
        if not is_views(X):
            table = self._match(as_table(X, "X"), np.arange(self.n_features), "X")
            return {name: take_columns(table, at) for name, at in self.views.items()}
        tables = read_views(X, list(self.views))
        n_rows = next(table.shape[0] for table in tables.values() if table is not None)
        return {
            name: np.full((n_rows, len(at)), np.nan)
            if tables[name] is None
            else self._match(tables[name], at, f"view {name!r}")
            for name, at in self.views.items()
        }

    def matrix(self, X: Any) -> Table:
        """The used columns as one numeric matrix, which is X itself where possible."""
        if not is_views(X):
            table = self._match(as_table(X, "X"), np.arange(self.n_features), "X")
            levels = among(self.levels, self.used)
            return encode(take_columns(table, self.used), levels, "X", check_finite=False)
        stacked = join(
            [
                encode(view, among(self.levels, self.views[name]), f"view {name!r}")
                for name, view in self.split(X).items()
            ]
        )
        _, first = np.unique(np.concatenate(list(self.views.values())), return_index=True)
        return take_columns(stacked, first)

    def _match(self, table: Table, columns: np.ndarray, what: str) -> Table:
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

    _layout: Layout

    @property
    def n_features_in_(self) -> int:
        return self._layout.n_features

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self._layout.feature_names is None:
            raise AttributeError("The features had no names in fit.")
        return np.array(self._layout.feature_names, dtype=object)

    @property
    def views_(self) -> dict[str, np.ndarray]:
        return self._layout.views


def _numbered(name: str, width: int) -> list[str]:
    return [f"{name}[{i}]" for i in range(width)]


def _runs(names: Iterable[str], widths: Sequence[int]) -> dict[str, np.ndarray]:
    """Consecutive runs of columns."""
    return {
        name: np.arange(end - width, end)
        for name, width, end in zip(names, widths, accumulate(widths), strict=True)
    }


def _resolve(views: Views, width: int, names: list[str] | None) -> dict[str, np.ndarray]:
    """Turn the `views` parameter into each view's column positions."""
    if isinstance(views, Mapping) and views:
        return {name: _positions(name, at, width, names) for name, at in _by_text(views).items()}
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


def _positions(name: str, selection: Any, width: int, names: list[str] | None) -> np.ndarray:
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
        columns = np.arange(width)[selection]
        overruns = isinstance(selection, slice) and (selection.stop or 0) > width
    except (IndexError, TypeError) as error:
        raise ValueError(f"{what} does not select among X's {width} columns: {error}") from error
    if overruns or columns.ndim != 1 or not 0 < len(set(columns.tolist())) == columns.size:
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
