"""Per-feature class posteriors, from one-dimensional kernel densities."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lindep import _core
from lindep._base.compiled import OnFeatures
from lindep._base.estimator import ScoreTransformer
from lindep._base.handle import Handle, core_layout
from lindep._input.features import Features
from lindep._input.parameters import set_densities
from lindep._input.samples import check_paired
from lindep._input.targets import Targets
from lindep._input.views import Layout, Views
from lindep._runtime.calls import control


class WithDensities(OnFeatures):
    """What KDEPosteriors and LFDMClassifier share."""

    @property
    def bandwidths_(self) -> np.ndarray:
        return self._spread(self.model_.core.bandwidths, axis=1)

    @property
    def ranks_(self) -> bool:
        return self.model_.core.on_ranks

    def _read(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None, views: Views = None
    ) -> tuple[Features, Targets]:
        check_paired(X, y, sample_weight=sample_weight, groups=groups)
        features = Features.of(X, views).with_levels()
        targets = Targets.of(y, features.n_rows, sample_weight, groups)
        return features.with_levels_of(targets.weights), targets

    def _new_job(
        self, matrix: Any, columns: np.ndarray, layout: Layout, targets: Targets
    ) -> _core.Job:
        own = core_layout(targets.classes, layout, columns)
        job = _core.Job(matrix, own, targets.labels, targets.sample_weight)
        set_densities(job, self, (targets.n_classes, layout.n_used))
        return job


class KDEPosteriors(WithDensities, ScoreTransformer):
    """Turn each feature into a source of class posteriors, under equal priors.

    X is a matrix, dense or sparse, or a dict or list of views. A NaN gets the prior. Each level
    of a text or categorical column gets a smoothed posterior, and an unseen level the prior.

    Parameters
    ----------
    bandwidth : "auto", "pooled", "normal", "diffusion" or array, default="auto"
        The rule for each kernel's standard deviation, or values that broadcast to
        (n_classes, n_features). The paper uses ``"normal"`` and ``"diffusion"``.
    kernel : {"gaussian", "epanechnikov", "box", "triangle"}, default="gaussian"
    shrinkage : "auto" or float, default="auto"
        How many samples' worth of density every class gets everywhere, which pulls the posterior
        to the prior where data are few. The paper uses 0.
    leave_one_out : bool or "auto", default=True
        Whether ``fit_transform`` scores each row without its own kernel. The paper does not.
        ``"auto"`` does as a default `LFDMClassifier` would.
    exact : bool, default=False
        Sum the kernels at each value instead of interpolating a table.
    n_threads : int, optional
        By default, the cores that this process may use.
    ranks : "auto" or bool, default="auto"
        Whether the densities are of each feature's ranks, from 0 to 1, rather than of its values.
        ``"auto"`` chooses as `LFDMClassifier` does.
    extrapolation : {"auto", "hold", "prior"}, default="auto"
        Beyond the training range, keep the posteriors of its end, or let them fade to the prior.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    bandwidths_ : array of shape (n_classes, n_features)
    ranks_ : bool
        Whether the densities, and so the bandwidths, are of ranks.
    n_fallbacks_ : int
        The (class, feature) pairs for which the diffusion rule found no root.

    Examples
    --------
    >>> from lindep.datasets import load_digit_views
    >>> digit = load_digit_views()
    >>> KDEPosteriors().fit_transform(digit.data[::10], digit.target[::10]).shape
    (200, 649, 10)
    """

    def __init__(
        self,
        *,
        bandwidth: str | ArrayLike = "auto",
        kernel: str = "gaussian",
        shrinkage: str | float = "auto",
        leave_one_out: bool | str = True,
        exact: bool = False,
        n_threads: int | None = None,
        ranks: bool | str = "auto",
        extrapolation: str = "auto",
    ) -> None:
        self._keep_parameters(locals())

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate each class's density of each feature."""
        self._fit(X, y, sample_weight, posteriors=False)
        return self

    def fit_transform(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """Fit, and return the training rows' posteriors, by default each without itself."""
        return self._fit(X, y, sample_weight, posteriors=True)

    def transform(self, X: Any) -> np.ndarray:
        """Return posteriors of shape (n_samples, n_features, n_classes)."""
        return self._call("source_probabilities", X)

    @property
    def n_fallbacks_(self) -> int:
        return self.model_.core.n_fallbacks

    def _fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, posteriors: bool) -> Any:
        features, targets = self._read(X, y, sample_weight)
        layout = features.layout
        job = self._new_job(features.matrix(), layout.used, layout, targets)
        with control(self.n_threads) as running:
            core, scores = job.fit_posteriors(running, posteriors)
        self.model_ = Handle.of(core, targets.classes, date_orders=layout.date_orders)
        return scores
