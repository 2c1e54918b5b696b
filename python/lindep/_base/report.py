"""How a fit ended, and what to do if it stopped short."""

from dataclasses import dataclass, make_dataclass
from typing import Any

from lindep import _core

_Fields: Any = make_dataclass("_Fields", _core.report_fields, frozen=True)


@dataclass(frozen=True)
class Report(_Fields):
    """How the LP was solved, and the proof of its optimality.

    Attributes
    ----------
    status : {"optimal", "time_limit", "stalled"}
        Whether the gap came within ``tol``, ``max_time`` ran out, or rounding errors stopped the
        solver.
    finished_by : {"highs", "interior-point", "sum-rule"}
        What produced the weights: HiGHS, lindep's own solver alone, or no solver.
    objective, lower_bound : float
        The whole LP's objective at the weights, and a bound that no weights can beat.
    gap : float
        Their relative difference.
    converged : bool
        Whether the status is ``"optimal"``.
    core_rows, core_weights : int
        The size of the working set, which the last stage solved.
    seconds, counts : dict
        Each stage's time, and the steps and rounds taken.
    n_fallbacks : int
        The (class, feature) pairs for which the diffusion rule found no root.
    n_features, n_kept : int
        The columns that the fit chose among, and how many it kept. Both are 0 for a combiner.
    tolerance : float
        The gap that the fit had to reach. It is 0 for a model of release 0.3.0 or before.
    n_summed : int
        The rows of a stored sparse X that only added to the votes. The LP saw the others.
    """


# By status.
ADVICE = {
    "time_limit": "Time ran out: raise max_time or tol.",
    "stalled": "Rounding errors stalled the solver, so more time would not help: raise tol.",
}
