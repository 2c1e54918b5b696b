"""What a method did on a fold's test rows: its score by each metric, and its predictions."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import get_scorer


class Outcome(NamedTuple):
    kind: str
    scores: dict[str, float]  # by metric
    seconds: float
    votes: np.ndarray  # (rows, L), true at the predicted class
    probabilities: np.ndarray | None  # (rows, L)
    unweighted: set[str]  # the metrics that took no weights
    chosen: list[str]  # a panel's features


@dataclass(frozen=True)
class Judge:
    """The metrics, and the truth by which they score."""

    scorers: dict[str, Callable[..., float]]
    classes: np.ndarray
    y: np.ndarray
    sample_weight: np.ndarray | None  # as the caller gave it, since a metric may sum it

    def outcome(self, kind: str, model: Any, X: Any, rows: np.ndarray, seconds: float) -> Outcome:
        scores, unweighted = {}, set()
        weights = {} if self.sample_weight is None else {"sample_weight": self.sample_weight[rows]}
        for metric, scorer in self.scorers.items():
            try:
                scores[metric] = scorer(model, X, self.y[rows], **weights)
            except TypeError as error:  # A signature does not show what a scorer's metric takes.
                if not weights or "sample_weight" not in str(error):
                    raise
                scores[metric] = scorer(model, X, self.y[rows])
                unweighted.add(metric)
            if np.ndim(scores[metric]) or isinstance(scores[metric], Mapping):
                raise ValueError(f"The scorer {metric!r} must return one number.")
        probabilities = None
        if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
            # A class that the fold lacked gets zero.
            probabilities = model.predict_proba(X) @ (model.classes_[:, None] == self.classes)
        votes = np.asarray(model.predict(X)).reshape(-1, 1) == self.classes
        chosen = model.layout_.used_names(model.get_support(True)) if kind == "panel" else []
        return Outcome(kind, scores, seconds, votes, probabilities, unweighted, chosen)


def read_scoring(scoring: Any) -> dict[str, Callable[..., float]]:
    """The scorers by name, from one scorer or a list or dict of them."""
    if isinstance(scoring, Mapping):
        named = [(str(name), scorer) for name, scorer in scoring.items()]
    elif isinstance(scoring, list | tuple):
        named = [(x if isinstance(x, str) else f"score {i}", x) for i, x in enumerate(scoring, 1)]
    else:
        named = [(scoring if isinstance(scoring, str) else "score", scoring)]
    if not named or not all(isinstance(x, str) or callable(x) for _, x in named):
        raise ValueError(
            f"scoring must be a scorer or its name, or a list or dict of them; got {scoring!r}."
        )
    return {name: get_scorer(scorer) for name, scorer in named}


def warn_if_unweighted(folds: Sequence[Mapping[str, Outcome]]) -> None:
    if metrics := {m for fold in folds for outcome in fold.values() for m in outcome.unweighted}:
        message = f"The scorers {sorted(metrics)} take no sample_weight, so count rows equally."
        warnings.warn(message, stacklevel=3)


def out_of_fold(parts: Sequence[Any], tests: Sequence[np.ndarray]) -> np.ndarray:
    """Each held-out row's mean over the folds that held it out, with the rows ascending."""
    _, places, times = np.unique(np.concatenate(tests), return_inverse=True, return_counts=True)
    total = np.zeros((len(times), parts[0].shape[1]))
    np.add.at(total, places, np.vstack(parts))
    return total / times[:, None]
