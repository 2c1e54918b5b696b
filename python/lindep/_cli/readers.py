"""CSV, TSV, Parquet and xlsx files as sheets."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lindep._cli import delimited
from lindep._cli.flags import Flags
from lindep._cli.sheet import WORKBOOK_CELL, Sheet, folded
from lindep._input.levels import is_number
from lindep._input.text import listing

HEAD = 40  # the rows with content that are searched for the header
_OTHER_SUFFIXES = ".xls .ods .npy .npz .json .zip .lindep .arff .libsvm .svmlight .h5 .rds"


def file_of(path: str) -> str:
    """A path without the sheet that it may name, as in book.xlsx#Sheet."""
    book, _, _ = path.lower().partition(".xlsx#")
    return path if path.lower().endswith(".xlsx") else path[: len(book) + len(".xlsx")]


def read_sheet(path: str, flags: Flags, expected: Collection[str], may_be_bare: bool) -> Sheet:
    """Read a file by its suffix. A row with one of the `expected` names is likely the header."""
    suffix = Path(file_of(path)).suffix.lower()
    if suffix in _OTHER_SUFFIXES.split():
        raise ValueError(f"{path} is a {suffix[1:]} file. Convert it to CSV, Parquet or xlsx.")
    if suffix in (".parquet", ".pq"):
        return _without_strays(_read_parquet(path, expected))
    sheet = (_read_workbook if suffix == ".xlsx" else _read_delimited)(path, flags, expected)
    if not sheet.header_number and flags["header"] is None and not may_be_bare:
        raise ValueError(
            f"{path}, row 1: it holds numbers, but must name the columns. Add --header 0 to "
            "number them, or give the header's row with --header."
        )
    return _without_strays(sheet)


def _without_strays(sheet: Sheet) -> Sheet:
    """Leave out empty rows, and what lies beside the table without a heading or without values."""
    shares = {j: np.mean(~sheet.is_empty(j)) for j, name in enumerate(sheet.names) if not name}
    strays = {j for j, share in shares.items() if share < 0.5}
    beside = [j + 1 for j in strays if j + 1 < len(sheet.names) and sheet.names[j + 1]]
    strays.update(j for j in beside if sheet.is_empty(j).all() and not any(sheet.names[j + 1 :]))
    if written := sorted(int(sheet.column_numbers[j]) for j in strays if shares.get(j, 1)):
        message = f"{sheet.path}: left out stray cells in the columns {listing(written)}."
        warnings.warn(message, stacklevel=1)
    sheet, blank = sheet.without(strays), np.ones(len(sheet.row_numbers), bool)
    for j in range(len(sheet.names)):
        if not (blank := blank & sheet.is_empty(j)).any():
            break
    if blank.all():
        raise ValueError(f"{sheet.path} has a header but no rows.")
    return sheet.only_rows(~blank)


def _read_parquet(path: str, expected: Collection[str]) -> Sheet:
    from pyarrow import parquet

    limits = {"thrift_string_size_limit": 2**31 - 1, "thrift_container_size_limit": 2**31 - 1}
    with open(path, "rb") as file:
        try:
            table = parquet.ParquetFile(file, **limits).read()
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{path} is not a whole Parquet file: {error}") from error
    named = list(zip(table.column_names, (c.combine_chunks() for c in table), strict=True))
    # pandas stores its index last, or a range only in the metadata. In its CSV files it is first.
    for index in (table.schema.pandas_metadata or {}).get("index_columns", [])[::-1]:
        if isinstance(index, str):
            named.sort(key=lambda pair: pair[0] != index)
        elif index["name"] and index["name"] not in table.column_names:
            steps = np.arange(index["start"], index["stop"], index["step"])
            name = str(index["name"]) * (folded(str(index["name"])) in map(folded, expected))
            named[:0] = [(name, pa.array(steps))] * (len(steps) == len(table))
    names = [name.strip().replace("__index_level_0__", "") for name, _ in named]
    texts = pa.string_view(), pa.large_string()
    columns = [cells.cast(pa.string()) if cells.type in texts else cells for _, cells in named]
    return Sheet(path, names, columns, np.arange(len(table)) + 1, np.arange(len(names)) + 1, 0)


def _read_workbook(path: str, flags: Flags, expected: Collection[str]) -> Sheet:
    import openpyxl

    tab, tabs = path[len(file_of(path)) + 1 :], {}
    with open(file_of(path), "rb") as file, warnings.catch_warnings(action="ignore"):  # of styles
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for page in book.worksheets:
                if folded(page.title) == folded(tab) if tab else page.sheet_state == "visible":
                    page.reset_dimensions()  # Some programs record a wrong size.
                    tabs[page.title] = [list(map(_workbook_cell, row)) for row in page.rows]
        except Exception as error:  # openpyxl passes on whatever its parsers raise.
            raise ValueError(f"{path} is not a whole xlsx file: {error}") from error
    texts = {name: [[text for text, _ in row] for row in rows] for name, rows in tabs.items()}
    widths = {name: min(max(map(_filled, rows), default=0), 2) for name, rows in texts.items()}
    tables = [name for name, width in widths.items() if width == max(widths.values())]
    if len(tables) != 1:
        raise ValueError(
            f"{file_of(path)} has the sheets {listing(book.sheetnames)}. Name the one with the "
            f"table, as in '{file_of(path)}#{(tables or book.sheetnames)[0]}'."
        )
    cells, rows = tabs[tables[0]], texts[tables[0]]
    for i, row in enumerate(rows):
        if flags["comment"] and "".join(row).startswith(flags["comment"]):
            cells[i], rows[i] = [], []
    top = _find_header(path, rows, flags, expected)
    lines = list(zip_longest(cells[top - 1] if top else [], *cells[top:], fillvalue=("", None)))
    names = [line[0][0].strip() if top else str(j) for j, line in enumerate(lines, 1)]
    columns = [pa.array(line[1:], WORKBOOK_CELL) for line in lines]
    return Sheet(
        path, names, columns, np.arange(top, len(rows)) + 1, np.arange(len(lines)) + 1, top
    )


