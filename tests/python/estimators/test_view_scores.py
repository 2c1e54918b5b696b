import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import euclidean_distances, log_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from blobs import VIEWS, blobs, split
from lindep import ViewScores

X, y = blobs(spread=2)
RIDGE = RidgeClassifier()


def scorer(estimators=RIDGE, **parameters):
    return ViewScores(estimators=estimators, **parameters)


def test_scores_are_cross_val_predict_at_the_best_temperature():
    cv = KFold(4, shuffle=True, random_state=0)
    model = scorer(SVC(), views=VIEWS, cv=cv)
    scores = model.fit_transform(X, y)
    for i, view in enumerate(split(X).values()):
        logits = cross_val_predict(SVC(), view, y, cv=cv, method="decision_function")
        logits /= model.temperatures_[i]
        assert_allclose(scores[:, i], softmax(logits, axis=1))
        losses = [log_loss(y, softmax(logits * factor, axis=1)) for factor in (1, 0.7, 1.4)]
        assert np.argmin(losses) == 0


def test_estimators_by_view():
    model = scorer({"c": [SVC(), SVC(C=9)], "a": GaussianNB(), "b": []}).fit(split(X), y)
    assert model.source_names_ == ["a: GaussianNB", "c: SVC", "c: SVC 2"]
    assert model.transform(split(X)).shape == (60, 3, 3)


def test_members_see_the_original_labels():
    names = np.array(["x", "y", "z"])[y]
    model = scorer(SVC(class_weight={"x": 2})).fit(X, pd.Categorical(names))
    assert_array_equal(model.estimators_[0].classes_, ["x", "y", "z"])


def test_a_class_absent_from_a_fold_leaves_the_others_aligned():
    easy, labels = blobs(spread=0.3)
    labels[0] = -1
    scores = scorer().fit_transform(easy, labels)
    assert np.isfinite(scores).all()
    assert_array_equal(scores[1:, 0].argmax(axis=1), labels[1:] + 1)


class Backwards(ClassifierMixin, BaseEstimator):
    classes_ = np.array([2, 1, 0])

    def __sklearn_is_fitted__(self):
        return True

    def fit(self, X, y):
        raise AssertionError("refitted")

    def predict_proba(self, X):
        return np.eye(3)[2 - X[:, 0].astype(int)]


def test_a_frozen_member_is_aligned_and_never_refitted():
    scores = scorer(FrozenEstimator(Backwards())).fit_transform(y[:, None], y)
    assert_array_equal(scores[:, 0].argmax(axis=1), y)


def test_groups_keep_copies_of_a_row_from_leaking():
    noise = np.tile(np.random.default_rng(0).normal(size=(60, 5)), (3, 1))
    labels, groups = np.tile(y, 3), np.tile(np.arange(60), 3)
    model = scorer(KNeighborsClassifier(1))
    assert model.fit_transform(noise, labels).max() > 0.95
    assert model.fit_transform(noise, labels, groups=groups).max() < 0.5


def test_groups_reach_a_members_own_search():
    search = GridSearchCV(RidgeClassifier(), {"alpha": [1]}, cv=GroupKFold(2))
    assert scorer(search, cv=2).fit(X, y, groups=np.arange(60) // 6).estimators_[0].n_splits_ == 2


@pytest.mark.parametrize(
    ("cv", "unscored"),
    [
        (TimeSeriesSplit(3), 15),
        (RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), 0),
        (PredefinedSplit([-1] * 40 + [0] * 20), 40),
        ([(np.arange(30), np.arange(30, 60))], 30),
    ],
)
def test_rows_never_held_out_have_no_scores(cv, unscored):
    totals = scorer(cv=cv).fit_transform(X, y).sum(axis=(1, 2))
    assert_allclose(totals, [np.nan] * unscored + [1] * (60 - unscored))


