"""How a call into the core runs: its threads, its BLAS, its LP solver and its progress bar."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from numbers import Integral
from typing import Any

import joblib
from scipy.linalg import cython_blas, cython_lapack
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from lindep import _core, _highs

_core.use_blas(cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)


def _on_new_thread(work: Callable[[], Any]) -> Any:
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


class _SerialBlas:
    """Holds BLAS at one thread while any fit is in the core, which has threads of its own.

    The limit is the whole process's, so the first call in sets it and the last one out lifts it.
    threadpoolctl lets only the thread that set a limit change it, for as long as that thread lives;
    so both are done by threads that end at once.
    """

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._calls == 0 and any(lib["num_threads"] > 1 for lib in self._libraries.info()):
                self._limit = _on_new_thread(partial(self._libraries.limit, limits=1))
            self._calls += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._calls -= 1
            if self._calls == 0 and self._limit is not None:
                _on_new_thread(self._limit.restore_original_limits)
                self._limit = None


serial_blas = _SerialBlas()


@cache
def _cores(_process: int) -> int:
    """The cores that affinity and cgroups allow. Asking takes longer than a small prediction."""
    return joblib.cpu_count()


def _default_threads() -> int:
    # joblib sets this in its workers, so that searches do not oversubscribe the machine.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    cores = _cores(os.getpid())
    return min(int(limit), cores) if limit.isdecimal() and int(limit) > 0 else cores


def _show(bar: tqdm, stage: str, done: float) -> None:
    bar.n = done
    bar.set_description(stage)


@contextmanager
def control(
    n_threads: int | None = None, max_time: float | None = None, verbose: bool = False
) -> Iterator[_core.Control]:
    """Yield the Control for calls into the core; `max_time` counts from the start of each."""
    if not isinstance(n_threads, Integral | None):
        raise ValueError(f"n_threads must be a whole number or None; got {n_threads!r}.")
    with ExitStack() as stack:
        progress = None
        if verbose:
            layout = "{desc:<12}{percentage:3.0f}%|{bar}| {elapsed}"
            progress = partial(_show, stack.enter_context(tqdm(total=1, bar_format=layout)))
        yield _core.Control(
            n_threads=_default_threads() if n_threads is None else n_threads,
            max_time=max_time,
            progress=progress,
            backend=_highs.solve,
        )
        if progress:
            progress("done", 1.0)
