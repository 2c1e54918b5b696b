"""Signs of life during long work. Short work prints nothing."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

is_shown = ContextVar("is_shown", default=True)


@contextmanager
def stage(what: str, has_own_bar: bool = False) -> Iterator[None]:
    """Show what is running and for how long: in place on a terminal, and else line by line."""
    done, on_terminal = threading.Event(), sys.stderr.isatty()

    def in_place() -> None:
        with tqdm(desc=what, bar_format="{desc}: {elapsed}", leave=False, delay=1) as bar:
            while not done.wait(0.5):
                bar.update(0)

    def by_line() -> None:
        seconds, pause = 0, 5
        while not done.wait(pause):
            seconds, pause = seconds + pause, min(2 * pause, 60)
            print(f"{what}: {tqdm.format_interval(seconds)}", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=in_place if on_terminal else by_line, daemon=True)
    if not is_shown.get() or (has_own_bar and on_terminal):
        done.set()
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
