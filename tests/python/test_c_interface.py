"""The shared runtime that is installed under LINDEP_RUNTIME, through ctypes, against Python."""

import ctypes
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_void_p
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lindep
from blobs import posteriors

PREFIX = Path(os.environ.get("LINDEP_RUNTIME", "")).absolute()
LIBRARY = PREFIX / "lib" / "liblindep-runtime.so"
pytestmark = pytest.mark.skipif(
    "LINDEP_RUNTIME" not in os.environ, reason="LINDEP_RUNTIME is unset"
)

INPUTS, CLASSES, VIEWS = 1, 2, 3
TYPES = {"float32": 1, "float64": 2, "int32": 3, "int64": 4}

rng = np.random.default_rng(0)
y = np.array(["no", "sí"])[rng.integers(2, size=600)]
FRAME = pd.DataFrame(
    {
        "size": rng.normal(y == "no").round(2),
        "site": np.array(["east", "north", "über"])[rng.integers(2, size=600) + (y == "no")],
        "born": pd.to_datetime(rng.normal(y == "no") * 1e8, unit="s").round("s"),
        "wait": pd.to_timedelta(rng.integers(9999, size=600), unit="s"),
        "unread": rng.normal(size=600),
    }
)
TEXTS = FRAME.map(lambda cell: cell.isoformat() if hasattr(cell, "isoformat") else str(cell))
FRAME_VIEWS = {"place": ["size", "site"], "times": ["born", "wait"]}


class Rows(ctypes.Structure):
    _fields_ = (
        *(("n_rows", c_int64), ("n_columns", c_int64), ("values", c_void_p)),
        *(("value_type", c_int32), ("index_type", c_int32)),
        *(("starts", c_void_p), ("indices", c_void_p)),
    )

    @classmethod
    def of(cls, X):
        if not sparse.issparse(X):
            return cls(*X.shape, X.ctypes.data, TYPES[X.dtype.name])
        types = TYPES[X.dtype.name], TYPES[X.indices.dtype.name]
        return cls(
            *X.shape, X.data.ctypes.data, *types, X.indptr.ctypes.data, X.indices.ctypes.data
        )


class Column(ctypes.Structure):
    _fields_ = ("kind", c_int32), ("is_read", c_int32), ("n_levels", c_int64)


@cache
def library():
    loaded = ctypes.CDLL(LIBRARY)
    loaded.lindep_last_error.restype = loaded.lindep_version.restype = c_char_p
    return loaded


def call(name, *arguments):
    if getattr(library(), f"lindep_{name}")(*arguments) != 0:
        raise ValueError(library().lindep_last_error().decode())


class Served:
    """A model from Python, and the same one behind the C interface."""

    def __init__(self, model, path):
        self.model, self.path, self.handle = model, path, c_void_p()
        lindep.save(model, path)
        call("load", bytes(path), byref(self.handle))

    def __del__(self):
        library().lindep_free(self.handle)

    def ask(self, name, result_type, *arguments):
        result = result_type()
        call(name, self.handle, *arguments, byref(result))
        return getattr(result, "value", result)

    def names(self, which):
        count = self.ask("count", c_int64, which)
        return [self.ask("name", c_char_p, which, c_int64(i)).decode() for i in range(count)]

    def number(self, column, text):
        position = self.ask("find", c_int64, INPUTS, column.encode())
        return self.ask("to_number", c_double, c_int64(position), text.encode())

    def numbers(self, texts):
        return np.array([[*map(self.number, texts, row)] for row in texts.to_numpy()])

    def predict(self, name, X, *shape, scratch=None):
        out = np.empty((X.shape[0], *shape), np.int32 if name == "labels" else float)
        last = [] if name == "contributions" else [scratch]
        call(name, self.handle, Rows.of(X), c_void_p(out.ctypes.data), *last)
        return out


@pytest.fixture(scope="module", params=[lindep.LCDMClassifier, lindep.LFDMClassifier])
def served(request, tmp_path_factory):
    model = request.param(views=FRAME_VIEWS).fit(FRAME, y)
    return Served(model, tmp_path_factory.mktemp("served") / "model")


