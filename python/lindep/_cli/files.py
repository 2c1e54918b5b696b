"""The command's files, opened: each the right way up, with its IDs taken out."""

import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lindep._cli.cells import Cells
from lindep._cli.flags import LABELS, Flags
from lindep._cli.readers import file_of, read_sheet
from lindep._cli.sheet import Sheet, folded
from lindep._cli.writers import unguarded
from lindep._input.levels import as_level, is_number
from lindep._input.text import listing
from lindep._runtime.progress import stage


@dataclass(frozen=True, eq=False)
class File:
    sheet: Sheet  # without the IDs
    headings: Sheet  # as it was read, without its cells
    flags: Flags
    ids: dict[Any, str]  # each row's ID as matched, and as written; or its position, and ""
    ignored: set[int]

    @property
    def has_ids(self) -> bool:
        return any(self.ids.values())

    @cached_property
    def cells(self) -> Cells:
        return Cells(
            self.sheet, self.flags, self.ignored | self.sheet.select(self.flags.all("words"))
        )

    def only(self, samples: Collection[Any]) -> "File":
        keep = np.array([sample in samples for sample in self.ids])
        ids = {sample: text for sample, text in self.ids.items() if sample in samples}
        return self if keep.all() else replace(self, sheet=self.sheet.only_rows(keep), ids=ids)


def view_paths(options: Namespace) -> dict[str, str]:
    """Each view's path, or one table's under no name."""
    paths = dict(options.view)
    if len(paths) < len(options.view):
        raise ValueError(f"Each --view needs its own name; got {[v for v, _ in options.view]}.")
    if options.table:
        if files := [path for path in paths.values() if Path(file_of(path)).is_file()]:
            raise ValueError(f"Give {options.table} a --view of its own, as {files[0]} has.")
        paths = {"": options.table}
    if not paths:
        raise ValueError("Give a table, or a file for each view with --view NAME=FILE.")
    if unknown := [view for view in options.turned if view and view not in paths]:
        raise ValueError(f"--transpose-view {unknown[0]} names no --view that has a file.")
    return paths


def turned_views(options: Namespace, with_id_column: Collection[str] = ()) -> set[str]:
    """The views whose features are in rows, by the flags.

    --id may say that a file's samples are in rows, and then --transpose is for the other files.
    """
    views = set(view_paths(options))
    unnamed = (views - set(with_id_column) or views) if "" in options.turned else set()
    return views.intersection(options.turned) | unnamed


def open_views(options: Namespace, expected: list[str], are_outputs: bool) -> dict[str, File]:
    """Each view's file. Beside one table, --view selects among its columns."""
    may_turn = turned_views(options)  # In such a file, the expected names are not in the header.
    sheets = {
        view: _read(path, options, view, [] if view in may_turn else expected, are_outputs)
        for view, path in view_paths(options).items()
    }
    id_columns = {view: sheet.find(Flags.of(options, view)["id"]) for view, sheet in sheets.items()}
    turned = turned_views(options, [view for view, j in id_columns.items() if j is not None])
    opened = {
        view: _identify(sheet, options, view, view in turned) for view, sheet in sheets.items()
    }
    names = dict(options.view) or [Path(options.table).name.partition(".")[0]]
    return dict.fromkeys(names, opened[""]) if options.table else opened


def open_labels(options: Namespace) -> File:
    sheet = _read(options.labels, options, LABELS, [options.target], False)
    return _identify(sheet, options, LABELS, False)


def numbered_apart(names: list[str]) -> list[str]:
    """Repeated names, which gene symbols often are, become "a", "a (2)", and so on."""
    seen: Counter[str] = Counter()
    distinct, taken = [], set(names)
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _read(path: str, options: Namespace, view: str, expected: list[str], bare: bool) -> Sheet:
    flags = Flags.of(options, view)
    with stage(f"Reading {path}", options.quiet):
        return read_sheet(path, flags, list(filter(None, [*expected, flags["id"]])), bare)


