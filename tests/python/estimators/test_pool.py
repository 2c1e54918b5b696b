import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC

import lindep
from blobs import VIEWS, blobs
from lindep import LCDMClassifier, ViewScores, _core
from lindep._base.handle import core_layout
from lindep._runtime.calls import control

X, y = blobs(90, spread=2)
X_TEST, Y_TEST = blobs(300, seed=1, spread=2)
WORDS = np.random.default_rng(0).poisson(0.08 + 0.2 * np.eye(3)[y].repeat(10, axis=1))
MEMBERS = [  # Whether it is focused, its kernel of distances and products, and its ridge.
    (True, lambda d, _: np.exp(-2 * d), 0.1),
    (False, lambda d, _: 1 / (1 + d), 0.03),
    (True, lambda d, _: np.exp(-d), 0.03),
    (False, lambda _, products: 1 + products, 0.2),
]


def centred(scores):
    return scores - scores.mean(axis=-1, keepdims=True)


def ridge_scores(probabilities, pool):
    return centred(np.log(probabilities)) * np.array([t for _, t in pool.members])[:, None]


def fit_pool(X, y, weights=None, groups=(), **options):
    job = _core.Job(X, core_layout(np.arange(3), X.shape[1]), y, weights)
    job.set_selection(max_features=_core.all_features, groups=groups)
    job.set_members(outside_views=[], pooled_views=[0], splits=[], combiner="auto", **options)
    with control(2) as running:
        return job.fit_members(running)


def relevance(points, y, weights):
    deviations = points - np.average(points, axis=0, weights=weights)
    by_class = weights * (y == np.unique(y)[:, None])
    between = ((by_class @ deviations) ** 2 / by_class.sum(axis=1)[:, None]).sum(axis=0)
    return between / (weights @ deviations**2)


def plain_scores(points, y, weights, train, test):
    """Refit the four members of one view on `train`, by the formulas, and score `test`."""
    weights, scores = weights / weights.mean(), []
    for is_focused, kernel, ridge in MEMBERS:
        metric = relevance(points, y, weights) if is_focused else np.ones(points.shape[1])
        own = relevance(points[train], y[train], weights[train]) if is_focused else metric
        width = cdist(*[points * metric**0.5] * 2, "sqeuclidean").mean()

        def matrix(rows, rows_metric, metric=metric, width=width, kernel=kernel):
            products = 2 * rows * rows_metric @ points[train].T
            distances = (rows**2 @ rows_metric)[:, None] + points[train] ** 2 @ metric - products
            return kernel((distances / width).clip(-2), products / width)

        system = matrix(points[train], metric) + np.diag(ridge / weights[train])
        scores.append(matrix(test, own) @ np.linalg.solve(system, np.eye(3)[y[train]] - 1 / 3))
    return centred(np.stack(scores, axis=1))


def test_predictions_follow_the_formulas():
    weights = np.random.default_rng(0).uniform(0.5, 2, 90)
    scaler = StandardScaler().fit(X)
    pool, _ = fit_pool(X, y, weights)
    inside = X_TEST.clip(X.min(axis=0), X.max(axis=0))
    with control() as running:
        found = ridge_scores(pool.source_probabilities(inside, None, running), pool)
    expected = plain_scores(
        scaler.transform(X), y, weights, np.arange(90), scaler.transform(inside)
    )
    assert_allclose(found[:, :4], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("cv", "group_size"),
    [
        (LeaveOneOut(), None),
        (LeaveOneGroupOut(), 7),
        (LeaveOneGroupOut(), 150),
        (TimeSeriesSplit(3), None),
        (ShuffleSplit(3, test_size=0.5, train_size=0.3, random_state=0), None),
    ],
)
def test_held_out_scores_equal_those_of_refitted_members(cv, group_size):
    n = 40 if isinstance(cv, LeaveOneOut) else 300 if group_size != 7 else 60
    X, y = X_TEST[:n], Y_TEST[:n]
    weights = np.random.default_rng(0).uniform(0.5, 2, n)
    groups = None if group_size is None else np.arange(n) // group_size
    points, totals, counts = StandardScaler().fit_transform(X), np.zeros((n, 4, 3)), np.zeros(n)
    for train, test in cv.split(X, y, groups):
        totals[test] += plain_scores(points, y, weights, train, points[test])
        counts[test] += 1
    model = ViewScores(cv=5 if isinstance(cv, LeaveOneOut | LeaveOneGroupOut) else cv)
    found = ridge_scores(model.fit_transform(X, y, weights, groups), model.model_.core)
    assert_allclose(
        found[:, :4], totals / np.where(counts, counts, np.nan)[:, None, None], atol=1e-5
    )


