"""The rows of a text file or a workbook as a sheet: which is the header, and which are samples."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lindep._cli.cells import MISSING
from lindep._cli.flags import Flags
from lindep._cli.names import match_names
from lindep._cli.sheet import Sheet
from lindep._input.levels import is_number

HEAD = 40  # the rows with content that tell a file's delimiter, header and width
PART = "\x1f"  # ASCII's unit separator, which stands between a row's cells
BLOCK_BYTES = 1 << 28  # Arrow pays for each column in each block, so wide files need large ones.
_BLANKS = f"{PART} \t"


def as_sheet(path: str, rows: dict[int, str], flags: Flags, delimiter: str) -> Sheet:
    """`rows` are keyed by their numbers, and lack the comments."""
    filled = (i for i, row in rows.items() if row.strip(_BLANKS))
    count = HEAD + int(flags["header"] or 0)
    head = {i: rows[i].split(PART) for i in islice(filled, count)}
    if not head and not (rows and flags["header"] == "0"):
        raise ValueError(f"{path} is empty.")
    if delimiter in ("\t", " ") and [*map(len, head.values())] == [1, 2, *[2] * (len(head) - 2)]:
        head[min(head)].insert(0, "")  # R's header of one column would pass for a title.
    top = _find_header(path, head, flags)
    if not top:  # A row alone may end in gaps, so the fit's width is kept.
        flags.found["width"] = max([flags["width"] or 1, *(_extent(rows[i]) for i in head)])
    names = [*map(str.strip, head[top])] if top else [str(j + 1) for j in range(flags["width"])]
    widths = Counter(len(row) for i, row in head.items() if i > top)
    least = _extent(PART.join(names))
    width, body = max(max(widths, key=widths.__getitem__, default=1), least), {}
    for i, row in rows.items():
        if i > top and (count := row.count(PART) + 1) == width:
            body[i] = row
        elif i > top and (extent := _extent(row)):  # A blank line is no row.
            if extent > width or count < least:
                raise ValueError(
                    f"{path}, row {i}: it has {count} cells, but the table has {width} columns. It "
                    f"begins {row.partition(PART)[0][:40]!r}. Skip lines that are no rows with "
                    "--comment and their first letters, or see --header and --delimiter."
                )
            body[i] = row.rstrip(_BLANKS) + PART * (width - extent)
    if not body:
        raise ValueError(f"{path} has a header but no rows.")
    # Arrow finds one mark of a gap at no cost, and with only one the text can be restored.
    gap = max("", "NA", key=lambda mark: sum(row.count(mark) for row in head.values()))
    columns = _columns(body.values(), width, gap)
    sheet = Sheet(path, names, columns, np.array([*body]), np.arange(width) + 1, delimiter, gap)
    if top and width == len(names) + 1 and (flags["row_names"] or not sheet.is_empty(-1).all()):
        flags.found["row_names"] = True  # R gives them no heading.
        names.insert(0, "")
        if sheet.is_empty(-1).any():
            message = f"{path}: the header is one cell short, so the first column names the rows."
            warnings.warn(f"{message} If it does not, add a last heading.", stacklevel=1)
    return replace(sheet, names=(names + [""] * width)[:width])


def _columns(rows: Iterable[str], width: int, gap: str) -> list[pa.Array]:
    keys, data = list(map(str, range(width))), io.BytesIO()
    escaped = (x.replace("\x1b", "\x1b\x1b").replace("\r", "\x1b\r") for x in rows)
    data.writelines(x.replace("\n", "\x1b\n").encode() + b"\n" for x in escaped)
    texts = {"column_types": dict.fromkeys(keys, pa.string()), "strings_can_be_null": True}
    lines = {"escape_char": "\x1b", "newlines_in_values": True, "ignore_empty_lines": False}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data.getbuffer()),
        pyarrow.csv.ReadOptions(column_names=keys, block_size=BLOCK_BYTES, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=PART, quote_char=False, **lines),
        pyarrow.csv.ConvertOptions(null_values=[gap], check_utf8=False, **texts),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _extent(row: str) -> int:
    """The number of cells up to the last filled one."""
    return (row := row.rstrip(_BLANKS)).count(PART) + bool(row)


def _find_header(path: str, head: dict[int, list[str]], flags: Flags) -> int:
    """The number of the first row that is no mere title, or 0 if there is no header."""
    if (asked := int(flags["header"] or -1)) == 0:
        return 0
    filled = {i: len(row) - 1 - row[1:].count("") for i, row in head.items()}
    most = max(filled.values())
    top = next(i for i in head if 2 * filled[i] >= most or _are_numbers(head[i]))
    names, is_first = [*filter(None, map(str.strip, head[top]))], top == min(head)
    known = match_names(flags.headings, names) if flags.headings else {}
    if asked > 0 and ("header" in flags.given or not known):
        if asked not in head:
            raise ValueError(f"{path} has no headings in row {asked}, for --header.")
        return asked
    if not is_first:
        warnings.warn(f"{path}: skipped the rows above its header, row {top}.", stacklevel=1)
    if not _are_numbers(names) or len(known) >= (len(names) if flags.are_outputs else 1):
        return top
    # Rising whole numbers may be a blend's classes. Its fit checks that by counting the rows.
    numbers = [int(name) for name in names if name.isdecimal()]
    may_name = len(numbers) == len(names) and numbers == sorted(set(numbers))
    if flags.are_outputs and is_first and not may_name:
        flags.found["header"] = "0"
        return 0
    if not head[top][0].strip() or (may_name and flags.are_outputs and flags.headings is None):
        return top
    doubt = f"{path}, row {top}: it holds numbers. Add --header 0 if they are a sample's"
    if not may_name or numbers != [*range(max(len(numbers), 3))]:
        raise ValueError(f"{doubt}, or --header {top} if they name the columns.")
    warnings.warn(f"{doubt}, and not pandas' names for the columns.", stacklevel=1)
    return top


def _are_numbers(row: list[str]) -> bool:
    cells = set(map(str.strip, row)) - {"", *MISSING}
    return bool(cells) and all(is_number(cell.replace(",", ".")) for cell in cells)
