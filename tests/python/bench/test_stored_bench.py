"""The benchmark of stored arrays runs, and its data hold what it says."""

import json

from sklearn.feature_selection import f_classif

from bench import stored, streamed


def test_the_signal_is_in_the_planted_columns():
    X, y, informative = stored.planted(1000, 9000, seed=1)
    best = f_classif(X.compute(scheduler="synchronous"), y)[0].argsort()[-100:]
    assert len(set(best) & set(informative)) > 95


def test_a_quick_run(tmp_path):
    stored.main(["--quick", "--workers", "1", "--out", str(tmp_path)])
    runs = json.loads((tmp_path / "stored.json").read_text())["runs"]
    assert [run["accuracy"] > 0.6 and len(run["worker_bytes"]) for run in runs] == [1, 1]


def test_a_quick_run_of_sparse_rows(tmp_path):
    streamed.main(["--quick", "--workers", "1", "--out", str(tmp_path)])
    (run,) = json.loads((tmp_path / "streamed.json").read_text())["runs"]
    assert run["accuracy"] > 0.12
