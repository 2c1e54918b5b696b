"""How errors in the posteriors carry over to the fused scores: equations 22 to 25."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array


class ErrorFactors(NamedTuple):
    """The result of `error_factors`."""

    factor: NDArray[np.float64]
    bound: NDArray[np.float64]


def error_factors(weights: ArrayLike, posteriors: ArrayLike, estimates: ArrayLike) -> ErrorFactors:
    """The relative error that estimated posteriors cause in each weighted sum, and its bound.

    These are equations 22 and 24 when the sources are classifiers, and 23 and 25 when they are
    features.

    Parameters
    ----------
    weights : array-like of shape (n_classes, n_sources)
        Non-negative weights, such as a fitted model's ``weights_``.
    posteriors : array-like of shape (n_samples, n_sources, n_classes)
        The true posteriors.
    estimates : array-like of shape (n_samples, n_sources, n_classes)
        The estimates of those posteriors.

    Returns
    -------
    factor : ndarray of shape (n_samples, n_classes)
        The weighted sum of the errors over the weighted sum of the true posteriors. It is
        infinite where only the latter is zero, and zero where both are.
    bound : ndarray of shape (n_samples, n_classes)
        The same with absolute errors, so that ``abs(factor) <= bound``.

    Examples
    --------
    Two sources whose errors cancel:

    >>> from lindep import error_factors
    >>> true = [[[0.5, 0.5], [0.5, 0.5]]]
    >>> estimated = [[[0.75, 0.25], [0.25, 0.75]]]
    >>> error_factors([[1, 1], [1, 1]], true, estimated)
    ErrorFactors(factor=array([[0., 0.]]), bound=array([[0.5, 0.5]]))
    """
    checked = partial(check_array, dtype=np.float64, allow_nd=True, ensure_non_negative=True)
    w = checked(weights, input_name="weights")
    true = checked(posteriors, input_name="posteriors")
    estimated = checked(estimates, input_name="estimates")
    if true.ndim != 3 or estimated.shape != true.shape or w.T.shape != true.shape[1:]:
        raise ValueError(
            "weights must have shape (n_classes, n_sources), and posteriors and estimates "
            f"(n_samples, n_sources, n_classes); got {w.shape}, {true.shape} and {estimated.shape}."
        )
    errors = estimated - true
    total, signed, absolute = (np.einsum("lk,jkl->jl", w, p) for p in (true, errors, abs(errors)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return ErrorFactors(*(np.where(e == 0, 0.0, e / total) for e in (signed, absolute)))
