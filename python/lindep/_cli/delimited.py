"""Delimited text as rows of cells. Python's csv module and Arrow do the splitting."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from operator import gt
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from lindep._cli.flags import Flags

DELIMITERS = "\t;|,"  # Among equally regular ones the first wins, as commas may be decimal.
BLOCK_BYTES = 1 << 28  # Arrow pays for each column in each block, so wide files need large ones.
# Spark and R write a quote within a quoted cell as \". Here it cannot be the cell's end.
_BACKSLASHED = re.compile(rf'(^|[ {DELIMITERS}])"[^"]*\\"([^"\r\n{DELIMITERS}]|"[\r\n])')
_OTHER_FORMATS = {"ARFF": r"(?i)@relation\s", "libsvm": r"\S+( qid:\d+)?( \d+:[-+\d.eE]+){2,}\s*$"}


def comment_marks(flags: Flags) -> tuple[str, ...]:
    """How a comment begins. A spreadsheet may have put it in quotes."""
    return (mark, f'"{mark}') if (mark := flags["comment"]) else ()


def read_lines(path: str, flags: Flags) -> list[str]:
    data = Path(path).read_bytes()
    try:
        data = gzip.decompress(data) if path.lower().endswith((".gz", ".bgz")) else data
    except (EOFError, OSError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from error
    ending = "" if b"\r" in data else "\n"  # One kind of line end is found faster.
    for encoding in flags.given.get("encoding", "utf-8"), flags["encoding"] or "utf-8":
        try:
            lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline=ending).readlines()
        except LookupError as error:
            raise ValueError(f"--encoding: {error}.") from error
        except UnicodeError:
            continue
        if not any("\0" in line for line in lines):
            break
    else:
        row = data.decode(encoding, "replace").partition("\ufffd")[0].partition("\0")[0].count("\n")
        raise ValueError(
            f"{path}, row {row + 1}: it is not {encoding} text. Save it as UTF-8, or give its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        )
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    comments = comment_marks(flags)
    content = [line for line in lines if not line.startswith(comments)]
    if b"\\" in data and any(map(_BACKSLASHED.search, content)):  # CSV proper doubles the quote.
        lines = [re.sub(r'\\(")|\\(\\)', r"\1\1\2", line) for line in lines]
    first = next((line for line in content if line.strip() and line[0] not in "%#"), "")
    for name, pattern in _OTHER_FORMATS.items():
        if re.match(pattern, first):
            raise ValueError(f"{path} is in the {name} format. Convert it to CSV or Parquet.")
    return lines


def find_delimiter(head: list[str]) -> str:
    """The one that gives the most rows the same number of cells."""

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for _, row in split(head, delimiter) if len(row) > 1]
        width, count = Counter(widths or [0]).most_common(1)[0]
        return count + (widths[:1] == [width - 1]) if widths else 0, width  # R's header is short.

    marks = [mark for mark in DELIMITERS if any(mark in line for line in head)] or [","]
    best = max(marks, key=lambda mark: regularity(mark)[0]) if marks[1:] else marks[0]
    # Spaces also part words, so they count only between numbers or quotes.
    if 2 * sum(bool(re.search(r'["\d] +["\d.-]', line[:200])) for line in head) >= len(head):
        return " " if all(map(gt, regularity(" "), regularity(best))) else best
    return best


def split(
    lines: list[str], delimiter: str, comments: tuple[str, ...] = ()
) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of lines up to its end.

    A quoted cell may span lines. But if each of those is a whole row, its quote was a stray one.
    A comment gives an empty row. It can begin only where a row could, and not in a quoted cell.
    """
    reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)

    def alone(line: str) -> list[str]:
        row = next(reader([line.rstrip("\r\n") + "\n"]), [])
        if row and row[-1].endswith("\n"):  # The cell is still open.
            rest = alone(row.pop())
            row += ['"' + "".join(rest[:1]), *rest[1:]]
        return row

    csv.field_size_limit(2**31 - 1)
    start = 0  # the first line of the row that is being read
    rows = reader("\n" if i == start and x.startswith(comments) else x for i, x in enumerate(lines))
    for row in rows:
        found = [(rows.line_num, row)]
        if rows.line_num > start + 1 or "".join(row[-1:]).endswith("\n"):
            spanned = lines[start : rows.line_num]
            # A line with a quote always counts, as it may be the one that closes the cell.
            counted = (line for line in spanned if '"' in line or not line.startswith(comments))
            widths = Counter(len(cells) for cells in map(alone, counted) if cells)
            width, count = widths.most_common(1)[0]
            # In prose a space follows each comma, though none follows the file's delimiters.
            tight = re.compile(re.escape(delimiter) + "[^ ]").search
            is_spaced = any(delimiter in cell for cell in row) and not any(map(tight, row))
            is_prose = is_spaced and any(map(tight, spanned))
            if width >= len(row) and count > 0.7 * widths.total() and not is_prose:
                own = ([] if line.startswith(comments) else alone(line) for line in spanned)
                found = list(enumerate(own, start + 1))
        yield from found
        start = rows.line_num


def regular_columns(
    lines: list[str], delimiter: str, width: int, gap: str
) -> list[pa.Array] | None:
    """The columns as text, with nulls for `gap`, if each line is one row of that width."""
    if any('"' in line and f'{delimiter} "' in line for line in lines):  # Arrow keeps such quotes.
        return None
    if lines and lines[-1].count('"') % 2:  # Arrow would not notice that the last cell is open.
        return None
    keys, data = list(map(str, range(width))), io.BytesIO()
    data.writelines(map(str.encode, lines))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data.getbuffer()),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[gap],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    return columns if len(table) == len(lines) else None
