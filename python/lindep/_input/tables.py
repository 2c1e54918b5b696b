"""One table of input (array, sparse matrix or data frame): its names, and its numbers.

Data frames are read through narwhals. pandas and Arrow allow repeated names, which narwhals
refuses, and pandas is slow through it; the branches on those two are for that.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import (
    get_pandas,
    get_pyarrow,
    is_into_dataframe,
    is_pandas_dataframe,
    is_pyarrow_table,
)
from scipy import sparse
from sklearn.utils import check_array

from lindep._input.stored import Stored, is_stored

Table: TypeAlias = Any  # two-dimensional: an array, a sparse matrix or a data frame
Column: TypeAlias = Any  # one of pandas' one-dimensional arrays, or a table of one column
Kind: TypeAlias = Literal["number", "text", "category", "date", "duration", "other"]

_TEXTS = nw.String, nw.Categorical, nw.Enum
_KINDS: dict[str, Kind] = {"M": "date", "m": "duration", "O": "text", "T": "text", "U": "text"}


def is_frame(table: Table) -> bool:
    return not isinstance(table, np.ndarray) and (
        is_pandas_dataframe(table) or is_into_dataframe(table)
    )


def is_lazy(table: Table) -> bool:
    if is_frame(table):
        return False
    return isinstance(nw.from_native(table, pass_through=True), nw.LazyFrame)


def _frame(table: Table) -> nw.DataFrame[Any]:
    """narwhals' view of a data frame, for reading columns by position."""
    if is_pandas_dataframe(table):
        table = table.set_axis(range(table.shape[1]), axis=1)
    elif is_pyarrow_table(table):
        table = _in_usual_types(table).rename_columns(list(map(str, range(table.shape[1]))))
    return nw.from_native(table, eager_only=True)


def _in_usual_types(table: Table) -> Table:
    """narwhals does not know Arrow's date64, and Arrow cannot take from its string views."""
    pa = get_pyarrow()
    usual = {pa.date64(): pa.date32(), pa.string_view(): pa.large_string()}
    for own in set(table.schema.types):
        if pa.types.is_dictionary(own) and own.value_type in usual:
            usual[own] = pa.dictionary(pa.int32(), usual[own.value_type])
    if usual.keys().isdisjoint(table.schema.types):
        return table
    return pa.table([c.cast(usual.get(c.type, c.type), False) for c in table], table.column_names)


def _labels(table: Table) -> list[Any]:
    if is_pandas_dataframe(table):
        return table.columns.tolist()
    return table.column_names if is_pyarrow_table(table) else _frame(table).columns


def header(table: Table) -> list[str]:
    """A data frame's column labels as text; none for a matrix."""
    return list(map(str, _labels(table))) if is_frame(table) else []


def column_names(table: Table) -> list[str] | None:
    """The header, unless it is pandas' default of 0, 1, 2, ..., which names nothing."""
    if is_frame(table) and (labels := _labels(table)) != list(range(len(labels))):
        return list(map(str, labels))
    return None


def column_kinds(table: Table) -> list[Kind]:
    """What each column's type can hold. Booleans are numbers, and Python objects may be text."""
    if not is_frame(table):
        return [_KINDS.get(table.dtype.kind, "number")] * table.shape[1]
    if not is_pandas_dataframe(table):
        return [_kind(type(dtype)) for dtype in _frame(table).schema.values()]
    return [
        "category"
        if dtype.kind == "O" and dtype.name.startswith(("category", "dictionary"))
        else _KINDS.get(dtype.kind, "number")
        for dtype in table.dtypes.tolist()
    ]


@lru_cache
def _kind(dtype: type[nw.dtypes.DType]) -> Kind:
    if dtype.is_numeric() or dtype is nw.Boolean:
        return "number"
    if dtype in (nw.Categorical, nw.Enum):
        return "category"
    if dtype.is_temporal():
        return "date" if dtype in (nw.Date, nw.Datetime) else "duration"
    return "text" if dtype in (nw.String, nw.Object) else "other"


