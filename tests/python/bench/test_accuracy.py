import json

import pytest

from bench import accuracy


@pytest.mark.parametrize("table", ["accuracy", "nu"])
def test_a_quick_run_beats_chance(table, tmp_path):
    accuracy.main(["--quick", "--table", table, "--out", str(tmp_path)])
    results = json.loads((tmp_path / f"{table}.json").read_text())["results"]
    if table == "accuracy":  # Boosted trees learn little from three rows of a class.
        assert results.pop("LightGBM")["digit"] > 30
    assert min(by_set["digit"] for by_set in results.values()) > 70
