"""Samples are matched by identity, and never paired against their indexes."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

import lindep
from lindep import LFDMClassifier, combiners, join_views
from lindep._input.features import Features

IDS = [f"s{i}" for i in range(60)]
y = pd.Series(np.arange(60) % 3, IDS, name="label")
X = pd.DataFrame(np.random.default_rng(0).normal(2 * np.tile(np.eye(3), 2)[y]), IDS, list("abcdef"))
KINDS = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("how", ["outer", "inner"])
@pytest.mark.parametrize("seed", range(4))
def test_it_joins_as_pandas_does(seed, how):
    rng = np.random.default_rng(seed)
    views = {
        "u": X[["a", "b"]].sample(50, random_state=rng),
        "v": X[["c"]].sample(45, random_state=rng),
    }
    labels = y.sample(55, random_state=rng)
    joined, found = join_views(views, labels, how=how)
    expected = pd.concat(views.values(), axis=1, join=how).join(labels, how="inner")
    whole = pd.concat([*joined.values(), found], axis=1)
    pd.testing.assert_frame_equal(whole.sort_index(), expected.sort_index())
    assert joined.ids == list(found.index)


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("second", KINDS)
def test_any_kinds_of_table_join_on_a_column(first, second):
    views = {
        "u": first({"id": ["007", "7b"], "x": [1, 2], "flag": [True, False]}),
        "v": second({"site": ["p", "q"], "id": ["9", "007"]}),
        "w": None,
    }
    joined, labels = join_views(views, second({"id": ["9", "7b", "007"], "y": list("cba")}), "id")
    assert (joined.ids, list(labels), joined["w"]) == (["007", "7b", "9"], list("abc"), None)
    assert [type(joined[name]) for name in "uv"] == [type(views[name]) for name in "uv"]
    del joined["w"]
    matrix = Features.of(joined).with_levels().matrix()
    assert_array_equal(matrix, [[1, 1, 1], [2, 0, np.nan], [np.nan, np.nan, 0]])


def test_row_numbers_are_ids_only_beside_selections_of_those_rows():
    whole = X.reset_index(drop=True)
    joined = join_views({"u": whole, "v": whole[:9:-1]})
    assert_array_equal(joined["v"], whole.where(whole.index.to_series() > 9, axis=0))
    for other in whole[:50], whole.set_axis(range(1, 61)):
        with pytest.raises(ValueError, match="no index of IDs"):
            join_views({"u": whole, "v": other})


def test_what_is_left_out_is_counted():
    labels = dict(y[2:]) | {"s2": None, "other": 1}
    with pytest.warns(UserWarning, match="Left out") as caught:
        views, found = join_views({"u": X}, labels)
    assert [str(warning.message) for warning in caught] == [
        "Left out 3 of 60 samples for lack of a label: 's0', 's1', 's2'.",
        "Left out 1 of 58 labels whose sample is in no view: 'other'.",
    ]
    assert_array_equal(found, y[3:])
    assert views["u"].equals(X[3:])


def test_ids_that_nearly_match_are_announced():
    with pytest.warns(UserWarning, match=r"spelt differently.*'s1', 'S1 '"):
        assert len(join_views({"u": X, "v": X.rename({"s1": "S1 "})}).ids) == 61


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"u": X.rename({"s1": "s0"})},), "view 'u': it repeats the IDs 's0'"),
        (({"u": X}, y.rename({"s1": "s0"})), "y: it repeats the IDs 's0'"),
        (({"u": X.rename({"s1": None})},), "rows 1 have no ID"),
        (({"u": X[:30], "v": X[30:]},), "view 'u', with 's0'.*view 'v', with 's30'"),
        (({"u": X, "v": X, "w": X.add_prefix("x", axis=0)},), "view 'w', with 'xs0'"),
        (({"u": X}, {1: "a"}), "no ID in common.*the labels, with 1"),
        (({"u": X.reset_index()},), "no index of IDs"),
        (({"u": pl.DataFrame({"x": [1]})}, None, "id"), "no column 'id'"),
        (({"u": X.to_numpy()},), "no pandas, polars or Arrow table"),
        (({"u": X}, X), "one column"),
        (({"u": X}, None, None, "left"), "how must be"),
        (([X],), "must be a dict"),
    ],
)
def test_what_cannot_be_joined_is_shown(arguments, message):
    with pytest.raises(ValueError, match=message):
        join_views(*arguments)


SCORES = pd.DataFrame(0.1 + 0.7 * np.eye(3)[y], IDS)


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (LFDMClassifier(), X),
        (lindep.LCDMClassifier(), X),
        (lindep.LCDMClassifier(estimators=GaussianNB()), X),
        (lindep.MKLClassifier(), X),
        (combiners.LCDM(), SCORES),
        (combiners.Sum(), SCORES),
    ],
)
def test_indexes_that_disagree_are_refused(model, table):
    views = {"u": table, "v": table}
    model.fit(views, y)
    for call in model.fit, model.score:
        with pytest.raises(ValueError, match=r"X and y.*another order.*join_views"):
            call(views, y[::-1])
        with pytest.raises(ValueError, match="X and sample_weight"):
            call(views, y, sample_weight=1 + y[::-1])
    with pytest.raises(ValueError, match=r"different samples: row 0 is 's0'.*'s3'.*join_views"):
        model.predict({"u": table[:-3], "v": table[3:]})


@pytest.mark.parametrize("index", [IDS, pd.RangeIndex(1, 61, name="id"), np.arange(60)[::-1]])
def test_default_row_numbers_stay_positional(index):
    table, labels = X.set_axis(index), y.reset_index(drop=True)
    assert LFDMClassifier().fit(table, labels).score(table, labels) > 0.9
    if not isinstance(index, np.ndarray):  # A split leaves the labels with other row numbers.
        assert (
            cross_val_score(LFDMClassifier(), table, labels, cv=2, error_score="raise").min() > 0.8
        )
