"""Many features: both classifiers against logistic regression, with and without an F test."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lindep
from bench import _measure, _report, tables
from lindep._benchmark.data import Planted, Synthetic
from lindep._benchmark.methods import METHODS


def file_size(model) -> str:
    with tempfile.TemporaryDirectory() as folder:
        lindep.save(model, path := Path(folder, "model"))
        return _report.figure(path.stat().st_size / 1e6)


def signals(arguments):
    """Synthetic features, of which a hundred tell the classes apart, or all do. One thread."""
    shape = (2000, 300) if arguments.quick else (100_000, 1000)
    rows = []
    for signal, data in {"Rare": Planted(*shape), "Spread": Synthetic(*shape)}.items():
        (X, y), test, unit = data.rows(), data.rows(held_out=True), None
        for name in "logistic", "filtered", "lfdm", "lcdm":
            model = METHODS[name].make(X, 1)
            seconds = _measure.fastest(
                partial(model.fit, X, y), 0 if arguments.quick else 8
            ).seconds
            unit = unit or seconds
            row = {
                "Signal": signal,
                "Method": METHODS[name].title,
                "Accuracy": f"{100 * model.score(*test):.1f}",
                "Fit, s": _report.figure(seconds),
                "Against logistic regression": f"{seconds / unit:.2f}",
            }
            if hasattr(model, "report_"):
                row |= {"Kept": f"{model.report_.n_kept:,}", "File, MB": file_size(model)}
            rows.append(row)
    return rows


def signature(arguments):
    """Accuracy in percent with twenty features of each wide set."""
    methods = {
        "F test, then logistic regression": lambda X, widths: make_pipeline(
            SelectKBest(k=20), StandardScaler(), LogisticRegression(max_iter=300)
        ),
        "LFDMClassifier(max_features=20)": partial(
            tables.ours, lindep.LFDMClassifier, max_features=20
        ),
        "LCDMClassifier(max_features=20)": partial(
            tables.ours, lindep.LCDMClassifier, max_features=20
        ),
    }
    sets, rows = tables.load_group("wide", arguments.data), []
    for name, make in methods.items():
        found = {s.name: tables.judge(make, s, 100 if arguments.quick else 2000)[0] for s in sets}
        found["mean"] = np.mean(list(found.values()))
        rows.append({"Method": name} | {key: f"{value:.1f}" for key, value in found.items()})
    return rows


TABLES = {"signals": signals, "signature": signature}


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--table", choices=TABLES, default="signals")
    arguments = parser.parse_args(argv)
    rows = TABLES[arguments.table](arguments)
    _report.publish(f"selection-{arguments.table}", _report.table(rows), {"rows": rows}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
