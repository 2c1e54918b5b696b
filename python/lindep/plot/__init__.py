"""Pictures of fitted models and of results. They need matplotlib, the ``plot`` extra.

Each function draws on `ax`, or else on a new figure, and returns the axes. Features that a model
dropped are left out, and names of over 40 letters are cut in the middle. Curves take the colours of
matplotlib's current style, if it has enough.
"""

from lindep.plot._models import explanation, importances, nu_path, posteriors, set_sizes, weights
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
    "set_sizes",
    "weights",
]
