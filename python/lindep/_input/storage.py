"""An array that is not in memory: how it is cut into chunks, and how those are read."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

BLOCK_CELLS = 1 << 22
_PAGE_CELLS = 1024  # A file that is not chunked is still read by pages.


class Tile(NamedTuple):
    """Some cells within neighbouring chunks: their ascending rows and columns, and their places."""

    rows: np.ndarray
    columns: np.ndarray
    row_places: np.ndarray
    column_places: np.ndarray


class _Compressed:
    """AnnData's backed sparse matrix. Some releases cannot slice it beside a newer SciPy."""

    def __init__(self, backed: Any) -> None:
        self.shape, self.dtype, self.format = backed.shape, backed.dtype, backed.format
        self._group = backed.group

    def __getitem__(self, key: tuple[slice, slice]) -> sparse.sparray:
        axis = int(self.format == "csc")
        first, end, _ = key[axis].indices(self.shape[axis])
        starts = self._group["indptr"][first : end + 1]
        cells = (self._group[name][starts[0] : starts[-1]] for name in ("data", "indices"))
        shape = end - first, self.shape[1 - axis]
        lines = sparse.csr_array((*cells, starts - starts[0]), shape)[:, key[1 - axis]]
        return lines.T if axis else lines


class Storage:
    def __init__(self, array: Any) -> None:
        self.array: Any = _Compressed(array) if hasattr(array, "group") else array
        self.shape = array.shape
        self.is_dask = hasattr(array, "numblocks")
        self.is_chunked = isinstance(getattr(array, "chunks", None), tuple)

    @cached_property
    def is_sparse(self) -> bool:
        if self.is_dask:
            from dask.array.utils import meta_from_array

            return sparse.issparse(meta_from_array(self.array))
        return not self.is_chunked and sparse.issparse(self.array[:1, :1])

    @cached_property
    def chunk(self) -> tuple[int, int]:
        """The largest chunk's shape, or the least that is worth reading at once."""
        (n_rows, n_columns), array = self.shape, self.array
        if self.is_chunked:
            height, width = (int(np.max(sizes)) for sizes in array.chunks)
            return min(height, n_rows), min(width, n_columns)
        if self.is_sparse:
            return (n_rows, 1) if getattr(array, "format", "") == "csc" else (1, n_columns)
        is_paged = (
            array.flags.c_contiguous if isinstance(array, np.memmap) else hasattr(array, "id")
        )
        return 1, min(_PAGE_CELLS, n_columns) if is_paged else 1

    @cached_property
    def sparse_chunk(self) -> tuple[int, int]:
        """A shape that has about a block's worth of filled cells, going by the first lines."""
        if self.is_dask:
            return self.chunk
        height, width = self.chunk
        first = self.array[: 64 * height, : 64 * width]
        count = 64 * max(BLOCK_CELLS // (4 * first.nnz + 1024), 1)
        return min(count * height, self.shape[0]), min(count * width, self.shape[1])

    def tiles(
        self, rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]
    ) -> list[list[Tile]]:
        """Bands of tiles of that shape, or of Dask's chunks. None is without cells."""
        parts = []
        for axis, positions in enumerate([rows, columns]):
            order = np.argsort(positions, kind="stable").astype(np.int32)
            ascending = positions if (np.diff(positions) >= 0).all() else positions[order]
            edges = self._edges(axis) if self.is_dask else range(0, self.shape[axis], shape[axis])
            cuts = np.unique(np.searchsorted(ascending, [*edges, self.shape[axis]]))
            parts.append([(ascending[a:b], order[a:b]) for a, b in pairwise(cuts)])
        return [[Tile(i, j, at_i, at_j) for j, at_j in parts[1]] for i, at_i in parts[0]]

    def map_tiles(
        self, task: Callable[[Tile], Callable[[Any], Any]], tiles: Sequence[Tile], most: int = 0
    ) -> Iterator[tuple[Tile, Any]]:
        """Yield what `task(tile)` makes of each tile's cells.

        For a Dask array that runs where the blocks are, on at most `most` tiles at once.
        """
        if not self.is_dask:
            for tile in tiles:
                (top, bottom), (left, right) = (map(int, at[[0, -1]]) for at in tile[:2])
                block = self.array[top : bottom + 1, left : right + 1]
                yield (
                    tile,
                    _pick(block, as_run(tile.rows - top), as_run(tile.columns - left), task(tile)),
                )
            return
        from dask import compute, delayed

        edges = self._edges(0), self._edges(1)

        def lazy(tile: Tile) -> Any:
            i, j = (int(np.searchsorted(edges[k], tile[k][0], "right")) - 1 for k in (0, 1))
            picks = as_run(tile.rows - edges[0][i]), as_run(tile.columns - edges[1][j])
            return delayed(_pick)(self._blocks[i, j], *picks, task(tile))

        for some in rounds(len(tiles), most):
            yield from zip(tiles[some], compute(*map(lazy, tiles[some])), strict=True)

    def _edges(self, axis: int) -> np.ndarray:
        return np.cumsum([0, *self.array.chunks[axis][:-1]])

    @cached_property
    def _blocks(self) -> np.ndarray:
        return self.array.to_delayed()


def rounds(n_tasks: int, most: int = 0) -> Iterator[slice]:
    """Tasks to run together, between which a fit can report its progress or stop.

    A round doubles for as long as it is short, or the workers take hardly longer for it.
    """
    first, size, before = 0, 1, np.inf
    while first < n_tasks:
        started = monotonic()
        yield slice(first, min(first + size, n_tasks))
        first, seconds = first + size, monotonic() - started
        grows = seconds < max(0.5, 1.4 * before)
        size, before = (min(2 * size, most or n_tasks), seconds) if grows else (size, 0)


def as_run(positions: np.ndarray) -> slice | np.ndarray:
    is_run = (np.diff(positions) == 1).all()
    return slice(int(positions[0]), int(positions[-1]) + 1) if is_run else positions


def _pick(block: Any, rows: Any, columns: Any, function: Callable[[Any], Any]) -> Any:
    block = sparse.csr_array(block) if sparse.issparse(block) else np.asanyarray(block)
    return function(block[:, columns][rows])
