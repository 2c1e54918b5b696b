"""The command, with models that keep few columns, and with .npy files."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectFdr
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import lindep
from lindep._benchmark import METHODS, Counts, Planted
from lindep._input import storage
from planted import planted

X, codes, INFORMATIVE = planted(120, 1200, effect=2)
X, CLASSES = X.round(3), np.array(["ant", "bee", "cat"])
y, FRAME = CLASSES[codes], pd.DataFrame(X).add_prefix("g")
LABELS = "--labels labels.csv --target y"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(storage, "BLOCK_CELLS", 20_000)
    FRAME.assign(y=y).to_csv("table.csv", index=False)
    pd.DataFrame({"y": y}).to_csv("labels.csv")
    np.save("x.npy", X)


def probabilities(printed):
    return pd.read_csv(io.StringIO(printed.out)).filter(like="p_")


@pytest.mark.parametrize(("text", "most"), [("auto", "auto"), ("None", None), ("4", 4)])
def test_max_features(run, text, most):
    run(f"fit table.csv --target y --method lfdm --max-features {text} -o model")
    expected = lindep.LFDMClassifier(max_features=most).fit(X, y)
    assert_array_equal(lindep.load("model").get_support(), expected.get_support())


@pytest.mark.parametrize("method", ["lcdm", "lfdm"])
def test_a_file_needs_only_the_kept_columns(run, method):
    run(f"fit table.csv --target y --method {method} --max-features 5 -o model")
    model, expected = lindep.load("model"), run("predict model table.csv")
    assert_allclose(probabilities(expected), model.predict_proba(X), atol=1e-9)
    panel = FRAME.loc[:, model.get_support()]
    for table in panel, panel.iloc[:, ::-1].assign(g0="broken", other=1):
        table.to_csv("new.csv", index=False)
        assert run("predict model new.csv") == expected
    panel.iloc[:, 1:].to_csv("new.csv", index=False)
    assert f"'{panel.columns[0]}': 1 of 5" in run("predict model new.csv", 1).err


def test_a_dropped_view_needs_no_file(run):
    FRAME.to_csv("a.csv")
    pd.DataFrame(planted(120, 1200, 3, 0, seed=3)[0]).add_prefix("g").to_csv("b.csv")
    run(f"fit --view a=a.csv --view b=b.csv {LABELS} --max-features 5 -o model")
    expected = run("predict model --view a=a.csv --view b=b.csv")
    FRAME.loc[:, lindep.load("model").get_support()[:1200]].to_csv("a.csv")
    assert run("predict model --view a=a.csv") == run("predict model a.csv") == expected
    assert "what the model kept: 'a'" in run("predict model --view b=b.csv", 1).err


@pytest.mark.parametrize("method", ["lcdm", "lfdm"])
def test_npy_files(run, method):
    run(f"fit x.npy {LABELS} --method {method} -o model")
    model = getattr(lindep, f"{method.upper()}Classifier")().fit(X, y)
    kept = model.get_support()
    np.save("panel.npy", X[:, kept])
    np.save("turned.npy", X.T)
    FRAME.loc[:, kept].to_csv("panel.csv", index=False)
    FRAME.to_csv("all.csv", index=False)
    for new in "x.npy", "panel.npy", "turned.npy --transpose", "panel.csv", "all.csv":
        assert_allclose(
            probabilities(run(f"predict model {new}")), model.predict_proba(X), atol=1e-9
        )


def test_npy_views_with_groups_and_unlabelled_rows(run):
    views, groups, known = {"a": X[:, :1100], "b": X[:, 1100:]}, np.arange(120) // 2, np.r_[4:120]
    for name, view in views.items():
        np.save(name, view)
    pd.DataFrame({"y": ["", "NA", "", "?", *y[4:]], "ward": groups}).to_csv("labels.csv")
    flags = "--view a=a.npy --view b=b.npy"
    assert "4 of 120 samples" in run(f"fit {flags} {LABELS} --groups ward -o model").err
    model = lindep.LCDMClassifier(views=[1100, 100]).fit(X[known], y[known], groups=groups[known])
    for new in flags, "x.npy":
        assert_allclose(
            probabilities(run(f"predict model {new}")), model.predict_proba(X), atol=1e-9
        )
    assert "without 'b'" in run("predict model --view a=a.npy").err


def test_npy_outputs_are_blended(run):
    logits = {name: X[:, INFORMATIVE[at]] for name, at in {"a": np.r_[:3], "b": np.r_[3:6]}.items()}
    for name, view in logits.items():
        np.save(name, view)
    run(f"fit --view a=a.npy --view b=b.npy {LABELS} --method blend -o model")
    found = probabilities(run("predict model --view a=a.npy --view b=b.npy"))
    assert_allclose(found, lindep.combiners.Blend().fit(logits, y).predict_proba(logits), atol=1e-9)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fit table.csv --target y --max-features 0 -o m", 2, "auto, none or a positive"),
        (f"fit x.npy {LABELS} --method blend --max-features 3 -o m", 1, "does not apply"),
        ("fit x.npy --target y -o m", 1, "--labels"),
        (f"fit x.npy {LABELS} --transpose -o m", 1, "1200 rows"),
        (f"fit x.npy {LABELS} --ignore g1 -o m", 1, "No file has a column"),
        (f"fit --view a=x.npy --view b=table.csv {LABELS} -o m", 1, "table.csv with --id"),
        (f"fit flat.npy {LABELS} -o m", 1, "matrix of numbers"),
        (f"fit objects.npy {LABELS} -o m", 1, "not a whole .npy"),
        (f"fit cut.npy {LABELS} -o m", 1, "not a whole .npy"),
        ("compare table.csv --target y --panel-sizes 3,x", 2, "positive whole"),
        ("compare table.csv --target y --chosen c.csv", 1, "needs --panel-sizes"),
        ("bench --features 10 --informative 11", 1, "cannot be informative"),
        ("bench --counts 10 --informative 3", 1, "not --counts"),
        ("bench table.csv --target y --informative 3", 1, "for generated data"),
    ],
)
def test_refusals(run, line, status, message):
    np.save("flat.npy", X[0])
    np.save("objects.npy", X[:, :2].astype(object))
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:500])
    assert message in run(line, status).err


@pytest.mark.parametrize("Classifier", [lindep.LCDMClassifier, lindep.LFDMClassifier])
@pytest.mark.parametrize("change", [np.asarray, np.negative, lambda x: 1e4 + np.exp(x / 2)])
def test_show_says_which_class_each_feature_speaks_for(run, Classifier, change):
    lindep.save(Classifier(max_features=12).fit(change(X), y), "model")
    out = run("show model -o all.csv").out
    assert "12 of 1,200 features" in out
    table, end = pd.read_csv("all.csv", index_col=0), "low" if change is np.negative else "high"
    for i, j in enumerate(INFORMATIVE):
        ends = dict(part.split(": ") for part in table.speaks_for[f"view_0[{j}]"].split("; "))
        assert ends[end].split(", ")[0] == CLASSES[i % 3]
        assert f"view_0[{j}]" in out


@pytest.mark.parametrize("Classifier", [lindep.LCDMClassifier, lindep.LFDMClassifier])
def test_show_with_levels_and_with_sparse_counts(run, Classifier):
    lindep.save(Classifier(max_features=4).fit(FRAME.assign(pet=np.char.upper(y)), y), "model")
    assert "ANT: ant; BEE: bee; CAT: cat" in run("show model").out
    lindep.save(Classifier().fit(sparse.csr_array(X * (X > 1.7)), y), "model")
    run("show model -o all.csv")
    speaks_for = pd.read_csv("all.csv", index_col=0).speaks_for
    for i, j in enumerate(INFORMATIVE):
        assert speaks_for[f"view_0[{j}]"].startswith(f"high: {CLASSES[i % 3]}")


def test_show_cuts_a_long_list(run):
    run("fit table.csv --target y --method lfdm --max-features 60 -o model")
    for flag, count in ("", 10), ("--top 3", 3), ("--all", 60):
        out = run(f"show model {flag}").out
        assert out.count("\ng") == count
        assert (f"and {60 - count} more" in out) == (count < 60)


def test_compare_panels(run):
    out = run(f"compare x.npy {LABELS} --folds 2 --panel-sizes 2,5 --chosen c.csv --plots p").out
    expected = lindep.compare({"x": X}, y, cv=2, panel_sizes=[2, 5], verbose=False)
    assert f"{expected.results['LFDM, panel of 5'].score:.4f}" in out
    chosen = pd.read_csv("c.csv", index_col=0)["LCDM, panel of 2"]
    assert chosen[chosen > 0].to_dict() == expected.chosen["LCDM, panel of 2"]
    assert {"panels.png", "chosen.png"} < set(os.listdir("p"))


def test_bench_with_few_informative_features(run):
    out = run("bench --features 2000 --samples 200 --classes 2 --informative 20").out
    data = Planted(2000, 200, 2, n_informative=20)
    peer = make_pipeline(SelectFdr(alpha=0.2), StandardScaler(), LogisticRegression(C=0.1))
    accuracy = peer.fit(*data.rows()).score(*data.rows(held_out=True))
    lfdm, lcdm, filtered, logistic = (line.partition("%")[0] for line in out.splitlines()[-4:])
    assert filtered.endswith(f"{100 * accuracy:.1f}")
    assert min(float(lfdm[-5:]), float(lcdm[-5:])) > float(logistic[-5:])


def test_bench_with_sparse_counts(run):
    out = run("bench --features 5000 --samples 300 --classes 3 --counts 100").out
    data = Counts(5000, 300, 3, n_words=100)
    peer = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=0))
    accuracy = peer.fit(*data.rows()).score(*data.rows(held_out=True))
    lfdm, svm = (line.partition("%")[0] for line in out.splitlines()[-2:])
    assert svm.endswith(f"{100 * accuracy:.1f}")
    assert float(lfdm[-5:]) > 70


def test_the_filtered_peer_keeps_all_if_none_passes():
    noise, y, _ = planted(60, 50, 2, 0)
    assert METHODS["filtered"].make(noise, 1).fit(noise, y)[0].get_support().all()


def spoken_for(run, model):
    lindep.save(model, "model")
    run("show model -o all.csv")
    return pd.read_csv("all.csv", index_col=0).speaks_for.fillna("").to_dict()


@pytest.mark.parametrize("Classifier", [lindep.LCDMClassifier, lindep.LFDMClassifier])
@pytest.mark.parametrize(
    "form", [np.float32, np.asfortranarray, sparse.csr_array, sparse.csc_array]
)
def test_correlated_features_speak_as_their_class_means_do(run, Classifier, form):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(120, 1)) + rng.normal(rng.normal(0, 0.3, (3, 300))[codes], 0.2)
    table[rng.random(table.shape) < 0.05], table[rng.random(table.shape) < 0.1] = np.nan, 0
    weights = rng.integers(3, size=120)
    found = spoken_for(run, Classifier(max_features=None).fit(form(table), y, weights))
    means = pd.DataFrame(table.repeat(weights, axis=0)).groupby(y.repeat(weights)).mean()
    for j, own in means.items():
        high, low = found[f"view_0[{j}]"].split("; ")
        assert (high[:9], low[:8]) == (f"high: {own.idxmax()}", f"low: {own.idxmin()}")


def test_a_feature_speaks_only_for_the_classes_that_stand_out(run):
    table = pd.DataFrame(
        {
            "two high": np.array([0, 1.1, 1])[codes],
            "constant": 0.1,
            "unseen in one": np.array([np.nan, 5, 7])[codes],
            "pet": np.array(["no", "yes", None])[codes],
        }
    )
    assert spoken_for(run, lindep.LFDMClassifier().fit(table[1:], y[1:])) == {
        "two high": "high: bee, cat; low: ant",
        "constant": "",
        "unseen in one": "high: cat; low: bee",
        "pet": "no: ant; yes: bee",
    }


@pytest.mark.parametrize("Classifier", [lindep.LCDMClassifier, lindep.LFDMClassifier])
def test_a_common_count_speaks_by_its_amounts_and_a_rare_one_by_its_presence(run, Classifier):
    rng = np.random.default_rng(0)
    depth = np.array([0.02, 0.1, 0.1])[codes, None]  # Each cell of a short row has a larger vote.
    counts = rng.poisson(depth, (len(y), 400))
    counts[:, 0] = rng.poisson(np.array([5, 2, 500])[codes])
    counts[:, 1] = (codes == 1) & (rng.random(len(y)) < 0.4)
    model = Classifier(max_features=None).fit(sparse.csr_array(counts), y)
    assert "columns vote" in model.plan_
    found = spoken_for(run, model)
    assert found["view_0[0]"].startswith("high: cat;")
    assert found["view_0[1]"] == "present: bee"
