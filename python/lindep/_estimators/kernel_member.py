"""One of the core's members, as a fitted classifier."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin

from lindep._base.handle import Handle
from lindep._input.tables import Table, as_matrix, take_columns
from lindep._runtime.calls import control


@dataclass(frozen=True)
class KernelMember(ClassifierMixin):
    """It classifies by its view's columns or all the pooled views', or by the kept ones alone."""

    model: Handle
    index: int  # among all the model's members
    n_own: int  # the user's, which come first

    @property
    def classes_(self) -> np.ndarray:
        return self.model.classes

    @property
    def n_features_in_(self) -> int:
        return len(self._columns)

    @property
    def _columns(self) -> np.ndarray:
        view, _ = self.model.core.members[self.index]
        return self._pooled if view < 0 else list(self.model.layout.views.values())[view]

    @property
    def _pooled(self) -> np.ndarray:
        return self.model.columns if self.n_own else self.model.layout.used

    def predict_proba(self, X: Table) -> np.ndarray:
        own, at, kept = as_matrix(X, "X"), self._columns, self.model.columns
        read = np.flatnonzero(np.isin(at, kept))
        if own.shape[1] not in (len(at), len(read)):
            raise ValueError(f"X has {own.shape[1]} columns, but {self!r} reads {len(at)}.")
        # The other columns and members do not reach this one, so they can stay empty.
        own = sparse.coo_array(take_columns(own, read) if own.shape[1] == len(at) else own)
        places, shape = np.searchsorted(kept, at[read]), (own.shape[0], len(kept))
        whole = as_matrix(sparse.csr_array((own.data, (own.row, places[own.col])), shape), "X")
        logits = np.zeros((shape[0], self.n_own * len(self.classes_)))
        with control() as running:
            return self.model.core.source_probabilities(whole, logits, running)[:, self.index]

    def predict_log_proba(self, X: Table) -> np.ndarray:
        return np.log(self.predict_proba(X).clip(1e-300))

    def decision_function(self, X: Table) -> np.ndarray:
        logits = self.predict_log_proba(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict(self, X: Table) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def __repr__(self) -> str:
        return f"<{self.model.source_names[self.index]}>"
