"""Release 0.1.0's LCDMClassifier divided its scores by the class totals, outside its model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lindep import _core


@dataclass(frozen=True)
class PriorDividingModel:
    """A model of the compiled core, behind that division."""

    model: _core.Model
    class_totals: np.ndarray

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # unpickling looks for special methods before there is a model
            raise AttributeError(name)
        found = getattr(self.model, name)
        return (lambda X, running: found(self._divided(X), running)) if callable(found) else found

    def _divided(self, X: np.ndarray) -> np.ndarray:
        odds = X.reshape(len(X), -1, len(self.class_totals)) / self.class_totals
        return (odds / odds.sum(axis=2, keepdims=True)).reshape(X.shape)
