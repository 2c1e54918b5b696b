"""Progress: at once if it is asked for, and otherwise only for long work."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Self

from tqdm.auto import tqdm

PATIENCE_SECONDS = 3.0
QUIET = -1
_LAYOUT = "{desc:<12}{percentage:3.0f}%|{bar}| {elapsed}"


def on_terminal() -> bool:
    """Whether a bar may appear unasked. Workers show none, as theirs would overlap."""
    return (
        threading.current_thread() is threading.main_thread()
        and multiprocessing.parent_process() is None
        and getattr(sys.stderr, "isatty", bool)()
    )


class Progress:
    """A callback for a stage's name and the share that is done. It makes its bar when that is due.

    A positive `verbose` shows it at once, 0 only for long work on a terminal, and QUIET never.
    """

    def __init__(self, verbose: int, layout: str = _LAYOUT, stays: bool = True) -> None:
        self.is_shown = verbose > 0 or (verbose == 0 and on_terminal())
        self._layout, self._stays = layout, stays and verbose > 0
        self._due = monotonic() + (0 if verbose else PATIENCE_SECONDS)
        self._bar: tqdm | None = None

    def __call__(self, stage: str, done: float) -> None:
        if not self.is_shown or monotonic() < self._due:
            return
        if self._bar is None:
            self._bar = tqdm(total=1, bar_format=self._layout, leave=self._stays)
        self._bar.n = done
        self._bar.set_description_str(stage)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def reading(verbose: int, max_time: float | None) -> Iterator[Callable[[float], float]]:
    """Yield a function that shows a pass's progress, and returns the share of max_time spent."""
    started = monotonic()

    def tick(done: float) -> float:
        progress("read", done)
        return (monotonic() - started) / max_time if max_time else 0

    with Progress(verbose, stays=False) as progress:
        yield tick


@contextmanager
def stage(what: str, quiet: bool) -> Iterator[None]:
    """Show for how long the block has run: in place on a terminal, and else ever more rarely."""
    done, started = threading.Event(), monotonic()

    def tick(progress: Progress) -> None:
        pause = 0.5 if progress.is_shown else 5
        while not quiet and not done.wait(pause):
            text = f"{what}: {tqdm.format_interval(monotonic() - started)}"
            progress(text, 0)
            if not progress.is_shown:
                print(text, file=sys.stderr, flush=True)
                pause = min(2 * pause, 60)

    with Progress(0, "{desc}") as progress:
        (ticker := threading.Thread(target=tick, args=[progress], daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            ticker.join()
