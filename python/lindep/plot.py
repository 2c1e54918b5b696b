"""Pictures of fitted models and of results. They need matplotlib, the ``plot`` extra.

Each function draws on `ax`, or else on a new figure, and returns the axes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import ndtr, ndtri
from sklearn.utils.validation import check_is_fitted

from lindep import metrics
from lindep._base.explanation import Explanation
from lindep._compare.comparison import Comparison
from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.posteriors import KDEPosteriors
from lindep._runtime.calls import control

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["comparison", "dependence", "det", "explanation", "nu_path", "posteriors", "weights"]

_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for the user's own text
_MAX_LABELS = 30
_FOR, _AGAINST, _NEUTRAL = "tab:blue", "tab:red", "tab:gray"


def weights(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a fitted model's weights by class and by view or source. White is the mean weight.

    For `LFDMClassifier` a cell is the mean over a view's features, or one feature if there is just
    one view.

    Examples
    --------
    >>> from lindep.datasets import load_digit_views
    >>> digit = load_digit_views()
    >>> model = LFDMClassifier(views=digit.views).fit(digit.data[::10], digit.target[::10])
    >>> weights(model).get_xlabel()
    'View'
    """
    check_is_fitted(model)
    values = getattr(model, "weights_", None)
    if values is None or np.ndim(values) != 2:
        raise ValueError(f"{type(model).__name__} has no weights by class and source.")
    centre = values.mean()
    if not isinstance(model, LFDMClassifier):
        what, names = "Source", model.source_names_ or range(values.shape[1])
    elif len(views := model._layout.used_views) > 1:
        what, names = "View", list(views)
        values = np.column_stack([values[:, at].mean(axis=1) for at in views.values()])
    else:
        what, names = "Feature", model._layout.used_names()
    reach = np.abs(values - centre).max() or centre
    ax = _axes(ax)
    scale = {"cmap": "RdBu", "vmin": centre - reach, "vmax": centre + reach}
    _heat_map(
        ax, values, model.classes_, names, "Mean weight" if what == "View" else "Weight", scale
    )
    ax.set(xlabel=what, ylabel="Class")
    return ax


