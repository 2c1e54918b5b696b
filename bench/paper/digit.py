"""Table 3: the Multiple Features digits, from 20 training rows per class."""

from collections import defaultdict
from collections.abc import Iterator

from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from tqdm import tqdm

from bench import datasets
from bench.paper.context import Context
from bench.paper.methods import (
    BANDWIDTHS,
    COARSE_NUS,
    classifier_rules,
    feature_rules,
    fuse_features,
    fuse_scores,
    held_out_scores,
    kde_posteriors,
)
from bench.paper.printed import TABLE_3
from bench.paper.protocol import Outcome, Split, by_method, summary, tuned
from bench.paper.tables import Table, spread

CLASSIFIERS = {
    "1-NN": KNeighborsClassifier(1),
    "3-NN": KNeighborsClassifier(3),
    "SVM C=0.1": OneVsRestClassifier(SVC(C=0.1)),
    "SVM C=100": OneVsRestClassifier(SVC(C=100)),
}


def splits(y: NDArray, context: Context) -> list[Split]:
    n_splits, n_folds = context.size(full=(10, 5), quick=(1, 2))
    rows = (datasets.split(y, 20, seed, max_test=None) for seed in range(n_splits))
    return [Split.of(y, train, test, StratifiedKFold(n_folds)) for train, test in rows]


def classifier_scores(
    name: str, digit: datasets.Dataset, context: Context
) -> Iterator[tuple[Split, NDArray]]:
    """Each split, with every row's held-out scores from this classifier on each view."""
    model = make_pipeline(StandardScaler(), CLASSIFIERS[name])
    for split in tqdm(splits(digit.y, context), desc=f"Digit, {name}"):
        yield split, context.cached(held_out_scores)(model, digit.views, digit.y, split)


def table(column: str, results: list[dict[str, Outcome]]) -> Table:
    rows = {name: summary(runs, TABLE_3[column][name]) for name, runs in by_method(results).items()}
    return Table(f"Table 3, {column}; splits: {len(results)}", rows)


def run_classifiers(context: Context) -> list[Table]:
    digit = datasets.load("digit")
    rules = classifier_rules(context.size(full=COARSE_NUS, quick=(0.5,)))
    return [
        table(
            name,
            [
                fuse_scores(rules, scores, digit.y, split)
                for split, scores in classifier_scores(name, digit, context)
            ],
        )
        for name in CLASSIFIERS
    ]


def run_features(context: Context) -> list[Table]:
    digit = datasets.load("digit")
    X = digit.matrix(slice(None))[:, :: context.size(full=1, quick=8)]
    rules = feature_rules(context.size(full=COARSE_NUS, quick=(0.5,)))
    return [
        table(
            name,
            [
                fuse_features(
                    rules, X, digit.y, split.first_folds(2), kde_posteriors(bandwidth=bandwidth)
                )
                for split in tqdm(splits(digit.y, context), desc=f"Digit, {name}")
            ],
        )
        for name, bandwidth in BANDWIDTHS.items()
    ]


def run_smoothing(context: Context) -> list[Table]:
    """Not in the paper: how Table 3's feature-level results depend on the density estimate."""
    digit = datasets.load("digit")
    X, y = digit.matrix(slice(None))[:, :: context.size(full=1, quick=16)], digit.y
    rules = {name: feature_rules([0.1])[name] for name in ("Sum-F", "IN-F", "LFDM")}
    results: dict[str, list[dict[str, Outcome]]] = defaultdict(list)
    for split in tqdm(splits(y, context), desc="Digit, smoothing"):
        widths = {
            name: kde_posteriors(bandwidth=rule).fit(X[split.train], y[split.train]).bandwidths_
            for name, rule in BANDWIDTHS.items()
        }
        variants = {}
        for name, h in widths.items():
            variants |= {
                f"{name}, as in Table 3": {"bandwidth": h},
                f"{name}, bandwidths doubled": {"bandwidth": 2 * h},
                f"{name}, leave_one_out=True": {"bandwidth": h, "leave_one_out": True},
                f"{name}, shrinkage=0.5": {"bandwidth": h, "shrinkage": 0.5},
            }
        for variant, settings in variants.items():
            density = kde_posteriors(**settings)
            results[variant].append(fuse_features(rules, X, y, split.first_folds(0), density))
    rows = {
        variant: {name: spread(tuned(runs)) for name, runs in by_method(outcomes).items()}
        for variant, outcomes in results.items()
    }
    return [Table("Digit with other density estimates, at nu = 0.1", rows)]
