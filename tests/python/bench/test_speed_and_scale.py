"""What the benchmarks report; never how fast anything is."""

import json
from argparse import Namespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bench import __main__ as both
from bench import _measure, _report, datasets, scale, speed, verification
from bench._measure import GIB, MIB, Measurement
from lindep import KDEPosteriors, LFDMClassifier


def read(folder, name):
    return json.loads((folder / f"{name}.json").read_text()), (folder / f"{name}.md").read_text()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A quick run, with generated sets in place of the outside ones and a stray file."""
    folder = tmp_path_factory.mktemp("bench")
    X, y = datasets.make_large(400, 120, 2)
    for name in "msrc", "flowers17_words", "bbc":
        np.savez(folder / name, view_0=X * (X > 1.5), y=y)
    np.savez(folder / "stray", frames=X)
    both.main(["--quick", "--data", str(folder), "--out", str(folder)])
    return folder


def test_speed_reports_every_target(results):
    record, text = read(results, "speed")
    targets = [row for row in record["rows"] if row["at_least"] or row["at_most"]]
    bounds = [row["at_least"] or row["at_most"] for row in targets]
    assert bounds == [200, 30, 150, 1.5, 12, 1.3, 1.7, 1.7, 15, 15, 1, 1, 3, 3, 3, 3, 200, 1.6]
    assert {row["verdict"] for row in targets} <= {"met", "missed"}
    assert all(row["work"] in text for row in record["rows"])
    assert "figures mean nothing" in text


def test_scale_solves_the_same_lp_both_ways(results):
    record, text = read(results, "scale")
    names = {case["name"] for case in record["cases"]}
    assert names == {"K sweep", "n sweep", "L sweep", "digit", "msrc", "flowers17_words", "bbc"}
    for case in record["cases"]:
        assert_allclose(case["lfdm"]["objective"], case["highs"]["objective"], rtol=1e-6, atol=1e-9)
        assert case["logistic"]["peak_bytes"] > MIB
    assert "posteriors" in text
    assert (results / "scale.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("ours", "faster", "costlier"),
    [
        (Measurement(seconds=1), "met", "met"),
        (Measurement(seconds=2), "missed", "met"),
        (Measurement(seconds=13), "missed", "missed"),
        (Measurement(seconds=1, converged=False), "not certified", "not certified"),
        (Measurement(failure="time-out"), "not measured", "not measured"),
    ],
)
def test_verdicts(ours, faster, costlier):
    other = Measurement(seconds=4)
    assert speed.speed_up("", ours, other, at_least=3).cells()["Verdict"] == faster
    assert speed.cost("", ours, other, at_most=3).cells()["Verdict"] == costlier


def test_the_peers_do_the_same_work():
    X, y = datasets.make_large(4, 90, 3)
    plain = {"shrinkage": 0, "leave_one_out": False, "exact": True}
    kde = KDEPosteriors(**plain).fit(X, y)
    assert_allclose(speed.posteriors_by_kdepy(X, y, kde.bandwidths_), kde.transform(X), atol=5e-3)
    model = LFDMClassifier(link="linear", **plain).fit(X, y)
    labels = speed.predict_by_numpy(X, y, model.bandwidths_, model.weights_, X)
    assert_array_equal(labels, model.predict(X))


def test_a_lack_of_memory_is_reported_as_such():
    assert _measure.isolated(np.empty, GIB, memory_limit=4 * GIB).failure == "out of memory"


def test_highs_is_spared_larger_sizes_after_a_time_out():
    limits = Namespace(quick=True, time_limit=1e-6, memory_limit=8)
    cases = scale.sweep({"n": 100, "L": 3}, "K", [30, 40], limits)
    shown = [scale.comparison(case)["Whole LP in HiGHS"] for case in cases]
    assert shown == ["time-out", "not tried"]


def test_a_bar_in_a_name_stays_in_its_cell():
    assert _report.table([{"Data": "a|b"}]) == "| Data |\n| ---- |\n| a\\|b |"


def test_verification_keeps_subjects_apart(tmp_path):
    probe, enrolled = np.indices((60, 60)).reshape(2, -1)
    train, test = verification.split_by_subject(probe, enrolled, seed=0)
    assert train.sum() == test.sum() == 900
    assert {*probe[train], *enrolled[train]}.isdisjoint({*probe[test], *enrolled[test]})

    y = probe == enrolled
    a, b = np.random.default_rng(0).normal(2.0 * y[:, None], size=(2, len(y), 1))
    np.savez(tmp_path / "pairs", view_0=a, view_1=b, y=y, groups=probe, column_subject=enrolled)
    verification.main(
        ["--quick", "--set", "pairs", "--data", str(tmp_path), "--out", str(tmp_path)]
    )
    eer = {
        name: splits[0][0] for name, splits in read(tmp_path, "verification")[0]["rates"].items()
    }
    assert eer["LFDM"] < min(eer["view_0 alone"], eer["view_1 alone"])
