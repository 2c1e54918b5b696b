import numpy as np
from numpy.testing import assert_allclose

from lindep import KDEPosteriors

y = np.arange(60) % 3


def widening(X):
    auto, pooled = (KDEPosteriors(bandwidth=b).fit(X, y).bandwidths_ for b in ("auto", "pooled"))
    return auto[0, :8] / pooled[0, :8]


def test_it_grows_with_the_varying_features_per_row():
    X = np.random.default_rng(0).normal(size=(60, 500)) + 3 * y[:, None]
    assert_allclose(widening(X[:, :10]), 1)
    assert_allclose(widening(np.hstack([X[:, :80], np.ones((60, 50))])), 2)
    assert_allclose(widening(X), 4)


def test_it_spares_classes_that_differ_in_spread():
    half = np.random.default_rng(0).normal(size=(30, 500)) * (1 + y[:30, None])
    assert_allclose(widening(np.vstack([half, -half])), 1)
