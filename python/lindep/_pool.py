"""The classifiers behind ``estimators="auto"``."""

from typing import Any

from sklearn.ensemble import ExtraTreesClassifier

from lindep._kernel_ridge import KernelRidgeClassifier
from lindep._member import Member
from lindep._views import Layout


def default_pool(layout: Layout, random_state: Any) -> list[Member]:
    """Kernel ridge on each view, and classifiers that see all the views at once."""
    members = [Member(f"{v}: kernel ridge", v, KernelRidgeClassifier()) for v in layout.views]
    joint = {"extra trees": ExtraTreesClassifier(random_state=random_state or 0)}
    if len(layout.views) > 1:
        joint["kernel ridge"] = KernelRidgeClassifier(views=list(layout.used_views.values()))
    return members + [Member(f"all views: {name}", None, joint[name]) for name in joint]
