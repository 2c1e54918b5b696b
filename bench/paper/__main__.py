"""Run the experiments of Ma, Yuen and Lai, and print each result beside the paper's figure."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bench.paper import actions, bounds, digit, flower, indicators, miniatures, synthetic, tables
from bench.paper.context import Context, MissingDataError

EXPERIMENTS = {
    "synthetic": synthetic.run,
    "flower": flower.run,
    "digit-classifiers": digit.run_classifiers,
    "digit-features": digit.run_features,
    "digit-smoothing": digit.run_smoothing,
    "weizmann": partial(actions.run, actions.load_weizmann),
    "kth": partial(actions.run, actions.load_kth),
    "dependence": indicators.run,
    "bounds": bounds.run,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.paper", description=__doc__)
    parser.add_argument(
        "experiment", nargs="?", choices=EXPERIMENTS, help="by default, all that have their data"
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--reduced", action="store_true", help="fewer runs and settings in the slow experiments"
    )
    size.add_argument(
        "--quick", action="store_true", help="a small trial; without --data, on generated files"
    )
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="holds the Flower, Weizmann or KTH files"
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FOLDER",
        help="for results and the cache (default: bench-results/paper, or paper-quick beside it)",
    )
    options = parser.parse_args(arguments)
    data, quick = options.data, options.quick
    if data and not data.is_dir():
        parser.error(f"{data} is not a folder")
    output = options.output or Path("bench-results", "paper-quick" if quick else "paper")
    output.mkdir(parents=True, exist_ok=True)
    if quick and not data:
        data = output / "generated"
        miniatures.write_all(data)
        print("A quick run on generated files: its figures say nothing about the paper.\n")

    for name in [options.experiment] if options.experiment else EXPERIMENTS:
        try:
            results = EXPERIMENTS[name](Context(data, output, quick, options.reduced))
        except MissingDataError as error:
            print(f"Cannot run {name}: {error} in the folder given as --data.\n", file=sys.stderr)
            if options.experiment:
                sys.exit(1)
        else:
            tables.save(results, output / name)
            print(*results, sep="\n\n", end="\n\n", flush=True)
    print(f"The results are in {output}.")


if __name__ == "__main__":
    main()
