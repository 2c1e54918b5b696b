import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

import lindep
from lindep import KDEPosteriors, LCDMClassifier, LFDMClassifier
from lindep.combiners import LCDM, Sum

VERSION1 = Path(__file__).parents[1] / "data" / "version1"
Y = np.arange(60) % 3


def features(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(Y[:, None], size=(60, 6))
    X[:, 1], X[:, 2], X[::7, 3] = rng.poisson(Y), 0, np.nan
    return X


@pytest.fixture
def path(tmp_path):
    return tmp_path / "modèle.lindep"


def reloaded(model, path):
    lindep.save(model, path)
    return lindep.load(path)


def assert_same(loaded, model, X):
    assert type(loaded) is type(model)
    assert repr(loaded) == repr(model)
    assert loaded.report_ == model.report_
    assert vars(loaded).keys() == vars(model).keys() - {"_held_out"}
    np.testing.assert_array_equal(loaded.weights_, model.weights_, strict=True)
    for method in ("predict", "decision_function", "predict_proba"):
        found, expected = getattr(loaded, method)(X), getattr(model, method)(X)
        np.testing.assert_array_equal(found, expected, strict=True)


def resealed(data):
    body = data[:16] + struct.pack("<Q", len(data)) + data[24:-4]
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"exact": True, "kernel": "epanechnikov", "link": "log", "max_time": np.inf},
        {"bandwidth": np.full((3, 6), 0.7), "class_weight": {0: 2, 2: 0.5}, "views": [2, 4]},
        {
            "nu": (0.2, 0.6),
            "calibrate": True,
            "cv": StratifiedKFold(3, shuffle=True, random_state=1),
        },
        {"views": {"late": [5, 3], "early": slice(0, 2), 7: range(1, 4, 2)}},
    ],
)
def test_lfdm_comes_back_bit_for_bit(parameters, path):
    model = LFDMClassifier(**parameters).fit(features(), Y)
    loaded = reloaded(model, path)
    assert_same(loaded, model, features(1))
    assert_same(loaded, model, sparse.csr_array(features(1)))
    np.testing.assert_equal(loaded.views_, model.views_)
    np.testing.assert_equal(getattr(loaded, "cv_results_", 0), getattr(model, "cv_results_", 0))
    np.testing.assert_array_equal(clone(loaded).fit(features(), Y).weights_, model.weights_)


def test_columns_are_still_matched_by_name(path):
    frame = pd.DataFrame(features(), columns=["é", "b", "c", "", "列", "f"])
    model = LFDMClassifier(views={"größe 大": ["f", "é"], "rest": frame.columns[2:5]}).fit(frame, Y)
    loaded = reloaded(model, path)
    assert loaded.feature_names_in_.tolist() == list(frame)
    np.testing.assert_array_equal(
        loaded.predict_proba(frame.iloc[:, ::-1]), model.predict_proba(frame)
    )


def test_lcdm_keeps_its_sources_and_their_columns(path):
    scores = KDEPosteriors().fit_transform(features(), Y)
    frames = {name: pd.DataFrame(scores[:, k], columns=list("xyz")) for k, name in enumerate("ab")}
    model = LCDM(nu=0.3).fit(frames, Y, classes=[2, 0, 1])
    assert_same(reloaded(model, path), model, {"b": frames["b"].iloc[:, ::-1], "a": frames["a"]})
    model = LCDM().fit(scores, Y)
    assert_same(reloaded(model, path), model, scores)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-128, 0, 5], np.int8),
        np.array([-(2**63), 0, 2**63 - 1]),
        np.array([0, 1, 2**64 - 1], np.uint64),
        np.array([-1, 0, 4], np.float32),
        np.array([True, False, True]),
        np.array(["", "🍎 a\0b", "12"], "U20"),
        np.array(["a\0", "a", 'ü\n"'], object),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_values_and_dtype(labels, path):
    model = LFDMClassifier().fit(features(), labels[Y])
    np.testing.assert_array_equal(reloaded(model, path).classes_, model.classes_, strict=True)


def test_a_parameter_that_is_not_data_is_left_out_with_a_warning(path):
    model = LFDMClassifier(random_state=np.random.RandomState(0)).fit(features(), Y)
    with pytest.warns(UserWarning, match="random_state will load as its default"):
        assert reloaded(model, path).random_state is None


