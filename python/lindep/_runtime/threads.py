"""Threads for the libraries that keep state for each thread: HiGHS and BLAS."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from threadpoolctl import ThreadpoolController

from lindep._platform import after_fork


@contextmanager
def new_thread(work: Callable[[], Any]) -> Iterator[Future]:
    """Run `work` beside the block, which ends with it. Executors refuse once main has returned."""
    outcome: Future = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield outcome
    finally:
        thread.join()


def _on_new_thread(work: Callable[[], Any]) -> Any:
    with new_thread(work) as outcome:
        return outcome.result()


class SerialBlas:
    """Holds BLAS at one thread while any fit is in the core, which has threads of its own.

    For the OpenBLAS of SciPy's wheels the limit is the whole process's, so the first call in sets
    it and the last one out lifts it. threadpoolctl 3.8 lets only the thread that set such a limit
    change it, for as long as that thread lives; so both are done by threads that end at once.

    That misses a limit that the caller holds, and MKL's and OpenMP's, which are each thread's own.
    So the caller also limits what it still finds threaded, and the core's threads call
    `limit_worker`.
    """

    def __init__(self, libraries: ThreadpoolController) -> None:
        self._libraries = libraries.select(user_api="blas")
        by_thread = self._libraries.select(internal_api="mkl", threading_layer="openmp")
        self.limit_worker = partial(by_thread.limit, limits=1) if by_thread.info() else None
        self._caller = threading.local()
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._limit: Any = None

    def _threaded(self) -> list[str]:
        return [lib["filepath"] for lib in self._libraries.info() if lib["num_threads"] > 1]

    def __enter__(self) -> None:
        with self._lock:
            if self._calls == 0 and self._threaded():
                self._limit = _on_new_thread(partial(self._libraries.limit, limits=1))
            self._caller.limit = self._libraries.select(filepath=self._threaded()).limit(limits=1)
            self._calls += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._calls -= 1
            self._caller.limit.restore_original_limits()
            if self._calls == 0 and self._limit is not None:
                _on_new_thread(self._limit.restore_original_limits)
                self._limit = None
