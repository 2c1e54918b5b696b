"""The data of `compare`, cut to one fold in the form that each method takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from lindep._estimators.view_scores import ViewScores
from lindep._input.features import Features
from lindep._input.items import Items
from lindep._input.levels import with_indicators
from lindep._input.outputs import Outputs
from lindep._input.tables import Table, count_missing, take_columns, take_rows
from lindep._input.targets import Targets
from lindep._input.views import Views, by_name
from lindep._members.member import listed
from lindep._members.routing import fit_to
from lindep._members.wrappers import is_pairwise, takes_sparse
from lindep.combiners import Blend


@dataclass(frozen=True)
class FoldScores:
    """Base scores: held-out ones for the training rows, then the test rows'."""

    train: np.ndarray
    test: np.ndarray
    classes: np.ndarray
    source_views: list[str | None]  # None for a source that reads every view


class GivenScores:
    """Outputs that the caller computed, of any kind. Each source counts as a view."""

    has_features = False

    def __init__(self, X: Any, y: Any) -> None:
        outputs = Outputs.of(X, y=y)
        self.tables, self.n_rows = outputs.tables, outputs.n_rows
        self.classes = Targets.of(y, self.n_rows).classes
        self.kinds = kinds = Blend(max_deviation=0).fit(self.tables, y).kinds_
        self.probabilistic = [name for name, kind in kinds.items() if kind == "probabilities"]
        self.scores = np.full((self.n_rows, len(kinds), len(self.classes)), np.nan)
        if self.probabilistic:
            outputs = Outputs.of({name: self.tables[name] for name in self.probabilistic})
            at = [name in self.probabilistic for name in kinds]
            self.scores[:, at] = outputs.probabilities(self.classes)

    def fold_scores(self, train: np.ndarray, test: np.ndarray, targets: Targets) -> FoldScores:
        """A source that holds no probabilities is turned into some by a blend of it alone."""
        scores, known = self.scores.copy(), targets.take(train)
        for k, (name, table) in enumerate(self.tables.items()):
            if name not in self.probabilistic:
                alone = Blend(kind=self.kinds[name], max_deviation=0)
                fit_to(alone, {name: take_rows(table, train)}, known, classes=self.classes)
                present = count_missing(table) == 0
                scores[present, k] = alone.predict_proba({name: table})[present]
        return FoldScores(scores[train], scores[test], self.classes, list(self.tables))

    def outputs(self, rows: np.ndarray) -> dict[str, Table]:
        return {name: take_rows(table, rows) for name, table in self.tables.items()}

    def inputs(self, model: Any, rows: np.ndarray, train: np.ndarray) -> Table:
        if len(self.probabilistic) == len(self.tables):
            return self.scores[rows].reshape(len(rows), -1)
        return _side_by_side(self.outputs(rows), like=self.tables, model=model)


class GivenViews:
    """Views, and the classifiers that turn them into scores."""

    def __init__(self, X: Any, views: Views, base: ViewScores) -> None:
        features = Features.of(X, views, items=not isinstance(base.estimators, str))
        self.base, self.n_rows = base, features.n_rows
        self.tables = {name: features.view(name) for name in features.layout.views}
        self.pairwise = {view for view in self.tables if _is_pairwise(base.estimators, view)}
        for view in self.pairwise:
            if (shape := self.tables[view].shape) != (self.n_rows, self.n_rows):
                raise ValueError(f"View {view!r} must be a square kernel or distance; got {shape}.")
        self.whole = None if self.pairwise else features.whole
        self.has_features = not (self.pairwise or features.items) and _are_features(self.tables)

    def fold_scores(self, train: np.ndarray, test: np.ndarray, targets: Targets) -> FoldScores:
        base, known = clone(self.base), targets.take(train)
        y = known.classes[known.labels]
        held_out = base.fit_transform(self._views(train, train), y, known.weights, known.groups)
        scores = base.transform(self._views(test, train))
        return FoldScores(held_out, scores, base.classes_, base.source_views_)

    def inputs(self, model: Any, rows: np.ndarray, train: np.ndarray) -> Any:
        """The views for a model that would otherwise see just one; else one table."""
        if getattr(model, "views", ...) is None:
            return self._views(rows, train)
        if self.whole is not None:
            return take_rows(self.whole, rows)
        views = self._views(rows, train)
        return _side_by_side(views, like=views if self.pairwise else self.tables, model=model)

    def _views(self, rows: np.ndarray, train: np.ndarray) -> dict[str, Table]:
        views = {view: take_rows(table, rows) for view, table in self.tables.items()}
        views |= {view: part.given for view, part in views.items() if isinstance(part, Items)}
        return views | {view: take_columns(views[view], train) for view in self.pairwise}


def _side_by_side(tables: dict[str, Table], like: dict[str, Table], model: Any) -> Table:
    """One numeric matrix, with an indicator for each level that the tables `like` have."""
    layout = Features.of(like).with_levels().layout
    matrix = Features.like(tables, layout).matrix()
    if not layout.levels:
        return matrix
    has_gaps = any(count_missing(table).any() for table in like.values())
    return with_indicators(matrix, layout.levels, may_be_sparse=takes_sparse(model, has_gaps))


def _is_pairwise(estimators: Any, view: str) -> bool:
    if isinstance(estimators, Mapping):
        estimators = by_name(estimators).get(view)
    return any(map(is_pairwise, listed(estimators)))


def _are_features(tables: dict[str, Table]) -> bool:
    """Whether every column holds numbers or levels."""
    try:
        Features.of(tables).with_levels().matrix()
    except (TypeError, ValueError):
        return False
    return True
