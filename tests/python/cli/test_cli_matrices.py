"""The command on the formats of wide data, against the library on the same numbers."""

import bz2
import gzip
import io
import lzma
import sys
import tracemalloc
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
from numpy.testing import assert_allclose
from pyarrow import parquet
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import lindep

rng, y = np.random.default_rng(0), np.arange(60) % 2 + 1
COUNTS = rng.poisson(np.where(np.arange(30) % 6 == y[:, None], 3, 0.3)).astype(float)
COUNTS[0, [0, -1]] = 1
X = sparse.csr_array(COUNTS)
IDS, GENES = [f"s{i}" for i in range(60)], [f"g{j}" for j in range(30)]
CLINIC = pd.DataFrame({"age": rng.normal(50 + 5 * y).round(1), "ward": list("uvw") * 20}, IDS)
CALLS = np.where(rng.random(COUNTS.shape) < 0.05, np.nan, COUNTS.clip(max=2))
LABELS, LFDM = "--labels y.csv --target y", "--method lfdm -o model"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": IDS, "y": y}).to_csv("y.csv", index=False)
    CLINIC[::-1].to_csv("clinic.csv", index_label="id")


def write_h5ad(path, values, genes=GENES):
    """Text is held as objects, since not every anndata writes pandas' own type for it."""
    wards = pd.Categorical.from_codes(np.arange(60) % 3, pd.Index(list("uvw"), object))
    obs = pd.DataFrame({"y": y, "age": CLINIC.age.tolist(), "ward": wards}, pd.Index(IDS, object))
    anndata.AnnData(values, obs, pd.DataFrame(index=pd.Index(genes, object))).write_h5ad(path)


def write_10x(prefix, values, genes=GENES, packed=".gz"):
    with (gzip.open if packed else open)(f"{prefix}matrix.mtx{packed}", "wb") as file:
        scipy.io.mmwrite(file, values.T)
    plain = {"sep": "\t", "header": False, "index": False}
    features = pd.DataFrame({"id": [f"E{x}" for x in genes], "symbol": genes})
    features.to_csv(f"{prefix}{'features' if packed else 'genes'}.tsv{packed}", **plain)
    pd.Series(IDS).to_csv(f"{prefix}barcodes.tsv{packed}", **plain)


def write_bed(stem, calls, genes=GENES, alleles=("A G",) * 30):
    """By PLINK's specification: two bits for each call, of which 00 is two of the first allele."""
    codes = np.select([calls == 2, calls == 1, calls == 0], [0, 2, 3], 1).T
    packed = codes.reshape(len(genes), -1, 4) @ [1, 4, 16, 64]
    Path(f"{stem}.bed").write_bytes(b"\x6c\x1b\x01" + packed.astype("u1").tobytes())
    variants = (f"1 {x} 0 {x[1:]} {pair}\n" for x, pair in zip(genes, alleles, strict=True))
    Path(f"{stem}.bim").write_text("".join(variants).replace(" ", "\t"))
    Path(f"{stem}.fam").write_text("".join(f"F {IDS[i]} 0 0 1 {y[i]}\n" for i in range(len(calls))))


def write(name):
    """A file of that name, and the numbers in it."""
    kind = name.split(".")[1]
    values = {"dense.h5ad": COUNTS, "x.npy": COUNTS, "x.bed": CALLS}.get(name, X)
    if kind == "h5ad":
        write_h5ad(name, values.tocsc() if "csc" in name else values)
    elif kind == "bed":
        write_bed("x", CALLS)
    elif kind in ("svm", "libsvm"):
        dump_svmlight_file(X, y, text := io.BytesIO(), zero_based=False)
        packer = {"gz": gzip, "bz2": bz2, "xz": lzma}.get(name.split(".")[-1])
        Path(name).write_bytes(packer.compress(text.getvalue()) if packer else text.getvalue())
    elif name.startswith("matrix"):
        write_10x("", X, packed=name.removeprefix("matrix.mtx"))
    else:
        {"npz": sparse.save_npz, "mtx": scipy.io.mmwrite, "npy": np.save}[kind](name, values)
    return values


def predicted(run, arguments):
    return pd.read_csv(io.StringIO(run(f"predict model {arguments}").out))


def assert_predicts(run, arguments, expected):
    assert_allclose(predicted(run, arguments).filter(like="p_"), expected, atol=1e-6)


NAMED = ["dense.h5ad", "csr.h5ad", "csc.h5ad", "x.bed", "matrix.mtx.gz", "matrix.mtx"]
UNNAMED = ["x.npy", "x.npz", "x.mtx", "x.svm", "x.libsvm.gz", "x.svm.bz2", "x.svm.xz"]


