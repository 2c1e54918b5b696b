"""The plan says what a fit did, and goes wherever the model does."""

import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import lindep
from lindep import LCDMClassifier, LFDMClassifier
from lindep.combiners import LCDM, Blend

rng, y = np.random.default_rng(0), np.arange(120) % 2
WORDS = rng.poisson(0.04 * rng.lognormal(0, 0.7, (2, 400))[y]) * (np.arange(400) >= 50)
VIEWS = {
    "clinic": pd.DataFrame({"age": rng.normal(y), "ward": rng.choice(["a", "b"], 120), "unit": 1}),
    "notes\tà la main": sparse.csr_array(WORDS),
}


def sections(model):
    """The lines under each heading, joined."""
    parts = str(model.plan_).replace("\n  ", " | ").split("\n")
    return dict(part.partition(" | ")[::2] for part in parts)


def test_the_default_model_says_how_it_read_each_view():
    model = LCDMClassifier(max_features=None).fit(VIEWS, y)
    plan, n_empty = sections(model), np.sum(~WORDS.any(axis=0))
    clinic, notes = plan["View 'clinic'"], plan["View 'notes à la main'"]
    assert "Read as a table" in clinic
    assert "It has 1 constant column." in clinic
    assert f"Kept {400 - n_empty} of 400 columns. | Dropped {n_empty}: empty" in notes
    assert "Read as words" in notes
    assert model.plan_.count("Member ") == len(model.source_names_)
    weight = model.source_weights_["clinic: Cauchy kernel"]
    assert f"Cauchy kernel, with {f'weight {weight:.3f}' if weight else 'no weight'}" in clinic


def test_lfdm_names_each_views_recipe():
    plan = sections(LFDMClassifier(max_features=None).fit(VIEWS, y))
    assert "The tall recipe" in plan["View 'clinic'"]
    assert "The sparse recipe" in plan["View 'notes à la main'"]
    wide = np.random.default_rng(1).normal(0.3 * y[:30, None], size=(30, 200))
    assert "The wide recipe" in LFDMClassifier().fit(wide, y[:30]).plan_
    assert "The paper's recipe" in LFDMClassifier(shrinkage=0).fit(wide, y[:30]).plan_


@pytest.mark.parametrize("Classifier", [LCDMClassifier, LFDMClassifier])
def test_it_counts_the_noise_that_was_dropped_and_the_related_rows(Classifier):
    X = np.random.default_rng(1).normal(np.outer(y, np.arange(900) < 5), size=(120, 900))
    model = Classifier().fit(np.r_[X, X[:30]], np.r_[y, y[:30]])
    assert f"Dropped {900 - model.get_support().sum()}: their noise" in model.plan_
    assert "150 rows" in model.plan_
    assert "120 independent sets" in model.plan_


def test_a_blend_says_how_it_read_each_source():
    match = 50 + 9 * np.random.default_rng(1).normal(2 * y)
    plan = sections(Blend().fit({"match": match, "coin": np.arange(120) // 2 % 2}, y))
    assert "Read as scores" in plan["Source 'match'"]
    assert "Read as labels" in plan["Source 'coin'"]
    assert "No weight" in plan["Source 'coin'"]
    assert "linear link" in LCDM().fit(np.eye(2)[y][:, None], y).plan_


def test_your_own_members_are_listed():
    model = LCDMClassifier(estimators=GaussianNB()).fit({"a": VIEWS["clinic"][["age"]]}, y)
    assert "Member GaussianNB, with weight" in sections(model)["View 'a'"]


def test_it_is_saved_and_shows_as_it_prints(tmp_path):
    model = LFDMClassifier().fit(VIEWS, y)
    lindep.save(model, tmp_path / "model")
    assert lindep.load(tmp_path / "model").plan_ == model.plan_ == repr(model.plan_)
    assert pickle.loads(pickle.dumps(model)).plan_ == model.plan_
    old = lindep.load(Path(__file__).parents[2] / "data" / "version3" / "pool.lindep")
    assert "no plan" in old.plan_


@pytest.mark.parametrize("Classifier", [LCDMClassifier, LFDMClassifier])
def test_empty_columns_cost_nothing_and_change_nothing(Classifier):
    narrow = sparse.csr_array(WORDS)
    parts = narrow.data, narrow.indices * 5_000_000, narrow.indptr
    wide = sparse.csr_array(parts, (120, 2**31 - 1))
    tracemalloc.start()
    try:
        found = Classifier().fit(wide, y).predict_proba(wide)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(found, Classifier().fit(narrow, y).predict_proba(narrow))
