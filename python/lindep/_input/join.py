"""Matching the rows of several tables by their IDs."""

import warnings
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import is_pandas_dataframe, is_pandas_series, is_pyarrow_table

from lindep._input.samples import index_of, is_default
from lindep._input.tables import (
    Table,
    as_table,
    column,
    header,
    is_frame,
    is_lazy,
    is_missing,
    take_columns,
    take_rows,
)
from lindep._input.text import listing

EXAMPLES = 3  # IDs in a message


class JoinedViews(dict[Any, Table]):
    """A dict of aligned views. ``ids`` lists the ID of each row."""

    ids: list[Any]


def join_views(
    views: Mapping[Any, Table], y: Any = None, on: str | None = None, how: str = "outer"
) -> Any:
    """Align views, and labels, by the samples' IDs.

    Parameters
    ----------
    views : dict of pandas, polars or Arrow tables
        A view that is None stays None.
    y : pandas series, dict from IDs to labels, or table of IDs and labels, optional
        Samples without a label, and labels without a sample, are left out with a warning.
    on : str, optional
        The column of IDs, which is no feature and is taken out. By default, the index.
    how : {"outer", "inner"}, default="outer"
        Keep every sample, with missing cells in the views that lack it, or only the samples that
        all the views have.

    Returns
    -------
    views : dict of tables
        Each of the kind given, with the samples in the order of their first appearance. The
        dict's attribute ``ids`` lists their IDs, which are also a pandas table's index.
    y : pandas series or array
        Only if labels were given. It is a series if they came from pandas.

    Raises
    ------
    ValueError
        If an ID is missing or repeated, or a table shares no ID with the others.

    Examples
    --------
    >>> import pandas as pd
    >>> rna = pd.DataFrame({"TP53": [0.1, 0.9]}, index=["ann", "bob"])
    >>> clinic = pd.DataFrame({"age": [70.0, 50.0]}, index=["cy", "ann"])
    >>> join_views({"rna": rna, "clinic": clinic})["clinic"]["age"].to_dict()
    {'ann': 50.0, 'bob': nan, 'cy': 70.0}
    """
    if not isinstance(views, Mapping) or all(table is None for table in views.values()):
        raise ValueError("views must be a dict from each view's name to its table.")
    if how not in ("outer", "inner"):
        raise ValueError(f'how must be "outer" or "inner"; got {how!r}.')
    if on is None:
        views, y = _with_row_numbers_as_ids(views, y)
    parts = {
        name: _identify(table, on, f"view {name!r}")
        for name, table in views.items()
        if table is not None
    }
    labels = None if y is None else _labels_by_id(y, on)
    ids = match_ids({f"view {name!r}": own for name, (own, _) in parts.items()}, labels, how)
    joined = JoinedViews(dict.fromkeys(views))
    joined |= {name: take_ids(table, own, ids, on) for name, (own, table) in parts.items()}
    joined.ids = ids
    if labels is None:
        return joined
    values = [labels[sample] for sample in ids]
    if index_of(y) is None:
        return joined, np.array(values, object if isinstance(values[0], str) else None)
    series = y if is_pandas_series(y) else _identify(y, on, "y")[1].iloc[:, 0]
    index = _index(ids, on or y.index.name)
    return joined, type(series)(values, index, series.dtype, series.name).infer_objects()


def match_ids(
    tables: Mapping[str, Sequence[Any]], labelled: Mapping[Any, Any] | None, how: str = "outer"
) -> list[Any]:
    """The IDs to keep, given each table's under the name that messages call it by."""
    holders = Counter(chain.from_iterable(tables.values()))
    for what, own in tables.items():
        if len(tables) > 1 and all(holders[sample] == 1 for sample in own):
            other = next(name for name in tables if name != what)
            raise ValueError(_nothing_shared(what, own, other, tables[other]))
    ids = [sample for sample, count in holders.items() if how == "outer" or count == len(tables)]
    if not ids:
        raise ValueError('No ID is in all the views. Keep those in any view with how="outer".')
    _warn_of_spellings([*tables.values(), list(labelled or [])])
    if labelled is None:
        return ids
    for what, own in tables.items():
        if not any(sample in labelled for sample in own):
            raise ValueError(_nothing_shared(what, own, "the labels", list(labelled)))
    kept = [sample for sample in ids if sample in labelled]
    if not kept:
        raise ValueError(_nothing_shared("the views", ids, "the labels", list(labelled)))
    unlabelled = [sample for sample in ids if sample not in labelled]
    _warn_left_out(unlabelled, f"of {len(ids)} samples for lack of a label")
    unseen = [sample for sample in labelled if sample not in holders]
    _warn_left_out(unseen, f"of {len(labelled)} labels whose sample is in no view")
    return kept


