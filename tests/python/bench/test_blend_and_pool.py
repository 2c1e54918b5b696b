import json

from bench import blend, pool


def rows(module, table, folder):
    module.main(["--quick", "--table", table, "--out", str(folder)])
    (written,) = folder.glob(f"*-{table}.json")
    return json.loads(written.read_text())["rows"]


def test_a_blend_of_correlated_sources_beats_their_average(tmp_path):
    losses = {row["Method"]: float(row["Log loss"]) for row in rows(blend, "correlated", tmp_path)}
    assert losses["Blend()"] < losses["Average"]
    assert [row["Sources"] for row in rows(blend, "sources", tmp_path)] == ["20"]


def test_every_blending_method_beats_chance(tmp_path):
    found = rows(blend, "peers", tmp_path)
    assert [row["Method"] for row in found] == list(blend.METHODS)
    assert min(float(row["mean"]) for row in found) > 90


def test_the_lp_pays_among_specialists(tmp_path):
    without, with_lp = rows(blend, "lp", tmp_path)[0]["20 rows per class"].split(" → ")
    assert float(with_lp) > float(without) + 1


def test_many_classes_come_close_to_the_best_weights(tmp_path):
    row = rows(blend, "classes", tmp_path)[-1]
    assert float(row["Accuracy"]) > float(row["With the best weights"]) - 1


def test_the_pools_tables_have_their_rows(tmp_path):
    assert [row["Set"] for row in rows(pool, "suite", tmp_path)] == ["digit", "All"]
    assert float(rows(pool, "rows", tmp_path)[0]["Accuracy"]) > 20
