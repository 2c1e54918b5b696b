"""Arrays that are read a block at a time: memory-mapped, Zarr, HDF5, AnnData's or Dask ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from lindep import _core
from lindep._input import storage
from lindep._input.storage import Storage, Tile, as_run, rounds

# It is told the share of a pass that is done, and returns the share of max_time that is spent.
Tick: TypeAlias = Callable[[float], float]

_LEAST_ROWS = 256  # in a block of a prediction


def is_stored(table: Any) -> bool:
    """An array in memory counts too, if it is large and converting it would copy it whole."""
    dtype = getattr(table, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "biuf" or len(table.shape) != 2:
        return False
    if isinstance(table, np.ndarray):
        is_copied = isinstance(table, np.memmap) or dtype not in ("f4", "f8")
        return is_copied and table.size > storage.BLOCK_CELLS
    return not sparse.issparse(table) and 0 not in table.shape


def out_of_time() -> TimeoutError:
    return TimeoutError("max_time ran out while X was being read. Raise it, or use less of X.")


@dataclass(frozen=True, eq=False)
class Stored:
    """Some rows and columns of such an array. Indexing it reads nothing."""

    storage: Storage
    rows: np.ndarray
    columns: np.ndarray
    is_sparse: bool

    @classmethod
    def of(cls, array: Any, what: str) -> Self:
        if np.isnan(array.shape).any():
            raise ValueError(f"The shape of {what} is unknown. Call its compute_chunk_sizes().")
        rows, columns = (np.arange(size, dtype=np.int32) for size in array.shape)
        return cls(whole := Storage(array), rows, columns, whole.is_sparse)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def dtype(self) -> np.dtype:
        return self.storage.array.dtype

    @property
    def is_by_rows(self) -> bool:
        """Whether whole columns can be had only by reading the same chunks again and again."""
        height, width = self.storage.chunk
        is_large = self._height * width > 4 * storage.BLOCK_CELLS
        return is_large and height < self._height and width > 1

    def __getitem__(self, key: Any) -> Self:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        cells = replace(self, is_sparse=False).load()
        return np.array(cells, dtype, copy=copy or None)

    def load(self, tick: Tick = lambda done: 0) -> Any:
        """The cells as floats, dense or sparse."""
        array, at = self.storage.array, (as_run(self.rows), as_run(self.columns))
        is_mapped = isinstance(array, np.memmap) and self.dtype in ("f4", "f8")
        if is_mapped and all(isinstance(each, slice) for each in at):
            return np.asarray(array[at])
        if self.is_sparse:
            return assembled([*self.read(sparse.csr_array, tick)], self.shape)
        cells = np.empty(self.shape, "f4" if self.dtype == "f4" else "f8")
        for tile, block in self.read(floats, tick):
            rows, columns = as_run(tile.row_places), as_run(tile.column_places)
            are_lists = not isinstance(rows, slice) and not isinstance(columns, slice)
            cells[(tile.row_places[:, None] if are_lists else rows), columns] = block
        return cells

    def read(self, function: Callable[[Any], Any], tick: Tick) -> Iterator[tuple[Tile, Any]]:
        """Yield what `function` makes of each tile. Every chunk is read once."""
        tiles = [tile for band in self.bands() for tile in band]
        largest = max(len(tile.rows) * len(tile.columns) for tile in tiles)
        most = 0 if self.is_sparse else max(4 * storage.BLOCK_CELLS // largest, 1)
        for i, result in enumerate(self.storage.map_tiles(lambda _: function, tiles, most), 1):
            yield result
            if tick(i / len(tiles)) >= 1 and i < len(tiles):
                raise out_of_time()

    def bands(self) -> list[list[Tile]]:
        """Tiles of about a block's size that follow the chunks, with whole columns if they can."""
        whole = self.storage
        if self.is_sparse:
            return whole.tiles(self.rows, self.columns, whole.sparse_chunk)
        height, width = whole.chunk
        by_rows = self.is_by_rows
        is_scattered = whole.is_chunked and len(self.columns) * width < whole.shape[1]
        if not is_scattered:
            count = storage.BLOCK_CELLS // ((height if by_rows else self._height) * width)
            width = min(width * max(count, 1), whole.shape[1])
        height *= max(storage.BLOCK_CELLS // (height * width), 1)
        return whole.tiles(self.rows, self.columns, (height if by_rows else whole.shape[0], width))

    def rows_at_once(self, n_columns: int) -> int:
        """For predictions that read so many columns: whole chunks, unless those are too large."""
        if self.is_sparse:
            return max(self.storage.sparse_chunk[0], _LEAST_ROWS)
        height, width = self.storage.chunk
        wanted = max(storage.BLOCK_CELLS // n_columns, _LEAST_ROWS)
        most = max(16 * storage.BLOCK_CELLS, height * width) // n_columns
        return max(wanted // height * height, min(height, max(most, wanted)))

    def map_columns(
        self, function: Callable[[np.ndarray], np.ndarray], size: int
    ) -> Iterator[tuple[Any, np.ndarray]]:
        """Yield the places of some columns and their results, until all are done.

        `function` turns whole columns into `size` rows of float32. For a Dask array it runs where
        the blocks are. The array must not be stored by rows.
        """
        if not self.storage.is_dask:
            for tile, block in self.storage.map_tiles(lambda _: floats, self.bands()[0]):
                yield tile.column_places, function(block[as_run(np.argsort(tile.row_places))])
            return
        width = max(4 * storage.BLOCK_CELLS // len(self.rows), 1)
        lazy = self.storage.array[as_run(self.rows)][:, as_run(self.columns)]
        if self.storage.is_sparse:
            lazy = lazy.map_blocks(floats, meta=np.empty((0, 0), "f4"))
        if lazy.numblocks[0] > 1 or max(lazy.chunks[1]) > width:
            lazy = lazy.rechunk((-1, min(max(lazy.chunks[1]), width)))
        meta, ends = np.empty((0, 0), "f4"), np.cumsum([0, *lazy.chunks[1]])
        apply = partial(_apply, function)
        results = lazy.map_blocks(apply, chunks=((size,), lazy.chunks[1]), meta=meta, token="apply")
        for some in rounds(len(ends) - 1):
            yield slice(ends[some.start], ends[some.stop]), results.blocks[:, some].compute()

    @property
    def _height(self) -> int:
        return int(np.ptp(self.rows)) + 1


def assembled(blocks: list[tuple[Tile, Any]], shape: tuple[int, int]) -> sparse.csr_array:
    """One matrix from sparse tiles."""
    n_cells = sum(block.nnz for _, block in blocks)
    remedy = "Use fewer rows, or LFDMClassifier, which sums them as it reads."
    _core.require_memory(32.0 * n_cells, "Joining the blocks of sparse X", remedy)
    cells = [(tile, block.tocoo()) for tile, block in blocks]
    rows = np.concatenate([tile.row_places[own.row] for tile, own in cells])
    columns = np.concatenate([tile.column_places[own.col] for tile, own in cells])
    values = floats(np.concatenate([own.data for _, own in cells]))
    return sparse.csr_array((values, (rows, columns)), shape)


def floats(block: Any) -> np.ndarray:
    """A masked cell is a missing one."""
    block = block.toarray() if sparse.issparse(block) else block
    block = block.astype("f4" if block.dtype == "f4" else "f8", copy=False)
    return np.asarray(np.ma.filled(block, np.nan))


def _apply(function: Callable[[np.ndarray], np.ndarray], block: Any) -> np.ndarray:
    return function(floats(block))
