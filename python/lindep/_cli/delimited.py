"""Delimited text as rows of cells. Python's csv module reads the quotes."""

import csv
import io
import re
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from lindep._cli.flags import Flags
from lindep._cli.gct import from_gct
from lindep._cli.paths import blamed, unpacked
from lindep._cli.rows import HEAD, PART, as_sheet
from lindep._cli.sheet import Sheet
from lindep._input.text import listing

# A space also parts words, and a date from its time, so it counts only between numbers or quotes.
_DELIMITERS = {"\t": "\t", ";": ";", ",": ",", "|": r"\|", " ": r'^.{0,200}["\d] +(?!\d+:)["\d.-]'}
_LIBSVM = re.compile(r"\S+( qid:\d+)?( \d+:[-+\d.eE]+){2,}\s*$")
_unescaped = partial(re.compile(r'\\(")|\\(\\)').sub, r"\1\1\2")  # R and Spark write \" for "".
_trimmed = partial(re.compile(r'" +(?=[\t;,|\r\n]|$)').sub, '"')  # spaces after a quoted cell


def read_delimited(path: str, flags: Flags) -> Sheet:
    lines = _read_lines(path, flags)
    if is_gct := re.fullmatch(r"#1\.[23]\s*", "".join(lines[:1])):
        flags = replace(flags, given=flags.given | {"header": "3", "delimiter": "tab"})
    marks = (mark, f'"{mark}') if (mark := flags["comment"]) else ()  # Spreadsheets add quotes.
    below = islice(lines, max(int(flags.given.get("header", 0)) - 1, 0), None)
    head = list(islice((x for x in below if x.strip() and not x.startswith(marks)), HEAD))
    if head and _LIBSVM.match(head[0]):
        raise ValueError(f"{path} is in the libsvm format. Give it the suffix .libsvm.")
    csv.field_size_limit(2**31 - 1)
    delimiter = flags.given.get("delimiter") or _find_delimiter(head, flags)
    delimiter = {"tab": "\t", "space": " "}.get(delimiter, delimiter)
    sheet = as_sheet(path, _split(path, lines, delimiter, marks), flags, delimiter)
    return from_gct(sheet, lines[1].split()) if is_gct else sheet


def _read_lines(path: str, flags: Flags) -> list[str]:
    with blamed(path, "compressed"), unpacked(path) as file:
        # On Windows, Python's csv module ends lines so, unless its file was opened for it.
        data = file.read().replace(b"\r\r\n", b"\r\n")
    ending = "" if b"\r" in data else "\n"  # One kind of line end is found faster.
    for encoding in flags.given.get("encoding", "utf-8"), flags["encoding"] or "utf-8":
        with suppress(UnicodeError):
            lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline=ending).readlines()
            if not any("\0" in line or PART in line for line in lines):
                return [line.removeprefix("\ufeff") for line in lines[:1]] + lines[1:]
    row = re.split(f"[\ufffd\0{PART}]", data.decode(encoding, "replace"), maxsplit=1)[0].count("\n")
    raise ValueError(
        f"{path}, row {row + 1}: it is not {encoding} text. Save it as UTF-8, or give its "
        "encoding, as in --encoding cp1252 or --encoding utf-16."
    )


def _find_delimiter(head: list[str], flags: Flags) -> str:
    """The one that gives the most rows the same number of cells, and then the most cells."""

    def merit(mark: str) -> tuple[int, int]:
        widths = [len(next(csv.reader([x], delimiter=mark, skipinitialspace=True))) for x in head]
        width, count = Counter([n for n in widths if n > 1] or [0]).most_common(1)[0]
        # R's header is one cell short, and decimal commas would give one cell more.
        return count + (widths[0] == width - 1), (width + (mark in "\t;")) * (mark != " ")

    holders = {x: sum(bool(re.search(form, y)) for y in head) for x, form in _DELIMITERS.items()}
    if flags["decimal"] == "," and "," not in "".join(head[:1]):  # The commas are within numbers.
        del holders[","]
    usual = [mark for mark, count in holders.items() if 2 * count >= len(head) > 0]
    if not usual and flags.found.get("delimiter") in ("\t", ";"):  # One column shows none.
        return flags.found["delimiter"]
    return max(usual, key=merit) if usual[1:] else [*usual, "," if "," in holders else ";"][0]


def _split(path: str, lines: list[str], mark: str, comments: tuple[str, ...]) -> dict[int, str]:
    """The rows by their numbers, as a spreadsheet counts them, without the comments."""
    rows, long_rows, start, number = {}, [], 0, 0
    while start < len(lines):
        line, length, number = lines[start], 1, number + 1
        if not line.startswith(comments):
            cells, length = _quoted(lines, start, mark) if '"' in line or mark == " " else ([], 1)
            if not cells and '"' in line and mark != "\t":  # Between tabs, many quote nothing.
                raise ValueError(
                    f"{path}, row {number}: a quote opens a cell, but none ends it. Remove that "
                    "quote, or see --delimiter and --comment."
                )
            rows[number] = PART.join(cells) if cells else line.rstrip("\r\n").replace(mark, PART)
            long_rows += [number] * (length > 1 and rows[number].count(mark) >= len(cells) - 1)
        start += length
    if long_rows:
        message = f"{path}: the rows {listing(long_rows)} go on over several lines, within quotes."
        warnings.warn(message, stacklevel=1)
    return rows


def _quoted(lines: list[str], start: int, mark: str) -> tuple[list[str], int]:
    """A row's cells, and how many lines they take. It is mended only if it is no strict CSV."""
    for mend in str, _unescaped, _trimmed:
        rest = (mend(lines[i]) for i in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=mark, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            cells = next(reader)
            if reader.line_num == 1 or "\t" not in mark or mark not in "".join(cells):
                return cells, reader.line_num  # Tabs and line ends in one cell would be rows.
    return [], 1
