"""A file's table before its cells have a meaning: named columns, and where each cell was."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._cli.text import listing


def folded(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


@dataclass(frozen=True)
class Sheet:
    path: str
    names: list[str]  # empty for a column without a heading
    columns: list[pa.Array]  # text, unless the format has types
    row_numbers: np.ndarray  # as a spreadsheet counts them
    column_numbers: np.ndarray
    header_number: int
    delimiter: str = ""
    null_text: str = ""  # what the file has where a column is null
    transposed: bool = False  # if so, the rows here are the file's columns

    @property
    def n_rows(self) -> int:
        return len(self.row_numbers)

    def place(self, j: int, i: int | None = None) -> str:
        """Where a column or one of its cells is, in the file's own directions."""
        row, column = ("column", "row") if self.transposed else ("row", "column")
        name = repr(self.names[j]) if self.names[j] else self.column_numbers[j]
        cell = "" if i is None else f"{row} {self.row_numbers[i]}, "
        return f"{self.path}, {cell}{column} {name}"

    def text(self, j: int) -> pa.Array:
        """A column as text without spaces around it; empty for an empty cell."""
        cells = self.columns[j]
        if pa.types.is_nested(cells.type):
            raise ValueError(f"{self.place(j)}: it holds {cells.type}, not single values.")
        return pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(self.null_text))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            positions.setdefault(folded(name), []).append(j)
        return positions

    def find(self, name: str) -> int | None:
        """A column's position. Letter case counts only where it tells two columns apart."""
        alike = self._positions.get(folded(name), [])
        found = [j for j in alike if self.names[j] == name] or alike
        if len(found) > 1:
            numbers = " and ".join(str(self.column_numbers[j]) for j in found[:2])
            lines = "rows" if self.transposed else "columns"
            raise ValueError(f"{self.path}: {lines} {numbers} are both named {name!r}. Rename one.")
        return found[0] if found else None

    def require(self, name: str, purpose: str) -> int:
        if (j := self.find(name)) is None:
            raise ValueError(
                f"{self.path} has no {'row' if self.transposed else 'column'} {name!r} {purpose}; "
                f"it has {listing(get_close_matches(name, self.names[:1000]) or self.names)}."
            )
        return j

    def take(self, columns: Iterable[int]) -> "Sheet":
        at = list(columns)
        return replace(
            self,
            names=[self.names[j] for j in at],
            columns=[self.columns[j] for j in at],
            column_numbers=self.column_numbers[at],
        )

    def without_blanks(self) -> "Sheet":
        """Leave out the empty rows, and the empty columns that have no heading."""
        blank = np.ones(self.n_rows, bool)
        for j in range(len(self.columns)):
            blank &= self._is_empty(j)
            if not blank.any():
                break
        sheet = self.take(j for j, x in enumerate(self.names) if x or not self._is_empty(j).all())
        if not blank.any():
            return sheet
        keep = pa.array(~blank)
        columns = [cells.filter(keep) for cells in sheet.columns]
        return replace(sheet, columns=columns, row_numbers=self.row_numbers[~blank])

    def _is_empty(self, j: int) -> np.ndarray:
        return pc.equal(self.text(j), "").to_numpy(zero_copy_only=False)

    def transpose(self) -> "Sheet":
        """Turn it over. The first column gives the names, and the header becomes that column."""
        if len(self.columns) < 2:
            raise ValueError(f"{self.path} has one column, so there is nothing to transpose.")
        is_small = sum(cells.nbytes for cells in self.columns) < 1 << 29  # also as text
        kind = pa.string() if is_small else pa.large_string()
        texts = [cells.cast(kind) for cells in self.columns[1:]]
        cells, starts = pa.concat_arrays(texts), np.arange(len(texts)) * self.n_rows
        rows = [cells.take(starts + i) for i in range(self.n_rows)]
        rows = rows if is_small else [row.cast(pa.string()) for row in rows]
        return Sheet(
            self.path,
            ["", *self.text(0).to_pylist()],
            [pa.array(self.names[1:]), *rows],
            self.column_numbers[1:],
            np.r_[self.header_number, self.row_numbers],
            self.column_numbers[0],
            self.delimiter,
            self.null_text,
            transposed=True,
        ).without_blanks()
