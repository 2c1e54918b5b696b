"""How strongly views or classifiers depend on each other within classes: equations 30 and 31."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lindep import _core
from lindep._input.features import Features
from lindep._input.outputs import Outputs
from lindep._input.samples import check_paired
from lindep._input.tables import as_matrix, dense
from lindep._input.targets import Targets
from lindep._input.views import Views, default_names, is_views
from lindep._runtime.calls import control, serial_blas


@dataclass(frozen=True)
class Dependence:
    """The result of `dependence`."""

    overall: float
    pairwise: np.ndarray
    names: list[str]


def dependence(
    X: Any,
    y: ArrayLike,
    views: Views = None,
    bias_corrected: bool = False,
    *,
    n_threads: int | None = None,
) -> Dependence:
    """The distance correlation between views, on each class's rows, averaged over the classes.

    On views this is equation 31, which correlates their feature vectors. On a score tensor it is
    equation 30, which correlates the sources' scores for the rows' own class.

    Each pair uses the rows in which neither has a NaN. A class with fewer than two such rows (four
    if `bias_corrected`) is left out of that pair's average, and a view that is constant within a
    class has correlation zero there. Dates and durations count as seconds. No column is rescaled,
    so beside other columns they will dominate their view's distances.

    Parameters
    ----------
    X : matrix, dict or list of matrices, or array of shape (n_samples, n_sources, n_classes)
        Features with `views`, one matrix per view, or scores, which need not be probabilities.
    y : array of shape (n_samples,)
    views : list of widths, or dict of slices, indices or column names, optional
        The views' columns, when X is one matrix.
    bias_corrected : bool, default=False
        The plain statistic nears 1 on wide views even if they are independent. The corrected one
        is then near 0, and may be negative: it estimates the *squared* distance correlation.
    n_threads : int, optional
        By default, the cores that this process may use.

    Returns
    -------
    overall : float
        The mean over the pairs of different views.
    pairwise : ndarray of shape (n_views, n_views)
    names : list of str
        The views, in the order of `pairwise`.

    Examples
    --------
    >>> x = np.arange(8.0)[:, None]
    >>> round(dependence({"metres": x, "feet": 3.28 * x}, [0, 1] * 4).overall, 6)
    1.0
    """
    if not is_views(X) and np.ndim(X) == 3:
        scores = Outputs.of(X).tensor(np.empty(0))
        targets = Targets.of(y, len(scores))
        if views is not None or scores.shape[2] != targets.n_classes:
            raise ValueError(
                f"Scores need views=None and one column for each of y's {targets.n_classes} "
                f"classes; got shape {scores.shape}."
            )
        own = as_matrix(scores[np.arange(len(scores)), :, targets.labels], "X")
        tables = dict(zip(default_names(own.shape[1]), own.T[:, :, None], strict=True))
    else:
        check_paired(X, y)
        tables = Features.of(X, views).with_levels().numeric_views()
        targets = Targets.of(y, next(iter(tables.values())).shape[0])
    if len(tables) < 2:
        raise ValueError("dependence needs two or more views or sources: see the views parameter.")

    sums, counts = np.zeros((2, len(tables), len(tables)))
    with serial_blas, control(n_threads) as running:
        for label in range(targets.n_classes):
            rows = np.flatnonzero(targets.labels == label)
            of_class = [dense(table[rows]) for table in tables.values()]
            correlations = _within_class(of_class, bool(bias_corrected), running)
            sums += np.nan_to_num(correlations)
            counts += ~np.isnan(correlations)
    names = list(tables)
    if not counts.all():
        pair = [names[i] for i in np.argwhere(counts == 0)[0]]
        raise ValueError(f"No class has enough rows without NaN to correlate the views {pair}.")
    pairwise = sums / counts
    return Dependence(float(pairwise[np.triu_indices(len(names), 1)].mean()), pairwise, names)


def _within_class(
    views: Sequence[np.ndarray], bias_corrected: bool, running: _core.Control
) -> np.ndarray:
    """The views' correlations, with NaN for a pair that shares too few rows."""
    present = np.array([~np.isnan(view).any(axis=1) for view in views])
    alike: dict[bytes, list[int]] = {}  # views that lack the same rows are correlated together
    for index, rows in enumerate(present):
        alike.setdefault(rows.tobytes(), []).append(index)
    result = np.full((len(views), len(views)), np.nan)
    for first, second in combinations_with_replacement(alike.values(), 2):
        both = first if first is second else first + second
        rows = present[both].all(axis=0)
        if rows.sum() >= (4 if bias_corrected else 2):
            columns = np.vstack([_normalised(views[index][rows]).T for index in both])
            widths = [views[index].shape[1] for index in both]
            squares = _core.squared_distance_correlations(columns, widths, bias_corrected, running)
            block = squares if bias_corrected else np.sqrt(np.maximum(squares, 0))
            across = block[: len(first), -len(second) :]
            result[np.ix_(first, second)], result[np.ix_(second, first)] = across, across.T
    return result


def _normalised(view: np.ndarray) -> np.ndarray:
    """Shifted and scaled, which changes no correlation, so that squares stay in range."""
    view = np.subtract(view, np.median(view, axis=0), dtype=float)
    return np.ldexp(view, -np.frexp(np.abs(view).max())[1])
