"""One table of input (array, sparse matrix or data frame): its names, and its numbers."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

Table: TypeAlias = Any  # two-dimensional: an array, a sparse matrix or a data frame


def is_frame(table: Table) -> bool:
    return hasattr(table, "columns")


def header(table: Table) -> list[str]:
    """A data frame's column labels as text; none for a matrix."""
    return [str(label) for label in table.columns] if is_frame(table) else []


def column_names(table: Table) -> list[str] | None:
    """The header, unless it is pandas' default of 0, 1, 2, ..., which names nothing."""
    if is_frame(table) and list(table.columns) != list(range(table.shape[1])):
        return header(table)
    return None


def take_rows(table: Table, rows: np.ndarray) -> Table:
    return table.take(rows) if hasattr(table, "iloc") else table[rows]


def take_columns(table: Table, columns: np.ndarray) -> Table:
    """Select columns by position; a run of an array's columns is not copied."""
    cells = table.iloc if hasattr(table, "iloc") else table
    if not (np.diff(columns) == 1).all():
        return cells[:, columns]
    if len(columns) == table.shape[1]:
        return table
    return cells[:, int(columns[0]) : int(columns[-1]) + 1]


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
    """Leave a data frame as it is, and turn anything else into a matrix."""
    if not is_frame(table):
        return as_matrix(table, what, check_finite=False)
    if 0 in table.shape:
        raise ValueError(f"Cannot use {what}: it is empty, with shape {table.shape}.")
    return table


def as_matrix(table: Table, what: str, *, check_finite: bool = True) -> Table:
    """Convert to float32 or float64, dense or canonical CSR or CSC, copying only if needed."""
    _refuse_times(table, what)
    table = _gaps_as_nan(table)
    try:
        matrix = check_array(
            np.asarray(table) if isinstance(table, np.matrix) else table,
            accept_sparse=("csr", "csc"),
            dtype=(np.float64, np.float32),
            ensure_all_finite="allow-nan" if check_finite else False,
        )
    except (TypeError, ValueError) as error:
        if isinstance(error, TypeError) and not is_frame(table):
            raise
        raise ValueError(f"Cannot use {what}{_faulty_column(table)}: {error}") from error
    if sparse.issparse(matrix) and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _dtypes(table: Table) -> list[Any]:
    return list(table.dtypes) if is_frame(table) else []


def _refuse_times(table: Table, what: str) -> None:
    """Dates and durations would convert in whatever unit they have, and NaT to a huge number."""
    dtypes = _dtypes(table) or [getattr(table, "dtype", None)]
    for dtype in dict.fromkeys(dtypes):
        is_polars = hasattr(dtype, "is_temporal")
        if dtype.is_temporal() if is_polars else getattr(dtype, "kind", None) in ("m", "M"):
            i = list(map(str, dtypes)).index(str(dtype))
            name = (column_names(table) or range(len(dtypes)))[i]
            raise ValueError(
                f"Cannot use {what}, column {name!r}: it holds dates or times ({dtype}). Convert "
                "them to numbers."
            )


def _gaps_as_nan(table: Table) -> Table:
    """Rewrite the marks of a missing cell that scikit-learn does not read."""
    if np.ma.isMaskedArray(table):
        return np.ma.filled(table.astype(float), np.nan)
    if isinstance(table, np.ndarray) and table.dtype == object and "pandas" in sys.modules:
        return np.where(sys.modules["pandas"].isna(table), np.nan, table)
    dtypes = _dtypes(table)
    if hasattr(table, "isna") and np.dtype(object) in set(dtypes):
        cells = _gaps_as_nan(table.to_numpy(object))
        return type(table)(cells, columns=table.columns, dtype=object)
    if dtypes and all(hasattr(dtype, "fill_value") for dtype in dtypes):  # sparse pandas
        fills = _gaps_as_nan(np.array([dtype.fill_value for dtype in dtypes]))
        return table.sparse.to_dense() if fills.any() else table
    return table


def _faulty_column(table: Table) -> str:
    """Name the first column that holds text or infinity."""
    cells = np.asarray(table, dtype=object)
    if cells.ndim != 2 or not cells.size:
        return ""
    source = table if is_frame(table) else cells
    for i, name in enumerate(column_names(table) or range(cells.shape[1])):
        try:
            column = take_columns(source, np.array([i]))
            check_array(column, dtype=float, ensure_all_finite="allow-nan")
        except (TypeError, ValueError):
            return f", column {name!r}"
    return ""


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
    if hasattr(table, "isna"):  # pandas, whose columns may be text
        return table.isna().to_numpy().sum(axis=1)
    if is_frame(table):  # polars
        return np.sum([column.is_null().to_numpy() for column in table.fill_nan(None)], axis=0)
    return np.isnan(table).sum(axis=1)
