"""Bringing the attributes of an unpickled object up to date.

A constructor parameter that a pickle lacks gets its default, with no code here. Any other change
to what an object holds needs a function marked `migrates`, which edits the pickled attributes in
place. It sees new pickles and unfitted objects too, so it must look before it changes anything.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

from lindep._base.compiled import Compiled
from lindep._base.estimator import ScoringClassifier
from lindep._base.report import Report
from lindep._compare.comparison import Comparison
from lindep._estimators.kernel_member import KernelMember
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.mkl import MKLClassifier
from lindep._estimators.view_scores import ViewScores
from lindep._input.parameters import is_auto
from lindep._legacy import parts
from lindep._legacy.parts import State
from lindep.combiners._base import Combiner

Migration: TypeAlias = Callable[[State], None]

_MIGRATIONS: list[tuple[tuple[type, ...], Migration]] = []


def migrates(*kinds: type) -> Callable[[Migration], Migration]:
    """Run a function on the pickled attributes of these classes, and of their subclasses."""

    def register(migration: Migration) -> Migration:
        _MIGRATIONS.append((kinds, migration))
        _intercept(*kinds)
        return migration

    return register


def _intercept(*kinds: Any) -> None:
    for kind in kinds:
        kind.__setstate__ = _set_state


def _set_state(thing: Any, pickled: State) -> None:
    state = dict(pickled)
    for kinds, migration in _MIGRATIONS:
        if isinstance(thing, kinds):
            migration(state)
    for name, parameter in inspect.signature(type(thing)).parameters.items():
        if parameter.default is not parameter.empty:
            state.setdefault(name, parameter.default)
    vars(thing).update(state)


_intercept(ScoringClassifier)


@migrates(Report)
def _add_ending(state: State) -> None:
    """Release 0.1.0 did not record how a fit ended, but its gap and its stages' times tell."""
    stages = {"finish": "highs", "screen": "interior-point"}
    ran = (finisher for stage, finisher in stages.items() if state["seconds"][stage] > 0)
    state.setdefault("status", "optimal" if state["converged"] else "time_limit")
    state.setdefault("finished_by", next(ran, "sum-rule"))
    state |= {"n_features": 0, "n_kept": 0, "tolerance": 0.0, "n_summed": 0} | state


@migrates(Comparison)
def _add_metrics(state: State) -> None:
    """Release 0.1.0 took one metric, and kept no predictions."""
    state.setdefault("by_metric", {state["scoring"]: state["results"]})
    state |= vars(Comparison({}, "", 0)) | state


@migrates(LCDMClassifier)
def _join_classifier(state: State) -> None:
    """Before there was `combiner`, any link or max_deviation meant LCDM."""
    given = not all(is_auto(state[name]) for name in ("link", "max_deviation"))
    state.setdefault("combiner", "lcdm" if given and state["link"] != "linear" else "auto")
    if "view_scores_" in state:
        parts.join_classifier(state)


@migrates(ViewScores)
def _join_view_scores(state: State) -> None:
    if "_members" in state:
        parts.join_view_scores(state)


@migrates(Compiled)
def _join_fused(state: State) -> None:
    if "_model" in state or "_densities" in state:
        parts.join_fused(state)


@migrates(KernelMember)
def _join_member(state: State) -> None:
    if "pool" in state:
        parts.join_member(state)


@migrates(MKLClassifier, Combiner)
def _rename(state: State) -> None:
    for old, new in ("_layout", "layout_"), ("_columns", "source_columns_"):
        if old in state:
            state[new] = state.pop(old)
