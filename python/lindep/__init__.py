"""Fast, certified fusion of feature sets and classifiers by linear dependency models."""

import sys as _sys

from lindep import _legacy, combiners, datasets, lp, metrics, pickling, plot  # noqa: F401
from lindep._compare.trials import compare
from lindep._diagnostics.dependence import dependence
from lindep._diagnostics.error_factors import error_factors
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.mkl import MKLClassifier
from lindep._estimators.posteriors import KDEPosteriors
from lindep._estimators.view_scores import ViewScores
from lindep._input.join import join_views
from lindep._input.pairs import PairKFold
from lindep._input.views import stack_views
from lindep._storage.model_file import load, save

__version__ = "0.2.0"

__all__ = [
    "KDEPosteriors",
    "LCDMClassifier",
    "LFDMClassifier",
    "MKLClassifier",
    "PairKFold",
    "ViewScores",
    "combiners",
    "compare",
    "datasets",
    "dependence",
    "error_factors",
    "join_views",
    "load",
    "lp",
    "metrics",
    "plot",
    "save",
    "stack_views",
]

# Pickles then name these public modules, and not the private ones that hold the code.
for _module in (_sys.modules[__name__], combiners, pickling):
    for _thing in filter(callable, map(vars(_module).get, _module.__all__)):
        _thing.__module__ = _module.__name__
