"""Which columns the classifiers keep, and what a model with dropped columns can do."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.feature_selection import SelectKBest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from lindep import LCDMClassifier, LFDMClassifier, ViewScores, _core, load, save
from planted import planted

X, y, INFORMATIVE = planted()
NEW, NEW_Y, _ = planted(600, seed=1)
NAMES = [f"g{j}" for j in range(X.shape[1])]


@pytest.fixture(params=[LFDMClassifier, LCDMClassifier])
def Classifier(request):
    return request.param


def assert_finds(model, informative, others=10):
    kept = set(model.get_support(indices=True).tolist())
    assert set(informative.tolist()) <= kept
    assert len(kept) <= len(informative) + others


def oracle(X, y, new, new_y, columns, peer=LogisticRegression):
    """The accuracy of a peer that is told which columns matter."""
    return peer().fit(X[:, columns], y).score(new[:, columns], new_y)


def ranks(X):
    return 3 * stats.rankdata(X, axis=0) / len(X)


def test_planted_signal_is_found(Classifier):
    model = Classifier().fit(X, y)
    assert_finds(model, INFORMATIVE)
    assert model.score(NEW, NEW_Y) > oracle(X, y, NEW, NEW_Y, INFORMATIVE) - 0.03
    assert (model.report_.n_features, model.report_.n_kept) == (2000, model.get_support().sum())
    assert not model.feature_importances_[~model.get_support()].any()


def test_spread_signal_keeps_everything(Classifier):
    X, y, _ = planted(150, 1200, n_informative=1200, effect=0.4)
    assert Classifier().fit(X, y).get_support().all()


def test_one_decisive_column(Classifier):
    (X, y, at), (new, new_y, _) = (planted(200, 3000, 2, 1, 6, seed) for seed in (0, 1))
    model = Classifier().fit(X, y)
    assert_finds(model, at, others=2)
    assert model.score(new, new_y) > 0.98


def test_many_rows(Classifier):
    (X, y, at), (new, new_y, _) = (planted(3000, 1200, 2, 10, 0.5, seed) for seed in (0, 1))
    model = Classifier().fit(X, y)
    assert_finds(model, at)
    assert model.score(new, new_y) > oracle(X, y, new, new_y, at) - 0.02


@pytest.mark.parametrize(
    "change",
    [lambda x: np.exp(3 * x), lambda x: np.digitize(x, [0.3, 1.3]), lambda x: x > 0.8],
    ids=["skewed", "genotypes", "binary"],
)
def test_skewed_and_tied_columns(Classifier, change):
    model = Classifier().fit(change(X), y)
    assert_finds(model, INFORMATIVE)
    best = oracle(ranks(change(X)), y, ranks(change(NEW)), NEW_Y, INFORMATIVE)
    assert model.score(change(NEW), NEW_Y) > best - 0.05


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
def test_sparse_input(Classifier, form):
    rare, new = X * (X > 1.6), NEW * (NEW > 1.6)
    model = Classifier().fit(form(rare), y)
    assert_finds(model, INFORMATIVE)
    assert_array_equal(model.get_support(), Classifier().fit(rare, y).get_support())
    assert model.score(form(new), NEW_Y) > oracle(rare, y, new, NEW_Y, INFORMATIVE) - 0.04
    assert_array_equal(model.predict(form(new[:, model.get_support()])), model.predict(form(new)))


def test_a_small_view_beside_a_huge_useless_one(Classifier):
    def views(seed):
        small, y, _ = planted(200, 6, 2, 6, 0.9, seed)
        return {"small": small, "huge": planted(200, 10_000, 2, 0, seed=seed + 5)[0]}, y

    (X, y), (new, new_y) = views(0), views(1)
    model = Classifier().fit(X, y)
    assert model.get_support()[:6].all()
    assert model.score(new, new_y) > oracle(X["small"], y, new["small"], new_y, range(6)) - 0.05


def test_classes_that_differ_in_spread(Classifier):
    def rows(seed):
        X, y, at = planted(400, 2000, 2, 10, 0, seed)
        X[np.ix_(y == 1, at)] *= 2.5
        return X, y, at

    (X, y, at), (new, new_y, _) = rows(0), rows(1)
    model = Classifier().fit(X, y)
    assert_finds(model, at)
    assert model.score(new, new_y) > max(oracle(X, y, new, new_y, at, Classifier) - 0.02, 0.8)


def with_decoys():
    """More rows, in which the first five columns tell the class and no others do."""
    decoys = planted(n_informative=0, seed=2)[0]
    decoys[:, :5] += 4 * y[:, None]
    return np.vstack([X, decoys]), np.r_[y, y]


def test_rows_of_no_weight_do_not_count(Classifier):
    model = Classifier().fit(*with_decoys(), sample_weight=np.repeat([1, 0], 300))
    plain = Classifier().fit(X, y)
    assert_array_equal(model.get_support(), plain.get_support())
    assert_allclose(model.predict_proba(NEW), plain.predict_proba(NEW), atol=1e-4)


def test_light_rows_count_little(Classifier):
    model = Classifier().fit(*with_decoys(), sample_weight=np.repeat([1, 1e-3], 300))
    assert_finds(model, INFORMATIVE)
    assert not model.get_support()[:5].any()


def test_the_copies_in_a_group_are_no_further_evidence(Classifier):
    groups = np.repeat(np.arange(150), 4)
    copies = X[groups] + 0.1 * np.random.default_rng(3).normal(size=(600, 2000))
    model = Classifier().fit(copies, y[groups], groups=np.char.mod("p%d", groups))
    assert_finds(model, INFORMATIVE)


def test_oversampled_rows_are_no_further_evidence(Classifier):
    rows = np.r_[np.flatnonzero(y > 0), np.tile(np.flatnonzero(y == 0)[:30], 4)]
    model = Classifier().fit(X[rows], y[rows])
    assert_finds(model, INFORMATIVE)
    assert model.score(NEW, NEW_Y) > 0.88


def test_nearly_empty_rows_are_not_taken_for_copies(Classifier):
    rng, y = np.random.default_rng(9), np.arange(200) % 2
    rates = np.full((200, 3000), 0.02)
    rates[:, 100:112] = np.where(y, 0.4, 0.05)[:, None]
    words = (rng.random(rates.shape) < rates) * 1.0
    words[rng.random(200) < 0.2] = np.nan
    kept = Classifier().fit(words, y).get_support()
    assert kept[100:112].sum() >= 11
    assert kept.sum() < 30


def test_a_few_sites_do_not_hide_the_signal(Classifier):
    sites = np.arange(300) // 75
    shifts = 0.3 * np.random.default_rng(5).normal(size=(4, 2000))
    assert_finds(Classifier().fit(X + shifts[sites], y, groups=sites), INFORMATIVE)


@pytest.mark.parametrize("most", ["auto", 3])
def test_categories_are_chosen_as_numbers_are(Classifier, most):
    codes = np.random.default_rng(6).integers(5, size=(300, 2100))
    codes[:, -1] = np.where(codes[:, 0] < 4, np.array([1, 2, 3])[y], codes[:, -1])
    table = pd.DataFrame(codes).add_prefix("snp").astype("category")
    table = pd.concat([table, pd.DataFrame(X[:, INFORMATIVE[:2]], columns=["a", "b"])], axis=1)
    model = Classifier(max_features=most).fit(table, y)
    assert_finds(model, np.array([2099, 2100, 2101]), others=3)


def test_a_reference_that_tells_nothing_alone_stays_in_a_tall_table():
    noise, y, _ = planted(1200, 120, 2, 0)
    batch = 1.5 * np.random.default_rng(7).normal(size=1200)
    table = noise.copy()
    table[:, :2] = np.c_[batch + y, batch] + 0.2 * noise[:, :2]
    model = LCDMClassifier().fit(table[:600], y[:600])
    assert model.get_support()[:2].all()
    assert model.score(table[600:], y[600:]) > 0.85
    noise[:, 0] += 1.2 * y
    assert_finds(LCDMClassifier().fit(noise[:600], y[:600]), np.array([0]), others=3)


def test_a_signature_has_a_marker_for_each_of_many_classes():
    noise, y, _ = planted(200, 2000, 20, 0)
    noise[:, :20] += 5 * np.eye(20)[y]
    assert LFDMClassifier(max_features=20).fit(noise, y).get_support()[:20].sum() >= 19


def test_the_default_keeps_columns_for_their_gaps_but_not_for_an_absent_view():
    rng, gappy = np.random.default_rng(8), X.copy()
    gappy[rng.random(300) < np.where(y == 0, 0.7, 0.1), 0] = np.nan
    gappy[rng.random(300) < np.where(y == 1, 0.6, 0), 1000:] = np.nan
    kept = LCDMClassifier(views=[1000, 1000]).fit(gappy, y).get_support()
    assert kept[0]
    assert kept.sum() < 25


def test_missing_cells(Classifier):
    gappy = np.where(np.random.default_rng(4).random(X.shape) < 0.3, np.nan, X)
    gappy[:, 0], gappy[y == 0, 1], gappy[:, 2] = np.nan, np.nan, 7
    model = Classifier().fit(gappy, y)
    assert_finds(model, INFORMATIVE)
    assert not model.get_support()[[0, 2]].any()
    assert model.score(NEW, NEW_Y) > 0.92


@pytest.mark.parametrize("most", ["auto", 10])
@pytest.mark.parametrize("seed", range(3))
def test_on_noise_confidence_stays_near_chance(Classifier, most, seed):
    noise, y, _ = planted(400, 3000, 2, 0, seed=seed)
    model = Classifier(max_features=most).fit(noise[:120], y[:120])
    assert model.predict_proba(noise[120:]).max(axis=1).mean() < 0.65


@pytest.mark.parametrize("most", ["auto", 10])
def test_on_noise_held_out_scores_stay_near_chance(most):
    accuracies = []
    for seed in range(3):
        noise, y, _ = planted(120, 3000, 2, 0, seed=seed)
        scores = ViewScores(max_features=most).fit_transform(noise, y)
        accuracies.append(np.mean(scores.argmax(axis=2) == y[:, None]))
    assert np.mean(accuracies) < 0.58


def test_none_keeps_all(Classifier):
    model = Classifier(max_features=None).fit(X[:90], y[:90])
    assert model.get_support().all()
    assert model.report_.n_kept == 2000
    for most in 2000, 10**30:
        same = Classifier(max_features=most).fit(X[:90], y[:90])
        assert_array_equal(same.predict_proba(NEW[:9]), model.predict_proba(NEW[:9]))


@pytest.mark.parametrize("most", [1, np.int64(6)])
def test_a_number_keeps_so_many(Classifier, most):
    kept = Classifier(max_features=most).fit(X, y).get_support(indices=True)
    assert len(kept) == most
    assert np.isin(kept, INFORMATIVE).all()


def test_a_signature_beats_the_best_by_f_test_where_those_are_copies(Classifier):
    def with_copies(X):
        return np.c_[X, 3 * X[:, [INFORMATIVE[0]] * 20] + 0.1 * X[:, :20]]

    train, new = (with_copies(x) for x in (X, NEW))
    train[y == 0, 2000:] += 3
    new[NEW_Y == 0, 2000:] += 3
    peer = make_pipeline(SelectKBest(k=6), LogisticRegression()).fit(train, y)
    model = Classifier(max_features=6).fit(train, y)
    assert model.score(new, NEW_Y) > peer.score(new, NEW_Y) + 0.1


@pytest.mark.parametrize("most", [0, -1, -(10**30), 0.5, 3.0, True, "all", [3]])
def test_bad_values_are_refused(Classifier, most):
    with pytest.raises(ValueError, match="max_features"):
        Classifier(max_features=most).fit(X, y)


def test_infinity_is_refused_in_fit_and_unread_in_a_dropped_column(Classifier):
    faulty = X.copy()
    faulty[5, 7] = np.inf
    with pytest.raises(ValueError, match="column 7"):
        Classifier().fit(faulty, y)
    model = Classifier(max_features=5).fit(X, y)
    assert_array_equal(model.predict(faulty), model.predict(X))


@pytest.mark.parametrize("most", ["auto", 5, None])
def test_files_and_pickles_keep_the_choice(Classifier, most, tmp_path):
    model = Classifier(max_features=most).fit(X[:120], y[:120])
    save(model, tmp_path / "model")
    for copy in load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert (copy.max_features, copy.report_.n_kept) == (most, model.report_.n_kept)
        assert_array_equal(copy.get_support(), model.get_support())
        panel = NEW[:20, model.get_support()]
        assert_array_equal(copy.predict_proba(panel), model.predict_proba(NEW[:20]))


def test_lfdms_weights_keep_their_shape():
    model = LFDMClassifier().fit(X, y)
    assert model.weights_.shape == model.bandwidths_.shape == (3, 2000)
    assert not model.weights_[:, ~model.get_support()].any()
    assert_allclose(model.weights_.sum(axis=1), model.report_.n_kept)


def test_a_panel_as_an_array_or_a_frame(Classifier):
    frame, new = pd.DataFrame(X, columns=NAMES), pd.DataFrame(NEW, columns=NAMES)
    model = Classifier().fit(frame, y)
    panel, expected = new.loc[:, model.get_support()], model.predict_proba(new)
    forms = [panel, panel.iloc[:, ::-1], panel.to_numpy(), panel.to_numpy().tolist()]
    for form in [*forms, pl.from_pandas(panel), pl.from_pandas(panel).lazy()]:
        assert_allclose(model.predict_proba(form), expected, atol=1e-12)
    with pytest.raises(ValueError, match="unknown \\['other'\\]"):
        model.predict(panel.rename(columns={panel.columns[0]: "other"}))
    with pytest.raises(ValueError, match="expecting 2000"):
        model.predict(panel.to_numpy()[:, 1:])


def test_a_panel_with_numbered_columns_may_come_in_any_order(Classifier):
    model = Classifier().fit(pd.DataFrame(X), y)
    panel = pd.DataFrame(NEW)[model.get_support(indices=True)[::-1]]
    assert_allclose(model.predict_proba(panel), model.predict_proba(NEW), atol=1e-12)


def test_a_panel_as_a_dict_of_views(Classifier):
    """The views share their columns' names, and the last is dropped whole."""
    parts = {"a": X[:, :1000], "b": X[:, 1000:], "noise": planted(300, 1000, 3, 0, seed=7)[0]}
    views = {name: pd.DataFrame(x, columns=NAMES[:1000]) for name, x in parts.items()}
    model = Classifier(max_features=8).fit(views, y)
    kept, expected = model.get_support(), model.predict_proba(views)
    panel = {name: views[name].loc[:, kept[at]] for name, at in model.views_.items()}
    assert panel["noise"].shape[1] == 0
    short = {"b": panel["b"].iloc[:, ::-1], "a": panel["a"]}
    joined = pd.concat(panel.values(), axis=1).set_axis(model.feature_names_in_[kept], axis=1)
    for form in panel, short, short | {"noise": None}, short | {"noise": views["noise"]}, joined:
        assert_allclose(model.predict_proba(form), expected, atol=1e-12)
    absent = model.predict_proba(views | {"a": None})
    assert_allclose(model.predict_proba(short | {"a": None}), absent, atol=1e-12)
    with pytest.raises(ValueError, match="views differ"):
        model.predict({"a": panel["a"]})


