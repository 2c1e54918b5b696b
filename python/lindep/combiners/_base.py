"""The base of every combiner."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from lindep import _core
from lindep._base.estimator import ScoringClassifier, all_or_nothing
from lindep._base.handle import core_layout
from lindep._input.outputs import Columns, Outputs, read_training, training_probabilities
from lindep._input.targets import Targets
from lindep._runtime.calls import control


class OnOutputs(ScoringClassifier):
    """A classifier on other models' outputs."""

    source_names_: list[str] | None  # None when fit was given one array
    source_columns_: Columns | None

    def _read(self, X: Any) -> Outputs:
        return Outputs.of(X, self.source_names_, self.n_features_in_)

    def _new_job(self, outputs: Outputs, matrix: np.ndarray, targets: Targets) -> _core.Job:
        layout = core_layout(targets.classes, matrix.shape[1], sources=list(outputs.given))
        return _core.Job(matrix, layout, targets.labels, targets.sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags


class Combiner(OnOutputs):
    """A classifier on the score tensor (samples, sources, classes).

    A subclass defines `_combine`, and `_fit` if it learns. Both get checked float32 or float64
    probabilities, with NaN where a score is missing. `predict_proba` is the softmax of the class
    scores unless the subclass overrides `_probabilities`.
    """

    def _fit(self, scores: np.ndarray, targets: Targets) -> None:
        """Learn from rows that all have weight and a score. A class may have no rows."""

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        """Turn (n, K, L) scores into (n, L) class scores."""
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
            outputs, targets = read_training(X, y, sample_weight, groups, classes)
            self._fit_outputs(outputs, *training_probabilities(outputs, targets))
        return self

    def _fit_outputs(self, outputs: Outputs, scores: np.ndarray, targets: Targets) -> None:
        """Learn from all the rows, in input order; those to leave out have zero weight."""
        job = self._new_job(outputs, scores.reshape(len(scores), -1), targets)
        with control(1) as running:
            job.check_outputs(running)
        self.source_names_, self.source_columns_ = list(outputs.given) or None, outputs.columns
        self.n_features_in_, self.classes_ = scores.shape[1], targets.classes
        keep = targets.weights > 0
        self._fit(scores if keep.all() else scores[keep], targets.take(keep))

    def _class_scores(self, X: Any) -> np.ndarray:
        return self._combine(self._read(X).probabilities(self.classes_, self.source_columns_))
