"""The lasting names under which pickles record lindep's results and its estimators' parts.

A pickle names each class by its module. These names outlive any move of the code behind them, so
none may be removed. They are not for calling: the estimators and functions make these objects.
"""

from lindep._base.explanation import Explanation
from lindep._base.report import Report
from lindep._compare.comparison import Comparison, Result
from lindep._core import Densities, Model, Pool
from lindep._diagnostics.dependence import Dependence
from lindep._diagnostics.error_factors import ErrorFactors
from lindep._estimators.member import Member
from lindep._estimators.mkl import _FeatureKernel, _GivenKernel
from lindep._estimators.pool import KernelPool, PoolMember
from lindep._input.join import JoinedViews
from lindep._input.views import Layout
from lindep._legacy.embedding import JointEmbedding, ViewEmbedding
from lindep._legacy.kernel_ridge import KernelRidgeClassifier, _Gaussian
from lindep._legacy.member import FirstMember
from lindep._legacy.priors import PriorDividingModel
from lindep.combiners._boosting import BoostingReport
from lindep.combiners._likelihood_ratio import Mixture

__all__ = [
    "BoostingReport",
    "Comparison",
    "Densities",
    "Dependence",
    "ErrorFactors",
    "Explanation",
    "FirstMember",
    "JoinedViews",
    "JointEmbedding",
    "KernelPool",
    "KernelRidgeClassifier",
    "Layout",
    "Member",
    "Mixture",
    "Model",
    "Pool",
    "PoolMember",
    "PriorDividingModel",
    "Report",
    "Result",
    "ViewEmbedding",
    "_FeatureKernel",
    "_Gaussian",
    "_GivenKernel",
]
