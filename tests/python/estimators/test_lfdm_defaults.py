import numpy as np
from numpy.testing import assert_allclose

from lindep import KDEPosteriors, LFDMClassifier

y = np.arange(60) % 3


def widening(X):
    models = (KDEPosteriors(bandwidth=rule, ranks=False) for rule in ("auto", "pooled"))
    auto, pooled = (model.fit(X, y).bandwidths_ for model in models)
    return auto[0, :8] / pooled[0, :8]


def test_it_grows_with_the_varying_features_per_row():
    X = np.random.default_rng(0).normal(size=(60, 500)) + 3 * y[:, None]
    assert_allclose(widening(X[:, :10]), 1)
    assert_allclose(widening(np.hstack([X[:, :80], np.ones((60, 50))])), 2)
    assert_allclose(widening(X), 4)


def test_it_spares_classes_that_differ_in_spread():
    half = np.random.default_rng(0).normal(size=(30, 500)) * (1 + y[:30, None])
    assert_allclose(widening(np.vstack([half, -half])), 1)


def test_small_classes_are_not_drowned():
    rng = np.random.default_rng(0)
    labels = np.tile(np.repeat([0, 1, 2], [60, 20, 8]), 2)
    X = rng.normal(size=(176, 400)) + 0.5 * rng.normal(size=(3, 400))[labels]
    assert LFDMClassifier().fit(X[:88], labels[:88]).score(X[88:], labels[88:]) > 0.95


def test_the_papers_nu_falls_as_one_class_takes_over():
    X = np.random.default_rng(0).normal(size=(60, 3))
    assert LFDMClassifier(max_deviation=1).fit(X, y).nu_ == 0.5
    assert_allclose(LFDMClassifier(max_deviation=1).fit(X, np.arange(60) < 12).nu_, 0.2)


def test_only_wide_data_get_more_shrinkage():
    X = np.random.default_rng(0).normal(size=(60, 80))
    for width, shrinkage in (4, 0.5), (80, 3):
        auto = LFDMClassifier(ranks=False).fit(X[:, :width], y)
        given = LFDMClassifier(shrinkage=shrinkage, ranks=False)
        assert auto.report_.objective == given.fit(X[:, :width], y).report_.objective
