"""What one fit of the default model knows of new rows: its accuracy, its sets and their novelty.

The sets and their splits are those of bench.tables. Split conformal prediction fits the same model
to two thirds of the training rows, and takes its quantile from the others.
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from bench import _report, datasets, tables
from lindep import LCDMClassifier

COVERAGE = 0.9
GROUPS = "tables", "views", "wide"


def split_conformal(model, X, y, X_test) -> np.ndarray:
    X, X_aside, y, y_aside = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
    own = np.sort(model.fit(X, y).predict_proba(X_aside)[np.arange(len(y_aside)), y_aside])
    return model.predict_proba(X_test) >= own[max(int((len(own) + 1) * (1 - COVERAGE)) - 1, 0)]


def unseen_classes(model, X, y, X_test, y_test) -> dict[str, float]:
    """How well two scores find the rows of the classes that the fit did not get: every third."""
    model.fit(X[y % 3 < 2], y[y % 3 < 2])
    scores = {"novelty": model.novelty(X_test), "doubt": -model.predict_proba(X_test).max(axis=1)}
    return {
        f"Unseen classes, AUC of {x}": roc_auc_score(y_test % 3 == 2, s) for x, s in scores.items()
    }


def judge(data: datasets.Dataset, most_rows: int) -> dict[str, float]:
    X, y, X_test, y_test = next(tables.splits(data, most_rows))
    model = LCDMClassifier(views=[x.shape[1] for x in data.views.values()], n_threads=1)
    with warnings.catch_warnings(action="ignore"):
        figures = {
            "Held-out accuracy, %": 100 * np.mean(model.fit(X, y).held_out_proba_.argmax(1) == y),
            "Test accuracy, %": 100 * model.score(X_test, y_test),
            "Test rows with a novelty over 0.95, %": 100 * np.mean(model.novelty(X_test) > 0.95),
        }
        both = model.predict_set(X_test, COVERAGE), split_conformal(model, X, y, X_test)
        for name, sets in zip(("predict_set", "Split conformal"), both, strict=True):
            figures[f"{name}: coverage, %"] = 100 * sets[np.arange(len(y_test)), y_test].mean()
            figures[f"{name}: classes in a set"] = sets.sum(axis=1).mean()
        return figures | (unseen_classes(model, X, y, X_test, y_test) if y.max() > 1 else {})


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--jobs", type=int, default=-1, help="the sets to fit at once")
    arguments = parser.parse_args(argv)
    sets = {x.name: x for group in GROUPS for x in tables.load_group(group, arguments.data)}
    work = (delayed(judge)(data, 150 if arguments.quick else 500) for data in sets.values())
    results = dict(zip(sets, Parallel(arguments.jobs)(work), strict=True))
    rows = []
    for title in max(results.values(), key=len):
        values = [each[title] for each in results.values() if title in each]
        rows.append({"Figure": title, "Mean": f"{np.mean(values):.3g}", "Sets": str(len(values))})
    _report.publish("held_out", _report.table(rows), {"results": results}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
