"""Accuracy, log loss and time on whole tables: both classifiers against boosted trees.

A set may mark its columns of level codes in the boolean array ``categorical``.
"""

import sys
from functools import partial
from statistics import geometric_mean
from time import process_time

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from bench import _report, datasets
from lindep import LCDMClassifier, LFDMClassifier

# Each group's sets, and the most rows that train.
GROUPS = {
    "tables": (
        "adult_table amazon_access churn credit_g electricity eucalyptus kc1 letter mammography "
        "phoneme qsar_biodeg segment splice",
        2000,
    ),
    "more-tables": (
        "anneal_orig attrition blood breast_cancer car colic credit_a electrical_grid haberman "
        "hepatitis juice kr_vs_kp lending_club optdigits sonar taxi tic_tac_toe titanic "
        "waveform5000",
        2000,
    ),
    "large": ("adult_table electricity letter", 10_000),
    "views": ("acm breast_tcga caco cells htad phospholipidosis", 2000),
    "wide": ("basehock chowdary gravier madelon nakayama yale", 2000),
}


def levels_of(X) -> list[str]:
    return list(X.select_dtypes("category")) if isinstance(X, pd.DataFrame) else []


def logistic(X, _):
    columns = make_pipeline(SimpleImputer(), StandardScaler())
    if levels := levels_of(X):
        indicators = OneHotEncoder(handle_unknown="ignore")
        columns = make_column_transformer((indicators, levels), remainder=columns)
    return make_pipeline(columns, LogisticRegression(max_iter=300))


def catboost(X, _):
    quiet = {"verbose": 0, "allow_writing_files": False}
    return CatBoostClassifier(thread_count=1, cat_features=levels_of(X), **quiet)


def ours(Classifier, _, widths, **parameters):
    return Classifier(views=widths, n_threads=1, **parameters)


# Each makes a model, given the training rows and the widths of their views.
METHODS = {
    "Logistic regression": logistic,
    "LightGBM": lambda X, widths: LGBMClassifier(n_jobs=1, verbose=-1),
    "CatBoost": catboost,
    "LFDMClassifier()": partial(ours, LFDMClassifier),
    "LCDMClassifier()": partial(ours, LCDMClassifier),
}


def splits(data: datasets.Dataset, most_rows: int):
    """Two thirds of the rows train, up to `most_rows`. A small set is split three times."""
    X = data.matrix(slice(None))
    if (coded := np.flatnonzero(data.extras.get("categorical", []))).size:
        X = pd.DataFrame(X).add_prefix("c")
        for name in X.columns[coded]:
            X[name] = X[name].fillna(-1).astype(int).astype("category")
    size = min(most_rows, 2 * len(X) // 3)
    for seed in range(3 if len(X) <= 1200 else 1):
        train, test, y, y_test = train_test_split(
            X, data.y, train_size=size, stratify=data.y, random_state=seed
        )
        yield train, y, test[:3000], y_test[:3000]


def judge(make, data: datasets.Dataset, most_rows: int) -> np.ndarray:
    """The accuracy in percent, the log loss, and the processor time to fit and predict."""
    widths, runs = [view.shape[1] for view in data.views.values()], []
    for X, y, X_test, y_test in splits(data, most_rows):
        with threadpool_limits(1):
            start = process_time()
            p = make(X, widths).fit(X, y).predict_proba(X_test)
            seconds = process_time() - start
        own = p[np.arange(len(p)), y_test].clip(1e-6)
        runs.append([100 * np.mean(p.argmax(axis=1) == y_test), -np.log(own).mean(), seconds])
    return np.mean(runs, axis=0)


def load_group(group: str, folder) -> list[datasets.Dataset]:
    """The group's sets that are at hand, or else Digit."""
    names = [name for name in GROUPS[group][0].split() if name in datasets.available(folder)]
    return [datasets.load(name, folder) for name in names or ["digit"]]


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--group", choices=GROUPS, default="tables")
    parser.add_argument("--skip", choices=METHODS, nargs="+", default=[], metavar="METHOD")
    arguments = parser.parse_args(argv)
    sets = load_group(arguments.group, arguments.data)
    most_rows = 100 if arguments.quick else GROUPS[arguments.group][1]
    results = {
        name: {data.name: judge(make, data, most_rows).tolist() for data in sets}
        for name, make in tqdm(METHODS.items(), disable=None, leave=False)
        if name not in arguments.skip
    }
    means, by_set = [], [{"Set": data.name} for data in sets]
    for name, own in results.items():
        accuracies, losses, seconds = zip(*own.values(), strict=True)
        means.append(
            {
                "Method": name,
                "Accuracy": f"{np.mean(accuracies):.2f}",
                "Log loss": f"{geometric_mean(losses):.3f}",
                "Time, s": _report.figure(geometric_mean(seconds)),
            }
        )
        for row, accuracy in zip(by_set, accuracies, strict=True):
            row[name] = f"{accuracy:.1f}"
    text = f"{_report.table(means)}\n\n{_report.table(by_set)}"
    _report.publish(f"tables-{arguments.group}", text, {"results": results}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
