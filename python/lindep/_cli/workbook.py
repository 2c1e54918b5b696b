"""An xlsx workbook's table as rows of cells. openpyxl does the parsing."""

import re
import warnings
from typing import Any, TypeAlias

from lindep._cli.sheet import folded
from lindep._input.text import listing

Cell: TypeAlias = tuple[str, float | None]  # its text and, if it holds one, its number
BLANK: Cell = "", None

# openpyxl's fast mode reports neither of these, so they are looked up in the sheet's XML.
_MERGED_DOWN = re.compile(r'mergeCell ref="([A-Z]+)(\d+):\1(\d+)"')
_UNSAVED = re.compile(r'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def read_rows(path: str, tab: str) -> list[list[Cell]]:
    """Of the sheet that is named, or else of the only visible one with a table."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.utils import column_index_from_string

    tabs, sources = {}, {}
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
        try:
            reader = ExcelReader(file, read_only=True, data_only=True)
            reader.read()
            book = reader.wb
            parts = {x.name: part.target for x, part in reader.parser.find_sheets()}
            for page in book.worksheets:
                if folded(page.title) == folded(tab) if tab else page.sheet_state == "visible":
                    page.reset_dimensions()  # Some programs record a wrong size.
                    tabs[page.title] = [list(map(_cell, row)) for row in page.rows]
                    sources[page.title] = reader.archive.read(parts[page.title])
        except Exception as error:  # openpyxl passes on whatever its parsers raise.
            raise ValueError(f"{path} is not a whole xlsx file: {error}") from error
    widths = {name: min(max(map(_filled, rows), default=0), 2) for name, rows in tabs.items()}
    tables = [name for name, width in widths.items() if width == max(widths.values())]
    if len(tables) != 1:
        raise ValueError(
            f"{path} has the sheets {listing(book.sheetnames)}. Name the one with the table, as "
            f"in '{path}#{(tables or book.sheetnames)[0]}'."
        )
    rows, source = tabs[tables[0]], sources[tables[0]].decode(errors="replace")
    if unsaved := _UNSAVED.findall(source):
        warnings.warn(
            f"{path}: the formulas in {listing(unsaved)} have no saved value, and count as "
            "missing. Open the workbook in a spreadsheet, and save it.",
            stacklevel=1,
        )
    for letters, top, bottom in _MERGED_DOWN.findall(source):
        j = column_index_from_string(letters) - 1
        for row in rows[int(top) - 1 : int(bottom)]:
            row += [BLANK] * (j + 1 - len(row))
            row[j] = rows[int(top) - 1][j]
    return rows


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return BLANK
    if type(value) not in (int, float):  # The format writes a carriage return as _x000D_.
        return str(value).removesuffix(" 00:00:00").replace("_x000D_", "\r"), None
    if value == int(value) and abs(value) < 1e15:
        padded = set(cell.number_format) == {"0"}  # It shows 7 as 007.
        return str(int(value)).zfill(len(cell.number_format) if padded else 0), float(value)
    return str(value), float(value)


def _filled(row: list[Cell]) -> int:
    return sum(bool(text.strip()) for text, _ in row)
