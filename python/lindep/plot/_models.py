"""Pictures of a fitted model."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lindep._base.explanation import Explanation
from lindep._base.importances import ranked_features, ranked_views
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.posteriors import KDEPosteriors
from lindep._input.tables import dense
from lindep._runtime.calls import control
from lindep.plot._drawing import (
    AGAINST,
    BESIDE,
    FOR,
    LITERAL,
    NEUTRAL,
    SLANTED,
    add_legend,
    colours,
    heat_map,
    label_rows,
    new_axes,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def set_sizes(model: Any, X: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the mean size of the prediction sets of X against their coverage, from 50% up."""
    coverages = [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99]
    sizes = [model.predict_set(X, coverages[0]).sum(axis=1).mean()]
    with suppress(ValueError):  # The training rows are too few for the higher ones.
        for coverage in coverages[1:]:
            sizes.append(model.predict_set(X, coverage).sum(axis=1).mean())
    ax = new_axes(ax)
    ax.plot(coverages[: len(sizes)], sizes, "o-", color=FOR)
    ax.axhline(1, color=NEUTRAL, linestyle=":")
    ax.set(xlabel="Coverage", ylabel="Classes in a row's set", ylim=(0, None))
    return ax


def weights(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a fitted model's weights by class and by view or source. White is the mean weight.

    For `LFDMClassifier` a cell is the mean over a view's kept features, or one of them if there is
    just one view. For the default `LCDMClassifier` it is a view's importance, times the LP's weight
    on its members for that class. Any other blend has its source weights along the top.

    Examples
    --------
    >>> from lindep.datasets import load_digit_views
    >>> digit = load_digit_views()
    >>> model = LFDMClassifier(views=digit.views).fit(digit.data[::10], digit.target[::10])
    >>> weights(model).get_xlabel()
    'View'
    """
    check_is_fitted(model)
    is_lfdm = isinstance(model, LFDMClassifier)
    values = model.model_.core.weights if is_lfdm else getattr(model, "weights_", None)
    if values is None or np.ndim(values) != 2:
        raise ValueError(f"{type(model).__name__} has no weights by class and source.")
    centre, label = values.mean(), "Weight"
    if isinstance(model, LCDMClassifier) and not model.members_:
        what, names, label = "View", list(model.views_), "Importance"
        values = _weighted_importances(model)
        centre = values.mean()
    elif not is_lfdm:
        what, names = "Source", model.source_names_ or list(map(str, range(values.shape[1])))
    elif len(model.views_) > 1:
        views = (model.model_.panel or model.model_).layout.used_views
        what, names, label = "View", list(views), "Mean weight"
        values = np.column_stack([values[:, at].mean(axis=1) for at in views.values()])
    else:
        what, names = "Feature", model.layout_.used_names(model.model_.columns)
    reach = np.abs(values - centre).max() or centre
    ax = new_axes(ax, rows=min(len(values), 30) + 10, width=9)
    scale = {"cmap": "RdBu", "vmin": centre - reach, "vmax": centre + reach}
    heat_map(ax, values, model.classes_, names, label, scale)
    ax.set(xlabel=what, ylabel="Class")
    if what == "Source" and (factors := list(getattr(model, "source_weights_", {}).values())):
        top = ax.secondary_xaxis("top")
        ticks = ax.get_xticks().astype(int)
        top.set_xticks(ticks, [f"{factors[k]:.2g}" for k in ticks], rotation=90)
        top.set_xlabel("Source weight")
    return ax


def _weighted_importances(model: LCDMClassifier) -> np.ndarray:
    """Of shape (n_classes, n_views). A view's mean over the classes is its importance."""
    shares, columns = {view: share for view, share, _ in ranked_views(model)}, []
    for view in model.views_:
        reads = [each in (view, None) for each in model.view_scores_.source_views_]
        factors = (model.weights_ * list(model.source_weights_.values()))[:, reads].sum(axis=1)
        columns.append(shares[view] * factors / (factors.mean() or 1))
    return np.column_stack(columns)


def importances(model: Any, *, by: str = "feature", top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the most important features, in their views' colours, or the views.

    Parameters
    ----------
    model : LCDMClassifier or LFDMClassifier, or the result of its ``explain``
    by : {"feature", "view"}, default="feature"
        A view's importance is the sum of its features'.
    top : int, default=20
        The most bars to draw.

    Examples
    --------
    >>> from lindep.datasets import load_digit_views
    >>> digit = load_digit_views()
    >>> model = LFDMClassifier(views=digit.views).fit(digit.data[::10], digit.target[::10])
    >>> importances(model).get_title()
    'The top 20 of 649 features'
    """
    if by not in ("view", "feature") or top < 1:
        raise ValueError(f'by must be "view" or "feature" and top positive; got {by!r} and {top}.')
    ranked = ranked_views(model) if by == "view" else ranked_features(model)
    names, shares, views = zip(*ranked[:top], strict=True)
    ax = new_axes(ax, rows=len(names), width=8)
    all_views = list(dict.fromkeys(views)) if by == "feature" else []
    colour = dict(zip(all_views, colours(len(all_views)), strict=True))
    bars = ax.barh(range(len(names)), shares, color=[colour.get(view, FOR) for view in views])
    label_rows(ax, names)
    ax.margins(y=0.02)
    ax.set_xlabel("Share of the total importance")
    if len(ranked) > top:
        ax.set_title(f"The top {top} of {len(ranked):,} {by}s")
    if all_views and any(view != views[0] for *_, view in ranked):
        handles = [bars[views.index(view)] for view in all_views]
        add_legend(
            ax, handles, shortened(all_views), title="View", loc="lower right", fontsize="small"
        )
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
    kept = model.model_.columns
    names = model.layout_.used_names(kept)
    known: list[Any] = names if isinstance(feature, str) else kept.tolist()
    if feature not in known:
        raise ValueError(f"The model has no feature {feature!r}; those it kept begin {known[:5]}.")
    at = known.index(feature)
    features, columns = model.model_.read(X)
    seen = np.ravel(dense(features.matrix(columns[[at]]))).astype(float)
    seen = seen[np.isfinite(seen)]
    if not seen.size:
        raise ValueError(f"X has no value of feature {feature!r}.")

    # Quantiles keep the bulk resolved when a few values lie far out.
    steps = np.linspace(0, 1, 128)
    grid = np.union1d(np.quantile(seen, steps), seen.min() + np.ptp(seen) * steps)
    if levels := (model.layout_.levels or {}).get(kept[at]):
        grid = np.arange(len(levels), dtype=float)
    row, curves = np.full((1, len(names)), np.nan), np.empty((len(grid), len(model.classes_)))
    with control(model.n_threads) as running:
        for i, row[0, at] in enumerate(grid):  # One row at a time, as a row may be very wide.
            curves[i] = model.model_.core.source_probabilities(row, None, running)[0, at]

    rug = np.unique(seen)
    if (model.layout_.times or {}).get(kept[at]) == "date":
        grid, rug = (grid * 1e6).astype("M8[us]"), (rug * 1e6).astype("M8[us]")
    ax = new_axes(ax, rows=min(len(model.classes_), 35), width=8)
    lines = ax.plot(grid, curves, "o" if levels else "-")
    for line, colour in zip(lines, colours(len(lines)), strict=True):
        line.set_color(colour)
    if levels:
        ax.set_xticks(grid, shortened(levels), **SLANTED, **LITERAL)
    ax.axhline(1 / len(model.classes_), color=NEUTRAL, linestyle=":")
    ax.plot(rug, np.zeros(len(rug)), "|", color=NEUTRAL, alpha=0.5)
    ax.set_xlabel(shortened([names[at]])[0], **LITERAL)
    ax.set_ylabel("Posterior under equal priors")
    add_legend(ax, lines, shortened(model.classes_), title="Class", **BESIDE)
    return ax


def explanation(
    result: Explanation, row: int = 0, *, by: str = "view", top: int = 12, ax: Axes | None = None
) -> Axes:
    """Draw why one row got its class and not the runner-up. The bars add up to the lead.

    Parameters
    ----------
    result : Explanation
        From a model's ``explain(X)``. To see the columns that moved an `LCDMClassifier`, pass its
        ``explain(X, columns=True)`` and ``by="feature"``.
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
    order = order[: np.count_nonzero(leads) or 1] if by == "feature" else order
    bars = [(names[i], leads[i]) for i in order[:top]]
    if len(order) > top:
        bars.append((f"{len(order) - top} others", leads[order[top:]].sum()))
    if prior := result.intercept[first] - result.intercept[second]:
        bars.append(("class priors", prior))

    ax = new_axes(ax, rows=len(bars), width=8)
    labels, widths = zip(*bars, strict=True)
    ax.barh(range(len(bars)), widths, color=[FOR if width > 0 else AGAINST for width in widths])
    label_rows(ax, labels)
    winner, rival = shortened(result.classes[[first, second]])
    gap = "\n" if len(winner + rival) > 16 else " "
    ax.set_xlabel(
        f"Contribution to the lead of{gap}class {winner}{gap}over class {rival}", **LITERAL
    )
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
    ax = new_axes(ax)
    names = dict.fromkeys(curves)
    for curve, colour in zip(names, colours(len(names)), strict=True):
        at = np.flatnonzero(curves == curve)
        at = at[np.argsort(nu[at])]
        ax.plot(nu[at], mean[at], marker="o", color=colour, label=curve)
        band = np.clip([mean[at] - spread[at], mean[at] + spread[at]], 0, 1)
        ax.fill_between(nu[at], *band, color=colour, alpha=0.12, linewidth=0)
    ax.axvline(model.nu_, color=NEUTRAL, linestyle=":", label="chosen")
    ax.set(xlabel="nu", ylabel="Cross-validated accuracy")
    ax.legend()
    return ax
