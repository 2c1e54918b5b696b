"""One table of input (array, sparse matrix or data frame): its names, and its numbers.

Data frames are read through narwhals. pandas alone has labels that may repeat, which narwhals
refuses, and cells of any Python type; the few branches on pandas are for those.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_pandas, is_into_dataframe, is_pandas_dataframe
from scipy import sparse
from sklearn.utils import check_array

Table: TypeAlias = Any  # two-dimensional: an array, a sparse matrix or a data frame
Kind: TypeAlias = Literal["number", "text", "category", "time", "other"]


def is_frame(table: Table) -> bool:
    return not isinstance(table, np.ndarray) and is_into_dataframe(table)


def is_lazy(table: Table) -> bool:
    if is_frame(table):
        return False
    return isinstance(nw.from_native(table, pass_through=True), nw.LazyFrame)


def _frame(table: Table) -> nw.DataFrame[Any]:
    """narwhals' view of a data frame, for reading columns by position."""
    if is_pandas_dataframe(table):
        table = table.set_axis(range(table.shape[1]), axis=1)
    return nw.from_native(table, eager_only=True)


def _labels(table: Table) -> list[Any]:
    return list(table.columns if is_pandas_dataframe(table) else _frame(table).columns)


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
        kinds: dict[str, Kind] = {"O": "text", "T": "text", "U": "text", "m": "time", "M": "time"}
        return [kinds.get(table.dtype.kind, "number")] * table.shape[1]
    if not is_pandas_dataframe(table):
        return [_kind(type(dtype)) for dtype in _frame(table).schema.values()]
    # narwhals takes 10 microseconds for each pandas column, so it sees one of each type.
    dtypes = table.dtypes.tolist()
    sample = {dtype: j for j, dtype in enumerate(dtypes)}
    schema = _frame(table.iloc[:0, list(sample.values())]).schema
    of_dtype = {dtype: _kind(type(own)) for dtype, own in zip(sample, schema.values(), strict=True)}
    return [of_dtype[dtype] for dtype in dtypes]


@lru_cache
def _kind(dtype: type[nw.dtypes.DType]) -> Kind:
    if dtype.is_numeric() or dtype is nw.Boolean:
        return "number"
    if dtype in (nw.Categorical, nw.Enum):
        return "category"
    return "text" if dtype in (nw.String, nw.Object) else "time" if dtype.is_temporal() else "other"


def column(table: Table, j: int) -> np.ndarray:
    """One column's cells as Python objects, with None for the missing ones."""
    cells = take_columns(table, np.array([j]))
    if is_frame(cells):
        values = _frame(cells)[:, 0].to_list()
    else:
        values = (cells.toarray() if sparse.issparse(cells) else cells)[:, 0].tolist()
    objects = np.fromiter(values, object, len(values))
    objects[is_missing(objects)] = None
    return objects


def is_missing(objects: np.ndarray) -> np.ndarray:
    """Where an array of objects holds None, NaN or one of pandas' own marks."""
    if pandas := get_pandas():
        return pandas.isna(objects)
    gap = np.frompyfunc(
        lambda x: x is None or (isinstance(x, float | np.floating) and x != x), 1, 1
    )
    return gap(objects).astype(bool)


def take_rows(table: Table, rows: np.ndarray) -> Table:
    if is_pandas_dataframe(table):
        return table.take(rows)
    return _frame(table)[rows].to_native() if is_frame(table) else table[rows]


def take_columns(table: Table, columns: np.ndarray) -> Table:
    """Select columns by position; a run of an array's columns is not copied."""
    is_run = (np.diff(columns) == 1).all()
    if is_run and len(columns) == table.shape[1]:
        return table
    at: Any = slice(int(columns[0]), int(columns[-1]) + 1) if is_run else columns
    if is_pandas_dataframe(table):
        return table.iloc[:, at]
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
    """Leave a data frame, or an array that may hold text, as it is. Turn the rest into a matrix."""
    if not hasattr(table, "dtype") and is_lazy(table):
        table = nw.from_native(table).collect().to_native()
    is_rows = isinstance(table, list | tuple) and table and isinstance(table[0], list | tuple)
    if is_rows and any(isinstance(cell, str) for cell in table[0]):
        table = np.array(table, dtype=object)
    is_text = type(table) is np.ndarray and table.ndim == 2 and table.dtype.kind in "OTU"
    if not is_text and not is_frame(table):
        return as_matrix(table, what, check_finite=False)
    if 0 in table.shape:
        raise ValueError(f"Cannot use {what}: it is empty, with shape {table.shape}.")
    return table


def as_matrix(table: Table, what: str, *, check_finite: bool = True) -> Table:
    """Convert to float32 or float64, dense or canonical CSR or CSC, copying only if needed."""
    if is_frame(table) or (isinstance(table, np.ndarray) and table.ndim == 2):
        _refuse_times(table, what)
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
    return check_array(
        _cells(table),
        accept_sparse=("csr", "csc"),
        dtype=(np.float64, np.float32),
        ensure_all_finite="allow-nan" if check_finite else False,
    )


def _refuse_times(table: Table, what: str) -> None:
    """Dates and durations would convert in whatever unit they have, and NaT to a huge number."""
    if (is_frame(table) or table.dtype.kind in "mM") and "time" in (kinds := column_kinds(table)):
        name = (column_names(table) or range(len(kinds)))[kinds.index("time")]
        raise ValueError(
            f"Cannot use {what}, column {name!r}: it holds dates or times. Convert them to numbers."
        )


def _cells(table: Table) -> Table:
    """The cells in a form that scikit-learn converts, with NaN for every mark of a missing one."""
    if is_pandas_dataframe(table):
        dtypes = set(table.dtypes)
        if all(isinstance(dtype, get_pandas().SparseDtype) for dtype in dtypes):
            fills = _cells(np.array([dtype.fill_value for dtype in dtypes]))
            return table.sparse.to_coo() if not fills.any() else _cells(table.sparse.to_dense())
        if all(dtype.kind in "biuf" for dtype in dtypes):
            plain = all(isinstance(dtype, np.dtype) for dtype in dtypes)
            table = table.to_numpy() if plain else table.to_numpy(float, na_value=np.nan)
            return table if table.dtype != object else table.astype(float)
        table = table.to_numpy(object)
    elif is_frame(table):
        table = _frame(table).to_numpy()
    if np.ma.isMaskedArray(table):
        return np.ma.filled(table.astype(float), np.nan)
    if isinstance(table, np.ndarray) and table.dtype == object:
        return np.where(is_missing(table), np.nan, table)
    return np.asarray(table) if isinstance(table, np.matrix) else table


def _faulty_column(table: Table) -> str:
    """Name the first column that holds text or infinity."""
    source = table if is_frame(table) else np.asarray(table, dtype=object)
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


def join(matrices: Sequence[Table]) -> Table:
    """Put matrices side by side; the result is sparse if any of them is."""
    if len(matrices) == 1:
        return matrices[0]
    if any(map(sparse.issparse, matrices)):
        return sparse.hstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    return np.hstack(matrices)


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
