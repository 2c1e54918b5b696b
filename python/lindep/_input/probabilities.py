"""Scores as probabilities: telling them from other numbers, and mending their rounding."""

from collections.abc import Sequence

import numpy as np

_TOLERANCE = 0.99e-3  # Just inside the compiled core's, on a probability and on their sum.
_HALF_PRECISION = 2.0**-7  # The spacing of bfloat16 at 1, which is coarser than float16's.


def improper_rows(scores: np.ndarray) -> np.ndarray:
    """Mark the (row, source) pairs of (n, K, L) scores that are not probabilities, even rounded."""
    sums = np.einsum("nkl->nk", scores)
    wrong = np.abs(sums - 1) > _HALF_PRECISION
    wrong[wrong] = ~_rounding_explains(scores[wrong], sums[wrong])
    lowest, highest = np.fmin.reduce(scores, axis=None), np.fmax.reduce(scores, axis=None)
    if lowest < -_TOLERANCE or highest > 1 + _TOLERANCE:
        wrong |= ((scores < -_TOLERANCE) | (scores > 1 + _TOLERANCE)).any(axis=2)
    return wrong


def _rounding_explains(rows: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Whether each row has so few decimals that its entries may have summed to 1 before."""
    explained = np.zeros(len(rows), dtype=bool)
    # A zero cannot have been rounded up.
    n_moved = np.where(sums > 1, np.count_nonzero(rows, axis=1), rows.shape[1])
    for decimals in range(1, 6):
        with np.errstate(invalid="ignore", over="ignore"):
            rounded = (np.abs(rows - rows.round(decimals)) < 1e-7).all(axis=1)
        explained |= rounded & (np.abs(sums - 1) <= n_moved * 0.5 / 10**decimals + 1e-6)
    return explained


def as_probabilities(scores: np.ndarray, n_classes: int, names: Sequence[str] | None) -> np.ndarray:
    """Check (n, K, L) scores, and copy them only to mend them.

    Rounded rows are made to sum to 1. A source that lacks one class's score lacks the whole row.
    """
    if scores.shape[2] != n_classes:
        raise ValueError(
            f"X has scores for {scores.shape[2]} classes, but there are {n_classes}. If y lacks a "
            "class, a combiner's fit takes the label of each column as classes=."
        )
    if (wrong := improper_rows(scores)).any():
        row, source = np.argwhere(wrong)[0].tolist()
        raise _refusal(scores[row, source], row, names[source] if names else source)
    sums = np.einsum("nkl->nk", scores)
    mend, gaps = np.abs(sums - 1) > _TOLERANCE, np.isnan(sums)
    mend[gaps] = ~np.isnan(scores[gaps]).all(axis=1)
    if not mend.any():
        return scores
    scores = scores.copy()
    rows = np.maximum(scores[mend], np.finfo(scores.dtype).tiny)  # All may have rounded to zero.
    scores[mend] = rows / rows.sum(axis=1, keepdims=True)
    return scores


def _refusal(values: np.ndarray, row: int, source: str | int) -> ValueError:
    found = f"Row {row} of source {source!r}"
    if np.isinf(values).any():
        return ValueError(f"{found} contains infinity.")
    return ValueError(
        f"{found} is {np.array2string(values, precision=4, threshold=6)}, but scores must be "
        "probabilities that sum to 1 over the classes. Pass logits through scipy.special.softmax, "
        "give raw match scores to LFDMClassifier, and mark a missing score with NaN."
    )
