"""Releases 0.1.0 and 0.2.0 pickled a model in parts, with its names in Python. These join them."""

from typing import Any, TypeAlias

import numpy as np

from lindep import _core
from lindep._base.handle import Handle, core_layout
from lindep._input.views import Layout
from lindep._legacy.member import FirstPoolMember

State: TypeAlias = dict[str, Any]


class Parts:
    """Stands in for a class that held some of them, until its owner is migrated."""


def join_fused(state: State) -> None:
    """LFDM, KDEPosteriors, LCDM or a blend."""
    core = _core_of(state.pop("_model", None) or state.pop("_densities"))
    classes, names = state.pop("classes_"), state.pop("source_names_", None)
    layout = core_layout(classes, state.pop("_layout", core.layout.n_inputs), sources=names)
    notes = {"cv_results": "cv_results_", "source_columns": "_columns", "command_line": "_reading"}
    state["model_"] = Handle.of(
        _core.named(core, layout),
        classes,
        **{key: state.pop(name, None) for key, name in notes.items()},
    )
    for name in "n_features_in_", "_checks_order":
        state.pop(name, None)


def join_view_scores(state: State) -> None:
    layout, classes, members = state.pop("_layout"), state.pop("classes_"), state.pop("_members")
    if isinstance(state["estimators"], str):
        members = [FirstPoolMember(**vars(member)) for member in members]
    pool, views = state.pop("_pool", None), list(layout.views)
    columns, moved = np.empty(0, int), np.empty(0, int)
    if pool:
        columns = layout.columns_of(pool.layout.views)
        # A pool of only some views had their columns side by side.
        places = np.arange(layout.n_features)
        if len(pool.layout.views) < len(views):
            places = np.concatenate([layout.views[view] for view in pool.layout.views])
        moved = np.searchsorted(columns, places[pool.layout.used])
        levels = {int(places[j]): own for j, own in (pool.layout.levels or {}).items()}
        layout = Layout(layout.n_features, layout.views, layout.feature_names, levels or None)
    parts = (
        [-1 if member.view is None else views.index(member.view) for member in members],
        state.pop("temperatures_")[: len(members)],
        np.broadcast_to(state.pop("_priors", 0.0), len(classes)),
        _core_of(pool.core) if pool else None,
        moved,
        [views.index(view) for view in pool.layout.views] if pool else [],
    )
    own = core_layout(classes, layout, columns, state.pop("source_names_"))
    joined = _core.join_members(own, *parts)
    state["model_"] = Handle.of(joined, classes, item_views=state.pop("_item_views", None) or None)
    state["members_"] = members
    del state["source_views_"], state["estimators_"]


def join_classifier(state: State) -> None:
    """LCDMClassifier, whose two steps have been migrated."""
    steps, combiner = state.pop("view_scores_"), state.pop("combiner_")
    # Release 0.1.0 divided its scores by the class totals, outside its model.
    totals: Any = getattr(state["_model"], "class_totals", state.pop("_totals", 0))
    priors: Any = np.tile(totals, combiner.n_features_in_) if np.ptp(totals) else []
    importances = state.pop("_importances", [])
    joined = _core.join_steps(steps.model_.core, combiner.model_.core, priors, importances)
    state["model_"] = Handle(joined, combiner.model_.notes | steps.model_.notes)
    state["members_"] = steps.members_
    for name in "_model", "_layout", "classes_", "source_names_":
        del state[name]


def join_member(state: State) -> None:
    """One kernel member, with its pool."""
    pool, classes = state.pop("pool"), state.pop("classes_")
    layout, views = core_layout(classes, pool.layout), range(len(pool.layout.views))
    parts = _core_of(pool.core), range(len(pool.layout.used)), views
    state["model"] = Handle.of(_core.join_members(layout, [], [], [], *parts), classes)
    state["n_own"] = 0


def _core_of(model: Any) -> _core.Model:
    return model.core if isinstance(model, Handle) else model
