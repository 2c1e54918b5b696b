"""LFDM's votes, against their plain formula and against HiGHS on the whole LP."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning

import lindep
from lindep import LFDMClassifier
from lindep._benchmark import Counts

pytestmark = pytest.mark.filterwarnings("error")


def words(n=90, width=400, n_classes=3, seed=0, fill=0.04, lift=2.5):
    """Presences, of which each class has its own columns more often. No column is common."""
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    rates = fill * np.where(np.arange(width) % n_classes == y[:, None], lift, 1) / 1.5
    return (rng.random((n, width)) < rates).astype(float), y


def fit(X, y, **parameters):
    return LFDMClassifier(**{"max_features": None} | parameters).fit(X, y)


def counts(X, y):
    """Classes by columns, and each class's common total."""
    unit = X / np.sqrt(np.maximum(X.sum(axis=1, keepdims=True), 1))
    sums = np.array([unit[y == label].sum(axis=0) for label in np.unique(y)])
    return sums / sums.sum(axis=1, keepdims=True)


def scores(shares, row, total, link, of_all=None):
    """One row's votes, as columns by classes. The least of all the rows' counts is taken off."""
    c, least = total * shares, total * (shares if of_all is None else of_all).min(axis=0)
    linear, log = (c - least) / (c.sum(axis=0) + 4), np.log1p(2 * c) - np.log1p(2 * least)
    known = row * c.any(axis=0)
    return ((linear if link == "linear" else log) * known / np.sqrt(max(known.sum(), 1))).T


def terms(model, X):
    return model.explain(X).by_feature


def factor_between(found, plain):
    factor = np.vdot(found, plain) / np.vdot(plain, plain)
    assert factor > 0
    assert_allclose(found, factor * plain, rtol=1e-5, atol=1e-6 * np.abs(found).max())
    return factor


@pytest.mark.parametrize("link", ["linear", "log"])
@pytest.mark.parametrize("n_classes", [2, 3, 9])
def test_scores_follow_the_formula(link, n_classes):
    (X, y), (new, _) = words(n_classes=n_classes), words(20, seed=1)
    model = fit(X, y, link=link, max_deviation=0.5)
    plain = np.array([scores(counts(X, y), row, X.sum() / n_classes, link) for row in new])
    factor_between(terms(model, new), plain * model.weights_.T)
    assert model.link_ == link


def whole_lp(X, y, link, nu, deviation):
    """The optimum of the paper's LP on the left-out rows, and its objective for any weights."""
    n_classes, (n, width) = y.max() + 1, X.shape
    margins = []
    for j in range(n):
        others = np.arange(n) != j
        p = scores(counts(X[others], y[others]), X[j], X.sum() / n_classes, link, counts(X, y))
        for rival in set(range(n_classes)) - {y[j]}:
            row = np.zeros((n_classes, width))
            row[y[j]], row[rival] = p[:, y[j]], -p[:, rival]
            margins.append(row.ravel())
    margins, m = np.array(margins), len(margins)
    sums = sparse.csr_array(np.kron(np.eye(n_classes), np.ones(width)))
    result = linprog(
        np.r_[np.zeros(margins.shape[1]), -1, np.full(m, 1 / (nu * n))],
        A_ub=sparse.hstack([-margins, np.ones((m, 1)), -sparse.eye(m)]),
        b_ub=np.zeros(m),
        A_eq=sparse.hstack([sums, np.zeros((n_classes, m + 1))]),
        b_eq=np.full(n_classes, width),
        bounds=[(max(1 - deviation, 0), 1 + deviation)] * margins.shape[1]
        + [(None, None)]
        + [(0, None)] * m,
    )
    return result.fun, lambda w: -np.sort(margins @ w.ravel())[: round(nu * n)].mean()


