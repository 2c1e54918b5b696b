"""CSV, TSV, Parquet and xlsx files as sheets."""

import csv
import gzip
import io
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lindep._cli.sheet import Sheet, folded
from lindep._cli.text import listing
from lindep._input.levels import is_number

DELIMITERS = "\t;|,"  # Among equally regular ones the first wins, as commas may be decimal.
HEAD = 40  # the rows with content that are searched for the header
BLOCK_BYTES = 1 << 28  # Arrow pays for each column in each block, so wide files need large ones.


def read_sheet(path: str, encoding: str, expected: Collection[str] = ()) -> Sheet:
    """Read a file by its suffix. A row with one of the `expected` names is likely the header."""
    book, _, tab = path.rpartition("#")
    suffix = Path(path).suffix.lower()
    if book.lower().endswith(".xlsx") or suffix == ".xlsx":
        sheet = _read_workbook(*((path, "") if suffix == ".xlsx" else (book, tab)), expected)
    elif suffix in (".parquet", ".pq"):
        sheet = _read_parquet(path)
    elif suffix in (".xls", ".ods", ".npy", ".npz", ".json", ".zip", ".lindep"):
        raise ValueError(f"{path}: tables must be CSV, TSV, Parquet or xlsx files.")
    else:
        sheet = _read_delimited(path, encoding, expected)
    sheet = sheet.without_blanks()
    if not sheet.n_rows:
        raise ValueError(f"{path} has a header but no rows.")
    return sheet


def _read_parquet(path: str) -> Sheet:
    from pyarrow import parquet

    with open(path, "rb") as file:
        try:
            table = parquet.ParquetFile(file).read()
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{path} is not a whole Parquet file: {error}") from error
    # pandas stores an index without a name in this column, which is the first in its CSV files.
    order = sorted(enumerate(table.column_names), key=lambda x: x[1] != "__index_level_0__")
    names = [name.strip().replace("__index_level_0__", "") for _, name in order]
    columns = [table.column(j).combine_chunks() for j, _ in order]
    return Sheet(path, names, columns, np.arange(len(table)) + 1, np.arange(len(names)) + 1, 0)


def _read_workbook(path: str, tab: str, expected: Collection[str]) -> Sheet:
    import openpyxl

    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # of styles
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (BadZipFile, KeyError, OSError) as error:
            raise ValueError(f"{path} is not a whole xlsx file: {error}") from error
        tabs = {}
        for page in book.worksheets:
            if folded(page.title) == folded(tab) if tab else page.sheet_state == "visible":
                page.reset_dimensions()  # Some programs record a wrong size.
                tabs[page.title] = [[_cell_text(cell) for cell in row] for row in page.rows]
    tables = {name: rows for name, rows in tabs.items() if any(_filled(row) > 1 for row in rows)}
    tables = tables or {name: rows for name, rows in tabs.items() if any(map(_filled, rows))}
    if len(tables) != 1:
        raise ValueError(
            f"{path} has the sheets {listing(book.sheetnames)}. Name the one with the table, as "
            f"in '{path}#{next(iter(tables), book.sheetnames[0])}'."
        )
    (rows,) = tables.values()
    top = _find_header(path, rows, expected)
    lines = list(zip_longest(*rows[top:], fillvalue=""))
    return Sheet(
        f"{path}#{tab}" if tab else path,
        [line[0].strip() for line in lines],
        [pa.array(line[1:], pa.string()) for line in lines],
        np.arange(top + 1, len(rows)) + 1,
        np.arange(len(lines)) + 1,
        top + 1,
    )


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float) and value == int(value) and abs(value) < 1e15:
        padded = set(cell.number_format) == {"0"}  # It shows 7 as 007.
        return str(int(value)).zfill(len(cell.number_format) if padded else 0)
    return "" if value is None else str(value)


