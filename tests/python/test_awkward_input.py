"""Input as people bring it gives the result of clean input, or a message."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lindep import LCDMClassifier, LFDMClassifier, ViewScores, combiners, compare

y = np.arange(60) % 3
X, X_test = np.random.default_rng(0).normal(np.tile(np.eye(3), 2)[y], size=(2, 60, 6))


def scores(X, X_test, model=LFDMClassifier):
    return model(cv=2).fit(X, y).decision_function(X_test)


@pytest.mark.parametrize(
    "header",
    [
        pd.MultiIndex.from_product([["u", "v"], ["a", "b", "c"]]),
        [400.5, 410.5, 420.5, 430.5, 440.5, 450.5],
        [5, 4, 3, 2, 1, 0],
        ["a", "b", "c", 1, 2, 3],
    ],
)
def test_column_labels_of_any_kind_are_matched_by_name(header):
    train, test = (pd.DataFrame(part, columns=header) for part in (X, X_test))
    assert_array_equal(scores(train, test.iloc[:, ::-1]), scores(X, X_test))


def test_default_column_numbers_in_another_order_are_refused():
    with pytest.raises(ValueError, match="numbered in another order"):
        scores(pd.DataFrame(X), pd.DataFrame(X_test).iloc[:, ::-1])


def test_scores_fitted_with_class_numbers_out_of_order_predict_from_a_default_header():
    frame = pd.DataFrame(0.1 + 0.7 * np.eye(3)[y])
    model = combiners.LCDM().fit({"source": frame[[2, 0, 1]]}, y)
    assert_array_equal(model.predict({"source": frame}), y)


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame.rename(columns={0: "sparse"}),
        lambda frame: frame.astype("Float64").to_numpy(dtype=object),
        lambda frame: frame.astype(pd.SparseDtype(float)),
    ],
)
def test_pandas_marks_of_missing_cells_are_nan(form):
    gappy = np.where(X > 1.5, np.nan, X)
    assert_array_equal(scores(form(pd.DataFrame(gappy)), X_test), scores(gappy, X_test))


@pytest.mark.parametrize("labels", [y.astype(object), np.array(["a", "b", "c"], dtype="T")[y]])
def test_labels_in_a_dtype_that_scikit_learn_refuses(labels):
    predicted = LCDMClassifier(estimators=LogisticRegression()).fit(X, labels).predict(X_test)
    expected = LCDMClassifier(estimators=LogisticRegression()).fit(X, y).predict(X_test)
    assert predicted.tolist() == labels[expected].tolist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": ["a", "b", np.nan] * 20}, "y has missing labels"),
        ({"y": ["a", "b", 1] * 20}, "mixes their types"),
        ({"y": [b"a", b"b"] * 30}, "y holds bytes"),
        ({"y": y, "sample_weight": ["a"] * 60}, "sample_weight must be numbers"),
        ({"y": y, "groups": ["a", "b", None] * 20}, "groups has missing values"),
    ],
)
def test_faulty_labels_weights_and_groups_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        LFDMClassifier().fit(X, **arguments)


def test_a_fractional_thread_count_is_named():
    with pytest.raises(ValueError, match="n_threads"):
        LFDMClassifier(n_threads=1.5).fit(X, y)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda svc: make_pipeline(StandardScaler(), svc),
        lambda svc: GridSearchCV(svc, {"C": [1]}, cv=2),
        lambda svc: FrozenEstimator(svc.fit(X_test, y)),
    ],
)
def test_scores_of_three_pairs_are_not_taken_for_three_classes(wrap):
    with pytest.raises(ValueError, match="pairs of classes"):
        ViewScores(estimators=wrap(SVC(decision_function_shape="ovo"))).fit(X, y)


def test_weights_reach_a_pipeline_under_metadata_routing():
    model = ViewScores(estimators=make_pipeline(StandardScaler(), LogisticRegression()))
    expected = model.fit_transform(X, y, sample_weight=1 + y)
    with config_context(enable_metadata_routing=True):
        assert_array_equal(model.fit_transform(X, y, sample_weight=1 + y), expected)


def test_outer_folds_cut_the_kernel_of_a_list_of_members():
    on_kernel = LCDMClassifier(estimators=[SVC(kernel="precomputed")])
    on_features = LCDMClassifier(estimators=[SVC(kernel="linear")])
    assert_allclose(
        cross_val_score(on_kernel, X @ X.T, y, cv=2), cross_val_score(on_features, X, y, cv=2)
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("constant", [0, np.nan])
def test_the_default_pool_ignores_a_majority_of_idle_features(constant, form):
    train = np.hstack([X, np.full((60, 100), constant)])
    test = np.hstack([X_test, np.full((60, 100), 7)])
    padded = ViewScores(cv=2).fit(form(train), y).transform(form(test))
    plain = ViewScores(cv=2).fit(X, y).transform(X_test)
    # The last member is LFDM, which the pool solves only roughly; test_lfdm.py covers it.
    assert_allclose(padded[:, :-1], plain[:, :-1], atol=1e-9)


def test_the_default_pool_ignores_extreme_units():
    units = np.array([1e-200, 1e200, 1e-9, 1e9, 1, 1])
    expected = scores(X, X_test, LCDMClassifier)
    assert_allclose(scores(X * units, X_test * units, LCDMClassifier), expected, atol=1e-6)


def test_compare_counts_unequal_priors_as_the_classifier_does():
    rng = np.random.default_rng(1)
    labels = rng.choice(3, 300, p=[0.7, 0.2, 0.1])
    features = rng.normal(np.tile(np.eye(3), 2)[labels])
    shared = {"views": [3, 3], "estimators": LogisticRegression()}
    folds = {"cv": KFold(2), "scoring": "neg_log_loss"}
    comparison = compare(features, labels, verbose=False, **shared, **folds)
    expected = cross_val_score(LCDMClassifier(**shared), features, labels, **folds)
    assert_allclose(comparison.results["LCDM"].fold_scores, expected)
