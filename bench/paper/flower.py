"""Table 2: seven kernel SVMs on Oxford's 17 flowers, and their combinations."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold
from tqdm import tqdm

from bench.paper.context import Context
from bench.paper.methods import (
    COARSE_NUS,
    COSTS,
    classifier_rules,
    exponential_kernel,
    fuse_scores,
    kernel_svms,
)
from bench.paper.oxford import Flowers, load
from bench.paper.printed import TABLE_2
from bench.paper.protocol import Outcome, Split, by_method, summary
from bench.paper.tables import Table
from lindep import combiners


def svm_scores(
    flowers: Flowers, context: Context
) -> Iterator[tuple[Split, dict[str, Outcome], NDArray]]:
    """Each split, with the outcome of each view's SVM and every row's held-out scores."""
    n_splits, n_folds, costs = context.size(full=(3, 5, COSTS), quick=(1, 2, (10,)))
    for train, validation, test in tqdm(flowers.splits[:n_splits], desc="Flower"):
        folds = StratifiedKFold(n_folds, shuffle=True, random_state=0)
        split = Split.of(flowers.y, train, test, folds, validation=validation)
        kernels = {name: exponential_kernel(d, train) for name, d in flowers.distances.items()}
        yield split, *context.cached(kernel_svms)(kernels, flowers.y, split, split.folds, costs)


def run(context: Context) -> list[Table]:
    flowers = load(context)
    nus = context.size(full=np.arange(1, 20) / 20, reduced=COARSE_NUS, quick=(0.3, 0.7))
    rules = classifier_rules(nus) | {"LP-beta": {nu: combiners.LPBeta(nu=nu) for nu in nus}}
    results = [
        views | fuse_scores(rules, scores, flowers.y, split)
        for split, views, scores in svm_scores(flowers, context)
    ]
    rows = {name: summary(runs, TABLE_2.get(name)) for name, runs in by_method(results).items()}
    return [Table(f"Table 2, {flowers.source}; splits: {len(results)}", rows)]
