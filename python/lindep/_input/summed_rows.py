"""Sparse input of too many rows for LFDM to hold: a sample of them, and the sums of the others.

The votes are counts, so all the rows can add to them. The LP and the calibration need single rows,
and see only the sample. One pass finds the rows' lengths, and a second takes the sample and sums.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from lindep import _core
from lindep._input.features import Features
from lindep._input.storage import Tile
from lindep._input.stored import Stored, Tick, assembled, out_of_time
from lindep._input.targets import Targets

MOST_CELLS = 1 << 22  # that are filled, in the sample
_LEAST_ROWS = 1000  # A smaller sample could not calibrate the votes.
_LEAST_OF_CLASS = 20
_LEAST_GROUPS = 20


@dataclass(frozen=True)
class SummedRows:
    matrix: sparse.csr_array  # The sample's rows, and then a row of sums for each class.
    rows: np.ndarray  # The sample's, ascending.
    targets: Targets  # Of all the rows. Only the sample has weights, whose largest is 1.
    n_summed: int
    n_unread: int  # for lack of time

    @cached_property
    def own_targets(self) -> Targets:
        """Those of the matrix's rows. The sums have no weight."""
        n = self.targets.n_classes
        own = self.targets.take(np.r_[self.rows, self.rows[:1].repeat(n)])
        own.weights[-n:] = 0
        return own

    def by_row(self, lines: np.ndarray) -> np.ndarray:
        """From a line for each row of the matrix, if there are any, to one for each of X."""
        spread = np.full((len(self.targets.labels) if len(lines) else 0, lines.shape[1]), np.nan)
        spread[self.rows[: len(lines)]] = lines[: len(self.rows)]
        return spread


class SparseTable:
    """One of X's sparse tables, with the number of filled cells in each row and view."""

    def __init__(self, table: Stored, view_of: np.ndarray, tick: Tick) -> None:
        self.table, self.view_of = table, view_of
        self.lengths = np.zeros((table.shape[0], view_of.max() + 1), np.int32)
        self.is_read = np.zeros(table.shape[0], bool)
        for tile, own in self._pass(lambda tile: partial(_lengths, self._views(tile)), tick, 0.3):
            self.lengths[tile.row_places, : own.shape[1]] += own

    def sum(self, targets: Targets, in_sample: np.ndarray, tick: Tick) -> tuple[Any, Any]:
        """All the rows, of which only the sample's have cells; and the sums of the others."""

        def task(tile: Tile) -> Callable[[Any], Any]:
            at = tile.row_places
            weights = targets.weights[at] * ~in_sample[at]
            masses = _core.cell_mass(weights[:, None], self.lengths[at])
            own = targets.labels[at], targets.n_classes, in_sample[at]
            return partial(_sample_and_sums, self._views(tile), masses, *own)

        shape = targets.n_classes, self.table.shape[1]
        blocks, sums = [], [sparse.csr_array(shape)]
        for tile, (block, own) in self._pass(task, tick, 0.75):
            sampled = tile.row_places[in_sample[tile.row_places]]
            blocks.append((Tile(tile.rows, tile.columns, sampled, tile.column_places), block))
            sums.append(
                sparse.csr_array((own.data, tile.column_places[own.indices], own.indptr), shape)
            )
            while len(sums) > 1 and 2 * sums[-1].nnz >= sums[-2].nnz:  # No sum is copied often.
                sums.append(sums.pop() + sums.pop())
        return assembled(blocks, self.table.shape), sum(sums[1:], sums[0])

    def _views(self, tile: Tile) -> np.ndarray | None:
        return self.view_of[tile.column_places] if self.lengths.shape[1] > 1 else None

    def _pass(self, task: Callable[[Tile], Any], tick: Tick, share: float) -> Iterator[Any]:
        """Over the rows of any earlier pass, in a shuffled order, until that share of max_time."""
        is_first = not self.is_read.any()
        bands = [x for x in self.table.bands() if is_first or self.is_read[x[0].row_places[0]]]
        order = np.random.default_rng(0).permutation(len(bands))
        tiles = [tile for b in order for tile in bands[b]]
        self.is_read[:] = False
        for i, (tile, result) in enumerate(self.table.storage.map_tiles(task, tiles), 1):
            yield tile, result
            spent = tick(i / len(tiles))
            if i % len(bands[0]) == 0:
                self.is_read[tile.row_places] = True
                if spent >= share:
                    return
            elif spent >= 1:
                return


def sparse_tables(features: Features, tick: Tick) -> dict[str | None, SparseTable]:
    """By the view's name, or None for the whole of X."""
    found = {}
    for name, table in features.by_name.items():
        table = Stored.of(table, "X") if sparse.issparse(table) else table
        if isinstance(table, Stored) and table.is_sparse:
            view_of = np.zeros(table.shape[1], np.int32)
            if name is None:  # A column belongs to the first view that has it.
                view_of += len(features.layout.views)
                for v, columns in reversed([*enumerate(features.layout.views.values())]):
                    view_of[columns] = v
            found[name] = SparseTable(table, view_of, tick)
    return found


