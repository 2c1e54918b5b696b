"""The linear program of LCDM and LFDM, for other solvers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from lindep import _core
from lindep._base.handle import core_layout
from lindep._input.outputs import read_training, training_probabilities
from lindep._input.parameters import number
from lindep._runtime.calls import control

__all__ = ["LinearProgram", "assemble"]


@dataclass(frozen=True, eq=False)
class LinearProgram:
    """Minimise ``cost @ x`` with ``x`` and ``matrix @ x`` between their bounds.

    The columns are the L * K weights by class, the margin, and a slack for each margin row. The
    rows are the margins, by sample and then rival class, and each class's sum of weights.
    """

    matrix: csc_array
    cost: np.ndarray
    col_lower: np.ndarray
    col_upper: np.ndarray
    row_lower: np.ndarray
    row_upper: np.ndarray


def assemble(
    scores: Any,
    y: ArrayLike,
    nu: float,
    max_deviation: float = 1.0,
    sample_weight: ArrayLike | None = None,
) -> LinearProgram:
    """Return the whole of the paper's equation 17 or 18.

    Parameters
    ----------
    scores : array of shape (n_samples, n_sources, n_classes), or dict or list of matrices
        Probabilities, with the classes in sorted order. The prior is subtracted here.
    y : array of shape (n_samples,)
    nu : float
    max_deviation : float, default=1.0
    sample_weight : array of shape (n_samples,), optional
        A sample of weight zero gets no rows; nor, as in `combiners.LCDM`, does one with no score.

    Examples
    --------
    >>> from lindep.lp import assemble
    >>> scores = [[[0.9, 0.1], [0.4, 0.6]], [[0.2, 0.8], [0.3, 0.7]]]
    >>> assemble(scores, [0, 1], nu=0.5).matrix.shape
    (4, 7)
    """
    nu, max_deviation = number(nu, "nu"), number(max_deviation, "max_deviation")
    tensor, targets = training_probabilities(*read_training(scores, y, sample_weight))
    flat = tensor.reshape(len(tensor), -1)
    layout = core_layout(targets.classes, flat.shape[1])
    job = _core.Job(flat, layout, targets.labels, targets.sample_weight)
    with control(1) as running:
        lp = job.assemble(nu, max_deviation, running)
    matrix = csc_array((lp.values, lp.indices, lp.starts), shape=(len(lp.row_lower), len(lp.cost)))
    return LinearProgram(matrix, lp.cost, lp.col_lower, lp.col_upper, lp.row_lower, lp.row_upper)
