"""The one adapter to highspy."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import highspy
import numpy as np

from lindep._core import LinearProgram

_OK = highspy.HighsStatus.kOk
_STATUSES = [highspy.HighsBasisStatus(number) for number in range(3)]

# `threads` is left alone: HiGHS has one pool per process, and fails if its size changes.
_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "presolve": "off",  # it finds nothing in these dense LPs, and triples the time
    "solver": "simplex",
    "parallel": "off",  # the parallel simplex hangs after a fork
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
}
# Devex pricing: exact edge weights for a given basis would cost a solve per row.
_WARM_OPTIONS: dict[str, Any] = {"simplex_dual_edge_weight_strategy": 1}


def solve(
    program: LinearProgram,
    basis: tuple[list[int], list[int]] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> tuple[list[float], list[float]] | None:
    """Return the column values and row duals of an optimal vertex, or None.

    After a limit or an error HiGHS still offers values, but they are of no use.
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
    # HiGHS factors an alien basis once more in order to mend it, which a full one does not need.
    basis.alien = (columns + rows).count(1) != len(rows)
    basis.col_status = [_STATUSES[number] for number in columns]
    basis.row_status = [_STATUSES[number] for number in rows]
    return highs.setBasis(basis) != highspy.HighsStatus.kError


def _run(highs: highspy.Highs, should_stop: Callable[[], bool] | None) -> None:
    """Solve. An exception or Ctrl-C stops HiGHS, and is raised once it has wound down."""
    raised: list[BaseException] = []

    def guarded(function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except BaseException as error:
            raised.append(error)

    def check(event: Any) -> None:
        if (should_stop is not None and guarded(should_stop)) or raised:
            event.interrupt()

    highs.cbSimplexInterrupt.subscribe(check)
    # Python would raise Ctrl-C in highspy's own callback frame, where HiGHS swallows it.
    handler = signal.getsignal(signal.SIGINT)
    with ExitStack() as stack:
        if callable(handler) and threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, handler)
            signal.signal(signal.SIGINT, partial(guarded, handler))
        highs.run()
    if raised:
        raise raised[0]
