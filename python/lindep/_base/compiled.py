"""What the estimators share that hold a model of the compiled core."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lindep._base.handle import Handle
from lindep._input.features import Features
from lindep._input.tables import Table
from lindep._input.views import Layout, LayoutMixin
from lindep._runtime.calls import control, serial_blas

# The matrix that the core reads, and the logits of any of the user's own members.
Block: TypeAlias = tuple[Table, np.ndarray | None]


class Compiled(BaseEstimator):
    """Its fitted attributes are read from one handle, ``model_``."""

    model_: Handle
    n_threads: int | None
    _calls_blas = False  # when it predicts

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments under their own names, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes

    def _blocks(self, X: Any) -> Iterable[Block]:
        """Check X, and return its rows in one block or more."""
        raise NotImplementedError

    def _call(self, method: str, X: Any) -> Any:
        """Run one of the core's methods on X."""
        check_is_fitted(self)
        parts, first = [], 0
        for matrix, logits in self._blocks(X):
            where = f"Counting from row {first}: " if first else ""
            with (
                serial_blas if self._calls_blas else nullcontext(),
                control(self.n_threads, where=where) as running,
            ):
                parts.append(getattr(self.model_.core, method)(matrix, logits, running))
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
        return [(Features.like(X, self.layout_).matrix(self.model_.columns), None)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
