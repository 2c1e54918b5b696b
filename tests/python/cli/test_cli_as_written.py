"""A clean file is read as it stands, and a new one as the fit read its own."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lindep

rng, ILL = np.random.default_rng(0), np.arange(40) % 2
X = pd.DataFrame(rng.normal(3 * ILL[:, None], size=(40, 3)).round(2), columns=list("abc"))
TABLE = X.assign(y=np.array(["well", "ill"])[ILL])
FIT = "fit t.csv --target y --method lfdm --max-features none -o model"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(result):
    return pd.read_csv(io.StringIO(result.out), dtype={"prediction": str})


def features(run, table, flags=""):
    table.to_csv("t.csv", index=False)
    run(f"{FIT} {flags}")
    return lindep.load("model").layout_.feature_names


@pytest.mark.parametrize("name", ["new.csv", "new.tsv", "new.parquet", "new.xlsx"])
@pytest.mark.parametrize("columns", [["a"], ["a", "b", "c"]])
def test_a_row_of_gaps_gets_its_prediction(run, name, columns):
    features(run, TABLE[[*columns, "y"]])
    new = X[columns].where(~X.index.to_series().isin([0, 7, 8]), axis=0)
    if name.endswith("sv"):  # An empty cell is not quoted, even if it is alone on its line.
        Path(name).write_text(new.to_csv(sep=",\t"["tsv" in name], index=False).replace('""', ""))
    else:
        (new.to_excel if "xlsx" in name else new.to_parquet)(name, index=False)
    result = run(f"predict model {name}")
    assert_allclose(printed(result).iloc[:, 1:], lindep.load("model").predict_proba(new))
    assert "have no values" in result.err


def test_blank_lines_in_a_file_of_labels_keep_the_rows_paired(run):
    np.save("x.npy", X)
    Path("y.csv").write_text("\n".join(["y", *TABLE.y.mask(X.index == 5, ""), "", "", ""]))
    run("fit x.npy --labels y.csv --target y --method lfdm -o model")
    expected = lindep.LFDMClassifier().fit(X.drop(5), TABLE.y.drop(5)).predict_proba(X)
    assert_allclose(printed(run("predict model x.npy")).iloc[:, 1:], expected)


def test_a_cell_that_spells_a_heading_is_a_cell(run):
    table = TABLE.assign(d=X.a * 2, e=X.b * 2, word=["y", *["m", "f", "m"] * 13])
    assert features(run, table[["y", *"abcde", "word"]]) == [*"abcde", "word"]


@pytest.mark.parametrize("mark", "|;")
def test_a_sign_in_every_row_does_not_outweigh_the_commas(run, mark):
    table = TABLE.assign(**{f"p{mark}q": [f"0{mark}1", f"1{mark}1"] * 20})
    assert features(run, table) == [*"abc", f"p{mark}q"]


def test_a_quoted_cell_may_look_like_rows(run):
    cell = "first\n1,2,3,well,second\n4,5,6,ill,third"
    TABLE.assign(note=[cell, *["none"] * 39]).to_csv("t.csv", index=False)
    out, notes = run(FIT)
    assert ("Fitted 40 samples" in out, "rows 2 go on over several lines" in notes) == (True, True)


@pytest.mark.parametrize("labels", [["1,0", "2,0"], ["1,5", "1,50"], ["007", "7"]])
def test_labels_stay_text(run, labels):
    features(run, X.assign(y=np.array(labels)[ILL]))
    assert set(printed(run("predict model t.csv")).prediction) == set(labels)


def test_a_label_that_marks_a_gap_is_named(run):
    X.assign(y=["null", "alt"] * 20).to_csv("t.csv", index=False)
    assert "Took 'null' for a missing label" in run(FIT, 1).err


@pytest.mark.parametrize("name", ["LIPID", "patient_id", "Unnamed: 0"])
def test_no_column_is_dropped_for_its_name(run, name):
    assert name in features(run, TABLE.assign(**{name: np.sort(rng.choice(9999, 40, False))}))


def test_numbers_under_the_name_of_ids_are_announced(run):
    TABLE.assign(patientID=rng.choice(9999, 40, False)).to_csv("t.csv", index=False)
    assert "read 'patientID' as numbers" in run(FIT).err


def test_a_level_is_known_with_a_decimal_comma(run):
    features(run, table := TABLE.assign(ward=ILL + 1), "--categorical ward")
    table.astype({"ward": float}).to_csv("new.csv", sep=";", decimal=",", index=False)
    assert run("predict model new.csv") == run("predict model t.csv")


def test_row_names_do_not_pass_for_a_column_called_id(run):
    TABLE.assign(id=rng.choice(9999, 40, False)).to_csv("t.csv")
    run(f"{FIT} --ignore id")
    assert printed(run("predict model t.csv")).columns[0] == "row"


def test_patterns_and_exact_names_keep_their_letter_case(run):
    table = TABLE.assign(Lipid=X.a * 2, wardID=1, Y=X.b * 2, A=X.c * 2)
    assert features(run, table, "--ignore *ID,a,B") == ["c", "Lipid", "Y", "A"]


def test_an_exact_name_in_one_file_wins_over_another_case_in_the_next(run):
    X.rename(columns={"a": "Y"}).to_csv("t.csv")
    TABLE.y.to_csv("y.csv")
    assert "read 'Y' as a feature" in run(f"{FIT} --labels y.csv").err


@pytest.mark.parametrize("flags", ["", "--ignore dl", "--view v=Dl,c"])
def test_no_feature_is_read_from_its_twin(run, flags):
    table = TABLE.rename(columns={"a": "Dl", "b": "dl"})
    features(run, table, flags)
    for new in table.drop(columns="Dl"), table.drop(columns="Dl").rename(columns=str.upper):
        new.to_csv("new.csv", index=False)
        assert "lacks the features 'Dl'" in run("predict model new.csv", 1).err
    table.rename(columns={"Dl": "DL"}).to_csv("new.csv", index=False)
    assert run("predict model new.csv").out == run("predict model t.csv").out


def test_numbers_as_headings_match_across_formats(run):
    table = TABLE.rename(columns={"a": 400.0, "b": 400.5, "c": 401.0})
    features(run, table)
    table.drop(columns="y").to_excel("new.xlsx", index=False)
    assert run("predict model new.xlsx").out == run("predict model t.csv").out


def assert_rows_alone_agree(run, path, arguments, n_above=1):
    lines = Path(path).read_text().splitlines(keepends=True)
    header, *batch = run(f"predict model {arguments}{path}").out.splitlines()
    assert len(batch) == len(lines) - n_above
    for line, expected in zip(lines[n_above : n_above + 4], batch, strict=False):
        Path("one.csv").write_text("".join([*lines[:n_above], line]))
        assert run(f"predict model {arguments}one.csv").out.splitlines() == [header, expected]


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%m/%d/%Y"])
def test_a_row_alone_keeps_the_decimal_mark_and_the_order_of_dates(run, form):
    days = pd.Timestamp("2024-01-02") + pd.to_timedelta(200 * ILL + np.arange(40), "D")
    amounts = ["1.250", "2,125", *(f"{x:.1f}".replace(".", ",") for x in 1200 * (1 - ILL[2:]))]
    table = pd.DataFrame({"amount": amounts, "day": days.strftime(form), "y": TABLE.y})
    table.to_csv("t.csv", sep=";", index=False)
    run(FIT)
    assert_rows_alone_agree(run, "t.csv", "")
    meant = pd.DataFrame({"amount": [1250, 2.125], "day": days[:2]})
    expected = lindep.load("model").predict_proba(meant)
    assert_allclose(printed(run("predict model t.csv")).iloc[:2, 1:], expected)
    assert_allclose(lindep.load("model").predict_proba(meant.assign(day=table.day)), expected)
    table.assign(amount=1.5).to_csv("new.csv", sep=";", index=False)
    assert "--decimal" in run("predict model new.csv", 1).err


def test_a_doubled_carriage_return_adds_no_row(run):
    features(run, TABLE[["a", "y"]])
    X.a.to_csv("new.csv", index=False, lineterminator="\r\r\n")
    assert len(printed(run("predict model new.csv"))) == len(X)


def test_one_column_of_decimal_commas_is_one_column(run):
    TABLE[["a", "y"]].to_csv("t.csv", sep=";", decimal=",", index=False)
    Path("new.csv").write_text(X.a.to_csv(sep=";", decimal=",", index=False))
    run(FIT)
    assert run("predict model new.csv").out == run("predict model t.csv").out


def test_a_row_alone_keeps_its_row_name_before_a_last_gap(run):
    TABLE[["y", *"abc"]].assign(c=X.c[2:]).to_csv("t.csv", index_label=False)
    run(FIT)
    assert_rows_alone_agree(run, "t.csv", "")


def test_a_row_alone_keeps_the_lack_of_a_header(run):
    chance = np.r_[0.25, 1, 0, 1, 1 / (1 + np.exp(1.5 - X.a[4:]))]
    np.savetxt("p.csv", np.c_[1 - chance, chance], "%g", ",")
    pd.DataFrame({"y": ILL}).to_csv("y.csv", index=False)
    run("fit --method blend --view p=p.csv --labels y.csv --target y -o model")
    assert_rows_alone_agree(run, "p.csv", "--view p=", n_above=0)


def test_numbers_in_the_first_row_are_not_lost_in_silence(run):
    counts = rng.integers(50, size=(40, 3))
    lindep.save(lindep.LFDMClassifier().fit(counts, ILL), "model")
    np.savetxt("new.csv", counts, "%d", ",")
    assert "--header 0" in run("predict model new.csv", 1).err
    expected = run("predict model new.csv --header 0").out
    pd.DataFrame(counts).to_csv("new.csv", index=False)
    out, notes = run("predict model new.csv")
    assert (out, len(out.splitlines()), "--header 0" in notes) == (expected, 41, True)


@pytest.mark.parametrize("scale", [1, 8])
def test_a_row_alone_keeps_the_kind_of_a_saved_output(run, scale):
    chance = np.r_[1, 0, np.nan, 0.1, 1 / (1 + np.exp(1.5 - X.a[4:]))]
    pd.DataFrame({"p_1": scale * chance}).to_csv("p.csv", index=False)
    pd.DataFrame({"y": ILL}).to_csv("y.csv", index=False)
    run("fit --method blend --view p=p.csv --labels y.csv --target y -o model")
    assert_rows_alone_agree(run, "p.csv", "--view p=")
