"""A saved model, described for people."""

from typing import Any

from lindep._base.importances import ranked_features, ranked_views
from lindep._input.text import aligned, listing
from lindep._input.views import default_names


def describe(model: Any, top: int) -> str:
    report = model.report_
    facts = {
        "Model": type(model).__name__,
        "Classes": listing(model.classes_.tolist(), 30),
        "Fit": f"{report.status}, with a certified gap of {report.gap:.1e}",
    }
    tables = _features(model, top) if hasattr(model, "views_") else _sources(model)
    return "\n\n".join([aligned([[*fact] for fact in facts.items()], 2), *tables])


def _features(model: Any, top: int) -> list[str]:
    layout, levels = model.layout_, model.layout_.levels or {}
    is_ranked = hasattr(model, "feature_importances_")
    shares = {view.name: f"{view.share:.1%}" for view in ranked_views(model)} if is_ranked else {}
    views = [[view, f"{len(at):,}", shares.get(view, "")] for view, at in layout.views.items()]
    tables = [aligned([["View", "Features", "Importance" * is_ranked], *views], 1)]
    if is_ranked:
        rows = [[x.name, x.view, f"{x.share:.2%}"] for x in ranked_features(model)[:top]]
        tables.append(aligned([["Feature", "View", "Importance"], *rows], 2))
    if levels:
        names = dict(zip(layout.used.tolist(), layout.used_names(), strict=True))
        rows = [[names[j], listing(levels[j], 8)] for j in list(levels)[:top]]
        more = [[f"and {len(levels) - top} more", ""]] * (len(levels) > top)
        tables.append(aligned([["Categorical", "Levels"], *rows, *more], 2))
    return tables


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
