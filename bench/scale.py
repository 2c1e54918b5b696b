"""Sweep features (K), rows (n) and classes (L), against HiGHS and logistic regression."""

from argparse import Namespace
from dataclasses import asdict, dataclass

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from tqdm import tqdm

from bench import _measure, _report, datasets
from bench._measure import GIB, MIB, Measurement, isolated
from bench._report import figure

METHODS = {"lfdm": "LFDM", "highs": "Whole LP in HiGHS", "logistic": "Logistic regression"}
AXES = {"K": "Features", "n": "Rows", "L": "Classes"}
# The base size, and the values that one of its entries takes while the others stay.
FULL = (
    {"K": 100, "n": 200, "L": 10},
    {
        "K": (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000),
        "n": (50, 100, 200, 500, 2000, 10_000),
        "L": (2, 5, 10, 20, 50),
    },
)
QUICK = {"K": 10, "n": 30, "L": 3}, {"K": (10, 30), "n": (60,), "L": (2,)}


@dataclass(frozen=True)
class Case:
    """The three methods on one data set."""

    name: str
    size: dict[str, int]
    lfdm: Measurement
    highs: Measurement
    logistic: Measurement


def run_case(name: str, X, y, arguments: Namespace, try_highs: bool = True) -> Case:
    budget = 0 if arguments.quick else 0.3
    ours, highs = isolated(_measure.lfdm, X, y, budget), Measurement(failure="not tried")
    if try_highs and not ours.failure:
        seconds, cap = arguments.time_limit, int(arguments.memory_limit * GIB)
        highs = isolated(_measure.whole_lp, X, y, ours.setting, seconds, memory_limit=cap)
    size = {"n": len(X), "K": X.shape[1], "L": len(set(y))}
    return Case(name, size, ours, highs, isolated(_measure.logistic, X, y, budget))


def sweep(base: dict[str, int], letter: str, values, arguments: Namespace):
    """Once HiGHS has failed, it is not given the larger sizes."""
    solved = True
    for value in tqdm(values, desc=AXES[letter], unit="size", leave=False):
        size = base | {letter: value}
        X, y = datasets.make_large(size["K"], size["n"], size["L"])
        case = run_case(f"{letter} sweep", X, y, arguments, try_highs=solved)
        solved = case.highs.failure is None
        yield case


def real_sets(arguments: Namespace):
    for name in tqdm(datasets.available(arguments.data), desc="Sets", unit="set", leave=False):
        try:
            data = datasets.load(name, arguments.data)
        except ValueError as error:
            tqdm.write(f"Skipped: {error}")
            continue
        train, _ = datasets.split(data.y, 2 if arguments.quick else arguments.per_class)
        X = data.matrix(train)[:, : 20 if arguments.quick else None]
        yield run_case(name, X, data.y[train], arguments)


def heading(case: Case) -> dict[str, str]:
    return {"Data": case.name} | {letter: f"{value:,}" for letter, value in case.size.items()}


def comparison(case: Case) -> dict[str, str]:
    cells = heading(case)
    for key, title in METHODS.items():
        run = getattr(case, key)
        cells[title] = run.failure or f"{figure(run.seconds)} s, {figure(run.peak_bytes / MIB)} MiB"
    ours, highs = case.lfdm, case.highs
    if not ours.failure:
        cells["Gap"] = f"{ours.gap:.0e}" + ("" if ours.converged else ", not certified")
    if not (ours.failure or highs.failure):
        difference = abs(ours.objective - highs.objective) / (abs(highs.objective) or 1)
        cells["Objectives differ by"] = f"{difference:.0e}"
    return cells


def stages(case: Case, bandwidth: float) -> dict[str, str]:
    run = case.lfdm
    cells = heading(case) | {stage: f"{1000 * time:,.1f}" for stage, time in run.stages.items()}
    if run.counts.get("screen_bytes"):
        rate = run.counts["screen_bytes"] / run.stages["screen"]
        cells |= {"Screen, GB/s": figure(rate / 1e9), "Of bandwidth": f"{rate / bandwidth:.0%}"}
    return cells


def plot(sweeps: dict[str, list[Case]], time_limit: float) -> Figure:
    """Time above and peak memory below, with one column per sweep."""
    picture = Figure(figsize=(11, 6), layout="constrained")
    grid = picture.subplots(2, len(sweeps), sharex="col", sharey="row")
    for (times, peaks), (letter, cases) in zip(grid.T, sweeps.items(), strict=True):
        for index, (key, title) in enumerate(METHODS.items()):
            runs = {case.size[letter]: getattr(case, key) for case in cases}
            done = {size: run for size, run in runs.items() if not run.failure}
            style = {"color": f"C{index}", "marker": "osD"[index], "markersize": 4}
            times.loglog(list(done), [run.seconds for run in done.values()], label=title, **style)
            peaks.loglog(list(done), [run.peak_bytes / MIB for run in done.values()], **style)
        late = [case.size[letter] for case in cases if case.highs.failure == "time-out"]
        note = f"HiGHS stopped at {time_limit:g} s"
        times.plot(late, [time_limit] * len(late), "^", color="C1", fillstyle="none", label=note)
        fixed = (
            f"{other} = {value:,}" for other, value in cases[0].size.items() if other != letter
        )
        times.set_title(", ".join(fixed))
        peaks.set_xlabel(f"{AXES[letter]} ({letter})")
    for axes in grid.flat:
        axes.grid(alpha=0.3)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter(NullFormatter())
    for axis in grid[1, 0].yaxis, grid[1, -1].xaxis:  # Memory and classes span few decades.
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    grid[0, 0].set_ylabel("Fit time on one thread (s)")
    grid[1, 0].set_ylabel("Peak memory of the process (MiB)")
    picture.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return picture


def main(argv=None) -> None:
    parser = _report.options(__doc__)
    for flag, default, meaning in (
        ("--time-limit", 8.0, "seconds for HiGHS on a whole LP"),
        ("--memory-limit", 8.0, "GiB for HiGHS on a whole LP"),
        ("--per-class", 20, "training rows per class of each real set"),
    ):
        parser.add_argument(
            flag, type=type(default), default=default, help=f"{meaning} ({default})"
        )
    arguments = parser.parse_args(argv)
    if min(arguments.time_limit, arguments.memory_limit, arguments.per_class) <= 0:
        parser.error("--time-limit, --memory-limit and --per-class must be positive")

    bandwidth = _measure.memory_bandwidth(*((MIB, 0) if arguments.quick else (GIB, 0.3)))
    base, values = QUICK if arguments.quick else FULL
    sweeps = {letter: list(sweep(base, letter, values[letter], arguments)) for letter in AXES}
    cases = [case for group in (*sweeps.values(), real_sets(arguments)) for case in group]

    paragraphs = (
        "Time and peak memory with default settings, on one thread. HiGHS has "
        f"{arguments.time_limit:g} s and {arguments.memory_limit:g} GiB.",
        _report.table([comparison(case) for case in cases]),
        f"LFDM's stages, in ms. One thread reads memory at {figure(bandwidth / 1e9)} GB/s.",
        _report.table([stages(case, bandwidth) for case in cases]),
    )
    results = {"memory_bandwidth": bandwidth, "cases": [asdict(case) for case in cases]}
    _report.publish("scale", "\n\n".join(paragraphs), results, arguments)
    plot(sweeps, arguments.time_limit).savefig(arguments.out / "scale.png", dpi=110)


if __name__ == "__main__":
    main()
