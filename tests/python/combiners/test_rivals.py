"""What every rival combiner promises."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from lindep import KDEPosteriors, combiners
from rival_scores import noisy_scores

pytestmark = pytest.mark.filterwarnings("error")
X, y = noisy_scores()


@pytest.fixture(params=[name for name in combiners.__all__ if name not in ("LCDM", "Blend")])
def model(request):
    return getattr(combiners, request.param)()


def probabilities(model, train, labels, test=X, **fit):
    return clone(model).fit(train, labels, **fit).predict_proba(test)


def test_probabilities_agree_with_labels_and_survive_pickling(model):
    names = np.array(["a", "b", "ç"])
    proba = model.fit(X, names[y]).predict_proba(X)
    assert model.score(X, names[y]) > 0.8
    assert proba.min() >= 0
    assert_allclose(proba.sum(axis=1), 1)
    assert_array_equal(names[proba.argmax(axis=1)], model.predict(X))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), proba)


def test_cross_validates_after_feature_posteriors(model):
    pipeline = make_pipeline(KDEPosteriors(), model)
    assert cross_val_score(pipeline, *load_iris(return_X_y=True), cv=2).mean() > 0.85


def test_zero_weight_removes_a_row_and_scale_does_not_matter(model):
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    kept = weights > 0
    expected = probabilities(model, X[kept], y[kept], sample_weight=weights[kept])
    assert_allclose(probabilities(model, X, y, sample_weight=1e6 * weights), expected, atol=1e-6)


def test_storage_does_not_matter(model):
    single = np.asfortranarray(X, np.float32)
    single.flags.writeable = False
    expected = probabilities(model, X, y)
    assert_allclose(probabilities(model, single, y, single), expected, atol=1e-4)
    named = {name: X[:, i] for i, name in enumerate("abcd")}
    assert_allclose(probabilities(model, named, y, dict(reversed(named.items()))), expected)


def test_missing_scores(model):
    holed = X.copy()
    holed[np.random.default_rng(0).random(X.shape[:2]) < 0.15] = np.nan
    holed[0], holed[:, 0], holed[1, 2, 1] = np.nan, np.nan, np.nan
    proba = model.fit(holed, y).predict_proba(holed)
    assert_allclose(proba.sum(axis=1), 1)
    assert_allclose(proba[0], 1 / 3)
    assert model.score(holed, y) > 0.75


DEGENERATE = {
    "votes": np.eye(3)[X.argmax(axis=2)],
    "perfect": np.eye(3)[np.c_[y, y]],
    "one source": X[:, 3:],
    "identical": X[:, [3] * 7],
    "tiny": 1 / 3 + 1e-6 * (X - 1 / 3),
    "mostly constant": np.hstack([X, np.full((len(X), 40, 3), 1 / 3)], dtype=np.float32),
}


@pytest.mark.parametrize("kind", DEGENERATE)
def test_degenerate_sources(model, kind):
    scores = DEGENERATE[kind]
    assert_allclose(model.fit(scores, y).predict_proba(scores).sum(axis=1), 1)
    # By their definitions, these rules tie the classes on such sources.
    ties = {"votes": ["Max", "Min"], "mostly constant": ["Median"]}.get(kind, [])
    assert type(model).__name__ in ties or model.score(scores, y) > 0.75


def test_scores_without_information_give_the_prior(model):
    flat = np.full(X.shape, 1 / 3)
    assert_allclose(probabilities(model, flat, y, flat), 1 / 3)


@pytest.mark.parametrize("n_last", [0, 1])
def test_a_class_with_no_row_or_one(model, n_last):
    rows = np.r_[np.flatnonzero(y < 2), np.flatnonzero(y == 2)[:n_last]]
    assert_allclose(probabilities(model, X[rows], y[rows], classes=[0, 1, 2]).sum(axis=1), 1)
    assert model.fit(X[rows], y[rows], classes=[0, 1, 2]).score(X[rows], y[rows]) > 0.7


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "many", [1, 2]])
def test_a_bad_parameter_is_named_and_leaves_no_model(model, value):
    for name in model.get_params():
        bad = clone(model).set_params(**{name: value})
        with pytest.raises(ValueError, match=name):
            bad.fit(X, y)
        with pytest.raises(NotFittedError):
            bad.predict(X)