def test_a_panel_may_hold_levels(Classifier):
    frame = pd.DataFrame(X, columns=NAMES).assign(site=np.array(["u", "v", "v"])[y])
    model = Classifier(max_features=4).fit(frame, y)
    assert model.get_support()[-1]
    panel = frame.loc[:, model.get_support()]
    assert_allclose(model.predict_proba(panel), model.predict_proba(frame), atol=1e-12)


def test_own_members_get_whole_views_beside_pooled_ones():
    views = {"own": slice(0, 10), "pooled": slice(10, 2000)}
    model = LCDMClassifier(estimators={"own": GaussianNB(), "pooled": "auto"}, views=views)
    model.fit(X, y)
    assert_finds(model, np.r_[:10, INFORMATIVE])
    assert model.view_scores_.estimators_[0].n_features_in_ == 10
    assert model.score(NEW, NEW_Y) > 0.92
    with pytest.raises(ValueError, match="max_features cannot"):
        model.set_params(max_features=5).fit(X, y)


def test_each_kernel_member_takes_its_view_or_its_panel():
    views = {"a": np.arange(999, -1, -1), "b": np.arange(1000, 2000)}
    model = ViewScores(views=views).fit(X, y)
    scores, kept = model.transform(NEW[:30]), model.get_support()
    for k, (member, view) in enumerate(zip(model.estimators_, model.source_views_, strict=True)):
        at = views.get(view, np.arange(2000))
        for columns in at, at[kept[at]]:
            assert_allclose(member.predict_proba(NEW[:30, columns]), scores[:, k], atol=1e-6)


