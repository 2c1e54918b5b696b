from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from lindep import MKLClassifier, stack_views

rng = np.random.default_rng(0)
y = np.arange(60) % 3
VIEWS = [rng.normal(2 * (y == c)[:, None], size=(60, 3)) for c in range(2)]


def kernels(kind="rbf"):
    for view in VIEWS:
        Z = (view - view.mean(axis=0)) / view.std(axis=0)
        squared = cdist(Z, Z, "sqeuclidean")
        yield np.exp(-squared / squared.mean()) if kind == "rbf" else Z @ Z.T / 3


def svm_optimum(kernel):
    """The dual objectives of separate two-class SVMs, added up."""
    total = 0
    for pair in combinations(range(3), 2):
        rows = np.flatnonzero(np.isin(y, pair))
        svm = SVC(kernel="precomputed", C=10, tol=1e-8).fit(kernel[np.ix_(rows, rows)], y[rows])
        alpha, support = svm.dual_coef_[0], rows[svm.support_]
        total += abs(alpha).sum() - alpha @ kernel[np.ix_(support, support)] @ alpha / 2
    return total


@pytest.mark.parametrize("kind", ["rbf", "linear"])
def test_reaches_the_optimum_of_a_line_search(kind):
    a, b = kernels(kind)
    best = minimize_scalar(lambda d: svm_optimum(d * a + (1 - d) * b), bounds=(0, 1))
    model = MKLClassifier(kernel=kind).fit(VIEWS, y)
    assert 0.1 < best.x < 0.9
    assert model.weights_ == pytest.approx([best.x, 1 - best.x], abs=0.01)
    assert model.gap_ <= 1e-3
    assert -1e-6 <= 1 - best.fun / model.objective_ <= model.gap_ + 1e-6


@pytest.mark.parametrize("labels", [y, y == 0])
def test_one_kernel_is_the_plain_svm(labels):
    kernel, weights = next(kernels()), np.tile([0.5, 1.5], 30)
    svm = SVC(kernel="precomputed", C=10, tol=1e-5).fit(kernel, labels, weights)
    model = MKLClassifier(kernel="precomputed").fit([kernel], labels, 7 * weights)
    assert_allclose(model.decision_function([kernel[:9]]), svm.decision_function(kernel[:9]), 1e-3)


def test_forms_of_input_agree():
    expected = MKLClassifier().fit(VIEWS, y).decision_function(VIEWS)
    X, views = stack_views(VIEWS)
    for model, data in [
        (MKLClassifier(kernel="precomputed"), list(kernels())),
        (MKLClassifier(views=views), sparse.csr_array(X)),
        (
            MKLClassifier(),
            [1e-9 * VIEWS[0], np.c_[1e9 * VIEWS[1], np.ones(60), np.full(60, np.nan)]],
        ),
    ]:
        assert_allclose(model.fit(data, y).decision_function(data), expected, atol=1e-3)


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_zero_weight_removes_a_row(kernel):
    kept, given = np.arange(60) >= 10, kernel == "precomputed"
    X = list(kernels()) if given else VIEWS
    rest = [view[np.ix_(kept, kept)] if given else view[kept] for view in X]
    expected = MKLClassifier(kernel=kernel).fit(rest, y[kept]).decision_function(rest)
    assert_allclose(
        MKLClassifier(kernel=kernel).fit(X, y, kept).decision_function(X)[kept], expected
    )


@pytest.mark.filterwarnings("error")
def test_absent_views_and_wild_values():
    holed = [VIEWS[0].copy(), VIEWS[1]]
    holed[0][:6] = holed[0][7, 1] = np.nan
    model = MKLClassifier().fit(holed, y)
    assert model.score(holed, y) > 0.9
    assert_array_equal(model.predict_proba([None, VIEWS[1]])[:6], model.predict_proba(holed)[:6])
    assert np.isfinite(model.predict_proba([1e200 * view for view in VIEWS])).all()


def test_an_unreached_gap_warns():
    with pytest.warns(ConvergenceWarning, match="gap"):
        MKLClassifier(tol=1e-13).fit(VIEWS, y)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"kernel": "precomputed"}, "square"), ({"kernel": "cubic"}, "kernel"), ({"C": 0}, "C must")],
)
def test_bad_input_leaves_no_model(parameters, message):
    model = MKLClassifier(**parameters)
    with pytest.raises(ValueError, match=message):
        model.fit(VIEWS, y)
    assert not hasattr(model, "classes_")


def test_too_many_rows_are_refused():
    with pytest.raises(ValueError, match="fewer rows"):
        MKLClassifier().fit(np.ones((30_000, 1)), np.arange(30_000) % 2)


@parametrize_with_checks(
    [MKLClassifier()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "weights are relative, and C is not"
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
