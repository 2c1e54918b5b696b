"""The whole command in quick mode, whose generated data have known answers."""

import json

import numpy as np
import pytest
from matplotlib.image import imread

from bench.paper.__main__ import main


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    main(["--quick", "--output", str(folder)])
    return folder


def column(output, experiment, name="Ours"):
    """For each table of an experiment, the mean in this column of each row that has one."""
    return [
        {key: np.ravel(row[name])[0] for key, row in table["rows"].items() if name in row}
        for table in json.loads((output / f"{experiment}.json").read_text())
    ]


def test_synthetic_rules_do_best_under_their_own_assumptions(output):
    independent, dependent, non_normal, _ = column(output, "synthetic")
    assert independent["IN"] == pytest.approx(independent["Bayes limit"], abs=2)
    assert dependent["DN"] > dependent["IN"] + 5
    assert dependent["LCDM"] > dependent["Sum of posteriors"] + 2
    assert non_normal["LCDM"] > non_normal["Sum"] + 4


def test_fusing_independent_flower_views_beats_each_view(output):
    (accuracy,) = column(output, "flower")
    views, rules = np.reshape(list(accuracy.values()), (2, 7))
    assert min(views) > 30
    assert np.median(rules) > max(views) + 10


def test_digit_is_near_the_printed_accuracy(output):
    assert [table["LCDM"] > 94.5 for table in column(output, "digit-classifiers")] == [True] * 4
    for table in column(output, "digit-features"):
        assert table["LFDM"] > max(88, table["Sum-F"] + 3)


@pytest.mark.parametrize("name", ["weizmann", "kth"])
def test_the_direction_of_a_swing_is_recognised_in_a_new_person(output, name):
    views, features, classifiers = column(output, name)
    assert (len(views), len(features), len(classifiers)) == (8, 13, 6)
    assert min(views["HoF"], features["MKL"], features["LFDM (KSD)"], classifiers["LCDM"]) > 80
    assert imread(output / f"{name}.png").std() > 0.05


def test_dependence_is_found_in_digit_and_not_in_independent_views(output):
    table_7, _ = column(output, "dependence", "Bias-corrected")
    assert table_7["Df, Digit"] > 0.3
    assert abs(table_7["Dc, Flower, Oxford's file layout"]) < 0.03


def test_only_the_joint_densities_suffer_from_wide_views(output):
    (joint,), (single,) = (column(output, "bounds", name) for name in ("Bc", "Bf"))
    assert joint["N = 1"] == pytest.approx(single["N = 1"], rel=0.3)
    assert joint["N = 16"] > 3 * single["N = 16"]


def test_an_experiment_without_its_data_says_what_it_needs(tmp_path, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["kth", "--data", str(tmp_path), "--output", str(tmp_path)])
    assert "person01_boxing_d1_uncomp.avi" in capsys.readouterr().err
