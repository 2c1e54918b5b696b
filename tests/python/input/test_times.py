"""Dates and durations are seconds, whatever held them."""

from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from lindep import LCDMClassifier, LFDMClassifier, MKLClassifier, dependence, load, save
from lindep._input.features import Features

DAYS = [datetime(1969, 12, 31), None, datetime(2001, 9, 9)]
DAY_SECONDS = [-86400, np.nan, 999_993_600]
SPANS = [timedelta(hours=1, seconds=0.5), None, timedelta(hours=20)]
SPAN_SECONDS = [3600.5, np.nan, 72000]
STAMPS, DELTAS = pd.Series(DAYS), pd.Series(SPANS)
ZONED = STAMPS.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")
DATES = [day and day.date() for day in DAYS]


def forms(cells):
    """One column in each library."""
    frame = pd.DataFrame({"t": cells})
    arrow = pa.table(frame)
    return [frame, arrow, pl.from_arrow(arrow), arrow.to_pandas(types_mapper=pd.ArrowDtype)]


def objects(cells):
    return np.fromiter(cells, object)[:, None]


def read(table):
    features = Features.of(table).with_levels()
    return features.layout.times, features.matrix()[:, 0]


@pytest.mark.parametrize(
    "table",
    [
        *forms(STAMPS.dt.as_unit("s")),
        *forms(STAMPS.dt.as_unit("ns")),
        *forms(ZONED),
        *forms(DATES),
        pa.table({"t": pa.array(DATES, pa.date64())}),
        *forms(["1969-12-31T01:00+01:00", "", "2001-09-09"]),
        pd.DataFrame({"t": STAMPS.dt.to_period("D")}),
        pd.DataFrame({"t": ["31/12/1969", None, "9/9/2001"]}),
        pd.DataFrame({"t": ["Dec 31, 1969", None, "09-Sep-2001 12:00 AM"]}),
        np.array(DAYS, "M8[D]")[:, None],
        np.array(DAYS, "M8[ns]")[:, None],
        objects(np.array(DAYS, "M8[ns]")),
        objects(DAYS),
        objects(ZONED),
        [[day] for day in DAYS],
    ],
)
def test_dates(table):
    times, seconds = read(table)
    assert times == {0: "date"}
    assert_array_equal(seconds, DAY_SECONDS)


@pytest.mark.parametrize(
    "table",
    [
        *forms(DELTAS.dt.as_unit("ms")),
        *forms(DELTAS.dt.as_unit("ns")),
        *forms([time(1, 0, 0, 500_000), None, time(20)]),
        pd.DataFrame({"t": DELTAS.astype(str)}),
        np.array([["PT1H0.5S"], [""], ["20:00:00"]]),
        np.array(SPANS, "m8[ms]")[:, None],
        objects(SPANS),
    ],
)
def test_durations(table):
    times, seconds = read(table)
    assert times == {0: "duration"}
    assert_array_equal(seconds, SPAN_SECONDS)


@pytest.mark.parametrize(
    "cells", [["1.2.3", "1.2.10"], ["1:10", "1:20"], ["P", "PT"], ["May", "5-9"]]
)
def test_other_text_stays_levels(cells):
    assert read(pd.DataFrame({"t": cells}))[0] is None


def test_a_few_times_beside_a_common_word_are_levels():
    table = pd.DataFrame({"t": ["1 day", "5 days", "untreated"] * 5})
    assert Features.of(table).with_levels().layout.levels == {0: ["1 day", "5 days", "untreated"]}


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("-PT1H30M", -90),
        ("PT-1H-30M", -90),
        ("-P1DT1H", -1500),
        ("-01:30:00", -90),
        ("-1 days +22:30:00", -90),
        ("-1 days -01:00:00", -1500),
        ("09:05", 545),
    ],
)
def test_signs_and_clock_times(text, minutes):
    assert read(pd.DataFrame({"t": [text, "PT0S"]}))[1].tolist() == [60 * minutes, 0]