@pytest.mark.parametrize("solver", ["highs", "interior-point", "highs-vertex", "highs-full"])
@pytest.mark.parametrize(
    ("n", "width", "n_classes", "link", "nu", "deviation"),
    [
        (60, 300, 3, "linear", 0.5, 0.2),
        (60, 300, 2, "log", 0.2, 1),
        (60, 200, 6, "linear", 2, 3),
        (240, 110, 2, "linear", 0.5, 0.7),  # Every class has every column, so the sums bind.
        (240, 110, 4, "log", 0.25, 0.3),
    ],
)
def test_the_weights_solve_the_whole_lp(solver, n, width, n_classes, link, nu, deviation):
    X, y = words(n, width, n_classes, fill=0.05, lift=2)
    X = X[:, X.any(axis=0)]
    model = fit(X, y, link=link, nu=nu, max_deviation=deviation, solver=solver, tol=1e-8)
    optimum, objective = whole_lp(X, y, link, nu, deviation)
    weights, report = model.weights_, model.report_
    plain = np.array([scores(counts(X, y), row, X.sum() / n_classes, link) for row in X])
    factor = factor_between(terms(model, X), plain * weights.T)

    assert objective(weights) == pytest.approx(optimum, rel=1e-5, abs=1e-7)
    assert report.objective / factor == pytest.approx(optimum, rel=1e-5, abs=1e-7)
    assert report.gap <= 1e-8
    assert report.finished_by == ("interior-point" if solver == "interior-point" else "highs")
    assert_allclose(weights.sum(axis=1), X.shape[1], rtol=1e-8)
    assert max(1 - deviation, 0) <= weights.min() <= weights.max() <= 1 + deviation


def test_the_default_says_where_it_stopped_and_a_tolerance_is_met():
    X, y = Counts(5000, 600, 4).rows()
    rough, exact = fit(X, y).report_, fit(X, y, tol=1e-8).report_
    assert (rough.tolerance, exact.tolerance) == (1e-3, 1e-8)
    assert exact.gap <= 1e-8 < rough.gap <= 1e-3
    assert rough.lower_bound <= exact.objective <= rough.objective


@pytest.mark.parametrize("seed", range(12))
def test_any_setting_is_solved(seed):
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(2, 12)
    X, y = Counts(rng.choice([300, 3000]), 200, n_classes, seed=seed, n_words=12).rows()
    nu, deviation = (n_classes - 1) * rng.random() ** 3, 10 ** rng.uniform(-2, 1)
    model = LFDMClassifier(nu=nu, max_deviation=deviation, tol=1e-8, solver="interior-point")
    assert model.fit(X, y, sample_weight=rng.lognormal(size=200)).report_.gap <= 1e-8


def test_neither_storage_nor_threads_change_the_model():
    X, y = Counts(3000, 400, 5).rows()
    reversed_rows = sparse.csr_array(
        (X.data[::-1], X.indices[::-1], X.nnz - X.indptr[::-1]), X.shape
    )
    expected = LFDMClassifier(n_threads=1).fit(X, y).decision_function(X)
    for other in X.toarray(), np.asfortranarray(X.toarray(), float), X.tocsc(), reversed_rows[::-1]:
        model = LFDMClassifier(n_threads=3).fit(other, y)
        assert_array_equal(model.decision_function(X), expected)
        assert_allclose(model.decision_function(other), expected, atol=1e-9)


@pytest.mark.parametrize("views", [None, {"a": slice(2**30), "b": slice(2**30, None)}])
def test_empty_columns_cost_nothing_at_the_largest_width(views, tmp_path):
    X, y = words()
    narrow = sparse.csr_array(X)
    places = np.arange(400) * 5_368_709
    wide = sparse.csr_array((narrow.data, places[narrow.indices], narrow.indptr), (90, 2**31 - 1))
    lindep.save(LFDMClassifier(views=views).fit(wide, y), tmp_path / "model")
    model = pickle.loads(pickle.dumps(lindep.load(tmp_path / "model")))
    same = LFDMClassifier(views=views and [201, 199]).fit(narrow, y)

    assert_allclose(model.predict_proba(wide), same.predict_proba(narrow), atol=1e-12)
    assert_array_equal(model.get_support(indices=True), places[X.any(axis=0)])
    assert model.report_.n_features == model.n_features_in_ == 2**31 - 1
    assert model.explain(wide).of_class(0).nnz <= wide.nnz
    assert (tmp_path / "model").stat().st_size < 30_000


def test_a_file_grows_with_the_cells_and_not_with_the_classes(tmp_path):
    for n_classes in 5, 500:
        X, y = Counts(10**6, 1000, n_classes, n_words=20).rows()
        lindep.save(fit(X, y), tmp_path / "model")
        assert (tmp_path / "model").stat().st_size < 50 * X.nnz


