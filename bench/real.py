"""Both classifiers on real wide data against each field's peers, and how LFDM's time grows."""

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


def default():
    return lindep.LCDMClassifier(n_threads=1)


MODELS = {"Default": default, "LFDM": lfdm}
PEERS = "peer", "best peer"


def trial(make, data, budget: float) -> Measurement:
    """The time to fit and predict. `setting` has the accuracy and our model's file size."""
    X, y, X_test, y_test = data

    def work():
        model = make().fit(X, y)
        return model, model.score(X_test, y_test)

    def describe(result) -> Measurement:
        model, accuracy = result
        figures = {"accuracy": 100 * accuracy}
        if make in MODELS.values():
            with tempfile.TemporaryDirectory() as folder:
                lindep.save(model, path := Path(folder, "model"))
                figures["megabytes"] = path.stat().st_size / 1e6
        return Measurement(setting=figures)

    return fastest(work, budget, describe)


def compare(name: str, data, peers, budget: float) -> dict:
    usual, *others = (trial(make, data, budget) for make in peers)
    X, y = data[:2]
    result = {
        "set": name,
        "shape": f"{X.shape[0]:,} x {X.shape[1]:,}, {len(set(y))}",
        "peer": usual.setting["accuracy"],
        "best peer": max(run.setting["accuracy"] for run in (usual, *others)),
        "seconds": usual.seconds,
    }
    for title, make in MODELS.items():
        run, peak = trial(make, data, budget), isolated(trial, make, data, 0).peak_bytes
        result[title] = run.setting | {"ratio": run.seconds / usual.seconds, "peak": peak / MIB}
    return result


def accuracy_table(results: list[dict]) -> str:
    def cells(title: str, over: list[dict]) -> dict[str, str]:
        row = {"Set": title}
        row |= {name: f"{mean(x[name]['accuracy'] for x in over):.1f}" for name in MODELS}
        row |= {key.capitalize(): f"{mean(x[key] for x in over):.1f}" for key in PEERS}
        for name in MODELS:
            row[f"{name}, time"] = f"{geometric_mean(x[name]['ratio'] for x in over):.2f}"
        return row

    return _report.table([*(cells(x["set"], [x]) for x in results), cells("Mean", results)])


def size_table(results: list[dict]) -> str:
    def both(result: dict, key: str) -> str:
        return " / ".join(_report.figure(result[name][key]) for name in MODELS)

    rows = [
        {
            "Set": x["set"],
            "Rows x columns, classes": x["shape"],
            "Peer, s": _report.figure(x["seconds"]),
            "Peak, MiB": both(x, "peak"),
            "File, MB": both(x, "megabytes"),
        }
        for x in results
    ]
    return _report.table(rows)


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
    groups = [
        [
            compare(name, wide_sets.load(path), sets[name][1:], budget)
            for name, path in wide_sets.available(arguments.data, sets).items()
        ]
        for sets in (wide_sets.SETS, wide_sets.DENSE)
    ]
    if not any(groups):
        data = *base.rows(), *base.rows(True)
        groups = [[compare("generated", data, [wide_sets.tfidf_svm], budget)]]
    results, ratios = [x for group in groups for x in group], growth(base, budget)
    rows = [{"Generated counts": x, "Time over the base": f"{y:.1f}"} for x, y in ratios.items()]
    tables = [*map(accuracy_table, filter(None, groups)), size_table(results), _report.table(rows)]
    _report.publish("real", "\n\n".join(tables), {"sets": results, "growth": ratios}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
