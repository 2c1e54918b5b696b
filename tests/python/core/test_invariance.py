"""What must change neither LFDM's objective nor, beyond rare near-ties, its labels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from lindep import KDEPosteriors, LFDMClassifier, _core
from lindep.datasets import load_digit_views


@pytest.fixture(params=["digit", "words", "votes"], scope="module")
def case(request):
    if request.param == "digit":
        digit = load_digit_views()
        X, y = digit.data[::3], digit.target[::3]
    else:
        rng = np.random.default_rng(0)
        y = rng.integers(4, size=660)
        X = rng.poisson(rng.gamma(0.3, 0.15, (4, 900))[y]).astype(float)
    train = np.arange(len(y)) % 3 == 0
    settings = {"words": {"leave_one_out": False}, "votes": {"tol": 1e-8}}.get(request.param, {})
    model = LFDMClassifier(n_threads=1, **settings).fit(X[train], y[train])
    return X[train], y[train], X[~train], model


of_densities = pytest.mark.parametrize("case", ["digit", "words"], indirect=True)


def like(reference, n_threads=None):
    return clone(reference).set_params(n_threads=n_threads)


def assert_alike(model, labels, reference, queries, rtol=1e-7):
    assert model.report_.converged
    assert model.report_.objective == pytest.approx(reference.report_.objective, rel=rtol)
    assert np.mean(labels == reference.predict(queries)) > 0.99


@pytest.mark.parametrize("seed", range(2))
def test_the_order_of_rows_and_columns_and_the_names_of_labels(case, seed):
    X, y, queries, reference = case
    rng = np.random.default_rng(seed)
    rows, columns, names = (rng.permutation(n) for n in (*X.shape, y.max() + 1))
    model = like(reference).fit(X[rows][:, columns], names[y[rows]])
    assert_alike(model, np.argsort(names)[model.predict(queries[:, columns])], reference, queries)


@of_densities
@pytest.mark.parametrize("seed", range(2))
def test_each_features_scale_sign_and_offset(case, seed):
    X, y, queries, reference = case
    rng = np.random.default_rng(seed)
    factor = rng.choice([-1, 1], X.shape[1]) * 10 ** rng.uniform(-100, 100, X.shape[1])
    offset = rng.normal(0, 100, X.shape[1])
    model = like(reference).fit((X + offset) * factor, y)
    assert_alike(model, model.predict((queries + offset) * factor), reference, queries, 1e-6)


@pytest.mark.parametrize("storage", [sparse.csr_array, sparse.csc_array, np.asfortranarray])
def test_storage(case, storage):
    X, y, queries, reference = case
    model = like(reference).fit(storage(X), y)
    assert_array_equal(model.weights_, reference.weights_)
    assert_allclose(
        model.decision_function(storage(queries)), reference.decision_function(queries), atol=1e-9
    )


@pytest.mark.parametrize("storage", [sparse.csr_array, sparse.csc_array])
def test_many_sparse_rows_on_several_threads(case, storage):
    X, y, queries, reference = case
    model = like(reference, 3).fit(X, y)
    scores = model.decision_function(storage(np.tile(queries, (5, 1))))
    assert_allclose(scores, np.tile(reference.decision_function(queries), (5, 1)), atol=1e-9)


@pytest.mark.parametrize("n_threads", [2, 5])
def test_threads(case, n_threads):
    X, y, queries, reference = case
    model = like(reference, n_threads).fit(X, y)
    assert_array_equal(model.decision_function(queries), reference.decision_function(queries))


def test_the_scale_of_the_sample_weights(case):
    X, y, queries, reference = case
    model = like(reference).fit(X, y, sample_weight=np.full(len(y), 1e-7))
    assert_alike(model, model.predict(queries), reference, queries)


@of_densities
def test_copies_of_a_feature_get_equal_weights(case):
    X, y, _, reference = case
    weights = like(reference).fit(np.hstack([X, X[:, :50]]), y).weights_
    assert_array_equal(weights[:, :50], weights[:, -50:])


@of_densities
def test_two_classes_get_equal_weights(case):
    X, y, _, reference = case
    assert_array_equal(*like(reference).fit(X, y % 2).weights_)


@pytest.mark.parametrize("name", _core.instruction_sets())
def test_the_instruction_set(case, name):
    X, y, queries, reference = case

    def posteriors():
        return [KDEPosteriors(exact=exact).fit_transform(X[:, ::9], y) for exact in (False, True)]

    try:
        _core.use_instruction_set("baseline")
        baseline = posteriors()
        _core.use_instruction_set(name)
        assert_allclose(posteriors(), baseline, atol=2e-7)
        model = like(reference).fit(X, y)
        labels = model.predict(queries)
    finally:
        _core.use_instruction_set(_core.instruction_sets()[-1])
    assert_alike(model, labels, reference, queries)
