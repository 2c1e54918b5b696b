"""Linear feature dependency modelling: every feature's posteriors, weighted by the LP."""

import warnings
from collections.abc import Iterator
from functools import partial
from time import monotonic
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from lindep._base.compiled import Selecting
from lindep._base.explanation import Cells, Explanation, SparseExplanation
from lindep._base.fusion import FusedClassifier
from lindep._base.handle import Handle
from lindep._base.report import ADVICE
from lindep._estimators.posteriors import WithDensities
from lindep._input.column_store import offered, with_sparse_read
from lindep._input.parameters import Choice, set_selection, time_limit
from lindep._input.storage import BLOCK_CELLS
from lindep._input.summed_rows import sum_rows
from lindep._input.views import Views
from lindep._runtime.calls import control
from lindep._runtime.progress import reading


class LFDMClassifier(WithDensities, Selecting, FusedClassifier):
    """Fuse features: one kernel density per feature and class, and one weight for each.

    It needs no scaling, and scores a row from the cells that are not NaN. It solves the LP of
    `combiners.LCDM` on the scores of `KDEPosteriors`, except that constant features stay out of the
    LP and the score tensor is never stored. The manual's page of settings says what each
    ``"auto"`` picks.

    Sparse columns, such as counts of words, have no densities. Each filled cell votes for the
    classes that had its column, so the time, the memory and the model follow the filled cells.

    ``solver``, ``max_time``, ``class_weight``, ``cv``, ``calibrate``, ``n_threads``,
    ``random_state`` and ``verbose`` are as in `combiners.LCDM`. ``bandwidth``, ``kernel``,
    ``shrinkage``, ``exact``, ``ranks`` and ``extrapolation`` are as in `KDEPosteriors`, and giving
    any of them asks for densities of every column.

    Parameters
    ----------
    views : list of widths, or dict, optional
        Each view's columns of X, as slices, positions, names or shell patterns, for `explain`.
        Columns in no view are ignored. Leave it out if X is a dict or list of views.
    max_features : "auto", None or int, default="auto"
        Which columns to keep. ``"auto"`` drops those that look like noise, if most do. None keeps
        all, as the paper does. A number asks for a signature: at most so many that complement
        each other. `get_support` tells which, and X may then have only those.
    leave_one_out : "auto" or bool, default="auto"
        Whether the LP sees each training row without its own kernel.
    signed_weights : "auto" or bool, default="auto"
        Whether a weight may go below 0, down to ``1 - max_deviation``.
    centre : "auto" or bool, default="auto"
        Whether each feature's mean training score is taken off its scores.
    nu, max_deviation : float, sequence or "auto", default="auto"
        As in `combiners.LCDM`.
    link : {"auto", "log", "linear"}, default="auto"
        As in `combiners.LCDM`. For votes, ``"auto"`` blends both links, and ``link_`` stays so.
    tol : float or "auto", default="auto"
        The certified gap to reach. ``"auto"`` is 1e-8, or 1e-3 for all but the smallest fits of
        votes. ``report_.tolerance`` tells which.

    Attributes
    ----------
    weights_, bandwidths_ : arrays of shape (n_classes, n_features)
        Zero for a feature that was not kept, and the bandwidths for one that votes. They are built
        when they are read.
    feature_importances_ : array of shape (n_features_in_,)
        Each column's share of the lead that the training rows' own classes get.
    ranks_ : bool
        Whether the densities, and so the bandwidths, are of ranks.
    views_ : dict of arrays
        Each view's column positions.
    classes_, plan_, intercept_, margin_, temperature_, nu_, max_deviation_, link_, report_
        As in `combiners.LCDM`, and so are ``cv_results_`` and ``held_out_proba_``.

    Examples
    --------
    >>> from lindep.datasets import load_digit_views
    >>> digit = load_digit_views()
    >>> model = LFDMClassifier(views=digit.views).fit(digit.data[::10], digit.target[::10])
    >>> model.score(digit.data[5::10], digit.target[5::10]) > 0.95
    True
    >>> model.report_.converged
    True
    """

    def __init__(
        self,
        *,
        views: Views = None,
        bandwidth: str | ArrayLike = "auto",
        kernel: str = "gaussian",
        shrinkage: str | float = "auto",
        leave_one_out: bool | str = "auto",
        exact: bool = False,
        nu: Choice = "auto",
        max_deviation: Choice = "auto",
        link: str = "auto",
        solver: str = "highs",
        tol: float | str = "auto",
        max_time: float | None = None,
        class_weight: str | dict | None = None,
        cv: Any = 5,
        calibrate: bool = False,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: int = False,
        ranks: bool | str = "auto",
        extrapolation: str = "auto",
        centre: bool | str = "auto",
        signed_weights: bool | str = "auto",
        max_features: int | str | None = "auto",
    ) -> None:
        self._keep_parameters(locals())

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the densities and the weights.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features), or dict or list of views
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
        groups : array of shape (n_samples,), optional
            Rows of one group stay together in any folds.
        """
        started = monotonic()
        features, targets = self._read(X, y, sample_weight, groups, self.views)
        with reading(self.verbose or 0, time_limit(self)) as tick:
            features, tables = with_sparse_read(features, tick, may_sum=True)
            summed = sum_rows(features, tables, targets, tick) if tables else None
        layout = features.layout
        if summed is None:
            job = self._new_job(*offered(features), layout, targets)
            set_selection(job, self.max_features, targets.groups)
            self._set_fusion(job, targets, self.cv)
        else:
            job = self._new_job(summed.matrix, np.empty(0, int), layout, summed.own_targets)
            job.set_sums(summed.n_summed)
            set_selection(job, self.max_features, summed.own_targets.groups)
            self._set_fusion(job, summed.targets, self.cv, summed.rows)
        self.model_ = self._solve(job, targets, started, date_orders=layout.date_orders)
        if summed is not None:
            self._held_out = summed.by_row(self._held_out)
            if summed.n_unread:
                message = f"{summed.n_unread:,} rows were not read. {ADVICE['time_limit']}"
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def explain(self, X: Any) -> Explanation:
        """Return each view's and each feature's exact contribution to the class scores of X."""
        check_is_fitted(self)
        if self.model_.core.has_votes:
            matrices = [sparse.csr_array(matrix, copy=True) for matrix, _ in self._blocks(X)]
            with control(self.n_threads) as running:
                by_view = [self.model_.core.contributions(x, None, running) for x in matrices]
            return SparseExplanation(
                partial(_cells, self.model_, matrices),
                self.layout_.used_names,
                self.layout_.n_used,
                by_view=np.concatenate(by_view),
                intercept=self.intercept_,
                view_names=list(self.layout_.spans),
                classes=self.classes_,
            )
        terms, by_view = self._call("explain", X)
        terms, names = self._spread(terms, axis=1), self.layout_.used_names()
        views = list(self.layout_.spans)
        return Explanation(by_view, terms, self.intercept_, views, names, self.classes_)

    @property
    def weights_(self) -> np.ndarray:
        return self._spread(super().weights_, axis=1)

    @property
    def feature_importances_(self) -> np.ndarray:
        return self.model_.importances()


def _cells(model: Handle, matrices: list[sparse.csr_array]) -> Iterator[Cells]:
    """The terms of the filled cells, a few rows at a time."""
    layout, done = model.layout, 0
    for x in matrices:
        row_size = (x.nnz // x.shape[0] + len(model.core.dense_columns) + 1) * len(model.classes)
        for some in gen_batches(x.shape[0], max(BLOCK_CELLS // row_size, 1)):
            with control(1) as running:
                rows, columns, lines = model.core.explain_cells(x[some], running)
            features = columns if layout.is_side_by_side else np.searchsorted(layout.used, columns)
            yield done + some.start + rows, features, lines
        done += x.shape[0]
