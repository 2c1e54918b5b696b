"""The default model on columns as they come. Each is judged against the same table, made clean."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import lindep
from lindep import LCDMClassifier, LFDMClassifier

N = 400  # training rows


def table(n_columns, gap, n=N + 1000, n_useful=3):
    rng, y = np.random.default_rng(1), np.arange(n) % 2
    X = rng.normal(size=(n, n_columns))
    X[:, :n_useful] += gap * y[:, None]
    return X, y, rng


def accuracy(X, y, model=None):
    return (LCDMClassifier() if model is None else model).fit(X[:N], y[:N]).score(X[N:], y[N:])


def test_thousands_of_levels_help_if_they_tell_and_cost_nothing_if_not(tmp_path):
    rng = np.random.default_rng(0)
    host = rng.zipf(1.2, 4000) % 3000
    X = pd.DataFrame(rng.normal(size=(4000, 4))).add_prefix("x")
    y = X.x0 + 2 * rng.normal(size=3000)[host] > 0

    def auc_and_size(levels):
        frame = X.assign(host=pd.Categorical(levels))
        model = LCDMClassifier().fit(frame[:1500], y[:1500])
        lindep.save(model, tmp_path / "model")
        scores = model.decision_function(frame[1500:])
        return roc_auc_score(y[1500:], scores), (tmp_path / "model").stat().st_size

    few, useful, noise = map(
        auc_and_size, (rng.integers(3, size=4000), host, rng.permutation(host))
    )
    assert useful[0] > few[0] + 0.1
    assert noise[0] > few[0] - 0.015
    assert max(useful[1], noise[1]) < 2 * few[1]


def test_a_gap_tells_of_the_class_but_an_absent_view_does_not():
    X, y, rng = table(6, 0.3)
    hidden = rng.random(len(y)) < np.where(y, 0.85, 0.15)
    X[hidden, 5] = np.nan
    assert accuracy(X, y) > 0.8
    X[hidden, 4] = np.nan
    assert accuracy(X, y, LCDMClassifier(views=[4, 2])) < 0.65


@pytest.mark.parametrize("Classifier", [LCDMClassifier, LFDMClassifier])
@pytest.mark.parametrize("origin", [pd.Timestamp("2020-01-01"), pd.Timedelta(0)])
def test_dates_and_durations_count_as_their_numbers(Classifier, origin, tmp_path):
    X, y, _ = table(2, 2.5, n_useful=1)
    frame = pd.DataFrame({"when": origin + pd.to_timedelta(30 * X[:, 0], unit="D"), "x": X[:, 1]})
    model = Classifier()
    assert accuracy(frame, y, model) == pytest.approx(accuracy(X, y, Classifier()), abs=0.005)
    lindep.save(model, tmp_path / "model")
    assert np.array_equal(lindep.load(tmp_path / "model").predict(frame), model.predict(frame))


def test_sparse_amounts_keep_their_size():
    X, y, rng = table(60, 1.5, n_useful=60)
    amounts = np.exp(0.7 * X) * (rng.random(X.shape) < 0.12)
    assert accuracy(amounts, y) > accuracy(amounts, y, LogisticRegression())


@pytest.mark.parametrize("code", [-999, 1e6])
def test_a_code_in_a_twentieth_of_the_cells(code):
    X, y, rng = table(12, 1.4)
    assert accuracy(np.where(rng.random(X.shape) < 0.05, code, X), y) > accuracy(X, y) - 0.03


def test_columns_that_few_rows_have():
    X, y, _ = table(40, 1.2)
    alone = accuracy(X[:, :3], y)
    X[24:N, 3:] = np.nan
    assert accuracy(X, y) > alone - 0.05


def test_many_views_of_two_columns():
    X, y, _ = table(200, 0.25, n_useful=200)
    assert accuracy(X, y, LCDMClassifier(views=[2] * 100)) > accuracy(X, y) - 0.02


def test_rare_positives_are_calibrated():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24_000, 6))
    y = rng.random(len(X)) < expit(1.4 * X[:, 0] + np.abs(X[:, 1]) - 5.9)
    p = LCDMClassifier().fit(X[:4000], y[:4000]).predict_proba(X[4000:])[:, 1]
    slope = LogisticRegression(C=1e6).fit(logit(p)[:, None], y[4000:]).coef_.item()
    assert 0.85 < slope < 1.2
    assert p.mean() == pytest.approx(y[4000:].mean(), rel=0.25)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("Classifier", [LCDMClassifier, LFDMClassifier])
def test_a_cohort_on_another_scale_names_its_view(Classifier):
    X, y, _ = table(20, 1)
    views = {"same": X[:, :10], "logged": X[:, 10:] + 8}
    model = Classifier().fit({name: x[:N] for name, x in views.items()}, y[:N])
    model.predict(views)
    with pytest.warns(UserWarning, match="views 'logged' lie mostly outside"):
        model.predict(views | {"logged": np.exp(views["logged"])})


@pytest.mark.parametrize("form", ["number", "tick box", "word", "code"])
def test_a_gap_tells_of_the_class_in_a_small_table(form, tmp_path):
    X, y, rng = table(25, 0.25, n=1120)
    is_gap = rng.random(1120) < np.where(y, 0.9, 0.1)
    present = {"tick box": 1.0, "word": "yes"}.get(form, X[:, 7])
    column = pd.Series(present, range(1120)).mask(is_gap, -999 if form == "code" else None)
    frame = pd.DataFrame(X).add_prefix("x").assign(x7=column)
    model = LCDMClassifier().fit(frame[:120], y[:120])
    assert model.score(frame[120:], y[120:]) > 0.85
    assert model.feature_importances_.argmax() == 7
    terms = model.explain(frame[is_gap][:20], columns=True).by_feature
    assert (terms[..., 1] - terms[..., 0]).mean(axis=0).argmax() == 7
    lindep.save(model, tmp_path / "model")
    assert (
        lindep.load(tmp_path / "model").predict_proba(frame) == model.predict_proba(frame)
    ).all()


@pytest.mark.parametrize(("code", "share"), [(-999, 0.15), (9999, 0.3)])
def test_a_frequent_code_does_not_squeeze_the_other_values(code, share):
    X, y, rng = table(30, 1.25)
    coded = np.where(rng.random(X.shape) < share, code, X)
    assert accuracy(coded, y) > accuracy(coded, y, ExtraTreesClassifier(random_state=0))


def test_a_repeated_extreme_is_a_value_like_any_other():
    """A dose of 100 is toxic, and so are its neighbours. A missing dose is not known to be."""
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = np.c_[np.where(y, 100, rng.uniform(0, 10, 200)), rng.normal(size=(200, 3))]
    doses = np.c_[[5, 99, 100, 101, np.nan], np.zeros((5, 3))]
    low, *high, missing = LCDMClassifier().fit(X, y).predict_proba(doses)[:, 1]
    assert low < 0.1 < 0.9 < min(high)
    assert missing < 0.8


def test_a_cap_that_tells_a_little_in_many_columns_is_not_erased():
    rng, y = np.random.default_rng(0), np.arange(1200) % 2
    rates = 0.3 + 0.06 * np.outer(2 * y - 1, [-1, 1] * 40)
    X = np.where(rng.random(rates.shape) < rates, 1000, rng.uniform(0, 100, rates.shape))
    assert LCDMClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.78


def test_gaps_that_tell_only_of_the_subject_give_no_confidence():
    losses = []
    for seed in range(3):
        rng, subjects = np.random.default_rng(seed), np.arange(1400) // 20
        X = np.where((rng.random((70, 40)) < 0.3)[subjects], np.nan, rng.normal(size=(1400, 40)))
        model = LCDMClassifier().fit(X[:N], subjects[:N] % 2, groups=subjects[:N])
        losses.append(log_loss(subjects[N:] % 2, model.predict_proba(X[N:])))
    assert np.mean(losses) < 0.75


def test_many_categories_of_noise_give_no_confidence():
    rng, y = np.random.default_rng(0), np.arange(1100) % 10 == 0
    X = pd.DataFrame(rng.zipf(1.5, (1100, 500)) % 20).add_prefix("c").astype("category")
    loss = log_loss(y[100:], LCDMClassifier().fit(X[:100], y[:100]).predict_proba(X[100:]))
    assert loss < log_loss(y, np.full(1100, 0.1)) + 0.05


def test_sparse_amounts_tell_by_their_size_where_the_totals_do_not():
    rng, y = np.random.default_rng(0), np.arange(N + 600) % 2
    sizes = rng.lognormal(np.outer(2 * y - 1, [-1, 1] * 15), 0.4)
    assert accuracy((rng.random(sizes.shape) < 0.06) * sizes, y) > 0.8


@pytest.mark.parametrize("Classifier", [LCDMClassifier, LFDMClassifier])
def test_other_scales_are_noticed_in_a_few_columns_and_beside_codes(Classifier):
    X, y, rng = table(20, 1)
    coded = np.where(rng.random(X.shape) < 0.45, -999, X + 10)
    model = Classifier().fit(coded[:N], y[:N])
    with warnings.catch_warnings(action="error"):
        model.predict(coded[N:])
    for batch in X, (X + 10) * np.repeat([1000, 1], [4, 16]):
        with pytest.warns(UserWarning, match="training range"):
            model.predict(batch)
