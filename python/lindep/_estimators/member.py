"""One source of ViewScores: any scikit-learn classifier, made to give logits for every class."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from lindep._input.tables import Table, count_missing, take_columns, take_rows
from lindep._input.targets import Targets

# Added to probabilities before the logarithm, as trees and neighbours give exact zeros.
SMOOTHING = 1e-3


@dataclass(frozen=True)
class Member:
    name: str
    view: str | None  # None reads all the views side by side
    estimator: BaseEstimator
    rows: np.ndarray | None = None  # those it was fitted on; None if they held under two classes

    @property
    def frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    @property
    def pairwise(self) -> bool:
        return is_pairwise(self.estimator)

    def fit(self, table: Table, targets: Targets, rows: np.ndarray) -> "Member":
        """Fit a copy on those of `rows` that have the view; on complete ones if it refuses NaN."""
        if self.frozen:
            return replace(self, rows=rows)
        if self.pairwise and table.shape[0] != table.shape[1]:
            raise ValueError(f"A precomputed kernel or distance must be square; got {table.shape}.")
        missing = count_missing(table)
        rows = rows[missing[rows] < table.shape[1]]
        try:
            return self._fit(table, targets, rows)
        except ValueError:
            if self.pairwise or not missing[rows].any():
                raise
            return self._fit(table, targets, rows[missing[rows] == 0])

    def _fit(self, table: Table, targets: Targets, rows: np.ndarray) -> "Member":
        targets = targets.take(rows)
        if np.count_nonzero(targets.class_totals) < 2:
            return self
        member = replace(self, estimator=clone(self.estimator), rows=rows)
        fit_to(member.estimator, member._columns(take_rows(table, rows)), targets)
        return member

    def _columns(self, table: Table) -> Table:
        return take_columns(table, self.rows) if self.pairwise and self.rows is not None else table

    def logits(self, table: Table, classes: np.ndarray) -> np.ndarray:
        """(n, L) logits; NaN for rows that lack the view, or have gaps that it cannot take."""
        table = self._columns(table)
        missing = count_missing(table)
        try:
            return self._logits(table, classes, missing < table.shape[1])
        except ValueError:
            if not missing.any():
                raise
            return self._logits(table, classes, missing == 0)

    def _logits(self, table: Table, classes: np.ndarray, present: np.ndarray) -> np.ndarray:
        logits = np.full((len(present), len(classes)), np.nan)
        if self.rows is None:
            logits[present] = 0
        elif present.any():
            rows = take_rows(table, np.flatnonzero(present))  # a copy, which it may overwrite
            logits[present] = _align(_respond(self.estimator, rows), self.estimator, classes)
        return logits


def listed(estimators: Any) -> list[Any]:
    """One estimator or several, as a list."""
    return list(estimators) if isinstance(estimators, list | tuple) else [estimators]


def is_pairwise(estimator: Any) -> bool:
    """Whether its table's columns stand for the training rows, so that a fold must cut them too."""
    refitted = isinstance(estimator, BaseEstimator) and not isinstance(estimator, FrozenEstimator)
    return refitted and get_tags(estimator).input_tags.pairwise


def innermost(estimator: Any) -> Any:
    """The classifier inside any pipelines and frozen wrappers."""
    if isinstance(estimator, Pipeline):
        return innermost(estimator[-1])
    return innermost(estimator.estimator) if isinstance(estimator, FrozenEstimator) else estimator


def fit_to(estimator: BaseEstimator, X: Any, targets: Targets, **more: Any) -> Any:
    """Fit on the original labels, with the weights and groups if it takes them."""
    parameters = _fit_parameters(estimator, targets) | more
    with config_context(enable_metadata_routing=False):  # the parameters name their steps
        return estimator.fit(X, targets.classes[targets.labels], **parameters)


def _fit_parameters(estimator: BaseEstimator, targets: Targets) -> dict[str, Any]:
    """The weights and groups, for an estimator or last step that takes them."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{key}": value for key, value in _fit_parameters(last, targets).items()}
    if isinstance(estimator, GridSearchCV | RandomizedSearchCV):
        parameters = _fit_parameters(estimator.estimator, targets)
        return parameters if targets.groups is None else parameters | {"groups": targets.groups}
    offered = {"sample_weight": targets.sample_weight, "groups": targets.groups}
    return {
        key: value for key, value in offered.items() if value is not None and _takes(estimator, key)
    }


def _takes(estimator: Any, key: str) -> bool:
    """Voting and stacking name no weights in their signatures, but pass them to all their parts."""
    if key == "sample_weight" and hasattr(type(estimator), "named_estimators"):
        parts = [*estimator.named_estimators.values(), getattr(estimator, "final_estimator", None)]
        return all(_takes(part, key) for part in parts if part not in (None, "drop"))
    return has_fit_parameter(estimator, key)


def _respond(estimator: BaseEstimator, table: Table) -> np.ndarray:
    """Logits in the order of the estimator's own classes."""
    if hasattr(estimator, "decision_function"):
        decisions = np.asarray(estimator.decision_function(table), dtype=float)
        if decisions.ndim == 1:
            decisions = np.column_stack([-decisions, decisions]) / 2
        elif _scores_pairs(estimator):
            raise ValueError('It scores pairs of classes: set decision_function_shape="ovr".')
        return np.where(np.isinf(decisions), np.sign(decisions) * 700, decisions)  # exp's range
    if hasattr(estimator, "predict_proba"):
        probabilities = np.asarray(estimator.predict_proba(table), dtype=float)
    else:
        probabilities = np.asarray(estimator.predict(table))[:, None] == estimator.classes_
    return np.log(probabilities + SMOOTHING)


def _scores_pairs(estimator: Any) -> bool:
    """Three classes have three pairs, so the shape of the scores does not tell."""
    inner = innermost(estimator)
    if hasattr(inner, "best_estimator_"):
        return _scores_pairs(inner.best_estimator_)
    return getattr(inner, "decision_function_shape", None) == "ovo"


def _align(logits: np.ndarray, estimator: BaseEstimator, classes: np.ndarray) -> np.ndarray:
    """Order the columns as `classes`; a class that the estimator never saw ties for last."""
    own = {label: i for i, label in enumerate(np.asarray(estimator.classes_).tolist())}
    if logits.shape[1] != len(own):
        raise ValueError(f"It gave {logits.shape[1]} scores per row for {len(own)} classes.")
    columns = np.array([own.get(label, -1) for label in classes.tolist()])
    if np.count_nonzero(columns >= 0) < 2:
        raise ValueError(f"Its classes {list(own)} are not those of y, {classes.tolist()}.")
    return np.column_stack([logits, logits.min(axis=1)])[:, columns]
