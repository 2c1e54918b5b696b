"""A saved model, described for people."""

from typing import Any

import numpy as np

from lindep._base.importances import ranked_features, ranked_views
from lindep._input.text import aligned, listing
from lindep._input.views import default_names, within

_MOST_LEVELS = 8


def describe(model: Any, top: int) -> str:
    report = model.report_
    facts = {
        "Model": type(model).__name__,
        "Classes": listing(model.classes_.tolist(), 30),
        "Fit": f"{report.status}, with a certified gap of {report.gap:.1e}",
    }
    if report.n_features:
        facts["Kept"] = f"{report.n_kept:,} of {report.n_features:,} features"
    tables = _features(model, top) if hasattr(model, "layout_") else _sources(model)
    return "\n\n".join([aligned([[*fact] for fact in facts.items()], 2), model.plan_, *tables])


def _features(model: Any, top: int) -> list[str]:
    layout, kept = model.layout_, model.get_support(indices=True)
    levels = {j: own for j, own in (layout.levels or {}).items() if j in kept}
    is_ranked = model.model_.has_importances
    shares = {view.name: f"{view.share:.1%}" for view in ranked_views(model)} if is_ranked else {}
    views = [
        [view, f"{len(span):,}", f"{len(within(span, kept)[0]):,}", shares.get(view, "")]
        for view, span in layout.spans.items()
    ]
    tables = [aligned([["View", "Features", "Kept", "Importance" * is_ranked], *views], 1)]
    if is_ranked:
        table = zip(*features(model, top).values(), strict=True)
        rows = [[name, view, f"{share:.2%}", classes] for name, view, share, classes in table]
        rest = f"\nand {len(kept) - top:,} more, which --all lists" * (len(kept) > top)
        tables.append(aligned([["Feature", "View", "Importance", "Speaks for"], *rows], 4) + rest)
    if levels:
        names = layout.used_names(np.array([*levels][:top]))
        rows = [
            [x, listing(own, _MOST_LEVELS)] for x, own in zip(names, levels.values(), strict=False)
        ]
        more = [[f"and {len(levels) - top} more", ""]] * (len(levels) > top)
        tables.append(aligned([["Categorical", "Levels"], *rows, *more], 2))
    return tables


def features(model: Any, top: int | None = None) -> dict[str, Any]:
    """A table of the features that were kept, the most important first."""
    names, shares, views = zip(*ranked_features(model)[:top], strict=True)
    kept, levels = model.model_.columns, model.layout_.levels or {}
    core, noted = model.model_.core, model.model_.note("speaks_for", [])
    noted = dict(enumerate(noted)) if isinstance(noted, list) else noted
    classes = [
        _speaks_for(levels.get(kept[k], ["high", "low"]), noted[k], model.classes_)
        if k in noted
        else _speaks_for(["present"], [core.favoured_classes(k)], model.classes_)
        for k in np.argsort(-model.model_.importances(kept), kind="stable")[:top].tolist()
    ]
    return {"feature": names, "view": views, "importance": shares, "speaks_for": classes}


def _speaks_for(values: list[str], favoured: list[list[int]], classes: np.ndarray) -> str:
    pairs = zip(values, favoured, strict=False)  # The model has only a column's first levels.
    return "; ".join(f"{x}: {', '.join(map(str, classes[at]))}" for x, at in pairs if at)


def sources(model: Any) -> dict[str, list[Any]]:
    """A table of a combiner's sources."""
    names = model.source_names_ or default_names(model.n_features_in_)
    factors = list(getattr(model, "source_weights_", {}).values()) or 1
    kinds = [getattr(model, "kinds_", {}).get(name, "probabilities") for name in names]
    weights = model.weights_.mean(axis=0) * factors
    return {"source": names, "kind": kinds, "weight": weights.tolist()}


def _sources(model: Any) -> list[str]:
    table = zip(*sources(model).values(), strict=True)
    rows = [[name, kind, f"{weight:.3g}"] for name, kind, weight in table]
    return [aligned([["Source", "Kind", "Mean weight"], *rows], 2)]
