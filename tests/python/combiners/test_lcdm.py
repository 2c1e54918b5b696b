"""The LP combiner, and through it the base of all combiners."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline

from blobs import VIEWS, blobs, posteriors
from lindep import LCDMClassifier, ViewScores
from lindep.combiners import LCDM

P, y = posteriors()
SOURCES = dict(zip("pqrs", P.transpose(1, 0, 2), strict=True))


def test_scores_are_equation_14():
    model = LCDM().fit(P, y)
    assert_allclose(model.decision_function(P), np.einsum("nml,lm->nl", P - 1 / 3, model.weights_))
    assert model.weights_[:, 3].mean() > 1 > model.weights_[:, 0].mean()


def test_no_deviation_is_the_sum_or_the_product_rule():
    for link, pooled in ("linear", P.sum(axis=1)), ("log", P.prod(axis=1)):
        predicted = LCDM(max_deviation=0, link=link).fit(P, y).predict(P)
        assert_array_equal(predicted, pooled.argmax(axis=1))


def test_a_list_or_dict_is_the_tensor():
    expected = LCDM().fit(P, y).decision_function(P)
    assert_array_equal(LCDM().fit(list(SOURCES.values()), y).decision_function(P), expected)
    model = LCDM().fit(SOURCES, y)
    assert_array_equal(model.decision_function(dict(reversed(SOURCES.items()))), expected)
    assert model.explain(SOURCES).view_names == list("pqrs")
    with pytest.raises(ValueError, match="Pass a dict"):
        model.predict(list(SOURCES.values()))


@pytest.mark.parametrize("header", [["a", "b", "c"], ["p_a", "p_b", "p_c"]])
def test_named_columns_are_matched(header):
    frames = {name: pd.DataFrame(source, columns=header) for name, source in SOURCES.items()}
    model = LCDM().fit(frames, np.array(["a", "b", "c"])[y])
    reordered = frames | {"s": frames["s"].iloc[:, ::-1]}
    assert_array_equal(model.predict_proba(reordered), model.predict_proba(P))


def test_classes_gives_the_columns_order_and_may_outnumber_y():
    labels = np.array(["z", "a", "m"])[y]
    model = LCDM().fit(P, labels, classes=["z", "a", "m"])
    assert_array_equal(model.weights_, LCDM().fit(P, y).weights_)
    model.fit(P[y > 0], labels[y > 0], classes=["z", "a", "m"])
    assert np.isfinite(model.decision_function(P)).all()
    assert model.score(P[y > 0], labels[y > 0]) > 0.85


def test_a_missing_score_is_the_prior_and_a_row_of_them_is_left_out():
    gappy = P.copy()
    gappy[::4, 2] = gappy[:6] = np.nan
    filled = np.nan_to_num(gappy, nan=1 / 3)
    model, expected = LCDM().fit(gappy, y), LCDM().fit(filled[6:], y[6:])
    assert model.report_.objective == pytest.approx(expected.report_.objective)
    assert_allclose(model.decision_function(gappy), model.decision_function(filled), atol=1e-12)


@pytest.mark.parametrize("scores", [np.eye(3)[P.argmax(axis=2)], P[:, 3:], P[:, [3, 3, 3]]])
def test_votes_one_source_and_identical_sources(scores):
    model = LCDM().fit(scores, y)
    assert model.report_.converged
    assert model.score(scores, y) > 0.75


def test_both_parameters_are_chosen_as_a_search_would():
    grid = {"max_deviation": [0, 1], "nu": [0.3, 0.7]}
    search = GridSearchCV(LCDM(), grid, cv=3).fit(P, y)
    results = LCDM(**grid, cv=3).fit(P, y).cv_results_
    for key in "param_nu", "param_max_deviation", "mean_test_score", "std_test_score":
        assert_allclose(results[key], search.cv_results_[key], atol=1e-12)


def test_the_classifier_is_view_scores_then_the_lp():
    X, labels = blobs(spread=2)
    base = {"estimators": RidgeClassifier(), "views": VIEWS, "cv": TimeSeriesSplit(3)}
    fusion = {"nu": 0.4, "max_deviation": 1, "link": "linear"}
    assert_array_equal(
        LCDMClassifier(**base, **fusion).fit(X, labels).predict_proba(X),
        make_pipeline(ViewScores(**base), LCDM(**fusion)).fit(X, labels).predict_proba(X),
    )


@pytest.mark.parametrize(
    ("scores", "classes", "message"),
    [
        (np.log(P), None, "softmax"),
        (P * 1.01, None, "sum to 1"),
        (SOURCES | {"q": 2 * P[:, 1] - 1 / 3}, None, "source 'q'"),
        (P + np.inf, None, "infinity"),
        (P * np.nan, None, "NaN"),
        (P[:, 0], None, "LFDMClassifier"),
        (SOURCES | {"q": P[:, 1, :2]}, None, "one column per class"),
        (np.full((90, 2, 4), 0.25), None, "classes="),
        (P, [0, 1, 1], "classes must"),
        (P, [0, 1, 5], "classes must"),
    ],
)
def test_bad_scores(scores, classes, message):
    with pytest.raises(ValueError, match=message):
        LCDM().fit(scores, y, classes=classes)


def test_auto_frees_the_weights_as_rows_accumulate():
    few, many = (LCDM(max_deviation="auto").fit(*posteriors(n)) for n in (30, 900))
    assert np.abs(few.weights_ - 1).max() < 0.3
    assert many.weights_[:, 0].max() < 0.3


def test_the_classifier_counts_the_priors_once():
    X, labels = blobs(900, spread=4)
    rare = labels == 0
    model = LCDMClassifier(estimators=LogisticRegression(), views=VIEWS).fit(X, rare)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(1 / 3, abs=0.02)