def posteriors(
    model: LFDMClassifier | KDEPosteriors, X: Any, feature: int | str, *, ax: Axes | None = None
) -> Axes:
    """Draw each class's posterior along one feature, over the values that it takes in X.

    Parameters
    ----------
    model : LFDMClassifier or KDEPosteriors
    X : matrix or views, as for ``predict``
    feature : int or str
        A column's position in X, its name, or a name such as ``"colour[3]"``.
    """
    if not isinstance(model, LFDMClassifier | KDEPosteriors):
        raise ValueError(f"model must be an LFDMClassifier or KDEPosteriors; got {model!r}.")
    check_is_fitted(model)
    names = model._layout.used_names()
    known: list[Any] = names if isinstance(feature, str) else model._layout.used.tolist()
    if feature not in known:
        raise ValueError(f"The model has no feature {feature!r}; its first ones are {known[:5]}.")
    at = known.index(feature)
    column = model._layout.matrix(X)[:, [at]]
    seen = np.ravel(column.toarray() if sparse.issparse(column) else column).astype(float)
    seen = seen[np.isfinite(seen)]
    if not seen.size:
        raise ValueError(f"X has no value of feature {feature!r}.")

    # Quantiles keep the bulk resolved when a few values lie far out.
    steps = np.linspace(0, 1, 128)
    grid = np.union1d(np.quantile(seen, steps), seen.min() + np.ptp(seen) * steps)
    densities = model._densities if isinstance(model, KDEPosteriors) else model._model.densities
    assert densities is not None
    row, curves = np.full((1, len(names)), np.nan), np.empty((len(grid), len(model.classes_)))
    with control(model.n_threads) as running:
        for i, row[0, at] in enumerate(grid):  # Row by row, as K may be large.
            curves[i] = densities.transform(row, running)[0, at]

    ax = _axes(ax)
    lines = ax.plot(grid, curves)
    ax.axhline(1 / len(model.classes_), color=_NEUTRAL, linestyle=":")
    rug = np.unique(seen)
    ax.plot(rug, np.zeros(len(rug)), "|", color="black", alpha=0.3)
    ax.set_xlabel(names[at], **_LITERAL)
    ax.set_ylabel("Posterior under equal priors")
    _legend(ax, lines, model.classes_, title="Class", loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def explanation(
    result: Explanation, row: int = 0, *, by: str = "view", top: int = 12, ax: Axes | None = None
) -> Axes:
    """Draw why one row got its class and not the runner-up. The bars add up to the lead.

    Parameters
    ----------
    result : Explanation
        From a model's ``explain(X)``.
    row : int, default=0
    by : {"view", "feature"}, default="view"
    top : int, default=12
        How many of the largest contributions get their own bar; the rest share one.
    """
    if by not in ("view", "feature") or top < 1:
        raise ValueError(f'by must be "view" or "feature" and top positive; got {by!r} and {top}.')
    if not -len(result.by_view) <= row < len(result.by_view):
        raise ValueError(f"row must be one of the {len(result.by_view)} explained; got {row}.")
    terms, names = getattr(result, f"by_{by}")[row], getattr(result, f"{by}_names")
    first, second = np.argsort(-terms.sum(axis=0) - result.intercept, kind="stable")[:2]
    leads = terms[:, first] - terms[:, second]
    order = np.argsort(-np.abs(leads))
    bars = [(names[i], leads[i]) for i in order[:top]]
    if len(order) > top:
        bars.append((f"{len(order) - top} others", leads[order[top:]].sum()))
    if prior := result.intercept[first] - result.intercept[second]:
        bars.append(("class priors", prior))

    ax = _axes(ax)
    labels, widths = zip(*bars, strict=True)
    ax.barh(range(len(bars)), widths, color=[_FOR if width > 0 else _AGAINST for width in widths])
    _label_rows(ax, labels)
    winner, rival = result.classes[[first, second]]
    ax.set_xlabel(f"Contribution to the lead of class {winner} over class {rival}", **_LITERAL)
    return ax


def dependence(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the matrix of distance correlations from `lindep.dependence`."""
    ax = _axes(ax)
    scale = {"cmap": "Blues", "vmin": 0, "vmax": 1}
    _heat_map(ax, result.pairwise, result.names, result.names, "Distance correlation", scale)
    ax.set_title(f"Overall dependence {result.overall:.2f}")
    return ax


def nu_path(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw held-out accuracy against nu, for a model fitted with a sequence of values.

    There is one curve per other setting. Its band is one standard deviation over the folds.
    """
    check_is_fitted(model)
    results = getattr(model, "cv_results_", {})
    if "param_nu" not in results:
        raise ValueError("The model has no path. Fit it with a sequence, such as nu=[0.1, 0.5].")
    nu, mean, spread = (results[key] for key in ("param_nu", "mean_test_score", "std_test_score"))
    settings = zip(results["param_link"], results["param_max_deviation"], strict=True)
    curves = np.array([f"{link} link, max_deviation {size:g}" for link, size in settings])
    ax = _axes(ax)
    for curve in dict.fromkeys(curves):
        at = np.flatnonzero(curves == curve)
        at = at[np.argsort(nu[at])]
        (line,) = ax.plot(nu[at], mean[at], marker="o", label=curve)
        band = np.clip([mean[at] - spread[at], mean[at] + spread[at]], 0, 1)
        ax.fill_between(nu[at], *band, color=line.get_color(), alpha=0.12, linewidth=0)
    ax.axvline(model.nu_, color=_NEUTRAL, linestyle=":", label="chosen")
    ax.set(xlabel="nu", ylabel="Cross-validated accuracy")
    ax.legend()
    return ax


def comparison(result: Comparison, *, dropped: bool = False, ax: Axes | None = None) -> Axes:
    """Draw each method's paired difference from the best view alone, with its 95% interval.

    With ``dropped=True``, draw the effect of dropping each view instead.
    """
    rows = {name: r for name, r in result.results.items() if (r.kind == "drop") == dropped}
    if not rows:
        raise ValueError("The comparison has one view, so none was dropped.")
    ax = _axes(ax)
    for height, row in enumerate(rows.values()):
        colour = {"better": _FOR, "worse": _AGAINST}.get(row.verdict, _NEUTRAL)
        ax.plot([row.low, row.high], [height, height], color=colour)
        ax.plot(row.difference, height, "o", color=colour)
    _label_rows(ax, list(rows))
    ax.set_xlabel(f"Difference in {result.scoring} from {row.reference}", **_LITERAL)
    return ax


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
        far, tar, _ = metrics._roc(y_true, score, pos_label, None)
        curves.append(np.array([far, 1 - tar]))
        labels.append(
            f"{name}, EER {metrics.equal_error_rate(y_true, score, pos_label=pos_label):.2%}"
        )

    ax = _axes(ax)
    edge = 1e-9  # The axes have no place for rates of 0 and 1.
    lines = [ax.plot(*np.clip(_through_ties(curve), edge, 1 - edge))[0] for curve in curves]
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
    _legend(ax, lines, labels, loc="upper right")
    return ax


def _through_ties(curve: np.ndarray) -> np.ndarray:
    """Add points where tied scores move both rates: such a step is not straight on DET axes."""
    points, ties = np.arange(curve.shape[1]), np.flatnonzero(np.diff(curve).all(axis=0))
    at = np.union1d(points, ties[:, None] + np.linspace(0, 1, 65))
    return np.array([np.interp(at, points, rates) for rates in curve])


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("lindep.plot needs matplotlib: pip install matplotlib") from error
    return pyplot.subplots(layout="constrained")[1]


def _heat_map(
    ax: Axes, values: np.ndarray, rows: Any, columns: Any, meaning: str, scale: dict[str, Any]
) -> None:
    image = ax.imshow(values, aspect="auto", interpolation="nearest", **scale)
    ax.figure.colorbar(image, ax=ax, label=meaning)
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    for axis, names, style in (ax.yaxis, rows, {}), (ax.xaxis, columns, slanted):
        shown = range(0, len(names), -(-len(names) // _MAX_LABELS))
        axis.set_ticks(shown, [str(names[i]) for i in shown], **style, **_LITERAL)


def _label_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Name the rows from the top down, and mark zero."""
    ax.set_yticks(range(len(labels)), labels, **_LITERAL)
    ax.yaxis.set_inverted(True)
    ax.axvline(0, color="black", linewidth=0.8)


def _legend(ax: Axes, lines: Sequence[Any], labels: Iterable[Any], **style: Any) -> None:
    # Texts are set afterwards, as a legend may hide labels that start with an underscore.
    legend = ax.legend(lines, ["?"] * len(lines), ncols=-(-len(lines) // 20), **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **_LITERAL)
