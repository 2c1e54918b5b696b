"""The base of every combiner."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from lindep._base.estimator import ScoringClassifier, all_or_nothing
from lindep._input.probabilities import as_probabilities
from lindep._input.scores import read_scores, read_training, source_tables
from lindep._input.tables import column_names
from lindep._input.targets import Targets
from lindep._input.views import default_names, is_views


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
            Each source's probabilities; a matrix has shape (n_samples, n_classes). For two classes
            the second's probability is enough: a vector per source, or (n_samples, n_sources). A
            NaN makes a source absent from its row, and rows with no source are left out.
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
        groups : array of shape (n_samples,), optional
            Rows of one group stay together in any folds.
        classes : array of shape (n_classes,), optional
            The label of each column. By default, the sorted labels of ``y``.
        """
        with all_or_nothing(self):
            scores, targets = read_training(X, y, sample_weight, groups, classes)
            tables = source_tables(X)
            self.source_names_ = list(tables) or None
            self._columns = {name: column_names(table) for name, table in tables.items()}
            self.n_features_in_, self.classes_ = scores.shape[1], targets.classes
            self._fit_rows(scores, targets)
        return self

    def _fit_rows(self, scores: np.ndarray, targets: Targets) -> None:
        """Learn from all the rows, in input order; those to leave out have zero weight."""
        keep = targets.weights > 0
        self._fit(scores if keep.all() else scores[keep], targets.take(keep))

    def _read(self, X: Any) -> np.ndarray:
        """Check scores against what fit saw."""
        names = self.source_names_ or (default_names(self.n_features_in_) if is_views(X) else None)
        scores = read_scores(X, self.classes_, names, self._columns)
        if scores.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {scores.shape[1]} sources, but fit saw {self.n_features_in_}.")
        return as_probabilities(scores, len(self.classes_), names)

    def _class_scores(self, X: Any) -> np.ndarray:
        return self._combine(self._read(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags
