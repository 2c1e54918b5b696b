"""Time and peak memory of one piece of work: LFDM, logistic regression or the whole LP."""

import multiprocessing
import resource
import signal
import tempfile
import time
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from lindep import LFDMClassifier

MIB, GIB = 2**20, 2**30
MAX_RUNS = 10


@dataclass(frozen=True)
class Measurement:
    """The fastest run of some work or, in `failure`, why there was none."""

    seconds: float | None = None
    peak_bytes: int | None = None
    setting: dict[str, float] = field(default_factory=dict)  # which LP was solved
    objective: float | None = None
    gap: float | None = None
    converged: bool = True
    stages: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    failure: str | None = None


def fastest(work, budget: float, describe=lambda _: Measurement()) -> Measurement:
    """Repeat `work` until `budget` seconds are spent; `describe` measures what it returns."""
    runs = []
    with threadpool_limits(1):
        for _ in range(MAX_RUNS):
            start = time.perf_counter()
            result = work()
            seconds = time.perf_counter() - start
            runs.append(replace(describe(result), seconds=seconds))
            del result  # It must not add to the next run's peak memory.
            if sum(run.seconds for run in runs) >= budget:
                break
    return min(runs, key=lambda run: run.seconds)


def from_reports(*reports) -> Measurement:
    """The worst certificate of these fits, and the first one's details."""
    return Measurement(
        objective=reports[0].objective,
        gap=max(report.gap for report in reports),
        converged=all(report.converged for report in reports),
        stages=dict(reports[0].seconds),
        counts=dict(reports[0].counts),
    )


def fit(model, X, y, budget: float) -> Measurement:
    """A fit of one of the LP estimators."""
    run = fastest(lambda: model.fit(X, y), budget, lambda fitted: from_reports(fitted.report_))
    setting = {"nu": model.nu_, "max_deviation": model.max_deviation_, "link": model.link_}
    return replace(run, setting=setting)


def lfdm(X, y, budget: float, **parameters) -> Measurement:
    """A fit of every feature, on one thread, unless `parameters` say otherwise."""
    return fit(LFDMClassifier(**{"n_threads": 1, "max_features": None} | parameters), X, y, budget)


def logistic(X, y, budget: float) -> Measurement:
    """Scaling and logistic regression with scikit-learn's defaults, converged or not."""
    model = make_pipeline(StandardScaler(), LogisticRegression())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return fastest(lambda: model.fit(X, y), budget)


def whole_lp(X, y, setting: dict[str, Any], time_limit: float) -> Measurement:
    """HiGHS's solve of LFDM's whole LP, without the posteriors. Needs `isolated`.

    Presolve is off, which is HiGHS's fastest setting here.
    """
    model = LFDMClassifier(solver="highs-full", max_features=None, n_threads=1, **setting)
    # HiGHS looks at its own limit too seldom while it sets up a large LP; this ends the process.
    signal.setitimer(signal.ITIMER_REAL, time_limit)
    report = model.fit(X, y).report_
    signal.setitimer(signal.ITIMER_REAL, 0)
    return Measurement(seconds=report.seconds["finish"], objective=report.objective)


def isolated(measure, *arguments, memory_limit: int | None = None) -> Measurement:
    """Call `measure` in a new process, and add that whole process's peak resident memory."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder, receiver:
        # A pipe would leave a second copy of the data in the peak.
        job = Path(folder, "job")
        joblib.dump((measure, arguments), job)
        process = context.Process(target=_work, args=(job, memory_limit, sender), daemon=True)
        process.start()
        sender.close()
        process.join()
        if process.exitcode == 0:
            return receiver.recv()
    timed_out = process.exitcode == -signal.SIGALRM
    return Measurement(failure="time-out" if timed_out else f"exit code {process.exitcode}")


def _work(job: Path, memory_limit: int | None, sender) -> None:
    measure, arguments = joblib.load(job)
    if memory_limit is not None:
        resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
    try:
        result = measure(*arguments)
    except MemoryError:
        result = Measurement(failure="out of memory")
    sender.send(
        replace(result, peak_bytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10)
    )


def memory_bandwidth(n_bytes: int, budget: float) -> float:
    """Bytes per second that one thread reads: the better of BLAS's dot product and NumPy's max."""
    data = np.ones((2, n_bytes // 8), np.float32)
    reads = (lambda: data[0] @ data[1], data.max)
    return data.nbytes / min(fastest(read, budget).seconds for read in reads)