def amounts(kind, n, seed):
    """The classes fill the same columns, with values that differ."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    shift = np.where(np.arange(600) % 2 == y[:, None], 1, -1)
    values = {
        "sizes": lambda: np.exp(0.5 * shift + rng.normal(size=shift.shape)),
        "signs": lambda: shift * rng.choice([1, 1, 1, -1], shift.shape),
        "far from zero": lambda: 1e9 + shift + rng.normal(size=shift.shape),
    }[kind]()
    return sparse.csr_array(values * (rng.random(shift.shape) < 0.06)), y


@pytest.mark.parametrize("kind", ["sizes", "signs", "far from zero"])
def test_values_count_where_they_tell(kind):
    assert LFDMClassifier().fit(*amounts(kind, 300, 0)).score(*amounts(kind, 500, 1)) > 0.9


def test_a_columns_sign_changes_nothing():
    X, y = words(300)
    signed = X * np.random.default_rng(0).choice([-1, 1], X.shape[1])
    assert_allclose(fit(signed, y).predict_proba(signed), fit(X, y).predict_proba(X), atol=1e-9)


def test_long_rows_do_not_win():
    def posts(seed):
        short, y = words(300, 3000, seed=seed, fill=0.01)
        return np.where(y[:, None] == 0, words(300, 3000, seed=seed + 9, fill=0.06)[0], short), y

    (X, y), (new, y_new) = posts(0), words(600, 3000, seed=1, fill=0.01)
    assert fit(X, y).score(new[y_new > 0], y_new[y_new > 0]) > 0.7


def table_and_words(n, seed):
    rng = np.random.default_rng(seed)
    text, y = Counts(20_000, n, 2, seed=seed).rows()
    table = pd.DataFrame(rng.normal(size=(n, 3)) + 1.6 * y[:, None]).add_prefix("x")
    table["kind"] = pd.Categorical(rng.choice(["a", "b"], n))
    return {"words": text[rng.permutation(n)], "table": table}, y


@pytest.mark.parametrize("joined", [False, True])
def test_many_useless_words_do_not_drown_a_table(joined):
    (X, y), (new, y_new) = table_and_words(60, 0), table_and_words(1000, 1)
    alone = fit(X["table"], y).score(new["table"], y_new)
    if joined:
        X, new = (sparse.hstack([x["words"], x["table"].iloc[:, :3]]) for x in (X, new))
    model = fit(X, y)
    assert model.score(new, y_new) > alone - 0.03
    assert model.bandwidths_[:, 20_000:20_003].all()
    assert model.feature_importances_[20_000:].sum() > 0.7


def test_explanations_add_up_to_the_scores():
    X, y = Counts(2000, 200, 4).rows()
    rng = np.random.default_rng(0)
    X = sparse.hstack([X, rng.normal(size=(200, 3)) + y[:, None]], format="csr")
    views = {"all": slice(2000), "again": slice(1000, 2001), "table": [2002, 2001]}
    model = pickle.loads(pickle.dumps(fit(X, y, views=views)))
    parts, scores = (
        pickle.loads(pickle.dumps(model.explain(X[:30]))),
        model.decision_function(X[:30]),
    )

    for each in parts.by_view, parts.by_feature:
        assert_allclose(each.sum(axis=1) + parts.intercept, scores, atol=1e-9)
    assert_allclose(parts.by_view[:, 2], parts.by_feature[:, 2001:].sum(axis=1), atol=1e-9)
    assert_allclose(
        parts.by_view[:, 1],
        np.einsum("ikl,k", parts.by_feature[:, 1000:2001], np.r_[[0.5] * 1000, 1]),
        atol=1e-9,
    )
    assert_array_equal(parts.of_class(2).toarray(), parts.by_feature[:, :, 2])
    spread = parts.by_feature.std(axis=2).sum(axis=0)
    assert_allclose(parts.feature_importances, spread / spread.sum())
    assert len(parts.feature_names) == 2003


def test_importances_and_a_signature_find_the_planted_words():
    X, y = words(400, 3000, 2, lift=1)
    X[:, :10] = np.random.default_rng(1).random((400, 10)) < 0.3 * (y[:, None] == np.arange(10) % 2)
    importances = fit(X, y).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert set(np.argsort(-importances)[:10]) == set(range(10))
    assert_array_equal(fit(X, y, max_features=10).get_support(indices=True), np.arange(10))
    assert fit(X, y, max_features=150).get_support().sum() == 150
    assert fit(X, y, max_features="auto").get_support().sum() < 100


def test_a_missing_cell_or_view_gives_no_vote():
    X, y = words(150, 800)
    gaps = np.random.default_rng(0).random(X.shape) < 0.1
    holed, zeroed = np.where(gaps, np.nan, X), X * ~gaps
    assert_allclose(fit(holed, y).predict_proba(holed), fit(zeroed, y).predict_proba(zeroed))
    views = {"a": sparse.csr_array(X[:, :400]), "b": sparse.csr_array(X[:, 400:])}
    model = fit(views, y)
    assert_array_equal(model.explain(views | {"b": None}).by_view[:, 1], 0)


def test_a_row_without_weight_leaves_no_trace():
    X, y = words(120)
    X[90:, :5], X[:90, :5] = 7, 0
    weighted = LFDMClassifier().fit(X, y, sample_weight=3.0 * (np.arange(120) < 90))
    assert_allclose(
        weighted.predict_proba(X), LFDMClassifier().fit(X[:90], y[:90]).predict_proba(X)
    )
    assert not weighted.get_support()[:5].any()


def test_heavy_rows_decide_the_votes():
    X, y = words(600)
    wrong = np.arange(600) >= 200
    model = LFDMClassifier().fit(X, (y + wrong) % 3, sample_weight=np.where(wrong, 0.01, 1))
    assert model.score(*words(300, seed=1)) > 0.75


@pytest.mark.parametrize("related", ["no", "copies", "groups"])
def test_probabilities_are_honest(related):
    X, y = words(240, 2000, fill=0.02, lift=1.8)
    groups = None
    if related != "no":
        X, y = X.repeat(4, axis=0), y.repeat(4)
    if related == "groups":
        X, groups = X * (np.random.default_rng(0).random(X.shape) < 0.9), np.arange(960) // 4
    new, y_new = words(1500, 2000, seed=1, fill=0.02, lift=1.8)
    p = LFDMClassifier().fit(X, y, groups=groups).predict_proba(new)
    assert p.max(axis=1).mean() == pytest.approx(np.mean(p.argmax(axis=1) == y_new), abs=0.08)


@pytest.mark.parametrize("rows_per_class", [1, 2])
def test_a_row_or_two_of_each_class_are_enough(rows_per_class):
    X, y = words(12 * rows_per_class, 6000, 12, fill=0.01, lift=40)
    assert fit(X, y).score(*words(120, 6000, 12, seed=1, fill=0.01, lift=40)) > 0.95


def test_rows_that_share_no_column_still_vote():
    X, y = sparse.eye_array(200, format="csr"), np.arange(200) % 4
    assert fit(X, y).score(X, y) == 1


def test_folds_choose_among_settings():
    X, y = words(150)
    model = fit(X, y, max_deviation=[0, 0.1, 1], calibrate=True)
    best = np.argmax(model.cv_results_["mean_test_score"])
    assert model.cv_results_["mean_test_score"][best] > 0.6
    assert model.max_deviation_ in (0, 0.1, 1)


def test_its_own_settings_give_the_same_model():
    X, y = words()
    model = fit(X, y)
    again = fit(X, y, nu=model.nu_, max_deviation=model.max_deviation_, link=model.link_)
    assert_array_equal(again.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize(
    "setting",
    [{"bandwidth": "normal"}, {"shrinkage": 0}, {"ranks": True}, {"leave_one_out": False}],
    ids=str,
)
def test_a_setting_of_the_densities_asks_for_densities(setting):
    X, y = words(30)
    assert not fit(X, y).bandwidths_[:, X.sum(axis=0) < 6].any()
    model = fit(sparse.csr_array(X), y, **setting)
    assert model.bandwidths_[:, X.any(axis=0)].all()
    assert model.get_support().all()


def test_infinity_is_refused_by_its_column():
    X, y = words()
    X[:, :9], X[5, 77] = 0, np.inf
    with pytest.raises(ValueError, match=r"infinity.*column 77"):
        fit(sparse.csr_array(X), y)


def test_a_fit_without_time_keeps_the_sum_rule():
    X, y = Counts(5000, 600, 4).rows()
    with pytest.warns(ConvergenceWarning, match="Time ran out"):
        model = fit(X, y, max_time=1e-6)
    assert model.score(X, y) > 0.8
