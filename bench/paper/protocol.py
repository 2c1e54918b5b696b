"""Splits, and the one way in which a method's setting is chosen and its accuracy measured."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import BaseCrossValidator

from bench.paper.tables import Cell, spread

Rows = NDArray[np.intp]
Pair = tuple[Rows, Rows]  # rows to fit on, and rows held out
Candidates = Mapping[float | None, BaseEstimator]  # one method, at each value of its setting


@dataclass(frozen=True)
class Split:
    train: Rows  # sorted
    folds: list[Pair]  # of the training rows
    validation: Rows | None
    test: Rows

    @classmethod
    def of(
        cls,
        y: NDArray,
        train: Rows,
        test: Rows,
        splitter: BaseCrossValidator,
        *,
        validation: Rows | None = None,
        groups: NDArray | None = None,
    ) -> "Split":
        train = np.sort(train)
        folds = splitter.split(train, y[train], None if groups is None else groups[train])
        return cls(train, [(train[fit], train[held]) for fit, held in folds], validation, test)

    def first_folds(self, count: int) -> "Split":
        """A cheaper split to tune on, for the rivals' slow LPs on features."""
        return replace(self, folds=self.folds[:count])

    @property
    def known(self) -> Rows:
        """The rows whose labels may be used."""
        return self.train if self.validation is None else np.union1d(self.train, self.validation)

    @property
    def tuning(self) -> list[Pair]:
        """Where settings are chosen: on the validation rows if there are any, else on the folds."""
        return self.folds if self.validation is None else [(self.train, self.validation)]


class Trial(NamedTuple):
    X_fit: Any
    X_held: Any
    y_fit: NDArray
    y_held: NDArray


@dataclass(frozen=True)
class Outcome:
    """One method on one split."""

    accuracy: dict[float | None, float]  # on the test rows, in percent, by setting
    chosen: float | None  # without sight of the test rows
    decisions: NDArray  # the test rows' class scores at the chosen setting


def choose(candidates: Candidates, tuning: Sequence[Trial]) -> float | None:
    """The setting with the most held-out hits; of several, the middle one."""
    settings = list(candidates)
    if len(settings) == 1:
        return settings[0]
    hits = np.array(
        [
            sum(
                np.sum(_fit(model, trial).predict(trial.X_held) == trial.y_held) for trial in tuning
            )
            for model in candidates.values()
        ]
    )
    best = np.flatnonzero(hits == hits.max())
    return settings[best[len(best) // 2]]


def evaluate(
    methods: Mapping[str, Candidates],
    prepare: Callable[[Rows, Rows], tuple[Any, Any]],
    y: NDArray,
    tuning: Iterable[Pair],
    final: Pair,
) -> dict[str, Outcome]:
    """Tune and test each method. `prepare(fit, held)` gives the input for both sets of rows."""
    *trials, test = (Trial(*prepare(fit, held), y[fit], y[held]) for fit, held in [*tuning, final])
    outcomes = {}
    for name, candidates in methods.items():
        chosen = choose(candidates, trials)
        models = {setting: _fit(model, test) for setting, model in candidates.items()}
        accuracy = {
            key: 100 * model.score(test.X_held, test.y_held) for key, model in models.items()
        }
        outcomes[name] = Outcome(accuracy, chosen, models[chosen].decision_function(test.X_held))
    return outcomes


def _fit(model: BaseEstimator, trial: Trial) -> BaseEstimator:
    return clone(model).fit(trial.X_fit, trial.y_fit)


def by_method(splits: Sequence[Mapping[str, Outcome]]) -> dict[str, list[Outcome]]:
    return {name: [outcomes[name] for outcomes in splits] for name in splits[0]}


def tuned(outcomes: Sequence[Outcome]) -> list[float]:
    """Each split's accuracy at its chosen setting."""
    return [outcome.accuracy[outcome.chosen] for outcome in outcomes]


def curve(outcomes: Sequence[Outcome]) -> dict[float | None, float]:
    """The mean accuracy at each setting."""
    settings = outcomes[0].accuracy
    return {key: float(np.mean([each.accuracy[key] for each in outcomes])) for key in settings}


def summary(outcomes: Sequence[Outcome], printed: Cell) -> dict[str, Cell]:
    """A row of results. "Best on test" has hindsight: it picks one setting by test accuracy."""
    means = curve(outcomes)
    best = max(means.values()) if len(means) > 1 else None
    return {"Ours": spread(tuned(outcomes)), "Best on test": best, "Printed": printed}
