"""The lindep command, from files to a model and its predictions."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lindep
from lindep._cli import workbook

rng = np.random.default_rng(0)
IDS = pd.Index(["007", "=1+1", *(f"P{i}" for i in range(58))], name="patient")
y = pd.Series(np.array(["=ill", "mild", "well"])[np.arange(60) % 3], IDS, name="diagnosis")
RNA = pd.DataFrame(rng.normal(2 * np.eye(3, 5)[np.arange(60) % 3]), IDS, list("abcde")).round(3)
CLINIC = pd.DataFrame({"a": rng.normal(size=60).round(3), "sex": ["f", "m"] * 30}, IDS)[:3:-1]
VIEWS = "--view rna=rna.csv --view clinic=clinic.tsv --id patient"
TRAINING = f"{VIEWS} --labels labels.csv --target diagnosis"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RNA.to_csv("rna.csv")
    CLINIC.to_csv("clinic.tsv", sep="\t")
    y.sample(frac=1, random_state=0).to_csv("labels.csv")
    RNA.join(y).to_csv("table.csv", index=False)


@pytest.mark.parametrize("method", ["lcdm", "lfdm"])
def test_the_command_does_what_the_library_does(run, method):
    notes = run(f"fit {TRAINING} --method {method} -o model").err
    assert "clinic.tsv lacks 4 of the 60 samples" in notes
    assert "read 'sex' as categories" in notes
    run(f"predict model {VIEWS} -o out.csv")
    found = pd.read_csv("out.csv", dtype={"patient": str})
    views, labels = lindep.join_views({"rna": RNA, "clinic": CLINIC}, y)
    model = getattr(lindep, f"{method.upper()}Classifier")().fit(views, labels)
    assert list(found) == ["patient", "prediction", "p_=ill", "p_mild", "p_well"]
    assert list(found.patient[:3]) == ["007", "'=1+1", "P0"]
    assert_array_equal(found.prediction.str.lstrip("'"), model.predict(views))
    assert_allclose(found.iloc[:, 2:], model.predict_proba(views), rtol=1e-9)
    assert_array_equal(lindep.load("model").predict_proba(views), model.predict_proba(views))


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_a_level_that_the_model_knows_is_no_gap(run, name):
    table = pd.DataFrame({"region": ["NA", "EU", "Asia"] * 20, "diagnosis": list("abc") * 20})
    (table.to_excel if name.endswith("xlsx") else table.to_parquet)(name, index=False)
    table.to_csv("t.csv", index=False)
    run(f"fit {name} --target diagnosis -o model")
    expected = run(f"predict model {name}").out
    assert run("predict model t.csv").out == expected
    assert run("predict model t.csv --missing NA").out != expected


def test_a_class_that_the_model_knows_is_no_gap_among_saved_labels(run):
    table = pd.DataFrame({"guess": ["NA", "EU", "Asia"] * 20})
    table.assign(region=table.guess).to_parquet("t.parquet")
    table.to_csv("t.csv", index=False)
    run("fit t.parquet --method blend --target region -o model")
    assert run("predict model t.csv").out == run("predict model t.parquet").out


def test_a_control_character_is_named_where_a_workbook_cannot_hold_it(run):
    run("fit table.csv --target diagnosis -o model")
    RNA.rename(index={"P0": "P\x010"}).to_csv("rna.csv")
    Path("out.xlsx").write_text("old")
    error = run("predict model rna.csv --id patient -o out.xlsx", 1).err
    assert r"control character in 'P\x010'. Write CSV or Parquet" in error
    assert Path("out.xlsx").read_text() == "old"
    assert "P\x010," in run("predict model rna.csv --id patient").out


def test_a_carriage_return_in_an_id_survives_a_workbook(run):
    run("fit table.csv --target diagnosis -o model")
    RNA.rename(index={"P0": "P\r0"}).to_parquet("rna.parquet")
    run("predict model rna.parquet --id patient -o out.xlsx")
    assert workbook.read_rows("out.xlsx", "", ".")[3][0] == "P\r0"


def test_features_in_rows_beside_a_clinical_sheet(run):
    run(f"fit {TRAINING} --method lfdm -o model")
    expected = run(f"predict model {VIEWS}").out
    RNA.T[::-1].to_csv("rna.csv", index_label="gene")
    assert run(f"predict model {VIEWS} --transpose").out == expected
    RNA.T.to_csv("rna.csv", index_label="patient")
    assert run(f"predict model {VIEWS} --transpose-view rna").out == expected
    CLINIC.T.to_csv("clinic.tsv", sep="\t", index_label="patient")
    assert run(f"predict model {VIEWS} --transpose").out == expected


def test_the_flags_alone_say_which_files_are_turned(run):
    RNA.T.to_csv("rna.csv", index_label="patient")
    CLINIC.join(y).to_csv("clinic.tsv", sep="\t")
    for flags in TRAINING, f"{VIEWS} --target diagnosis":
        assert "--transpose-view" in run(f"fit {flags} --transpose -o model", 1).err


def test_each_file_may_have_flags_of_its_own_which_predict_keeps(run):
    run(f"fit {TRAINING} --method lfdm -o model")
    expected = run(f"predict model {VIEWS}").out
    text = CLINIC.rename_axis("N°").to_csv(sep="\t").replace("\nP9\t", "\n!moved\nP9\t")
    Path("clinic.tsv").write_text(text, encoding="cp1252")
    run(
        f"fit {TRAINING} --id clinic=n° --comment clinic=! --encoding cp1252 --method lfdm -o model"
    )
    assert run("predict model --view rna=rna.csv --view clinic=clinic.tsv").out == expected


def test_a_model_of_the_last_release_keeps_its_flags(run):
    model = lindep.LFDMClassifier().fit(RNA, y)
    model.model_ = model.model_.with_notes(command_line={"id": "patient", "missing": ["x"]})
    lindep.save(model, "model")
    RNA.assign(e="x").to_csv("new.csv")
    assert run("predict model new.csv").out.splitlines()[1].startswith("007,")


def test_doubtful_numbers_are_read_as_in_fit_or_asked_about(run):
    table = (RNA[["a"]] + 5).join(y)
    table.to_csv("new.tsv", sep="\t", float_format="%.3f")
    table.to_csv("german.tsv", sep="\t", decimal=",")
    run("fit german.tsv --id patient --target diagnosis --method lfdm -o model")
    table.to_csv("new.csv", float_format="%.3f")
    assert "Say which mark is decimal" in run("predict model new.csv", 1).err
    run("fit new.tsv --id patient --target diagnosis --decimal , --method lfdm -o model")
    assert run("predict model new.tsv").out == run("predict model new.tsv --decimal ,").out


def test_the_fits_header_row_serves_unless_the_models_names_come_first(run):
    Path("titled.csv").write_text("u,v,w,x,y,z\n" + Path("table.csv").read_text())
    assert "--header" in run("fit titled.csv --target diagnosis -o model", 1).err
    run("fit titled.csv --header 2 --target diagnosis --method lfdm -o model")
    assert run("predict model titled.csv").out == run("predict model table.csv").out


def test_a_name_that_only_the_new_file_repeats_is_announced(run):
    run("fit table.csv --target diagnosis --method lfdm -o model")
    pd.concat([RNA, -RNA.a], axis=1).to_csv("new.csv", index=False)
    out, notes = run("predict model new.csv")
    assert (out, "repeats 'a'" in notes) == (run("predict model table.csv").out, True)


def test_files_that_are_matched_by_row_numbers_are_announced(run):
    RNA.reset_index(drop=True).to_csv("rna.csv")
    y.reset_index(drop=True).to_csv("labels.csv")
    notes = run("fit rna.csv --labels labels.csv --target diagnosis --method lfdm -o model").err
    assert "rna.csv: its row numbers serve as IDs" in notes
    assert not run("predict model rna.csv").err


@pytest.mark.parametrize("heading", [".pred_case", "P(case)", "case_probability"])
def test_a_heading_says_whose_probability_a_column_is(run, heading):
    truth = (y == "=ill").map({True: "case", False: "control"})
    truth.to_csv("labels.csv")
    (1 / (1 + np.exp(1 - RNA.a))).rename(heading).to_csv("one.csv")
    training = "--labels labels.csv --id patient --target diagnosis"
    run(f"fit --method blend --view a=one.csv {training} -o model")
    run("predict model --view a=one.csv -o out.csv")
    assert np.mean(pd.read_csv("out.csv").prediction == truth.to_numpy()) > 0.8


def test_a_cohort_may_lack_columns_on_request(run):
    run("fit table.csv --target diagnosis --method lfdm -o model")
    RNA[["a", "c"]].to_csv("new.csv")
    assert "--allow-missing-columns" in run("predict model new.csv", 1).err
    assert "3 of 5" in run("predict model new.csv --allow-missing-columns -o out.csv").err
    expected = lindep.load("model").predict_proba(RNA.assign(b=np.nan, d=np.nan, e=np.nan))
    assert_allclose(pd.read_csv("out.csv").iloc[:, 1:], expected)
    assert "any of the model's" in run("predict model labels.csv --allow-missing-columns", 1).err


def test_dates_go_from_files_into_the_model(run):
    days = pd.Timestamp("2024-01-20") + pd.to_timedelta(RNA.a * 100, "D").dt.round("D")
    table = pd.DataFrame({"seen": days, "stay": pd.to_timedelta(RNA.b.abs().round(1), "h")})
    table.join(y).to_csv("table.csv", date_format="%d.%m.%Y", index=False)
    run("fit table.csv --target diagnosis --method lfdm -o model")
    table.to_parquet("new.parquet", index=False)
    run("predict model new.parquet -o out.csv")
    expected = lindep.LFDMClassifier().fit(table, y).predict_proba(table)
    assert_allclose(pd.read_csv("out.csv").iloc[:, 1:], expected)
    table.assign(seen=45000).to_csv("new.csv")
    assert "column 'seen': 45000.0 is not a date" in run("predict model new.csv", 1).err


def test_outputs_may_lack_a_header_or_bear_the_targets_name(run):
    ill, chance = (y == "=ill").astype(int), 1 / (1 + np.exp(1 - RNA.a))
    ill.to_csv("labels.csv", index=False)
    np.savetxt("bare.txt", np.c_[1 - chance, chance])
    chance.rename("diagnosis").to_csv("named.csv", index=False)
    fit = "fit --method blend --labels labels.csv --target diagnosis -o model --view one="
    found = []
    for name in "bare.txt", "named.csv":
        run(fit + name)
        run(f"predict model --view one={name} -o out.csv")
        found.append(pd.read_csv("out.csv").p_1)
    assert_allclose(*found, atol=1e-6)
    pd.DataFrame({"part": np.arange(60) % 5, "chance": chance}).to_csv("two.csv", index=False)
    assert "'part', 'chance'] of source 'one' are not alike" in run(fit + "two.csv", 1).err


def test_a_confidence_beside_a_predicted_label_is_announced(run):
    ill, chance = (y == "=ill").astype(int), 1 / (1 + np.exp(1 - RNA.a))
    ill.to_csv("labels.csv")
    said = pd.DataFrame({"label": chance.round(), "score": np.maximum(chance, 1 - chance)})
    said.to_csv("said.csv")
    fit = "fit --method blend --view a=said.csv --labels labels.csv --id patient --target diagnosis"
    assert "column 'score': it alone is read" in run(f"{fit} -o model").err
    run(f"{fit} --ignore score -o model")
    run("predict model --view a=said.csv -o out.csv")
    assert_array_equal(pd.read_csv("out.csv").prediction, said.label)


def test_a_line_break_in_an_id_is_quoted(run):
    run("fit table.csv --target diagnosis --method lfdm -o model")
    RNA.rename({"P0": "a\r@b"}).to_parquet("new.parquet")
    assert '\n"a\r@b",' in run("predict model new.parquet --id patient").out


@pytest.mark.skipif(sys.platform != "linux", reason="opens /dev/fd")
def test_a_file_that_the_shell_opened_is_added_to(run):
    run("fit table.csv --target diagnosis --method lfdm -o model")
    with open("log", "a") as log:
        print("before", file=log, flush=True)
        run(f"predict model table.csv -o /dev/fd/{log.fileno()}")
        run(f"fit table.csv --target diagnosis -o /dev/fd/{log.fileno()}", 1)
    assert Path("log").read_text() == "before\n" + run("predict model table.csv").out


def test_columns_are_found_by_name_and_a_view_may_be_absent(run):
    run("fit table.csv --target diagnosis --view x=[ab] --view z=c,d --method lfdm -o model")
    assert {view: len(at) for view, at in lindep.load("model").views_.items()} == {"x": 2, "z": 2}
    RNA.iloc[:, ::-1].rename(columns=str.upper).assign(note="any").to_csv("new.csv", index=False)
    assert run("predict model new.csv").out == run("predict model table.csv").out
    out, notes = run("predict model --view x=new.csv")
    assert "without 'z'" in notes
    expected = lindep.load("model").predict({"x": RNA[["a", "b"]], "z": None})
    assert [line.split(",")[0].lstrip("'") for line in out.splitlines()[1:]] == list(expected)


@pytest.mark.parametrize("method", ["lcdm", "lfdm"])
def test_predict_reads_files_as_fit_did(run, method):
    table = RNA.join(y)
    table.where(RNA < 1, -999).assign(diagnosis=y).to_csv("table.csv")
    flags = f"--missing -999 --ignore d,e --target diagnosis --method {method}"
    run(f"fit --id patient table.csv {flags} -o model")
    run("predict model -o out.parquet table.csv")
    gappy = RNA.where(RNA < 1)[list("abc")]
    model = getattr(lindep, f"{method.upper()}Classifier")()
    expected = model.fit(gappy, y).predict_proba(gappy)
    assert_allclose(pd.read_parquet("out.parquet").set_index("patient").iloc[:, 1:], expected)


def test_labels_that_two_files_disagree_on_are_refused(run):
    RNA.join(y).to_csv("rna.csv")
    CLINIC.assign(diagnosis="well").to_csv("clinic.tsv", sep="\t")
    error = run(f"fit {VIEWS} --target diagnosis -o model", 1).err
    assert "clinic.tsv, row 3, column 'diagnosis': it is 'well', but" in error


def test_a_model_of_unnamed_columns_reads_them_in_order(run):
    model = lindep.LFDMClassifier(views=[2, 3]).fit(RNA.to_numpy(), np.arange(60) % 3)
    lindep.save(model, "model")
    run("predict model rna.csv --id patient -o out.parquet")
    found = pd.read_parquet("out.parquet")
    assert list(found.patient) == list(IDS)
    assert_array_equal(found.prediction, model.predict(RNA.to_numpy()))


def test_text_stays_text_in_a_workbook(run):
    run("fit table.csv --target diagnosis --method lfdm -o model")
    run("predict model rna.csv --id patient -o out.xlsx")
    page = openpyxl.load_workbook("out.xlsx").active
    cells = [(page[place].value, page[place].data_type) for place in ("A2", "A3", "B2")]
    assert cells == [("007", "s"), ("=1+1", "s"), ("=ill", "s")]


def test_saved_outputs_are_blended(run):
    classes, logits = sorted(set(y)), RNA.iloc[:, :3].to_numpy()
    outputs = {
        "net": pd.DataFrame(logits, IDS, classes).iloc[::-1, ::-1],
        "vote": y.where(np.arange(60) % 5 > 0, "well").rename("said").to_frame()[2:],
    }
    for name, table in outputs.items():
        table.to_csv(f"{name}.csv")
    run(f"fit {TRAINING} --method lfdm -o first")
    run(f"predict first {VIEWS} -o own.csv")
    outputs["own"] = pd.read_csv("own.csv").set_index(IDS).iloc[:, 2:]
    sources = "--id patient " + " ".join(f"--view {name}={name}.csv" for name in outputs)
    training = f"{sources} --labels labels.csv --target diagnosis --method blend"
    run(f"fit {training} -o model")
    run(f"predict model {sources} -o out.parquet")
    views, labels = lindep.join_views(outputs, y)
    expected = lindep.combiners.Blend().fit(views, labels).predict_proba(views)
    assert_allclose(pd.read_parquet("out.parquet").iloc[:, 2:], expected, atol=1e-6)
    assert "vote    labels" in run("show model").out
    assert "Blend" in run(f"compare {training} --folds 2").out


def test_each_column_of_one_table_is_a_source(run):
    ill = y == "=ill"
    chance = 1 / (1 + np.exp(1 - RNA.a))
    table = pd.DataFrame({"p_case": chance, "distance": rng.normal(5 - 2 * ill)})
    table.assign(truth=np.where(ill, "case", "control")).to_csv("scores.csv", index=False)
    flags = "--method blend --positive case --kind distance=distances"
    run(f"fit scores.csv --target truth {flags} -o model")
    assert min(lindep.load("model").source_weights_.values()) > 0
    run("predict model scores.csv -o out.csv")
    assert np.mean((pd.read_csv("out.csv").prediction == "case") == ill.to_numpy()) > 0.85


def test_show(run):
    run(f"fit {TRAINING} --method lfdm -o model")
    out = run("show model --top 3 -o all.csv --plot top.svg").out
    assert "'f', 'm'" in out
    table = pd.read_csv("all.csv")
    assert set(table.feature[:3]) == {"rna: a", "b", "c"}
    assert table.importance.sum() == pytest.approx(1)
    assert "rna: a" in Path("top.svg").read_text()


def test_compare(run):
    pd.concat([y, pd.Series(np.arange(60) // 6, IDS, name="ward")], axis=1).to_csv("labels.csv")
    flags = "--metric auc,accuracy --groups ward --folds 2 --method lfdm"
    out = run(f"compare {TRAINING} {flags} -o all.csv --predictions held.csv --plots plots").out
    views, labels = lindep.join_views({"rna": RNA, "clinic": CLINIC}, y)
    expected = lindep.compare(views, labels, groups=np.arange(60) // 6, cv=2, verbose=False)
    assert_allclose(pd.read_csv("all.csv").accuracy, expected.to_frame().score)
    assert_allclose(pd.read_csv("held.csv").iloc[:, 3:], expected.probabilities["LFDM"])
    assert "rna alone" in out
    assert sorted(os.listdir("plots")) == ["comparison.png", "roc.png", "views.png"]


@pytest.mark.parametrize("data", ["--features 300 --samples 60 --classes 2", TRAINING])
def test_bench(run, data):
    *_, lfdm, logistic = run(f"bench {data} --methods lfdm,logistic").out.splitlines()
    for line, name in (lfdm, "LFDM"), (logistic, "Logistic regression"):
        assert float(line.removeprefix(name).partition("%")[0]) > 60


def test_bench_with_many_levels(run):
    shops = np.arange(3000) % 600
    pd.DataFrame({"shop": shops, "y": shops % 2}).to_csv("shops.csv", index=False)
    out = run("bench shops.csv --target y --categorical shop --methods logistic").out
    assert out.startswith("600 features, 3,000 rows")
    assert float(out.splitlines()[-1].split()[2].removesuffix("%")) > 95


def test_the_manuals_worked_example(run):
    page = (Path(__file__).parents[3] / "docs" / "command-line.md").read_text(encoding="utf-8")
    example = page.partition("## A worked example")[2].partition("\n## ")[0]
    exec(re.findall(r"```python\n(.*?)```", example, re.DOTALL)[0], {})
    commands = "".join(re.findall(r"```sh\n(.*?)```", example, re.DOTALL)).replace("\\\n", "")
    for line in commands.splitlines():
        run(line.removeprefix("lindep "))
    found, truth = (pd.read_csv(name, index_col=0) for name in ("predictions.csv", "labels.csv"))
    assert len(found) == 20
    assert not set(found.index) & set(truth.index)
    assert set(pd.read_csv("importances.csv").feature[:4]) == {"gene0", "gene1", "gene2", "smoking"}
    assert Path("importances.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit none.csv --target diagnosis -o old", "none.csv: No such file"),
        ("fit table.csv --target a -o old", "they are no classes"),
        ("fit rna.csv --labels labels.csv --target diagnosis -o old", "with --id"),
        ("fit table.csv --target diagnosis --ignore z -o old", "No file has a column 'z'"),
        ("fit table.csv --target diagnosis --view v=z* -o old", "No file has a column 'z*'"),
        ("fit table.csv --target diagnosis -o table.csv", "one of the inputs"),
        ("predict model old.xlsx#New -o old.xlsx", "one of the inputs"),
        ("compare table.csv --target diagnosis -o old --predictions ./old", "two outputs"),
        ("fit table.csv --target diagnosis -o none/old", "no folder none"),
        ("fit numbered.csv --target diagnosis -o old", "'PatientID': it counts the rows"),
        ("compare table.csv --target diagnosis --metric luck", "no metric 'luck'"),
        ("predict model --view dna=rna.csv -o old", "no view 'dna'"),
        ("predict model clinic.tsv -o old", "lacks the features 'b', 'c'"),
        ("predict table.csv rna.csv -o old", "table.csv: "),
        ("predict model rna.csv -o out.html", "a table's suffix is"),
        ("show model -o out.xlsx.gz", "a table's suffix is"),
        ("compare table.csv --target diagnosis --predictions p.json", "a table's suffix is"),
        ("fit table.csv -o old", "with --target"),
    ],
)
def test_an_error_is_one_line_and_leaves_the_old_file(run, line, message):
    lindep.save(lindep.LFDMClassifier().fit(RNA, y), "model")
    RNA.join(y).assign(PatientID=rng.permutation(60)).to_csv("numbered.csv", index=False)
    Path("old").write_text("whole")
    Path("old.xlsx").touch()
    (error,) = run(line, 1).err.splitlines()
    assert error.startswith("lindep: error: ")
    assert message in error
    assert Path("old").read_text() == "whole"


def test_no_part_of_an_input_is_overwritten(run):
    Path("parts.parquet").mkdir()
    RNA.join(y).to_parquet(part := "parts.parquet/0.parquet", index=False)
    assert "one of the inputs" in run(f"fit parts.parquet --target diagnosis -o {part}", 1).err


def test_a_wrong_flag_is_one_line(run):
    assert run("fit table.csv --view rna", 2).err.count("\n") == 1


def test_a_write_that_fails_leaves_the_old_file(run):
    resource = pytest.importorskip("resource")
    lindep.save(lindep.LFDMClassifier().fit(RNA, y), "model")
    Path("old").write_text("whole")
    before = sorted(os.listdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        error = run("predict model table.csv -o old", 1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "old: File too large" in error
    assert (Path("old").read_text(), sorted(os.listdir())) == ("whole", before)


@pytest.mark.skipif(os.name != "posix", reason="Windows has other permissions")
def test_an_output_keeps_its_link_and_its_permissions(run):
    lindep.save(lindep.LFDMClassifier().fit(RNA, y), "model")
    Path("old").touch(0o600)
    Path("link").symlink_to("old")
    run("predict model table.csv -o link")
    assert Path("old").read_text() == run("predict model table.csv").out
    assert Path("old").stat().st_mode & 0o777 == 0o600


def test_without_its_extra_the_command_says_what_to_install():
    program = (
        "import runpy, sys; sys.modules['pyarrow.csv'] = None; "
        "runpy.run_module('lindep', run_name='__main__')"
    )
    arguments = ["fit", "table.csv", "--target", "diagnosis", "-o", "model"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"pip install 'lindep[cli]'" in done.stderr


@pytest.mark.parametrize("method", ["lcdm", "lfdm"])
def test_fit_gives_its_accuracy_and_the_labels_that_look_wrong(run, method):
    clear = pd.DataFrame(rng.normal(6 * np.eye(3)[np.arange(60) % 3]), IDS, list("abc"))
    clear.join(y.mask(IDS == "P0", "mild")).to_csv("clear.csv")
    flags = f"--id patient --target diagnosis --method {method}"
    said = run(f"fit clear.csv {flags} --suspects suspects.csv -o model").out
    assert "Held-out accuracy: 98.3% (95% interval 91.1% to 99.7%)" in said
    found = pd.read_csv("suspects.csv")[["patient", "label", "prediction"]]
    assert found.to_numpy().tolist() == [["P0", "mild", "well"]]


def test_predict_adds_sets_and_novelty(run):
    run("fit table.csv --target diagnosis -o model")
    run("predict model table.csv --coverage 0.95 --novelty -o out.csv")
    found, model = pd.read_csv("out.csv"), lindep.load("model")
    assert_array_equal(found.filter(like="in_set_"), model.predict_set(RNA, 0.95))
    assert_array_equal(found["set_size"], found.filter(like="in_set_").sum(axis=1))
    assert_allclose(found["novelty"], model.novelty(RNA))
    assert "at most 0.98" in run("predict model table.csv --coverage 0.999", 1).err
