"""A temporary copy of an array that is stored by rows, from which whole columns can be read."""

import shutil
import tempfile
import weakref
from typing import Any

import numpy as np
from scipy import sparse

from lindep._input.stored import Stored, Tick, floats


class Spill:
    """Its file has one tile after another, each column by column and in the array's own type."""

    def __init__(self, table: Stored, tick: Tick) -> None:
        self.shape, self.dtype = table.shape, table.dtype
        size, folder = (
            np.prod(table.shape, dtype=float) * self.dtype.itemsize,
            tempfile.gettempdir(),
        )
        if size > (free := shutil.disk_usage(folder).free):
            raise OSError(
                f"X is stored by rows, so choosing among its columns needs a temporary copy of "
                f"{size / 2**30:.1f} GiB, but {folder} has only {free / 2**30:.1f} GiB free. Set "
                "TMPDIR to another folder, or store X in chunks of fewer columns."
            )
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._tiles = []
        for tile, block in table.read(_by_columns, tick):
            self._tiles.append(
                (tile.row_places, tile.column_places, self._file.tell(), block.dtype)
            )
            self._file.write(block.data)

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        left, right, _ = key[1].indices(self.shape[1])
        cells = np.empty((self.shape[0], right - left), "f4" if self.dtype == "f4" else "f8", "F")
        for rows, columns, start, dtype in self._tiles:
            first, end = np.searchsorted(columns, np.array([left, right], columns.dtype)).tolist()
            if first < end:
                self._file.seek(start + first * len(rows) * dtype.itemsize)
                block = np.empty((end - first, len(rows)), dtype)
                self._file.readinto(block.data)
                cells[rows, columns[first] - left : columns[end - 1] + 1 - left] = block.T
        return cells[key[0]]


def spilled(table: Stored, tick: Tick) -> Stored:
    """The same cells, read from such a copy."""
    columns, places = np.unique(table.columns, return_index=True, return_inverse=True)[1:]
    return Stored.of(Spill(table[:, columns], tick), "X")[:, places]


def _by_columns(block: Any) -> np.ndarray:
    block = block.toarray() if sparse.issparse(block) else block
    return np.ascontiguousarray((floats(block) if np.ma.isMaskedArray(block) else block).T)
