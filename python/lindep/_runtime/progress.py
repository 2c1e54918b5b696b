"""Progress bars: at once if they are asked for, and otherwise only for long work on a terminal."""

import multiprocessing
import sys
import threading
from contextlib import ExitStack
from time import monotonic
from typing import Any

from tqdm.auto import tqdm

PATIENCE_SECONDS = 3.0
QUIET = -1
_LAYOUT = "{desc:<12}{percentage:3.0f}%|{bar}| {elapsed}"


def is_shown(verbose: int) -> bool:
    """Whether there is to be a bar. Workers show none unasked, as theirs would overlap."""
    if verbose:
        return verbose > 0
    return (
        threading.current_thread() is threading.main_thread()
        and multiprocessing.parent_process() is None
        and getattr(sys.stderr, "isatty", bool)()
    )


def bar_options(verbose: int) -> dict[str, Any]:
    """tqdm's arguments. A bar that nobody asked for comes late, and is wiped at the end."""
    if not is_shown(verbose):
        return {"disable": True}
    return {} if verbose else {"delay": PATIENCE_SECONDS, "leave": False}


class StageBar:
    """The core's progress callback. It makes its bar when that is due, and `stack` closes it."""

    def __init__(self, stack: ExitStack, asked_for: bool) -> None:
        self._stack, self._asked_for = stack, asked_for
        self._due = monotonic() + (0 if asked_for else PATIENCE_SECONDS)
        self._bar: tqdm | None = None

    def __call__(self, stage: str, done: float) -> None:
        if monotonic() < self._due:
            return
        if self._bar is None:
            bar = tqdm(total=1, bar_format=_LAYOUT, leave=self._asked_for)
            self._bar = self._stack.enter_context(bar)
        self._bar.n = done
        self._bar.set_description(stage)