@pytest.mark.parametrize("method", ["lcdm", "lfdm"])
@pytest.mark.parametrize("name", NAMED + UNNAMED)
def test_a_file_alone(run, name, method):
    values = write(name)
    run(f"fit {name} {LABELS} --id id --method {method} -o model")
    model = getattr(lindep, f"{method.upper()}Classifier")().fit(values, y)
    assert_predicts(run, name, model.predict_proba(values))
    assert lindep.load("model").layout_.feature_names == (GENES if name in NAMED else None)
    assert list(predicted(run, name).get("id", [])) == (IDS if name in NAMED else [])


@pytest.mark.parametrize("name", ["csr.h5ad", "x.bed", "matrix.mtx.gz", "x.npy", "x.npz", "x.svm"])
def test_a_file_beside_a_table_in_another_order(run, name):
    views = {"wide": write(name), "clinic": CLINIC}
    given = f"--view wide={name} --view clinic=clinic.csv --id id"
    run(f"fit {given} {LABELS} {LFDM}")
    CLINIC.to_csv("clinic.csv", index_label="id")
    model = lindep.LFDMClassifier().fit(views, y)
    assert_predicts(run, given, model.predict_proba(views))
    assert_predicts(run, f"--view wide={name}", model.predict_proba(views | {"clinic": None}))
    assert "wide alone" in run(f"compare {given} {LABELS} --folds 2").out
    assert run(f"bench {given} {LABELS} --methods lfdm").out.startswith("34 features, 60 rows")


@pytest.mark.parametrize("name", ["csr.h5ad", "dense.h5ad", "x.bed"])
def test_samples_that_a_matrix_lacks_or_that_have_no_label(run, name):
    values, ids = write(name), [*IDS[:3:-1], "new", "newer"]
    labels, clinic = [*y[:3:-1], 1, 2], CLINIC.reindex(ids).fillna({"age": 55, "ward": "u"})
    clinic.assign(truth=labels).to_csv("clinic.csv", index_label="id")
    run(f"fit --view clinic=clinic.csv --view wide={name} --id id --target truth {LFDM}")
    rows = np.vstack([sparse.csr_array(values).toarray()[:3:-1], np.full((2, 30), np.nan)])
    views = {"clinic": clinic, "wide": sparse.csr_array(rows) if values is X else rows}
    expected = lindep.LFDMClassifier().fit(views, labels).predict_proba(views)
    assert_allclose(lindep.load("model").predict_proba(views), expected, atol=1e-6)


@pytest.mark.parametrize("values", [X, COUNTS])
def test_a_new_matrix_is_matched_by_name(run, values):
    write_h5ad("x.h5ad", values)
    run(f"fit x.h5ad --target y --ignore g2* --max-features none {LFDM}")
    own = [j for j, name in enumerate(GENES) if name[1] != "2"]
    model, order = lindep.load("model"), rng.permutation(30)
    assert model.layout_.feature_names == [GENES[j] for j in own]
    write_h5ad("new.h5ad", values[:, order], [GENES[j] for j in order])
    write_10x("new_", X[:, order], [GENES[j] for j in order])
    pd.DataFrame(COUNTS, columns=GENES).to_csv("new.csv")
    for name in "new.h5ad", "new_matrix.mtx.gz", "new.csv":
        assert_predicts(run, name, model.predict_proba(values[:, own]))
    write_h5ad("new.h5ad", values[:, 2:], GENES[2:])
    assert "lacks the features 'g0', 'g1'" in run("predict model new.h5ad", 1).err
    gappy = np.where(np.arange(30) < 2, np.nan, COUNTS)[:, own]
    assert_predicts(run, "new.h5ad --allow-missing-columns", model.predict_proba(gappy))


@pytest.mark.parametrize(
    "flags", ["--view x=g* --view x.annotations=age,ward", "--numeric age --categorical ward"]
)
def test_columns_of_obs_are_features_only_by_name(run, flags):
    write_h5ad("x.h5ad", X)
    run(f"fit x.h5ad --target y {flags} {LFDM}")
    views = {"x": X, "x.annotations": CLINIC}
    assert_predicts(run, "x.h5ad", lindep.LFDMClassifier().fit(views, y).predict_proba(views))


