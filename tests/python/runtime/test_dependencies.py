"""What lindep relies on in HiGHS, SciPy's BLAS and threadpoolctl."""

import ctypes
import subprocess
import sys
import threading
from types import SimpleNamespace

import highspy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import cython_blas, cython_lapack
from threadpoolctl import ThreadpoolController, threadpool_limits

from lindep import LFDMClassifier, _core, dependence
from lindep._runtime import calls, highs
from lindep._runtime.threads import new_thread

CAPSULES = cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__
y = np.arange(60) % 3
X = np.random.default_rng(0).normal(np.tile(np.eye(3), 2)[y])

# Minimise a + 2 b + 3 c with a + b >= 2 and a + b + c >= 3, where a is at most 1.
PROGRAM = SimpleNamespace(
    cost=np.array([1.0, 2, 3]),
    col_lower=np.zeros(3),
    col_upper=np.array([1, np.inf, np.inf]),
    row_lower=np.array([2.0, 3]),
    row_upper=np.full(2, np.inf),
    starts=np.array([0, 2, 4, 5], np.int32),
    indices=np.array([0, 1, 0, 1, 1], np.int32),
    values=np.ones(5),
)


@pytest.mark.parametrize(
    "basis",
    [None, ([2, 1, 0], [1, 0]), ([0, 0, 1], [0, 0]), ([1, 1, 1], [1, 0]), ([1, 1, 0], [0, 0])],
    ids=["cold", "optimal", "short", "long", "singular"],
)
def test_highs_starts_from_any_basis(basis):
    values, duals = highs.solve(PROGRAM, basis)
    assert_allclose(values, [1, 2, 0], atol=1e-12)
    assert_allclose(duals, [0, 2], atol=1e-12)


def test_a_fit_leaves_the_caller_free_to_choose_highs_threads():
    def solve_between_fits():
        LFDMClassifier(solver="highs-full").fit(X, y)
        theirs = highspy.Highs()
        theirs.silent()
        theirs.setOptionValue("threads", 7)
        status = theirs.maximize(theirs.addVariable(ub=4))
        return status, LFDMClassifier(solver="highs-full").fit(X, y).report_.converged

    with new_thread(solve_between_fits) as outcome:
        assert outcome.result() == (highspy.HighsStatus.kOk, True)


def test_a_thread_can_fit_after_the_main_one_has_returned():
    program = """
import threading, lindep, threadpoolctl
def fit():
    threading.main_thread().join()
    print(lindep.LFDMClassifier().fit([[1], [2], [8], [9]], [0, 0, 1, 1]).predict([[7]]))
threadpoolctl.threadpool_limits(2, "blas")
threading.Thread(target=fit).start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[1]\n", done.stderr


def test_blas_is_serial_within_the_callers_own_limit():
    libraries = ThreadpoolController().select(user_api="blas")
    with threadpool_limits(2, "blas"):
        before = libraries.info()
        with calls.serial_blas:
            assert all(library["num_threads"] == 1 for library in libraries.info())
        assert libraries.info() == before


def test_each_of_the_cores_threads_limits_its_own_blas_once():
    features = np.random.default_rng(0).normal(size=(1500, 60))
    limited = []
    _core.use_blas(CAPSULES, lambda: limited.append(threading.get_ident()))
    try:
        for _ in range(100):  # on a busy machine the caller may take every task
            if not limited:
                dependence(features, np.arange(1500) % 2, views=[30, 30], n_threads=2)
    finally:
        _core.use_blas(CAPSULES, calls.serial_blas.limit_worker)
    assert len(limited) in (1, 2)  # each class starts one thread
    assert threading.get_ident() not in limited


def test_a_blas_of_wide_integers_is_refused():
    signature = b"void (char *, int64_t *, double *, int64_t *, int64_t *)"
    types = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    capsule = types(("PyCapsule_New", ctypes.pythonapi))(1, signature, None)
    with pytest.raises(ImportError, match=r"32-bit integers.*dpotrf"):
        _core.use_blas(CAPSULES | {"dpotrf": capsule}, None)
