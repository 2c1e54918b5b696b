"""A file's table before its cells have a meaning: named columns, and where each cell was."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._input.levels import as_level
from lindep._input.text import listing

WORKBOOK_CELL = pa.struct({"text": pa.string(), "number": pa.float64()})


def folded(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


@dataclass(frozen=True)
class Sheet:
    path: str
    names: list[str]  # empty for a column without a heading
    columns: list[pa.Array]  # text, workbook cells, or any of Parquet's types
    row_numbers: np.ndarray  # as a spreadsheet counts them
    column_numbers: np.ndarray
    header_number: int
    delimiter: str = ""  # none for a format with types
    null_text: str = ""  # what the file has where a column is null
    transposed: bool = False  # if so, the rows here are the file's columns

    def place(self, j: int, i: int | None = None) -> str:
        """Where a column or one of its cells is, in the file's own directions."""
        row, column = ("column", "row") if self.transposed else ("row", "column")
        name = repr(self.names[j]) if self.names[j] else self.column_numbers[j]
        cell = "" if i is None else f"{row} {self.row_numbers[i]}, "
        return f"{self.path}, {cell}{column} {name}"

    def text(self, j: int, without_numbers: bool = False) -> pa.Array:
        """A column as text without spaces around it; empty for a gap, or a workbook's numbers."""
        cells = self.columns[j]
        if cells.type == WORKBOOK_CELL:
            text, number = cells.flatten()
            cells = pc.if_else(number.is_null(), text, "") if without_numbers else text
        elif pa.types.is_floating(cells.type):  # Arrow would write a long ID with an exponent.
            values = cells.to_numpy(zero_copy_only=False)
            cells = pa.array(list(map(as_level, values)), mask=np.isnan(values))
        elif pa.types.is_decimal(cells.type):  # Arrow would write a database's 0 as 0E-10.
            cells = pa.array([None if x is None else as_level(f"{x:f}") for x in cells.to_pylist()])
        elif pa.types.is_timestamp(cells.type):  # Arrow would write a day's time, in full.
            cells = pc.replace_substring_regex(cells.cast(pa.string()), r"( 00:00:00)?\.0+$", "")
        elif isinstance(cells.type, pa.BaseExtensionType):  # such as UUIDs
            cells = pa.array(map(as_level, cells.to_pylist()))
        try:
            return pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(self.null_text))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:  # such as lists or bytes
            message = f"{self.place(j)}: it holds {cells.type}. Leave it out with --ignore."
            raise ValueError(message) from error

    def is_empty(self, j: int) -> np.ndarray:
        if self.columns[j].type not in (pa.string(), WORKBOOK_CELL):
            return self.columns[j].is_null().to_numpy(zero_copy_only=False)
        return pc.equal(self.text(j), "").to_numpy(zero_copy_only=False)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            positions.setdefault(folded(name), []).append(j)
        return positions

    def find(self, name: str | None) -> int | None:
        """A column's position. Letter case counts only where it tells two columns apart."""
        alike = self._positions.get(folded(name), []) if name else []
        found = [j for j in alike if self.names[j] == name] or alike
        if len(found) > 1:
            numbers = " and ".join(str(self.column_numbers[j]) for j in found[:2])
            lines = "rows" if self.transposed else "columns"
            raise ValueError(f"{self.path}: {lines} {numbers} are both named {name!r}. Rename one.")
        return found[0] if found else None

    def require(self, name: str, purpose: str) -> int:
        if (j := self.find(name)) is None:
            flag = "--transpose-view" if self.transposed else "--delimiter"
            raise ValueError(
                f"{self.path} has no {'row' if self.transposed else 'column'} {name!r} {purpose}; "
                f"it has {listing(get_close_matches(name, self.names[:1000]) or self.names)}. If "
                f"those are not its headings, see --header, --comment and {flag}."
            )
        return j

    def select(self, patterns: Iterable[str]) -> set[int]:
        """The columns that have one of the names, or match one as a pattern or a list of them."""
        found: set[int] = set()
        for pattern in patterns:
            if exact := self._positions.get(wanted := folded(pattern)):
                found.update([j for j in exact if self.names[j] == pattern] or exact)
            elif "," in pattern:
                found |= self.select(filter(None, pattern.split(",")))
            elif re.search(r"[*?[]", pattern):
                named = self._positions.items()
                found.update(j for name, at in named if fnmatchcase(name, wanted) for j in at)
        return found

    def without(self, columns: set[int]) -> "Sheet":
        at = [j for j in range(len(self.names)) if j not in columns]
        names, cells = [self.names[j] for j in at], [self.columns[j] for j in at]
        return replace(self, names=names, columns=cells, column_numbers=self.column_numbers[at])

    def only_rows(self, keep: np.ndarray) -> "Sheet":
        if keep.all():
            return self
        mask = pa.array(keep)
        columns = [cells.filter(mask) for cells in self.columns]
        return replace(self, columns=columns, row_numbers=self.row_numbers[keep])

    def transpose(self) -> "Sheet":
        """Turn it over. The first column gives the names, and the header becomes that column."""
        if len(self.columns) < 2:
            raise ValueError(f"{self.path} has one column, so there is nothing to transpose.")
        body, n_rows = self.columns[1:], len(self.row_numbers)
        kinds = {cells.type for cells in body}
        if all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds):
            body = [cells.cast(pa.float64(), safe=False) for cells in body]
        elif kinds != {WORKBOOK_CELL}:
            is_small = sum(cells.nbytes for cells in body) < 1 << 29  # also as text
            body = [cells.cast(pa.string() if is_small else pa.large_string()) for cells in body]
        cells, starts = pa.concat_arrays(body), np.arange(len(body)) * n_rows
        rows = [cells.take(starts + i) for i in range(n_rows)]
        rows = [row.cast(pa.string()) for row in rows] if cells.type == pa.large_string() else rows
        return replace(
            self,
            names=["", *self.text(0).to_pylist()],
            columns=[pa.array(self.names[1:]), *rows],
            row_numbers=self.column_numbers[1:],
            column_numbers=np.r_[self.header_number, self.row_numbers],
            header_number=self.column_numbers[0],
            transposed=True,
        )
