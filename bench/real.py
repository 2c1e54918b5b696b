"""LFDM on real sparse data against a linear SVM, and how its time grows with generated counts."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, mean

import lindep
from bench import _report, wide_sets
from bench._measure import MIB, Measurement, fastest, isolated
from lindep._benchmark import Counts


def lfdm():
    return lindep.LFDMClassifier(n_threads=1)


def trial(make, data, budget: float) -> Measurement:
    """The time to fit and predict. `setting` has the accuracy and, for LFDM, the file's size."""
    X, y, X_test, y_test = data

    def work():
        model = make().fit(X, y)
        return model, model.score(X_test, y_test)

    def describe(result) -> Measurement:
        model, accuracy = result
        figures = {"accuracy": 100 * accuracy}
        if isinstance(model, lindep.LFDMClassifier):
            with tempfile.TemporaryDirectory() as folder:
                lindep.save(model, path := Path(folder, "model"))
                figures["megabytes"] = path.stat().st_size / 1e6
        return Measurement(setting=figures)

    return fastest(work, budget, describe)


def compare(name: str, data, make_peer, budget: float) -> dict:
    ours, peer = (trial(make, data, budget) for make in (lfdm, make_peer))
    X, y = data[:2]
    return {
        "set": f"{name}: {X.shape[0]:,}, {X.shape[1]:,}, {len(set(y))}",
        **ours.setting,
        "peer": peer.setting["accuracy"],
        "seconds": ours.seconds,
        "ratio": ours.seconds / peer.seconds,
        "peak": isolated(trial, lfdm, data, 0).peak_bytes / MIB,
    }


def sets_table(results: list[dict]) -> str:
    def cells(title, over) -> dict[str, str]:
        return {
            "Set: rows, columns, classes": title,
            "LFDM": f"{mean(x['accuracy'] for x in over):.1f}",
            "Linear SVM": f"{mean(x['peer'] for x in over):.1f}",
            "Time over the SVM's": f"{geometric_mean(x['ratio'] for x in over):.2f}",
        }

    rows = [
        cells(x["set"], [x])
        | {
            "Time, s": _report.figure(x["seconds"]),
            "Peak, MiB": _report.figure(x["peak"]),
            "File, MB": _report.figure(x["megabytes"]),
        }
        for x in results
    ]
    return _report.table([*rows, cells("Mean", results)])


def growth(base: Counts, budget: float) -> dict[str, float]:
    """The time of a larger fit over that of the base."""

    def seconds(**sizes) -> float:
        X, y = replace(base, **sizes).rows()
        return fastest(lambda: lfdm().fit(X, y), budget).seconds

    larger = {
        "Ten times the rows": {"n_samples": 10 * base.n_samples},
        "Ten times the columns": {"n_features": 10 * base.n_features},
        "The most columns": {"n_features": 2**31 - 1},
        "Ten times the classes": {"n_classes": 10 * base.n_classes},
        "A hundred times the classes": {"n_classes": 100 * base.n_classes},
    }
    unit = seconds()
    return {title: seconds(**sizes) / unit for title, sizes in larger.items()}


def main(argv: list[str]) -> None:
    arguments = _report.options(__doc__).parse_args(argv)
    budget = 0 if arguments.quick else 3
    base = Counts(2000, 300, 2, n_words=30) if arguments.quick else Counts(100_000, 10_000, 10)
    results = [
        compare(name, wide_sets.load(path), wide_sets.SETS[name][1], budget)
        for name, path in wide_sets.available(arguments.data).items()
    ] or [compare("generated", (*base.rows(), *base.rows(True)), wide_sets.tfidf_svm, budget)]
    ratios = growth(base, budget)
    rows = [{"Generated counts": x, "Time over the base": f"{y:.1f}"} for x, y in ratios.items()]
    text = f"{sets_table(results)}\n\n{_report.table(rows)}"
    _report.publish("real", text, {"sets": results, "growth": ratios}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
