"""The classifiers that are compared, each with its library's defaults."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import false_discovery_control
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectFdr, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier

_FALSE_DISCOVERIES = 0.2


class Method(NamedTuple):
    title: str
    make: Callable[[Any, int], Any]  # From the training rows and the number of threads.


def _lfdm(solver: str, _: Any, n_threads: int) -> Any:
    return LFDMClassifier(solver=solver, n_threads=n_threads)


def _linear(make: Callable[[], Any], X: Any, _: int, filters: bool = False) -> Any:
    steps = [SimpleImputer()] if np.isnan(X.sum()) else []
    steps += [SelectFdr(_f_test, alpha=_FALSE_DISCOVERIES)] if filters else []
    return make_pipeline(*steps, StandardScaler(with_mean=not sparse.issparse(X)), make())


def _f_test(X: Any, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """If no feature would pass, all do."""
    statistics, p = f_classif(X, y)
    p = np.nan_to_num(p, nan=1)
    return statistics, p * (false_discovery_control(p).min() < _FALSE_DISCOVERIES)


def _tfidf(*_: Any) -> Any:
    return make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=0))


def _lightgbm(_: Any, n_threads: int) -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_jobs=n_threads, verbose=-1)


METHODS = {
    "lfdm": Method("LFDM", partial(_lfdm, "highs")),
    "lfdm-vertex": Method("LFDM, highs-vertex", partial(_lfdm, "highs-vertex")),
    "lcdm": Method("LCDM", lambda _, n_threads: LCDMClassifier(n_threads=n_threads)),
    "logistic": Method("Logistic regression", partial(_linear, LogisticRegression)),
    "filtered": Method(
        "F test, then logistic", partial(_linear, partial(LogisticRegression, C=0.1), filters=True)
    ),
    "svm": Method("Linear SVM", partial(_linear, partial(LinearSVC, random_state=0))),
    "tfidf": Method("TF-IDF and linear SVM", _tfidf),
    "lightgbm": Method("LightGBM", _lightgbm),
}
DEFAULT_METHODS = ("lfdm", "logistic", "svm", "lightgbm")