def test_explanations_sum_to_the_scores(Classifier):
    model = Classifier(views=[1500, 500]).fit(X, y)
    rows, kept = NEW[:20].copy(), model.get_support()
    rows[0, INFORMATIVE[:3]], rows[1, 1500:] = np.nan, np.nan
    options = {"columns": True} if Classifier is LCDMClassifier else {}
    for given in rows, rows[:, kept]:
        result = model.explain(given, **options)
        for terms in result.by_feature, result.by_view:
            scores = terms.sum(axis=1) + result.intercept
            assert_allclose(scores, model.decision_function(rows), atol=1e-5)
        assert result.by_feature.shape == (20, len(result.feature_names), 3) == (20, 2000, 3)
        assert not result.by_feature[:, ~kept].any()


def test_importances_agree_with_permutation():
    X, y, _ = planted(1400, 12, 2, 0)
    X[:, :8] += y[:, None] * np.linspace(2, 0.25, 8)
    X *= np.geomspace(0.01, 100, 12)
    model = LCDMClassifier().fit(X[:400], y[:400])
    drops = permutation_importance(model, X[400:], y[400:], scoring="neg_log_loss", random_state=0)
    for ours in model.feature_importances_, model.explain(X, columns=True).feature_importances:
        assert np.corrcoef(ours, drops.importances_mean)[0, 1] > 0.9
        assert ours[8:].max() < ours[:4].min()


