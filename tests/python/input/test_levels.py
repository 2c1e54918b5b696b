"""Categorical, text and boolean columns, and the names of columns."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from lindep import LCDMClassifier, LFDMClassifier, join_views, load, save, stack_views
from lindep._input.features import Features
from lindep._input.views import Layout

rng = np.random.default_rng(0)
CODES = rng.integers(6, size=120)
y = CODES % 2
COLUMNS = {
    "site": [None if i % 10 == 0 else "abcdéf"[code] for i, code in enumerate(CODES)],
    "x": rng.normal(y).tolist(),
    "flag": [None if i % 7 == 0 else bool(i % 3) for i in range(120)],
}
FRAME = pd.DataFrame(COLUMNS)
FORMS = [
    FRAME.astype({"site": "category", "flag": "boolean"}),
    FRAME.astype({"site": pd.CategoricalDtype(list("zfédcba"), ordered=True)}),
    FRAME.astype(object),
    FRAME.convert_dtypes(dtype_backend="pyarrow"),
    FRAME.fillna({"site": ""}),
    FRAME.to_numpy(),
    pl.DataFrame(COLUMNS),
    pl.DataFrame(COLUMNS).cast({"site": pl.Categorical}).lazy(),
    pl.DataFrame(COLUMNS).cast({"site": pl.Enum(list("fédcba"))}),
    pa.table(COLUMNS),
    pa.table(COLUMNS | {"site": pa.array(COLUMNS["site"]).dictionary_encode()}),
]


@pytest.fixture(scope="module", params=[LFDMClassifier, LCDMClassifier])
def model(request):
    return request.param().fit(FRAME, y)


@pytest.mark.parametrize("table", FORMS)
def test_the_kind_of_table_changes_nothing(model, table):
    expected = model.predict_proba(FRAME)
    assert_array_equal(model.predict_proba(table), expected)
    assert_array_equal(type(model)().fit(table, y).predict_proba(table), expected)


def test_levels_decide(model):
    known = FRAME["site"].notna()
    assert pickle.loads(pickle.dumps(model)).score(FRAME[known], y[known]) > 0.97


def test_levels_are_saved(model, tmp_path):
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict_proba(FRAME), model.predict_proba(FRAME))


def test_an_unseen_level_is_missing(model):
    unseen, missing = FRAME.assign(site="new"), FRAME.assign(site=np.nan)
    assert_array_equal(model.predict_proba(unseen), model.predict_proba(missing))


def test_numbers_where_fit_saw_words_are_refused(model):
    with pytest.raises(ValueError, match="column 'site': it holds numbers"):
        model.predict(FRAME.assign(site=CODES))


def test_numbered_levels_match_in_any_type():
    model = LFDMClassifier().fit(pd.DataFrame({"ward": pd.Categorical(CODES * 7)}), y)
    for ward in CODES * 7, CODES * 7.0, (CODES * 7).astype(str):
        assert_array_equal(model.predict(pd.DataFrame({"ward": ward})), y)


def test_spellings_of_a_level_agree():
    cells = ["1", "1.0", "true", "TRUE", "é", "e\u0301", "a b", "a\xa0b", "01", None]
    features = Features.of(pd.DataFrame({"x": cells})).with_levels()
    assert features.layout.levels == {0: ["01", "1", "True", "a b", "é"]}
    assert_array_equal(features.matrix()[:, 0], [1, 1, 2, 2, 4, 4, 3, 3, 0, np.nan])


def test_a_stored_level_keeps_its_code_whatever_its_spelling():
    layout = Layout(1, {"v": np.arange(1)}, levels={0: ["1", "1.0", "true"]})
    table = np.array([["1.0"], ["1"], ["TRUE"]], object)
    assert Features.like(table, layout).matrix().ravel().tolist() == [1, 0, 2]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_categorical_type_may_have_any_number_of_levels(form):
    names = [f"{i:04}" for i in range(4000)]
    table = form(pd.DataFrame({"host": pd.Categorical(names[:999:-1], names)}))
    features = Features.of(table).with_levels()
    assert features.layout.levels == {0: names[1000:]}
    assert_array_equal(features.matrix()[:, 0], np.arange(3000)[::-1])


def test_arrow_may_repeat_names_and_hold_string_views():
    table = pa.table([pa.array(COLUMNS["site"], pa.string_view()), COLUMNS["x"]], ["a", "a"])
    expected = LFDMClassifier().fit(FRAME[["site", "x"]], y).weights_
    assert_array_equal(LFDMClassifier().fit(table, y).weights_, expected)
    views = {"p": pa.table({"id": [1, 2], "x": [0, 0]}), "q": table[1:2].append_column("id", [[2]])}
    assert join_views(views, on="id")["q"][0].to_pylist() == [None, COLUMNS["site"][1]]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
def test_stacked_views_keep_their_names_and_types(form):
    views = {"clinic": form(COLUMNS), "lab": np.c_[COLUMNS["x"]], "more": form({"x": CODES})}
    stacked, runs = stack_views(views)
    model = LFDMClassifier(views=runs).fit(stacked, y)
    assert list(model.feature_names_in_) == ["site", "clinic: x", "flag", "lab[0]", "more: x"]
    assert_array_equal(
        model.predict_proba(stacked), LFDMClassifier().fit(views, y).predict_proba(views)
    )


def test_text_that_spells_numbers_is_numbers():
    expected = LFDMClassifier().fit(FRAME, y).weights_
    assert_array_equal(LFDMClassifier().fit(FRAME.astype({"x": str}), y).weights_, expected)


def test_grades_with_a_word_among_them_are_levels():
    grades = pd.DataFrame({"grade": np.array(["0", "1", "2", "3", "4", "5+"])[CODES]})
    assert LFDMClassifier().fit(grades, y).score(grades, y) == 1


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"P{i}" for i in range(120)], "120 of its 120 values are distinct"),
        ([*y[1:], "oops"], "numbers, and also 'oops'"),
        (["<LOD"] * 70 + list(rng.random(50)), "numbers, and also '<LOD'"),
    ],
)
def test_ids_and_stray_words_are_refused_by_name(model, cells, message):
    with pytest.raises(ValueError, match=f"view 'clinic', column 'bad'.*{message}"):
        type(model)().fit({"clinic": FRAME.assign(bad=cells)}, y)
    type(model)(views={"clinic": ["x"]}).fit(FRAME.assign(bad=cells), y)


def test_a_name_that_two_views_share_stays_distinct():
    genes = pd.DataFrame(rng.normal(y[:, None], size=(120, 4)), columns=["g1", "g2", "g1", "g3"])
    views = {"rna": genes.iloc[:, :2], "protein": genes.iloc[:, 2:]}
    names = ["rna: g1", "g2", "protein: g1", "g3"]
    by_position = LFDMClassifier(views={"rna": [0, 1], "protein": [2, 3]}).fit(genes, y)
    expected = by_position.predict_proba(genes.to_numpy())
    for model in LFDMClassifier().fit(views, y), by_position:
        assert model.explain(views).feature_names == list(model.feature_names_in_) == names
        reversed_views = {name: view.iloc[:, ::-1] for name, view in views.items()}
        for table in genes, reversed_views, genes.set_axis(names, axis=1).iloc[:, ::-1]:
            assert_array_equal(model.predict_proba(table), expected)


@pytest.mark.parametrize("table", [form for form in FORMS if hasattr(form, "shape")])
def test_a_lone_row_is_read_as_in_a_batch(model, table):
    expected = model.predict_proba(FRAME)
    for i in range(12):
        assert_array_equal(model.predict_proba(table[i : i + 1]), expected[i : i + 1])


def test_a_lone_row_has_the_spellings_and_refusals_of_a_batch():
    frame = pd.DataFrame(
        {
            "dose": pd.Categorical(np.float32([0.1, 2])),
            "site": ["a b", "c"],
            "x": np.float32([0.1, 2]),
            "day": pd.to_datetime(["2024-01-31", None]),
        }
    )
    layout = Features.of(frame).with_levels().layout

    def read(rows, **cells):
        return Features.like(frame[:rows].assign(**cells), layout).matrix()[0]

    for cells in {}, {"site": " a  b"}, {"site": "new"}, {"x": "1.5"}, {"day": "2024-01-31"}:
        assert_array_equal(read(1, **cells), read(2, **cells))
    for name, cell in ("site", 3), ("x", "many"), ("x", frame.day[0]), ("day", "soon"):
        with pytest.raises(ValueError, match=f"column '{name}'"):
            read(1, **{name: cell})
