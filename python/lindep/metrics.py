"""Error rates for verification, where a score decides whether to accept a claimed identity.

A pair is accepted when its score is at or above the threshold. The genuine label is `pos_label`.
By default it is the greater of two numbers or booleans, or the one of two words that says so, such
as "genuine", "bonafide" or "target". Other words need `pos_label`.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import make_scorer, roc_curve
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import unique_labels

from lindep._input.targets import GENUINE, positive_position

__all__ = [
    "cllr",
    "eer_scorer",
    "equal_error_rate",
    "min_cllr",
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
        The genuine label; see the module's description for the default.
    sample_weight : array-like of shape (n,), optional

    Examples
    --------
    >>> equal_error_rate([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 5, 7, 8, 9])
    0.25
    """
    far, tar, _ = operating_points(y_true, y_score, pos_label, sample_weight)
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
    rates, _, thresholds = operating_points(y_true, y_score, pos_label, sample_weight)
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
    rates, tar, _ = operating_points(y_true, y_score, pos_label, sample_weight)
    return float(tar[rates <= _checked(far)][-1])


def cllr(
    y_true: ArrayLike,
    llr: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The cost of log likelihood ratios: their log loss in bits, with the labels counting equally.

    It is 0 for perfect ratios and 1 for ratios that say nothing. `llr` holds natural logarithms,
    as from ``Blend.log_likelihood_ratio``. The other parameters are those of `equal_error_rate`.

    Examples
    --------
    >>> cllr([0, 0, 0, 1], [0, 0, 0, 0])
    1.0
    """
    genuine, ratios, weights = _balanced(y_true, llr, pos_label, sample_weight)
    return float(weights @ np.logaddexp(0, np.where(genuine, -ratios, ratios)) / np.log(2))


def min_cllr(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The least `cllr` of any rising function of the scores. What `cllr` adds is miscalibration.

    Examples
    --------
    >>> min_cllr([0, 0, 1, 1], [1, 2, 3, 4])
    0.0
    """
    genuine, scores, weights = _balanced(y_true, y_score, pos_label, sample_weight)
    ranks = np.unique(scores, return_inverse=True)[1].astype(float)
    best = IsotonicRegression().fit_transform(ranks, genuine.astype(float), sample_weight=weights)
    own = np.where(genuine, best, 1 - best).clip(1e-300)  # Rounding can hide a tiny weight.
    return float(weights @ np.log2(1 / own))


def eer_scorer(*, pos_label: Any = None) -> Callable[..., float]:
    """A scorer for ``scoring=``: minus the equal error rate, as scikit-learn maximises scores.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3], [6], [5], [7], [8], [9]], [0, 0, 0, 0, 1, 1, 1, 1]
    >>> eer_scorer()(LogisticRegression().fit(X, y), X, y)
    -0.25
    """
    return _Scorer(equal_error_rate, pos_label, greater_is_better=False)


def tar_scorer(*, far: float, pos_label: Any = None) -> Callable[..., float]:
    """A scorer for ``scoring=``: the true-accept rate at the false-accept rate `far`."""
    return _Scorer(true_accept_rate, pos_label, far=_checked(far))


class _Scorer:
    """scikit-learn's scorer, but for the genuine label and not the last of ``classes_``."""

    def __init__(self, metric: Callable[..., float], pos_label: Any, **options: Any) -> None:
        self._for_label = partial(make_scorer, metric, response_method=_RESPONSES, **options)
        self._pos_label = pos_label
        self._plain = self._for_label(pos_label=pos_label)

    def __call__(self, estimator: Any, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
        scorer = self._for_label(pos_label=genuine_label(y, self._pos_label))
        return scorer(estimator, X, y, sample_weight=sample_weight)

    def set_score_request(self, **requests: Any) -> Self:
        self._plain.set_score_request(**requests)
        return self

    def get_metadata_routing(self) -> Any:
        return self._plain.get_metadata_routing()

    def __repr__(self) -> str:
        return repr(self._plain)


def genuine_label(y_true: ArrayLike, pos_label: Any) -> Any:
    labels = unique_labels(y_true).tolist()
    if len(labels) != 2:
        raise ValueError(f"y_true must hold two labels, genuine and impostor, not {len(labels)}.")
    is_text = isinstance(labels[0], str)
    if pos_label is None and is_text and len(list(filter(GENUINE.fullmatch, labels))) != 1:
        warnings.warn(
            f"The labels {labels} do not say which is genuine, and {labels[1]!r} is taken for it. "
            "Pass pos_label.",
            stacklevel=4,
        )
    return labels[positive_position(labels, pos_label)]


def _checked(far: float) -> float:
    if not 0 <= far <= 1:
        raise ValueError(f"far must be a rate from 0 to 1, not {far!r}.")
    return far


def operating_points(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Any, sample_weight: ArrayLike | None
) -> tuple[NDArray[np.float64], ...]:
    """False-accept rates, true-accept rates and thresholds, from the highest threshold down."""
    genuine = np.ravel(y_true) == genuine_label(y_true, pos_label)
    if sample_weight is not None:
        _totals(genuine, np.asarray(sample_weight))
    return roc_curve(genuine, y_score, sample_weight=sample_weight, drop_intermediate=False)


def _totals(genuine: np.ndarray, weights: np.ndarray) -> np.ndarray:
    totals = np.bincount(genuine, weights=weights)
    if weights.min() < 0 or not totals.min() > 0:
        raise ValueError("sample_weight must be non-negative, and give both labels weight.")
    return totals


def _balanced(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Any, sample_weight: ArrayLike | None
) -> tuple[np.ndarray, ...]:
    """For the rows with weight: which are genuine, the scores, and weights of 1/2 to each label."""
    check_consistent_length(y_true, y_score, sample_weight)
    genuine = np.ravel(y_true) == genuine_label(y_true, pos_label)
    scores = column_or_1d(y_score, dtype=float)
    if np.isnan(scores).any():
        raise ValueError("The scores contain NaN.")
    weights = np.ones(len(scores)) if sample_weight is None else np.asarray(sample_weight, float)
    weights = weights / (2 * _totals(genuine, weights)[genuine.astype(int)])
    return genuine[weights > 0], scores[weights > 0], weights[weights > 0]