def test_what_cannot_be_saved_leaves_the_old_file(path):
    path.write_text("old")
    with pytest.raises(NotFittedError):
        lindep.save(LFDMClassifier(), path)
    own = LCDMClassifier(estimators=RidgeClassifier()).fit(np.nan_to_num(features()), Y)
    with pytest.raises(ValueError, match="Pickle it instead, or save its combiner_"):
        lindep.save(own, path)
    with pytest.raises(ValueError, match="got Sum"):
        lindep.save(Sum(), path)
    with pytest.raises(ValueError, match="surrogates"):
        lindep.save(LFDMClassifier().fit(features(), np.array(["a", "b", "\ud800"])[Y]), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_the_combiner_of_an_lcdm_classifier_can_be_saved(path):
    model = LCDMClassifier(estimators=GaussianNB(), views=[1, 1]).fit(features()[:, 4:], Y)
    np.testing.assert_array_equal(reloaded(model.combiner_, path).weights_, model.weights_)


def test_the_systems_errors_are_os_errors(path):
    with pytest.raises(FileNotFoundError, match="modèle"):
        lindep.load(path)
    with pytest.raises(IsADirectoryError):
        lindep.save(lindep.load(VERSION1 / "lcdm.lindep"), path.parent)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "checksum"),
        (lambda data: data[:8] + b"\5" + data[9:], "version 5, which is newer"),
        (lambda data: pickle.dumps(data), "not a lindep model"),
        (lambda data: resealed(data[:32] + struct.pack("<Q", 2**60) + data[40:]), "too large"),
        (lambda data: resealed(data.replace(b'"<U5"', b'"<U1"')), "does not hold"),
        (lambda data: resealed(data.replace(b'"<U5"', b'"<V5"')), "not a dtype"),
        (lambda data: resealed(data.replace(b'{"dict"', b'{"eval"')), "a note is wrong"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(damage, cause, path):
    path.write_bytes(damage((VERSION1 / "tables.lindep").read_bytes()))
    with pytest.raises(ValueError, match=cause):
        lindep.load(path)


def sections(data):
    found, at = {}, 40
    while at < len(data) - 4:
        (length,) = struct.unpack_from("<Q", data, at)
        tag, _, size = struct.unpack_from(f"<{length}sBQ", data, at + 8)
        at += 17 + length + size
        found[tag] = data[at - size : at]
    return found


def test_an_unknown_section_is_skipped_unless_predictions_need_it(path):
    model = LFDMClassifier().fit(features(), Y)
    lindep.save(model, path)
    body = path.read_bytes()[:-4]

    def add_section(needed):
        data = body + struct.pack("<Q5sBQ3s4x", 5, b"later", needed, 3, b"abc")
        path.write_bytes(resealed(data[:16] + struct.pack("<Q", len(data)) + data[24:]))

    add_section(needed=False)
    np.testing.assert_array_equal(lindep.load(path).weights_, model.weights_)
    add_section(needed=True)
    with pytest.raises(ValueError, match=r"section 'later'.*upgrade"):
        lindep.load(path)


def test_a_file_is_laid_out_as_documented(path):
    model = LFDMClassifier(link="log").fit(features(), Y)
    lindep.save(model, path)
    data = path.read_bytes()
    assert struct.unpack_from("<8sIIQQQ", data) == (b"\x89LINDEP\n", 4, 1, len(data), 3, 6)
    found = sections(data)
    assert list(found)[:2] == [b"fusion", b"densities"]
    assert found[b"fusion"][0] == 1
    weights = np.frombuffer(found[b"fusion"], "<f8", 18, 1)
    np.testing.assert_array_equal(weights, model.weights_.ravel())
    assert resealed(data) == data


@pytest.mark.parametrize(
    ("name", "labels"),
    [("tables", ["apple", "plum", "梨"]), ("exact", [1, 2, 3]), ("lcdm", [False, True])],
)
def test_version_1_files_score_as_they_did(name, labels):
    model = lindep.load(VERSION1 / f"{name}.lindep")
    rows, scores = (np.loadtxt(VERSION1 / f"{name}.{part}.txt") for part in ("rows", "scores"))
    if name == "lcdm":
        rows, scores = rows.reshape(len(rows), -1, 2), scores[:, 1] - scores[:, 0]
    np.testing.assert_allclose(model.decision_function(rows), scores, atol=1e-9, rtol=0)
    assert repr(model.classes_.tolist()) == repr(labels)


@pytest.mark.parametrize("name", ["pool", "ranks", "blend", "lcdm"])
def test_version_2_files_score_as_they_did(name):
    folder = VERSION1.with_name("version2")
    model = lindep.load(folder / f"{name}.lindep")
    rows, scores = (np.loadtxt(folder / f"{name}.{part}.txt") for part in ("rows", "scores"))
    if name in ("pool", "ranks"):
        levels = np.array(["a", "b", "c"])[rows[:, 0].astype(int)]
        rows = pd.DataFrame(rows).add_prefix("x").assign(x0=levels)
    else:
        rows = np.hsplit(rows, range(3, rows.shape[1], 3))
    np.testing.assert_allclose(model.decision_function(rows), scores, atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    "stem",
    sorted(VERSION1.parent.glob("version[34]/*.lindep")),
    ids=lambda x: f"{x.parent.name}/{x.stem}",
)
def test_later_files_score_as_they_did(stem):
    folder, name = stem.parent, stem.stem
    model = lindep.load(folder / f"{name}.lindep")
    rows, scores = (np.loadtxt(folder / f"{name}.{part}.txt") for part in ("rows", "scores"))
    if name in ("pool", "table", "tall"):
        levels = [f"s{code:02.0f}" for code in rows[:, 0]]
        rows = pd.DataFrame(rows).add_prefix("x").assign(x0=levels)
    elif name in ("blend", "lcdm"):
        rows = np.hsplit(rows, 4)
    rounding = 1e-4 if name == "single" else 1e-9
    np.testing.assert_allclose(model.decision_function(rows), scores, atol=rounding, rtol=0)


def test_a_fit_in_cpp_gives_its_options_as_parameters():
    model = lindep.load(VERSION1 / "exact.lindep")
    assert (model.exact, model.kernel, model.solver) == (True, "triangle", "interior-point")
    assert (model.nu, model.shrinkage, model.views) == (0.25, 0.125, {"a": [0], "b": [1, 2, 3]})
