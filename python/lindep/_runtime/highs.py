"""The one adapter to highspy."""

import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any

import highspy
import numpy as np

from lindep._core import LinearProgram
from lindep._runtime.threads import new_thread

_OK = highspy.HighsStatus.kOk
_STATUSES = [highspy.HighsBasisStatus(number) for number in range(3)]
_POLL_SECONDS = 0.02

_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "presolve": "off",  # it removes nothing from a whole LP, and a basis skips it anyway
    "solver": "simplex",
    "threads": 1,  # the simplex is serial, but by default HiGHS starts idle threads by the core
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,  # the least allowed; entries up to it are dropped
}
_WARM_OPTIONS: dict[str, Any] = {
    # Devex pricing: exact edge weights for a given basis would cost a solve per row.
    "simplex_dual_edge_weight_strategy": 1,
    # The scores come at size 1. HiGHS's usual perturbation of the costs would spoil a basis that is
    # all but optimal, and the pivots back to it would factor that dense basis several times more.
    "simplex_scale_strategy": 0,
    "dual_simplex_cost_perturbation_multiplier": 1e-3,
}


def solve(
    program: LinearProgram,
    basis: tuple[list[int], list[int]] | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> tuple[list[float], list[float]] | None:
    """Return the column values and row duals of an optimal vertex, or None.

    The dual of a row at its lower bound is positive. After a limit or an error HiGHS still offers
    values, and may mark them `value_valid`, but they are of no use.
    """
    highs = highspy.Highs()
    for name, value in (_OPTIONS | _WARM_OPTIONS if basis else _OPTIONS).items():
        if highs.setOptionValue(name, value) != _OK:
            raise RuntimeError(f"HiGHS refused the option {name}={value!r}")
    if not _load(highs, program) or (basis and not _start_from(highs, *basis)):
        return None
    _run(highs, should_stop)
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    solution = highs.getSolution()
    return solution.col_value, solution.row_dual


def _load(highs: highspy.Highs, program: LinearProgram) -> bool:
    """highspy reads the arrays by the three counts, and checks no lengths."""
    n_columns = len(program.cost)
    status = highs.passModel(
        n_columns,
        len(program.row_lower),
        len(program.values),
        int(highspy.MatrixFormat.kColwise),
        int(highspy.ObjSense.kMinimize),
        0.0,
        program.cost,
        program.col_lower,
        program.col_upper,
        program.row_lower,
        program.row_upper,
        program.starts,
        program.indices,
        program.values,
        np.zeros(n_columns, np.int32),  # no integer columns
    )
    # A warning only says that tiny entries were dropped.
    return status != highspy.HighsStatus.kError


def _start_from(highs: highspy.Highs, columns: list[int], rows: list[int]) -> bool:
    basis = highspy.HighsBasis()
    # A basis of the wrong size is refused unless it is alien, which costs one more factorisation.
    # A singular one of the right size need not be: the simplex mends it as it starts.
    basis.alien = (columns + rows).count(1) != len(rows)
    basis.col_status = [_STATUSES[number] for number in columns]
    basis.row_status = [_STATUSES[number] for number in rows]
    return highs.setBasis(basis) != highspy.HighsStatus.kError


def _run(highs: highspy.Highs, should_stop: Callable[[], bool]) -> None:
    """Solve. An exception or Ctrl-C stops HiGHS, and is raised once it has wound down.

    The first solve on a thread fixes `threads` for all later ones there. A thread of its own keeps
    ours apart from the caller's, and from Ctrl-C, which HiGHS would swallow inside a callback.
    """
    stop = threading.Event()
    highs.cbSimplexInterrupt.subscribe(lambda event: event.interrupt(stop.is_set()))
    # HiGHS 1.15 lacks this option and calls at every iteration; later ones default to 100.
    highs.setOptionValue("simplex_callback_frequency", 5)
    with new_thread(highs.run) as solving:  # `run` releases the GIL
        try:
            while not solving.done() and not should_stop():
                wait([solving], _POLL_SECONDS)
        finally:
            stop.set()
    solving.result()
