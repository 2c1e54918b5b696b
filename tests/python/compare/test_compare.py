import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import lindep
from lindep import LCDMClassifier, LFDMClassifier, ViewScores, combiners
from lindep._compare.comparison import paired_interval
from lindep._compare.inputs import GivenViews

VIEWS = {"a": slice(0, 3), "b": slice(3, 6), "noise": slice(6, 9)}
LABELS = np.arange(150) % 3
Y = np.array(["x", "y", "z"])[LABELS]
X = np.random.default_rng(0).normal(np.kron([1.6, 1.3, 0], np.eye(3))[LABELS])


def compare(X=X, y=Y, **changes):
    views = VIEWS if getattr(X, "ndim", None) == 2 else None
    options = {"views": views, "estimators": GaussianNB(), "cv": 3, "verbose": False}
    return lindep.compare(X, y, **options | changes)


def scores(comparison):
    return {name: result.fold_scores.tolist() for name, result in comparison.results.items()}


@pytest.fixture(scope="module")
def plain():
    return compare()


def test_each_row_equals_scikit_learns_cross_validation():
    own = LCDMClassifier(estimators=GaussianNB(), link="linear")
    found = scores(compare(models={"lr": LogisticRegression(), "own": own}))
    kept = {view: VIEWS[view] for view in ("b", "noise")}
    for name, model, columns in [
        ("b alone", GaussianNB(), VIEWS["b"]),
        ("LFDM", LFDMClassifier(), ...),
        ("LCDM", LCDMClassifier(estimators=GaussianNB(), views=VIEWS), ...),
        ("without a", LCDMClassifier(estimators=GaussianNB(), views=kept), ...),
        ("lr", LogisticRegression(), ...),
        ("own", own.set_params(views=VIEWS), ...),
    ]:
        assert found[name] == cross_val_score(model, X[:, columns], Y, cv=3).tolist(), name


def test_the_default_pool_cannot_bring_a_dropped_view_back():
    data, y = np.c_[LABELS + 0.1 * X[:, 6], X[:, 7:]][:90], Y[:90]
    found = compare(data, y, views={"key": [0], "noise": [1, 2]}, estimators="auto", cv=2).results
    assert found["without key"].score < 0.5 < 0.9 < found["without noise"].score
    expected = cross_val_score(LCDMClassifier(views=[1, 2]), data, y, cv=2)
    assert_array_equal(found["LCDM"].fold_scores, expected)


def test_differences_are_paired_with_the_best_view(plain):
    best, fused = plain.results["a alone"], plain.results["Product"]
    assert fused.reference == "a alone"
    assert plain.results["without b"].reference == "none dropped"
    assert plain.results["noise alone"].verdict == "worse"
    differences = fused.fold_scores - best.fold_scores
    error = differences.std(ddof=1) * np.sqrt(1 / 3 + 50 / 100)
    assert_allclose([fused.low, fused.high], stats.t.interval(0.95, 2, differences.mean(), error))


def test_without_shared_rows_the_interval_is_the_paired_t_interval():
    a, b = np.random.default_rng(0).random((2, 7))
    assert_allclose(paired_interval(a - b, 0)[1:], stats.ttest_rel(a, b).confidence_interval())


def test_one_fold_has_no_interval():
    result = compare(cv=ShuffleSplit(1, test_size=0.3, random_state=0)).results["noise alone"]
    assert np.isnan(result.low)
    assert result.verdict == ""


def test_table_and_frame_hold_every_method(plain):
    frame, lines = plain.to_frame(), str(plain).splitlines()
    assert list(frame.index) == list(plain.results)
    for name, result in plain.results.items():
        assert frame.loc[name, "high"] == result.high
        assert any(line.startswith(name) and f"{result.score:.4f}" in line for line in lines)


