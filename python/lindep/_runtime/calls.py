"""How a call into the core runs: its threads, its BLAS, its LP solver and its progress bar."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from numbers import Integral

import joblib
from scipy.linalg import cython_blas, cython_lapack
from threadpoolctl import ThreadpoolController

from lindep import _core
from lindep._runtime import highs
from lindep._runtime.progress import QUIET, Progress
from lindep._runtime.threads import SerialBlas

serial_blas = SerialBlas(ThreadpoolController())
# These are what Cython's `cimport` reads, so SciPy keeps their signatures from release to release.
_core.use_blas(cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__, serial_blas.limit_worker)


@cache
def _cores(_process: int) -> int:
    """The cores that affinity and cgroups allow. Asking takes longer than a small prediction."""
    return math.ceil(min(joblib.cpu_count(), _core.cgroup_cpus()))  # joblib reads only the root's


def _default_threads() -> int:
    # joblib sets this in its workers, so that searches do not oversubscribe the machine.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    cores = _cores(os.getpid())  # A forked child asks anew.
    return min(int(limit), cores) if limit.isdecimal() and int(limit) > 0 else cores


def _thread_count(n_threads: int | None) -> int:
    """The parameter, checked, or its default."""
    if n_threads is None:
        return _default_threads()
    if not isinstance(n_threads, Integral) or n_threads < 1:
        raise ValueError(f"n_threads must be a whole number from 1, or None; got {n_threads!r}.")
    return n_threads


@contextmanager
def control(
    n_threads: int | None = None,
    max_time: float | None = None,
    verbose: int = QUIET,
    where: str = "",
) -> Iterator[_core.Control]:
    """Yield the Control for calls into the core; `max_time` counts from the start of each.

    A `verbose` of 1 shows a progress bar, and more prints the solver's log. 0 shows the bar only
    for a long call on a terminal. The core's warnings are issued at the end, after `where`.
    """
    messages: list[str] = []
    logs = verbose > 1
    with Progress(QUIET if logs else verbose) as progress:
        yield _core.Control(
            n_threads=_thread_count(n_threads),
            max_time=max_time,
            progress=progress if progress.is_shown else None,
            log=partial(print, flush=True) if logs else None,
            backend=highs.solve,
            warn=messages.append,
        )
        progress("done", 1.0)
    for message in messages:
        warnings.warn(where + message, stacklevel=5)