@pytest.mark.parametrize("group_size", [1, 5, 150])
def test_a_subset_of_centres_approximates_them_all(group_size):
    groups, weights = np.arange(300) // group_size, np.random.default_rng(0).uniform(0.5, 2, 300)
    results = []
    for max_centres in 0, 150:
        pool, held_out = fit_pool(
            X_TEST[:, :2], Y_TEST, weights, groups=groups, max_centres=max_centres
        )
        with control() as running:
            both = np.vstack([held_out, pool.source_probabilities(X[:, :2], None, running)])
        results.append(ridge_scores(both, pool))
    errors = np.abs(results[0] - results[1])[:, :4]  # The Laplace kernel has no few to span it.
    assert 1e-6 < errors.mean() < 0.003
    assert errors[:, 3].max() < 1e-5  # The subset spans the linear kernel.


def test_words_are_compared_by_their_cosine():
    points = normalize(np.sqrt(WORDS))
    distances = cdist(points, points, "sqeuclidean")
    kernel = 1 / (1 + distances / distances.mean())
    expected = kernel @ np.linalg.solve(kernel + 0.03 * np.eye(90), np.eye(3)[y] - 1 / 3)
    model = ViewScores().fit(sparse.csr_array(WORDS), y)
    found = ridge_scores(model.transform(WORDS), model.model_.core)[:, 1]
    assert_allclose(found, centred(expected), atol=1e-5)


def test_focus_sees_through_noise_features():
    noise = np.random.default_rng(0).normal(size=(390, 150))
    train, test = np.hstack([X, noise[:90]]), np.hstack([X_TEST, noise[90:]])
    focused, broad, *_ = ViewScores(max_features=None).fit(train, y).estimators_
    assert np.mean(focused.predict(test) == Y_TEST) > np.mean(broad.predict(test) == Y_TEST) + 0.05


@pytest.mark.parametrize("kind", ["numbers", "words", "copies", "subjects"])
def test_noise_is_not_mistaken_for_evidence(kind):
    rng = np.random.default_rng(0)
    noise = rng.poisson(0.05, (290, 2000)) if kind == "words" else rng.normal(size=(290, 2000))
    rows = np.arange(90).repeat(3 if kind in ("copies", "subjects") else 1)
    train = noise[rows] + (kind == "subjects") * 0.1 * rng.normal(size=(len(rows), 2000))
    model = LCDMClassifier().fit(train, y[rows], groups=rows if kind == "subjects" else None)
    assert model.predict_proba(noise[90:]).max(axis=1).mean() < 0.42


def test_rows_that_repeat_by_chance_are_not_left_out_together():
    rng = np.random.default_rng(0)
    table = rng.integers(3, size=(400, 3))
    labels = np.random.default_rng(1).integers(2, size=(3, 3, 3))[tuple(table.T)]
    assert LCDMClassifier().fit(table[:300], labels[:300]).score(table[300:], labels[300:]) > 0.95


