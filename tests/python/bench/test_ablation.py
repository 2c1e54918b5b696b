import json

import numpy as np
import pytest

from bench import ablation, encoded_sets, wide_sets
from lindep import _core


def test_only_a_development_build_turns_rules_off(tmp_path, capsys):
    arguments = ["--quick", "--jobs", "1", "--out", str(tmp_path)]
    if not hasattr(_core, "ablate"):
        with pytest.raises(SystemExit):
            ablation.main(arguments)
        assert "LINDEP_ABLATION=ON" in capsys.readouterr().err
        return
    ablation.main(arguments)
    effects = json.loads((tmp_path / "ablation.json").read_text())["effects"]
    assert effects["wide recipe"][0][2] != 1


def test_a_rule_moves_a_set_by_its_accuracy_or_by_its_loss():
    row = ablation.summary("rule", [("a", -0.5, 1.0), ("b", 0.2, 1.09), ("c", -1.5, 0.9)])
    assert (row["Moved"], row["Worst"], row["Mean points"]) == ("2", "b", "-0.60")


def test_encoded_views_leave_out_the_rows_of_no_class(tmp_path):
    y = np.tile(["cat", "dog", "oos"], 10)
    arrays = {"y": y, "text": np.char.add(y, " food"), "emb_a": np.eye(30), "num_n": np.arange(30)}
    np.savez(path := tmp_path / "pets_encoded.npz", **arrays)
    train, labels, test, _ = encoded_sets.split(path, 3, 0)
    assert list(train) == ["emb_a", "words", "chars", "table"]
    assert np.array_equal(train["table"]["num_n"] % 3, labels)
    assert len(test["table"]) == 14


def test_convolutions_tell_slow_series_from_fast_ones():
    series = np.sin(np.outer([0.1, 0.1, 1.0], np.arange(200)) + np.c_[[0, 1, 0]])
    X = wide_sets.convolutions({"series": series, "train": [1, 0, 1]}, 30, 4)
    assert X.shape == (3, 120)
    assert 3 * np.abs(X[0] - X[1]).mean() < np.abs(X[0] - X[2]).mean()