def column(table: Table, j: int) -> np.ndarray:
    """One column's cells as Python objects, with None for the missing ones."""
    cells = take_columns(table, np.array([j]))
    if is_frame(cells):
        values = _frame(cells)[:, 0].to_list()
    else:
        values = dense(cells)[:, 0]
        values = values if values.dtype.kind in "mM" else values.tolist()  # Times would be ints.
    objects = np.fromiter(values, object, len(values))
    objects[is_missing(objects)] = None
    return objects


def first_row(frame: Table) -> list[Any]:
    """Its cells as objects, with None for the missing ones."""
    if is_pandas_dataframe(frame):
        at = frame.iat
        cells = [at[0, j] for j in range(frame.shape[1])]
    else:
        cells = list(_frame(frame).row(0))
    gaps = is_missing(np.fromiter(cells, object, len(cells))).tolist()
    return [None if gap else cell for cell, gap in zip(cells, gaps, strict=True)]


def single_columns(table: Table, columns: Sequence[int]) -> Iterator[Column]:
    """Some columns, one by one."""
    if is_pandas_dataframe(table):
        return (cells.array for _, cells in table.take(columns, axis=1).items())
    return (take_columns(table, np.array([j])) for j in columns)


def distinct(cells: Column) -> tuple[list[Any], np.ndarray]:
    """A column's distinct values, and each cell's place among them: -1 for a missing one."""
    if len(cells.shape) == 1 and cells.dtype.name == "category":
        occurs = np.zeros(len(cells.categories) + 1, bool)
        occurs[cells.codes] = True
        used, places = np.flatnonzero(occurs[:-1]), np.append(occurs[:-1].cumsum() - 1, -1)
        return cells.categories.array.take(used).tolist(), places[cells.codes]
    if len(cells.shape) == 1 and cells.dtype.name.startswith("dictionary"):
        cells = get_pyarrow().table([cells], [""])  # pandas cannot mark a gap in unsigned codes.
    if len(cells.shape) == 1:
        places, values = cells.factorize()
        return values.tolist(), places
    # Arrow would spell times otherwise than Python does.
    coded = getattr(cells[0].type, "value_type", "") if is_pyarrow_table(cells) else ""
    are_times = str(coded).startswith("time")
    if is_frame(cells) and not are_times and (series := _frame(cells)[:, 0]).dtype in _TEXTS:
        series = series.cast(nw.String)
        if texts := series.drop_nulls().unique(maintain_order=True).to_list():
            codes = series.replace_strict(texts, range(len(texts)), return_dtype=nw.Int64)
            return texts, codes.fill_null(-1).to_numpy()
    objects = column(cells, 0).tolist()
    place = {cell: i for i, cell in enumerate(dict.fromkeys([None, *objects]), -1)}
    return list(place)[1:], np.fromiter(map(place.__getitem__, objects), int, len(objects))


def time_array(cells: Column, kind: str) -> np.ndarray | None:
    """A column as NumPy's dates in UTC, or its durations, if its type is of that kind."""
    if len(cells.shape) == 1:
        if _KINDS.get(cells.dtype.kind) != kind:
            return None
        pandas = get_pandas()
        if kind == "duration":
            return pandas.TimedeltaIndex(cells).to_numpy()
        dates = pandas.DatetimeIndex(cells)
        return (dates.tz_convert(None) if dates.tz else dates).to_numpy()
    if column_kinds(cells) != [kind]:
        return None
    values = _frame(cells)[:, 0].to_numpy() if is_frame(cells) else cells[:, 0]
    return values if values.dtype.kind in "mM" else None


def is_missing(objects: np.ndarray) -> np.ndarray:
    """Where an array of objects holds None, NaN or one of pandas' own marks."""
    if pandas := get_pandas():
        return pandas.isna(objects)
    gap = np.frompyfunc(lambda x: x is None or (isinstance(x, float | np.generic) and x != x), 1, 1)
    return gap(objects).astype(bool)


def take_rows(table: Table, rows: Any) -> Table:
    if is_pandas_dataframe(table):
        return table.take(rows)
    if is_pyarrow_table(table):
        return _in_usual_types(table).take(get_pyarrow().array(rows, "int64"))
    return _frame(table)[rows].to_native() if is_frame(table) else table[rows]


