import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from blobs import VIEWS, blobs, split
from lindep import stack_views
from lindep._input.features import Features
from lindep.datasets import load_digit_views

X, _ = blobs()
NAMES = list("pqrstuvwx")
FRAME = pd.DataFrame(X, columns=NAMES)


def test_digit():
    digit = load_digit_views()
    assert [digit.data[:, at].shape[1] for at in digit.views.values()] == [76, 216, 64, 240, 47, 6]
    assert np.bincount(digit.target).tolist() == [200] * 10


def test_stacking_undoes_splitting():
    stacked, views = stack_views(split(X))
    assert_array_equal(stacked, X)
    assert views == VIEWS


def test_one_sparse_view_makes_the_stack_sparse():
    stacked, views = stack_views([X[:, :3], sparse.lil_array(X[:, 3:])])
    assert_array_equal(stacked.toarray(), X)
    assert list(views) == ["view_0", "view_1"]


def layout_of(X, views=None):
    return Features.of(X, views).layout


@pytest.mark.parametrize(
    "views",
    [
        [3, 2, 4],
        np.array([3, 2, 4]),
        VIEWS,
        {"a": [0, 1, 2], "b": range(3, 5), "c": np.arange(9) > 4},
        {"a": "[pqr]", "b": ["s", "[st]"], "c": "[!p-t]*"},
        {"a": NAMES[:3], "b": FRAME.columns[3:5], "c": slice(-4, None)},
    ],
)
@pytest.mark.parametrize("table", [FRAME, pl.DataFrame(X, schema=NAMES)])
def test_ways_to_name_columns(views, table):
    features = Features.of(table, views)
    for name, expected in zip(features.layout.views, split(X).values(), strict=True):
        assert_array_equal(np.asarray(features.view(name)), expected)


@pytest.mark.parametrize(
    "matrix", [X, X.astype(np.float32), X[::2, ::-1], np.asfortranarray(X), sparse.csc_array(X)]
)
def test_a_float_matrix_is_not_copied(matrix):
    assert Features.of(matrix, VIEWS).matrix() is matrix


def test_duplicate_sparse_entries_add_up_and_the_input_is_untouched():
    matrix = sparse.csr_array(([1.0, 2.0], [0, 0], [0, 2]), shape=(1, 2))
    assert Features.of(matrix).matrix().data.tolist() == [3]
    assert matrix.nnz == 2


def test_nested_lists_are_one_matrix():
    assert list(layout_of(X.tolist()).views) == ["view_0"]
    assert layout_of(list(X)).n_features == 9


def test_views_and_columns_are_matched_by_name():
    frames = {name: FRAME.iloc[:, at] for name, at in VIEWS.items()}
    reordered = {name: frames[name].iloc[:, ::-1] for name in "cab"}
    for layout in layout_of(frames), layout_of(FRAME, VIEWS):
        assert_array_equal(Features.like(reordered, layout).matrix(), X)
        assert_array_equal(Features.like(FRAME.iloc[:, ::-1], layout).matrix(), X)


def test_views_may_overlap_and_leave_columns_out():
    layout = layout_of(FRAME.assign(id="text"), {"a": ["x", "p"], "b": ["p", "q"]})
    assert layout.used_names() == ["p", "q", "x"]
    assert_array_equal(Features.like(FRAME.assign(id="text"), layout).matrix(), X[:, [0, 1, 8]])
    assert_array_equal(
        Features.like({"a": X[:, [8, 0]], "b": X[:, :2]}, layout).matrix(), X[:, [0, 1, 8]]
    )


def test_none_is_an_absent_view():
    matrix = Features.like(split(X) | {"b": None}, layout_of(split(X))).matrix()
    assert np.isnan(matrix).all(axis=0).tolist() == [i in (3, 4) for i in range(9)]


@pytest.mark.parametrize(
    ("table", "views", "message"),
    [
        (X, [3, 3], "add up to 6"),
        (X, [9, 0], "positive widths"),
        (X, "abc", "positive widths"),
        (X, {"a": 3}, "width or an index"),
        (X, {"a": [9]}, r"views\['a'\]"),
        (X, {"a": slice(0, 12)}, r"views\['a'\]"),
        (X, {"a": []}, r"views\['a'\]"),
        (X, {"a": [1, 1]}, r"views\['a'\]"),
        (FRAME, {"a": ["z"]}, r"lacks: \['z'\]"),
        (split(X), [3, 2, 4], "views must be None"),
        ({}, None, "no views"),
        ({"a": X, "b": X[1:]}, None, "'a': 60, 'b': 59"),
        ({"a": X, "b": X[:, 0]}, None, "view 'b'"),
        ({"a": X, "b": X + np.inf}, None, "view 'b', column 0"),
        ({"a": FRAME, "b": FRAME[::-1]}, None, "another order"),
        (FRAME.assign(s="text"), None, "column 's'"),
        (FRAME, {"a": "z*"}, r"lacks: \['z\*'\]"),
        (FRAME.assign(s=pd.Timestamp(0)), None, "column 's'"),
        (pl.DataFrame({"p": [1.0], "s": ["text"]}), None, "column 's'"),
        (X[:0], None, "0 sample"),
    ],
)
def test_bad_training_input(table, views, message):
    with pytest.raises(ValueError, match=message):
        Features.of(table, views).matrix()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (list(split(X).values()), "Pass a dict"),
        ({"a": X[:, :3], "b": X[:, 3:5]}, r"lacking \['c'\]"),
        (split(X) | {"a": X[:, :2]}, "view 'a' has 2 features"),
        (FRAME.rename(columns={"p": "z"}), r"unknown \['z'\], lacking \['p'\]"),
    ],
)
def test_input_unlike_fits(table, message):
    with pytest.raises(ValueError, match=message):
        Features.like(table, layout_of(FRAME, VIEWS)).matrix()
