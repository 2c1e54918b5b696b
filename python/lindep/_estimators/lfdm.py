"""Linear feature dependency modelling: every feature's posteriors, weighted by the LP."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lindep import _core
from lindep._base.estimator import all_or_nothing
from lindep._base.explanation import Explanation
from lindep._base.fusion import LPClassifier
from lindep._input.parameters import Choice, Setting, density_options, fusion_options
from lindep._input.samples import check_paired
from lindep._input.tables import Table
from lindep._input.targets import Targets
from lindep._input.views import Layout, LayoutMixin, Views
from lindep._runtime.calls import control


class LFDMClassifier(LayoutMixin, LPClassifier):
    """Fuse features: one kernel density per feature and class, and one weight for each.

    It needs no scaling, keeps sparse input sparse, and scores a row from the cells that are not
    NaN. Given a ``max_deviation``, it equals `KDEPosteriors` followed by `combiners.LCDM`, except
    that constant features stay out of the LP and the score tensor is never stored.

    Parameters
    ----------
    views : list of widths, or dict of slices, indices or column names, optional
        The views among the columns of X, for `explain`. Columns in no view are ignored. Leave it
        out if X is a dict or list of views.
    bandwidth, kernel, shrinkage, exact, ranks, extrapolation
        As in `KDEPosteriors`.
    leave_one_out : "auto" or bool, default="auto"
        Whether the LP sees each training row without its own kernel. ``"auto"`` is True, unless the
        weights are signed, or wide data are ranked and ``max_deviation`` is ``"auto"``.
    signed_weights : "auto" or bool, default="auto"
        Whether a weight may go below 0, down to ``1 - max_deviation``. ``"auto"`` is True for
        dense, wide, ranked data, if ``max_deviation`` and ``leave_one_out`` are left alone.
    centre : "auto" or bool, default="auto"
        Whether each feature's mean training score is taken off its scores. ``"auto"`` is True if
        the weights are signed and ``max_deviation`` is ``"auto"``.
    nu, max_deviation, link : default="auto"
        As in `combiners.LCDM`, but ``"auto"`` means values that suit features. It runs no folds.
    solver, tol, max_time, class_weight, cv, calibrate, n_threads, random_state, verbose
        As in `combiners.LCDM`.

    Attributes
    ----------
    weights_, bandwidths_ : arrays of shape (n_classes, n_features)
    feature_importances_ : array of shape (n_features_in_,)
        Each column's share of the lead that the training rows' own classes get.
    ranks_ : bool
        Whether the densities, and so the bandwidths, are of ranks.
    views_ : dict of arrays
        Each view's column positions.
    classes_, intercept_, margin_, temperature_, nu_, max_deviation_, link_, report_, cv_results_
        As in `combiners.LCDM`.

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
        tol: float = 1e-8,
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
        with all_or_nothing(self):
            check_paired(X, y, sample_weight=sample_weight, groups=groups)
            self._layout = Layout.of(X, self.views, levels=True)
            matrix = self._layout.matrix(X)
            targets = Targets.of(y, matrix.shape[0], sample_weight, groups)
            self.classes_ = targets.classes
            self._solve(matrix, targets)
        return self

    def explain(self, X: Any) -> Explanation:
        """Return each view's and each feature's exact contribution to the class scores of X."""
        check_is_fitted(self)
        layout = self._layout
        with control(self.n_threads) as running:
            terms = self._model.contributions(layout.matrix(X), running)
        return Explanation.of(
            terms, layout.used_names(), layout.used_views, self.intercept_, self.classes_
        )

    @property
    def feature_importances_(self) -> np.ndarray:
        if not len(values := self._model.importances):
            raise AttributeError("This model has no importances: use explain(X).")
        return self._layout.over_input(values)

    @property
    def bandwidths_(self) -> np.ndarray:
        assert self._model.densities is not None
        return self._model.densities.bandwidths

    @property
    def ranks_(self) -> bool:
        assert self._model.densities is not None
        return self._model.densities.on_ranks

    def _fit_path(
        self, X: Table, targets: Targets, path: Sequence[Setting], running: _core.Control
    ) -> list[_core.Model]:
        density = density_options(self, (targets.n_classes, X.shape[1]), self._layout.categorical)
        fusion = fusion_options(self, path, targets)
        return _core.fit_features(X, *targets.encoded, density, fusion, running)

    def _model_input(self, X: Any) -> Table:
        return self._layout.matrix(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
