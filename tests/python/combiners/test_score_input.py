"""Scores as people save them: named columns, rounding, gaps, and one column for two classes."""

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from lindep import combiners
from lindep.combiners import LCDM, Sum

ON_PROBABILITIES = [name for name in combiners.__all__ if name != "Blend"]
WORDS = np.array(["cat", "cow", "hen"])

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def informative(n_classes, n_sources=3, n=90):
    y = np.arange(n) % n_classes
    logits = np.random.default_rng(0).normal(size=(n, n_sources, n_classes))
    return softmax(logits + 3 * np.eye(n_classes)[y, None], axis=2), y


P, y = informative(3)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (WORDS, ["p_cat", "p_cow", "p_hen"]),
        (WORDS, ["P(Cat)", "P(Cow)", "P(Hen)"]),
        ([1, 2, 11], [1.0, 2.0, 11.0]),
        ([1.0, 2.0, 11.0], ["class 1", "class 2", "class 11"]),
    ],
)
def test_columns_named_after_classes_are_matched(labels, names):
    a, b = (pd.DataFrame(P[:, k], columns=names) for k in range(2))
    c = pl.DataFrame(P[:, 2], schema=list(map(str, names)))
    sources = {"a": a.iloc[:, [1, 2, 0]], "b": b.iloc[:, ::-1], "c": c[:, [0, 2, 1]]}
    assert_allclose(Sum().fit(sources, np.array(labels)[y]).predict_proba(sources), P.mean(axis=1))


@pytest.mark.parametrize(
    ("first", "second"),
    [("uvw", "wvu"), ([0, 1, 2], [2, 1, 0]), ("uvw", ["p_cow", "p_cat", "p_fox"])],
)
def test_names_that_contradict_the_order_are_refused(first, second):
    sources = [pd.DataFrame(P[:, 0], columns=list(names)) for names in (first, second)]
    with pytest.raises(ValueError, match="Name the columns after the classes"):
        Sum().fit(sources, WORDS[y])


def test_columns_that_count_from_zero_keep_their_places():
    sources = [pd.DataFrame(P[:, 0], columns=["0", "1", "2"])]
    assert_allclose(Sum().fit(sources, y + 1).predict_proba(sources), P[:, 0])


def test_a_source_far_below_chance_is_named():
    with pytest.warns(UserWarning, match=r"\['b'\] are far below chance"):
        Sum().fit({"a": P[:, 0], "b": np.roll(P[:, 1], 1, axis=1)}, y)


def test_votes_at_chance_are_not_called_wrong():
    votes = np.eye(3)[np.random.default_rng(0).integers(3, size=(90, 500))]
    assert_allclose(Sum().fit(votes, y).predict_proba(votes), votes.mean(axis=1))


@pytest.mark.parametrize(
    "rounded",
    [
        lambda p: p.round(2),
        lambda p: p.round(3).astype(np.float32),
        lambda p: p.astype(np.float16),
        lambda p: p.astype(ml_dtypes.bfloat16),
        lambda p: p.astype(ml_dtypes.bfloat16).astype(np.float32),
    ],
)
def test_rounded_probabilities_are_probabilities(rounded):
    exact, labels = informative(30)
    given = rounded(exact)
    before = given.copy()
    assert_allclose(Sum().fit(given, labels).predict_proba(given), exact.mean(axis=1), atol=0.02)
    assert LCDM().fit(given, labels).score(given, labels) > 0.9
    assert_array_equal(given, before)


def test_rounded_scores_that_never_summed_to_one_are_refused():
    with pytest.raises(ValueError, match="sum to 1"):
        Sum().fit(np.sqrt(P).round(2), y)


@pytest.mark.parametrize("name", ON_PROBABILITIES)
def test_a_partly_missing_row_is_a_missing_source(name):
    partly, wholly = P.copy(), P.copy()
    partly[::4, 0, 1] = wholly[::4, 0] = np.nan
    make = getattr(combiners, name)
    assert_array_equal(
        make().fit(partly, y).predict_proba(partly), make().fit(wholly, y).predict_proba(wholly)
    )


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        list,
        lambda p: list(p.T),
        lambda p: pd.DataFrame(p, columns=list("abc")),
        lambda p: {"a": p[:, 0], "b": pd.Series(p[:, 1]), "c": np.c_[1 - p[:, 2], p[:, 2]]},
    ],
)
def test_two_classes_need_only_the_seconds_probability(form):
    full, labels = informative(2)
    given = form(full[:, :, 1])
    expected = LCDM().fit(full, labels).predict_proba(full)
    assert_allclose(LCDM().fit(given, labels).predict_proba(given), expected, atol=1e-6)


def test_one_sources_two_columns_are_not_two_sources():
    full, labels = informative(2)
    with pytest.raises(ValueError, match=r"pass \[X\]"):
        Sum().fit(full[:, 0], labels)
