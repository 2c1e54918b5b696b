import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from lindep import _core, dependence, stack_views


def centred_distances(view, bias_corrected):
    a, n = cdist(view, view), len(view)
    if not bias_corrected:
        return a - a.mean(0) - a.mean(1)[:, None] + a.mean()
    A = a - (a.sum(0) + a.sum(1)[:, None]) / (n - 2) + a.sum() / ((n - 1) * (n - 2))
    return A * (1 - np.eye(n))


def by_definition(views, y, bias_corrected=False):
    def correlation(a, b):
        rows = ~np.isnan(np.c_[a, b]).any(axis=1)
        A, B = (centred_distances(view[rows], bias_corrected) for view in (a, b))
        cosine = np.vdot(A, B) / (np.linalg.norm(A) * np.linalg.norm(B))
        return cosine if bias_corrected else np.sqrt(cosine)

    classes = y == np.unique(y)[:, None]
    return np.mean([[[correlation(a[c], b[c]) for a in views] for b in views] for c in classes], 0)


def make_views(n, widths):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(n, 1))
    views = [shared**i + rng.normal(size=(n, width)) for i, width in enumerate(widths)]
    return [*views[:-1], views[-1].round()], np.arange(n) % 2  # the last has ties


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request):
    _core.use_instruction_set(request.param)
    yield
    _core.use_instruction_set(_core.instruction_sets()[-1])


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("bias_corrected", [False, True])
@pytest.mark.parametrize(
    ("n", "widths"), [(10, [2, 3]), (64, [1, 1]), (131, [7, 1, 40]), (601, [1, 1, 1])]
)
def test_matches_the_definition(n, widths, bias_corrected):
    views, y = make_views(n, widths)
    views[0][3] = 1e5
    result = dependence(views, y, bias_corrected=bias_corrected)
    expected = by_definition(views, y, bias_corrected)
    assert_allclose(result.pairwise, expected, rtol=0, atol=1e-9)
    assert result.overall == pytest.approx(expected[np.triu_indices(len(views), 1)].mean())


def test_matches_dcor():
    import dcor  # slow to import

    (a, b), y = make_views(90, [5, 3])
    for corrected, peer in enumerate([dcor.distance_correlation, dcor.u_distance_correlation_sqr]):
        expected = np.mean([peer(a[y == c], b[y == c]) for c in (0, 1)])
        assert dependence([a, b], y, None, corrected).overall == pytest.approx(expected, abs=1e-9)


def test_a_score_tensor_correlates_the_scores_of_the_true_class():
    scores, y = np.random.default_rng(0).normal(size=(60, 4, 3)), np.arange(60) % 3
    own = [np.choose(y, source.T)[:, None] for source in scores.transpose(1, 0, 2)]
    assert_allclose(dependence(scores, np.array(list("abc"))[y]).pairwise, by_definition(own, y))


def test_correction_removes_the_bias_of_wide_independent_views():
    X, y = np.random.default_rng(0).normal(size=(400, 400)), np.arange(400) % 2
    assert dependence(X, y, [200, 200]).overall > 0.85
    assert abs(dependence(X, y, [200, 200], bias_corrected=True).overall) < 0.02


def test_storage_scale_offset_and_threads_do_not_matter():
    views, y = make_views(600, [3, 2, 4])
    expected = dependence(views, y, n_threads=1).pairwise
    assert_array_equal(dependence(views, y, n_threads=3).pairwise, expected)
    X, columns = stack_views(views)
    assert_array_equal(dependence(sparse.csc_array(X), y, columns).pairwise, expected)
    moved = dependence({"a": 1e-200 * views[0], "b": 1e200 * views[1], "c": views[2] + 1e9}, y)
    assert_allclose(moved.pairwise, expected)
    assert moved.names == ["a", "b", "c"]


def test_each_pair_uses_the_rows_that_it_has():
    views, y = make_views(80, [3, 2, 4, 1])
    views[0][:20], views[2][15:30, 1] = np.nan, np.nan
    assert_allclose(dependence(views, y).pairwise, by_definition(views, y))


def test_a_class_with_one_row_is_left_out():
    views, y = make_views(41, [3, 2])
    expected = dependence([view[1:] for view in views], y[1:]).overall
    assert dependence(views, np.r_[2, y[1:]]).overall == expected


@pytest.mark.parametrize("n", [50, 1000])
def test_views_with_no_centred_distances_have_no_correlation(n):
    (view, _), y = make_views(n, [1, 1])
    assert dependence([view, np.full((n, 1), 0.1)], y).overall == 0
    one_apart = np.where(np.arange(n) < 2, 0.7, 0.1)[:, None]
    assert dependence([view, one_apart], y, bias_corrected=True).overall == 0


def test_ctrl_c_stops_a_job_whose_distances_would_fill_a_terabyte():
    views, y = make_views(1_000_000, [2, 1])
    timer = threading.Timer(0.7, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            dependence(views, y, n_threads=2)
    finally:
        timer.cancel()


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((6, 4)), "two or more views"),
        (np.ones((6, 2, 3)), "one column for each"),
        (np.full((6, 2, 2), np.inf), "infinity"),
        ({"a": np.ones((6, 1)), "b": np.full((6, 1), np.inf)}, "view 'b'"),
        ({"a": np.ones((6, 1)), "b": np.full((6, 1), np.nan)}, "enough rows.*'b'"),
        ([np.ones((6, 1)), np.ones((5, 1))], "same number of rows"),
    ],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        dependence(X, np.arange(6) % 2)
