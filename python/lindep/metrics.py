"""Error rates for verification, where a score decides whether to accept a claimed identity.

A pair is accepted when its score is at or above the threshold. The genuine label is `pos_label`,
by default the greater of the two labels: the one that ``decision_function`` scores.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import make_scorer, roc_curve
from sklearn.utils.multiclass import unique_labels

__all__ = [
    "eer_scorer",
    "equal_error_rate",
    "tar_scorer",
    "threshold_at_far",
    "true_accept_rate",
]

_RESPONSES = ("decision_function", "predict_proba")


def equal_error_rate(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The rate at which false accepts and false rejects are equally likely.

    The ROC curve is interpolated linearly between thresholds, so scores that are all tied give 0.5.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Two distinct labels.
    y_score : array-like of shape (n,)
        Finite scores, higher for genuine pairs. Negate distances.
    pos_label : label, optional
        The genuine label; by default the greater one.
    sample_weight : array-like of shape (n,), optional

    Examples
    --------
    >>> equal_error_rate([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 5, 7, 8, 9])
    0.25
    """
    far, tar, _ = _roc(y_true, y_score, pos_label, sample_weight)
    # The false-accept rate less the false-reject rate rises from -1 to 1 along the curve.
    return float(np.interp(0, far - (1 - tar), far))


def threshold_at_far(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    far: float,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The lowest of the scores whose false-accept rate, as a threshold, is at most `far`.

    It is infinite if even the highest score accepts too many impostors. The other parameters are
    those of `equal_error_rate`.

    Examples
    --------
    >>> threshold_at_far([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 5, 7, 8, 9], far=0.1)
    7.0
    """
    rates, _, thresholds = _roc(y_true, y_score, pos_label, sample_weight)
    return float(thresholds[rates <= _checked(far)][-1])


def true_accept_rate(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    far: float,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The share of genuine pairs accepted at `threshold_at_far`, which has the same parameters.

    Examples
    --------
    >>> true_accept_rate([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 5, 7, 8, 9], far=0.1)
    0.75
    """
    rates, tar, _ = _roc(y_true, y_score, pos_label, sample_weight)
    return float(tar[rates <= _checked(far)][-1])


def eer_scorer(*, pos_label: Any = None) -> Callable[..., float]:
    """A scorer for ``scoring=``: minus the equal error rate, as scikit-learn maximises scores.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3], [6], [5], [7], [8], [9]], [0, 0, 0, 0, 1, 1, 1, 1]
    >>> eer_scorer()(LogisticRegression().fit(X, y), X, y)
    -0.25
    """
    return make_scorer(
        equal_error_rate, response_method=_RESPONSES, greater_is_better=False, pos_label=pos_label
    )


def tar_scorer(*, far: float, pos_label: Any = None) -> Callable[..., float]:
    """A scorer for ``scoring=``: the true-accept rate at the false-accept rate `far`."""
    return make_scorer(
        true_accept_rate, response_method=_RESPONSES, far=_checked(far), pos_label=pos_label
    )


def _checked(far: float) -> float:
    if not 0 <= far <= 1:
        raise ValueError(f"far must be a rate from 0 to 1, not {far!r}.")
    return far


def _roc(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Any, sample_weight: ArrayLike | None
) -> tuple[NDArray[np.float64], ...]:
    """False-accept rates, true-accept rates and thresholds, from the highest threshold down."""
    labels = unique_labels(y_true).tolist()
    if len(labels) != 2:
        raise ValueError(f"y_true must hold two labels, genuine and impostor, not {len(labels)}.")
    if pos_label is None:
        pos_label = labels[1]
    if pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels {labels}.")
    genuine = np.ravel(y_true) == pos_label
    if sample_weight is not None:
        totals = np.bincount(genuine, weights=np.asarray(sample_weight))
        if np.min(sample_weight) < 0 or totals.min() == 0:
            raise ValueError("sample_weight must be non-negative, and give both labels weight.")
    return roc_curve(genuine, y_score, sample_weight=sample_weight, drop_intermediate=False)
