import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from lindep import metrics
from lindep.combiners import Sum


def trials(n, separation=2.0, seed=0):
    y = np.arange(n) % 2
    return y, np.random.default_rng(seed).normal(separation * y)


def test_rates_of_gaussian_scores_match_theory():
    y, score = trials(200_000)
    assert_allclose(metrics.equal_error_rate(y, score), norm.cdf(-1), atol=2e-3)
    assert_allclose(metrics.threshold_at_far(y, score, far=0.01), norm.isf(0.01), atol=0.03)
    expected = norm.sf(norm.isf(0.01) - 2)
    assert_allclose(metrics.true_accept_rate(y, score, far=0.01), expected, atol=0.01)


@pytest.mark.parametrize(
    ("score", "expected"),
    [([3, 3, 3, 3], 0.5), ([0, 1, 2, 3], 0), ([3, 2, 1, 0], 1), ([0, 1, 1, 2], 0.25)],
)
def test_equal_error_rate_of_ties_and_extremes(score, expected):
    assert metrics.equal_error_rate([0, 0, 1, 1], score) == expected


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("far", [0, 0.03, 0.1, 0.5, 1])
def test_operating_point_matches_a_search_over_thresholds(seed, far):
    y, score = trials(60, separation=0.5, seed=seed)
    score = score.round(1)
    lowest = min(t for t in [*score, np.inf] if np.mean(score[y == 0] >= t) <= far)
    assert metrics.threshold_at_far(y, score, far=far) == lowest
    assert metrics.true_accept_rate(y, score, far=far) == np.mean(score[y == 1] >= lowest)


def test_weights_count_as_repeated_rows():
    y, score = trials(200)
    weight = np.arange(200) % 3
    assert_allclose(
        metrics.equal_error_rate(y, score, sample_weight=weight),
        metrics.equal_error_rate(y.repeat(weight), score.repeat(weight)),
    )


def test_any_two_labels_will_do():
    y, score = trials(200)
    expected = metrics.equal_error_rate(y, score)
    names = np.array(["impostor", "genuine"])[y]
    for labels in (names, pd.Series(names, dtype="category"), pd.Series(names, dtype="string")):
        assert metrics.equal_error_rate(labels, score, pos_label="genuine") == expected
    for labels in (y + 1, y == 1, 2.0 * y - 1, pd.Series(y, dtype="Int64")):
        assert metrics.equal_error_rate(labels, score) == expected


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize("pos_label", [None, "genuine"])
def test_scorers_orient_the_scores(model, pos_label):
    y, score = trials(2000)
    X, names = score[:, None], np.array(["impostor", "genuine"])[y]
    eer = cross_val_score(model, X, names, scoring=metrics.eer_scorer(pos_label=pos_label))
    assert_allclose(eer.mean(), -norm.cdf(-1), atol=0.02)
    tar = cross_val_score(model, X, names, scoring=metrics.tar_scorer(far=0.1, pos_label=pos_label))
    assert_allclose(tar.mean(), norm.sf(norm.isf(0.1) - 2), atol=0.04)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_true": [1, 1, 1]}, "two labels"),
        ({"y_true": [0, 1, 2]}, "two labels"),
        ({"y_score": [0, np.nan, 1]}, "NaN"),
        ({"y_score": [0, 1]}, "inconsistent"),
        ({"pos_label": "genuine"}, "pos_label"),
        ({"far": 5}, "far"),
        ({"far": np.nan}, "far"),
        ({"sample_weight": [0, 1, 1]}, "sample_weight"),
        ({"sample_weight": [1, -1, 2]}, "sample_weight"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        metrics.true_accept_rate(**{"y_true": [0, 1, 1], "y_score": [0, 1, 2], "far": 0.1} | change)


@pytest.mark.parametrize("words", [("impostor", "genuine"), ("spoof", "Bona fide"), ("no", "yes")])
def test_a_word_that_says_genuine_is_the_genuine_label(words):
    assert metrics.equal_error_rate(np.repeat(words, 2), [1, 2, 3, 4]) == 0


def test_other_words_ask_for_pos_label():
    with pytest.warns(UserWarning, match="Pass pos_label"):
        metrics.equal_error_rate(["a", "a", "b", "b"], [1, 2, 3, 4])


@pytest.mark.parametrize("labels", [(0, 1), ("impostor", "genuine")])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_scorer_follows_the_genuine_label_in_any_column(labels, order):
    truth, labels = np.arange(40) % 2, np.array(labels)
    p = expit(np.random.default_rng(0).normal(truth, 1 + truth))
    scores = np.c_[1 - p, p][:, None, order]
    model = Sum().fit(scores, labels[truth], classes=labels[order])
    found = metrics.tar_scorer(far=0.1)(model, scores, labels[truth])
    assert found == metrics.true_accept_rate(truth, p, far=0.1)


def test_a_scorer_can_ask_for_weights():
    truth, rng = np.arange(40) % 2, np.random.default_rng(0)
    p, weights = expit(rng.normal(truth)), rng.random(40)
    rows, model = np.arange(40), Sum()
    with config_context(enable_metadata_routing=True):
        (found,) = cross_val_score(
            model.set_fit_request(sample_weight=False),
            p[:, None],
            truth,
            cv=[(rows, rows)],
            scoring=metrics.eer_scorer().set_score_request(sample_weight=True),
            params={"sample_weight": weights},
        )
    assert found == pytest.approx(-metrics.equal_error_rate(truth, p, sample_weight=weights))
