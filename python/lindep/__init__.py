"""Fast, certified fusion of feature sets and classifiers by linear dependency models."""

from lindep import combiners, datasets
from lindep._view_scores import ViewScores
from lindep._views import stack_views

__all__ = [
    "ViewScores",
    "combiners",
    "datasets",
    "stack_views",
]
