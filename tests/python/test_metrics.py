import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from lindep import metrics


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
