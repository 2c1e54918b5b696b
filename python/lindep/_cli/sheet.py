"""A file's table before its cells have a meaning: named columns, and where each cell was."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._input.levels import as_level
from lindep._input.text import listing

WORKBOOK = "cells"  # stands for the delimiter of a workbook


@dataclass(frozen=True)
class Sheet:
    path: str
    names: list[str]  # empty for a column without a heading
    columns: list[pa.Array]  # text, or any of Arrow's types
    row_numbers: np.ndarray  # as a spreadsheet counts them
    column_numbers: np.ndarray
    delimiter: str = ""  # none for a format with types
    null_text: str = ""  # what the file has where a column is null
    transposed: bool = False  # if so, the rows here are the file's columns
    must_turn: bool | None = None  # whether the features are in rows, if the format states that
    annotations: Collection[str] = ()  # names that describe the samples, by the format's word
    dropped: tuple[str, ...] = ()  # the names of the columns that were taken out

    @classmethod
    def of(cls, path: str, names: list[str], columns: list[pa.Array], n_rows: int) -> "Sheet":
        return cls(path, names, columns, np.arange(n_rows) + 1, np.arange(len(names)) + 1)

    def place(self, j: int, i: int | None = None) -> str:
        """Where a column or one of its cells is, in the file's own directions."""
        row, column = ("column", "row") if self.transposed else ("row", "column")
        name = repr(self.names[j]) if self.names[j] else self.column_numbers[j]
        cell = "" if i is None else f"{row} {self.row_numbers[i]}, "
        return f"{self.path}, {cell}{column} {name}"

    def lacks(self, name: str, purpose: str) -> ValueError:
        line, flag = ("row", "--transpose-view") if self.transposed else ("column", "--delimiter")
        names = get_close_matches(name, self.names[:1000]) or list(filter(None, self.names))
        advice = f" If those are not its headings, see --header, --comment and {flag}."
        return ValueError(
            f"{self.path} has no {line} {name!r} {purpose}; it has {listing(names) or 'none'}."
            + advice * bool(names and not self.annotations)
        )

    def text(self, j: int) -> pa.Array:
        """A column as text without spaces around it, and empty for a gap."""
        cells = self.columns[j]
        if pa.types.is_floating(cells.type):  # Arrow would write a long ID with an exponent.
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
        if self.columns[j].type != pa.string():
            return self.columns[j].is_null().to_numpy(zero_copy_only=False)
        return pc.equal(self.text(j), "").to_numpy(zero_copy_only=False)

    def empty_rows(self) -> np.ndarray:
        empty = np.ones(len(self.row_numbers), bool)
        for j in range(len(self.names)):
            if not (empty := empty & self.is_empty(j)).any():
                break
        return empty

    def without(self, columns: Collection[int]) -> "Sheet":
        at = [j for j in range(len(self.names)) if j not in columns]
        return replace(
            self,
            names=[self.names[j] for j in at],
            columns=[self.columns[j] for j in at],
            column_numbers=self.column_numbers[at],
            dropped=(*self.dropped, *(self.names[j] for j in sorted(columns))),
        )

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
        else:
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
            column_numbers=np.r_[[*self.row_numbers, 2][0] - 1, self.row_numbers],
            transposed=True,
        )
