import pickle

import numpy as np
import pytest
from kde_diffusion import kde1d
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import oracle
from lindep import KDEPosteriors
from lindep.datasets import load_digit_views

DIGIT = load_digit_views()
X, y, QUERY = DIGIT.data[::10, ::7], DIGIT.target[::10], DIGIT.data[3::20, ::7]
TWO = np.arange(200) % 2


def both(model, X, y, query, weights=None):
    """The model's training and query posteriors, and the formula's."""
    ours = [model.fit_transform(X, y, sample_weight=weights), model.transform(query)]
    if model.shrinkage > 0:
        query = query.clip(X.min(axis=0), X.max(axis=0))
    settings = (model.bandwidths_, model.kernel, model.shrinkage, weights)
    return zip(ours, [oracle.posteriors(X, y, q, *settings) for q in (None, query)], strict=True)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("weighted", [False, True])
def test_exact_posteriors_are_the_formula(kernel, weighted):
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y)) if weighted else None
    model = KDEPosteriors(kernel=kernel, shrinkage=0.5, exact=True)
    for ours, formula in both(model, X, y, QUERY, weights):
        assert_allclose(ours, formula, rtol=0, atol=1e-9)


def test_the_papers_posteriors_are_the_formula():
    for ours, formula in both(
        KDEPosteriors(bandwidth="normal", shrinkage=0, exact=True), X, y, QUERY
    ):
        assert_allclose(ours, formula, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("bandwidth", "kernel", "shrinkage"),
    [("pooled", kernel, 0.5) for kernel in oracle.KERNELS]
    + [("auto", "gaussian", 3), ("normal", "gaussian", 0), ("diffusion", "gaussian", 0)],
)
def test_tables_are_close_to_the_formula(bandwidth, kernel, shrinkage):
    model = KDEPosteriors(bandwidth=bandwidth, kernel=kernel, shrinkage=shrinkage)
    for ours, formula in both(model, X, y, QUERY):
        assert np.abs(ours - formula).mean() < 2e-4
        assert_allclose(ours.sum(axis=2), 1, atol=1e-6)
        assert ours.min() >= 0


def test_without_leaving_out_the_training_rows_are_like_any_others():
    model = KDEPosteriors(leave_one_out=False)
    assert_allclose(model.fit_transform(X, y), model.transform(X), atol=1e-6)


@pytest.mark.parametrize("shrinkage", [0, 0.5])
def test_leaving_out_leaks_no_label(shrinkage):
    noise = np.random.default_rng(0).standard_t(2, (200, 300))
    own = KDEPosteriors(shrinkage=shrinkage).fit_transform(noise, TWO)[np.arange(200), :, TWO]
    assert abs(own.mean() - 0.5) < 2e-3


def test_the_normal_rule():
    found = KDEPosteriors(bandwidth="normal").fit(X, y).bandwidths_
    for label, bandwidths in enumerate(found):
        members = X[y == label]
        sigma = stats.median_abs_deviation(members) / 0.6745
        for fall_back in (np.ptp(members, axis=0), X.std(axis=0)):
            sigma = np.where(sigma > 0, sigma, fall_back)
        assert_allclose(bandwidths, sigma * (4 / (3 * len(members))) ** 0.2, rtol=1e-12)


def test_the_pooled_rule():
    rng = np.random.default_rng(0)
    labels = (np.arange(200) % 4 == 0).astype(int)
    values = rng.normal(size=(200, 5)) + labels[:, None]
    within = values - np.array([values[labels == c].mean(axis=0) for c in (0, 1)])[labels]
    expected = 1.5 * within.std(axis=0) * (4 / (3 * np.array([[150], [50]]))) ** 0.2
    assert_allclose(KDEPosteriors(bandwidth="pooled").fit(values, labels).bandwidths_, expected)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_diffusion_rule_matches_kde_diffusion_or_falls_back_with_it():
    untied = X + np.random.default_rng(0).normal(size=X.shape) * X.std(axis=0) / 10
    found = KDEPosteriors(bandwidth="diffusion").fit(untied[:, ::3], y).bandwidths_
    expected = KDEPosteriors(bandwidth="normal").fit(untied[:, ::3], y).bandwidths_.copy()
    roots = 0
    for label, feature in np.ndindex(found.shape):
        try:
            root = kde1d(untied[y == label, 3 * feature])[2]
        except ValueError:
            continue
        if root > 0:  # it answers 0 for a constant sample
            expected[label, feature] = root
            roots += 1
    assert 100 < roots < found.size
    assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("n", [40, 400, 4000])
@pytest.mark.parametrize(
    "spoil",
    [
        np.round,
        lambda x: np.round(x, 1),
        lambda x: np.maximum(x, -0.5),
        lambda x: np.r_[x[6:], np.repeat([[1e3], [-1e4], [1e200]], 2, axis=0) * np.ones(5)],
    ],
    ids=["whole", "rounded", "clipped", "wild"],
)
def test_the_diffusion_rule_survives_ties_and_wild_values(n, spoil):
    values = np.random.default_rng(0).normal(size=(n, 5))
    found = KDEPosteriors(bandwidth="diffusion").fit(spoil(values), np.arange(n) % 2).bandwidths_
    best = (8 / (3 * n)) ** 0.2
    assert best / 4 < found.min() <= found.max() < 5 * best


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("value", "twin"), [(0.3, 0.1 + 0.2), (0, 0.1 + 0.2 - 0.3)])
@pytest.mark.parametrize(
    "rule", [{"bandwidth": "normal"}, {"bandwidth": "diffusion"}, {"ranks": True}, {}]
)
def test_values_that_differ_in_the_last_bits_are_equal(rule, value, twin, exact):
    clean = np.where(TWO, np.random.default_rng(0).normal(1, size=200), value)[:, None]
    clean = np.c_[clean, np.full(200, 0.3)]
    noisy = clean.copy()
    noisy[::4] = twin, 0.1 + 0.2
    model = KDEPosteriors(exact=exact, **rule)
    assert_allclose(model.fit_transform(noisy, TWO), model.fit_transform(clean, TWO), atol=1e-6)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("ranks", [False, True])
