"""Pictures of results: comparisons, error curves and dependence."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from sklearn.metrics import roc_curve

from lindep import metrics
from lindep._compare.comparison import SELECTING, Comparison, panel_name
from lindep.plot._drawing import (
    AGAINST,
    BESIDE,
    FOR,
    LITERAL,
    NEUTRAL,
    add_legend,
    colours,
    heat_map,
    label_rows,
    new_axes,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def dependence(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the matrix of distance correlations from `lindep.dependence`."""
    ax = new_axes(ax)
    scale = {"cmap": "Blues", "vmin": 0, "vmax": 1}
    heat_map(ax, result.pairwise, result.names, result.names, "Distance correlation", scale)
    ax.set_title(f"Overall dependence {result.overall:.2f}")
    return ax


def comparison(result: Comparison, *, dropped: bool = False, ax: Axes | None = None) -> Axes:
    """Draw each method's paired difference from the best view alone, with its 95% interval.

    With ``dropped=True``, draw the effect of dropping each view instead.
    """
    kinds = ["drop"] if dropped else ["view", "fusion"]
    rows = {name: r for name, r in result.results.items() if r.kind in kinds}
    if not rows:
        raise ValueError("The comparison has one view, so none was dropped.")
    ax = new_axes(ax, rows=len(rows), width=8)
    for height, row in enumerate(rows.values()):
        colour = {"better": FOR, "worse": AGAINST}.get(row.verdict, NEUTRAL)
        ax.plot([row.low, row.high], [height, height], color=colour)
        ax.plot(row.difference, height, "o", color=colour)
    label_rows(ax, list(rows))
    (reference,) = shortened([row.reference])
    gap = "\n" if len(reference) > 20 else " "
    ax.set_xlabel(f"Difference in {result.scoring} from{gap}{reference}", **LITERAL)
    return ax


def panels(result: Comparison, *, chosen: bool = False, ax: Axes | None = None) -> Axes:
    """Draw each classifier's score against the panel's size, with its 95% interval.

    A dotted line is its score with no limit. With ``chosen=True``, draw how often the commonest
    features were chosen instead.
    """
    if not result.chosen:
        raise ValueError("The comparison has no panels. Give compare some panel_sizes.")
    if chosen:
        names, shares = result.most_chosen(30)
        ax = new_axes(ax, rows=len(names) + 6, width=8)
        scale = {"cmap": "Blues", "vmin": 0, "vmax": 1}
        heat_map(ax, shares, names, list(result.chosen), "Share of the folds", scale)
        return ax
    ax, sizes = new_axes(ax), result.panel_sizes
    for method, colour in zip(SELECTING, colours(len(SELECTING)), strict=True):
        rows = [result.results[panel_name(method, size)] for size in sizes]
        ax.plot(sizes, [row.score for row in rows], "o-", color=colour, label=method)
        band = [row.score_low for row in rows], [row.score_high for row in rows]
        ax.fill_between(sizes, *band, color=colour, alpha=0.12, linewidth=0)
        ax.axhline(result.results[method].score, color=colour, linestyle=":")
    ax.set(xscale="log", xlabel="Features in the panel")
    ax.set_xticks(sizes, list(map(str, sizes)))
    ax.set_xticks([], minor=True)
    ax.set_ylabel(result.scoring, **LITERAL)
    ax.legend()
    return ax


