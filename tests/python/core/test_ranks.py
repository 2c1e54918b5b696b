"""Densities on ranks, in both of their layouts, against the formula on plainly computed ranks."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import oracle
from lindep import KDEPosteriors, LFDMClassifier


def mixed(n, n_classes, seed=0):
    """37 columns: skewed, counts, mostly zeros, two-valued and with wild values."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    X = np.exp(rng.normal(size=(n, 37)) + 0.7 * np.cos(np.outer(y, np.arange(37))))
    X[:, 1::5] = X[:, 1::5].round()
    X[:, 2::10] *= X[:, 2::10] > np.quantile(X[:, 2::10], 0.8, axis=0)
    X[:, 3::10] = X[:, 3::10] > np.median(X[:, 3::10], axis=0)
    X[1, 4::10] = -1e30
    return X.astype(np.float32).astype(float), y


@pytest.mark.parametrize(("n", "n_classes"), [(7, 2), (65, 3), (200, 10), (130, 21), (700, 2)])
@pytest.mark.parametrize("exact", [False, True])
def test_the_posteriors_are_the_formula_on_the_ranks(n, n_classes, exact):
    (X, y), (query, _) = mixed(n, n_classes), mixed(50, n_classes, seed=1)
    model = KDEPosteriors(ranks=True, shrinkage=0.5, exact=exact)
    ours = model.fit_transform(X, y), model.transform(query)
    for found, points in zip(ours, (None, oracle.ranks(X, query)), strict=True):
        formula = oracle.posteriors(oracle.ranks(X, X), y, points, model.bandwidths_, shrinkage=0.5)
        assert np.abs(found - formula).mean() < (1e-12 if exact else 2e-4)
        assert_allclose(found.sum(axis=2), 1, atol=1e-6)


@pytest.mark.parametrize("exact", [False, True])
def test_the_bandwidth_pools_the_classes_and_a_uniform_feature(exact):
    X, y = mixed(60, 3)
    ranks = oracle.ranks(X, X)
    scatter = sum(20 * ranks[y == label].var(axis=0) for label in range(3))
    expected = 4.5 * (4 / 60) ** 0.2 * np.sqrt((scatter + 30 / 12) / (57 + 30))
    found = KDEPosteriors(ranks=True, exact=exact).fit(X, y).bandwidths_
    assert_allclose(found, np.tile(expected, (3, 1)))


@pytest.mark.parametrize("leave_one_out", [False, True])
@pytest.mark.parametrize("by_class", [False, True])
def test_tables_follow_the_formula_with_weights_and_gaps(leave_one_out, by_class):
    X, y = mixed(120, 4)
    rng = np.random.default_rng(0)
    X[rng.random(X.shape) < 0.2] = X[y == 1, 0] = X[y > 0, 5] = X[:, 6] = np.nan
    weights = 1.0 + y if by_class else rng.integers(4, size=120)
    tabled, exact = (
        KDEPosteriors(ranks=True, leave_one_out=leave_one_out, exact=exact).fit_transform(
            X, y, weights
        )
        for exact in (False, True)
    )
    assert np.abs(tabled - exact).mean() < 2e-4
    assert_allclose(tabled[np.isnan(X)], 1 / 4)
    assert_allclose(tabled[:, [5, 6]], 1 / 4)


def test_the_training_rows_get_what_new_rows_would():
    X, y = mixed(30, 3)
    model = KDEPosteriors(leave_one_out="auto")
    assert_allclose(model.fit_transform(X, y), model.transform(X), rtol=0, atol=1e-14)


def test_every_storage_gives_the_same_bits(tmp_path):
    X, y = mixed(30, 3)
    reference = LFDMClassifier().fit(X, y)
    assert reference.ranks_
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for stored in (
        mapped,
        np.asfortranarray(mapped),
        X.repeat(2, axis=1)[:, ::2],
        sparse.csc_array(X),
    ):
        model = pickle.loads(pickle.dumps(LFDMClassifier().fit(stored, y)))
        assert_array_equal(model.weights_, reference.weights_)
        assert_allclose(model.decision_function(stored), reference.decision_function(X), atol=1e-12)
    by_row = [reference.decision_function(row[None])[0] for row in X]
    assert_array_equal(by_row, reference.decision_function(X))


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e301])
def test_a_value_out_of_range_is_named(value):
    X, y = mixed(30, 3)
    X[17, 33] = value
    with pytest.raises(ValueError, match="row 17, column 33"):
        LFDMClassifier().fit(X, y)


def test_ranks_cannot_fade_to_the_prior():
    X, y = mixed(30, 3)
    assert not KDEPosteriors(extrapolation="prior").fit(X, y).ranks_
    with pytest.raises(ValueError, match="extrapolation"):
        KDEPosteriors(extrapolation="prior", ranks=True).fit(X, y)
