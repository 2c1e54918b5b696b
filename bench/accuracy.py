"""Accuracy with few training rows: the default classifiers against scikit-learn's."""

import sys
from collections import defaultdict

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances, log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC
from tqdm import tqdm

from bench import _report, datasets
from lindep import LCDMClassifier, LFDMClassifier, stack_views

# Training rows per class. Any other set in the folder can be named with --sets.
GROUPS = {
    "views": {
        "digit": 20,
        "msrc": 10,
        "bbcsport": 20,
        "webkb": 30,
        "rosmap": 100,
        "scene15": 30,
        "leaves100": 4,
    },
    "more": {"cora": 30, "wikipedia": 20},
    "wide": {"colon": 15, "prostate": 30, "glioma": 5, "lung": 3, "pcmac": 100, "warpar": 7},
}
NUS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def averaged_kernel(X, y, X_test, views):
    """Predict by kernel ridge on the mean of the views' Gaussian kernels."""
    kernels = []
    for columns in views.values():
        seen, rows = X[:, columns], np.vstack([X[:, columns], X_test[:, columns]])
        words = np.mean(seen == 0) > 0.8
        rows = (
            normalize(np.sqrt(abs(rows))) if words else StandardScaler().fit(seen).transform(rows)
        )
        squares = euclidean_distances(rows, rows[: len(y)], squared=True)
        kernels.append(np.exp(-squares / squares[: len(y)].mean()))
    among, towards = np.split(np.mean(kernels, axis=0), [len(y)])
    indicators = np.eye(y.max() + 1)[y]
    ridge = KernelRidge(alpha=0.03, kernel="precomputed").fit(among, indicators - indicators.mean())
    return ridge.predict(towards).argmax(axis=1)


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=300))


def lightgbm(y):
    """Its default of 20 rows in a leaf would forbid any split of the smallest sets."""
    leaf = int(np.clip(np.bincount(y).min() // 2, 1, 20))
    return LGBMClassifier(min_child_samples=leaf, min_data_in_bin=1, n_jobs=1, verbose=-1)


def accuracies(X, y, X_test, y_test, views):
    """Each method's accuracy in percent."""
    svm = make_pipeline(StandardScaler(), LinearSVC(max_iter=10_000, random_state=0))
    lcdm = LCDMClassifier(views=views).fit(X, y)
    pool = lcdm.view_scores_.transform(X_test)
    predictions = {
        "Extra trees": ExtraTreesClassifier(random_state=0).fit(X, y).predict(X_test),
        "Logistic regression": logistic().fit(X, y).predict(X_test),
        "Linear SVM": svm.fit(X, y).predict(X_test),
        "LightGBM": lightgbm(y).fit(X, y).predict(X_test),
        "Averaged kernel": averaged_kernel(X, y, X_test, views),
        "LFDMClassifier()": LFDMClassifier().fit(X, y).predict(X_test),
        "Default pool, sum rule": np.nansum(pool, axis=1).argmax(axis=1),
        "LCDMClassifier()": lcdm.predict(X_test),
    }
    return {name: 100 * np.mean(labels == y_test) for name, labels in predictions.items()}


def log_losses(X, y, X_test, y_test, views):
    """The log loss as it comes, with calibrate=True, and under scikit-learn's calibration."""
    peer = logistic().fit(X, y)
    losses = {
        "Logistic regression": log_loss(y_test, peer.predict_proba(X_test), labels=peer.classes_)
    }
    for kind in LFDMClassifier, LCDMClassifier:
        folds = min(5, np.bincount(y).min())
        models = {
            "": kind(views=views),
            ", calibrate=True": kind(views=views, calibrate=True),
            ", scikit-learn's temperature": CalibratedClassifierCV(
                kind(views=views), method="temperature", cv=folds, ensemble=False
            ),
        }
        for suffix, model in models.items():
            probabilities = model.fit(X, y).predict_proba(X_test)
            losses[kind.__name__ + suffix] = log_loss(y_test, probabilities, labels=model.classes_)
    return losses


def with_gaps(X, y, X_test, y_test, views):
    """Accuracy in percent when a fifth of the cells, or of each row's views, is missing."""
    rng = np.random.default_rng(0)
    rows = np.vstack([X, X_test])
    widths = [columns.stop - columns.start for columns in views.values()]
    masks = {
        "cells": rng.random(rows.shape) < 0.2,
        "views": np.repeat(rng.random((len(rows), len(views))) < 0.2, widths, axis=1),
    }
    scores = {}
    for what, mask in masks.items():
        seen, unseen = np.split(np.where(mask, np.nan, rows), [len(y)])
        for model in (
            ExtraTreesClassifier(random_state=0),
            LFDMClassifier(),
            LCDMClassifier(views=views),
        ):
            accuracy = model.fit(seen, y).score(unseen, y_test)
            scores[f"{type(model).__name__}, {what} missing"] = 100 * accuracy
    return scores


def chosen_nu(X, y, X_test, y_test, views):
    """LFDM's accuracy in percent, by default and with nu chosen on the training rows."""
    models = {"LFDMClassifier()": LFDMClassifier(), "With nu chosen": LFDMClassifier(nu=NUS)}
    return {name: 100 * model.fit(X, y).score(X_test, y_test) for name, model in models.items()}


# Each table's measure, number of splits, most test rows, and format.
TABLES = {
    "accuracy": (accuracies, 2, 800, ".1f"),
    "calibration": (log_losses, 2, 800, ".3f"),
    "missing": (with_gaps, 2, 800, ".1f"),
    "nu": (chosen_nu, 10, None, ".2f"),
}


def run(measure, sets, folder, n_splits, max_test):
    """The mean over the splits, by method and then by set."""
    results = defaultdict(lambda: defaultdict(float))
    for name, per_class in tqdm(sets.items(), disable=None, leave=False):
        dataset = datasets.load(name, folder)
        (X, views), y = stack_views(dataset.views), dataset.y
        for seed in range(n_splits):
            train, test = datasets.split(y, per_class, seed, max_test)
            for method, value in measure(X[train], y[train], X[test], y[test], views).items():
                results[method][name] += value / n_splits
    return {
        method: {**by_set, "mean": np.mean(list(by_set.values()))}
        for method, by_set in results.items()
    }


def set_and_size(text):
    name, size = text.split(":")
    return name, int(size)


def main(argv: list[str]) -> None:
    parser = _report.options(__doc__)
    parser.add_argument("--table", choices=TABLES, default="accuracy")
    parser.add_argument("--group", choices=GROUPS, default="views")
    parser.add_argument("--sets", nargs="+", type=set_and_size, metavar="NAME:ROWS_PER_CLASS")
    arguments = parser.parse_args(argv)
    at_hand = datasets.available(arguments.data)
    group = GROUPS[arguments.group]
    sets = dict(arguments.sets or [(name, group[name]) for name in group if name in at_hand])
    if not sets:
        parser.error(f"--data has none of {', '.join(group)}")
    if unknown := sets.keys() - at_hand.keys():
        parser.error(f"there is no set {min(unknown)}; those at hand are {', '.join(at_hand)}")
    measure, n_splits, max_test, style = TABLES[arguments.table]
    if arguments.quick:
        sets, n_splits, max_test = {"digit": 3}, 1, 100
    results = run(measure, sets, arguments.data, n_splits, max_test)
    rows = [
        {"Method": method} | {name: format(value, style) for name, value in by_set.items()}
        for method, by_set in results.items()
    ]
    name = arguments.table if arguments.group == "views" else f"{arguments.table}-{arguments.group}"
    _report.publish(name, _report.table(rows), {"results": results}, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