def take_columns(table: Table, columns: np.ndarray) -> Table:
    """Select columns by position; a run of an array's columns is not copied."""
    is_run = (columns[1:] - columns[:-1] == 1).all()
    if is_run and len(columns) == table.shape[1]:
        return table
    at: Any = slice(int(columns[0]), int(columns[-1]) + 1) if is_run else columns
    if is_pandas_dataframe(table):
        return table.iloc[:, at] if is_run else table.take(at, axis=1)
    if is_pyarrow_table(table):
        return table.select(columns.tolist())
    return _frame(table)[:, at].to_native() if is_frame(table) else table[:, at]


def match_columns(table: Table, expected: Sequence[str] | None, what: str) -> Table:
    """Put named columns in the expected order. Unnamed ones stay as they are."""
    names = header(table)
    if expected is None or names == list(expected):
        return table
    if sorted(names) != sorted(expected) or len(set(names)) < len(names):
        if column_names(table) is None:
            return table
        raise ValueError(f"The columns of {what} differ from fit's: {mismatch(names, expected)}.")
    position = {name: i for i, name in enumerate(names)}
    return take_columns(table, np.array([position[name] for name in expected]))


def mismatch(given: Sequence[str], expected: Sequence[str]) -> str:
    """Say how two lists of names differ."""
    faults = {"unknown": set(given) - set(expected), "lacking": set(expected) - set(given)}
    found = [f"{fault} {sorted(names)[:5]}" for fault, names in faults.items() if names]
    return ", ".join(found) or "names are repeated"


def as_table(table: Table, what: str) -> Table:
    """Leave a data frame, or an array of text or times, as it is. Turn the rest into a matrix."""
    if isinstance(table, Stored):
        return table
    if not is_frame(table) and is_stored(table):
        return Stored.of(table, what)
    if not isinstance(table, np.ndarray) and is_lazy(table):
        table = nw.from_native(table).collect().to_native()
    is_rows = isinstance(table, list | tuple) and table and isinstance(table[0], list | tuple)
    if is_rows and any(isinstance(cell, str | date | timedelta) for cell in table[0]):
        table = np.array(table, dtype=object)
    is_text = type(table) is np.ndarray and table.ndim == 2 and table.dtype.kind in _KINDS
    if not is_text and not is_frame(table):
        return as_matrix(table, what, check_finite=False)
    if 0 in table.shape:
        raise ValueError(f"Cannot use {what}: it is empty, with shape {table.shape}.")
    return table


def as_matrix(table: Table, what: str, *, check_finite: bool = True) -> Table:
    """Convert to float32 or float64, dense or canonical CSR or CSC, copying only if needed."""
    try:
        matrix = _check(table, check_finite)
    except (TypeError, ValueError) as error:
        if isinstance(error, TypeError) and not is_frame(table):
            raise
        raise ValueError(f"Cannot use {what}{_faulty_column(table)}: {error}") from error
    if sparse.issparse(matrix) and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _check(table: Table, check_finite: bool) -> Table:
    cells = _cells(table)
    is_plain = type(cells) is np.ndarray and cells.ndim == 2 and cells.dtype in ("f8", "f4")
    if is_plain and cells.size and not check_finite:  # scikit-learn takes long to find that.
        return cells
    return check_array(
        cells,
        accept_sparse=("csr", "csc"),
        dtype=(np.float64, np.float32),
        ensure_all_finite="allow-nan" if check_finite else False,
    )


def _refuse_times(kinds: Iterable[str | None]) -> None:
    """Dates and durations would convert in whatever unit they have, and NaT to a huge number."""
    if not {"date", "duration"}.isdisjoint(kinds):
        raise ValueError("it holds dates or times, where numbers are needed.")


def _is_sparse_type(dtype: Any) -> bool:
    """Whether it is one of pandas' that omits zeros."""
    if not isinstance(dtype, get_pandas().SparseDtype) or dtype.kind not in "biuf":
        return False
    return get_pandas().notna(dtype.fill_value) and dtype.fill_value == 0