def take_ids(table: Table, own: Sequence[Any], ids: list[Any], name: Hashable = None) -> Table:
    """The rows with the given IDs; a row of missing cells where the table has none."""
    position = {sample: row for row, sample in enumerate(own)}
    if is_pandas_dataframe(table):
        rows = table.reset_index(drop=True).reindex([position.get(sample, -1) for sample in ids])
        return rows.set_axis(_index(ids, name or table.index.name))
    if list(own) == ids:
        return table
    if is_pyarrow_table(table):
        return take_rows(table, list(map(position.get, ids)))
    frame = nw.from_native(table, eager_only=True)
    at = nw.new_series("row", list(map(position.get, ids)), nw.Int64, backend=frame.implementation)
    return frame[at].to_native()


def _index(ids: list[Any], name: Hashable) -> Any:
    import pandas as pd

    return pd.Index(ids, name=name, tupleize_cols=False)


def _with_row_numbers_as_ids(views: Mapping[Any, Table], y: Any) -> tuple[Mapping[Any, Table], Any]:
    """pandas' default index counts as IDs where the other tables are selections of its rows."""
    indexes = [i for i in map(index_of, [*views.values(), y]) if i is not None]
    lengths = {len(index) for index in indexes if is_default(index)}
    selections = [index for index in indexes if not is_default(index)]
    if len(lengths) != 1 or not selections:
        return views, y
    rows = range(lengths.pop())
    if not all(index.name is None and index.isin(rows).all() for index in selections):
        return views, y

    def named(table: Any) -> Any:
        return table if index_of(table) is None else table.rename_axis("row")

    return {name: named(table) for name, table in views.items()}, named(y)


def _identify(table: Any, on: str | None, what: str) -> tuple[list[Any], Table]:
    """A table's checked IDs, and the table without them."""
    if is_pandas_series(table):
        table = table.to_frame()
    if not is_lazy(table) and not is_frame(table):
        raise ValueError(f"Cannot join {what}: it is no pandas, polars or Arrow table with IDs.")
    table = as_table(table, what)
    names, index = header(table), index_of(table)
    if on is not None and str(on) in names:
        if len(names) == 1:
            raise ValueError(f"Cannot join {what}: it has no column but {on!r}.")
        cells = column(table, names.index(str(on)))
        table = take_columns(table, np.flatnonzero(np.array(names) != str(on)))
    elif index is not None and not is_default(index) and (on is None or index.name in (on, None)):
        cells = np.fromiter(index, object, len(index))
    elif on is None:
        raise ValueError(f"Cannot join {what}: it has no index of IDs. Name their column with on=.")
    else:
        raise ValueError(f"Cannot join {what}: it has no column {on!r}; it has {names[:5]}.")
    if (gaps := is_missing(cells) | (cells == "")).any():
        raise ValueError(f"Cannot join {what}: rows {_some(np.flatnonzero(gaps))} have no ID.")
    if repeated := [sample for sample, count in Counter(cells).items() if count > 1]:
        raise ValueError(
            f"Cannot join {what}: it repeats the IDs {_some(repeated)}. Keep one row for each."
        )
    return cells.tolist(), table


def _labels_by_id(y: Any, on: str | None) -> dict[Any, Any]:
    """The labels that are not missing."""
    if isinstance(y, Mapping):
        ids, cells = list(y), np.fromiter(y.values(), object, len(y))
    else:
        ids, table = _identify(y, on, "y")
        if table.shape[1] != 1:
            raise ValueError(f"y must have one column besides the IDs; it has {header(table)[:5]}.")
        cells = column(table, 0)
    known = ~is_missing(cells) & (cells != "")
    return {sample: label for sample, label, keep in zip(ids, cells, known, strict=True) if keep}


def _nothing_shared(first: str, ours: Sequence[Any], second: str, theirs: Sequence[Any]) -> str:
    return (
        f"There is no ID in common between {first}, with {_some(ours)}, and {second}, with "
        f"{_some(theirs)}."
    )


def _warn_of_spellings(tables: list[Sequence[Any]]) -> None:
    """Speak up about IDs that match but for their type, letter case, spaces or leading zeros."""
    first: dict[str, Any] = {}
    pairs: dict[tuple[Any, Any], None] = {}
    for own in tables:
        held = set(own)
        for sample in own:
            earlier = first.setdefault(str(sample).strip().casefold().lstrip("0"), sample)
            if earlier not in held:
                pairs[earlier, sample] = None
    if pairs:
        message = f"IDs that are spelt differently count as different samples: {_some([*pairs])}."
        warnings.warn(message, stacklevel=4)


def _warn_left_out(ids: list[Any], why: str) -> None:
    if ids:
        warnings.warn(f"Left out {len(ids)} {why}: {_some(ids)}.", stacklevel=4)


def _some(items: Sequence[Any] | np.ndarray) -> str:
    return listing([x.item() if isinstance(x, np.generic) else x for x in items], EXAMPLES)
