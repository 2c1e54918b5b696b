"""Training input that the core does not get whole: it asks for statistics, then for columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lindep import _core
from lindep._input import storage, summed_rows
from lindep._input.features import Features
from lindep._input.spill import spilled
from lindep._input.stored import Stored, Tick, out_of_time
from lindep._input.summed_rows import SparseTable
from lindep._input.tables import Table


def with_sparse_read(
    features: Features, tick: Tick, may_sum: bool = False
) -> tuple[Features, dict[str | None, SparseTable]]:
    """Load the sparse tables that are stored. If they are large, return them to be summed instead.

    Large ones with many filled cells, or very long rows, are read by columns as dense ones are.
    """
    stored = {x: y for x, y in features.by_name.items() if isinstance(y, Stored) and y.is_sparse}
    if not stored:
        return features, {}
    tables = summed_rows.sparse_tables(features, tick)
    is_large = summed_rows.mean_length(tables) * features.n_rows > 2 * summed_rows.MOST_CELLS
    if is_large and not summed_rows.can_be_summed(tables):
        return features.with_tables({x: replace(y, is_sparse=False) for x, y in stored.items()}), {}
    if is_large and may_sum:
        return features, tables
    return features.with_tables({name: table.load(tick) for name, table in stored.items()}), {}


def offered(
    features: Features, views: Collection[str] | None = None
) -> tuple["Table | ColumnStore", np.ndarray]:
    """The matrix of some views, and its columns. None are listed if it is all of sparse X."""
    if features.is_sparse and (views is None or len(views) == len(features.layout.spans)):
        return features.all_columns(), np.empty(0, int)
    columns = features.layout.columns_of(views)
    stored = features.is_stored and len(columns)
    return ColumnStore(features, columns) if stored else features.matrix(columns), columns


@dataclass
class ColumnStore:
    features: Features
    columns: np.ndarray
    is_measured: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.features.n_rows, len(self.columns)

    def measure(self, screens: Sequence[Any], tick: Tick) -> np.ndarray:
        """Four statistics for each column and each screen, which is a set of labelled rows.

        A fit can do without all but the first call. So later ones leave NaN once time is out.
        """
        copied = 0.0 if self.is_measured else self._copy_tables(lambda done: tick(done / 2))
        measure, size = partial(_measure, screens), 4 * len(screens)
        statistics, done = np.full((len(screens), len(self.columns), 4), np.nan, "f4"), 0
        for _, table, at in self.features.parts(self.columns):
            places = np.searchsorted(self.columns, at).astype(np.int32)
            if isinstance(table, Stored):
                results = table.map_columns(measure, size)
            else:
                places = np.sort(places)
                results = iter([(slice(None), measure(self.take(places)))])
            for some, values in results:
                statistics[:, places[some]] = values.reshape(len(screens), 4, -1).mT
                done += values.shape[1]
                share = copied + (1 - copied) * done / len(self.columns)
                if tick(share) >= 1 and done < len(self.columns):
                    if self.is_measured:
                        return statistics
                    raise out_of_time()
        self.is_measured = True
        return statistics

    def take(self, places: np.ndarray) -> Table:
        return self.features.matrix(self.columns[places])

    def _copy_tables(self, tick: Tick) -> float:
        """Those whose chunks would be read many times. Returns that work's share of the pass."""
        copies = {}
        for name, table in self.features.by_name.items():
            if not isinstance(table, Stored):
                continue
            if table.storage.is_chunked and np.prod(table.shape) <= 4 * storage.BLOCK_CELLS:
                copies[name] = table.load(tick)
            elif table.is_by_rows:
                copies[name] = spilled(table, tick)
        self.features = self.features.with_tables(copies)
        return 0.5 * bool(copies)


def _measure(screens: Sequence[Any], block: Table) -> np.ndarray:
    return np.vstack([_core.measure(block, *screen).T for screen in screens])
