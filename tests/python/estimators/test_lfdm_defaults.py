"""What LFDM's automatic choices are for, shown on data that need them."""

import numpy as np
import pytest

import lindep
from lindep import LFDMClassifier


def accuracy(X, y, n, **options):
    return LFDMClassifier(**options).fit(X[:n], y[:n]).score(X[n:], y[n:])


def test_many_weak_features_get_wider_kernels_than_the_pooled_rule():
    rng, y = np.random.default_rng(0), np.arange(1060) % 3
    X = rng.normal(size=(1060, 500)) + 0.2 * rng.normal(size=(3, 500))[y]
    assert accuracy(X, y, 60, ranks=False) > accuracy(X, y, 60, bandwidth="pooled") + 0.02


def test_classes_that_differ_in_spread_are_not_blurred():
    rng, y = np.random.default_rng(0), np.arange(1060) % 3
    X = rng.normal(size=(1060, 300)) * rng.lognormal(0, 0.3, (3, 300))[y]
    assert accuracy(X, y, 60) > max(accuracy(X, y, 60, ranks=True) + 0.05, 0.9)


def test_small_classes_are_not_drowned():
    rng = np.random.default_rng(0)
    y = np.tile(np.repeat([0, 1, 2], [60, 20, 8]), 2)
    X = rng.normal(size=(176, 400)) + 0.5 * rng.normal(size=(3, 400))[y]
    assert accuracy(X, y, 88) > 0.95


def test_the_papers_lp_cannot_put_every_row_of_a_rare_class_inside_its_margin():
    X = np.random.default_rng(0).normal(size=(200, 3))
    for n_rare in 30, 60:
        assert (
            LFDMClassifier(max_deviation=1).fit(X, np.arange(200) < n_rare).nu_ * 200 < n_rare + 1
        )


@pytest.mark.parametrize("seed", range(5))
def test_the_steps_of_a_dilution_series_stay_apart(seed):
    rng = np.random.default_rng([seed, 1])
    doses = rng.choice([0.01, 0.1, 1, 10, 100], 300)
    y = rng.random(300) < np.where(doses > 5, 0.9, 0.1)
    model = LFDMClassifier().fit(np.c_[doses, rng.normal(size=(300, 2))], y)
    assert model.predict([[1, 0, 0], [10, 0, 0]]).tolist() == [False, True]


def test_accuracy_does_not_jump_where_the_columns_outnumber_the_rows():
    digit = lindep.datasets.load_digit_views()
    X, scores = digit.data[:, digit.views["fou"]], []
    for seed in range(6):
        by_class = np.random.default_rng(seed).permuted(np.arange(2000).reshape(10, -1), axis=1)
        rows = by_class.T.ravel()[:1000]
        scores.append([accuracy(X[rows], digit.target[rows], n) for n in (75, 77)])
    fewer, more = np.mean(scores, axis=0)
    assert fewer > more - 0.02


@pytest.mark.parametrize("width", [45, 60, 100])
def test_a_models_own_settings_give_that_model_near_the_boundary_too(width):
    rng, y = np.random.default_rng(width), np.arange(54) % 3
    X = rng.normal(size=(54, width)) + 0.5 * rng.normal(size=(3, width))[y]
    model = LFDMClassifier().fit(X, y)
    again = LFDMClassifier(nu=model.nu_, max_deviation=model.max_deviation_, link=model.link_)
    assert "held-out loss chose" in model.plan_
    np.testing.assert_allclose(again.fit(X, y).predict_proba(X), model.predict_proba(X), atol=1e-6)
