import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.covariance import ledoit_wolf, shrunk_covariance

from lindep.combiners import DependentNormal, IndependentNormal
from rival_scores import noisy_scores, two_classes


def gaussian_scores(mean, covariance, n=40_000):
    y = np.arange(n) % 2
    U = np.random.default_rng(0).multivariate_normal(mean, covariance, n)
    return two_classes(0.5 + 0.02 * U * (2 * y[:, None] - 1)), y


def test_independent_normal_finds_the_bayes_rule_of_independent_scores():
    model = IndependentNormal().fit(*gaussian_scores([1, 1, 2, -1], np.diag([1, 4, 4, 1])))
    assert_allclose(model.weights_, [np.array([4, 1, 2, 0]) / 7] * 2, atol=0.01)


def test_dependent_normal_finds_the_bayes_rule_of_correlated_scores():
    covariance = np.array([[1, 0.6, -0.3], [0.6, 2, 0], [-0.3, 0, 1]])
    best = np.array([0.5, 0.2, 0.3])
    model = DependentNormal().fit(*gaussian_scores(3 * covariance @ best, covariance))
    assert_allclose(model.weights_, [best] * 2, atol=0.01)


@pytest.mark.parametrize(
    ("n_sources", "shrinkage"), [(8, 0), (8, "auto"), (150, "auto"), (150, 0.1)]
)
def test_dependent_normal_matches_non_negative_least_squares(n_sources, shrinkage):
    X, y = noisy_scores(n_sources=n_sources)
    model = DependentNormal(shrinkage=shrinkage).fit(X, y)
    for label, weights in enumerate(model.weights_):
        U = (X[:, :, label] - 1 / 3) * np.where(y == label, 1, -1)[:, None]
        Z = U / U.std(axis=0)
        if shrinkage == "auto":
            correlation = ledoit_wolf(Z)[0]
        else:
            correlation = shrunk_covariance(np.corrcoef(Z.T), shrinkage)
        lower = np.linalg.cholesky(correlation)
        best = nnls(lower.T, np.linalg.solve(lower, Z.mean(axis=0)))[0] / U.std(axis=0)
        assert_allclose(weights, best / best.sum(), atol=1e-6)


def test_full_shrinkage_is_the_independent_rule():
    X, y = noisy_scores()
    expected = IndependentNormal().fit(X, y).weights_
    assert_allclose(DependentNormal(shrinkage=1).fit(X, y).weights_, expected, atol=1e-7)


@pytest.mark.parametrize("model", [IndependentNormal(), DependentNormal(shrinkage=0.1)])
def test_weights_repeat_rows(model):
    X, y = noisy_scores()
    counts = 1 + np.arange(len(y)) % 4
    expected = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).weights_
    assert_allclose(model.fit(X, y, counts).weights_, expected, atol=1e-6)
