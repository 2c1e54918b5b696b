"""LFDM's defaults with more rows than features."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

from lindep import LFDMClassifier


def shifted(n, width, n_classes, distance, seed=0):
    y = np.arange(n) % n_classes
    noise = np.random.default_rng(seed).normal(size=(n, width))
    return noise + distance * np.eye(n_classes, width)[y], y


def accuracy(model, X, y, n):
    return model.fit(X[:n], y[:n]).score(X[n:], y[n:])


@pytest.mark.parametrize("distance", [0.7, 1.2, 2.5])
@pytest.mark.parametrize("n_classes", [2, 6])
def test_overlapping_classes_keep_a_margin(distance, n_classes):
    X, y = shifted(3600, 12, n_classes, distance)
    model = LFDMClassifier()
    assert accuracy(model, X, y, 600) > accuracy(GaussianNB(), X, y, 600) - 0.03
    assert model.report_.objective < 0


def test_copies_of_a_weak_feature_give_way():
    X, y = shifted(4000, 2, 2, 1)
    X[:, 1] *= 0.5
    X[:, 1] += y
    copied = X[:, [0] * 3 + [1]] + np.random.default_rng(1).normal(0, 0.01, (4000, 4))
    summed = accuracy(LFDMClassifier(max_deviation=0, link="log"), copied, y, 1000)
    assert accuracy(LFDMClassifier(), copied, y, 1000) > summed + 0.01


@pytest.mark.parametrize("n_complete", [20, 40, 80])
def test_columns_that_few_rows_have_do_not_displace_the_others(n_complete):
    X, y = shifted(1300, 50, 4, 2)
    alone = accuracy(LFDMClassifier(), X[:, :4], y, 300)
    X[n_complete:300, 4:] = np.nan
    assert accuracy(LFDMClassifier(), X, y, 300) > alone - 0.05


def test_a_view_of_noise_costs_little_more_when_half_the_rows_lack_it():
    X, y = shifted(5300, 50, 4, 2)
    complete = accuracy(LFDMClassifier(), X, y, 300)
    assert complete > accuracy(LogisticRegression(), X, y, 300)
    X[150:300, 4:] = np.nan
    assert accuracy(LFDMClassifier(), X, y, 300) > complete - 0.03


def test_each_skewed_feature_is_ranked_by_itself():
    X, y = shifted(1300, 4, 4, 2)
    plain = accuracy(LFDMClassifier(), X, y, 300)
    X[:, :2] = np.exp(3 * X[:, :2])
    model = LFDMClassifier()
    assert accuracy(model, X, y, 300) > plain - 0.02
    assert (model.bandwidths_[0] < 0.2).tolist() == [True, True, False, False]
    assert not model.ranks_


def test_a_rare_class_gets_probabilities_that_hold():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(23000, 6))
    y = rng.random(23000) < expit(X[:, :3] @ [1.5, 1, 0.8] - 5.3)
    ours, peers = (
        model.fit(X[:3000], y[:3000]).predict_proba(X[3000:])[:, 1]
        for model in (LFDMClassifier(), LogisticRegression())
    )
    assert log_loss(y[3000:], ours) < 1.1 * log_loss(y[3000:], peers)
    assert y[3000:][ours > 0.2].mean() == pytest.approx(ours[ours > 0.2].mean(), abs=0.08)


@pytest.mark.parametrize("leave_one_out", [False, True])
def test_a_category_beside_wide_numbers_gives_the_model_of_the_formula(leave_one_out):
    X, y = shifted(160, 90, 3, 1.5)
    frame = pd.DataFrame(X).add_prefix("x")
    frame.insert(7, "site", np.array(list("abcd"))[y + (X[:, 9] > 0.5)])
    tabled, exact = (
        LFDMClassifier(exact=exact, leave_one_out=leave_one_out).fit(frame[:60], y[:60])
        for exact in (False, True)
    )
    assert tabled.report_.objective == pytest.approx(exact.report_.objective, rel=0.01)
    scores, explained = tabled.decision_function(frame), tabled.explain(frame)
    assert_allclose(explained.by_feature.sum(axis=1) + tabled.intercept_, scores, atol=1e-9)
    assert explained.feature_importances.argmax() == 7
    assert_allclose(tabled.decision_function(frame[:1]), scores[:1])
    assert_allclose(pickle.loads(pickle.dumps(tabled)).decision_function(frame), scores)


def test_rare_flags_do_as_well_as_in_logistic_regression():
    rng = np.random.default_rng(0)
    X = (rng.random((2500, 15)) < 0.02) * 1.0
    y = rng.random(2500) < expit(4 * X.sum(axis=1) - 2)
    assert (
        accuracy(LFDMClassifier(), X, y, 1000) > accuracy(LogisticRegression(), X, y, 1000) - 0.01
    )


def test_many_copies_of_a_feature_do_not_drown_the_others():
    X, y = shifted(2000, 8, 2, 1.5)
    copied = np.c_[X, X[:, :1] + 0.1 * np.random.default_rng(1).normal(size=(2000, 40))]
    assert accuracy(LFDMClassifier(), copied, y, 600) > accuracy(LFDMClassifier(), X, y, 600) - 0.02


@pytest.mark.parametrize("jitter", [0, 0.3], ids=["copies", "groups"])
def test_related_rows_of_noise_give_no_confidence(jitter):
    rng, subjects = np.random.default_rng(0), np.arange(400) // 10
    X = rng.normal(size=(40, 20))[subjects] + jitter * rng.normal(size=(400, 20))
    model = LFDMClassifier().fit(X, subjects % 2, groups=subjects if jitter else None)
    assert model.predict_proba(rng.normal(size=(500, 20))).max(axis=1).mean() < 0.65
