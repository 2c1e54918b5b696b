"""Runs each method in a process of its own, which gives it a peak memory and a time limit."""

import signal
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from time import perf_counter

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from lindep._benchmark.data import Data, Given
from lindep._benchmark.methods import DEFAULT_METHODS, METHODS
from lindep._platform import KILLED, fresh_processes, peak_bytes


@dataclass(frozen=True)
class Result:
    """One method's figures. If it has none, `note` says why."""

    method: str
    accuracy: float | None = None
    seconds: float | None = None  # Of `fit` alone.
    peak_bytes: int | None = None  # Of the process until then, with the training rows.
    note: str = ""


def run(
    data: Data,
    methods: Sequence[str] = DEFAULT_METHODS,
    *,
    n_threads: int = 1,
    time_limit: float = 300,
) -> Iterator[Result]:
    """Yield each method's result when it ends. A fit is stopped after `time_limit` seconds."""
    if unknown := [name for name in methods if name not in METHODS]:
        raise ValueError(f"There is no method {unknown[0]!r}; choose from {', '.join(METHODS)}.")
    if n_threads < 1 or not 0 < time_limit < 1e8:
        raise ValueError("The number of threads and the time limit must be positive and finite.")
    with tempfile.TemporaryDirectory() as folder:
        source = _Stored(data, Path(folder)) if isinstance(data, Given) else data
        for name in methods:
            yield _isolated(source, name, n_threads, time_limit)


def table(results: Iterable[Result]) -> list[dict[str, str]]:
    """A row of text for each result, by column."""

    def show(value: float | None, unit: float, layout: str) -> str:
        return "" if value is None else layout.format(value / unit)

    return [
        {
            "Method": METHODS[result.method].title,
            "Held-out accuracy": show(result.accuracy, 1, "{:.1%}"),
            "Fit": show(result.seconds, 1, "{:,.2f} s"),
            "Peak memory": show(result.peak_bytes, 2**30, "{:,.2f} GiB"),
            "Note": result.note,
        }
        for result in results
    ]


class _Stored:
    """Data in files. A pipe would leave a second copy, and the held-out rows, in the peak."""

    def __init__(self, data: Data, folder: Path) -> None:
        self._files = [folder / "training", folder / "held-out"]
        for held_out, file in enumerate(self._files):
            joblib.dump(data.rows(bool(held_out)), file)

    def rows(self, held_out: bool) -> tuple[object, np.ndarray]:
        return joblib.load(self._files[held_out])


def _isolated(data: Data, name: str, n_threads: int, time_limit: float) -> Result:
    context = fresh_processes(__name__)
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_report, args=(sender, data, name, n_threads))
    process.start()
    sender.close()
    with receiver:
        try:
            while not isinstance(message := receiver.recv(), Result):
                if message == "fitting" and not receiver.poll(time_limit):
                    return Result(name, note=f"stopped after {time_limit:g} s")
            return message
        except (EOFError, BrokenPipeError):
            process.join()
        finally:
            process.kill()
            process.join()
    if process.exitcode == KILLED:
        return Result(name, note="killed, probably for lack of memory")
    return Result(name, note=f"exit code {process.exitcode}")


def _report(sender: Connection, data: Data, name: str, n_threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    try:
        result = _trial(sender, data, name, n_threads)
    except ModuleNotFoundError as error:
        result = Result(name, note=f"needs `pip install {error.name}`")
    except MemoryError:
        result = Result(name, note="out of memory")
    except Exception as error:  # One method's failure leaves the others' results.
        result = Result(name, note=f"failed: {error}".splitlines()[0])
    sender.send(result)


def _trial(sender: Connection, data: Data, name: str, n_threads: int) -> Result:
    X, y = data.rows(False)
    model = METHODS[name].make(X, n_threads)
    with threadpool_limits(n_threads), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sender.send("fitting")
        start = perf_counter()
        model.fit(X, y)
        seconds, peak = perf_counter() - start, peak_bytes()
        sender.send("fitted")
        del X
        accuracy = float(model.score(*data.rows(True)))
    note = ""
    if any(warning.category is ConvergenceWarning for warning in caught):
        note = "not converged"
    elif report := getattr(model, "report_", None):
        note = f"kept {report.n_kept:,}, " * (report.n_kept < report.n_features)
        note += f"gap {report.gap:.0e}, finished by {report.finished_by}"
    return Result(name, accuracy, seconds, peak, note)
