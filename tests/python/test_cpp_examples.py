"""Models cross between Python and the programs of cpp/examples, in the folder LINDEP_EXAMPLES."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest

import lindep
from blobs import blobs, posteriors
from lindep.datasets import load_digit_views

FOLDER = os.environ.get("LINDEP_EXAMPLES")
pytestmark = pytest.mark.skipif(not FOLDER, reason="LINDEP_EXAMPLES is not set")


def assert_cpp_agrees(model, path, X, numbers=None):
    numbers = X if numbers is None else numbers
    rows = "".join(",".join(map(repr, row.ravel().tolist())) + "\n" for row in numbers)
    printed = subprocess.check_output([f"{FOLDER}/score_stream", path], input=rows, text=True)
    table = np.array([line.split(",") for line in printed.splitlines()])
    assert table[:, 0].tolist() == [str(label) for label in model.predict(X)]
    np.testing.assert_allclose(table[:, 1:].astype(float), model.predict_proba(X), 1e-8, 1e-300)


@pytest.mark.parametrize("kind", ["tables", "exact", "some columns", "lcdm"])
def test_cpp_scores_a_model_from_python(kind, tmp_path):
    digit = load_digit_views()
    X, y, new = digit.data[::20], digit.target[::20] + 1, digit.data[7::50].astype(float)
    new[::3, ::5] = np.nan
    if kind == "lcdm":
        posteriors = lindep.KDEPosteriors()
        X, new = posteriors.fit_transform(X[:, :30], y), posteriors.transform(new[:, :30])
        model = lindep.combiners.LCDM(link="log")
    else:
        views = {"b": slice(300, 400), "a": slice(5, 50)} if kind == "some columns" else None
        model = lindep.LFDMClassifier(exact=kind == "exact", views=views, class_weight={1: 3})
    lindep.save(model.fit(X, y), tmp_path / "model")
    assert_cpp_agrees(model, tmp_path / "model", new)


def test_python_scores_a_model_from_cpp(tmp_path):
    subprocess.run([f"{FOLDER}/train", tmp_path / "model"], check=True)
    model = lindep.load(tmp_path / "model")
    assert model.feature_names_in_.tolist() == ["grams", "centimetres", "sugar"]
    assert_cpp_agrees(model, tmp_path / "model", np.geomspace([50, 4, 9], [2000, 18, 15], 40))


@pytest.mark.parametrize("kind", ["pool", "blend"])
def test_cpp_scores_the_default_model_and_a_blend(kind, tmp_path):
    digit = load_digit_views()
    X, y, new = digit.data[::20], digit.target[::20], digit.data[7::50].astype(float)
    new[::3, ::5], new[::4, digit.views["fou"]] = np.nan, np.nan
    model = lindep.LCDMClassifier(views={view: digit.views[view] for view in ("pix", "fou")})
    if kind == "blend":
        scores = lindep.ViewScores(views=model.views)
        X, new = (np.log(p) for p in (scores.fit_transform(X, y), scores.transform(new)))
        model = lindep.combiners.Blend()
    lindep.save(model.fit(X, y), tmp_path / "model")
    assert_cpp_agrees(model, tmp_path / "model", new)


def test_python_scores_the_default_model_from_cpp(tmp_path):
    subprocess.run([f"{FOLDER}/fuse_views", tmp_path / "model"], check=True)
    model = lindep.load(tmp_path / "model")
    assert list(model.views_) == ["size", "colour"]
    assert_cpp_agrees(
        model, tmp_path / "model", np.geomspace([30, 3, 80, 70], [99, 7, 220, 25], 40)
    )


@pytest.mark.parametrize("kind", [lindep.LCDMClassifier, lindep.LFDMClassifier])
def test_cpp_takes_a_level_as_its_place_among_the_sorted_ones(kind, tmp_path):
    rng = np.random.default_rng(0)
    codes, sizes = rng.integers(3, size=90), rng.normal(size=90)
    table = pd.DataFrame({"site": np.array(["east", "north", "west"])[codes], "size": sizes})
    model = kind()
    lindep.save(model.fit(table, 1 * ((codes == 1) + sizes > 0.5)), tmp_path / "model")
    assert_cpp_agrees(model, tmp_path / "model", table, np.column_stack([codes, sizes]))


# The Laplace kernel is learnt in single precision, where the two sides' BLAS round differently. One
# view of nine columns has too few rows for it.
@pytest.mark.parametrize(
    ("method", "widths", "rounding"),
    [
        ("views", [9], 1e-5),
        ("views", [3, 2, 4], 1e-3),
        ("lfdm", [3, 2, 4], 1e-5),
        ("blend", [3] * 4, 1e-5),
        ("lcdm", [3] * 4, 1e-5),
    ],
)
def test_both_languages_fit_the_same_model(method, widths, rounding, tmp_path):
    n_rows = 69 if len(widths) == 1 else 90
    X, y = blobs(n_rows, spread=2) if method in ("views", "lfdm") else posteriors()
    X[::7, 3] = np.nan
    lines = (
        " ".join(map(repr, [label, *row.ravel().tolist()]))
        for label, row in zip(y.tolist(), X, strict=True)
    )
    command = [f"{FOLDER}/fit_table", method, tmp_path / "model", *map(str, widths)]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)
    theirs = lindep.load(tmp_path / "model")
    ours = type(theirs)(solver="interior-point")
    (ours.set_params(views=widths) if X.ndim == 2 else ours).fit(X, y)
    np.testing.assert_allclose(theirs.predict_proba(X), ours.predict_proba(X), atol=rounding)
    np.testing.assert_allclose(theirs.weights_, ours.weights_, atol=10 * rounding)
    assert theirs.explain(X).feature_names == ours.explain(X).feature_names
    if X.ndim == 2:
        np.testing.assert_allclose(
            theirs.feature_importances_, ours.feature_importances_, atol=rounding
        )
