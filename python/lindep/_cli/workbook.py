"""An xlsx workbook's table as rows of cells. openpyxl does the parsing."""

import warnings
from typing import Any
from xml.etree import ElementTree

from lindep._cli.flags import Flags
from lindep._cli.names import folded
from lindep._cli.paths import blamed, file_of
from lindep._cli.rows import PART, as_sheet
from lindep._cli.sheet import WORKBOOK, Sheet
from lindep._input.text import listing


def read_workbook(path: str, flags: Flags) -> Sheet:
    if mark := flags["decimal"] or (flags["saw_commas"] and ","):  # of numbers that are text
        flags.found.update(decimal=mark, delimiter=WORKBOOK)
    rows = read_rows(file_of(path), path[len(file_of(path)) + 1 :], mark or ".")
    while rows and not _filled(rows[-1]):  # Mere formatting makes such rows.
        rows.pop()
    width, marks = max(map(len, rows), default=0), tuple(filter(None, [flags["comment"]]))
    joined = {i: PART.join(row + [""] * (width - len(row))) for i, row in enumerate(rows, 1)}
    content = {i: row for i, row in joined.items() if not row.lstrip(PART).startswith(marks)}
    return as_sheet(path, content, flags, WORKBOOK)


def read_rows(path: str, tab: str, mark: str) -> list[list[str]]:
    """Of the sheet that is named, or else of the only visible one with a table."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.utils import range_boundaries

    tabs, sources = {}, {}
    with open(path, "rb") as file, blamed(path, "xlsx"), warnings.catch_warnings(action="ignore"):
        (reader := ExcelReader(file, read_only=True, data_only=True)).read()
        parts = {x.name: part.target for x, part in reader.parser.find_sheets()}
        for page in reader.wb.worksheets:
            if folded(page.title) == folded(tab) if tab else page.sheet_state == "visible":
                page.reset_dimensions()  # Some programs record a wrong size.
                tabs[page.title] = [[_text(cell, mark) for cell in row] for row in page.rows]
                sources[page.title] = reader.archive.read(parts[page.title])
    if not parts:
        raise ValueError(f"{path} shows no sheet. If it is Strict Open XML, save it as plain xlsx.")
    widths = {name: min(max(map(_filled, rows), default=0), 2) for name, rows in tabs.items()}
    tables = [name for name, width in widths.items() if width == max(widths.values())]
    if len(tables) != 1:
        raise ValueError(
            f"{path} has the sheets {listing([*parts])}. Name the one with the table, as "
            f"in '{path}#{[*tables, *parts][0]}'."
        )
    # openpyxl's fast mode tells neither of formulas without a value nor of merged cells.
    rows, source = tabs[tables[0]], ElementTree.fromstring(sources[tables[0]])
    formulas = (cell for cell in source.iterfind(".//{*}c[{*}f]") if cell.get("t") != "str")
    if unsaved := [cell.get("r") for cell in formulas if not cell.findtext("{*}v")]:
        message = f"{path}: the formulas in {listing(unsaved)} have no saved value, so are missing"
        warnings.warn(f"{message}. Open the workbook in a spreadsheet, and save it.", stacklevel=1)
    for merged in source.iterfind("{*}mergeCells/*"):
        left, top, right, bottom = range_boundaries(merged.get("ref"))
        for row in rows[top - 1 : bottom] if left == right else []:
            row += [""] * (left - len(row))
            row[left - 1] = rows[top - 1][left - 1]
    return rows


def _text(cell: Any, mark: str) -> str:
    """A number is written with the decimal `mark` by which it will be read."""
    value = "" if cell.value is None else cell.value
    if type(value) not in (int, float):  # The format writes a carriage return as _x000D_.
        return str(value).removesuffix(" 00:00:00").replace("_x000D_", "\r")
    if value == int(value) and abs(value) < 1e15:
        padded = set(cell.number_format) == {"0"}  # It shows 7 as 007.
        return str(int(value)).zfill(len(cell.number_format) if padded else 0)
    return str(value).replace(".", mark)


def _filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))
