"""Classifiers on the score tensor (samples, sources, classes)."""

from lindep.combiners._blend import Blend
from lindep.combiners._boosting import LPB, LPBeta, LPBoost
from lindep.combiners._fixed import Max, Median, Min, Product, Sum, Vote
from lindep.combiners._lcdm import LCDM
from lindep.combiners._likelihood_ratio import LikelihoodRatio
from lindep.combiners._normal import DependentNormal, IndependentNormal
from lindep.combiners._parzen import Parzen

__all__ = [
    "LCDM",
    "LPB",
    "Blend",
    "DependentNormal",
    "IndependentNormal",
    "LPBeta",
    "LPBoost",
    "LikelihoodRatio",
    "Max",
    "Median",
    "Min",
    "Parzen",
    "Product",
    "Sum",
    "Vote",
]
