import json

import numpy as np
import pytest

from bench import selection, tables


def test_every_method_learns_a_table_of_levels_and_numbers(tmp_path):
    rng = np.random.default_rng(0)
    level, number = rng.integers(4, size=1500), rng.normal(size=1500)
    table = np.column_stack([level, number])
    y = number + 3 * (level % 2) > 1.5
    np.savez(tmp_path / "churn.npz", view_0=table, y=y, categorical=[True, False])
    tables.main(["--quick", "--data", str(tmp_path), "--out", str(tmp_path)])
    results = json.loads((tmp_path / "tables-tables.json").read_text())["results"]
    assert list(results) == list(tables.METHODS)
    assert results.pop("LightGBM")["churn"][0] > 50  # It splits no level of under 100 rows.
    assert min(by_set["churn"][0] for by_set in results.values()) > 88


@pytest.mark.parametrize(("table", "column"), [("signals", "Accuracy"), ("signature", "mean")])
def test_every_way_to_select_beats_chance(table, column, tmp_path):
    selection.main(["--quick", "--table", table, "--out", str(tmp_path)])
    rows = json.loads((tmp_path / f"selection-{table}.json").read_text())["rows"]
    assert min(float(row[column]) for row in rows) > 25