def test_categories_of_times_agree_between_libraries():
    frame = pd.DataFrame({"t": pd.Categorical(STAMPS)})
    layout = Features.of(frame).with_levels().layout
    assert_array_equal(Features.like(pa.table(frame), layout).matrix()[:, 0], [0, np.nan, 1])


def test_categories_of_string_views_with_unsigned_codes():
    codes, words = pa.array([1, None, 0], pa.uint32()), pa.array(["a", "b"], pa.string_view())
    table = pa.table({"c": pa.DictionaryArray.from_arrays(codes, words)})
    for form in table, table.to_pandas(types_mapper=pd.ArrowDtype):
        assert_array_equal(read(form)[1], [1, np.nan, 0])


def test_a_day_that_could_be_the_month_gets_a_message():
    with pytest.raises(
        ValueError, match="column 't': '03/04/2020' could have the day or the month"
    ):
        read(pd.DataFrame({"t": ["01/01/2020", "03/04/2020"]}))


y = np.arange(80) % 2
SEEN = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(80) + 400 * y, "D")
TABLE = pd.DataFrame({"seen": SEEN, "stay": pd.to_timedelta(np.arange(80) % 7, "h")})


@pytest.mark.parametrize("Classifier", [LFDMClassifier, LCDMClassifier])
def test_a_saved_model_reads_times_and_nothing_else_there(Classifier, tmp_path):
    save(Classifier().fit(TABLE, y), tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.score(TABLE, y) == 1
    assert_array_equal(model.predict_proba(TABLE.astype(str)), model.predict_proba(TABLE))
    gaps = [model.predict_proba(TABLE.assign(seen=gap)) for gap in (np.nan, None, pd.NaT)]
    assert_array_equal(gaps[:2], gaps[1:])
    for wrong in 1.6e9, "recently", TABLE.stay:
        with pytest.raises(ValueError, match=r"column 'seen': .* is not a date"):
            model.predict(TABLE.assign(seen=wrong))
    with pytest.raises(ValueError, match=r"column 'stay': .* is not a duration"):
        model.predict(TABLE.assign(stay=date(2020, 1, 1)))


def test_a_users_classifier_gets_its_dates_as_they_came():
    member = make_pipeline(FunctionTransformer(lambda x: x.seen.dt.year.to_frame()), GaussianNB())
    assert LCDMClassifier(estimators=[member, "auto"], cv=2).fit(TABLE, y).score(TABLE, y) == 1


@pytest.mark.parametrize("as_text", [False, True])
def test_mkl_and_dependence_count_seconds_too(as_text):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    ticks = (rng.normal(3 * y[:, None], size=(40, 2)) * 1e6).round() + 1e7
    ticks[5, 0] = np.nan
    days, spans = pd.to_datetime(ticks[:, 0], unit="s"), pd.to_timedelta(ticks[:, 1], unit="s")
    table = pd.DataFrame({"day": days.strftime("%FT%T") if as_text else days, "span": spans})
    found, expected = (MKLClassifier(views=[1, 1]).fit(X, y) for X in (table, ticks))
    assert_array_equal(found.decision_function(table), expected.decision_function(ticks))
    assert dependence(table, y, [1, 1]).overall == dependence(ticks, y, [1, 1]).overall


@pytest.mark.parametrize("Classifier", [LFDMClassifier, LCDMClassifier])
@pytest.mark.parametrize(
    ("form", "other"), [("%d/%m/%Y", "01/20/2020"), ("%m/%d/%Y", "20/01/2020")]
)
def test_a_model_keeps_the_order_of_day_and_month(Classifier, form, other, tmp_path):
    texts = TABLE.assign(seen=SEEN.strftime(form))
    save(Classifier(max_features=1).fit(texts, y), tmp_path / "model")
    model = load(tmp_path / "model")
    for columns in ["seen", "stay"], ["seen"]:
        assert_array_equal(
            model.predict_proba(texts[columns][2:3]), model.predict_proba(TABLE[2:3])
        )
    with pytest.raises(ValueError, match="not a valid date in the order"):
        model.predict(texts.assign(seen=other))
