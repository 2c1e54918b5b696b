"""Held-out probabilities, prediction sets and novelty, against new rows."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

import lindep
from blobs import blobs, posteriors
from lindep import LCDMClassifier, LFDMClassifier
from lindep.combiners import Blend

X, y = blobs(600, 5, spread=2.5)
X_TEST, Y_TEST = blobs(3000, 5, seed=1, spread=2.5)
MODELS = {
    "default": (LCDMClassifier, X, y, X_TEST, Y_TEST),
    "own": (partial(LCDMClassifier, estimators=GaussianNB()), X, y, X_TEST, Y_TEST),
    "LFDM": (partial(LFDMClassifier, calibrate=True), X, y, X_TEST, Y_TEST),
    "blend": (Blend, *posteriors(600, 5), *posteriors(3000, 5, seed=1)),
}


@pytest.fixture(scope="module", params=MODELS)
def fitted(request):
    make, X, y, X_test, y_test = MODELS[request.param]
    return make().fit(X, y), y, X_test, y_test


def test_held_out_rows_do_as_new_ones(fitted):
    model, y, X_test, y_test = fitted
    held_out = model.held_out_proba_
    assert_allclose(held_out.sum(axis=1), 1)
    assert np.mean(held_out.argmax(1) == y) == pytest.approx(model.score(X_test, y_test), abs=0.05)


@pytest.mark.parametrize("coverage", [0.7, 0.9, 0.97])
def test_sets_have_the_classes_above_a_conformal_quantile(fitted, coverage):
    model, y, X_test, y_test = fitted
    sets = model.predict_set(X_test, coverage)
    own = np.sort(model.held_out_proba_[np.arange(len(y)), y])
    least = own[int((len(y) + 1) * (1 - coverage)) - 1]
    assert sets.dtype == bool
    assert np.mean(sets != (model.predict_proba(X_test) >= least)) < 1e-3
    missed = 1 - sets[np.arange(len(y_test)), y_test].mean()
    assert missed == pytest.approx(1 - coverage, abs=3 * np.sqrt(coverage * (1 - coverage) / 500))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("Classifier", [LCDMClassifier, partial(LFDMClassifier, calibrate=True)])
def test_a_groups_rows_do_not_vouch_for_each_other(Classifier, seed):
    rng, groups = np.random.default_rng(seed), np.arange(480) // 4
    X, y = rng.normal(rng.normal(size=(120, 30))[groups], 0.1), groups % 2
    held_out = Classifier().fit(X, y, groups=groups).held_out_proba_
    assert np.mean(held_out.argmax(axis=1) == y) < 0.65


def test_a_row_that_is_never_held_out_has_no_probabilities():
    model = LCDMClassifier(estimators=GaussianNB(), cv=TimeSeriesSplit(2))
    held_out = model.fit(X, y, sample_weight=np.arange(600) != 599).held_out_proba_
    assert_array_equal(np.isfinite(held_out[:, 0]), np.isin(range(600), range(201, 599)))


def test_a_file_keeps_the_quantiles_and_only_a_pickle_the_rows(tmp_path):
    model = LCDMClassifier().fit(X, y)
    lindep.save(model, tmp_path / "model")
    loaded = lindep.load(tmp_path / "model")
    assert_array_equal(loaded.predict_set(X_TEST), model.predict_set(X_TEST))
    assert_array_equal(loaded.novelty(X_TEST), model.novelty(X_TEST))
    assert not hasattr(loaded, "held_out_proba_")
    assert_array_equal(pickle.loads(pickle.dumps(model)).held_out_proba_, model.held_out_proba_)


def test_what_cannot_be_supported_is_refused():
    model = LCDMClassifier().fit(X[:30], y[:30])
    with pytest.raises(ValueError, match=r"30 held-out scores support .* at most 0\.967"):
        model.predict_set(X, 0.99)
    for coverage in 0, 1, 90, np.nan, "high":
        with pytest.raises((ValueError, TypeError), match="coverage"):
            model.predict_set(X, coverage)
    lfdm = LFDMClassifier().fit(X, y)
    with pytest.raises(ValueError, match="calibrate=True"):
        lfdm.predict_set(X)
    with pytest.raises(AttributeError, match="calibrate=True"):
        _ = lfdm.held_out_proba_


def test_an_old_model_needs_a_refit():
    folder = Path(__file__).parents[2] / "data" / "version3"
    model, rows = lindep.load(folder / "single.lindep"), np.loadtxt(folder / "single.rows.txt")
    for method in model.predict_set, model.novelty:
        with pytest.raises(ValueError, match="needs a refit"):
            method(rows)


def topics(n_rows, first, seed):
    rates = 0.01 + 0.3 * (np.arange(600) // 60 == (first + np.arange(n_rows) % 2)[:, None])
    return sparse.csr_array(np.random.default_rng(seed).poisson(rates))


@pytest.mark.parametrize(
    ("train", "usual", "foreign"),
    [
        (blobs(300, 2)[0], blobs(1000, 2, seed=1)[0], 2.5 * blobs(300, 2, seed=2)[0]),
        (topics(300, 0, 0), topics(1000, 0, 1), topics(300, 4, 2)),
    ],
    ids=["numbers", "words"],
)
def test_novelty_is_uniform_on_usual_rows_and_high_on_foreign_ones(train, usual, foreign):
    model = LCDMClassifier().fit(train, np.arange(300) % 2)
    low, high = model.novelty(usual), model.novelty(foreign)
    assert np.mean(low > 0.95) == pytest.approx(0.05, abs=0.04)
    assert low.mean() == pytest.approx(0.5, abs=0.08)
    assert roc_auc_score(np.r_[0 * low, 0 * high + 1], np.r_[low, high]) > 0.9
