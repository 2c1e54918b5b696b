"""The command's arguments, and how it ends: notes and errors are one line each."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from lindep._platform import is_closed_pipe

EXTRAS = {  # by the package that each brings
    **dict.fromkeys(["matplotlib", "openpyxl", "pyarrow"], "cli"),
    "anndata": "anndata",
    "bed_reader": "plink",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"lindep: error: {message}. See {self.prog} --help.\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = parse(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", UserWarning)
            module = "bench" if options.command == "bench" else "commands"
            getattr(import_module(f"lindep._cli.{module}"), options.command)(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except Exception as error:
        if is_closed_pipe(error):  # by its reader, such as head
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        if options.verbose > 1:
            raise
        _say(f"error: {_explain(error)}")
        return 1
    for note in dict.fromkeys(str(note.message) for note in notes):
        _say(f"note: {note}")
    return 0


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Flags may stand between a command's files, which argparse allows only in a lone parser."""
    parser, commands = _parsers()
    if arguments and arguments[0] in commands:
        named = argparse.Namespace(command=arguments[0])
        # argparse would take a mark such as -Inf for a flag.
        joined = re.sub("\0(--missing|--comment)\0", "\0\\1=", "\0".join(arguments)).split("\0")
        return commands[arguments[0]].parse_intermixed_args(joined[1:], named)
    parser.parse_args(arguments)
    parser.print_help()
    raise SystemExit(0)


def _say(text: str) -> None:
    print("lindep:", *text.split(), file=sys.stderr)


