"""Input that has only the columns that a model kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from lindep._input.tables import is_lazy
from lindep._input.views import Layout, by_name, indices_among, is_views


@dataclass(frozen=True)
class Panel:
    layout: Layout  # of the kept columns alone, and of the views that have any
    all_views: list[str]
    kept: np.ndarray

    @classmethod
    def of(cls, whole: Layout, kept: np.ndarray) -> Self:
        places = partial(indices_among, columns=kept)

        def moved(by_column: Mapping[int, Any] | None) -> dict[int, Any]:
            if not by_column:
                return {}
            return {i: by_column[int(kept[i])] for i in places(np.array([*by_column])).tolist()}

        def named(names: list[str] | None) -> list[str] | None:
            return names and [names[j] for j in kept]

        layout = Layout(
            len(kept),
            {name: at for name, span in whole.spans.items() if len(at := places(span))},
            named(whole.feature_names),
            moved(whole.levels),
            moved(whole.times),
            moved(whole.date_orders),
        )
        # Fill its cache: two views may share a header, though only one kept that column.
        vars(layout)["headers"] = named(whole.headers)
        return cls(layout, list(whole.spans), kept)

    def find(self, X: Any) -> Any:
        """X, without the views that were dropped whole. None if it has not the panel's widths."""
        if not is_views(X):
            return self._by_number(X) if _width(X) == self.layout.n_features else None
        given, views = by_name(X), self.layout.views
        own = {name: x for name, x in given.items() if name in views or name not in self.all_views}
        widths = (_width(x) == len(views.get(name, ())) for name, x in own.items() if x is not None)
        return own if all(widths) and any(x is not None for x in own.values()) else None

    def _by_number(self, X: Any) -> Any:
        """A pandas frame whose labels are the kept columns' numbers may have them in any order."""
        labels: Any = getattr(X, "columns", ())
        is_numbered = getattr(labels, "inferred_type", None) == "integer"
        return X[self.kept] if is_numbered and np.array_equal(np.sort(labels), self.kept) else X


def _width(table: Any) -> int | None:
    if isinstance(table, list | tuple):
        table = np.array(table[:1], dtype=object)
    elif not isinstance(table, np.ndarray) and is_lazy(table):
        return len(nw.from_native(table).collect_schema())
    return table.shape[1] if len(getattr(table, "shape", ())) == 2 else None
