"""The paper's methods at the paper's settings, at classifier level and at feature level."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from bench.paper.protocol import Candidates, Outcome, Pair, Rows, Split, evaluate
from lindep import KDEPosteriors, MKLClassifier, ViewScores, combiners

COSTS = (0.01, 0.1, 1, 10, 100, 1000)
COARSE_NUS = (0.1, 0.3, 0.5, 0.7, 0.9)
SHRINKAGES = (0.01, 0.1, 0.5)
BANDWIDTHS = {"KDE": "diffusion", "KSD": "normal"}

# Balanced class weights are the paper's equal priors.
lcdm = partial(combiners.LCDM, max_deviation=1.0, link="linear", class_weight="balanced")
kde_posteriors = partial(KDEPosteriors, kernel="gaussian", shrinkage=0.0, leave_one_out=False)


def classifier_rules(nus: Sequence[float]) -> dict[str, Candidates]:
    return {
        "Sum": {None: combiners.Sum()},
        "IN": {None: combiners.IndependentNormal()},
        "DN": {None: combiners.DependentNormal(shrinkage=0.0)},
        "LPBoost": {nu: combiners.LPBoost(nu=nu) for nu in nus},
        "LP-B": {nu: combiners.LPB(nu=nu) for nu in nus},
        "LCDM": {nu: lcdm(nu=nu) for nu in nus},
    }


def feature_rules(
    nus: Sequence[float], shrinkages: Sequence[float] = SHRINKAGES
) -> dict[str, Candidates]:
    rules = classifier_rules(nus)
    # With more features than rows the covariance is singular, so its shrinkage is a setting.
    rules["DN"] = {s: combiners.DependentNormal(shrinkage=s) for s in shrinkages}
    return {"LFDM" if name == "LCDM" else f"{name}-F": rule for name, rule in rules.items()}


def fuse_scores(
    rules: Mapping[str, Candidates], scores: NDArray, y: NDArray, split: Split
) -> dict[str, Outcome]:
    def prepare(fit: Rows, held: Rows) -> tuple[NDArray, NDArray]:
        return scores[fit], scores[held]

    return evaluate(rules, prepare, y, split.tuning, (split.train, split.test))


def fuse_features(
    rules: Mapping[str, Candidates], X: NDArray, y: NDArray, split: Split, density: KDEPosteriors
) -> dict[str, Outcome]:
    def prepare(fit: Rows, held: Rows) -> tuple[NDArray, NDArray]:
        varying = np.ptp(X[fit], axis=0) > 0  # as in LFDMClassifier
        fitted = density.fit_transform(X[fit], y[fit])
        return fitted[:, varying], density.transform(X[held])[:, varying]

    return evaluate(rules, prepare, y, split.tuning, (split.known, split.test))


def held_out_scores(
    estimators: BaseEstimator | dict[str, BaseEstimator],
    views: Mapping[str, NDArray],
    y: NDArray,
    split: Split,
) -> NDArray:
    """Every row's (views, classes) scores, from classifiers that were not fitted on that row."""
    folds = [tuple(np.searchsorted(split.train, rows) for rows in pair) for pair in split.folds]
    model = ViewScores(estimators=estimators, cv=folds)
    training = {name: view[split.train] for name, view in views.items()}
    out_of_fold = model.fit_transform(training, y[split.train])
    scores = model.transform(views)
    scores[split.train] = out_of_fold
    return scores


def exponential_kernel(distances: NDArray, train: Rows) -> NDArray:
    """Section 4.2's kernel, exp(-distance / the mean distance between training rows)."""
    return np.exp(-distances / distances[np.ix_(train, train)].mean())


def kernel_svms(
    kernels: Mapping[str, NDArray],
    y: NDArray,
    split: Split,
    tuning: Sequence[Pair],
    costs: Sequence[float],
) -> tuple[dict[str, Outcome], NDArray]:
    """A one-against-the-rest SVM per view, with C chosen on `tuning`: its outcome and scores."""
    svms = {C: OneVsRestClassifier(SVC(kernel="precomputed", C=C)) for C in costs}
    outcomes: dict[str, Outcome] = {}
    for name, kernel in kernels.items():
        prepare = partial(_blocks, kernel)
        outcomes |= evaluate({name: svms}, prepare, y, tuning, (split.train, split.test))
    chosen = {name: svms[outcome.chosen] for name, outcome in outcomes.items()}
    columns = {name: kernel[:, split.train] for name, kernel in kernels.items()}
    return outcomes, held_out_scores(chosen, columns, y, split)


def fuse_kernels(
    kernels: Mapping[str, NDArray], y: NDArray, split: Split, costs: Sequence[float]
) -> dict[str, Outcome]:
    def prepare(fit: Rows, held: Rows) -> tuple[list[NDArray], list[NDArray]]:
        square, rest = _blocks(np.stack(list(kernels.values())), fit, held)
        return list(square), list(rest)

    mkl = {C: MKLClassifier(kernel="precomputed", C=C, tol=1e-2) for C in costs}
    return evaluate({"MKL": mkl}, prepare, y, split.tuning, (split.train, split.test))


def _blocks(kernel: NDArray, fit: Rows, held: Rows) -> tuple[NDArray, NDArray]:
    return kernel[..., fit[:, None], fit], kernel[..., held[:, None], fit]
