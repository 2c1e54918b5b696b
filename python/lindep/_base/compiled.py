"""What the estimators share that hold a model of the compiled core."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lindep._base.handle import Handle
from lindep._input.tables import Table
from lindep._input.views import Layout, LayoutMixin
from lindep._runtime.calls import control

# The matrix that the core reads, and the logits of any of the user's own members.
Block: TypeAlias = tuple[Table, np.ndarray | None]


class Compiled(BaseEstimator):
    """Its fitted attributes are read from one handle, ``model_``."""

    model_: Handle
    n_threads: int | None

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments under their own names, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes

    def _blocks(self, X: Any) -> Iterable[Block]:
        """Check X, and return its rows in one block or more."""
        raise NotImplementedError

    def _call(self, method: str, X: Any, *settings: float) -> Any:
        """Run one of the core's methods on X."""
        check_is_fitted(self)
        parts, first = [], 0
        for matrix, logits in self._blocks(X):
            where = f"Counting from row {first}: " if first else ""
            with control(self.n_threads, where=where) as running:
                parts.append(getattr(self.model_.core, method)(matrix, logits, running, *settings))
            first += matrix.shape[0]
        if len(parts) > 1 and isinstance(parts[0], tuple):
            return tuple(map(np.concatenate, zip(*parts, strict=True)))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


class OnFeatures(LayoutMixin, Compiled):
    """One whose model reads features."""

    @property
    def layout_(self) -> Layout:  # type: ignore[override]
        return self.model_.layout

    def _blocks(self, X: Any) -> Iterable[Block]:
        features, columns = self.model_.read(X)
        is_cheap = features.whole is not None or self.model_.core.has_votes
        for block in features.blocks(len(columns)) if features.is_stored else [features]:
            if is_cheap and block.is_sparse and block.layout is self.layout_:
                yield block.all_columns(), None  # The core skips the columns that it dropped.
            else:
                yield block.matrix(columns), None

    def _spread(self, values: np.ndarray, axis: int) -> np.ndarray:
        """Values for the kept columns, among zeros for the other columns of the views."""
        used, kept = self.layout_.used, self.model_.columns
        if len(kept) == len(used):
            return values
        spread = np.zeros((*values.shape[:axis], len(used), *values.shape[axis + 1 :]))
        np.moveaxis(spread, axis, 0)[np.searchsorted(used, kept)] = np.moveaxis(values, axis, 0)
        return spread

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags


class Selecting(OnFeatures):
    """One with the parameter ``max_features``."""

    max_features: int | str | None

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Return a mask of the columns that prediction reads, or their positions."""
        check_is_fitted(self)
        if indices:
            return np.unique(self._columns_read())
        support = np.zeros(self.n_features_in_, bool)
        support[self._columns_read()] = True
        return support

    def _columns_read(self) -> np.ndarray:
        return self.model_.columns
