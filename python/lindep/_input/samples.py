"""Which sample a row is. Rows are paired by position, so their indexes must not disagree."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from narwhals.stable.v2.dependencies import is_pandas_dataframe, is_pandas_series


def index_of(table: Any) -> Any:
    """A pandas frame's or series' index. Other tables have none."""
    return table.index if is_pandas_dataframe(table) or is_pandas_series(table) else None


def is_default(index: Any) -> bool:
    """Whether it is pandas' 0, 1, 2, ..., which identifies nothing."""
    return _may_be_row_numbers(index) and np.array_equal(index, np.arange(len(index)))


def check_paired(X: Any, y: Any = None, **more: Any) -> None:
    """Refuse y, or another argument with a value per row, if its index disagrees with X's."""
    views = X.values() if isinstance(X, Mapping) else X if isinstance(X, list | tuple) else [X]
    given = {name: index_of(values) for name, values in ({"y": y} | more).items()}
    labelled = {name: i for name, i in given.items() if i is not None and not is_default(i)}
    for index in map(index_of, views if labelled else []):
        if index is not None and not is_default(index):
            for name, other in labelled.items():
                _check_pair("X", index, name, other)


def check_views_paired(views: Mapping[str, Any]) -> None:
    """Refuse views whose indexes disagree."""
    distinct: dict[str, Any] = {}
    for name, index in zip(views, map(index_of, views.values()), strict=True):
        if index is not None and not any(map(index.equals, distinct.values())):
            for earlier, other in distinct.items():
                _check_pair(f"view {earlier!r}", other, f"view {name!r}", index)
            distinct[name] = index


def _may_be_row_numbers(index: Any) -> bool:
    """Row numbers stay on their rows through a split or a filter, so they may be any integers."""
    return index.name is None and index.dtype.kind in "iu"


def _check_pair(first: str, index: Any, second: str, other: Any) -> None:
    if index.equals(other):
        return
    ours, theirs = index.tolist(), other.tolist()
    reordered = len(ours) == len(theirs) and set(ours) == set(theirs)
    alike = _may_be_row_numbers(index) == _may_be_row_numbers(other)
    if ours == theirs or not (
        reordered or (alike and not is_default(index) and not is_default(other))
    ):
        return
    rows = enumerate(zip(ours, theirs, strict=False))
    found = next(
        (f"row {i} is {a!r} in one and {b!r} in the other" for i, (a, b) in rows if a != b),
        f"they have {len(ours)} and {len(theirs)} rows",
    )
    fault = "the same samples in another order" if reordered else "different samples"
    raise ValueError(
        f"The indexes of {first} and {second} hold {fault}: {found}. Match them with "
        "lindep.join_views, or reset the indexes to pair the rows by position."
    )