def mean_length(tables: dict[str | None, SparseTable]) -> float:
    return sum(x.lengths.sum(dtype=float) / max(x.is_read.sum(), 1) for x in tables.values())


def can_be_summed(tables: dict[str | None, SparseTable]) -> bool:
    length, width = mean_length(tables), sum(x.table.shape[1] for x in tables.values())
    return length <= min(_core.sparse_fill * width, 4 * MOST_CELLS / _LEAST_ROWS)


def sum_rows(
    features: Features, tables: dict[str | None, SparseTable], targets: Targets, tick: Tick
) -> SummedRows:
    def of_rows_read() -> np.ndarray:
        weights = targets.weights * np.all([x.is_read for x in tables.values()], axis=0)
        if not np.bincount(targets.labels, weights, targets.n_classes).all():
            raise out_of_time()
        return weights

    size = max(int(MOST_CELLS / max(mean_length(tables), 1)), _LEAST_ROWS)
    in_sample, weights = _sample(replace(targets, weights=of_rows_read()), size)
    parts = {
        x: table.sum(replace(targets, weights=weights), in_sample, tick)
        for x, table in tables.items()
    }
    weights *= (is_read := of_rows_read() > 0)
    rows = np.flatnonzero(in_sample & is_read)

    # The sample's classes get their true totals. A class's sums must be on the same scale.
    own = np.bincount(targets.labels[rows], weights[rows], targets.n_classes)
    if not own.all():
        raise out_of_time()
    factors = targets.class_totals / own
    factors /= np.max(factors[targets.labels[rows]] * weights[rows])
    some = features.with_tables({name: cells for name, (cells, _) in parts.items()}).take(rows)
    sums = [
        parts[name][1] if name in parts else sparse.csr_array((targets.n_classes, table.shape[1]))
        for name, table in features.by_name.items()
    ]
    scaled = sparse.diags_array(factors) @ sparse.hstack(sums, "csr")
    matrix = sparse.vstack([some.all_columns(), scaled], "csr")
    matrix.sum_duplicates()
    return SummedRows(
        matrix,
        rows,
        replace(targets, weights=weights * in_sample * factors[targets.labels]),
        int(np.count_nonzero(weights)) - len(rows),
        int(np.count_nonzero(targets.weights[~is_read])),
    )


def _sample(targets: Targets, size: int) -> tuple[np.ndarray, np.ndarray]:
    """About so many rows, by class and by whole groups; and the weights of all that may count.

    The other rows of a sampled group may not, or they would vouch for the sample's.
    """
    rng, n_rows = np.random.default_rng(0), len(targets.labels)
    if targets.groups is not None and targets.groups.ndim > 1:
        raise ValueError("Pairs as groups need all the rows at once. Load X into memory.")
    groups = np.arange(n_rows) if targets.groups is None else targets.groups
    groups = np.unique(groups, return_inverse=True)[1]
    order = rng.permutation(np.flatnonzero(targets.weights))
    order = order[np.argsort(rng.permutation(groups.max() + 1)[groups[order]], kind="stable")]
    order = order[_ranks(groups[order]) < size / min(_LEAST_GROUPS, groups.max() + 1)]
    counts = np.bincount(targets.labels, targets.weights > 0)
    wanted = np.maximum(counts * size / counts.sum(), _LEAST_OF_CLASS)
    in_sample = np.zeros(n_rows, bool)
    in_sample[order[_ranks(targets.labels[order]) < wanted[targets.labels[order]]]] = True
    return in_sample, targets.weights * (in_sample | ~np.isin(groups, groups[in_sample]))


def _ranks(values: np.ndarray) -> np.ndarray:
    """How often each value has occurred before."""
    order, ranks = np.argsort(values, kind="stable"), np.empty(len(values), int)
    ranks[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return ranks


def _filled(views: np.ndarray | None, block: sparse.csr_array) -> tuple[Any, Any, Any]:
    """Each filled cell's row, column and view."""
    if np.isinf(block.data).any():
        raise ValueError("X contains infinity.")
    block.sum_duplicates()
    cells = block.tocoo()
    is_filled = (cells.data != 0) & ~np.isnan(cells.data)
    rows, columns = cells.row[is_filled], cells.col[is_filled]
    return rows, columns, 0 if views is None else views[columns]


def _lengths(views: np.ndarray | None, block: sparse.csr_array) -> np.ndarray:
    rows, _, own = _filled(views, block)
    n_views = 1 if views is None else views.max() + 1
    return np.bincount(rows * n_views + own, minlength=block.shape[0] * n_views).reshape(
        -1, n_views
    )


def _sample_and_sums(
    views: np.ndarray | None,
    masses: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    in_sample: np.ndarray,
    block: sparse.csr_array,
) -> tuple[sparse.csr_array, sparse.csr_array]:
    rows, columns, own = _filled(views, block)
    cells = sparse.csr_array((masses[rows, own], (rows, columns)), block.shape)
    by_class = sparse.eye_array(n_classes, format="csc")[:, labels].tocsr()
    return block[np.flatnonzero(in_sample)], (by_class @ cells).sorted_indices()
