"""Linear classifier dependency modelling: the LP on a score tensor."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lindep._base.compiled import Block
from lindep._input.outputs import Outputs
from lindep._input.parameters import Choice, text
from lindep._input.targets import Targets
from lindep.combiners._base import Combiner
from lindep.combiners._fused import FusedCombiner


class LCDM(FusedCombiner, Combiner):  # type: ignore[override]
    """Weight each source for each class so as to maximise a soft margin (equation 18).

    A class's score is the weighted sum of its posteriors, less their prior. Each class's weights
    average 1. A missing score adds nothing.

    Parameters
    ----------
    nu : float, sequence or "auto", default=0.5
        At most ``nu * n_samples`` pairs of a row and a rival class lie inside the margin. It is
        above 0 and at most ``n_classes - 1``, and a small value attends to the hardest rows. From
        a sequence, cross-validation picks the most accurate value.
    max_deviation : float, sequence or "auto", default=1.0
        How far a weight may stray from 1, never going below 0. The paper has 1; 0 is the sum rule.
        ``"auto"`` grows with the rows per class. A sequence is cross-validated, like one for nu.
    link : {"linear", "log", "auto"}, default="linear"
        Weight the posteriors, as the paper does, or their logarithms: a weighted product rule.
        ``"auto"`` is ``"log"``.
    source_priors : {"equal", "fit"}, default="equal"
        The class priors that the sources' probabilities hold. The paper takes them to be equal.
        ``"fit"`` estimates each source's from the rows, and divides them out.
    solver : {"highs", "highs-vertex", "highs-full", "interior-point"}, default="highs"
        ``"interior-point"`` is lindep's own solver. ``"highs"`` then has HiGHS take its result to
        a vertex, unless that would be slow, and ``"highs-vertex"`` always does. ``"highs-full"``
        gives HiGHS the whole LP.
    tol : float, default=1e-8
        The relative gap to certify, on the whole LP.
    max_time : float, optional
        Seconds for the whole fit, folds included. It then keeps its best weights, and warns.
    class_weight : "balanced" or dict, optional
        Factors on each class's errors and on its prior.
    cv : int, splitter or iterable of splits, default=5
        The folds, used only to choose from a sequence or to calibrate.
    calibrate : bool, default=False
        Fit the temperature of ``predict_proba`` on held-out rows instead of training rows.
    n_threads : int, optional
        By default, the cores that this process may use. The result does not depend on it.
    random_state : int or RandomState, optional
        If given, shuffles the folds.
    verbose : bool or int, default=False
        1 shows a progress bar, and 2 prints the solver's log instead. By default a bar appears on
        a terminal once a fit has taken three seconds; -1 prevents that.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of every class axis.
    weights_ : array of shape (n_classes, n_sources)
        Each row averages 1.
    intercept_ : array of shape (n_classes,)
        The effect of the class priors; zero for equal classes.
    margin_, temperature_ : float
        The LP's margin, and the temperature of the softmax in ``predict_proba``.
    nu_, max_deviation_, link_
        The setting that was used.
    plan_ : str
        How each source or view was read and fitted, and why. It is for people to read.
    report_ : Report
        How the LP was solved, and the proof of its optimality.
    cv_results_ : dict of arrays
        If folds were run: each candidate's ``param_nu``, ``param_max_deviation``, ``param_link``,
        ``mean_test_score`` (accuracy), ``std_test_score`` and ``mean_test_log_loss``. Each fold
        resolves ``"auto"`` anew, and the table shows the model's value.
    held_out_proba_ : array of shape (n_samples, n_classes)
        If folds were run, each training row's probabilities from those that held it out, or NaN.
        A model file does not keep them.
    source_names_ : list of str or None
        None if the fit was given one array.

    Examples
    --------
    >>> y = np.arange(20) % 2
    >>> right, unsure = 0.1 + 0.8 * np.eye(2)[y], np.full((20, 2), 0.5)
    >>> LCDM().fit({"right": right, "unsure": unsure}, y).weights_.round(3)
    array([[2., 0.],
           [2., 0.]])
    """

    def __init__(
        self,
        *,
        nu: Choice = 0.5,
        max_deviation: Choice = 1.0,
        link: str = "linear",
        source_priors: str = "equal",
        solver: str = "highs",
        tol: float = 1e-8,
        max_time: float | None = None,
        class_weight: str | dict | None = None,
        cv: Any = 5,
        calibrate: bool = False,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: int = False,
    ) -> None:
        self._keep_parameters(locals())

    def _fit_outputs(self, outputs: Outputs, scores: np.ndarray, targets: Targets) -> None:
        job = self._new_job(outputs, scores.reshape(len(scores), -1), targets)
        job.set_priors(text(self.source_priors, "source_priors"))
        self.model_ = self._fit_job(job, outputs, targets)

    def _blocks(self, X: Any) -> Iterable[Block]:
        scores = self._read(X).probabilities(self.classes_, self.source_columns_)
        return [(scores.reshape(len(scores), -1), None)]
