"""CSV, TSV, Parquet and xlsx files as sheets."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse, islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa

from lindep._cli import delimited, workbook
from lindep._cli.flags import Flags
from lindep._cli.sheet import WORKBOOK_CELL, Sheet, folded
from lindep._cli.writers import PARQUET_SUFFIXES
from lindep._input.levels import is_number
from lindep._input.text import listing

_UNNAMED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")  # in Parquet files
HEAD = 40  # the rows with content that are searched for the header
_OTHER_SUFFIXES = """
    .xls .xlsm .xlsb .ods .sav .dta .sas7bdat .rds .mat .h5 .h5ad .npy .npz .pkl .feather .arrow
    .json .arff .libsvm .svmlight .zip .bz2 .xz .zst .lindep
"""


def file_of(path: str) -> str:
    """A path without the sheet that it may name, as in book.xlsx#Sheet."""
    book, _, _ = path.lower().partition(".xlsx#")
    return path if path.lower().endswith(".xlsx") else path[: len(book) + len(".xlsx")]


def read_sheet(path: str, flags: Flags, expected: Collection[str], may_be_bare: bool) -> Sheet:
    """Read a file by its suffix. A row with one of the `expected` names is likely the header."""
    suffix = Path(file_of(path)).suffix.lower()
    if suffix in _OTHER_SUFFIXES.split():
        raise ValueError(f"{path} is a {suffix[1:]} file. Convert it to CSV, Parquet or xlsx.")
    if path.lower().rstrip("/").endswith(PARQUET_SUFFIXES):
        return _without_strays(_read_parquet(path, expected))
    sheet = (_read_workbook if suffix == ".xlsx" else _read_delimited)(path, flags, expected)
    if not sheet.header_number and flags["header"] is None and not may_be_bare:
        raise ValueError(
            f"{path}, row 1: it holds numbers, but must name the columns. Add --header 0 to "
            "number them, or give the header's row with --header."
        )
    return _without_strays(sheet)


def _without_strays(sheet: Sheet) -> Sheet:
    """Leave out empty rows, and the few cells that may lie beside the table."""
    sheet, names = _without_empty_rows(sheet), sheet.names
    shares = {j: np.mean(~sheet.is_empty(j)) for j, name in enumerate(names) if not name}
    strays = {j for j, share in shares.items() if share < 0.5}
    gap = next((j for j in sorted(strays)[::-1] if any(names[j:]) and any(names[:j])), len(names))
    beside = range(gap + 1, len(names))  # A summary there has headings, but ends near the top.
    if all(sheet.is_empty(j)[len(sheet.row_numbers) // 4 :].all() for j in beside):
        strays.update(beside)
    if written := sorted(int(sheet.column_numbers[j]) for j in strays if shares.get(j, 1)):
        message = f"{sheet.path}: left out stray cells in the columns {listing(written)}."
        warnings.warn(message, stacklevel=1)
    return _without_empty_rows(sheet.without(strays)) if strays else sheet


def _without_empty_rows(sheet: Sheet) -> Sheet:
    blank = np.ones(len(sheet.row_numbers), bool)
    for j in range(len(sheet.names)):
        if not (blank := blank & sheet.is_empty(j)).any():
            break
    if blank.all():
        raise ValueError(f"{sheet.path} has a header but no rows.")
    return sheet.only_rows(~blank)


def _read_parquet(path: str, expected: Collection[str]) -> Sheet:
    from pyarrow import parquet

    limits = {"thrift_string_size_limit": 2**31 - 1, "thrift_container_size_limit": 2**31 - 1}
    # Spark's dates, such as 9999-12-31, would overflow as nanoseconds.
    settings = {"coerce_int96_timestamp_unit": "us", **limits}
    place = Path(path).resolve(strict=True)
    try:
        if place.is_dir():  # Spark and Dask write a folder of parts.
            table = parquet.read_table(place, **settings)
        else:
            table = parquet.ParquetFile(place, **settings).read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is not a whole Parquet file: {error}") from error
    pandas = table.schema.pandas_metadata or {}
    # Parquet itself keeps only text categorical.
    coded = {
        c.get("field_name") for c in pandas.get("columns", []) if c["pandas_type"] == "categorical"
    }
    named = [
        (name, cells.dictionary_encode() if name in coded else cells)
        for name, cells in zip(table.column_names, (c.combine_chunks() for c in table), strict=True)
    ]
    # pandas stores its index last, or a range only in the metadata. In its CSV files it is first.
    for index in pandas.get("index_columns", [])[::-1]:
        if isinstance(index, str):
            named.sort(key=lambda pair: pair[0] != index)
        elif index["name"] and index["name"] not in table.column_names:
            steps = np.arange(index["start"], index["stop"], index["step"])
            name = str(index["name"]) * (folded(str(index["name"])) in map(folded, expected))
            named[:0] = [(name, pa.array(steps))] * (len(steps) == len(table))
    named[1:] = [pair for pair in named[1:] if not _UNNAMED_INDEX.fullmatch(pair[0])]
    names = [_UNNAMED_INDEX.sub("", name.strip()) for name, _ in named]
    texts = pa.string_view(), pa.large_string()
    columns = [cells.cast(pa.string()) if cells.type in texts else cells for _, cells in named]
    return Sheet(path, names, columns, np.arange(len(table)) + 1, np.arange(len(names)) + 1, 0)


def _read_workbook(path: str, flags: Flags, expected: Collection[str]) -> Sheet:
    cells = workbook.read_rows(file_of(path), path[len(file_of(path)) + 1 :])
    if mark := flags["comment"]:
        cells = [[] if "".join(text for text, _ in row).startswith(mark) else row for row in cells]
    top = _find_header(path, [[text for text, _ in row] for row in cells], flags, expected)
    lines = [*zip_longest(cells[top - 1] if top else [], *cells[top:], fillvalue=workbook.BLANK)]
    names = [line[0][0].strip() if top else str(j) for j, line in enumerate(lines, 1)]
    columns = [pa.array(line[1:], WORKBOOK_CELL) for line in lines]
    row_numbers, column_numbers = np.arange(top, len(cells)) + 1, np.arange(len(lines)) + 1
    return Sheet(path, names, columns, row_numbers, column_numbers, top)


def _read_delimited(path: str, flags: Flags, expected: Collection[str]) -> Sheet:
    lines, comments = delimited.read_lines(path, flags), delimited.comment_marks(flags)
    content = ["\n" if line.startswith(comments) else line for line in lines]
    skipped = max(int(flags.given.get("header", 0)) - 1, 0)
    head = list(islice(filterfalse(str.isspace, content[skipped:]), HEAD))
    delimiter = flags.given.get("delimiter") or delimited.find_delimiter(head)
    delimiter = {"tab": "\t", "space": " "}.get(delimiter, delimiter)
    reader, ends, rows, filled = delimited.split(lines, delimiter, comments), [0], [], 0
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
        if 2 * sum(_extent(row) == extent for row in below) < len(below):
            message = f"{path}: the header is one cell short, so the first column names the rows."
            warnings.warn(f"{message} If it does not, add a last heading.", stacklevel=1)
    least = _extent(names)
    width = max(width, least)
    names = (names + [""] * width)[:width]

    # Arrow finds one mark of a gap at no cost, and with only one the text can be restored.
    gap = max("", "NA", key=lambda mark: sum(row.count(mark) for row in below))
    body = {i: line for i, line in enumerate(content[ends[top] :], top + 1) if not line.isspace()}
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
