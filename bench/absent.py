"""A model that lacks some views at prediction, against one that was fitted without them.

The sets are those of bench.accuracy's views, the views and tables of bench.tables, and the outputs
of bench.blend. A table's columns are dealt into three views, which the model is not told of.
"""

import sys
import warnings
from collections.abc import Iterator
from statistics import geometric_mean

import numpy as np
from joblib import Parallel, delayed

from bench import _report, accuracy, blend, datasets, tables
from lindep import LCDMClassifier, LFDMClassifier
from lindep.combiners import Blend

TABLES = "churn letter phoneme qsar_biodeg segment waveform5000"


def halves(views: dict, y, most_rows: int):
    rows = np.random.default_rng(0).permutation(len(y))
    size = min(most_rows, len(y) // 2)
    return views, y, rows[:size], rows[size : size + 1500]


def cases(folder, most_rows: int) -> Iterator[tuple]:
    """A kind of set, its name, its model, and the views with their labels and their split."""
    at_hand = datasets.available(folder)
    few = accuracy.GROUPS["views"] | accuracy.GROUPS["more"]
    for Model in LCDMClassifier, LFDMClassifier:
        for name in filter(at_hand.__contains__, [*few, *tables.GROUPS["views"][0].split()]):
            data = datasets.load(name, folder)
            split = halves(data.views, data.y, most_rows)
            if name in few:
                split = *split[:2], *datasets.split(data.y, few[name])
            yield "Views", name, Model, split
        for name in filter(at_hand.__contains__, TABLES.split()):
            X, y = (data := datasets.load(name, folder)).matrix(slice(None)), data.y
            yield "Columns", name, Model, halves({k: X[:, k::3] for k in range(3)}, y, most_rows)
    for name in filter(at_hand.__contains__, blend.SETS):
        scores, y = blend.load_outputs(name, folder)
        yield (
            "Sources",
            name,
            Blend,
            halves(dict(enumerate(scores.swapaxes(0, 1)[:8])), y, most_rows),
        )


def against_refits(kind: str, Model, views: dict, y, train, test) -> dict[str, list[float]]:
    """The mean gain in points over a refit, and the ratio of the log losses."""

    def given(parts: dict, rows):
        parts = {name: x[rows] for name, x in parts.items()}
        return np.hstack([*parts.values()]) if kind == "Columns" else parts

    def judge(model, parts: dict) -> tuple[float, float]:
        p = model.predict_proba(given(parts, test))
        own = np.sum(p * (model.classes_ == y[test, None]), axis=1).clip(1e-6)
        return 100 * np.mean(model.classes_[p.argmax(axis=1)] == y[test]), -np.log(own).mean()

    def compare(names: list) -> tuple[float, float]:
        some = {name: views[name] for name in names}
        ours = judge(whole, {name: x * np.nan for name, x in views.items()} | some)
        refit = judge(Model(n_threads=1).fit(given(some, train), y[train]), some)
        return ours[0] - refit[0], ours[1] / refit[1]

    subsets = {
        "One absent": [[x for x in views if x != name] for name in views],
        "Only one": [[name] for name in views],
    }
    with warnings.catch_warnings(action="ignore"):
        whole = Model(n_threads=1).fit(given(views, train), y[train])
        return {x: np.mean([*map(compare, each)], axis=0).tolist() for x, each in subsets.items()}


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--jobs", type=int, default=-1, help="the sets to fit at once")
    arguments = parser.parse_args(argv)
    found = [*cases(arguments.data, 100 if arguments.quick else 1000)]
    work = (delayed(against_refits)(kind, Model, *split) for kind, _, Model, split in found)
    results = {}
    for (kind, name, Model, _), result in zip(found, Parallel(arguments.jobs)(work), strict=True):
        results.setdefault(f"{Model.__name__}: {kind.lower()}", {})[name] = result
    rows = []
    for title, sets in results.items():
        rows.append({"Model": title, "Sets": str(len(sets))})
        for subset in "One absent", "Only one":
            gains, losses = zip(*(each[subset] for each in sets.values()), strict=True)
            rows[-1][f"{subset}: points"] = f"{np.mean(gains):+.1f}"
            rows[-1][f"{subset}: log loss"] = f"{geometric_mean(losses):.2f}"
    _report.publish("absent", _report.table(rows), {"results": results}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
