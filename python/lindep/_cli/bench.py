"""``lindep bench``: the large-K benchmark, on generated features or on the user's tables."""

from argparse import Namespace

from lindep._benchmark import (
    DEFAULT_METHODS,
    METHODS,
    Counts,
    Data,
    Given,
    Planted,
    Synthetic,
    run,
    table,
)
from lindep._input.features import Features
from lindep._input.levels import with_indicators
from lindep._runtime.progress import stage

_LINE = "{:{width}}  {:>17}  {:>10}  {:>11}  {}"
SIZES = {"features": 100_000, "samples": 1000, "classes": 10}


def bench(options: Namespace) -> None:
    usual = ("lfdm", "lcdm", "filtered", "logistic") if options.informative else DEFAULT_METHODS
    methods = options.methods or (("lfdm", "tfidf") if options.counts else usual)
    if unknown := [name for name in methods if name not in METHODS]:
        raise ValueError(f"There is no method {unknown[0]!r}; choose from {', '.join(METHODS)}.")
    data, title = _given(options) if options.table or options.view else _generated(options)
    running = run(data, methods, n_threads=options.threads, time_limit=options.time_limit)
    print(f"{title}; {options.threads} thread{'s' * (options.threads > 1)}\n", flush=True)
    width = max(len(METHODS[name].title) for name in methods)
    for i, name in enumerate(methods):
        with stage(f"Running {METHODS[name].title}", options.quiet):
            (row,) = table([next(running)])
        for cells in [list(row)] * (i == 0) + [list(row.values())]:
            print(_LINE.format(*cells, width=width).rstrip(), flush=True)


def _generated(options: Namespace) -> tuple[Data, str]:
    if options.target or options.labels:
        raise ValueError("--target and --labels need a table, or a --view.")
    features, samples, classes = (getattr(options, name) or size for name, size in SIZES.items())
    title = f"{features:,} generated features, {samples:,} training rows, {classes} classes"
    seed = options.seed or 0
    if options.counts:
        if options.informative:
            raise ValueError("--informative is for dense features, not --counts.")
        data: Data = Counts(features, samples, classes, seed=seed, n_words=options.counts)
        return data, f"Counts of about {options.counts:,} words a row among {title}"
    if options.informative:
        data = Planted(features, samples, classes, seed=seed, n_informative=options.informative)
        return data, f"{options.informative:,} informative among {title}"
    return Synthetic(features, samples, classes, seed=seed), title


def _given(options: Namespace) -> tuple[Data, str]:
    from lindep._cli.inputs import read_training  # Generated features need no extra.

    if given := [name for name in [*SIZES, "informative", "counts"] if getattr(options, name)]:
        raise ValueError(f"--{given[0]} is for generated data, not tables.")
    samples = read_training(options)
    features = Features.of(samples.views).with_levels()
    X = with_indicators(features.matrix(), features.layout.levels)
    title = f"{X.shape[1]:,} features, {X.shape[0]:,} rows of which a quarter are held out"
    return Given(X, samples.y, seed=options.seed or 0), title
