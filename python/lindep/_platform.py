"""All that differs between operating systems."""

import ctypes
import errno
import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

if sys.platform == "win32":
    KILLED = None  # Windows refuses memory, and kills no process for it.

    def peak_bytes() -> int:
        """The most memory that this process has held."""
        counters = (ctypes.c_size_t * 9)()  # PROCESS_MEMORY_COUNTERS, whose second word it is
        this_process, size = ctypes.c_void_p(-1), ctypes.sizeof(counters)
        ctypes.windll.kernel32.K32GetProcessMemoryInfo(this_process, counters, size)
        return counters[1]

    def after_fork(function: Callable[[], None]) -> None:
        """Have the child of a fork call a function."""

    def fresh_processes(module: str) -> Any:
        """A context of processes that need this module, and do not inherit our peak memory."""
        return multiprocessing.get_context("spawn")

    def is_closed_pipe(error: Exception) -> bool:
        is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL
        return isinstance(error, BrokenPipeError) or (is_invalid and not error.filename)

else:
    import resource
    import signal

    KILLED = -signal.SIGKILL  # the exit code

    def peak_bytes() -> int:
        unit = 1 if sys.platform == "darwin" else 1024
        return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    def after_fork(function: Callable[[], None]) -> None:
        os.register_at_fork(after_in_child=function)

    def fresh_processes(module: str) -> Any:
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([module])
        return context

    def is_closed_pipe(error: Exception) -> bool:
        return getattr(error, "errno", None) == errno.EPIPE


def is_stream(path: str | Path) -> bool:
    """A pipe, a device, or a file that the shell has opened. None of these may be replaced."""
    is_open = re.fullmatch(r"/dev/std\w+|/(dev|proc/\w+)/fd/\d+", os.path.abspath(path))
    return bool(is_open) or (Path(path).exists() and not Path(path).is_file())