def _cells(table: Table) -> Table:
    """The cells in a form that scikit-learn converts, with NaN for every mark of a missing one."""
    if isinstance(table, Stored):
        return table.load()
    if is_pandas_dataframe(table):
        dtypes = set(table.dtypes.tolist())
        _refuse_times(_KINDS.get(dtype.kind) for dtype in dtypes)
        if any(map(_is_sparse_type, dtypes)):
            is_sparse = np.array([*map(_is_sparse_type, table.dtypes)])
            parts = [table.iloc[:, is_sparse].sparse.to_coo().tocsc()]
            if not is_sparse.all():
                parts.append(sparse.csc_array(_check(table.iloc[:, ~is_sparse], False)))
            return in_order(parts, [np.flatnonzero(is_sparse), np.flatnonzero(~is_sparse)])
        if all(dtype.kind in "biuf" for dtype in dtypes):
            plain = all(isinstance(dtype, np.dtype) for dtype in dtypes)
            table = table.to_numpy() if plain else table.to_numpy(float, na_value=np.nan)
            return table if table.dtype != object else table.astype(float)
        table = table.to_numpy(object)
    elif is_frame(table):
        _refuse_times(column_kinds(table))
        table = _frame(table).to_numpy()
    elif isinstance(table, np.ndarray):
        _refuse_times([_KINDS.get(table.dtype.kind)])
    if np.ma.isMaskedArray(table):
        return np.ma.filled(table.astype(float), np.nan)
    if isinstance(table, np.ndarray) and table.dtype == object:
        return np.where(is_missing(table), np.nan, table)
    return np.asarray(table) if isinstance(table, np.matrix) else table


def _faulty_column(table: Table) -> str:
    """Name the first column that holds text, times or infinity."""
    source = table if is_frame(table) or type(table) is np.ndarray else np.asarray(table, object)
    if len(source.shape) != 2 or 0 in source.shape:
        return ""

    def is_faulty(columns: np.ndarray) -> bool:
        try:
            _check(take_columns(source, columns), check_finite=True)
        except (TypeError, ValueError):
            return True
        return False

    suspects = np.arange(source.shape[1])
    while len(suspects) > 1:
        left, right = np.array_split(suspects, 2)
        suspects = left if is_faulty(left) else right
    name = (column_names(table) or range(source.shape[1]))[suspects[0]]
    return f", column {name!r}" if is_faulty(suspects) else ""


def dense(matrix: Table) -> Table:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def join(matrices: Sequence[Table]) -> Table:
    """Put matrices side by side; the result is sparse if any of them is."""
    if len(matrices) == 1:
        return matrices[0]
    if any(map(sparse.issparse, matrices)):
        return sparse.hstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    return np.hstack(matrices)


def in_order(parts: Sequence[Table], places: Sequence[np.ndarray]) -> Table:
    """Join matrices whose columns have these places."""
    return take_columns(join(parts), np.argsort(np.concatenate(places)))


def join_frames(tables: Sequence[Table], names: list[str]) -> Table:
    """Put tables side by side under new names, in the library of the first data frame."""
    first = next(filter(is_frame, tables))
    backend = _frame(first).implementation
    parts = [
        x
        if type(x) is type(first)
        else nw.from_numpy(as_matrix(x, "a view"), backend=backend).to_native()
        for x in tables
    ]
    if is_pandas_dataframe(first):
        whole = get_pandas().concat([part.set_axis(first.index) for part in parts], axis=1)
        return whole.set_axis(names, axis=1)
    if is_pyarrow_table(first):
        return get_pyarrow().table([cells for part in parts for cells in part], names)
    columns = (cells for part in parts for cells in _frame(part).iter_columns())
    return nw.from_dict(dict(zip(names, columns, strict=True)), backend=backend).to_native()


def count_missing(table: Table) -> np.ndarray:
    """The number of missing cells in each row."""
    if sparse.issparse(table):
        cells = table.tocoo()
        return np.bincount(cells.row[np.isnan(cells.data)], minlength=table.shape[0])
    if not is_frame(table) and table.dtype.kind not in "OTU":
        return np.isnan(table).sum(axis=1)
    numeric = np.array(column_kinds(table)) == "number"
    counts = np.zeros(table.shape[0], int)
    if numeric.any() and len(counts):
        counts += count_missing(_check(take_columns(table, np.flatnonzero(numeric)), False))
    if not numeric.all() and is_pandas_dataframe(table):
        return counts + table.iloc[:, ~numeric].isna().to_numpy().sum(axis=1)
    for j in np.flatnonzero(~numeric).tolist():
        counts += is_missing(column(table, j))
    return counts
