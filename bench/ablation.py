"""What each rule of the fit is worth: every set that meets it is fitted again without it.

It needs a development build: pip install -Ccmake.define.LINDEP_ABLATION=ON ".[bench]"
"""

import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from bench import _report, accuracy, blend, datasets, encoded_sets, tables, wide_sets
from lindep import LCDMClassifier, LFDMClassifier, _core
from lindep.combiners import Blend

# A rule moves a set if, without it, the accuracy falls or the log loss rises so far.
POINTS, LOSS_FACTOR = 1, 1.03


def few_rows(data, per_class: int) -> Iterator[tuple]:
    for seed in range(4):
        train, test = datasets.split(data.y, per_class, seed)
        yield data.take(train), data.y[train], data.take(test), data.y[test]


def outputs(scores, y, size: int) -> Iterator[tuple]:
    for seed in range(2):
        rows = np.random.default_rng(seed).permutation(len(y))
        train, test = np.split(rows, [min(size, len(y) // 2)])
        yield scores[train], y[train], scores[test[:5000]], y[test[:5000]]


def cases(folder, wanted: re.Pattern) -> Iterator[tuple]:
    """For each set at hand, its name, its models and its splits."""
    at_hand, both = datasets.available(folder), [LFDMClassifier(), LCDMClassifier()]

    def named(names):
        return (name for name in names if name in at_hand and wanted.search(name))

    for group in accuracy.GROUPS.values():
        for name in named(group):
            yield name, both, [*few_rows(datasets.load(name, folder), group[name])]
    for names, most_rows in tables.GROUPS.values():
        for name in named(names.split()):
            data = datasets.load(name, folder)
            widths = [view.shape[1] for view in data.views.values()]
            models = [type(model)(views=widths) for model in both]
            yield f"{name} {most_rows}", models, [*tables.splits(data, most_rows)]
    for name in named([*blend.SETS, "rentals_outputs"]):
        for size in 300, 7000:
            yield f"{name} {size}", [Blend()], [*outputs(*blend.load_outputs(name, folder), size)]
    for name, path in wide_sets.available(folder, wide_sets.SETS | wide_sets.DENSE).items():
        if wanted.search(name):
            yield name, both, [wide_sets.load(path)]
    for name, sizes in encoded_sets.SIZES.items():
        for path in wide_sets.available(folder, [f"{name}_encoded"]).values():
            for size in sizes if wanted.search(name) else ():
                yield f"{name} {size}", both, [encoded_sets.split(path, size, x) for x in (0, 1)]


def judge(model, splits, rule: str = "") -> tuple[float, float, set[str]]:
    """The accuracy in percent and the log loss without a rule, and the rules that the fits met."""
    _core.ablate(rule)
    runs = []
    with warnings.catch_warnings(action="ignore"):
        for X, y, X_test, y_test in splits:
            p = model.set_params(n_threads=1).fit(X, y).predict_proba(X_test)
            own = np.sum(p * (model.classes_ == y_test[:, None]), axis=1).clip(1e-6)
            runs.append([100 * np.mean(model.classes_[p.argmax(1)] == y_test), -np.log(own).mean()])
    return *np.mean(runs, axis=0).tolist(), _core.ablate("")


def effects(title: str, model, splits, wanted: re.Pattern) -> dict[str, tuple[str, float, float]]:
    """Without each rule that a fit meets, the change in accuracy and the factor on the loss."""
    right, loss, met = judge(model, splits)
    rules = list(filter(wanted.search, met))
    without = map(partial(judge, model, splits), rules)
    return {
        x: (title, own[0] - right, own[1] / loss) for x, own in zip(rules, without, strict=True)
    }


def summary(rule: str, sets: list[tuple[str, float, float]]) -> dict[str, str]:
    def harm(row):
        return max(-row[1] / POINTS, (row[2] - 1) / (LOSS_FACTOR - 1))

    name, points, factor = max(sets, key=harm)
    return {
        "Without": rule,
        "Fits": str(len(sets)),
        "Moved": str(sum(harm(row) >= 1 for row in sets)),
        "Mean points": f"{np.mean([row[1] for row in sets]):+.2f}",
        "Worst": name,
        "Points": f"{points:+.1f}",
        "Log loss": f"{factor:.2f}",
    }


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--sets", type=re.compile, default="", help="a pattern of the sets' names")
    parser.add_argument("--skip", type=re.compile, default="^$", help="a pattern of 'SET, MODEL'")
    parser.add_argument("--rules", type=re.compile, default="", help="a pattern of the rules")
    parser.add_argument("--jobs", type=int, default=-1, help="the sets to fit at once")
    arguments = parser.parse_args(argv)
    if not hasattr(_core, "ablate"):
        parser.error(__doc__.splitlines()[-1])
    wanted = re.compile("^digit$") if arguments.quick else arguments.sets
    work = (
        delayed(effects)(title, model, splits[: 1 if arguments.quick else None], arguments.rules)
        for name, models, splits in cases(arguments.data, wanted)
        for model in models
        if not arguments.skip.search(
            title := f"{name}, {type(model).__name__.removesuffix('Classifier')}"
        )
    )
    by_rule = defaultdict(list)
    for found in tqdm(Parallel(arguments.jobs, return_as="generator")(work), disable=None):
        for rule, row in found.items():
            by_rule[rule].append(row)
    if not by_rule:
        parser.error("no set at hand has such a name")
    rows = [summary(rule, sets) for rule, sets in sorted(by_rule.items())]
    _report.publish("ablation", _report.table(rows), {"effects": by_rule}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
