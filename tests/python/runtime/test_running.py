"""Interrupts, limits, faults, forks and threads."""

import gc
import mmap
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import highspy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info, threadpool_limits

from lindep import KDEPosteriors, LFDMClassifier, _core
from lindep._base.handle import core_layout
from lindep._input.parameters import set_densities
from lindep._runtime import calls, highs, progress
from lindep.datasets import load_digit_views

DIGIT = load_digit_views()
X, y = DIGIT.data[::10, ::3], DIGIT.target[::10]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def weights(**parameters):
    return LFDMClassifier(**parameters).fit(X, y).weights_


def process_bytes():
    """Mapped and resident."""
    return [int(n) * mmap.PAGESIZE for n in Path("/proc/self/statm").read_text().split()[:2]]


@pytest.mark.parametrize("stage", ["posteriors", "prepare", "screen", "refine", "finish"])
def test_ctrl_c_in_any_stage_and_the_next_fit_works(stage, monkeypatch):
    expected = weights()

    def press(bar, now, done):
        if now == stage:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(progress.Progress, "__call__", press)
    model = LFDMClassifier(verbose=True, n_threads=2)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert not hasattr(model, "weights_")
    assert_array_equal(weights(), expected)


def test_ctrl_c_inside_highs(monkeypatch):
    solve, checks = highs.solve, []

    def press():
        checks.append(None)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(highs, "solve", lambda lp, basis, _: solve(lp, basis, press))
    with pytest.raises(KeyboardInterrupt):
        weights(solver="highs-full")
    assert len(checks) < 5


@pytest.mark.parametrize("solver", ["highs", "highs-full", "interior-point"])
def test_out_of_time_the_bounds_still_hold(solver):
    best = LFDMClassifier(max_deviation=1.0).fit(X, y).report_.objective
    with pytest.warns(ConvergenceWarning):
        model = LFDMClassifier(solver=solver, max_deviation=1.0, max_time=1e-9).fit(X, y)
    assert -np.inf < model.report_.lower_bound < best < model.report_.objective
    assert_allclose(model.weights_.sum(axis=1), X.shape[1])


@pytest.mark.parametrize("fill", [None, 0.0, np.nan])
def test_when_highs_fails_the_refined_point_stands(fill, monkeypatch):
    def fail(lp, *_):
        if fill is None:
            return None
        return np.full(len(lp.cost), fill), np.full(len(lp.row_lower), fill)

    monkeypatch.setattr(highs, "solve", fail)
    assert_array_equal(weights(), weights(solver="interior-point"))


def test_when_highs_fails_on_the_whole_lp_that_is_an_error(monkeypatch):
    monkeypatch.setattr(highs, "solve", lambda *_: None)
    with pytest.raises(RuntimeError, match="HiGHS"):
        weights(solver="highs-full")


def test_highs_takes_the_core_to_a_vertex():
    report = LFDMClassifier().fit(X, y).report_
    assert report.gap < 1e-12
    assert 0 < report.core_rows < len(y)


def _fit_in_child():
    os._exit(int(not LFDMClassifier(n_threads=2).fit(X, y).report_.converged))


def _share_highs():
    theirs = highspy.Highs()
    theirs.silent()
    theirs.resetGlobalScheduler(True)
    theirs.setOptionValue("threads", 3)
    x = theirs.addVariable(ub=4)
    for _ in range(2):
        theirs.maximize(x)
        assert theirs.val(x) == 4
        assert LFDMClassifier(solver="highs-full").fit(X[:, :9], y).report_.converged


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("work", [_fit_in_child, _share_highs])
def test_in_a_forked_child(work):
    weights(n_threads=2)
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_fits_on_several_threads_agree_and_restore_blas():
    with ThreadPoolExecutor(1) as pool:  # a live thread's limit would overrule all others
        limit = pool.submit(threadpool_limits, 2, "blas").result()
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: weights(n_threads=2), range(8)))
        assert threadpool_info() == before
    with ThreadPoolExecutor(1) as pool:
        pool.submit(limit.restore_original_limits).result()
    for result in results:
        assert_array_equal(result, weights())


def test_a_whole_lp_past_32_bits_is_refused():
    wide = np.broadcast_to(np.arange(2000.0)[:, None], (2000, 70_000))
    with pytest.raises(ValueError, match=r"entries, and the limit is 2\^31"):
        LFDMClassifier(solver="highs-full").fit(wide, np.arange(2000) % 10)


@contextmanager
def refused_with_a_gibibyte_to_spare():
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (process_bytes()[0] + 2**30, limits[1]))
    try:
        with pytest.raises(MemoryError, match=r"needs about \d.* GiB.*fewer"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


@on_linux
@pytest.mark.parametrize("estimator", [LFDMClassifier, KDEPosteriors])
def test_a_fit_beyond_a_memory_cap_is_refused(estimator):
    wide = np.broadcast_to(np.arange(2000.0)[:, None], (2000, 400_000))
    with refused_with_a_gibibyte_to_spare():
        estimator().fit(wide, np.arange(2000) % 10)


@on_linux
@pytest.mark.parametrize(
    ("width", "options"),
    [(6000, {"kernel": "box", "bandwidth": "pooled"}), (2000, {"bandwidth": 1e-4})],
)
def test_fine_tables_count_towards_the_memory(width, options):
    values = np.broadcast_to(np.random.default_rng(0).normal(size=(3000, 1)), (3000, width))
    with refused_with_a_gibibyte_to_spare():
        LFDMClassifier(ranks=False, **options).fit(values, np.arange(3000) % 20)


@on_linux
def test_too_many_empty_columns_are_refused_by_the_core():
    wide, labels = sparse.csr_array((90, 50_000_000)), np.arange(90) % 3
    job = _core.Job(wide, core_layout(np.arange(3), wide.shape[1]), labels, None)
    set_densities(job, KDEPosteriors(), wide.shape)
    with calls.control() as control, refused_with_a_gibibyte_to_spare():
        job.fit_posteriors(control, False)


@on_linux
def test_a_thousand_fits_do_not_grow_the_process():
    def resident_after(n_fits):
        for _ in range(n_fits):
            LFDMClassifier().fit(X[:60:2, :12], y[:60:2])
        gc.collect()
        return process_bytes()[1]

    before = resident_after(100)
    assert resident_after(1000) - before < 2 * 2**20


def test_sifting_gives_the_same_bits_on_any_number_of_threads(capsys):
    wide, labels = np.random.default_rng(0).normal(size=(40, 9000)), np.arange(40) % 4
    one, three = (LFDMClassifier(n_threads=n, verbose=2).fit(wide, labels) for n in (1, 3))
    assert "sift" in capsys.readouterr().out
    assert_array_equal(one.weights_, three.weights_)
