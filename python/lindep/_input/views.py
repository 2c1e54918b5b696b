"""The two ways of passing views: one matrix with named columns, or one matrix per view."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from lindep._input.tables import (
    Table,
    as_matrix,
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
    indexes = [(name, table.index) for name, table in tables.items() if hasattr(table, "iloc")]
    for name, index in indexes[1:]:
        first, order = indexes[0]
        if not index.equals(order) and set(index) == set(order):
            raise ValueError(
                f"View {name!r} has the index of view {first!r} in another order. Rows are "
                "paired by position: reindex it, or reset its index."
            )


@dataclass(frozen=True)
class Layout:
    """What fit saw: the number of columns, their names, and each view's positions among them."""

    n_features: int
    views: dict[str, np.ndarray]
    feature_names: list[str] | None = None

    @classmethod
    def of(cls, X: Any, views: Views = None) -> "Layout":
        """Read the layout of training input."""
        if not is_views(X):
            table = as_table(X, "X")
            width, names = table.shape[1], column_names(table)
            return cls(width, _resolve(views, width, names), names)
        if views is not None:
            raise ValueError("X is already a dict or list of views, so views must be None.")
        tables = read_views(X)
        widths = [table.shape[1] for table in tables.values()]
        names = [
            column
            for name, table in tables.items()
            for column in column_names(table) or _numbered(name, table.shape[1])
        ]
        named = any(map(column_names, tables.values()))
        return cls(sum(widths), _runs(tables, widths), names if named else None)

    @cached_property
    def used(self) -> np.ndarray:
        """The columns that belong to a view, in order."""
        return np.flatnonzero(np.bincount(np.concatenate(list(self.views.values()))))

    @property
    def used_views(self) -> dict[str, np.ndarray]:
        """Each view's positions among the used columns."""
        return {name: np.searchsorted(self.used, at) for name, at in self.views.items()}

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
            return as_matrix(take_columns(table, self.used), "X", check_finite=False)
        stacked = join([as_matrix(view, f"view {name!r}") for name, view in self.split(X).items()])
        _, first = np.unique(np.concatenate(list(self.views.values())), return_index=True)
        return take_columns(stacked, first)

    def _match(self, table: Table, columns: np.ndarray, what: str) -> Table:
        if self.feature_names is not None:
            table = match_columns(table, [self.feature_names[i] for i in columns], what)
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
            "views must be a list of positive widths, or a dict from names to slices, indices or "
            f"column names; got {views!r}."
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