def test_it_needs_only_the_standard_libraries_and_exports_only_its_interface():
    dynamic = subprocess.check_output(["readelf", "-d", LIBRARY], text=True)
    needed = set(re.findall(r"NEEDED.*\[(\S+?)\.so", dynamic))
    assert "libc" in needed
    assert {name for name in needed if not name.startswith("ld-")} <= {
        *("libstdc++", "libgcc_s", "libm", "libc", "libpthread")
    }
    assert library().lindep_version().decode() == lindep.__version__
    assert f"[{LIBRARY.name}.{lindep.__version__.rpartition('.')[0]}]" in dynamic

    symbols = subprocess.check_output(["nm", "-DCj", "--defined-only", LIBRARY], text=True)
    headers = "".join(file.read_text() for file in (PREFIX / "include" / "lindep").iterdir())
    exported = set(re.findall(r"^(?:.* for )?(?:lindep::)?(\w+)", symbols, re.MULTILINE))
    marked = re.findall(r"^(?:LINDEP_API .*?(\w+)\(|\w+ LINDEP_API (\w+) [:{])", headers, re.M)
    assert exported == set(map("".join, marked))


def test_the_names(served):
    assert served.names(INPUTS) == [*FRAME]
    assert served.names(CLASSES) == ["no", "sí"]
    assert served.names(VIEWS) == [*FRAME_VIEWS]
    assert served.ask("find", c_int64, CLASSES, "sí".encode()) == 1
    columns = [served.ask("describe", Column, c_int64(k)) for k in range(5)]
    assert [(each.kind, each.n_levels) for each in columns[:4]] == [(1, 0), (2, 3), (3, 0), (4, 0)]
    assert [each.is_read for each in columns] == [1, 1, 1, 1, 0]
    assert served.ask("level_name", c_char_p, c_int64(1), c_int64(2)).decode() == "über"
    with pytest.raises(ValueError, match="no column is named 'éé"):  # It is cut between characters.
        served.number("é" * 2000, "1")


def test_rows_of_texts_get_what_python_predicts(served):
    model, X = served.model, served.numbers(TEXTS)
    X[:, 4] = np.inf
    assert_array_equal(model.classes_[served.predict("labels", X)], model.predict(FRAME))
    assert_allclose(served.predict("probabilities", X, 2), model.predict_proba(FRAME), atol=1e-5)
    scores, explained = served.predict("scores", X, 2), model.explain(FRAME)
    assert_allclose(np.diff(scores)[:, 0], model.decision_function(FRAME), atol=1e-5)
    assert_allclose(served.predict("contributions", X, 2, 2), explained.by_view, atol=1e-5)


@pytest.mark.parametrize("values", ["float32", "float64"])
@pytest.mark.parametrize("indices", [None, "int32", "int64"])
def test_every_storage_gives_the_same_scores(served, values, indices):
    exact = served.numbers(TEXTS[:30]).astype("float32").astype(float)
    X = exact.astype(values)
    if indices:
        X = sparse.csr_array(X)
        X.indptr, X.indices = X.indptr.astype(indices), X.indices.astype(indices)
    assert_allclose(served.predict("scores", X, 2), served.predict("scores", exact, 2), atol=1e-12)


def test_threads_share_a_model(served):
    X = served.numbers(TEXTS)

    def one_by_one(rows):
        scratch = c_void_p(served.ask("new_scratch", c_void_p))
        scores = [served.predict("scores", row[None], 2, scratch=scratch) for row in rows]
        library().lindep_free_scratch(scratch)
        return np.vstack(scores)

    with ThreadPoolExecutor(3) as threads:
        found = np.vstack(list(threads.map(one_by_one, np.split(X, 3))))
    assert_array_equal(found, served.predict("scores", X, 2))


def test_sets_and_novelty_are_pythons(tmp_path):
    served = Served(lindep.LCDMClassifier(views=FRAME_VIEWS).fit(FRAME, y), tmp_path / "model")
    X, sets = served.numbers(TEXTS), np.empty((len(y), 2), bool)
    out = c_void_p(sets.ctypes.data)
    call("prediction_sets", served.handle, Rows.of(X), c_double(0.95), out, None)
    assert_array_equal(sets, served.model.predict_set(FRAME, 0.95))
    assert_allclose(served.predict("novelty", X), served.model.novelty(FRAME), atol=0.01)
    with pytest.raises(ValueError, match="coverage must lie"):
        call("prediction_sets", served.handle, Rows.of(X), c_double(95), out, None)


def test_a_blend_is_explained_by_its_sources_and_gives_likelihood_ratios(tmp_path):
    scores, labels = posteriors()
    given = {"face": scores[:, 0, 0], "voice": scores[:, 1, 0]}
    blend = Served(lindep.combiners.Blend().fit(given, labels == 0), tmp_path / "model")
    X = np.column_stack([*given.values()])
    assert blend.names(VIEWS) == [*given]
    assert blend.names(CLASSES) == ["false", "true"]
    assert blend.names(INPUTS) == [*given]
    assert_allclose(blend.predict("contributions", X, 2, 2), blend.model.explain(given).by_view)
    expected = blend.model.log_likelihood_ratio(given)
    assert_allclose(blend.predict("log_likelihood_ratios", X), expected, atol=1e-12)