def test_beyond_the_training_range_the_posteriors_hold(exact, ranks):
    model = KDEPosteriors(exact=exact, ranks=ranks).fit(X, y)
    for end, sign in (X.max(axis=0), 1), (X.min(axis=0), -1):
        found = model.transform(end + sign * np.array([[0], [1], [1e6], [1e308]]))
        assert_array_equal(found, found[[0, 0, 0, 0]])
        assert np.abs(found - 0.1).max() > 0.05


def test_given_bandwidths_are_used():
    given = np.random.default_rng(0).uniform(0.2, 1, (10, X.shape[1])) * X.std(axis=0)
    assert_array_equal(KDEPosteriors(bandwidth=given).fit(X, y).bandwidths_, given)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rate", [0.03, 0.5, 6])
def test_counts_are_exact_at_the_values_seen_and_between_them(storage, rate):
    counts = np.random.default_rng(0).poisson(rate * (1 + TWO[:, None]), (200, 6)).astype(float)
    model = KDEPosteriors(shrinkage=0.5)
    ours = model.fit_transform(storage(counts), TWO)
    settings = (model.bandwidths_, "gaussian", 0.5)
    assert_allclose(ours, oracle.posteriors(counts, TWO, None, *settings), atol=3e-7)
    for query in (counts, 1.1 * counts):
        formula = oracle.posteriors(counts, TWO, query.clip(max=counts.max(axis=0)), *settings)
        assert_allclose(model.transform(storage(query)), formula, atol=1e-7)


@pytest.mark.parametrize("bandwidth", ["pooled", "normal"])
@pytest.mark.parametrize("wild", [1e6, -1e200])
def test_a_wild_value_leaves_the_bulk_resolved(bandwidth, wild):
    values = (np.random.default_rng(0).normal(size=200) + 2 * TWO)[:, None]
    clean = KDEPosteriors(bandwidth=bandwidth).fit(values, TWO).transform(values)
    spoilt = KDEPosteriors(bandwidth=bandwidth).fit(np.r_[values, [[wild]]], np.r_[TWO, 0])
    assert np.abs(spoilt.transform(values) - clean).max() < 0.03


def test_heavy_tails():
    values = np.random.default_rng(0).standard_cauchy((1200, 2)) + np.arange(1200)[:, None] % 2
    for ours, formula in both(
        KDEPosteriors(shrinkage=0.5, ranks=False), values, np.arange(1200) % 2, values[:300] + 0.1
    ):
        assert np.abs(ours - formula).mean() < 2e-4


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("rule", [{"shrinkage": 0}, {"shrinkage": 0.5, "extrapolation": "prior"}])
def test_far_values_and_missing_ones_get_the_prior(exact, rule):
    model = KDEPosteriors(exact=exact, **rule).fit(X, y)
    far = [X.mean(axis=0) + 500 * X.std(axis=0), *np.outer([1e200, -1e308, np.nan], X[0] * 0 + 1)]
    found = model.transform(np.r_[far, QUERY])
    assert_allclose(found[:4], 0.1, atol=1e-12)
    assert_array_equal(found[4:], model.transform(QUERY))


@pytest.mark.parametrize("bandwidth", ["pooled", "normal", "diffusion"])
def test_a_feature_constant_within_a_class_stays_informative(bandwidth):
    values = np.array([[1.0]] * 9 + [[2.0]] * 3)
    model = KDEPosteriors(bandwidth=bandwidth, shrinkage=0.5).fit(values, [0] * 8 + [1] * 4)
    assert (model.bandwidths_ > 0).all()
    assert_array_equal(model.transform([[1.0], [2.0]])[:, 0].argmax(axis=1), [0, 1])


def test_a_class_that_never_showed_a_feature_keeps_its_prior():
    labels = np.arange(90) % 3
    values = np.where(labels == 2, np.nan, np.random.default_rng(0).normal(size=90) + 3 * labels)
    found = KDEPosteriors().fit(values[:, None], labels).transform([[0.0], [3.0]])[:, 0]
    assert_allclose(found[:, 2], 1 / 3, atol=1e-6)
    assert_array_equal(found.argmax(axis=1), [0, 1])


@pytest.mark.parametrize("bandwidth", ["auto", "pooled", "normal", "diffusion"])
def test_a_feature_of_subnormal_values_keeps_the_prior(bandwidth):
    faint = 1e-322 * np.random.default_rng(0).normal(TWO)[:, None]
    model = pickle.loads(pickle.dumps(KDEPosteriors(bandwidth=bandwidth).fit(faint, TWO)))
    assert_array_equal(model.bandwidths_, 1e-300)
    assert_allclose(model.transform(faint), 0.5)
