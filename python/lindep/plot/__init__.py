"""Pictures of fitted models and of results. They need matplotlib, the ``plot`` extra.

Each function draws on `ax`, or else on a new figure, and returns the axes.
"""

from lindep.plot._models import explanation, importances, nu_path, posteriors, weights
from lindep.plot._results import comparison, dependence, det, panels, roc

__all__ = [
    "comparison",
    "dependence",
    "det",
    "explanation",
    "importances",
    "nu_path",
    "panels",
    "posteriors",
    "roc",
    "weights",
]
