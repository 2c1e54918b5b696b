"""How a call into the core runs: its threads, its BLAS, its LP solver and its progress bar."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from numbers import Integral

import joblib
from scipy.linalg import cython_blas, cython_lapack
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from lindep import _core
from lindep._runtime import highs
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
    cores = _cores(os.getpid())
    return min(int(limit), cores) if limit.isdecimal() and int(limit) > 0 else cores


def thread_count(n_threads: int | None) -> int:
    """The parameter, checked, or its default."""
    if n_threads is None:
        return _default_threads()
    if not isinstance(n_threads, Integral) or n_threads < 1:
        raise ValueError(f"n_threads must be a whole number from 1, or None; got {n_threads!r}.")
    return n_threads


def _show(bar: tqdm, stage: str, done: float) -> None:
    bar.n = done
    bar.set_description(stage)


@contextmanager
def control(
    n_threads: int | None = None, max_time: float | None = None, verbose: int = False
) -> Iterator[_core.Control]:
    """Yield the Control for calls into the core; `max_time` counts from the start of each.

    A `verbose` of 1 shows a progress bar, and more prints the solver's log.
    """
    with ExitStack() as stack:
        progress = None
        if verbose == 1:
            layout = "{desc:<12}{percentage:3.0f}%|{bar}| {elapsed}"
            progress = partial(_show, stack.enter_context(tqdm(total=1, bar_format=layout)))
        yield _core.Control(
            n_threads=thread_count(n_threads),
            max_time=max_time,
            progress=progress,
            log=partial(print, flush=True) if verbose and not progress else None,
            backend=highs.solve,
        )
        if progress:
            progress("done", 1.0)
