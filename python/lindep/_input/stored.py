"""Arrays that are read a block at a time: memory-mapped, Zarr, HDF5 or Dask ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

BLOCK_CELLS = 1 << 22
_DASK_ROUNDS = 20  # A pass over a Dask array runs in rounds, and reports its progress after each.
_LEAST_ROUND = 64  # A round has at least this many blocks, to keep a cluster busy.


def is_stored(table: Any) -> bool:
    """An array in memory counts too, if it is large and converting it would copy it whole."""
    dtype = getattr(table, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "biuf" or len(table.shape) != 2:
        return False
    if isinstance(table, np.ndarray):
        is_copied = isinstance(table, np.memmap) or dtype not in ("f4", "f8")
        return is_copied and table.size > BLOCK_CELLS
    return not sparse.issparse(table) and 0 not in table.shape


@dataclass(frozen=True, eq=False)
class Stored:
    """Some rows and columns of such an array. Indexing it reads nothing."""

    array: Any
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, array: Any, what: str) -> Self:
        if np.isnan(array.shape).any():
            raise ValueError(f"The shape of {what} is unknown. Call its compute_chunk_sizes().")
        return cls(array, *(np.arange(size, dtype=np.int32) for size in array.shape))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def dtype(self) -> np.dtype:
        return self.array.dtype

    def __getitem__(self, key: Any) -> Self:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self._is_dask:
            return np.asarray(_floats(self._lazy.compute()), dtype)
        at = _as_run(self.rows), _as_run(self.columns)
        is_mapped = isinstance(self.array, np.memmap) and self.dtype in ("f4", "f8")
        if is_mapped and not copy and all(isinstance(each, slice) for each in at):
            return np.asarray(self.array[at], dtype)
        cells = np.empty(self.shape, "f4" if self.dtype == "f4" else "f8")
        for places, block in self._blocks():
            cells[:, places] = block
        return np.asarray(cells, dtype)

    def map_columns(
        self, function: Callable[[np.ndarray], np.ndarray], size: int
    ) -> Iterator[tuple[Any, np.ndarray]]:
        """Yield the places of some columns and their results, until all are done.

        `function` turns whole columns into `size` rows of float32. For a Dask array it runs where
        the blocks are.
        """
        if not self._is_dask:
            yield from ((places, function(block)) for places, block in self._blocks())
            return
        lazy = self._lazy
        width = min(max(lazy.chunks[1]), max(4 * BLOCK_CELLS // len(self.rows), 1))
        if lazy.numblocks[0] > 1 or max(lazy.chunks[1]) > width:
            lazy = lazy.rechunk((-1, width))
        meta, ends = np.empty((0, 0), "f4"), np.cumsum([0, *lazy.chunks[1]])
        results = lazy.map_blocks(_apply, function, chunks=((size,), lazy.chunks[1]), meta=meta)
        step = max(len(ends) // _DASK_ROUNDS, _LEAST_ROUND)
        for first in range(0, len(ends) - 1, step):
            part = results.blocks[:, first : first + step].compute()
            yield slice(ends[first], ends[first] + part.shape[1]), part

    @property
    def _is_dask(self) -> bool:
        return hasattr(self.array, "numblocks")

    @property
    def _lazy(self) -> Any:
        return self.array[_as_run(self.rows)][:, _as_run(self.columns)]

    def _blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Whole columns, with their places. A chunk that holds none of them is not read."""
        top, bottom = int(self.rows.min()), int(self.rows.max()) + 1
        width = max(BLOCK_CELLS // (bottom - top), 1)
        chunks = getattr(self.array, "chunks", None)
        if isinstance(chunks, tuple) and isinstance(chunks[1], int) and chunks[1] <= 4 * width:
            is_scattered = len(self.columns) * chunks[1] < self.array.shape[1]
            width = chunks[1] * (1 if is_scattered else max(width // chunks[1], 1))
        rows = _as_run(self.rows - top)
        order = np.argsort(self.columns, kind="stable").astype(np.int32)
        for places in np.split(order, np.flatnonzero(np.diff(self.columns[order] // width)) + 1):
            columns = self.columns[places]
            block = np.asanyarray(self.array[top:bottom, int(columns[0]) : int(columns[-1]) + 1])
            yield places, _floats(block[:, _as_run(columns - columns[0])][rows])


def _as_run(positions: np.ndarray) -> slice | np.ndarray:
    is_run = (np.diff(positions) == 1).all()
    return slice(int(positions[0]), int(positions[-1]) + 1) if is_run else positions


def _floats(block: Any) -> np.ndarray:
    """A masked cell is a missing one."""
    block = block.toarray() if sparse.issparse(block) else block
    block = block.astype("f4" if block.dtype == "f4" else "f8", copy=False)
    return np.asarray(np.ma.filled(block, np.nan))


def _apply(block: Any, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return function(_floats(block))
