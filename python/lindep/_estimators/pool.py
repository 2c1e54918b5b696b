"""The members behind ``estimators="auto"``: kernel ridge, fitted and run by the compiled core."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin

from lindep import _core
from lindep._input.folds import check_fold_count, make_folds
from lindep._input.tables import Table, as_matrix
from lindep._input.targets import Targets
from lindep._input.views import Layout
from lindep._runtime.calls import control, serial_blas


@dataclass(frozen=True)
class KernelPool:
    """The compiled pool, with the names of what it reads."""

    core: _core.Pool
    layout: Layout

    @classmethod
    def fit(
        cls,
        X: Any,
        layout: Layout,
        targets: Targets,
        cv: Any,
        random_state: Any,
        running: _core.Control,
    ) -> tuple["KernelPool", np.ndarray]:
        """Return the pool, and its (n, members, L) held-out probabilities."""
        groups: np.ndarray = np.empty(0)
        splits, has_pairs = [], targets.groups is not None and targets.groups.ndim == 2
        if (cv is None or isinstance(cv, Integral)) and not has_pairs:
            check_fold_count(cv)
            if targets.groups is not None:
                groups = np.unique(targets.groups, return_inverse=True)[1]
        elif not (splits := make_folds(cv, targets, random_state)):
            raise ValueError("cv holds out no rows.")
        elif len(splits) > 1 and not any(
            np.isin(targets.labels[test], targets.labels[train]).any() for train, test in splits
        ):
            warnings.warn(
                "Each fold of cv holds out only classes that it does not train on, so the pool "
                "leaves out each row in turn instead. Shuffle or stratify the folds.",
                stacklevel=2,
            )
            splits = []
        with serial_blas:
            core, held_out = _core.fit_pool(
                X,
                *targets.encoded,
                views=list(layout.used_views.values()),
                categorical=layout.categorical,
                groups=groups,
                splits=splits,
                control=running,
            )
        return cls(core, layout), held_out

    @property
    def views(self) -> list[str | None]:
        """The view that each member reads; None for a joint one."""
        names = list(self.layout.views)
        return [names[view] if view >= 0 else None for view, _, _ in self.core.members]

    @property
    def names(self) -> list[str]:
        return [
            f"{'all views' if view is None else view}: {kernel} kernel"
            for view, (_, kernel, _) in zip(self.views, self.core.members, strict=True)
        ]

    @property
    def temperatures(self) -> list[float]:
        return [temperature for _, _, temperature in self.core.members]

    def evaluate(self, X: Any, n_threads: int | None, *, joint_terms: bool = False) -> np.ndarray:
        with serial_blas, control(n_threads) as running:
            return self.core.evaluate(self.layout.matrix(X), running, joint_terms)

    def by_view(
        self, X: Any, terms: np.ndarray, factors: np.ndarray, n_threads: int | None
    ) -> np.ndarray:
        """Sum the members' (n, members, L) contributions by view.

        A joint member's logits are a sum over the views, which its (L,) `factors` multiply. What
        remains of its contribution, such as its offsets, goes to the views by their weights.
        """
        reads = np.array([view for view, _, _ in self.core.members])
        parts = self.evaluate(X, n_threads, joint_terms=True)
        shares = self.core.joint_weights * ~np.isnan(parts[:, 0, :, 0])
        shares /= shares.sum(axis=1, keepdims=True).clip(1e-300)
        parts = np.nan_to_num(parts - parts.mean(axis=3, keepdims=True))
        joint = np.einsum("nmvl,ml->nvl", parts, factors[reads < 0])
        rest = terms[:, reads < 0].sum(axis=1) - joint.sum(axis=1)
        own = (reads == np.arange(shares.shape[1])[:, None]) @ terms
        return own + joint + shares[:, :, None] * rest[:, None]


@dataclass(frozen=True)
class PoolMember(ClassifierMixin):
    """One member, as a fitted classifier of the columns that it reads."""

    pool: KernelPool
    index: int
    classes_: np.ndarray

    @property
    def n_features_in_(self) -> int:
        return len(self._columns)

    @property
    def _columns(self) -> np.ndarray:
        layout, view = self.pool.layout, self.pool.views[self.index]
        return np.arange(len(layout.used)) if view is None else layout.used_views[view]

    def predict_proba(self, X: Table) -> np.ndarray:
        own, at = as_matrix(X, "X"), self._columns
        if own.shape[1] != len(at):
            raise ValueError(f"X has {own.shape[1]} columns, but {self!r} reads {len(at)}.")
        # The other views' columns do not reach this member, so they can stay empty.
        own, shape = sparse.coo_array(own), (own.shape[0], len(self.pool.layout.used))
        whole = as_matrix(sparse.csr_array((own.data, (own.row, at[own.col])), shape), "X")
        with serial_blas, control() as running:
            return self.pool.core.evaluate(whole, running)[:, self.index]

    def predict_log_proba(self, X: Table) -> np.ndarray:
        return np.log(self.predict_proba(X).clip(1e-300))

    def decision_function(self, X: Table) -> np.ndarray:
        logits = self.predict_log_proba(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict(self, X: Table) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def __repr__(self) -> str:
        return f"<{self.pool.names[self.index]}>"
