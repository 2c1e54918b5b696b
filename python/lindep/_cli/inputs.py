"""From the opened files to the views, labels and groups of a fit."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lindep._cli.files import File, open_labels, open_views
from lindep._cli.flags import Flags, given_flags
from lindep._cli.labels import by_sample, read_labels, spelt
from lindep._cli.matrix import Matrix
from lindep._cli.names import listed, select
from lindep._cli.samples import Part, Samples, align, common_order, paired
from lindep._cli.views import views_of
from lindep._input.text import listing
from lindep._runtime.progress import stage


@dataclass(frozen=True)
class Training(Samples):
    y: np.ndarray
    groups: np.ndarray | None
    remembered: dict[str, Any]  # for predict: the flags, and what reading found out
    date_orders: dict[int, str]  # by the column's place among those of all the views
    alleles: dict[int, str]  # likewise


def read_training(options: Namespace) -> Training:
    """The labelled samples. The labels and the groups may be in any of the files."""
    opened = open_views(options)
    every = [*([open_labels(options)] if options.labels else []), *opened.values()]
    known = {name for file in every for name in file.known}
    every = [replace(file, known=known) for file in every]
    every = paired(every, every[0] if options.labels else None)
    patterns: dict[str, Any] = dict(options.view) if options.table else {}
    asked = [*options.ignore, *options.categorical, *options.numeric, *patterns.values()]
    for name in filter(None, listed(asked, known)):
        if name not in known and not select([name], [*known], known):
            raise ValueError(f"No file has a column {name!r}.")
    target, labels = read_labels(every[:1] if options.labels else every, options)
    ids, groups = common_order(every[-len(opened) :], labels), None
    if group := spelt(options.groups, every):
        found = by_sample(every, group, "--groups")[0]
        if lacking := [sample for sample in ids if sample not in found]:
            raise ValueError(f"Column {group!r} has no group for {listing(lacking)}.")
        groups = np.array([found[sample] for sample in ids])
    # What has no label is not read, as it may be no sample: a row of totals, or a gene's length.
    files = {view: x.only(labels) for view, x in zip(opened, every[-len(opened) :], strict=True)}
    if options.table:
        files = dict.fromkeys(patterns or [Path(options.table).name.partition(".")[0]], files[""])

    parts: dict[str, Part] = {}
    origins: dict[str, list[str]] = {}  # a view's --view, and its column of lists
    classes = sorted(set(labels.values()))
    for view, file in files.items():
        with stage(f"Checking {file.sheet.path}", options.quiet):
            own = views_of(file, view, patterns.get(view), (target, group), classes, options)
        if taken := [name for name in own if name != view and (name in files or name in parts)]:
            raise ValueError(f"{file.sheet.path} gives a view {taken[0]!r}. Rename that --view.")
        parts |= {name: (file, part) for name, (part, _) in own.items()}
        origins |= {
            name: [view, lists] for name, (_, lists) in own.items() if lists or name != view
        }
    spellings = Counter(map(str.casefold, known))
    twins = sorted(name for name in known if spellings[name.casefold()] > 1)
    remembered = {"found": _found(files), "origins": origins, "twins": twins}
    samples = align(parts, ids, Flags.of(options)["id"])
    y, flags = np.array([labels[sample] for sample in ids]), given_flags(options) | remembered
    return Training(
        samples.views,
        samples.ids,
        samples.id_heading,
        y,
        groups,
        flags,
        *_by_column(parts, samples),
    )


def _found(files: dict[str, File]) -> dict[str, dict[str, Any]]:
    """By view. One table may take the place of all the files, and gets what they agree on."""
    found = {view: file.flags.found for view, file in files.items()}
    facts = dict.fromkeys(fact for own in found.values() for fact in own.items())
    counts = Counter(name for name, _ in facts)
    return found | {"": {name: value for name, value in facts if counts[name] == 1}}


def _by_column(parts: dict[str, Part], samples: Samples) -> tuple[dict[int, str], dict[int, str]]:
    orders: dict[int, str] = {}
    alleles: dict[int, str] = {}
    first = 0
    for view, (file, part) in parts.items():
        if isinstance(part, Matrix):
            alleles.update(enumerate(part.alleles or [], first))
        elif own := file.cells.date_orders:
            orders |= {
                k: own[name] for k, name in enumerate(part.column_names, first) if name in own
            }
        first += samples.views[view].shape[1]
    return orders, alleles
