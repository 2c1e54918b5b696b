"""Input as people bring it gives the result of clean input, or a message."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from lindep import (
    KDEPosteriors,
    LCDMClassifier,
    LFDMClassifier,
    MKLClassifier,
    ViewScores,
    combiners,
    compare,
)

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
        lambda frame: frame.astype("Float64").astype({0: object}),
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
        ({"y": np.array([b"a", b"b"] * 30, object)}, "y holds bytes"),
        ({"y": np.ma.masked_equal(y, 2)}, "y has missing labels"),
        ({"y": sparse.csr_array(np.eye(3)[y])}, "y is a sparse matrix"),
        ({"y": y, "sample_weight": ["a"] * 60}, "sample_weight must be numbers"),
        ({"y": y, "groups": ["a", "b", None] * 20}, "groups has missing values"),
    ],
)
def test_faulty_labels_weights_and_groups_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        LFDMClassifier().fit(X, **arguments)


@pytest.mark.parametrize("dtype", ["datetime64[us]", "timedelta64[us]"])
@pytest.mark.parametrize(
    ("form", "column"),
    [
        (lambda times: times[:, None], "0"),
        (lambda times: pd.DataFrame({"t": times}), "'t'"),
        (lambda times: pd.DataFrame({"x": X[:, 0], "t": times}), "'t'"),
        (lambda times: pl.DataFrame({"t": times}), "'t'"),
        (lambda times: pl.DataFrame({"x": X[:, 0], "t": times}), "'t'"),
    ],
)
def test_times_are_refused_where_fit_saw_numbers(form, column, dtype):
    model = LFDMClassifier().fit(form(np.arange(60.0)), y)
    with pytest.raises(ValueError, match=f"column {column}: it holds dates or times"):
        model.predict(form(np.arange(60).astype(dtype)))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_dates_outside_the_views_are_ignored(frame):
    table = frame({"t": np.arange(60).astype("datetime64[us]"), "x": X[:, 0]})
    model = LFDMClassifier(views={"only": ["x"]}).fit(table, y)
    assert_array_equal(model.decision_function(table), scores(X[:, :1], X[:, :1]))


def test_a_member_can_read_a_polars_column_of_vectors():
    unpack = FunctionTransformer(lambda frame: frame["vector"].to_numpy())
    model = ViewScores(estimators=make_pipeline(unpack, GaussianNB()), cv=2)
    table = pl.DataFrame({"vector": X, "note": ["a", None] * 30})
    expected = ViewScores(estimators=GaussianNB(), cv=2).fit_transform(X, y)
    assert_allclose(model.fit_transform(table, y), expected)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_text_that_a_member_cannot_read_names_its_view(frame):
    views = {"notes": frame({"x": X[:, 0], "text": ["a", "b"] * 30})}
    with pytest.raises((TypeError, ValueError), match="Source 'notes: GaussianNB' failed"):
        ViewScores(estimators=GaussianNB()).fit(views, y)


def test_a_view_cannot_name_a_repeated_column():
    table = pd.DataFrame(X, columns=list("aabcde"))
    assert LFDMClassifier(views={"v": ["b"]}).fit(table, y).views_["v"].tolist() == [2]
    with pytest.raises(ValueError, match="a column that X has twice"):
        LFDMClassifier(views={"v": ["a"]}).fit(table, y)


def test_a_split_beyond_the_rows_is_named():
    with pytest.raises(ValueError, match="A split of cv"):
        ViewScores(cv=[([0, 1, 2], [60])]).fit(X, y)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("step", [KDEPosteriors(), ViewScores(estimators=GaussianNB(), cv=2)])
def test_a_pipeline_of_data_frames_may_end_in_scores(step, library):
    pipeline = make_pipeline(StandardScaler(), step, combiners.Sum())
    expected = pipeline.fit(X, y).predict_proba(X_test)
    pipeline.set_output(transform=library).fit(X, y)
    assert step.feature_names_in_.tolist() == [f"x{i}" for i in range(6)]
    assert_allclose(pipeline.predict_proba(X_test), expected)


@pytest.mark.filterwarnings("error")
def test_a_global_choice_of_data_frames_changes_nothing():
    def results():
        comparison = compare(X, y, estimators=GaussianNB(), cv=2, verbose=False)
        kernels = MKLClassifier(views=[3, 3]).fit(X, y)
        return [*comparison.results["Logistic stacking"].fold_scores, *kernels.weights_]

    expected = results()
    with config_context(transform_output="polars"):
        assert_allclose(results(), expected)


@pytest.mark.parametrize("ensemble", [VotingClassifier, StackingClassifier])
@pytest.mark.parametrize("part", [GaussianNB(), KNeighborsClassifier()])
def test_weights_reach_the_parts_of_an_ensemble_that_take_them(ensemble, part):
    member = ensemble([("first", GaussianNB()), ("second", part), ("third", "drop")])
    (fitted,) = ViewScores(estimators=member, cv=2).fit(X, y, 1 + y).estimators_
    totals = 1 + np.arange(3)
    assert_allclose(fitted.estimators_[0].class_prior_, totals / totals.sum())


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


def test_multiple_kernels_ignore_extreme_units():
    units = np.array([1e-200, 1e200, 1e-9, 1e9, 1, 1])
    model = MKLClassifier(views=[3, 3])
    expected = model.fit(X, y).decision_function(X_test)
    assert_allclose(model.fit(X * units, y).decision_function(X_test * units), expected, atol=1e-3)


def test_the_default_pool_takes_a_vanishing_weight_as_a_tiny_one():
    tiny, vanishing = (
        ViewScores(cv=2).fit(X, y, np.r_[weight, np.ones(59)]).transform(X_test)
        for weight in (1e-30, 1e-310)
    )
    assert_allclose(vanishing[:, :-1], tiny[:, :-1], atol=1e-9)


def test_a_member_that_works_in_place_disturbs_neither_the_input_nor_the_others():
    members = [make_pipeline(StandardScaler(copy=False), GaussianNB()), GaussianNB()]
    given = X_test.copy()
    both = ViewScores(estimators=members, cv=2).fit(X, y).transform(given)
    assert_array_equal(given, X_test)
    assert_allclose(both[:, 0], both[:, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("view", "cause"),
    [
        (None, "View 'b' is None"),
        (pd.DataFrame(index=range(60)), "view 'b': it is empty"),
        (pl.DataFrame(X)[:0], "view 'b': it is empty"),
    ],
)
def test_a_view_that_holds_nothing_is_named(view, cause):
    with pytest.raises(ValueError, match=cause):
        ViewScores(estimators=GaussianNB()).fit({"a": X, "b": view}, y)


def test_compare_counts_unequal_priors_as_the_classifier_does():
    rng = np.random.default_rng(1)
    labels = rng.choice(3, 300, p=[0.7, 0.2, 0.1])
    features = rng.normal(np.tile(np.eye(3), 2)[labels])
    shared = {"views": [3, 3], "estimators": LogisticRegression()}
    folds = {"cv": KFold(2), "scoring": "neg_log_loss"}
    comparison = compare(features, labels, verbose=False, **shared, **folds)
    expected = cross_val_score(LCDMClassifier(**shared), features, labels, **folds)
    assert_allclose(comparison.results["LCDM"].fold_scores, expected)
