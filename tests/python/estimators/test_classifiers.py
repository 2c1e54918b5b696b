"""What LFDMClassifier and LCDMClassifier promise alike."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from blobs import VIEWS, blobs, split
from lindep import LCDMClassifier, LFDMClassifier

X, y = blobs(spread=2)
X_TEST, Y_TEST = blobs(300, seed=1, spread=2)


@pytest.fixture(params=["LFDM", "LCDM"])
def model(request):
    if request.param == "LFDM":
        return LFDMClassifier(views=VIEWS)
    return LCDMClassifier(views=VIEWS, estimators=RidgeClassifier(solver="lsqr", tol=1e-12), cv=2)


def test_both_ways_of_passing_views_agree(model):
    expected = model.fit(X, y).decision_function(X_TEST)
    model.set_params(views=None).fit(split(X), y)
    reordered = dict(reversed(split(X_TEST).items()))
    assert_allclose(model.decision_function(reordered), expected, atol=1e-9)
    assert model.score(X_TEST, Y_TEST) > 0.7


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["z", "é", "a"])[y],
        y + 1,
        y > 0,
        pd.Series(np.array(["z", "b", "a"])[y], dtype="category"),
        pd.Series(y * 10, dtype="Int64"),
        pl.Series(np.array(["z", "b", "a"])[y]),
    ],
)
def test_labels_come_back_as_given(model, labels):
    predicted = model.fit(X, labels).predict(X)
    assert predicted.dtype == np.asarray(labels).dtype
    assert np.mean(predicted == np.asarray(labels)) > 0.7


def memory_mapped(counts, folder):
    np.save(folder / "X.npy", counts)
    return np.load(folder / "X.npy", mmap_mode="r")


def test_storage_changes_nothing(model, tmp_path):
    counts = np.round(X)
    expected = model.fit(counts, y).decision_function(counts)
    for stored in [
        counts.astype(np.float32),
        counts.astype(np.int8),
        counts.astype(">f8"),
        counts.tolist(),
        np.asfortranarray(counts),
        np.repeat(counts[:, ::-1], 2, axis=1)[:, ::-2],
        memory_mapped(counts, tmp_path),
        *(sparse.coo_array(counts).asformat(f) for f in ("csr", "csc", "coo", "dok", "bsr")),
        sparse.lil_matrix(counts),
        pd.DataFrame(counts).astype("Int64"),
        pl.DataFrame(counts),
    ]:
        assert_allclose(model.fit(stored, y).decision_function(stored), expected, atol=1e-3)


def test_each_way_to_mark_a_missing_cell_agrees(model):
    gappy = X.copy()
    gappy[::7, 1] = np.nan
    expected = model.fit(gappy, y).decision_function(gappy)
    for marked in [
        np.ma.masked_invalid(gappy),
        pd.DataFrame(gappy).astype("Float64"),
        pl.DataFrame(gappy).fill_nan(None),
    ]:
        assert_allclose(model.fit(marked, y).decision_function(marked), expected, atol=1e-6)


def test_an_absent_view_has_no_term(model):
    gappy = X.copy()
    gappy[::3, VIEWS["a"]] = gappy[1::4, VIEWS["b"]] = np.nan
    by_view = model.fit(gappy, y).explain(split(X_TEST) | {"b": None}).by_view
    assert_allclose(by_view[:, 1], 0, atol=1e-9)
    by_intercept = softmax(model.intercept_ / model.temperature_)
    assert_allclose(model.predict_proba(np.full((1, 9), np.nan))[0], by_intercept)
    assert_allclose(by_intercept, 1 / 3, atol=0.1)


@pytest.mark.parametrize("n_rows", [60, 50])
def test_explanations_add_up(model, n_rows):
    explanation = model.fit(X[:n_rows], y[:n_rows]).explain(X_TEST)
    assert explanation.view_names == list(VIEWS)
    assert len(explanation.feature_names) == model.weights_.shape[1]
    for terms in explanation.by_view, explanation.by_feature:
        total = terms.sum(axis=1) + model.intercept_
        assert_allclose(total, model.decision_function(X_TEST), atol=1e-5)


def test_a_noise_view_is_the_least_important(model):
    views = split(X) | {"noise": np.random.default_rng(5).normal(size=(60, 3))}
    importances = model.set_params(views=None).fit(views, y).explain(views).view_importances
    assert importances.argmin() == 3
    assert importances.sum() == pytest.approx(1)


def test_two_classes(model):
    model.fit(X, y == 1)
    assert len(model.weights_) == 2
    odds = np.log(model.predict_proba(X_TEST)) @ [-1, 1]
    assert_allclose(odds * model.temperature_, model.decision_function(X_TEST))


def test_a_class_with_one_row(model):
    labels = np.r_[3, y[1:]]
    model.set_params(nu=[0.3, 0.6], calibrate=True).fit(X, labels)
    assert np.isfinite(model.decision_function(X_TEST)).all()
    assert model.score(X_TEST, Y_TEST) > 0.7


def test_zero_weight_is_a_removed_row_even_a_whole_class(model):
    labels = np.r_[7, 7, y[2:]]
    weights = np.r_[0, 0, np.random.default_rng(0).integers(0, 3, 58)]
    kept = weights > 0
    expected = model.fit(X[kept], y[kept], weights[kept] * 1e-6).decision_function(X_TEST)
    assert_allclose(model.fit(X, labels, weights).decision_function(X_TEST), expected, atol=1e-4)


def test_balanced_classes_lose_the_larger_ones_lead(model):
    lead = model.fit(X, y > 0).intercept_ @ [-1, 1] / model.temperature_
    model.set_params(class_weight="balanced").fit(X, y > 0)
    assert lead - model.intercept_ @ [-1, 1] / model.temperature_ == pytest.approx(
        np.log(2), abs=0.2
    )


def test_groups_reach_the_choice_of_nu(model):
    model.set_params(nu=[0.2, 0.8], cv=GroupKFold(2))
    assert model.fit(X, y, groups=np.arange(60) // 6).nu_ in (0.2, 0.8)
    with pytest.raises(ValueError, match="groups"):
        model.fit(X, y)


@pytest.mark.parametrize("once", [False, True])
def test_time_series_folds(model, once):
    cv = TimeSeriesSplit(3)
    model.set_params(nu=[0.2, 0.8], cv=cv.split(X) if once else cv).fit(X, y)
    assert model.score(X_TEST, Y_TEST) > 0.7


def test_calibration_rivals_scikit_learns_and_keeps_the_weights(model):
    weights = model.fit(X, y).weights_
    peer = CalibratedClassifierCV(model, method="temperature", ensemble=False).fit(X, y)
    model.set_params(calibrate=True).fit(X, y)
    assert_array_equal(model.weights_, weights)
    ours, theirs = (log_loss(Y_TEST, each.predict_proba(X_TEST)) for each in (model, peer))
    assert ours < 1.1 * theirs


def test_running_out_of_time_warns_and_keeps_feasible_weights(model):
    with pytest.warns(ConvergenceWarning, match="max_time"):
        model.set_params(max_time=1e-9, nu=[0.3, 0.6]).fit(X, y)
    assert not model.report_.converged
    assert_allclose(model.weights_.mean(axis=1), 1)


def test_pickles_predict_the_same_bits(model):
    copy = pickle.loads(pickle.dumps(model.fit(X, y)))
    assert_array_equal(copy.predict_proba(X_TEST), model.predict_proba(X_TEST))
    assert copy.report_ == model.report_


def test_in_a_pipeline_and_a_search(model):
    pipeline = make_pipeline(StandardScaler(), model)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__nu": [0.3, 0.6]}, cv=2).fit(X, y)
    assert search.score(X_TEST, Y_TEST) > 0.7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("nu", value) for value in (0, 5, np.nan, [], "best", None, [0.5, -1])),
        ("max_deviation", -1),
        ("link", "cubic"),
        ("solver", None),
        ("solver", "simplex"),
        ("tol", -1),
        ("max_time", 0),
        ("class_weight", "equal"),
        ("class_weight", {"cat": 2}),
        ("class_weight", {0: -1}),
        ("calibrate", "yes"),
        ("n_threads", 0),
    ],
)
def test_a_bad_parameter_is_named_and_leaves_nothing_fitted(model, name, value):
    with pytest.raises(ValueError, match=name):
        model.set_params(**{name: value}).fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.where(X > 3, np.inf, X)}, "column"),
        ({"y": np.zeros(60)}, "one class"),
        ({"y": y[1:]}, "y has shape"),
        ({"y": X[:, 0]}, "continuous"),
        ({"y": ["a", "b", None] * 20}, "missing labels"),
        ({"sample_weight": -np.ones(60)}, "sample_weight"),
        ({"groups": [1, 2]}, "groups"),
    ],
)
def test_a_failed_fit_keeps_the_last_one(model, arguments, message):
    expected = clone(model).fit(X, y).predict(X_TEST)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y).fit(**{"X": X, "y": y + 5} | arguments)
    assert_array_equal(model.predict(X_TEST), expected)
