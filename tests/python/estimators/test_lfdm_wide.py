"""LFDM where features outnumber rows: what "auto" picks, the LP that it solves, and its odds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lindep
import oracle
from lindep import KDEPosteriors, LFDMClassifier


def skewed(n, width=90, n_classes=3, seed=0):
    y = np.arange(n) % n_classes
    means = 0.4 * np.random.default_rng(9).normal(size=(n_classes, width))
    return np.exp(means[y] + np.random.default_rng(seed).normal(size=(n, width))), y


X, y = skewed(42)
X_TEST, Y_TEST = skewed(600, seed=1)
WORDS = np.floor(X / 5)


def centred(posteriors, labels, missing):
    """Less the mean of the classes' means, over the observed values; zero for the others."""
    seen = np.ma.array(posteriors, mask=np.broadcast_to(missing[..., None], posteriors.shape))
    means = [seen[labels == label].mean(axis=0) for label in np.unique(labels)]
    return (seen - np.ma.mean(means, axis=0)).filled(0)


@pytest.mark.parametrize("n_classes", [2, 3, 18])
@pytest.mark.parametrize("options", [{}, {"exact": True}, {"kernel": "triangle"}])
def test_the_default_solves_the_signed_lp_on_the_centred_posteriors(n_classes, options):
    X, y = skewed(55, 120, n_classes)
    X[::7, ::3] = np.nan
    model = LFDMClassifier(max_features=None, **options).fit(X, y)
    p = centred(KDEPosteriors(leave_one_out="auto", **options).fit_transform(X, y), y, np.isnan(X))
    # Weights within 1 +- 4 are weights within 1 +- 1, on these scores.
    shifted = 4 * p - 3 * p.mean(axis=1, keepdims=True)
    assert model.report_.converged
    assert model.report_.objective == pytest.approx(oracle.optimum(shifted, y, model.nu_), rel=1e-5)
    assert (model.weights_.min(), model.weights_.max()) == pytest.approx((-3, 5))
    X, p = X[1::7], p[1::7]  # Rows without gaps.
    assert_allclose(model.explain(X).by_feature, p * model.weights_.T, atol=1e-6)
    scores = np.einsum("jkl,lk->jl", p, model.weights_) + model.intercept_
    assert_allclose(
        model.decision_function(X), scores if n_classes > 2 else scores @ [-1, 1], atol=1e-5
    )


@pytest.mark.parametrize("exact", [False, True])
def test_sparse_data_are_ranked_but_keep_positive_weights(exact):
    words = WORDS[:, WORDS.any(axis=0)]
    words[y == 0, 0] = 1  # so one class has no zeros there
    model = LFDMClassifier(exact=exact).fit(sparse.csr_array(words), y)
    p = KDEPosteriors(leave_one_out=False, exact=exact).fit_transform(words, y) - 1 / 3
    assert model.ranks_
    assert model.weights_.min() == 0
    assert model.report_.objective == pytest.approx(oracle.optimum(p, y, 0.5, 2), rel=1e-6)


def test_the_papers_max_deviation_leaves_rows_out_and_weights_positive():
    model = LFDMClassifier(max_deviation=1).fit(X, y)
    p = KDEPosteriors().fit_transform(X, y) - 1 / 3
    assert model.report_.objective == pytest.approx(oracle.optimum(p, y, 0.5, 1), rel=1e-6)
    assert_array_equal(model.intercept_, 0)
    assert LFDMClassifier(max_deviation=3).fit(X, y).weights_.min() == -2


def test_when_ranks_are_automatic():
    assert LFDMClassifier().fit(X, y).ranks_
    assert not LFDMClassifier().fit(np.c_[X[:, :25], np.ones((42, 90))], y).ranks_
    for bandwidth in "pooled", 0.5:
        model = LFDMClassifier(bandwidth=bandwidth).fit(X, y)
        assert not model.ranks_
        assert model.weights_.min() == 0


def test_classes_that_differ_in_spread_keep_their_values():
    rng = np.random.default_rng(0)
    labels = np.arange(360) % 3
    values = rng.normal(size=(360, 200)) * rng.lognormal(0, 0.3, (3, 200))[labels]
    model = LFDMClassifier().fit(values[:60], labels[:60])
    assert not model.ranks_
    assert model.score(values[60:], labels[60:]) > 0.8


def test_empty_columns_change_nothing():
    padded = LFDMClassifier().fit(np.c_[X, np.zeros((42, 2000))], y).report_.objective
    assert padded == pytest.approx(LFDMClassifier().fit(X, y).report_.objective, rel=5e-3)


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_no_confidence(seed):
    noise = np.random.default_rng(seed).normal(size=(600, 200))
    model = LFDMClassifier().fit(noise[:200], np.arange(200) % 5)
    assert model.predict_proba(noise[200:]).max(axis=1).mean() < 0.35


@pytest.mark.parametrize("calibrate", [False, True])
def test_confidence_follows_accuracy(calibrate):
    model = LFDMClassifier(calibrate=calibrate).fit(X, y)
    confidence = model.predict_proba(X_TEST).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X_TEST, Y_TEST), abs=0.1)


@pytest.mark.parametrize("width", [6, 200])
def test_a_view_never_seen_for_a_class_is_neither_for_nor_against_it(width):
    labels = np.arange(750) % 3
    raised = np.arange(width) % 3 == labels[:, None]
    values = np.random.default_rng(0).normal(raised * 4 / width**0.5)
    X, y, X_test = values[:150], labels[:150], values[150:]
    X[y == 2, width // 2 :] = np.nan
    model = LFDMClassifier().fit(X, y)
    if model.link_ == "linear":
        assert_allclose(model.explain(X_test).by_feature[:, width // 2 :, 2], 0, atol=1e-6)
    assert model.predict_proba(X_test)[:, 2].mean() == pytest.approx(1 / 3, abs=0.07)


def test_a_level_gets_its_smoothed_share():
    levels = np.random.default_rng(0).choice(list("abcd"), 42)
    model = KDEPosteriors(shrinkage=0.5)
    left_out = model.fit_transform(pd.DataFrame({"level": levels}), y)[:, 0]
    counts = pd.crosstab(levels, y).loc[levels].to_numpy()
    own = np.eye(3)[y]
    for found, shares in [
        (model.transform(pd.DataFrame({"level": levels}))[:, 0], counts / 14),
        (left_out, (counts - own) / (14 - own)),
    ]:
        smoothed = shares + 0.5 / 14
        assert_allclose(found, smoothed / smoothed.sum(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"link": "log"}, {"ranks": False}])
def test_levels_among_wide_numbers_are_saved_and_an_unseen_one_is_missing(options, tmp_path):
    frame = pd.DataFrame(X).add_prefix("x").assign(site=np.array(list("pqr"))[y])
    frame.loc[0, "site"] = "only in a row without weight"
    model = LFDMClassifier(**options).fit(frame, y, sample_weight=np.arange(42) > 0)
    lindep.save(model, tmp_path / "model.lindep")
    loaded = lindep.load(tmp_path / "model.lindep")
    assert_array_equal(loaded.decision_function(frame), model.decision_function(frame))
    terms = loaded.explain(frame).by_feature[:, -1]
    assert_array_equal(terms[0], 0)
    assert_array_equal(terms[1:].argmax(axis=1), y[1:])


@pytest.mark.parametrize("name", ["ranks", "centre", "signed_weights", "extrapolation"])
def test_a_bad_parameter_is_named(name):
    with pytest.raises(ValueError, match=name):
        LFDMClassifier(**{name: "yes"}).fit(X, y)