def _explain(error: Exception) -> str:
    if isinstance(error, ImportError):
        missing = getattr(error.__cause__ or error, "name", None) or ""
        if (package := missing.partition(".")[0]) in EXTRAS:
            return f"This needs {package}. Install it with: pip install 'lindep[{EXTRAS[package]}]'"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {os.strerror(error.errno) if error.errno else error.strerror}."
    if isinstance(error, ValueError | OSError | MemoryError) or type(error) is LookupError:
        return str(error) or "There is not enough memory."
    return f"{type(error).__name__}: {error} (-vv shows where)"


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    parser = _Parser(prog="lindep", description="Fit, compare and apply fusions of tables.")
    version = sys.modules["lindep"].__version__
    parser.add_argument("--version", action="version", version=f"lindep {version}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str) -> Any:
        own = commands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")
        own.allow_abbrev = False  # so that a new flag breaks no script
        own.add_argument("-q", "--quiet", action="store_true", help="show no progress")
        own.add_argument(
            "-v", "--verbose", action="count", default=0, help="show a fit's steps; twice, its log"
        )
        return own

    fit = command("fit", "fit a model to labelled tables, and save it")
    _add_tables(fit)
    _add_training(fit)
    fit.add_argument("-o", "--output", required=True, metavar="FILE", help="the model file")
    fit.add_argument("--suspects", metavar="FILE", help="list the rows whose labels look wrong")
    fit.add_argument("--balanced", action="store_true", help="count every class equally")
    fit.add_argument("--max-time", type=float, metavar="SECONDS", help="a limit for the fit")
    most = "auto (the default) drops noise, none keeps all, and N keeps at most so many"
    fit.add_argument("--max-features", type=_most, default="auto", metavar="N", help=most)
    add = fit.add_argument_group("with --method blend").add_argument
    kinds = "probabilities, logits, scores, distances or labels; all but distances show themselves"
    add("--kind", **_MANY, type=_pair, metavar="NAME=KIND", help=kinds)
    add("--positive", metavar="LABEL", help="of two classes, the one that single columns score")

    predict = command("predict", "apply a saved model to new tables")
    predict.add_argument("model", help="a file from lindep fit or lindep.save")
    _add_tables(predict)
    predict.add_argument("-o", "--output", metavar="FILE", help="by default, CSV is printed")
    lacking = "take the features that a file lacks as missing"
    predict.add_argument("--allow-missing-columns", action="store_true", help=lacking)
    sets = "add sets of classes that hold the true one so often, such as 0.9"
    predict.add_argument("--coverage", type=float, metavar="SHARE", help=sets)
    predict.add_argument("--novelty", action="store_true", help="add how strange each row looks")

    compare = command("compare", "cross-validate each view alone and each way of fusing them")
    _add_tables(compare)
    _add_training(compare)
    add = compare.add_argument
    metric = "a scikit-learn scorer; by default, accuracy"
    add("--metric", action="extend", type=_names, metavar="NAME", help=metric)
    add("--folds", type=_positive, default=5, metavar="N", help="by default, 5")
    add("-o", "--output", metavar="FILE", help="write the table to a file too")
    add("--predictions", metavar="FILE", help="write the out-of-fold predictions of --method")
    add("--plots", metavar="FOLDER", help="write comparison.png, roc.png and others there")
    sizes = "also try panels of so many features"
    add("--panel-sizes", type=_sizes, default=[], metavar="N,N", help=sizes)
    add("--chosen", metavar="FILE", help="write how often the folds' panels held each feature")

    show = command("show", "describe a saved model, and say what mattered to it")
    show.add_argument("model", help="a file from lindep fit or lindep.save")
    top = "features to list; by default all of up to 50, and otherwise 10"
    show.add_argument("--top", type=_positive, metavar="N", help=top)
    show.add_argument("--all", action="store_true", help="list every feature that was kept")
    show.add_argument("-o", "--output", metavar="FILE", help="write a table of them all")
    show.add_argument("--plot", metavar="FILE", help="draw the importances: .png, .svg or .pdf")

    bench = command("bench", "time LFDM and its peers on generated features, or on your tables")
    _add_tables(bench)
    _add_labels(bench)
    add = bench.add_argument
    add("--features", type=_positive, metavar="K", help="to generate; by default, 100000")
    add("--samples", type=_positive, metavar="N", help="by default, 1000")
    add("--classes", type=_positive, metavar="L", help="by default, 10")
    add("--informative", type=_positive, metavar="N", help="so many features; the rest are noise")
    add("--counts", type=_positive, metavar="N", help="sparse counts, of about N words a row")
    methods = "among lfdm, lfdm-vertex, lcdm, logistic, filtered, svm, tfidf and lightgbm"
    add("--methods", type=_names, metavar="A,B", help=methods)
    add("--threads", type=_positive, default=1, metavar="N", help="by default, 1")
    add("--time-limit", type=float, default=300, metavar="SECONDS", help="by default, 300 each")

    for own in fit, predict:
        own.add_argument("--threads", type=_positive, metavar="N", help="by default, every core")
    return parser, commands.choices


_MANY: dict[str, Any] = {"action": "append", "default": []}


def _add_tables(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "files (CSV, TSV, GCT, Parquet, xlsx, npy, npz, mtx, libsvm, h5ad or PLINK's bed)"
    ).add_argument
    parser.set_defaults(remembered={}, headings=None)  # predict takes these from its model.
    parser.set_defaults(target=None, groups=None, method=None, categorical=[])
    add("table", nargs="?", help="one file with all the features")
    add("--view", **_MANY, type=_pair, metavar="NAME=FILE", help="or, beside a table, NAME=PATTERN")
    turned: dict[str, Any] = {"dest": "turned", "default": []}  # "" stands for every file.
    add("--transpose", **turned, action="append_const", const="", help="the features are in rows")
    add("--transpose-view", **turned, action="append", metavar="NAME", help="in one view's file")
    add("--ignore", **_MANY, metavar="COLUMN", help="a name or pattern to leave out")
    add("--missing", **_MANY, metavar="TEXT", help="a mark of a missing value, besides NA")
    add = parser.add_argument_group(
        "for all files, or as VIEW=VALUE or labels=VALUE for one"
    ).add_argument
    add("--id", **_MANY, metavar="COLUMN", help="the samples' IDs, by which the files are matched")
    add("--header", **_like(r"\d+"), metavar="ROW", help="the row of the headings; 0 for none")
    add("--comment", **_MANY, metavar="TEXT", help="skip the lines that begin so")
    add("--delimiter", **_like("tab|space|[ -~\t]"), metavar="MARK", help="a sign, tab or space")
    add("--decimal", **_like("[.,]"), metavar="MARK", help=". or , if a file does not show it")
    add("--dates", **_like("dmy|mdy"), metavar="ORDER", help="dmy or mdy, likewise")
    add("--base", **_like("[01]"), metavar="INDEX", help="a libsvm file's first index, 0 or 1")
    add("--encoding", **_MANY, metavar="NAME", help="by default, utf-8")


def _like(pattern: str) -> dict[str, Any]:
    def valid(text: str) -> str:
        if not re.fullmatch(f"(.+=)?({pattern})", text):
            raise argparse.ArgumentTypeError(f"cannot take {text!r}")
        return text

    return _MANY | {"type": valid}


def _add_labels(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("training").add_argument
    add("--target", metavar="COLUMN", help="the labels; a libsvm file has its own")
    add("--labels", metavar="FILE", help="the file that has them, if no view's does")
    add("--categorical", **_MANY, metavar="COLUMN", help="a name or pattern to read as levels")
    add("--numeric", **_MANY, metavar="COLUMN", help="a name or pattern to read as numbers")
    add("--seed", type=int, metavar="N", help="shuffle the rows before they are split")
    return add


def _add_training(parser: argparse.ArgumentParser) -> None:
    add = _add_labels(parser)
    add("--groups", metavar="COLUMN", help="rows of one group stay together in folds")
    methods = "kernel classifiers fused (the default), features fused, or saved outputs blended"
    add("--method", choices=["lcdm", "lfdm", "blend"], default="lcdm", help=methods)


def _pair(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    return name, os.path.expanduser(path)  # The shell leaves a ~ after = as it is.


def _most(text: str) -> int | str | None:
    if not re.fullmatch(r"(?i)auto|none|0*[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"expected auto, none or a positive number, got {text!r}")
    return int(text) if text.isdecimal() else {"auto": "auto", "none": None}[text.lower()]


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _sizes(text: str) -> list[int]:
    return list(map(_positive, _names(text)))


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a positive whole number, got {text!r}")
    return int(text)
