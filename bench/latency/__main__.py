"""The time to predict one row, in C++ and in Python, against its peers. It needs CMake."""

import argparse
import json
import os
import subprocess
import sys
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

import lindep
from bench import _report, datasets
from bench._report import figure

HERE = Path(__file__).parent
BUILD = HERE.parents[1] / "build" / "latency"
N_TIMED = 1000  # rows

Row = dict[str, str]


def build() -> None:
    configure = ["-S", HERE.parents[1], "-B", BUILD, "-DLINDEP_RUNTIME_ONLY=ON"]
    for step in (configure, ["--build", BUILD, "-j2", "-t", "lindep_latency"]):
        subprocess.run(["cmake", *step], check=True, stdout=sys.stderr)


def new_peer() -> lightgbm.LGBMClassifier:
    return lightgbm.LGBMClassifier(n_jobs=1, verbose=-1)


def in_cpp(name: str, model: Any, rows: np.ndarray, n_floats: int = 0, peer: Any = None) -> Row:
    with TemporaryDirectory() as folder:
        saved, cells, booster = (Path(folder, file) for file in ("model", "rows", "booster"))
        lindep.save(model, saved)
        rows.astype(float).tofile(cells)
        command = [BUILD / "bench" / "latency" / "lindep_latency", saved, cells, str(n_floats)]
        if peer is not None:
            peer.booster_.save_model(booster)
            command += [next(Path(lightgbm.__file__).parent.rglob("lib_lightgbm.*")), booster]
        times, size = json.loads(subprocess.check_output(command)), saved.stat().st_size
    alone, share = times["row"], times["batch"] / len(rows)
    return {
        "Model": name,
        "File, MB": figure(size / 1e6),
        "One row, µs": figure(alone),
        "99th percentile": figure(times["slow row"]),
        "Over its share of a batch": figure(alone / share),
        "Over a plain pass": figure(alone / times["pass"]) if n_floats else "",
        "Over LightGBM": figure(alone / times["lightgbm"]) if peer is not None else "",
    }


def cpp_rows(quick: bool) -> Iterator[Row]:
    digit = lindep.datasets.load_digit_views()
    rows = np.random.default_rng(0).permutation(digit.data)[: 20 if quick else N_TIMED]
    for step in [20] if quick else [1, 10]:
        X, y = digit.data[::step], digit.target[::step]
        model = lindep.LCDMClassifier(views=digit.views).fit(X, y)
        yield in_cpp(f"Default, {len(X)} rows of Digit", model, rows, X.size, new_peer().fit(X, y))
    scores, y = datasets.make_scores(200 + len(rows), n_sources=10, n_classes=10)
    model = lindep.combiners.Blend().fit(scores[:200], y[:200])
    yield in_cpp("Blend of 10 classifiers", model, scores[200:])
    for width in [10] if quick else [10, 100, 1000, 10_000]:
        X, y = datasets.make_large(width, 200 + len(rows))
        model = lindep.LFDMClassifier(max_features=None).fit(X[:200], y[:200])
        peer = new_peer().fit(X[:200], y[:200]) if width <= 1000 else None
        yield in_cpp(f"LFDM, {width:,} features", model, X[200:], peer=peer)


def frame_row(data: datasets.Dataset, quick: bool) -> Row:
    """The set's array ``categorical`` marks the columns that become categories of texts."""
    step = max(len(data.y) // 100, 1) if quick else 1
    frame, y = pd.DataFrame(data.matrix(slice(None, None, step))).add_prefix("x"), data.y[::step]
    for name in frame.columns[np.flatnonzero(data.extras.get("categorical", []))]:
        frame[name] = frame[name].map("level {:g}".format, na_action="ignore").astype("category")
    models = lindep.LCDMClassifier().fit(frame, y), new_peer().fit(frame, y)
    calls = [partial(model.predict_proba, frame.iloc[[0]]) for model in models]
    rounds = [[timeit.timeit(call, number=20) / 20 for call in calls] for _ in range(20)]
    ours, theirs = 1e6 * np.min(rounds, axis=0)
    return {
        "One row of a pandas data frame": data.name,
        "Default model, µs": figure(ours),
        "LightGBM, µs": figure(theirs),
        "Ratio": figure(ours / theirs),
    }


def batch_rows(python: str, quick: bool) -> Iterator[Row]:
    def run(program: list[str], *arguments: object) -> float:
        command = [*program, HERE / "batch.py", *map(str, arguments)]
        return float(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}))

    this, other = [sys.executable], [python, "-I"]
    for step in [20] if quick else [1, 10]:
        with TemporaryDirectory() as folder:
            theirs = run(other, Path(folder, "theirs"), step)
            same_file = run(this, Path(folder, "theirs"))
            own_fit = run(this, Path(folder, "ours"), step)
        yield {
            "A batch, default model": f"{2000 // step} rows of Digit",
            "Other release, µs a row": figure(theirs),
            "Ratio, on its file": figure(same_file / theirs),
            "Ratio, on a new fit": figure(own_fit / theirs),
        }


def main(arguments: argparse.Namespace) -> None:
    sets = [datasets.load(name, arguments.data) for name in arguments.frames]
    build()
    tables = {
        "C++": list(cpp_rows(arguments.quick)),
        "Python": [frame_row(data, arguments.quick) for data in sets],
        "batches": list(
            batch_rows(arguments.against, arguments.quick) if arguments.against else []
        ),
    }
    text = "\n\n".join(_report.table(rows) for rows in tables.values() if rows)
    _report.publish("latency", text, tables, arguments)


if __name__ == "__main__":
    parser = _report.options(__doc__)
    parser.add_argument("--frames", nargs="+", default=[], metavar="NAME", help="sets for Python")
    parser.add_argument("--against", metavar="PYTHON", help="one that has another release")
    main(parser.parse_args())