def test_the_seconds_include_the_base_classifiers_where_they_are_used(monkeypatch):
    clock, fold_scores = [0.0], GivenViews.fold_scores

    def taking_a_minute(*arguments):
        clock[0] += 60
        return fold_scores(*arguments)

    monkeypatch.setattr("lindep._compare.trials.perf_counter", lambda: clock[0])
    monkeypatch.setattr(GivenViews, "fold_scores", taking_a_minute)
    results = compare().results
    assert [results[name].seconds for name in ("LCDM", "Sum", "LFDM")] == [60, 60, 0]


def test_each_score_has_an_interval_and_each_model_one_row():
    comparison = compare()
    result = comparison.results["noise alone"]
    reach = stats.t.ppf(0.975, 2) * result.fold_scores.std(ddof=1) * np.sqrt(1 / 3 + 1 / 2)
    assert_allclose([result.score_low, result.score_high], result.score + reach * np.r_[-1, 1])
    assert f"[{result.score_low:.4f}, {result.score_high:.4f}]" in str(comparison)
    assert max(result.score_high for result in comparison.results.values()) <= 1
    assert "Blend" not in comparison.results


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_back_end_that_returns_all_at_once():
    with joblib.parallel_config(backend="multiprocessing"):
        assert scores(compare(n_jobs=2)) == scores(compare())


def test_progress_is_shown_unless_silenced(capsys):
    compare(cv=2)
    assert capsys.readouterr() == ("", "")
    compare(cv=2, verbose=True)
    assert "50%" in capsys.readouterr().err


def test_base_scores_are_computed_once_per_fold(monkeypatch):
    fits, fit = [], GaussianNB.fit
    monkeypatch.setattr(GaussianNB, "fit", lambda *given: fits.append(1) or fit(*given))
    compare(models=[combiners.IndependentNormal()])
    assert len(fits) == 3 * len(VIEWS) * (5 + 1)


def test_groups_stop_a_leak_through_repeated_rows():
    groups = np.tile(np.arange(60), 3)
    data, y = X[groups, 6:], Y[groups]
    options = {"views": [2, 1], "estimators": KNeighborsClassifier(1)}
    assert compare(data, y, **options).results["LCDM"].score > 0.9
    assert max(r.score for r in compare(data, y, groups=groups, **options).results.values()) < 0.55


def test_groups_reach_the_inner_folds():
    class ChecksGroups(GaussianNB):
        def fit(self, X, y):
            self.groups_ = set(X[:, 0])
            return super().fit(X, y)

        def predict_proba(self, X):
            assert self.groups_.isdisjoint(X[:, 0])
            return super().predict_proba(X)

    groups = np.arange(150) // 6
    compare(
        np.c_[groups, X], views=None, estimators=ChecksGroups(), groups=groups, cv=GroupKFold(3)
    )


@pytest.mark.parametrize(
    "views",
    [
        {view: X[:, at] for view, at in VIEWS.items()},
        {view: pd.DataFrame(X[:, at], index=range(300, 0, -2)) for view, at in VIEWS.items()},
    ],
)
def test_views_may_come_apart(plain, views):
    assert scores(compare(views, pd.Series(Y, index=range(300, 0, -2)))) == scores(plain)


def test_sparse_input_equals_dense():
    data, options = np.maximum(X, 0), {"estimators": LogisticRegression(), "cv": 2}
    assert scores(compare(sparse.coo_array(data), **options)) == scores(compare(data, **options))


def test_zero_weights_remove_rows():
    keep = np.arange(150) % 5 > 0
    assert scores(compare(sample_weight=keep)) == scores(compare(X[keep], Y[keep]))


def test_precomputed_kernels_are_cut_on_both_sides():
    kernels = {view: X[:, at] @ X[:, at].T for view, at in VIEWS.items()}
    found = scores(compare(kernels, estimators=SVC(kernel="precomputed")))
    expected = scores(compare(estimators=SVC(kernel="linear")))
    del expected["LFDM"]
    assert found == expected


