"""The lasting names under which pickles record lindep's estimators, results and their parts.

A pickle would name each class by its module, which is private and may move. So it calls `new` with
the class's name here instead. No name may be removed, and none is for calling.
"""

import copyreg
from typing import Any

from lindep import combiners
from lindep._base.explanation import Explanation
from lindep._base.handle import Handle
from lindep._base.report import Report
from lindep._compare.comparison import Comparison, Result
from lindep._diagnostics.dependence import Dependence
from lindep._diagnostics.error_factors import ErrorFactors
from lindep._estimators.kernel_member import KernelMember
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.mkl import MKLClassifier, _FeatureKernel, _GivenKernel
from lindep._estimators.posteriors import KDEPosteriors
from lindep._estimators.view_scores import ViewScores
from lindep._input.join import JoinedViews
from lindep._input.pairs import PairKFold
from lindep._input.views import Layout
from lindep._legacy.embedding import JointEmbedding, ViewEmbedding
from lindep._legacy.kernel_ridge import KernelRidgeClassifier, _Gaussian
from lindep._legacy.member import FirstMember, FirstPoolMember
from lindep._legacy.parts import Parts
from lindep._members.member import Member
from lindep.combiners._boosting import BoostingReport
from lindep.combiners._likelihood_ratio import Mixture

_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in [
        *[KDEPosteriors, LCDMClassifier, LFDMClassifier, MKLClassifier, PairKFold, ViewScores],
        *[getattr(combiners, name) for name in combiners.__all__],
        *[BoostingReport, Comparison, Dependence, ErrorFactors, Explanation, Report, Result],
        *[Handle, JoinedViews, KernelMember, Layout, Member, Mixture, _FeatureKernel, _GivenKernel],
        *[FirstMember, FirstPoolMember],
        *[JointEmbedding, KernelRidgeClassifier, ViewEmbedding, _Gaussian],
    ]
}

# Release 0.2.0's pickles also look these up.
Densities = Model = Pool = Handle
KernelPool = PriorDividingModel = Parts
PoolMember = KernelMember


def new(name: str, *arguments: Any) -> Any:
    """An object of the named class, to which the pickle then gives its state."""
    return _CLASSES[name].__new__(_CLASSES[name], *arguments)


def _reduce(thing: Any) -> Any:
    _, (kind, *arguments), *rest = thing.__reduce_ex__(2)
    return new, (kind.__name__, *arguments), *rest


for _kind in _CLASSES.values():
    copyreg.pickle(_kind, _reduce)
