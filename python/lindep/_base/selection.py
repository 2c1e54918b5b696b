"""Choosing among candidate LPs by their scores on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from scipy.special import log_softmax
from tqdm.auto import tqdm

from lindep import _core
from lindep._input.folds import Folds
from lindep._input.parameters import Setting
from lindep._input.tables import Table
from lindep._input.targets import Targets
from lindep._runtime.progress import bar_options

# Fits one model per setting, each warm-started from the last. The settings share their link.
PathFitter: TypeAlias = Callable[[Table, Targets, Sequence[Setting]], list[_core.Model]]


@dataclass(frozen=True)
class Selection:
    setting: Setting  # the most accurate; among equals, the one of least log loss
    results: dict[str, Any]  # each setting's scores, for cv_results_
    rows: np.ndarray  # the held-out rows, fold after fold
    scores: np.ndarray  # their class scores under `setting`, without the priors' term
    status: str  # "optimal", or how one of the fits stopped short


def cross_validate(
    fit: PathFitter,
    settings: Sequence[Setting],
    X: Table,
    targets: Targets,
    class_factors: np.ndarray,
    folds: Folds,
    running: _core.Control,
    verbose: int,
) -> Selection:
    """Fit every setting on every fold, and pick the best."""
    weights = targets.weights * class_factors[targets.labels]
    folds = [
        (train, test)
        for train, test in folds
        if weights[test].any() and np.count_nonzero(targets.take(train).class_totals) > 1
    ]
    if not folds:
        raise ValueError("No fold of cv has both held-out rows and training rows of two classes.")
    paths = [list(path) for _, path in groupby(settings, key=lambda setting: setting.link)]
    accuracy, loss = np.empty((2, len(folds), len(settings)))
    scores: list[list[np.ndarray]] = [[] for _ in settings]
    status = "optimal"
    for i, (train, test) in enumerate(tqdm(folds, "folds", **bar_options(verbose))):
        seen, unseen, labels = X[train], X[test], targets.labels[test]
        models = [model for path in paths for model in fit(seen, targets.take(train), path)]
        for j, model in enumerate(models):
            held_out = model.scores(unseen, running)
            surprise = -log_softmax(held_out / model.temperature, axis=1)
            accuracy[i, j] = np.average(held_out.argmax(axis=1) == labels, weights=weights[test])
            loss[i, j] = np.average(surprise[np.arange(len(test)), labels], weights=weights[test])
            scores[j].append(held_out - model.temperature * model.log_priors)
            status = status if model.report.converged else model.report.status

    best = np.lexsort((loss.mean(axis=0), -accuracy.mean(axis=0).round(12)))[0]
    results = {
        "mean_test_score": accuracy.mean(axis=0),
        "std_test_score": accuracy.std(axis=0),
        "mean_test_log_loss": loss.mean(axis=0),
    }
    rows = np.concatenate([test for _, test in folds])
    return Selection(settings[best], results, rows, np.vstack(scores[best]), status)


def parameter_table(settings: Sequence[Setting], model: _core.Model) -> dict[str, np.ndarray]:
    """The settings, for cv_results_. Each fold resolves "auto" anew: this shows the model's."""
    table = {}
    for name in reversed(Setting._fields):
        asked = [getattr(setting, name) for setting in settings]
        table[f"param_{name}"] = np.array(
            [getattr(model, name) if value in (None, "auto") else value for value in asked]
        )
    return table