def test_the_pool_ignores_storage_units_and_threads():
    expected = ViewScores(n_threads=1).fit_transform([X, WORDS], y)
    scaled = [X * 2.0 ** np.arange(-32, 40, 8), sparse.csc_array(WORDS)]
    assert_allclose(ViewScores().fit_transform(scaled, y), expected, atol=1e-6)
    stacked = sparse.csc_array(np.hstack([X, WORDS]))
    assert_allclose(ViewScores(views=[9, 30]).fit_transform(stacked, y), expected, atol=1e-9)
    one, two = (ViewScores(n_threads=n).fit_transform(*blobs(700)) for n in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.filterwarnings("error")
def test_the_pool_takes_gaps_constants_and_wild_values():
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    gappy[:, 0], gappy[:, 5], gappy[:10, 3:5] = 0.1, np.nan, np.nan
    model = ViewScores(views=VIEWS, cv=2).fit(gappy, y)
    wild = X_TEST.copy()
    wild[0] = 1e200
    scores = model.transform(wild)
    assert np.isfinite(scores).all()
    assert np.mean(scores.sum(axis=1).argmax(axis=1) == Y_TEST) > 0.65


def test_views_that_say_nothing_leave_the_priors():
    model = LCDMClassifier().fit([np.ones((90, 2)), np.full((90, 1), np.nan)], y // 2)
    assert_allclose(model.predict_proba([X[:1, :2], X[:1, :1]]), [[2 / 3, 1 / 3]], atol=0.02)


def test_a_view_of_noise_gets_no_importance_and_explanations_are_exact():
    rng = np.random.default_rng(0)
    views = {"a": X_TEST[:, :4], "noise": rng.normal(size=(300, 20)), "b": X_TEST[:, 4:].copy()}
    views["b"][::4] = np.nan
    model = LCDMClassifier().fit(views, Y_TEST)
    result = model.explain(views)
    for terms in result.by_view, result.by_feature:
        assert_allclose(terms.sum(axis=1) + result.intercept, model.decision_function(views))
    assert result.view_importances[1] < 0.01 < 0.2 < result.view_importances[::2].min()
    assert model.feature_importances_[4:24].sum() < 0.01
    assert not result.by_view[::4, 2].any()
    other = model.explain(views | {"a": views["a"][::-1]})
    assert_allclose(other.by_view[:, 2], result.by_view[:, 2], atol=0.01)


def test_the_most_important_columns_are_the_informative_ones():
    table = np.random.default_rng(0).normal(size=(150, 3000))
    labels = np.arange(150) % 2
    table[:, [5, 700, 2999]] += 1.5 * labels[:, None]
    top = np.argsort(LCDMClassifier().fit(table, labels).feature_importances_)[-3:]
    assert set(top) == {5, 700, 2999}


def test_levels_have_no_order_and_an_unseen_one_is_missing():
    codes = np.random.default_rng(0).integers(6, size=90)
    frame = pd.DataFrame({"x": X[:, 0], "level": np.array(list("abcdef"))[codes]})
    renamed = frame.assign(level=np.array(list("cafbed"))[codes])
    model = LCDMClassifier().fit(frame, codes % 2)
    assert model.score(frame, codes % 2) == 1
    expected = LCDMClassifier().fit(renamed, codes % 2).predict_proba(renamed)
    assert_allclose(model.predict_proba(frame), expected, atol=1e-6)
    unseen, missing = (model.predict_proba(frame.assign(level=cell)) for cell in ("z", None))
    assert_array_equal(unseen, missing)


@pytest.mark.parametrize(
    ("estimators", "own", "pooled"),
    [
        (["auto", SVC()], 3, ["a", "b", "c"]),
        ({"a": "auto", "b": LogisticRegression(), "c": ["auto", SVC()]}, 2, ["a", "c"]),
    ],
)
def test_the_pool_stands_beside_the_callers_members(estimators, own, pooled, tmp_path):
    model = LCDMClassifier(estimators=estimators, views=VIEWS).fit(X, y)
    alone = ViewScores(views={view: VIEWS[view] for view in pooled}).fit(X, y)
    assert model.source_names_[own:] == alone.source_names_
    assert_allclose(model.view_scores_.transform(X_TEST)[:, own:], alone.transform(X_TEST))
    result = model.explain(X_TEST)
    assert_allclose(result.by_view.sum(axis=1) + result.intercept, model.decision_function(X_TEST))
    assert model.feature_importances_.sum() == pytest.approx(1)
    with pytest.raises(ValueError, match='estimators="auto"'):
        lindep.save(model, tmp_path / "model")


@pytest.mark.parametrize("options", [{}, {"link": "linear"}, {"nu": [0.3, 1], "calibrate": True}])
def test_a_saved_or_pickled_model_is_whole(options, tmp_path):
    frame = pd.DataFrame(np.hstack([X, WORDS])).add_prefix("x").assign(kind=np.array([*"pqr"])[y])
    views = {"mixed": ["x3", "kind", "x1"], "words": slice(9, 39), "again": ["x3", "x4"]}
    labels = np.array(["cat", "dog", "hen"])[np.where(np.arange(90) < 20, 0, y)]
    model = LCDMClassifier(views=views, **options).fit(frame, labels)
    expected = model.predict_proba(frame)
    lindep.save(model, tmp_path / "model")
    for loaded in lindep.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert loaded.get_params() == model.get_params()
        assert_array_equal(loaded.predict_proba(frame), expected)
        scores = loaded.view_scores_.transform(frame)
        assert_array_equal(loaded.combiner_.predict_proba(scores), expected)
        assert_array_equal(loaded.explain(frame).by_view, model.explain(frame).by_view)
        assert_array_equal(loaded.feature_importances_, model.feature_importances_)
        assert hasattr(loaded, "cv_results_") == ("nu" in options)


def test_too_large_a_fit_is_refused_before_it_allocates():
    tall = np.tile(X, (6000, 1))
    with pytest.raises(MemoryError, match="fit of 540000 rows"):
        fit_pool(tall, np.tile(y, 6000), max_centres=len(tall))


@pytest.mark.parametrize("wild", [[-9999], [1e6], [1e30, 1e9]])
def test_wild_training_rows_leave_the_others_resolved(wild):
    spoilt = X.copy()
    spoilt[: len(wild)] = np.c_[wild]
    clean = LCDMClassifier().fit(X, y).score(X_TEST, Y_TEST)
    assert LCDMClassifier().fit(spoilt, y).score(X_TEST, Y_TEST) > clean - 0.06


@pytest.mark.filterwarnings("error")
def test_useless_members_are_not_blamed_on_the_order_of_their_columns():
    model = LCDMClassifier().fit([X, np.ones((len(X), 1))], y)
    assert model.source_weights_["view_1: Cauchy kernel"] == 0


def test_folds_of_whole_classes_give_way_to_single_rows():
    order = np.argsort(y)
    with pytest.warns(UserWarning, match="Shuffle or stratify"):
        scores = ViewScores(cv=KFold(3)).fit_transform(X[order], y[order])
    assert_array_equal(scores, ViewScores().fit_transform(X[order], y[order]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_member_is_a_classifier_of_its_own_columns(form):
    steps = ViewScores(views={"a": [7, 2], "b": [0, 1, 4]}).fit(X, y)
    member, own = steps.estimators_[0], form(X_TEST[:, [7, 2]])
    scores = steps.transform(X_TEST)[:, 0]
    assert_allclose(member.predict_proba(own), scores)
    assert member.score(own, Y_TEST) == np.mean(scores.argmax(axis=1) == Y_TEST)
    with pytest.raises(ValueError, match=r"9 columns.*reads 2"):
        member.predict(X_TEST)


def test_classes_of_one_row_are_recognised():
    rng, labels = np.random.default_rng(0), np.array([0, 0, 1, 2])
    train, test = (4 * np.eye(3)[c] + rng.normal(size=(len(c), 3)) / 2 for c in (labels, y))
    assert LCDMClassifier(class_weight="balanced").fit(train, labels).score(test, y) > 0.9


def test_indicators_beside_a_large_measurement_are_no_bag_of_words():
    rng = np.random.default_rng(0)
    codes, income = rng.integers(10, size=(400, 4)), rng.lognormal(10, size=400)
    table, labels = np.c_[np.eye(10)[codes].reshape(400, -1), income], (codes % 2).sum(axis=1) > 2
    scores = [ViewScores().fit_transform(table * np.r_[[1] * 40, k], labels) for k in (1, 1024)]
    assert_allclose(*scores, atol=1e-6)