def test_importances_agree_with_permutation_beside_a_categorical_view():
    X, y, _ = planted(1200, 3, 2, 3, 1.3)
    is_daily = np.random.default_rng(1).random(1200) < 0.2 + 0.6 * y
    frame = pd.DataFrame(X, columns=list("abc")).assign(smokes=np.where(is_daily, "daily", "no"))
    model = LCDMClassifier(views=[3, 1]).fit(frame[:200], y[:200])
    drops = permutation_importance(
        model, frame[200:], y[200:], scoring="neg_log_loss", random_state=0
    ).importances_mean
    assert_allclose(model.feature_importances_, drops / drops.sum(), atol=0.2)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("law", ["normal", "skewed", "tied", "gappy", "weighted"])
def test_the_statistics_follow_chi_squared_on_noise(law, n_classes):
    noise, y, _ = planted(400, 4000, n_classes, 0)
    rng = np.random.default_rng(1)
    changed = {
        "skewed": np.exp(3 * noise),
        "tied": np.round(noise),
        "gappy": np.where(rng.random(noise.shape) < 0.3, np.nan, noise),
    }
    weights = rng.uniform(0.5, 2, 400) if law == "weighted" else np.ones(400)
    screen = np.arange(400), y, n_classes, weights, np.empty(0, int)
    reference = stats.chi2(n_classes - 1)
    for statistic in _core.measure(changed.get(law, noise), *screen).T[:2]:
        # Few scores make a lattice near zero, which leaves the tail as it is.
        assert stats.kstest(statistic, reference.cdf).statistic < 0.06
        assert statistic.mean() == pytest.approx(n_classes - 1, rel=0.08)
        assert 0.005 < np.mean(statistic > reference.isf(0.01)) < 0.017


@pytest.mark.parametrize("seed", range(3))
def test_passing_back_lfdms_setting_gives_the_same_model_after_folds(seed):
    weak, y, _ = planted(300, 400, 2, 12, 0.5, seed)
    model = LFDMClassifier().fit(weak, y)
    again = LFDMClassifier(nu=model.nu_, max_deviation=model.max_deviation_, link=model.link_)
    assert_allclose(again.fit(weak, y).predict_proba(weak), model.predict_proba(weak), atol=1e-6)
