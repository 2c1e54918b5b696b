"""Training input that the core does not get whole: it asks for statistics, then for columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lindep import _core
from lindep._input.features import Features
from lindep._input.stored import Stored
from lindep._input.tables import Table


def offered(
    features: Features, views: Collection[str] | None = None
) -> tuple["Table | ColumnStore", np.ndarray]:
    """The matrix of some views, and its columns. None are listed if it is all of sparse X."""
    if features.is_sparse and (views is None or len(views) == len(features.layout.spans)):
        return features.all_columns(), np.empty(0, int)
    columns = features.layout.columns_of(views)
    stored = features.is_stored and len(columns)
    return ColumnStore(features, columns) if stored else features.matrix(columns), columns


@dataclass(frozen=True)
class ColumnStore:
    features: Features
    columns: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.features.n_rows, len(self.columns)

    def measure(self, screens: Sequence[Any], progress: Callable[[float], None]) -> np.ndarray:
        """Four statistics for each column and each screen, which is a set of labelled rows."""
        measure, size = partial(_measure, screens), 4 * len(screens)
        statistics, done = np.empty((len(screens), len(self.columns), 4), "f4"), 0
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
                progress(done / len(self.columns))
        return statistics

    def take(self, places: np.ndarray) -> Table:
        return self.features.matrix(self.columns[places])


def _measure(screens: Sequence[Any], block: Table) -> np.ndarray:
    return np.vstack([_core.measure(block, *screen).T for screen in screens])
