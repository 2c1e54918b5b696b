"""The samples' labels and groups, from whichever files have them."""

import re
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from lindep._cli.cells import MISSING
from lindep._cli.files import File
from lindep._cli.matrix_files import OWN_LABELS
from lindep._cli.names import folded, listed, match_names
from lindep._input.levels import FEW, are_identifiers, as_level, is_number
from lindep._input.text import listing

UNKNOWN = {*map(folded, MISSING), "inf", "-inf", "?", ".", "-", "\\n", "unknown", "missing", "-999"}


def read_labels(files: list[File], options: Namespace) -> tuple[str, dict[Any, Any]]:
    """The name of their column, and the labels by sample."""
    name = spelt(options.target, files)
    own = [file for file in files if OWN_LABELS in file.sheet.annotations]
    if own and not any(name in file.sheet.names for file in files):
        name, files = OWN_LABELS, own[:1]
        if options.target:
            warnings.warn(f"The labels are those within {own[0].sheet.path}.", stacklevel=1)
    if not name:
        raise ValueError("Name the column of labels with --target.")
    labels, marks = by_sample(files, name, "--target")
    counts = Counter(map(str, labels.values()))
    taken = f" Took {listing(marks)} for a missing label. Rename it if it is a class." * bool(marks)
    if len(counts) < 2:
        raise ValueError(
            f"Column {name!r} needs two classes; it has {listing([*counts]) or 0}.{taken}"
        )
    if taken:
        warnings.warn(taken, stacklevel=1)
    lone = [label for label, count in counts.items() if count == 1]
    numbers = [float(x) for label in counts if is_number(x := label.replace(",", "."))]
    is_scale = any(x % 1 > 0 for x in numbers) or (len(numbers) > 2 * FEW and len(lone) > 2)
    is_odd = are_identifiers(counts) or (len(numbers) > FEW and is_scale)
    if is_odd and {name, options.target}.isdisjoint(listed(options.categorical, [name])):
        raise ValueError(
            f"Column {name!r} has {len(counts)} distinct values, as IDs or a measurement would: "
            "they are no classes. If they are, list the column in --categorical."
        )
    if marks := [x for x in counts if folded(x) in UNKNOWN and len(counts) > 2]:
        message = f"The labels {listing(marks)} are classes. If they mark gaps, add --missing."
        warnings.warn(message, stacklevel=1)
    if twins := spelt_alike(counts):
        warnings.warn(f"The labels {listing(twins)} count as different classes.", stacklevel=1)
    elif lone:
        warnings.warn(f"Just one sample has each of the labels {listing(lone)}.", stacklevel=1)
    return name, labels


def spelt(name: str | None, files: list[File]) -> str | None:
    """A flag's name as the files spell it."""
    names = {x for file in files for x in file.sheet.names}
    return name and match_names([name], names).get(name, name)


def by_sample(files: list[File], name: str, flag: str) -> tuple[dict[Any, Any], list[str]]:
    """One column's values, as integers if all are such, and the texts that marked its gaps."""
    known: dict[Any, Any] = {}
    first: dict[str, Any] = {}
    marks = set()
    usual = cache(lambda value: first.setdefault(as_level(value), value))
    if not (holders := [file for file in files if name in file.sheet.names]):
        raise files[0].sheet.lacks(name, f"for {flag}" + " (see --labels)" * bool(files[0].matrix))
    for file in holders:
        j = file.sheet.names.index(name)
        cells = zip(file.ids, file.cells.labels(j), file.sheet.text(j).to_pylist(), strict=True)
        for i, (sample, value, text) in enumerate(cells):
            if value is None:
                marks.add(text)
            elif known.setdefault(sample, usual(value)) != usual(value):
                raise ValueError(
                    f"{file.sheet.place(j, i)}: it is {value!r}, but an earlier file gives "
                    f"{sample!r} {known[sample]!r}."
                )
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", level) for level in first):
        known = {sample: int(as_level(value)) for sample, value in known.items()}
    return known, sorted(marks - {""})


def spelt_alike(texts: Iterable[str]) -> list[str]:
    keys = {text: folded(text).removesuffix(".") for text in texts}
    counts = Counter(keys.values())
    return [text for text, key in keys.items() if counts[key] > 1]