def roc(
    y_true: ArrayLike | Comparison,
    scores: Mapping[Any, ArrayLike] | ArrayLike | None = None,
    *,
    pos_label: Any = None,
    classes: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw ROC curves, with the area under each.

    With more than two classes, each class is set against the rest. One system then gets a curve
    for each class, and several get one each: the mean of their classes' curves.

    Parameters
    ----------
    y_true : array-like of shape (n,), or the result of `lindep.compare`
        A comparison brings its own out-of-fold probabilities. The best view alone is drawn, with
        lindep's own fusions and your models.
    scores : array-like of shape (n,) or (n, n_classes), or a dict of them by name
    pos_label : label, optional
        The positive one of two classes, as in `lindep.metrics`.
    classes : array-like of shape (n_classes,), optional
        The label of each column. By default, the sorted labels of ``y_true``.

    Examples
    --------
    >>> roc([0, 0, 1, 1], {"ours": [0.1, 0.6, 0.4, 0.9]}).get_legend().get_texts()[0].get_text()
    'ours, AUC 0.750'
    """
    if isinstance(y_true, Comparison):
        y_true, scores, classes = y_true.main_probabilities()
    if scores is None:
        raise ValueError("scores must be given, unless y_true is the result of compare.")
    truth = np.ravel(y_true)
    labels = np.unique(truth) if classes is None else np.asarray(classes)
    systems = scores if isinstance(scores, Mapping) else {"": scores}
    if len(labels) == 2:
        pos_label = metrics.genuine_label(truth, pos_label)
    curves: list[tuple[str, np.ndarray]] = []
    for name, given in systems.items():
        own = _class_curves(truth, np.asarray(given, dtype=float), labels, pos_label)
        if len(own) > 1 and len(systems) == 1:
            curves += own.items()
        else:
            curves.append((str(name), _mean_curve(list(own.values()))))

    names = shortened(name for name, _ in curves)
    is_crowded = len(curves) > 6 or max(map(len, names)) > 25
    ax = new_axes(ax, rows=min(len(curves), 35), width=10 if is_crowded else 5.5)
    lines = [
        ax.plot(*curve, color=colour, linewidth=1 if len(curves) > 10 else 1.5)[0]
        for (_, curve), colour in zip(curves, colours(len(curves)), strict=True)
    ]
    ax.plot([0, 1], [0, 1], color=NEUTRAL, linestyle=":")
    ax.set(xlabel="False-positive rate", ylabel="True-positive rate")
    if len(labels) > 2:
        ax.set_title("Each class against the rest" + ", averaged" * (len(systems) > 1))
    else:
        ax.set_title(f"Positive class: {shortened([pos_label])[0]}", **LITERAL)
    areas = [f"AUC {np.trapezoid(curve[1], curve[0]):.3f}" for _, curve in curves]
    texts = [f"{name}, {area}" if name else area for name, area in zip(names, areas, strict=True)]
    add_legend(ax, lines, texts, **BESIDE if is_crowded else {"loc": "lower right"})
    return ax


def _class_curves(
    truth: np.ndarray, scores: np.ndarray, labels: np.ndarray, pos_label: Any
) -> dict[str, np.ndarray]:
    """The two rates of each class that has rows, or just of the positive one of two."""
    shapes = [(len(truth), len(labels)), *[(len(truth),)] * (len(labels) == 2)]
    if scores.shape not in shapes:
        raise ValueError(f"scores must have the shape {shapes[-1]}; got {scores.shape}.")
    if len(labels) == 2:
        columns = {pos_label: scores if scores.ndim == 1 else scores[:, labels == pos_label][:, 0]}
    else:
        columns = {label: x for label, x in zip(labels, scores.T, strict=True) if label in truth}
    return {str(label): np.array(roc_curve(truth == label, x)[:2]) for label, x in columns.items()}


def _mean_curve(curves: list[np.ndarray]) -> np.ndarray:
    """The mean true-positive rate at each false-positive rate, before and after any jump there."""
    if len(curves) == 1:
        return curves[0]
    rates = np.unique(np.concatenate([curve[0] for curve in curves]))
    sides = np.column_stack([rates - 1e-12, rates + 1e-12]).ravel()
    return np.array([rates.repeat(2), np.mean([np.interp(sides, *c) for c in curves], axis=0)])


def det(
    y_true: ArrayLike,
    scores: Mapping[Any, ArrayLike],
    *,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw detection error trade-off curves on normal-deviate axes, with equal error rates.

    Parameters
    ----------
    y_true : array-like of shape (n,)
    scores : dict of array-likes of shape (n,)
        Each system's scores by name, higher for genuine pairs.
    pos_label : label, optional
        As in `lindep.metrics`.

    Examples
    --------
    >>> y = np.arange(1000) % 2
    >>> det(y, {"face": np.random.default_rng(0).normal(3 * y)}).get_xlabel()
    'False-accept rate (%)'
    """
    if not hasattr(scores, "items") or np.ndim(next(iter(dict(scores).values()), 0)) != 1:
        raise ValueError("scores must be a dict from each system's name to its scores.")
    curves, labels = [], []
    for name, score in scores.items():
        far, tar, _ = metrics.operating_points(y_true, score, pos_label, None)
        curves.append(np.array([far, 1 - tar]))
        labels.append(
            f"{name}, EER {metrics.equal_error_rate(y_true, score, pos_label=pos_label):.2%}"
        )

    ax = new_axes(ax)
    edge = 1e-9  # The axes have no place for rates of 0 and 1.
    lines = [
        ax.plot(*np.clip(_through_ties(curve), edge, 1 - edge), color=colour)[0]
        for curve, colour in zip(curves, colours(len(curves)), strict=True)
    ]
    ax.set_xscale("function", functions=(ndtri, ndtr))
    ax.set_yscale("function", functions=(ndtri, ndtr))
    ticks = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8])
    for axis in ax.xaxis, ax.yaxis:
        axis.set_ticks(ticks, [f"{100 * tick:g}" for tick in ticks])
    rates = np.hstack(curves)
    left, bottom = np.clip(rates.min(axis=1, where=rates > 0, initial=1) / 2, ticks[0], 0.01)
    ax.set(xlabel="False-accept rate (%)", xlim=(left, ticks[-1]))
    ax.set(ylabel="False-reject rate (%)", ylim=(bottom, ticks[-1]))
    ax.grid(alpha=0.3)
    add_legend(ax, lines, labels, loc="upper right")
    return ax


def _through_ties(curve: np.ndarray) -> np.ndarray:
    """Add points where tied scores move both rates: such a step is not straight on DET axes."""
    points, ties = np.arange(curve.shape[1]), np.flatnonzero(np.diff(curve).all(axis=0))
    at = np.union1d(points, ties[:, None] + np.linspace(0, 1, 65))
    return np.array([np.interp(at, points, rates) for rates in curve])
