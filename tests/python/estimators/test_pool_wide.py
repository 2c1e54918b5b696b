"""The default model on words, on words beside a table, and on very many numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold

import lindep
from lindep import LCDMClassifier, LFDMClassifier, ViewScores
from planted import planted


def posts(n_rows, seed=0, width=3000, lift=2.5):
    """Counts under Zipf's law, in which each class favours every third word."""
    y = np.arange(n_rows) % 3
    rates = 3 / (5 + np.arange(width)) * np.where(np.arange(width) % 3 == y[:, None], lift, 1)
    return sparse.csr_array(np.random.default_rng(seed).poisson(rates).astype(float)), y


def held_out_votes(X, y, groups=None, **options):
    scores = ViewScores(max_features=None, **options)
    held_out = scores.fit_transform(X, y, groups=groups).reshape(len(y), -1, 3)
    (votes,) = (m for m, name in enumerate(scores.source_names_) if "votes" in name)
    return held_out[:, votes]


def test_words_get_votes_and_are_read_at_least_as_well_as_by_lfdm():
    (X, y), test = posts(150, lift=1.8), posts(1500, 1, lift=1.8)
    model = LCDMClassifier().fit(X, y)
    assert any("votes" in name for name in model.source_names_)
    assert model.score(*test) > LFDMClassifier().fit(X, y).score(*test) - 0.02


@pytest.mark.parametrize("cv", [None, KFold(4)], ids=["groups", "folds"])
def test_the_votes_held_out_scores_learn_nothing_from_a_rows_relatives(cv):
    groups = np.arange(600) // 3
    X = posts(200, lift=1)[0][groups] + posts(600, 1, lift=1)[0]
    y = groups % 3
    options = {"groups": groups} if cv is None else {"cv": cv}
    assert np.mean(held_out_votes(X, y, **options).argmax(axis=1) == y) < 0.45
    assert np.mean(held_out_votes(X, y).argmax(axis=1) == y) > 0.7


def test_words_are_explained_saved_and_the_same_in_any_storage(tmp_path):
    (X, y), new = posts(120, width=600), posts(30, 1, width=600)[0]
    model = LCDMClassifier().fit(X, y)
    expected = model.decision_function(new)
    terms = model.explain(new, columns=True)
    for each in terms.by_view, terms.by_feature:
        assert_allclose(each.sum(axis=1) + model.intercept_, expected, atol=1e-6)
    assert_allclose(model.decision_function(new.toarray()), expected, atol=1e-9)
    assert_allclose(
        LCDMClassifier().fit(X.toarray(), y).decision_function(new), expected, atol=1e-6
    )
    lindep.save(model, tmp_path / "model")
    assert_array_equal(lindep.load(tmp_path / "model").decision_function(new), expected)


@pytest.mark.parametrize("useful", ["words", "table"])
def test_words_and_a_table_in_one_matrix_do_as_well_as_apart(useful):
    def draw(n_rows, seed):
        words, y = posts(n_rows, seed, lift=2.5 if useful == "words" else 1)
        signal = 2.5 * (useful == "table") * np.eye(3, 5)[y]
        table = 50 + 20 * np.random.default_rng(seed).normal(signal)
        return {"words": words, "table": table}, sparse.hstack([words, table], "csr"), y

    (views, X, y), (new_views, new, y_new) = draw(240, 0), draw(900, 1)
    apart = LCDMClassifier().fit(views, y).score(new_views, y_new)
    assert LCDMClassifier().fit(X, y).score(new, y_new) > max(apart - 0.03, 0.8)


def test_a_search_takes_words_beside_categories():
    words, y = posts(90, lift=1)
    table = pd.DataFrame({"site": np.array(["east", "north", "west"])[y]})
    X, views = lindep.stack_views({"words": words, "table": table})
    search = GridSearchCV(LCDMClassifier(views=views), {"max_features": [None, "auto"]}, cv=2)
    assert search.fit(X, y).best_score_ > 0.95
    assert search.score({"words": words, "table": table}, y) > 0.95


def test_free_text_is_refused_even_if_it_repeats():
    notes = [f"The parcel number {i % 60} came late, and its box was torn." for i in range(90)]
    with pytest.raises(ValueError, match="free text"):
        LCDMClassifier().fit(pd.DataFrame({"note": notes}), np.arange(90) % 3)


def test_a_few_strong_columns_are_not_lost_among_many_weak_ones():
    def draw(n_rows, seed):
        X, y, _ = planted(n_rows, 6000, 2, n_informative=3, effect=2.2, seed=seed)
        return X + 0.03 * y[:, None] * np.resize([-1, 1], 6000), y

    (X, y), test = draw(120, 0), draw(600, 1)
    model = LCDMClassifier(max_features=None).fit(X, y)
    assert "strongest columns" in str(model.plan_)
    assert model.score(*test) > max(LogisticRegression().fit(X, y).score(*test) + 0.1, 0.9)


def test_a_cut_keeps_columns_that_cancel_a_rows_depth():
    def draw(n_rows, seed):
        X, y, _ = planted(n_rows, 2000, 2, n_informative=0, seed=seed)
        X[:, :4] += 3 * y[:, None]
        X[:, :30] += 3 * np.random.default_rng(seed + 10).normal(size=(n_rows, 1))
        return X, y

    model = LCDMClassifier().fit(*draw(400, 0))
    assert model.get_support().sum() < 200
    assert model.score(*draw(600, 1)) > 0.95


def test_rare_words_that_decide_together_are_not_cut():
    (X, y), test = posts(90, width=8000, lift=2), posts(900, 1, width=8000, lift=2)
    uncut = LCDMClassifier(max_features=None).fit(X, y)
    assert LCDMClassifier().fit(X, y).score(*test) > uncut.score(*test) - 0.01
