"""What the estimators share: an all-or-nothing fit, and decisions from class scores."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted


@contextmanager
def all_or_nothing(estimator: BaseEstimator) -> Iterator[None]:
    """Restore the estimator's attributes if the block fails or is interrupted."""
    before = vars(estimator).copy()
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that gives each class a score, and predicts the largest."""

    classes_: np.ndarray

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

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_samples, n_classes), in the order of ``classes_``."""
        check_is_fitted(self)
        return self._probabilities(self._class_scores(X))
