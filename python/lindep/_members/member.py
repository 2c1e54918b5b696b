"""One source of ViewScores: any classifier with scikit-learn's methods, made to give logits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from lindep._input.features import Features
from lindep._input.items import Items, count_gaps
from lindep._input.tables import Table, as_matrix, column, is_frame, take_columns, take_rows
from lindep._input.targets import Targets
from lindep._members.routing import fit_to
from lindep._members.wrappers import is_pairwise, parts, scores_pairs, takes_vectors

# Added to probabilities before the logarithm, as trees and neighbours give exact zeros.
SMOOTHING = 1e-3


@dataclass(frozen=True)
class Member:
    name: str
    view: str | None  # None only in release 0.1.0's pickles, for one that reads every view
    estimator: Any
    rows: np.ndarray | None = None  # those it was fitted on; None if they held under two classes
    labels: np.ndarray | None = None  # what its classes stand for, if it was fitted on 0, 1, 2, ...

    @property
    def frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    @property
    def pairwise(self) -> bool:
        return is_pairwise(self.estimator)

    @property
    def classes(self) -> list[Any]:
        """The label of each of its scores."""
        return np.asarray(self.estimator.classes_ if self.labels is None else self.labels).tolist()

    def table(self, features: Features) -> Table:
        """Its view. Only a numeric matrix is cast."""
        table = features.view(str(self.view))
        if isinstance(table, Items) or is_frame(table) or table.dtype.kind in "OTUmM":
            return table
        return as_matrix(table, f"view {self.view!r}").astype(float, copy=False)

    def fit(self, table: Table, targets: Targets, rows: np.ndarray) -> "Member":
        """Fit a copy on those of `rows` that have the view; on complete ones if it refuses NaN."""
        if self.frozen:
            return replace(self, rows=rows)
        if self.pairwise and table.shape[0] != table.shape[1]:
            raise ValueError(f"A precomputed kernel or distance must be square; got {table.shape}.")
        missing = count_gaps(table)
        rows = rows[missing[rows] < table.shape[1]]
        try:
            return self._fit(table, targets, rows)
        except (TypeError, ValueError):
            if self.pairwise or not missing[rows].any():
                raise
            return self._fit(table, targets, rows[missing[rows] == 0])

    def _fit(self, table: Table, targets: Targets, rows: np.ndarray) -> "Member":
        """Fit on the labels as given or, if that fails, as XGBoost does, on their ranks."""
        targets = targets.take(rows)
        present, ranks = np.unique(targets.labels, return_inverse=True)
        if len(present) < 2:
            return self
        labels = targets.classes[present]
        try:
            return self._fit_copy(table, rows, targets)
        except Exception as error:
            are_ranks = labels.dtype.kind in "iu" and labels.tolist() == list(range(len(labels)))
            if are_ranks or _weighs_classes(self.estimator):
                raise
            ranked = replace(targets, classes=np.arange(len(labels)), labels=ranks)
            try:
                return replace(self._fit_copy(table, rows, ranked), labels=labels)
            except Exception:
                raise error from error.__cause__

    def _fit_copy(self, table: Table, rows: np.ndarray, targets: Targets) -> "Member":
        own = take_rows(table, rows)
        X = self._input(take_columns(own, rows) if self.pairwise else own)
        fitted = fit_to(clone(self.estimator), X, targets)
        labels = None if hasattr(fitted, "classes_") else targets.classes[np.unique(targets.labels)]
        return replace(self, estimator=fitted, rows=rows, labels=labels)

    def _input(self, table: Table) -> Any:
        """The view as it was given, except that a text vectoriser gets a column's cells."""
        if isinstance(table, Items):
            return table.given
        return column(table, 0) if table.shape[1] == 1 and takes_vectors(self.estimator) else table

    def logits(self, table: Table, classes: np.ndarray) -> np.ndarray:
        """(n, L) logits, with NaN for each class that it has not seen.

        A row is all NaN if it lacks the view, or has gaps that the classifier cannot take.
        """
        if self.pairwise and self.rows is not None:
            table = take_columns(table, self.rows)
        missing = count_gaps(table)
        try:
            return self._logits(table, classes, missing < table.shape[1])
        except (TypeError, ValueError):
            if not missing.any():
                raise
            return self._logits(table, classes, missing == 0)

    def _logits(self, table: Table, classes: np.ndarray, present: np.ndarray) -> np.ndarray:
        logits = np.full((len(present), len(classes)), np.nan)
        if self.rows is None:
            logits[present] = 0
        elif present.any():
            rows = take_rows(table, np.flatnonzero(present))  # a copy, which it may overwrite
            own = _respond(self.estimator, self._input(rows))
            if own.shape != (expected := (rows.shape[0], len(self.classes))):
                raise ValueError(
                    f"It gave scores of shape {own.shape} for {expected[0]} rows and "
                    f"{expected[1]} classes."
                )
            own[np.isnan(own).any(axis=1)] = np.nan
            place = {label: i for i, label in enumerate(self.classes)}
            columns = [place.get(label, -1) for label in classes.tolist()]
            logits[present] = np.column_stack([own, self._unseen(own)])[:, columns]
        return logits

    def _unseen(self, own: np.ndarray) -> np.ndarray:
        """Each row's logit for a class that it has not seen. Release 0.1.0's members differ."""
        return np.full(len(own), np.nan)


def listed(estimators: Any) -> list[Any]:
    """One estimator or several, as a list."""
    return list(estimators) if isinstance(estimators, list | tuple) else [estimators]


def _weighs_classes(estimator: Any) -> bool:
    """Whether a parameter names labels, and so would mean something else for their ranks."""
    return any(
        "class_weight" in key and isinstance(value, Mapping)
        for part in parts(estimator)
        for key, value in part.get_params(deep=False).items()
    )


def _respond(estimator: Any, X: Any) -> np.ndarray:
    """Logits in the order of the estimator's own classes."""
    if hasattr(estimator, "decision_function"):
        decisions = np.asarray(estimator.decision_function(X), dtype=float)
        if decisions.ndim == 1:
            decisions = np.column_stack([-decisions, decisions]) / 2
        elif scores_pairs(estimator):
            raise ValueError('It scores pairs of classes: set decision_function_shape="ovr".')
        return np.where(np.isinf(decisions), np.sign(decisions) * 700, decisions)  # exp's range
    if hasattr(estimator, "predict_proba"):
        probabilities = np.asarray(estimator.predict_proba(X), dtype=float)
    else:
        probabilities = np.ravel(estimator.predict(X))[:, None] == estimator.classes_
    return np.log(probabilities + SMOOTHING)