def _identify(sheet: Sheet, options: Namespace, view: str, transpose: bool) -> File:
    """The IDs are in the column that --id names, or else in a first one without a heading."""
    flags = Flags.of(options, view)
    ignore, name, headings = flags.all("ignore"), flags["id"], replace(sheet, columns=[])
    if transpose:  # A pattern that is meant for features must not take their names away.
        named = set(map(folded, ",".join(ignore).split(",")))
        kept = set() if folded(sheet.names[0]) in named else {0}
        if others := sheet.select(ignore) - kept:
            names = listing([sheet.names[j] for j in sorted(others)])
            warnings.warn(f"{sheet.path}: left out the columns {names}.", stacklevel=1)
        sheet = sheet.without(others)
        # pandas and R number the rows in front of the column that names them.
        middle = (len(sheet.names) + 1) // 2
        if _has_row_numbers(sheet) and _has_names(sheet, 1) and not _has_names(sheet, middle):
            sheet = sheet.without({0})
        sheet = sheet.transpose()
    at = sheet.find(name)
    if at is None and not sheet.names[0]:
        at = 0 if transpose or _serves_as_ids(sheet, options, name) else None
    if at is None and "id" in flags.given:
        sheet.require(name, "of IDs (see --transpose, or --id VIEW=COLUMN for one file's)")
    unnamed = [j for j, heading in enumerate(sheet.names) if j and not heading]
    if unnamed and not transpose:
        raise ValueError(f"{sheet.place(unnamed[0])}: it has values but no heading. See --header.")
    if unnamed:
        numbers = listing(sheet.column_numbers[unnamed].tolist())
        warnings.warn(f"{sheet.path}: left out the rows {numbers}, with no name.", stacklevel=1)
    ids = dict.fromkeys(range(1, len(sheet.row_numbers) + 1), "") if at is None else _ids(sheet, at)
    is_group = at == sheet.find(options.groups)
    sheet = sheet.without(
        {j for j, x in enumerate(sheet.names) if not x or (j == at and not is_group)}
    )
    sheet.find(options.target)  # It refuses one that is repeated.
    sheet = replace(sheet, names=numbered_apart(sheet.names))
    return File(sheet, headings, flags, ids, sheet.select(ignore))


def _serves_as_ids(sheet: Sheet, options: Namespace, asked: str | None) -> bool:
    """Whether a first column without a heading does. Stacked tables repeat their row numbers."""
    if not _has_row_numbers(sheet):
        return True
    numbers = sheet.text(0).to_pylist()
    are_distinct = len(set(numbers)) == len(numbers)
    is_matched = getattr(options, "labels", None) or len(view_paths(options)) > 1
    if are_distinct and numbers[0] in ("0", "1") and (asked or is_matched):
        message = f"{sheet.path}: its row numbers serve as IDs. Name any others with --id."
        warnings.warn(message, stacklevel=1)
    return are_distinct


def _has_row_numbers(sheet: Sheet) -> bool:
    """Whether the first of several columns has no heading, and mostly counts up by one."""
    texts = [] if sheet.names[0] or len(sheet.names) < 2 else sheet.text(0).to_pylist()
    are_whole = len(texts) > 2 and all(map(str.isdecimal, texts))
    return are_whole and np.median(np.diff(np.array(texts, float))) == 1


def _has_names(sheet: Sheet, j: int) -> bool:
    """Whether most of a column's cells are distinct words."""
    words = [text for text in sheet.text(j).unique().to_pylist() if not is_number(text)]
    return 2 * len(words) > len(sheet.row_numbers)


def _ids(sheet: Sheet, j: int) -> dict[Any, str]:
    ids: dict[str, str] = {}
    for i, text in enumerate(map(unguarded, sheet.text(j).to_pylist())):
        if not text:
            raise ValueError(
                f"{sheet.place(j, i)}: the ID is empty. Fill it in, or remove the sample."
            )
        if (sample := as_level(text)) in ids:
            raise ValueError(
                f"{sheet.place(j, i)}: the ID {text!r} is repeated from "
                f"{'column' if sheet.transposed else 'row'} "
                f"{sheet.row_numbers[list(ids).index(sample)]}. Keep one of the two, or see "
                "--id and --header."
            )
        ids[sample] = text
    return ids