def test_saved_scores_are_used_as_given():
    given = {view: softmax(X[:, at], axis=1) for view, at in VIEWS.items()}
    tensor = np.stack(list(given.values()), axis=1)
    found = scores(compare(given, estimators="precomputed"))
    hits = tensor.sum(axis=1).argmax(axis=1) == LABELS
    assert found["Sum"] == [hits[test].mean() for _, test in StratifiedKFold(3).split(X, Y)]
    assert list(scores(compare(tensor, estimators="auto")).values()) == list(found.values())


def test_absent_views_text_columns_and_time_series():
    frame = pd.DataFrame({"number": X[:, 0], "word": np.where(X[:, 4] > 0.6, "high", "low")})
    frame.loc[::4, "number"] = np.nan
    estimators = {"n": GaussianNB(), "w": make_pipeline(OneHotEncoder(), LogisticRegression())}
    views = {"n": ["number"], "w": ["word"]}
    found = compare(frame, views=views, estimators=estimators, cv=TimeSeriesSplit(2)).results
    assert "LFDM" in found
    notes = frame.assign(word=[f"note {i}" for i in range(150)])
    estimators["w"].set_params(onehotencoder__handle_unknown="ignore")
    assert "LFDM" not in compare(notes, views=views, estimators=estimators).results
    assert found["Product"].score > max(found["n alone"].score, found["w alone"].score)


def test_a_class_may_be_absent_from_a_training_fold():
    y, cv = np.r_[["w"], Y[1:]], KFold(3)
    expected = cross_val_score(LCDMClassifier(estimators=GaussianNB(), views=VIEWS), X, y, cv=cv)
    assert scores(compare(y=y, cv=cv))["LCDM"] == expected.tolist()

    tensor = softmax(np.pad(X.reshape(150, 3, 3), [(0, 0), (0, 0), (1, 0)]), axis=2)
    hits = np.unique(y)[tensor.sum(axis=1).argmax(axis=1)] == y
    found = scores(compare(tensor, y, estimators="auto", cv=cv))["Sum"]
    assert found == hits.reshape(3, 50).mean(axis=1).tolist()


