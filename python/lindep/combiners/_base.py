"""The base of every combiner."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from lindep._estimator import ScoringClassifier, all_or_nothing
from lindep._scores import check_probabilities, read_scores
from lindep._tables import column_names
from lindep._targets import Targets
from lindep._views import default_names, is_views, read_views


class Combiner(ScoringClassifier):
    """A classifier on the score tensor (samples, sources, classes).

    A subclass defines `_combine`, and `_fit` if it learns. Both get checked float32 or float64
    probabilities, with NaN where a score is missing. `predict_proba` is the softmax of the class
    scores unless the subclass overrides `_probabilities`.
    """

    source_names_: list[str] | None  # None when fit was given one array
    _columns: dict[str, list[str] | None] | None = None

    def _fit(self, scores: np.ndarray, targets: Targets) -> None:
        """Learn from rows that all have weight and a score. A class may have no rows."""

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        """Turn (n, M, L) scores into (n, L) class scores."""
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Fit on the sources' scores, which should be held-out ones.

        Parameters
        ----------
        X : array of shape (n_samples, n_sources, n_classes), or dict or list of matrices
            Each source's probabilities; a matrix has shape (n_samples, n_classes). NaN is a missing
            score, and rows with no score at all are left out.
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
        groups : array of shape (n_samples,), optional
            Rows of one group stay together in any folds.
        classes : array of shape (n_classes,), optional
            The label of each column. By default, the sorted labels of ``y``.
        """
        with all_or_nothing(self):
            self._fit_rows(*self._read_training(X, y, sample_weight, groups, classes))
        return self

    def _fit_rows(self, scores: np.ndarray, targets: Targets) -> None:
        """Learn from all the rows, in input order; those to leave out have zero weight."""
        keep = targets.weights > 0
        self._fit(scores if keep.all() else scores[keep], targets.take(keep))

    def _read_training(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        classes: ArrayLike | None,
    ) -> tuple[np.ndarray, Targets]:
        tables = read_views(X) if is_views(X) else {}
        self.source_names_ = list(tables) or None
        self._columns = {name: column_names(table) for name, table in tables.items()}
        n_rows, self.n_features_in_, n_columns = read_scores(X).shape
        targets = Targets.of(y, n_rows, sample_weight, groups, classes)
        if classes is None and targets.n_classes < n_columns:  # a column for a weightless class
            targets = Targets.of(y, n_rows, sample_weight, groups, Targets.of(y, n_rows).classes)
        self.classes_ = targets.classes
        scores = self._read(X)
        targets = targets.only(~np.isnan(scores).all(axis=(1, 2)))
        if np.count_nonzero(targets.class_totals) < 2:
            raise ValueError("X has scores for fewer than two classes' rows; the rest are NaN.")
        return scores, targets

    def _read(self, X: Any) -> np.ndarray:
        """Check scores against what fit saw."""
        names = self.source_names_ or (default_names(self.n_features_in_) if is_views(X) else None)
        scores = read_scores(X, self.classes_, names, self._columns)
        _, n_sources, n_classes = scores.shape
        if n_sources != self.n_features_in_:
            raise ValueError(f"X has {n_sources} sources, but fit saw {self.n_features_in_}.")
        if n_classes != len(self.classes_):
            raise ValueError(
                f"X has scores for {n_classes} classes, but there are {len(self.classes_)}. If y "
                "lacks a class, give fit the label of each column as classes=."
            )
        check_probabilities(scores, names)
        return scores

    def _class_scores(self, X: Any) -> np.ndarray:
        return self._combine(self._read(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags
