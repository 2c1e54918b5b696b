"""The command's files, opened: each the right way up, with its samples' IDs."""

import warnings
from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lindep._cli import matrix_files
from lindep._cli.cells import Cells
from lindep._cli.delimited import read_delimited
from lindep._cli.flags import LABELS, Flags
from lindep._cli.matrix import Matrix
from lindep._cli.names import listed, match_names, numbered_apart, select
from lindep._cli.parquet import read_parquet
from lindep._cli.paths import file_of, format_of
from lindep._cli.sheet import Sheet
from lindep._cli.workbook import read_workbook
from lindep._cli.writers import unguarded
from lindep._input.levels import as_level, is_number
from lindep._input.text import listing
from lindep._runtime.progress import stage

_READERS = {"parquet": read_parquet, "xlsx": read_workbook}
_OTHER_FORMATS = """
    xls xlsm xlsb ods sav dta sas7bdat rds mat h5 loom pkl feather arrow json arff zip zst lindep
"""


@dataclass(frozen=True, eq=False)
class File:
    sheet: Sheet  # all of a table, or what a matrix's file says of the samples
    matrix: Matrix | None
    flags: Flags
    ids: dict[Any, str]  # each row's ID as matched, and as written; or its position, and ""
    id_column: int | None
    known: Collection[str]  # the names that a flag could mean, here and in the other files

    @property
    def has_ids(self) -> bool:
        return any(self.ids.values())

    @property
    def id_name(self) -> str:
        return "" if self.id_column is None else self.sheet.names[self.id_column]

    def select(self, flag: str) -> set[int]:
        return select(self.flags.all(flag), self.sheet.names, self.known)

    def own_columns(self) -> list[int]:
        """Those that are neither IDs nor annotations, and that --ignore leaves."""
        names, annotations = self.sheet.names, self.sheet.annotations
        others = {self.id_column, *self.select("ignore")}
        own = [j for j, name in enumerate(names) if j not in others and name not in annotations]
        if unnamed := [j for j in own if not names[j]]:
            raise ValueError(
                f"{self.sheet.place(unnamed[0])}: it has values but no heading. See --header, or "
                "leave such columns out with --ignore ''."
            )
        return own

    @cached_property
    def cells(self) -> Cells:
        not_numbers: Any = {self.id_column, *self.select("ignore"), *self.select("words")}
        return Cells(self.sheet, self.flags, not_numbers)

    def only(self, samples: Collection[Any]) -> "File":
        keep = np.array([sample in samples for sample in self.ids])
        ids = {sample: text for sample, text in self.ids.items() if sample in samples}
        is_same = keep.all() or self.matrix  # Its rows are chosen when the files are aligned.
        return self if is_same else replace(self, sheet=self.sheet.only_rows(keep), ids=ids)


def open_views(options: Namespace, needed: Mapping[str, str] | None = None) -> dict[str, File]:
    """Each view's file, or one table under no name. A model's `needed` has its name for each."""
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
    if needed is None or options.table:
        needed = {view: view for view in paths}
    read = {x: _read(paths[x], Flags.of(options, x, name), options) for x, name in needed.items()}
    turned = set(options.turned)
    if "" in turned:  # --transpose passes over the tables with the --id column, unless all have it.
        plain = {view: parts for view, parts in read.items() if parts[0].must_turn is None}
        upright = {x for x, (sheet, _, own) in plain.items() if _id_column(sheet, own) is not None}
        turned = (turned - {""}) | (set(read) - upright or upright)
    return {view: _identify(*read[view], view in turned) for view in paths if view in read}


def open_labels(options: Namespace) -> File:
    flags = replace(Flags.of(options, LABELS), are_outputs=False)
    return _identify(*_read(options.labels, flags, options), False)


def _read(path: str, flags: Flags, options: Namespace) -> tuple[Sheet, Matrix | None, Flags]:
    kind = format_of(path)
    if kind in _OTHER_FORMATS.split():
        raise ValueError(f"{path} is a {kind} file. Convert it to CSV, Parquet or xlsx.")
    with stage(f"Reading {path}", options.quiet):
        if kind in matrix_files.READERS:
            if flags.given["missing"]:
                message = f"--missing does not apply to the matrix in {path}, whose mark is NaN."
                warnings.warn(message, stacklevel=1)
            return *matrix_files.READERS[kind](path, flags), flags
        sheet = _READERS.get(kind, read_delimited)(path, flags)
    blank = {j for j, name in enumerate(sheet.names) if not name and sheet.is_empty(j).all()}
    return sheet.without(blank), None, flags


