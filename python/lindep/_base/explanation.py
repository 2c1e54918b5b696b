"""Class scores, taken apart."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Explanation:
    """What each view and feature adds to each class's score.

    Summed over its second axis and added to ``intercept``, either array gives the class scores.

    Attributes
    ----------
    by_view : array of shape (n_samples, n_views, n_classes)
        A feature or source that belongs to several views is shared equally among them.
    by_feature : array of shape (n_samples, n_features, n_classes)
        Where classifiers are fused, the features are those classifiers.
    intercept : array of shape (n_classes,)
    view_names, feature_names : list of str
    classes : array of shape (n_classes,)
    view_importances, feature_importances : arrays of shape (n_views,) and (n_features,)
        How far each moves the classes apart: the standard deviation of its contributions over the
        classes, averaged over the rows, as a share of the total.
    """

    by_view: np.ndarray = field(repr=False)
    by_feature: np.ndarray = field(repr=False)
    intercept: np.ndarray = field(repr=False)
    view_names: list[str]
    feature_names: list[str] = field(repr=False)
    classes: np.ndarray

    @property
    def view_importances(self) -> np.ndarray:
        return _importances(self.by_view)

    @property
    def feature_importances(self) -> np.ndarray:
        return _importances(self.by_feature)


def _importances(contributions: np.ndarray) -> np.ndarray:
    spread = contributions.std(axis=2).mean(axis=0)
    return spread / (spread.sum() or 1)
