"""Fast, certified fusion of feature sets and classifiers by linear dependency models."""

from lindep import combiners, datasets
from lindep._views import stack_views

__all__ = [
    "combiners",
    "datasets",
    "stack_views",
]