def _id_column(sheet: Sheet, flags: Flags) -> int | None:
    found = match_names([flags["id"], *flags.all("words")], sheet.names) if flags["id"] else {}
    return sheet.names.index(found[flags["id"]]) if flags["id"] in found else None


def _identify(sheet: Sheet, matrix: Matrix | None, flags: Flags, turn: bool) -> File:
    """The IDs are in the column that --id names, or else in a first one without a heading."""
    turn = turn if sheet.must_turn is None else sheet.must_turn
    if matrix:
        matrix = replace(matrix, names=matrix.names and numbered_apart(matrix.names))
        if turn:
            matrix = replace(matrix, values=matrix.values.T)
            sheet = Sheet.of(sheet.path, [], [], matrix.values.shape[0])
    elif turn:
        sheet = _turned(sheet.only_rows(~sheet.empty_rows()), flags)
    at, has_row_names = _id_column(sheet, flags), sheet.names[:1] == [""]
    if at is None and has_row_names and (turn or matrix or "" not in flags.all("ignore")):
        texts = list(filter(None, sheet.text(0).to_pylist()))  # Stacked tables repeat theirs.
        at = 0 if turn or "id" in flags.given or len(set(texts)) == len(texts) else None
    if at is None and "id" in flags.given and not matrix:
        raise sheet.lacks(flags["id"], "of IDs (see --transpose, and --id VIEW=COLUMN)")
    if at is not None:  # A row without an ID or a value is no sample.
        sheet = sheet if matrix else sheet.only_rows(~sheet.empty_rows())
    elif not matrix and (empty := sheet.row_numbers[sheet.empty_rows()].tolist()):
        warnings.warn(f"{sheet.path}: the rows {listing(empty)} have no values.", stacklevel=1)
    ids = dict.fromkeys(range(1, len(sheet.row_numbers) + 1), "") if at is None else _ids(sheet, at)
    if not ids:
        raise ValueError(f"{sheet.path} has a header but no rows.")
    if has_row_names and at != 0:
        sheet, at = sheet.without({0}), at and at - 1
    asked = filter(None, [flags["id"], *flags.given["words"]])
    for name in match_names(asked, sheet.names).values():
        if sheet.names.count(name) > 1:
            raise ValueError(f"{sheet.path} has more than one {name!r}. Rename the others.")
    sheet = replace(sheet, names=numbered_apart(sheet.names))
    known = {*sheet.names, *sheet.dropped, *((matrix and matrix.names) or ())}
    return File(sheet, matrix, flags, ids, at, known)


def _turned(sheet: Sheet, flags: Flags) -> Sheet:
    """With the features in columns, and without the columns that only described them."""
    ignore, known = flags.all("ignore"), {*sheet.names}
    # A pattern that is meant for features must not take their names away.
    is_named = sheet.names[0] in match_names(listed(ignore, known), known).values()
    if others := select(ignore, sheet.names, known) - (set() if is_named else {0}):
        names = listing([sheet.names[j] for j in sorted(others)])
        warnings.warn(f"{sheet.path}: left out the columns {names}.", stacklevel=1)
    sheet = sheet.without(others)
    if sheet.names[2:] and not sheet.names[0]:  # pandas and R number the rows before the names.
        first, second, last = (sheet.text(j).to_pylist() for j in (0, 1, -1))
        has_names = 2 * sum(not is_number(x) for x in set(second)) > len(second)
        if all(map(str.isdecimal, first)) and has_names and any(map(is_number, last)):
            warnings.warn(f"{sheet.path}: {sheet.names[1]!r} names the features.", stacklevel=1)
            sheet = sheet.without({0})
    sheet = sheet.transpose()
    if unnamed := [j for j, name in enumerate(sheet.names) if j and not name]:
        numbers = listing(sheet.column_numbers[unnamed].tolist())
        warnings.warn(f"{sheet.path}: left out the rows {numbers}, with no name.", stacklevel=1)
    return sheet.without(set(unnamed))


def _ids(sheet: Sheet, j: int) -> dict[Any, str]:
    ids: dict[str, str] = {}
    for i, text in enumerate(map(unguarded, sheet.text(j).to_pylist())):
        if not text or (sample := as_level(text)) in ids:
            fault = f"{text!r} is repeated" if text else "is empty"
            raise ValueError(f"{sheet.place(j, i)}: the ID {fault}. Correct it, or see --id.")
        ids[sample] = text
    return ids