def test_any_scorer_will_do():
    y, scorer = LABELS == 0, lindep.metrics.eer_scorer()
    found = scores(compare(y=y, scoring=scorer))["LFDM"]
    assert_allclose(found, cross_val_score(LFDMClassifier(), X, y, cv=3, scoring=scorer))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y[1:]}, "y has shape"),
        ({"groups": [1, 2]}, "groups has shape"),
        ({"cv": []}, "holds out no rows"),
        ({"scoring": "luck"}, "luck"),
        ({"scoring": []}, "a list or dict of them"),
        ({"scoring": lambda *_: {"a": 1}}, "one number"),
        ({"scoring": lambda *_: np.nan}, "scored nan"),
        ({"models": ["svm"]}, "must hold classifiers"),
        ({"models": {"Sum": SVC()}}, "Two methods are named 'Sum'"),
        ({"models": {"mine": SVC(C=-1)}}, "'mine' failed"),
        ({"estimators": SVC(kernel="precomputed")}, "square"),
        ({"X": X.reshape(150, 3, 3)}, "do not apply"),
        ({"X": X[:, :8].reshape(150, 2, 4), "estimators": "auto"}, "4 columns, but needs 3"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        compare(**change)


def test_several_metrics_and_the_predictions_equal_scikit_learns():
    metrics, model = ["neg_log_loss", "accuracy", "roc_auc_ovr"], LogisticRegression()
    result = compare(scoring=metrics, models={"lr": model})
    expected = cross_validate(model, X, Y, cv=3, scoring=metrics)
    for metric in metrics:
        assert_allclose(result.by(metric).results["lr"].fold_scores, expected[f"test_{metric}"])
        assert metric in repr(result)
    assert result.to_frame().loc["lr", "accuracy"] == expected["test_accuracy"].mean()
    assert_array_equal(result.predictions["lr"], cross_val_predict(model, X, Y, cv=3))
    probabilities = cross_val_predict(model, X, Y, cv=3, method="predict_proba")
    assert_allclose(result.probabilities["lr"], probabilities)


def test_predictions_of_rows_held_out_twice_or_never():
    folds = [(np.arange(60), np.arange(90, 130)), (np.arange(30, 90), np.arange(110, 140)[::-1])]
    result = compare(cv=folds, models={"nb": GaussianNB(), "svc": SVC()})
    first, second = (GaussianNB().fit(X[rows], Y[rows]).predict_proba(X) for rows, _ in folds)
    assert_array_equal(result.rows, np.arange(90, 140))
    assert_array_equal(result.y, Y[90:140])
    expected = np.vstack([first[90:110], (first + second)[110:130] / 2, second[130:140]])
    assert_allclose(result.probabilities["nb"], expected)
    assert set(result.predictions) - set(result.probabilities) == {"svc"}


def test_callable_scorers_get_the_weights_as_given_or_none():
    scoring = {
        "total": lambda model, X, y, sample_weight: sample_weight.sum(),
        "plain": lambda model, X, y: len(y),
        "made": make_scorer(lambda y, predicted: len(y)),
    }
    with pytest.warns(UserWarning, match=r"\['made', 'plain'\] take no sample_weight"):
        result = compare(scoring=scoring, sample_weight=np.where(LABELS, 10, 40))
    assert [result.by_metric[name]["Sum"].score for name in scoring] == [1000, 50, 50]


def test_outputs_of_any_kind_are_compared():
    logits = X[:, :3]
    outputs = {
        "logits": logits,
        "probabilities": softmax(X[:, 3:6], axis=1),
        "votes": np.where(np.arange(150) % 7, Y, "x"),
    }
    result = compare(outputs, estimators="precomputed", scoring="neg_log_loss")
    for name, sources in ("Blend", outputs), ("logits alone", {"logits": logits}):
        for score, (train, test) in zip(
            scores(result)[name], StratifiedKFold(3).split(X, Y), strict=True
        ):
            seen, unseen = ({k: x[rows] for k, x in sources.items()} for rows in (train, test))
            found = combiners.Blend().fit(seen, Y[train]).predict_proba(unseen)
            assert score == pytest.approx(-log_loss(Y[test], found), rel=0.02)


def test_a_model_without_views_gets_an_indicator_for_each_level():
    words = pd.DataFrame({"word": np.array(["b", "a", "c"])[X[:, :3].argmax(axis=1)]})
    views, model = {"words": words, "numbers": X[:, 3:]}, LogisticRegression()
    found = compare(views, estimators="auto", models={"lr": model}).probabilities["lr"]
    matrix = np.column_stack([X[:, 3:], pd.get_dummies(words)])
    assert_allclose(found, cross_val_predict(model, matrix, Y, cv=3, method="predict_proba"))


@pytest.mark.parametrize(
    ("model", "gap", "is_sparse"),
    [
        (LogisticRegression(), 0, True),
        (GaussianNB(), 0, False),
        (DecisionTreeClassifier(), np.nan, False),
    ],
)
def test_many_levels_are_sparse_for_a_model_that_takes_that(model, gap, is_sparse):
    rows, codes = np.arange(1200), np.r_[-1, 1:600, 0:600]
    shops = pd.Categorical.from_codes(codes, [f"{i:03}" for i in range(600)])
    table = pd.DataFrame({"x": np.r_[gap, 1:1200], "shop": shops})
    found = GivenViews({"all": table}, None, ViewScores()).inputs(model, rows[:9], rows)
    assert sparse.issparse(found) == is_sparse
    assert_allclose(found.toarray() if is_sparse else found, pd.get_dummies(table, dtype=float)[:9])


def test_an_lcdm_among_the_models_is_not_misled_by_the_members_priors():
    y = (np.arange(1000) % 5 == 0).astype(int)
    X = np.random.default_rng(0).normal(0.7 * y[:, None], size=(1000, 4))
    options = {"scoring": "neg_log_loss", "models": {"plain": combiners.LCDM()}, "verbose": False}
    results = lindep.compare(X, y, views=[2, 2], **options).results
    assert results["plain"].score == pytest.approx(results["LCDM"].score, rel=0.05)