def test_groups_from_obs_and_the_names_of_a_panel(run):
    write_h5ad("x.h5ad", COUNTS)
    run("compare x.h5ad --target y --groups age --folds 3 --panel-sizes 2 --chosen c.csv")
    frame = pd.DataFrame(COUNTS, columns=GENES)
    expected = lindep.compare(
        {"x": frame}, y, groups=CLINIC.age.tolist(), cv=3, panel_sizes=[2], verbose=False
    )
    chosen = pd.read_csv("c.csv", index_col=0)["LFDM, panel of 2"]
    assert chosen[chosen > 0].to_dict() == expected.chosen["LFDM, panel of 2"]


def test_alleles_are_counted_as_in_fit(run):
    write_bed("x", CALLS)
    run(f"fit x.bed --target phenotype --max-features none {LFDM}")
    expected = lindep.LFDMClassifier(max_features=None).fit(CALLS, y).predict_proba(CALLS)
    swapped = np.arange(30) % 4 == 1
    calls, alleles = np.where(swapped, 2 - CALLS, CALLS), np.where(swapped, "G A", "A G")
    write_bed("new", calls[:, ::-1], GENES[::-1], alleles[::-1])
    assert_predicts(run, "new.bed", expected)
    write_bed("new", calls, alleles=[pair.replace(pair[0], "0") for pair in alleles])
    assert_predicts(run, "new.bed", expected)
    write_bed("new", CALLS, alleles=["T C"] * 30)
    assert "'g0' has the alleles T C, but in fit it had A G" in run("predict model new.bed", 1).err
    write_bed("x", CALLS, alleles=["0 G"] * 30)
    run(f"fit x.bed --target phenotype --max-features none {LFDM}")
    write_bed("new", 2 - CALLS, alleles=["G 0"] * 30)
    assert_predicts(run, "new.bed", expected)
    lindep.save(lindep.LFDMClassifier().fit(CALLS, y), "model")
    assert "which allele it counts" in run("predict model x.bed", 1).err


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_keeps_its_base_at_any_width(run, zero_based):
    dump_svmlight_file(X, y, "x.svm", zero_based=zero_based)
    run(f"fit x.svm {LFDM}")
    model = lindep.LFDMClassifier().fit(X, y)
    inner = COUNTS * (np.arange(30) > 0) * (np.arange(30) < 20)
    for new in inner[:, :20], np.c_[inner, np.ones(60)], 0 * inner:
        dump_svmlight_file(new, 0 * y, "new.svm", zero_based=zero_based)
        assert_predicts(run, "new.svm", model.predict_proba(inner * new.any()))
    assert list(lindep.load("model").classes_) == [1, 2]
    lindep.save(model, "model")
    dump_svmlight_file(inner, y, "new.svm", zero_based=zero_based)
    assert "--base" in run("predict model new.svm", 1).err
    assert_predicts(run, f"new.svm --base {1 - zero_based}", model.predict_proba(inner))


def test_libsvm_with_a_billion_columns(run):
    wide = sparse.csr_array((X.data, X.indices * 33_000_000, X.indptr), (60, 10**9))
    # scikit-learn's writer would take memory for every column.
    cells = (zip(row.indices, row.data, strict=True) for row in sparse.csr_matrix(wide))
    rows = (" ".join(f"{k}:{x}" for k, x in row) for row in cells)
    Path("x.svm").write_text("\n".join(map("{} {}".format, y, rows)))
    tracemalloc.start()
    run(f"fit x.svm {LFDM}")
    assert_predicts(run, "x.svm", lindep.LFDMClassifier().fit(wide, y).predict_proba(wide))
    assert "[33000000]" in run("show model --all --plot importances.png").out
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**8