def test_a_blend_names_its_columns_and_reads_labels_as_text(tmp_path):
    places, classes = np.arange(300) % 3, np.array([2, 10, 30])
    votes = classes[np.where(np.arange(300) % 7, places, 0)]
    given = {"net": rng.normal(np.eye(3)[places]), "reader": votes}
    blend = Served(lindep.combiners.Blend().fit(given, classes[places]), tmp_path / "model")
    assert blend.names(INPUTS) == ["net: 2", "net: 10", "net: 30", "reader"]
    X = np.c_[given["net"], [blend.number("reader", str(vote)) for vote in votes]]
    assert_allclose(blend.predict("probabilities", X, 3), blend.model.predict_proba(given))


def test_a_level_is_found_as_the_training_rows_spelt_it(tmp_path):
    texts = ["18\u201324", " O\u2019Brien", "true", "1.0", "New\u00a0 York"] * 20
    model = lindep.LFDMClassifier().fit(pd.DataFrame({"kind": texts}), np.arange(100) % 5)
    served = Served(model, tmp_path / "model")
    codes = np.array([[served.number("kind", text)] for text in texts[:5]])
    assert_array_equal(served.predict("probabilities", codes, 5).argmax(axis=1), range(5))


def test_texts_become_numbers(served):
    dates = "2024-02-29", "0001-01-01 23:59", "1969-12-31T23:59:59.25Z", "2038-01-20T03:14-09:30"
    for text in dates:
        date = datetime.fromisoformat(text)
        assert served.number("born", text) == date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    spans = {"P2D": (2,), "PT1.5S": (0, 1.5), "-P1DT2M": (-1, -120), "PT36H": (1.5,)}
    spans["P-1DT23H0M0S"] = 0, -3600
    for text, span in spans.items():
        assert served.number("wait", text) == timedelta(*span).total_seconds()
    assert served.number("size", "-1.5e3") == -1500
    assert np.isnan([served.number("site", "west"), *(served.number(x, "") for x in FRAME)]).all()


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ("born", "2023-02-29 2024-00-10 2024-1-1 31/01/2024 2024-01-01T 2024-01-01T24:00"),
        ("born", "2024-01-01T10:00:00. 2024-01-01T10:00+1 2024-01-01x 17"),
        ("wait", "P PT P1M P1H PD PT1S2M 1D P1DT"),
        ("size", "1,5 north 1e999 inf 1x"),
    ],
)
def test_other_texts_are_refused(served, column, texts):
    for text in texts.split():
        with pytest.raises(ValueError, match=f"needs a .* but got '{re.escape(text)}'"):
            served.number(column, text)


def test_the_example_explains_a_row(served):
    row = FRAME[:1].assign(wait=pd.to_timedelta([None]))
    cells = [f"{name}={TEXTS[name][0]}" for name in ("site", "born", "size")]
    printed = subprocess.check_output([PREFIX / "explain_row", served.path, *cells], text=True)
    names, numbers = zip(*map(str.split, printed.splitlines()), strict=True)
    probabilities = served.model.predict_proba(row)[0]
    label = probabilities.argmax()
    assert names == (served.model.classes_[label], *FRAME_VIEWS)
    expected = [probabilities[label], *served.model.explain(row).by_view[0, :, label]]
    assert_allclose(np.array(numbers, float), expected, atol=1e-5)


@pytest.mark.parametrize(("language", "compiler"), [("c", ["cc"]), ("cpp", ["c++", "-std=c++17"])])
def test_the_tutorials_program_agrees_with_python(language, compiler, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "tutorial-c-program.md").read_text("utf-8")
    samples, ran = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)), {}
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    exec(samples["python"], ran)
    pyplot.close("all")
    Path(f"wine.{language}").write_text(samples[language], "utf-8")
    flags = [f"-I{PREFIX}/include", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-Wall", "-Werror"]
    subprocess.run([*compiler, f"wine.{language}", *flags, "-o", "wine"], check=True)
    printed = subprocess.check_output("./wine", text=True).split()
    assert_allclose(np.array(printed, float), ran["model"].predict_proba(ran["new"])[0], atol=1e-5)
