"""The time of `LCDMClassifier()` against logistic regression, and its growth with the rows.

Both run on one thread. A time is that of fitting and then predicting the test rows.
"""

import sys
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench import _measure, _report, accuracy, datasets
from lindep import LCDMClassifier, stack_views

ROWS = (1000, 4000, 20_000, 200_000)
N_FEATURES, N_TEST = 50, 2000


def models(views=None):
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300))
    return LCDMClassifier(views=views, n_threads=1), logistic


def trial(model, X, y, train, test, budget):
    """Its time, with the accuracy in percent as the objective."""
    X, X_test, y, y_test = X[train], X[test], y[train], y[test]
    return _measure.fastest(
        lambda: model.fit(X, y).score(X_test, y_test),
        budget,
        lambda share: _measure.Measurement(objective=100 * share),
    )


def suite(arguments):
    """The splits of the accuracy benchmark."""
    at_hand, seconds = datasets.available(arguments.data), {}
    for name, per_class in accuracy.GROUPS["views"].items():
        if name not in at_hand:
            continue
        data = datasets.load(name, arguments.data)
        X, views = stack_views(data.views)
        splits = [datasets.split(data.y, per_class, seed) for seed in range(2)]
        run = partial(trial, X=X, y=data.y, budget=0 if arguments.quick else 0.5)
        seconds[name] = np.array(
            [np.mean([run(m, train=a, test=b).seconds for a, b in splits]) for m in models(views)]
        )
    seconds["All"] = sum(seconds.values())
    return [
        {
            "Set": name,
            "LCDMClassifier(), ms": _report.figure(1000 * ours),
            "Logistic regression, ms": _report.figure(1000 * theirs),
            "Ratio": f"{ours / theirs:.2f}",
        }
        for name, (ours, theirs) in seconds.items()
    ]


def large_trial(model, n):
    X, y = datasets.make_large(N_FEATURES, n + N_TEST)
    return trial(model, X, y, slice(n), slice(n, None), budget=0)


def growth(arguments):
    """Synthetic rows of 50 features and 10 classes, each fit in a process of its own."""
    rows = []
    for n in [300] if arguments.quick else arguments.rows:
        ours, theirs = (_measure.isolated(large_trial, model, n) for model in models())
        row = {"Rows": f"{n:,}", "Time, s": ours.failure or _report.figure(ours.seconds)}
        if not ours.failure and not theirs.failure:
            row["Peak memory, MiB"] = _report.figure(ours.peak_bytes / _measure.MIB)
            row["Accuracy"] = f"{ours.objective:.1f}"
            row["Logistic regression: time, s"] = _report.figure(theirs.seconds)
            row["Its accuracy"] = f"{theirs.objective:.1f}"
        rows.append(row)
    return rows


TABLES = {"suite": suite, "rows": growth}


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--table", choices=TABLES, default="suite")
    parser.add_argument("--rows", nargs="+", type=int, default=ROWS, help="for the table rows")
    arguments = parser.parse_args(argv)
    rows = TABLES[arguments.table](arguments)
    _report.publish(f"pool-{arguments.table}", _report.table(rows), {"rows": rows}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
