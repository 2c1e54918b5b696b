"""What the estimators share: an all-or-nothing fit, score tensors, and decisions from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lindep._input.samples import check_paired


@contextmanager
def all_or_nothing(estimator: BaseEstimator) -> Iterator[None]:
    """Restore the estimator's attributes if the block fails or is interrupted."""
    before = vars(estimator).copy()
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


class ScoreTransformer(TransformerMixin, BaseEstimator):
    """A transformer from features to the score tensor (samples, sources, classes)."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let a pipeline set its other steps' output. Scores have three axes, and stay an array."""
        return self

    def _output_names(self, inputs: np.ndarray) -> list[str]:
        return inputs.tolist()

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the names of the sources, which lie along the scores' second axis."""
        check_is_fitted(self)
        inputs = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.array(self._output_names(inputs), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that gives each class a score, and predicts the largest."""

    def _class_scores(self, X: Any) -> np.ndarray:
        """Check X and return its (n, L) scores."""
        raise NotImplementedError

    def _probabilities(self, class_scores: np.ndarray) -> np.ndarray:
        """Turn class scores into probabilities in the same order."""
        return softmax(class_scores, axis=1)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the class scores, of shape (n_samples, n_classes).

        For two classes, return the second's score minus the first's, of shape (n_samples,).
        """
        check_is_fitted(self)
        scores = self._class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label, of shape (n_samples,)."""
        check_is_fitted(self)
        return self.classes_[self._class_scores(X).argmax(axis=1)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy of `predict`."""
        check_paired(X, y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_samples, n_classes), in the order of ``classes_``."""
        check_is_fitted(self)
        return self._probabilities(self._class_scores(X))
