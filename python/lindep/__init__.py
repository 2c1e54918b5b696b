"""Fast, certified fusion of feature sets and classifiers by linear dependency models."""

from lindep import _legacy, combiners, datasets, lp, metrics, pickling, plot  # noqa: F401
from lindep._compare.trials import compare
from lindep._diagnostics.dependence import dependence
from lindep._diagnostics.error_factors import error_factors
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.mkl import MKLClassifier
from lindep._estimators.posteriors import KDEPosteriors
from lindep._estimators.view_scores import ViewScores
from lindep._input.features import stack_views
from lindep._input.join import join_views
from lindep._input.pairs import PairKFold
from lindep._storage import load, save

__version__ = "0.4.0"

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

# A pickle of a function then names this module. lindep.pickling does the same for the classes.
for _function in compare, dependence, error_factors, join_views, load, save, stack_views:
    _function.__module__ = __name__
