"""What the speed and scale benchmarks share: their options, their tables and their files."""

import argparse
import json
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from bench import datasets


def options(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=_folder, metavar="FOLDER", help="a folder of NAME.npz sets")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, only to see it run")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("bench-results"),
        metavar="FOLDER",
        help="where the results go (default: %(default)s)",
    )
    return parser


def _folder(name: str) -> Path:
    try:
        datasets.available(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return Path(name)


def figure(value: float) -> str:
    """Three significant digits, and no exponent for large values."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(rows: list[dict[str, str]]) -> str:
    """A Markdown table that also lines up in a terminal."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    cells = [header, *([row.get(name, "").replace("|", r"\|") for name in header] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def publish(name: str, text: str, results: dict, arguments: argparse.Namespace) -> None:
    """Print `text`, and write NAME.md and NAME.json, each with the hardware and the versions."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = {
        "processor": processor[1] if processor else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "Python": platform.python_version(),
    } | {package: version(package) for package in ("numpy", "scikit-learn", "highspy")}
    text += "\n\n" + ", ".join(f"{key} {value}" for key, value in machine.items())
    if arguments.quick:
        text += "\n\nA quick run: the sizes are cut down, so these figures mean nothing."
    print(text, end="\n\n")
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / f"{name}.md").write_text(text + "\n", encoding="utf-8")
    record = {"machine": machine, "quick": arguments.quick} | results
    (arguments.out / f"{name}.json").write_text(json.dumps(record, indent=1))
