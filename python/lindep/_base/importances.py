"""What mattered to a fitted model, by name."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lindep._base.explanation import Explanation


class Importance(NamedTuple):
    name: str
    share: float
    view: str  # the first that holds the feature; empty if unknown


def ranked_features(model: Any) -> list[Importance]:
    """The features that were kept, the most important first."""
    if isinstance(model, Explanation):
        return _ranked(model.feature_names, model.feature_importances)
    shares, layout, kept = _shares(model), model.layout_, model.get_support(indices=True)
    owners = layout.owners(kept)
    return _ranked(layout.used_names(kept), shares[kept], [owners[j] for j in kept.tolist()])


def ranked_views(model: Any) -> list[Importance]:
    """The views, likewise. A feature that is in several is shared equally among them."""
    if isinstance(model, Explanation):
        return _ranked(model.view_names, model.view_importances)
    shares, views = _shares(model), model.views_
    holders = np.bincount(np.concatenate(list(views.values())), minlength=len(shares))
    shares = shares / holders.clip(1)
    return _ranked(list(views), np.array([shares[at].sum() for at in views.values()]))


def _shares(model: Any) -> np.ndarray:
    check_is_fitted(model)
    if not hasattr(model, "feature_importances_") or not hasattr(model, "views_"):
        raise ValueError(
            f"This {type(model).__name__} has no feature importances. Its explain(X) has some."
        )
    return model.feature_importances_


def _ranked(
    names: list[str], shares: np.ndarray, views: list[str] | None = None
) -> list[Importance]:
    order = np.argsort(-shares, kind="stable").tolist()
    return [Importance(names[i], float(shares[i]), views[i] if views else "") for i in order]
