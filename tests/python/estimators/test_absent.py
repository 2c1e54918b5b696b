"""Rows that lack some sources, against models that were fitted to the others alone."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import lindep
from lindep import LCDMClassifier, LFDMClassifier
from lindep.combiners import Blend

both = pytest.mark.parametrize("Classifier", [LCDMClassifier, LFDMClassifier])
VERSION3 = Path(__file__).parents[2] / "data" / "version3"


def measurements(seed, n_rows=1400):
    """Three views of one signal. Each is a rougher copy of the last, or measures it anew."""
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(2, 6)
    y = np.arange(n_rows) % n_classes
    last = truth = 2.2 * np.eye(n_classes)[y]
    views = {}
    for name in "abc":
        is_copy = name != "a" and rng.random() < 0.6
        last = views[name] = rng.normal(last if is_copy else truth, 0.5 if is_copy else 1)
    return views, y


def against_refits(make, views, y, n_train=400):
    """For each subset of the views, the gain in accuracy over a refit, and the ratio of losses."""
    model = make().fit({name: x[:n_train] for name, x in views.items()}, y[:n_train])
    results = []
    for some in [*combinations(views, 1), *combinations(views, 2)]:
        refit = make().fit({name: views[name][:n_train] for name in some}, y[:n_train])
        given = {name: views[name][n_train:] for name in some}
        gaps = {name: np.full_like(x[n_train:], np.nan) for name, x in views.items()}
        ours, theirs = model.predict_proba(gaps | given), refit.predict_proba(given)
        right = [np.mean(p.argmax(axis=1) == y[n_train:]) for p in (ours, theirs)]
        losses = [log_loss(y[n_train:], p) for p in (ours, theirs)]
        results.append([right[0] - right[1], losses[0] / losses[1]])
    return np.transpose(results)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "make",
    [LCDMClassifier, LFDMClassifier, lambda: LCDMClassifier(estimators=LogisticRegression())],
    ids=["default", "LFDM", "own"],
)
def test_any_subset_of_the_views_is_about_as_good_as_a_refit(make, seed):
    gains, losses = against_refits(make, *measurements(seed))
    assert gains.mean() > -0.02
    assert gains.min() > -0.05
    assert losses.max() < 1.3


@pytest.mark.parametrize("seed", range(8))
def test_any_subset_of_a_blends_sources_is_about_as_good_as_a_refit(seed):
    views, y = measurements(seed)
    gains, losses = against_refits(Blend, {k: softmax(2 * x, 1) for k, x in views.items()}, y)
    assert gains.min() > -0.02
    assert losses.max() < 1.2


def test_a_negative_weight_goes_with_the_source_that_it_cancels():
    rng, y = np.random.default_rng(0), np.arange(2000) % 3
    error = rng.normal(size=(2000, 3))
    sources = {
        "strong": 3 * np.eye(3)[y] + error,
        "weak": rng.normal(2 * np.eye(3)[y] + 1.2 * error, 0.1),
    }
    blend = Blend(kind="logits").fit(sources, y)
    assert blend.source_weights_["weak"] < 0
    alone = np.mean(sources["weak"].argmax(axis=1) == y)
    assert blend.score(sources | {"strong": error * np.nan}, y) > alone - 0.02


@both
@pytest.mark.parametrize("seed", range(3))
def test_rough_columns_of_one_table_stand_in_for_exact_ones(Classifier, seed):
    rng, y = np.random.default_rng(seed), np.arange(1600) % 3
    exact = rng.normal(2.5 * np.eye(3)[y])
    X = np.c_[exact, rng.normal(exact, 0.7)]
    model, refit = Classifier().fit(X[:800], y[:800]), Classifier().fit(X[:800, 3:], y[:800])
    X[:, :3] = np.nan
    assert model.score(X[800:], y[800:]) > refit.score(X[800:, 3:], y[800:]) - 0.04


@pytest.mark.parametrize("Model", [LCDMClassifier, LFDMClassifier, Blend])
def test_a_row_with_gaps_is_explained_saved_and_alone_as_in_a_batch(Model, tmp_path):
    views, y = measurements(3, 300)
    model = Model().fit(views, y)
    whole = model.predict_proba(views)
    views["a"][::2] = views["b"][::4, 0] = np.nan
    found = model.predict_proba(views)
    assert_array_equal(found[1::2], whole[1::2])
    assert_allclose(model.predict_proba({k: x[4:5] for k, x in views.items()}), found[4:5])
    scores = model.explain(views).by_view.sum(axis=1) + model.intercept_
    assert_allclose(softmax(scores / model.temperature_, axis=1), found, atol=1e-5)
    lindep.save(model, tmp_path / "model")
    assert_array_equal(lindep.load(tmp_path / "model").predict_proba(views), found)


def test_an_absent_sparse_view_is_not_a_row_without_words():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    words = sparse.csr_array(rng.poisson(0.05 * y[:, None], (600, 300)))
    size = rng.normal(2.0 * y)[:, None]
    model = LCDMClassifier().fit({"words": words, "size": size}, y)
    assert model.score({"words": None, "size": size}, y) > 0.8
    assert model.score({"words": 0 * words, "size": size}, y) < 0.6


def test_an_old_model_warns_where_it_cannot_make_up_for_gaps():
    rows = np.loadtxt(VERSION3 / "blend.rows.txt")
    sources = np.hsplit(rows[~np.isnan(rows).any(axis=1)], 4)
    model = lindep.load(VERSION3 / "blend.lindep")
    weakest = np.argmin([*model.source_weights_.values()])
    with pytest.warns(UserWarning, match="before release 0.4.0"):
        model.predict([x if m == weakest else x * np.nan for m, x in enumerate(sources)])


@both
def test_a_batch_that_shrank_inside_the_training_range_is_noticed(Classifier):
    digit = lindep.datasets.load_digit_views()
    pixels = digit.data[:, digit.views["pix"]]
    model = Classifier().fit(pixels[::10], digit.target[::10])
    with pytest.warns(UserWarning, match="far smaller"):
        model.predict(pixels[5::10] / 6)


def test_a_failure_code_among_probabilities_is_not_read_in_silence():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    clean = {name: expit(rng.normal(2 * y - 1)) for name in "ab"}
    coded = clean | {"b": np.where(np.arange(400) % 9, clean["b"], -1)}
    with pytest.warns(UserWarning, match="'b' lies between 0 and 1 but for the value -1"):
        Blend().fit(coded, y)
    with pytest.raises(ValueError, match="'b'"):
        Blend().fit(clean, y).predict(coded)


@both
def test_a_file_holds_no_level_of_a_dropped_column_or_of_a_row_without_weight(Classifier, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    table = pd.DataFrame(rng.normal(size=(120, 40))).add_prefix("gene")
    table["site"] = ["withdrawn", *np.array(["north", "south"])[y[1:]]]
    table["name"] = pd.Categorical([f"Smith {i}" for i in range(120)])
    model = Classifier(max_features=1).fit(table, y, sample_weight=np.arange(120) > 0)
    lindep.save(model, tmp_path / "model")
    saved = (tmp_path / "model").read_bytes()
    assert [word in saved for word in (b"north", b"withdrawn", b"Smith")] == [True, False, False]
    assert lindep.load(tmp_path / "model").score(table[1:], y[1:]) == 1


@both
@pytest.mark.parametrize("strong", ["words", "table"])
def test_words_and_a_table_stand_in_for_each_other(Classifier, strong):
    rng, y = np.random.default_rng(0), np.arange(1200) % 3
    lifts = {"words": 0.04, "table": 1.0} | {strong: 0.4 if strong == "words" else 6.0}
    views = {
        "words": sparse.csr_array(rng.poisson(0.04 + lifts["words"] * np.eye(3)[y].repeat(90, 1))),
        "table": rng.normal(lifts["table"] * np.eye(3)[y]),
    }
    train, test = ({k: x[rows] for k, x in views.items()} for rows in np.s_[:300, 300:])
    (weak,) = views.keys() - {strong}
    found = Classifier(max_features=None).fit(train, y[:300]).predict_proba(test | {strong: None})
    refit = Classifier().fit(train[weak], y[:300]).predict_proba(test[weak])
    assert np.mean(found.argmax(1) == y[300:]) > np.mean(refit.argmax(1) == y[300:]) - 0.05
    assert log_loss(y[300:], found) < 1.3 * log_loss(y[300:], refit)


def test_lfdms_terms_add_up_where_words_or_cells_are_absent():
    rng, y = np.random.default_rng(0), np.arange(240) % 4 % 3
    words = rng.poisson(0.04 + 0.1 * np.eye(3)[y].repeat(50, axis=1))
    X = np.c_[words, rng.normal(np.eye(3)[y])]
    model = LFDMClassifier(views=[150, 3]).fit(X, y)
    X[::3, :150] = X[::4, 150:152] = X[::5, 152] = np.nan
    explanation = model.explain(X)
    for terms in explanation.by_view, explanation.by_feature:
        assert_allclose(terms.sum(axis=1) + model.intercept_, model.decision_function(X), atol=1e-5)
    assert_allclose(explanation.by_view[::3, 0], 0)
