"""What mattered to a fitted model, by name."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lindep._base.explanation import Explanation
from lindep._input.views import indices_among


class Importance(NamedTuple):
    name: str
    share: float
    view: str  # the first that holds the feature; empty if unknown


def ranked_features(model: Any) -> list[Importance]:
    """The features that were kept, the most important first."""
    if isinstance(model, Explanation):
        return _ranked(model.feature_names, model.feature_importances)
    (kept, shares), layout = _kept(model), model.layout_
    owners = layout.owners(kept)
    return _ranked(layout.used_names(kept), shares, [owners[j] for j in kept.tolist()])


def ranked_views(model: Any) -> list[Importance]:
    """The views, likewise. A feature that is in several is shared equally among them."""
    if isinstance(model, Explanation):
        return _ranked(model.view_names, model.view_importances)
    (kept, shares), spans = _kept(model), model.layout_.spans
    views = [indices_among(span, kept) for span in spans.values()]
    shares /= np.bincount(np.concatenate(views), minlength=len(shares)).clip(1)
    return _ranked(list(spans), np.array([shares[at].sum() for at in views]))


def _kept(model: Any) -> tuple[np.ndarray, np.ndarray]:
    """The columns that were kept, and their importances."""
    check_is_fitted(model)
    if not hasattr(type(model), "feature_importances_") or not model.model_.has_importances:
        raise ValueError(
            f"This {type(model).__name__} has no feature importances. Its explain(X) has some."
        )
    kept = model.get_support(indices=True)
    return kept, model.model_.importances(kept)


def _ranked(
    names: list[str], shares: np.ndarray, views: list[str] | None = None
) -> list[Importance]:
    order = np.argsort(-shares, kind="stable").tolist()
    return [Importance(names[i], float(shares[i]), views[i] if views else "") for i in order]