def _workbook_cell(cell: Any) -> tuple[str, float | None]:
    """Its text and, if it holds one, its number."""
    value = cell.value
    if type(value) not in (int, float):
        return "" if value is None else str(value).removesuffix(" 00:00:00"), None
    if value == int(value) and abs(value) < 1e15:
        padded = set(cell.number_format) == {"0"}  # It shows 7 as 007.
        return str(int(value)).zfill(len(cell.number_format) if padded else 0), float(value)
    return str(value), float(value)


def _read_delimited(path: str, flags: Flags, expected: Collection[str]) -> Sheet:
    lines = delimited.read_lines(path, flags)
    skipped = max(int(flags.given.get("header", 0)) - 1, 0)
    head = list(islice(filterfalse(str.isspace, lines[skipped:]), HEAD))
    delimiter = flags.given.get("delimiter") or delimited.find_delimiter(head)
    delimiter = {"tab": "\t", "space": " "}.get(delimiter, delimiter)
    reader, ends, rows, filled = delimited.split(lines, delimiter), [0], [], 0
    for end, row in reader:
        ends.append(end)
        rows.append(row)
        if (filled := filled + any(row)) >= HEAD + int(flags["header"] or 0):
            break
    top = _find_header(path, rows, flags, expected)
    if not (below := [row for row in rows[top:] if _extent(row)]):
        raise ValueError(f"{path} has a header but no rows.")
    width, extent = Counter(map(len, below)).most_common(1)[0][0], max(map(_extent, below))
    names = [x.strip() for x in rows[top - 1]] if top else [str(j + 1) for j in range(extent)]
    if min(width, extent) == len(names) + 1:
        names.insert(0, "")  # R gives the row names no heading.
    least = _extent(names)
    width = max(width, least)
    names = (names + [""] * width)[:width]

    # Arrow finds one mark of a gap at no cost, and with only one the text can be restored.
    gap = max("", "NA", key=lambda mark: sum(row.count(mark) for row in below))
    body = {i: line for i, line in enumerate(lines[ends[top] :], top + 1) if not line.isspace()}
    if columns := delimited.regular_columns([*body.values()], delimiter, width, gap):
        numbers = np.array([*body])
    else:
        rows = [*rows[top:], *(row for _, row in reader)]
        numbers, gap = np.arange(len(rows)) + top + 1, ""
        for number, row in zip(numbers, rows, strict=True):
            if _extent(row) > width or 0 < _extent(row) <= len(row) < least:
                raise ValueError(
                    f"{path}, row {number}: it has {len(row)} cells, but the table has {width} "
                    f"columns. It begins {row[0][:40]!r}. Skip lines that are no rows with "
                    "--comment and their first letters, or see --header and --delimiter."
                )
        turned = islice(zip_longest(names, *rows, fillvalue=""), width)
        columns = [pa.array(cells[1:], pa.string()) for cells in turned]
    return Sheet(path, names, columns, numbers, np.arange(width) + 1, top, delimiter, gap)


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("") - sum(map(str.isspace, row))


def _extent(row: Sequence[str]) -> int:
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def _find_header(path: str, rows: list[list[str]], flags: Flags, expected: Collection[str]) -> int:
    """The number of the first row that spans the table, as titles do not; 0 if it holds numbers."""
    head = list(islice((i for i, row in enumerate(rows) if _extent(row)), HEAD))
    if not head:
        raise ValueError(f"{path} is empty.")
    width = sorted(_filled(rows[i]) for i in head)[len(head) * 3 // 4]

    def spans(i: int) -> bool:
        lacks_corner = not rows[i][0].strip() and _extent(rows[i]) >= width
        return _filled(rows[i]) + lacks_corner >= (width if width < 4 else width - 1)

    def is_named(i: int) -> bool:
        """In a wide table the first cell does not count: it may name a transposed column."""
        cells = rows[i][width >= 6 : 100]
        return 2 * _filled(rows[i]) >= width and not wanted.isdisjoint(map(folded, cells))

    wanted = set(map(folded, expected))
    named = list(filter(is_named, head)) if wanted else []
    if (asked := flags.given.get("header") if named else flags["header"]) is not None:
        if int(asked) > len(rows):
            raise ValueError(f"{path} has no row {asked} for --header.")
        return int(asked)
    top = named[0] if len(named) == 1 else min([*named, next(filter(spans, head))])
    names = list(filter(str.strip, rows[top]))
    are_counts = all(map(str.isdecimal, names)) and len(set(names)) == len(names)
    is_bare = all(map(is_number, names)) and not are_counts and rows[top][0].strip()
    return 0 if is_bare and not named else top + 1