@pytest.mark.parametrize(
    ("direct", "precomputed", "pairwise"),
    [
        (SVC(kernel="linear"), SVC(kernel="precomputed"), lambda a, b: a @ b.T),
        (KNeighborsClassifier(), KNeighborsClassifier(metric="precomputed"), euclidean_distances),
    ],
)
def test_precomputed_views_equal_features(direct, precomputed, pairwise):
    train, test = split(X), split(blobs(21, seed=1)[0])
    weights = np.arange(60) % 7 > 0
    expected, model = scorer(direct), scorer(precomputed)
    assert_allclose(
        model.fit_transform({v: pairwise(train[v], train[v]) for v in train}, y, weights),
        expected.fit_transform(train, y, weights),
        atol=1e-6,
    )
    assert_allclose(
        model.transform({v: pairwise(test[v], train[v]) for v in train}),
        expected.transform(test),
        atol=1e-6,
    )


def test_an_absent_view_has_no_scores_and_trains_nothing():
    gappy = X.copy()
    gappy[:9, VIEWS["b"]] = np.nan
    model = scorer(views=VIEWS)
    absent = np.isnan(model.fit_transform(gappy, y)).any(axis=2)
    assert_array_equal(absent, np.outer(np.arange(60) < 9, [False, True, False]))
    assert_allclose(model.estimators_[1].coef_, RidgeClassifier().fit(X[9:, 3:5], y[9:]).coef_)


def test_missing_cells_go_to_the_members_that_take_them():
    gappy = X.copy()
    gappy[:5, 0] = np.nan
    model = scorer([RidgeClassifier(), make_pipeline(SimpleImputer(), RidgeClassifier())])
    for scores in model.fit_transform(gappy, y), model.transform(gappy):
        assert np.isnan(scores[:, :, 0]).sum(axis=0).tolist() == [5, 0]
    gappy[:40, 0] = np.nan
    with pytest.warns(UserWarning, match="20 of 60 rows"):
        model.fit(gappy, y)


def test_members_get_data_frames():
    frame = pd.DataFrame({"colour": np.array(["red", "green", "blue"])[y], "size": X[:, 0]})
    member = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), SVC())
    assert_array_equal(scorer(member).fit(frame, y).transform(frame)[:, 0].argmax(axis=1), y)


def test_zero_weight_is_a_removed_row_at_any_scale():
    weights = np.random.default_rng(0).integers(0, 3, 60)
    kept = weights > 0
    model = scorer(make_pipeline(SimpleImputer(), LogisticRegression()))
    expected = model.fit(X[kept], y[kept], weights[kept] * 1e6).transform(X)
    assert_allclose(model.fit(X, y, weights).transform(X), expected)
    assert not np.allclose(model.fit(X, y, kept).transform(X), expected, atol=1e-3)


def test_workers_and_a_seed_give_the_same_scores():
    trees = ExtraTreesClassifier(3)
    serial, parallel = (scorer(trees, n_jobs=n, random_state=0, views=VIEWS) for n in (1, 2))
    assert_array_equal(serial.fit_transform(X, y), parallel.fit_transform(X, y))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"estimators": "svm"}, "estimators must be"),
        ({"estimators": SVC}, "estimators must be"),
        ({"estimators": LinearRegression()}, "estimators must be"),
        ({"estimators": {"z": SVC()}}, r"unknown \['z'\]"),
        ({"estimators": SVC(C=-1)}, "'a: SVC' failed"),
        ({"estimators": SVC(kernel="precomputed")}, "must be square"),
        ({"cv": 1}, "cv must be"),
    ],
)
def test_bad_parameters_leave_nothing_fitted(parameters, message):
    model = scorer(views=VIEWS, **parameters)
    before = set(vars(model))
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    assert set(vars(model)) == before


def test_sparse_views_reach_members_sparse():
    with pytest.raises(TypeError, match="Sparse"):
        scorer(GaussianNB()).fit(sparse.coo_array(X), y)