def _read_delimited(path: str, encoding: str, expected: Collection[str]) -> Sheet:
    data = _as_utf8(path, encoding)
    csv.field_size_limit(2**31 - 1)
    heads = {delimiter: _head(data, delimiter) for delimiter in DELIMITERS}
    delimiter = max(heads, key=lambda delimiter: _regularity(heads[delimiter][0]))
    rows, ends = heads[delimiter]
    top = _find_header(path, rows, expected)
    names, below = [name.strip() for name in rows[top]], [r for r in rows[top + 1 :] if _filled(r)]
    if not below:
        raise ValueError(f"{path} has a header but no rows.")
    width = Counter(map(len, below)).most_common(1)[0][0]
    if width == len(names) + 1 and any(row[-1].strip() for row in below):
        names.insert(0, "")  # R gives the row names no heading.
    width = max(width, _extent(names))
    names = (names + [""] * width)[:width]

    skipped, ragged = [], []

    def on_other_width(row: Any) -> str:
        if row.text.replace(delimiter, "").strip():
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    # Arrow finds one mark of a gap at no cost, and with only one the text can be restored.
    gap = max("", "NA", key=lambda mark: sum(row.count(mark) for row in below))
    keys = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[ends[top] :]),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[gap],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise ValueError(f"{path}: {error}") from error
        raise ValueError(
            f"{path}, row {top + 1 + ragged[0].number}: it has {ragged[0].actual_columns} cells, "
            f"but the table has {width} columns. It begins {ragged[0].text[:40]!r}."
        ) from error
    numbers = np.delete(np.arange(len(table) + len(skipped)), skipped) + top + 2
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    return Sheet(path, names, columns, numbers, np.arange(width) + 1, top + 1, delimiter, gap)


def _as_utf8(path: str, encoding: str) -> bytes:
    data = Path(path).read_bytes()
    try:
        data = gzip.decompress(data) if path.lower().endswith(".gz") else data
    except (EOFError, OSError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from error
    remedy = "Save it as UTF-8, or give its encoding, as in --encoding cp1252 or --encoding utf-16."
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        row = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, row {row}: it is not {encoding} text. {remedy}") from error
    if "\0" in text:
        raise ValueError(f"{path} is not {encoding} text. {remedy}")
    return text.encode()


def _head(data: bytes, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the byte at which each ends."""
    rows, ends, end, filled = [], [], 0, 0

    def counted(line: str) -> str:
        nonlocal end
        end += len(line.encode())
        return line

    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    for row in csv.reader(map(counted, lines), delimiter=delimiter):
        rows.append(row)
        ends.append(end)
        if (filled := filled + any(row)) == HEAD:
            break
    return rows, ends


def _regularity(rows: list[list[str]]) -> int:
    """How many rows have the commonest width above 1. A header may be one cell short."""
    widths = [len(row) for row in rows if len(row) > 1]
    if not widths:
        return 0
    width, count = Counter(widths).most_common(1)[0]
    return count + (widths[0] == width - 1)


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _extent(row: Sequence[str]) -> int:
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def _find_header(path: str, rows: list[list[str]], expected: Collection[str]) -> int:
    """The position of the first row that spans the table. Titles and notes above it do not."""
    head = list(islice((i for i, row in enumerate(rows) if any(map(str.strip, row))), HEAD))
    if not head:
        raise ValueError(f"{path} is empty.")
    widths = sorted(_filled(rows[i]) for i in head)
    width = widths[len(widths) * 3 // 4]

    def spans(i: int) -> bool:
        lacks_corner = not rows[i][0].strip() and _extent(rows[i]) >= width
        return _filled(rows[i]) + lacks_corner >= (width if width < 4 else width - 1)

    def is_named(i: int) -> bool:
        """In a wide table the first cell does not count: it may name a transposed column."""
        cells = rows[i] if width < 6 else rows[i][1:]
        return 2 * _filled(rows[i]) > width and not wanted.isdisjoint(map(folded, cells))

    wanted = set(map(folded, expected))
    named = list(filter(is_named, head)) if width < 100 else []  # No title is that wide.
    top = named[0] if len(named) == 1 else min([*named, next(filter(spans, head))])
    names = [name for name in rows[top] if name.strip()]
    if all(map(is_number, names)) and not all(map(str.isdecimal, names)) and rows[top][0].strip():
        raise ValueError(f"{path}, row {top + 1}: it holds numbers, but must name the columns.")
    return top
