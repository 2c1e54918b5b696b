"""Fast, certified fusion of feature sets and classifiers by linear dependency models."""

from lindep import combiners, datasets, lp, metrics, plot
from lindep._compare import compare
from lindep._dependence import dependence
from lindep._error_factors import error_factors
from lindep._lcdm import LCDMClassifier
from lindep._lfdm import LFDMClassifier
from lindep._mkl import MKLClassifier
from lindep._posteriors import KDEPosteriors
from lindep._storage import load, save
from lindep._view_scores import ViewScores
from lindep._views import stack_views

__version__ = "0.1.0"

__all__ = [
    "KDEPosteriors",
    "LCDMClassifier",
    "LFDMClassifier",
    "MKLClassifier",
    "ViewScores",
    "combiners",
    "compare",
    "datasets",
    "dependence",
    "error_factors",
    "load",
    "lp",
    "metrics",
    "plot",
    "save",
    "stack_views",
]
