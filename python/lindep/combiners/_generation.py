"""Equation 4 by row and column generation.

At a vertex few weights are positive and few of a sample's rivals matter. So HiGHS gets a small part
of the LP, which grows by the rows that its answer breaks and the weights that its duals favour. Any
duals also bound the whole LP from below, by giving each vector's weight to its best source.
"""

from dataclasses import dataclass

import numpy as np

from lindep import _core
from lindep._runtime import highs
from lindep._runtime.calls import control

TOLERANCE = 1e-8  # on the relative gap
_ZERO = 1e-11  # what rounding leaves of a zero at a vertex
_NEW_RIVALS = 2  # per sample and round
_NEW_WEIGHTS = 100  # per round, shared among the vectors

Basis = tuple[list[int], list[int]]  # 1 for a basic column or row, 0 for one at its lower bound


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray  # (L, K), or (1, K) if shared
    margin: float
    objective: float
    lower_bound: float
    gap: float
    core_rows: int
    core_weights: int


def solve(
    p: np.ndarray, labels: np.ndarray, costs: np.ndarray, nu: float, shared: bool
) -> Solution:
    """Maximise the soft margin of centred scores p, of shape (J, K, L)."""
    unit = np.abs(p).max() or 1.0  # HiGHS's tolerances are absolute
    p = np.ascontiguousarray(p / unit)
    own = labels[:, None] == np.arange(p.shape[2])
    # The duals sum to the budget, so no higher cost binds. Capping keeps a tiny nu in scale.
    budget = nu * costs.sum()
    costs = np.minimum(costs, 2 * budget)
    budget, costs = budget / costs.max(), costs / costs.max()

    def margins_at(weights: np.ndarray) -> np.ndarray:
        scores = np.einsum("jkl,lk->jl", p, weights)
        return np.where(own, np.inf, scores[own][:, None] - scores)

    def gains_at(duals: np.ndarray) -> np.ndarray:
        gains = np.einsum("jl,jkl->lk", own * duals.sum(axis=1, keepdims=True) - duals, p)
        return gains.sum(axis=0, keepdims=True) if shared else gains

    # Start with the sum rule's closest rivals, and a basis from each vector's best single source.
    margins = margins_at(np.full((1, p.shape[1]), 1 / p.shape[1]))
    least_scale = np.abs(margins[~own]).mean()
    gains = gains_at(~own * costs[:, None])
    batch = max(5, _NEW_WEIGHTS // len(gains))
    rows, columns, weights = _largest(-margins, 1), _largest(gains, batch), _largest(gains, 1)
    margins = margins_at(weights)
    margin = np.quantile(margins[rows], nu, weights=costs, method="inverted_cdf")
    floors = np.minimum(margins[rows], margin)[:, None]  # each sample's margin less its slack
    with control() as running:
        while True:
            program = _core.assemble_boosting(p, labels, costs, budget, rows, columns, running)
            basis = _basis(weights[columns], margin - floors, (margins - floors)[rows], len(gains))
            weights, margin, duals = _vertex(program, basis, rows, columns)
            margins, gains = margins_at(weights), gains_at(duals / budget)
            objective = costs @ np.maximum(margin - margins.min(axis=1), 0) / budget - margin
            bound = -gains.max(axis=1).sum()
            gap = max(objective - bound, 0) / (max(abs(objective), least_scale) or 1.0)

            floors = margins.min(axis=1, where=rows, initial=margin, keepdims=True)
            best_gains = gains.max(axis=1, where=columns, initial=-np.inf, keepdims=True)
            new_rows = _largest(-margins, _NEW_RIVALS) & (margins < floors)
            new_columns = _largest(gains, batch) & (gains > best_gains)
            if gap <= TOLERANCE or not (new_rows.any() or new_columns.any()):
                break
            rows |= new_rows
            columns |= new_columns
    return Solution(
        weights=weights,
        margin=float(margin * unit),
        objective=float(objective * unit),
        lower_bound=float(bound * unit),
        gap=float(gap),
        core_rows=int(rows.sum()),
        core_weights=int(columns.sum()),
    )


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """A mask of each row's largest values."""
    mask = np.zeros(values.shape, bool)
    np.put_along_axis(mask, np.argsort(-values, kind="stable")[:, :count], True, axis=1)
    return mask


def _basis(weights: np.ndarray, slacks: np.ndarray, room: np.ndarray, n_vectors: int) -> Basis:
    """The basis of a point: its non-zero columns, and the rows that are loose or broken there."""
    columns = np.r_[weights, 1, slacks.ravel()] > _ZERO
    rows = np.r_[np.abs(room), np.zeros(n_vectors)] > _ZERO
    return columns.astype(int).tolist(), rows.astype(int).tolist()


def _vertex(
    program: _core.LinearProgram, basis: Basis, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """The weights, margin and duals of the restricted LP, with zeros for what it leaves out."""
    vertex = highs.solve(program, basis) or highs.solve(program)  # a warm start can fail
    if vertex is None:
        raise RuntimeError("HiGHS could not solve the boosting LP.")
    values, row_duals = vertex
    weights, duals = np.zeros(columns.shape), np.zeros(rows.shape)
    weights[columns] = np.maximum(values[: columns.sum()], 0)
    duals[rows] = np.maximum(row_duals[: rows.sum()], 0)
    return weights / weights.sum(axis=1, keepdims=True), values[columns.sum()], duals
