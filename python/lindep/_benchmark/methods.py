"""The classifiers that are compared, each with its library's defaults."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from lindep._estimators.lfdm import LFDMClassifier


class Method(NamedTuple):
    title: str
    make: Callable[[Any, int], Any]  # From the training rows and the number of threads.


def _lfdm(solver: str, _: Any, n_threads: int) -> Any:
    return LFDMClassifier(solver=solver, n_threads=n_threads)


def _linear(make: Callable[[], Any], X: Any, _: int) -> Any:
    has_gaps = np.isnan(X.sum())
    imputer = [SimpleImputer()] if has_gaps else []
    return make_pipeline(*imputer, StandardScaler(with_mean=not sparse.issparse(X)), make())


def _lightgbm(_: Any, n_threads: int) -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_jobs=n_threads, verbose=-1)


METHODS = {
    "lfdm": Method("LFDM", partial(_lfdm, "highs")),
    "lfdm-vertex": Method("LFDM, highs-vertex", partial(_lfdm, "highs-vertex")),
    "logistic": Method("Logistic regression", partial(_linear, LogisticRegression)),
    "svm": Method("Linear SVM", partial(_linear, partial(LinearSVC, random_state=0))),
    "lightgbm": Method("LightGBM", _lightgbm),
}
DEFAULT_METHODS = ("lfdm", "logistic", "svm", "lightgbm")