def test_a_turned_matrix_and_labels_without_ids(run):
    scipy.io.mmwrite("x.mtx", X.T)
    write_10x("", X)
    pd.DataFrame({"y": y}).to_csv("y.csv", index=False)
    expected = lindep.LFDMClassifier().fit(X, y).predict_proba(X)
    for given in "x.mtx --transpose", "matrix.mtx.gz", "matrix.mtx.gz --transpose":
        run(f"fit {given} {LABELS} {LFDM}")
        assert_predicts(run, given, expected)


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.int8()), pa.list_(pa.float64(), 30)]
)
def test_a_parquet_column_of_lists_is_a_view(run, kind):
    lists = pa.array([None, *COUNTS[1:].astype(int).tolist()], kind)
    table = pa.table({"id": IDS, "text": lists, "age": CLINIC.age, "y": y})
    parquet.write_table(table, "t.parquet")
    views = {"t": CLINIC[["age"]], "text": np.r_[[np.full(30, np.nan)], COUNTS[1:]]}
    expected = lindep.LFDMClassifier().fit(views, y).predict_proba(views)
    for given, names in {
        "t.parquet": ["t", "text"],
        "--view a=t.parquet": ["a", "a.text"],
        "t.parquet --view a=age --view b=text": ["a", "b"],
    }.items():
        run(f"fit {given} --id id --target y {LFDM}")
        assert list(lindep.load("model").views_) == names
        assert_predicts(run, given, expected)
    parquet.write_table(table.set_column(1, "text", pa.array([[1] * 31] * 60)), "new.parquet")
    assert "column 'text' has 31 columns" in run("predict model new.parquet", 1).err
    parquet.write_table(table[:1], "new.parquet")
    assert_predicts(run, "new.parquet", expected[:1])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"fit cut.h5ad {LABELS} -o m", "cut.h5ad is not a whole AnnData file"),
        (f"fit cut.bed {LABELS} -o m", "cut.bed is not a whole PLINK 1 file"),
        (f"fit cut.npz {LABELS} -o m", "cut.npz is not a whole"),
        (f"fit cut.mtx {LABELS} -o m", "cut.mtx is not a whole Matrix Market file"),
        ("fit cut.svm -o m", "cut.svm is not a whole libsvm file"),
        (f"fit dense.npz {LABELS} -o m", "scipy.sparse.save_npz"),
        (f"fit none.h5ad {LABELS} -o m", "none.h5ad: No such file"),
        (f"fit alone.bed {LABELS} -o m", "alone.fam: No such file"),
        (f"fit odd_matrix.mtx.gz {LABELS} -o m", "list 29 features"),
        (f"fit x.npz {LABELS} --transpose -o m", "y.csv has 60 rows, but x.npz has 30"),
        (f"fit csr.h5ad {LABELS} -o m", "IDs in y.csv with --id"),
        ("fit csr.h5ad --target z -o m", "(see --labels); it has 'y', 'age', 'ward'"),
        ("fit csr.h5ad --target y --categorical g1 -o m", "has no levels"),
        ("fit ragged.parquet --target y -o m", "have the lengths [1, 2]"),
        ("fit x.bed --target phenotype -o x.fam", "one of the inputs"),
        (f"compare matrix.mtx {LABELS} -o barcodes.tsv", "one of the inputs"),
        (
            "fit --view a=x.npz --view b=clinic.csv --view c=csr.h5ad --target y --id id -o m",
            "different orders",
        ),
    ],
)
def test_refusals(run, line, message):
    for name in "csr.h5ad", "x.bed", "x.npz", "x.mtx", "matrix.mtx":
        write(name)
        Path(name).with_stem("cut").write_bytes(Path(name).read_bytes()[:200])
    for suffix in ".bim", ".fam":
        Path(f"cut{suffix}").write_text(Path(f"x{suffix}").read_text())
    Path("alone.bed").write_bytes(Path("x.bed").read_bytes())
    Path("cut.svm").write_text("1 1:2 3:\n")
    np.savez("dense.npz", COUNTS)
    write_10x("odd_", X, GENES[1:])
    parquet.write_table(pa.table({"v": [[1], [1, 2]] * 30, "y": y}), "ragged.parquet")
    assert message in run(line, 1).err


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("csr.h5ad", "anndata", "anndata"), ("x.bed", "bed_reader", "plink")],
)
def test_a_missing_library_is_named_with_its_extra(run, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install 'lindep[{extra}]'" in run(f"fit {name} {LABELS} -o m", 1).err


@pytest.mark.parametrize("method", ["lfdm", "blend"])
def test_one_matrix_does_not_stand_for_two_views(run, method):
    np.save("a.npy", COUNTS[:, 1:3])
    np.save("b.npy", COUNTS[:, 7:9])
    run(f"fit --view a=a.npy --view b=b.npy {LABELS} --method {method} -o model")
    assert run("predict model a.npy", 1).err.startswith("lindep: error: a.npy ")


def test_a_blend_of_lists_beside_plain_outputs(run):
    sources = {"score": COUNTS[:, 8] - COUNTS[:, 7], "logits": COUNTS[:, 1:3]}
    table = pa.table({name: cells.tolist() for name, cells in sources.items()} | {"y": y})
    parquet.write_table(table, "t.parquet")
    run("fit t.parquet --target y --method blend -o model")
    expected = lindep.combiners.Blend().fit(sources, y).predict_proba(sources)
    assert_predicts(run, "t.parquet", expected)
