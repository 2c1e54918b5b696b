"""The private modules that pickles of release 0.1.0 name, as aliases of today's classes.

Those under `lindep.combiners` are still where they were.
"""

import sys
from types import ModuleType
from typing import Any

from lindep._base.explanation import Explanation
from lindep._base.handle import Handle
from lindep._base.report import Report
from lindep._compare.comparison import Comparison, Result
from lindep._compare.trials import compare
from lindep._diagnostics.dependence import Dependence, dependence
from lindep._diagnostics.error_factors import ErrorFactors, error_factors
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.mkl import MKLClassifier, _FeatureKernel, _GivenKernel
from lindep._estimators.posteriors import KDEPosteriors
from lindep._estimators.view_scores import ViewScores
from lindep._input.features import stack_views
from lindep._input.views import Layout
from lindep._legacy.embedding import JointEmbedding, ViewEmbedding
from lindep._legacy.kernel_ridge import KernelRidgeClassifier, _Gaussian
from lindep._legacy.member import FirstMember
from lindep._storage import load, save

_CONTENTS: dict[str, list[Any]] = {
    "lindep._compare": [compare],
    "lindep._comparison": [Comparison, Result],
    "lindep._dependence": [Dependence, dependence],
    "lindep._error_factors": [ErrorFactors, error_factors],
    "lindep._explanation": [Explanation],
    "lindep._fusion": [Report],
    "lindep._lcdm": [LCDMClassifier],
    "lindep._lfdm": [LFDMClassifier],
    "lindep._member": [],
    "lindep._mkl": [MKLClassifier, _FeatureKernel, _GivenKernel],
    "lindep._pool": [],
    "lindep._pool.embedding": [JointEmbedding, ViewEmbedding],
    "lindep._pool.kernel_ridge": [KernelRidgeClassifier, _Gaussian],
    "lindep._posteriors": [KDEPosteriors],
    "lindep._storage": [load, save],
    "lindep._view_scores": [ViewScores],
    "lindep._views": [Layout, stack_views],
}

for _name, _things in _CONTENTS.items():
    _module = sys.modules.setdefault(_name, ModuleType(_name))
    vars(_module).update({thing.__name__: thing for thing in _things})
vars(sys.modules["lindep._member"])["Member"] = FirstMember
vars(sys.modules["lindep._core"])["Densities"] = Handle
