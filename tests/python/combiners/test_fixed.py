import math
import statistics

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindep import combiners
from rival_scores import noisy_scores

X, y = noisy_scores()


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("Sum", sum),
        ("Product", math.prod),
        ("Max", max),
        ("Min", min),
        ("Median", statistics.median),
    ],
)
def test_rule_follows_its_definition(name, rule):
    fused = np.array([[rule(column) for column in row.T] for row in X])
    proba = getattr(combiners, name)().fit(X, y).predict_proba(X)
    assert_allclose(proba, fused / fused.sum(axis=1, keepdims=True))


def test_vote_counts_first_places_and_splits_ties():
    model = combiners.Vote().fit(X, y)
    assert_allclose(model.decision_function(X), [np.bincount(r.argmax(1), None, 3) for r in X])
    tied = np.array([[[0.4, 0.4, 0.2], [0.1, 0.1, 0.8], [np.nan] * 3, [0.5, 0.3, 0.2]]])
    assert_allclose(model.decision_function(tied), [[1.5, 0.5, 1]])


@pytest.mark.parametrize("name", ["Product", "Max", "Min", "Median", "Vote"])
def test_a_missing_source_is_left_out(name):
    rule, holed = getattr(combiners, name), X.copy()
    holed[:, 0] = np.nan
    expected = rule().fit(X[:, 1:], y).predict_proba(X[:, 1:])
    assert_allclose(rule().fit(X, y).predict_proba(holed), expected)


def test_product_of_many_sources_does_not_underflow():
    many = np.tile(X, (1, 500, 1))
    expected = 500 * np.log(X).sum(axis=1)
    assert_allclose(combiners.Product().fit(many, y).decision_function(many), expected)
