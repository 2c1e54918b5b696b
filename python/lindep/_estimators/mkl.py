"""Multiple kernel learning: the problem of SimpleMKL (Rakotomamonjy et al. 2008).

Let J(d) be the optimum of the SVM on the kernel sum of d[m] K[m], added over the pairs of classes.
It is convex in d, with slope -q[m] / 2, where q[m] adds up alpha' K[m] alpha over the pairs. So J
is within (max q - d.q) / 2 of its least value on the simplex: the duality gap that ends the search.
"""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, LinearConstraint, minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import Tags, gen_batches

from lindep._base.estimator import ScoringClassifier, all_or_nothing
from lindep._input.features import Features
from lindep._input.samples import check_paired
from lindep._input.tables import count_missing, dense
from lindep._input.targets import Targets
from lindep._input.views import LayoutMixin, Views

_KERNELS = ("rbf", "linear", "precomputed")
_MAX_ENTRIES = 1 << 29  # of all the training kernels together: 4 GiB
_MAX_STEPS = 200
_BLOCK_ROWS = 1024


class MKLClassifier(LayoutMixin, ScoringClassifier):
    """A support vector machine on a learnt convex combination of one kernel per view.

    One set of weights serves all pairs of classes. A row that lacks a view has a zero kernel
    there, and a missing cell counts as its column's mean. ``predict_proba`` is the softmax of the
    class scores, and is not calibrated. Dates and durations count as seconds.

    Parameters
    ----------
    views : list of widths, or dict of slices, indices or column names, optional
        The views' columns, when X is one matrix.
    kernel : {"rbf", "linear", "precomputed"}, default="rbf"
        "rbf" is ``exp(-squared distance / its mean)`` and "linear" the mean product, both on
        standardised columns. With "precomputed", each view is a kernel of shape (n_samples,
        n_training_samples), and is used as given.
    C : float, default=10.0
        The SVM's cost of slack.
    tol : float, default=1e-3
        The relative duality gap to reach.

    Attributes
    ----------
    weights_ : ndarray of shape (n_views,)
        The kernels' weights, which sum to 1.
    objective_ : float
        The SVM's optimum at these weights.
    gap_ : float
        A bound on how far ``objective_`` is above the least possible, relative to itself.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> y = np.arange(60) % 2
    >>> X = {"signal": rng.normal(6 * y[:, None], size=(60, 3)), "noise": rng.normal(size=(60, 3))}
    >>> MKLClassifier(kernel="linear").fit(X, y).weights_.round(1)
    array([1., 0.])
    """

    def __init__(
        self, *, views: Views = None, kernel: str = "rbf", C: float = 10.0, tol: float = 1e-3
    ) -> None:
        self.views = views
        self.kernel = kernel
        self.C = C
        self.tol = tol

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the kernels' weights and the SVM.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features), or dict or list of matrices
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
            Relative weights: scaling them all changes nothing.
        groups : array of shape (n_samples,), optional
            Accepted as by the other classifiers; this one makes no folds.
        """
        if self.kernel not in _KERNELS:
            raise ValueError(f"kernel must be one of {_KERNELS}; got {self.kernel!r}.")
        for name, value in {"C": self.C, "tol": self.tol}.items():
            if not (isinstance(value, Real) and 0 < float(value) < np.inf):
                raise ValueError(f"{name} must be a positive number; got {value!r}.")
        with all_or_nothing(self):
            check_paired(X, y, sample_weight=sample_weight, groups=groups)
            features = Features.of(X, self.views).with_levels()
            self.layout_, views = features.layout, features.numeric_views()
            targets = Targets.of(y, features.n_rows, sample_weight, groups)
            rows = np.flatnonzero(targets.weights)
            if len(views) * len(rows) ** 2 > _MAX_ENTRIES:
                raise ValueError(
                    f"{len(views)} kernels of {len(rows)} rows have more than {_MAX_ENTRIES} "
                    "entries. Use fewer rows, or LFDMClassifier."
                )
            targets = targets.take(rows)
            for name, view in views.items():
                _warn_of_unobserved_classes(name, view[rows], targets)
            self.classes_ = targets.classes
            self._kernels = [
                _GivenKernel(name, view, rows)
                if self.kernel == "precomputed"
                else _FeatureKernel(self.kernel, _doubles(view[rows]), targets.weights)
                for name, view in views.items()
            ]
            grams = np.empty((len(views), len(rows), len(rows)))
            for gram, kernel, view in zip(grams, self._kernels, views.values(), strict=True):
                gram[:] = kernel(_doubles(view[rows]))
            best = _search(grams, targets, self.C, self.tol)
            self.weights_, self.objective_, self.gap_ = best.weights, best.objective, best.gap
            self._svm = best.svm
            if self.gap_ > self.tol:
                message = f"MKLClassifier stopped at a gap of {self.gap_:.2g}, above tol."
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _class_scores(self, X: Any) -> np.ndarray:
        views = list(Features.like(X, self.layout_).numeric_views().values())
        terms = [t for t in zip(self.weights_, self._kernels, views, strict=True) if t[0] > 0]
        scores = np.concatenate(
            [
                self._svm.decision_function(
                    sum(d * k(_doubles(view[rows])) for d, k, view in terms)
                )
                for rows in gen_batches(views[0].shape[0], _BLOCK_ROWS)
            ]
        )
        return np.outer(scores, [-0.5, 0.5]) if scores.ndim == 1 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == "precomputed"
        return tags


def _warn_of_unobserved_classes(name: str, view: Any, targets: Targets) -> None:
    present = targets.labels[count_missing(view) < view.shape[1]]
    if present.size and (unseen := np.delete(targets.classes, present).tolist()):
        warnings.warn(
            f"View {name!r} is absent from every row of the classes {unseen}, so having it will "
            "count against them. LCDMClassifier and LFDMClassifier are neutral on this.",
            stacklevel=3,
        )


def _doubles(matrix: Any) -> np.ndarray:
    return np.asarray(dense(matrix), dtype=float)


class _FeatureKernel:
    """A view's kernel between given rows and the training rows."""

    unit: Any = 1.0  # Older pickles have no unit.

    def __init__(self, kind: str, train: np.ndarray, weights: np.ndarray) -> None:
        self.kind = kind
        self.columns = np.fmax.reduce(train) > np.fmin.reduce(train)
        if self.columns.any():
            varying = train[:, self.columns]
            self.unit = np.nanmax(np.abs(varying), axis=0)  # keeps squares within range
            self.scaler = StandardScaler().fit(varying / self.unit, sample_weight=weights)
        self.train, self.present = self._standardise(train)

    def _standardise(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points whose mean squared length is 1, and which rows have any value."""
        if not self.columns.any():
            return np.zeros((len(X), 1)), np.zeros(len(X), bool)
        with np.errstate(over="ignore"):
            Z = (X[:, self.columns] / self.unit - self.scaler.mean_) / self.scaler.scale_
        Z /= np.sqrt(self.columns.sum())
        return np.nan_to_num(Z).clip(-1e100, 1e100), ~np.isnan(Z).all(axis=1)  # squares stay finite

    def __call__(self, X: np.ndarray) -> np.ndarray:
        Z, present = self._standardise(X)
        kernel = pairwise_kernels(Z, self.train, self.kind, filter_params=True, gamma=0.5)
        return kernel * np.outer(present, self.present)


class _GivenKernel:
    """The columns of a precomputed kernel that belong to training rows with weight."""

    def __init__(self, name: str, train: Any, rows: np.ndarray) -> None:
        if train.shape[0] != train.shape[1]:
            raise ValueError(f"View {name!r} must be a square kernel; got shape {train.shape}.")
        self.rows = rows

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.nan_to_num(X[:, self.rows])


@dataclass(frozen=True)
class _Point:
    """J and its slope at some weights."""

    weights: np.ndarray
    svm: SVC
    objective: float
    slope: np.ndarray

    @classmethod
    def at(cls, weights: np.ndarray, grams: np.ndarray, targets: Targets, svm: SVC) -> Self:
        svm.fit(np.tensordot(weights, grams, 1), targets.labels, targets.sample_weight)
        support, labels = svm.support_, targets.labels[svm.support_]
        # alphas[i, l] is the signed multiplier of support vector i against class l.
        alphas = np.zeros((len(support), targets.n_classes))
        alphas[labels[:, None] != np.arange(targets.n_classes)] = svm.dual_coef_.T.ravel()
        across = alphas[:, labels]
        products = np.where(labels[:, None] == labels, alphas @ alphas.T, across * across.T)
        slope = np.array([-np.vdot(gram[np.ix_(support, support)], products) / 2 for gram in grams])
        return cls(weights, svm, float(np.abs(alphas).sum() + weights @ slope), slope)

    @property
    def gap(self) -> float:
        return float(self.weights @ self.slope - self.slope.min()) / self.objective


class _Certified(Exception):
    """Ends the search."""


def _search(grams: np.ndarray, targets: Targets, C: float, tol: float) -> _Point:
    """Minimise log J over the simplex by sequential quadratic programming."""
    best: _Point | None = None

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best
        weights = np.where(weights > 1e-12, weights, 0)
        svm = SVC(kernel="precomputed", C=C, tol=min(tol, 1e-3) / 100)
        point = _Point.at(weights / weights.sum(), grams, targets, svm)
        if best is None or point.gap < best.gap:
            best = point
        if point.gap <= tol:
            raise _Certified
        return np.log(point.objective), point.slope / point.objective

    ones = np.ones(len(grams))
    with suppress(_Certified):
        minimize(
            objective,
            ones / len(grams),
            jac=True,
            method="SLSQP",
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(ones, 1, 1),
            options={"ftol": 1e-15, "maxiter": _MAX_STEPS},
        )
    assert best is not None
    return best
