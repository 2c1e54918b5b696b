"""From the command's files to aligned views, labels and groups."""

import re
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from lindep._cli.cells import Cells
from lindep._cli.progress import stage
from lindep._cli.readers import read_sheet
from lindep._cli.sheet import Sheet, folded
from lindep._cli.text import listing
from lindep._input.join import match_ids, take_ids
from lindep._input.levels import FEW, are_identifiers
from lindep._input.views import Layout

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|index|no|nr|number)$|^(patient|sample|subject|row)$)|I[Dd]$"
)


@dataclass(frozen=True)
class File:
    """A file's rows, and its columns besides the IDs."""

    cells: Cells
    ids: list[Any]  # or the rows' positions, if it has none
    has_ids: bool

    @property
    def sheet(self) -> Sheet:
        return self.cells.sheet


@dataclass(frozen=True)
class Samples:
    views: dict[str, pa.Table | None]
    ids: list[str] | None
    y: np.ndarray | None = None
    groups: np.ndarray | None = None


# Turns some of a file's columns into one view, given the classes.
ViewReader: TypeAlias = Callable[[File, list[int], list[Any]], pa.Table]


def read_training(options: Namespace, read_view: ViewReader | None = None) -> Samples:
    """The labelled samples. The labels and the groups may be in any of the files."""
    files = open_files(options, [options.target])
    holders = list(dict(zip(map(id, files.values()), files.values(), strict=True)).values())
    if options.labels:
        holders.insert(0, _open(options.labels, options, [options.target], transpose=False))
    _check_pairable(holders, are_outputs=read_view is not None)
    for name in _each([*options.ignore, *options.categorical], [file.sheet for file in holders]):
        if not any(_select(file.sheet, [name]) for file in holders):
            raise ValueError(f"No file has a column {name!r}.")
    labels = _by_id(holders[:1] if options.labels else holders, options.target, "--target")
    _check_labels(labels, options.target)

    tables, classes = {}, sorted(set(labels.values()))
    roles = [name for name in (options.target, options.groups) if name]
    patterns = dict(options.view) if options.table else {}
    for view, file in files.items():
        wanted = _select(file.sheet, [patterns.get(view, "*")])
        unwanted = {*_select(file.sheet, options.ignore), *map(file.sheet.find, roles)}
        if not (columns := [j for j in wanted if j not in unwanted]):
            matching = f" that match {patterns[view]!r}" if view in patterns else ""
            raise ValueError(f"{file.sheet.path} has no columns of features{matching}.")
        parts = {view: columns}
        if read_view and options.table and not patterns:  # Each column is one model's output.
            parts = {file.sheet.names[j]: [j] for j in columns}
            files = dict.fromkeys(parts, file)
        with stage(f"Checking {file.sheet.path}"):
            for part, at in parts.items():
                tables[part] = (read_view or _features(options))(file, at, classes)
    ids = _match(files, labels)
    groups = None
    if options.groups:
        known = _by_id(holders, options.groups, "--groups")
        if lacking := [sample for sample in ids if sample not in known]:
            raise ValueError(f"Column {options.groups!r} has no group for {listing(lacking)}.")
        groups = np.array([known[sample] for sample in ids])
    y = np.array([labels[sample] for sample in ids])
    return replace(_align(files, tables, ids), y=y, groups=groups)


def read_new(
    options: Namespace,
    views: Iterable[str],
    read_view: Callable[[File, str], pa.Table],
    are_outputs: bool = False,
) -> Samples:
    """Samples to predict, with None for each of the model's views that has no file."""
    known, files = list(views), open_files(options, [])
    if options.table:
        files = dict.fromkeys(known, next(iter(files.values())))
    spelling = {folded(view): view for view in known}
    files = {v if v in known else spelling.get(folded(v), v): file for v, file in files.items()}
    if unknown := [view for view in files if view not in known]:
        raise ValueError(f"The model has no view {unknown[0]!r}; it has {listing(known, 20)}.")
    if absent := [view for view in known if view not in files]:
        warnings.warn(f"Predicting without {listing(absent)}, for lack of a file.", stacklevel=1)
    if not options.table:
        _check_pairable(list(files.values()), are_outputs)
    tables = {view: read_view(file, view) for view, file in files.items()}
    samples = _align(files, tables, _match(files, None))
    return replace(samples, views=dict.fromkeys(known) | samples.views)


def fitted_features(layout: Layout) -> Callable[[File, str], pa.Table]:
    """A reader of the columns that a model saw in fit, each as it saw it. Others are ignored."""

    def read(file: File, view: str) -> pa.Table:
        sheet, at, levels = file.sheet, layout.views[view].tolist(), layout.levels or {}
        names = [(layout.feature_names or range(layout.n_features))[k] for k in at]
        if layout.headers is None or names == [f"{view}[{i}]" for i in range(len(at))]:
            if len(sheet.names) not in (len(at), layout.n_features):
                raise ValueError(
                    f"{sheet.path} has {len(sheet.names)} columns of features. The model's have "
                    f"no names, so it needs exactly its {len(at)}, in their order."
                )
            columns = list(range(len(at))) if len(sheet.names) == len(at) else at
        else:
            headers = _numbered_apart([layout.headers[k] for k in at])
            found = [sheet.find(str(name)) for name in names]
            found = [sheet.find(h) if j is None else j for j, h in zip(found, headers, strict=True)]
            if lacking := [name for name, j in zip(headers, found, strict=True) if j is None]:
                hint = " If its features are in rows, add --transpose." * (lacking == headers)
                if len(layout.views) > 1:
                    hint = f" They are the view {view!r}.{hint}"
                raise ValueError(f"{sheet.path} lacks the features {listing(lacking)}.{hint}")
            columns = [j for j in found if j is not None]
        arrays = [
            _known_levels(file, j, levels[k]) if k in levels else file.cells.numbers(j)
            for j, k in zip(columns, at, strict=True)
        ]
        return pa.table(arrays, list(map(str, names)))

    return read


def open_files(options: Namespace, expected: list[str]) -> dict[str, File]:
    """Each view's file. Beside one table, --view selects among its columns."""
    paths = dict(options.view)
    if options.transpose or options.transpose_view:  # A column's name may then begin any row.
        expected = []
    if len(paths) < len(options.view):
        raise ValueError(f"Each --view needs its own name; got {[v for v, _ in options.view]}.")
    if options.table:
        if files := [path for path in paths.values() if Path(path).is_file()]:
            raise ValueError(f"Give {options.table} a --view of its own, as {files[0]} has.")
        file = _open(options.table, options, expected, options.transpose)
        return dict.fromkeys(paths or [Path(options.table).name.partition(".")[0]], file)
    if not paths:
        raise ValueError("Give a table, or a file for each view with --view NAME=FILE.")
    if unknown := [view for view in options.transpose_view if view not in paths]:
        raise ValueError(f"--transpose-view {unknown[0]} names no --view.")
    sheets = {view: _read(path, options, expected) for view, path in paths.items()}
    turned = set(options.transpose_view)
    if options.transpose:  # A clinical sheet beside omics tables shows itself by its ID column.
        upright = {v for v, sheet in sheets.items() if sheet.find(options.id or "\0") is not None}
        turned |= set(sheets) - upright or upright
    return {view: _identify(sheet, options, view in turned) for view, sheet in sheets.items()}


def _read(path: str, options: Namespace, expected: list[str]) -> Sheet:
    with stage(f"Reading {path}"):
        return read_sheet(path, options.encoding, [*expected, *filter(None, [options.id])])


def _open(path: str, options: Namespace, expected: list[str], transpose: bool) -> File:
    return _identify(_read(path, options, expected), options, transpose)


def _identify(sheet: Sheet, options: Namespace, transpose: bool) -> File:
    """Take out the IDs: the column that --id names, or else a first one without a heading."""
    sheet = sheet.transpose() if transpose else sheet
    named = sheet.find(options.id) if options.id else None
    at = 0 if named is None and not sheet.names[0] else named
    if at is None and options.id and options.needs_id:
        sheet.require(options.id, "of IDs (if its samples are in columns, add --transpose)")
    for j, name in enumerate(sheet.names[1:], 1):
        if not name:
            raise ValueError(f"{sheet.place(j)}: it has values but no heading.")
    whole = Cells(sheet, options.decimal, options.missing)
    ids: list[Any] = list(range(1, sheet.n_rows + 1)) if at is None else whole.ids(at)
    grouped = options.id and folded(options.id) == folded(getattr(options, "groups", None) or "")
    rest = sheet.take(j for j, name in enumerate(sheet.names) if name and (j != at or grouped))
    for name in filter(None, [getattr(options, "target", None), getattr(options, "groups", None)]):
        rest.find(name)  # It refuses one that is repeated.
    rest = replace(rest, names=_numbered_apart(rest.names))
    return File(Cells(rest, options.decimal, options.missing), ids, at is not None)


def _numbered_apart(names: list[str]) -> list[str]:
    """Repeated names, which gene symbols often are, become "a", "a (2)", and so on."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _select(sheet: Sheet, patterns: list[str]) -> list[int]:
    """The columns that have one of the names, or match one as a pattern."""
    if patterns == ["*"]:
        return list(range(len(sheet.names)))
    found: set[int] = set()
    for pattern in _each(patterns, [sheet]):
        j, wanted = sheet.find(pattern), folded(pattern)
        matches = (k for k, name in enumerate(sheet.names) if fnmatchcase(folded(name), wanted))
        found.update(matches if j is None else [j])
    return sorted(found)


def _each(lists: list[str], sheets: list[Sheet]) -> list[str]:
    """Split lists such as "age,sex", unless the comma is part of a column's name."""
    is_name = [any(sheet.find(text) is not None for sheet in sheets) for text in lists]
    parts = ([x] if whole else x.split(",") for x, whole in zip(lists, is_name, strict=True))
    return list(chain.from_iterable(parts))


def _check_pairable(files: list[File], are_outputs: bool) -> None:
    """Only saved outputs, which often have no IDs, may be paired by position."""
    if len(files) < 2 or all(file.has_ids for file in files):
        return
    if any(file.has_ids for file in files) or not are_outputs:
        path = next(file.sheet.path for file in files if not file.has_ids)
        raise ValueError(
            f"Name the column of IDs in {path} with --id, so that rows can be matched."
        )
    if len(set((rows := {file.sheet.path: len(file.ids) for file in files}).values())) > 1:
        raise ValueError(f"Without --id the files need the same number of rows; they have {rows}.")
    warnings.warn("Without --id, the files' rows are paired by position.", stacklevel=1)


def _by_id(files: list[File], name: str, flag: str) -> dict[Any, Any]:
    """One column's values, from all the files that have it."""
    known: dict[Any, Any] = {}
    for file in [file for file in files if file.sheet.find(name) is not None] or files[:1]:
        j = file.sheet.require(name, f"for {flag}")
        for i, (sample, value) in enumerate(zip(file.ids, file.cells.labels(j), strict=True)):
            if value is not None and str(known.setdefault(sample, value)) != str(value):
                raise ValueError(
                    f"{file.sheet.place(j, i)}: it is {value!r}, but an earlier file gives "
                    f"{sample!r} {known[sample]!r}."
                )
    is_mixed = len(set(map(type, known.values()))) > 1
    return {sample: str(value) for sample, value in known.items()} if is_mixed else known


def _check_labels(labels: dict[Any, Any], name: str) -> None:
    counts = Counter(map(str, labels.values()))
    if len(counts) < 2:
        raise ValueError(f"Column {name!r} needs two classes; it has {listing([*counts]) or 0}.")
    if are_identifiers(counts):
        raise ValueError(f"Column {name!r} has {len(counts)} distinct values: they are no classes.")
    if twins := _spelt_alike(counts):
        warnings.warn(f"The labels {listing(twins)} count as different classes.", stacklevel=1)
    elif lone := [label for label, count in counts.items() if count == 1]:
        warnings.warn(f"Just one sample has each of the labels {listing(lone)}.", stacklevel=1)


def _spelt_alike(texts: Iterable[str]) -> list[str]:
    keys = {text: folded(text).removesuffix(".") for text in texts}
    counts = Counter(keys.values())
    return [text for text, key in keys.items() if counts[key] > 1]


def _features(options: Namespace) -> ViewReader:
    def read(file: File, columns: list[int], _: list[Any]) -> pa.Table:
        sheet, cells = file.sheet, file.cells
        forced = set(_select(sheet, options.categorical))
        arrays = [cells.levels(j) if j in forced else cells.feature(j) for j in columns]
        categorical, empty = [], []
        for j, array in zip(columns, arrays, strict=True):
            if array.null_count == len(array):
                empty.append(sheet.names[j])
            elif isinstance(array, pa.DictionaryArray):
                categorical.append(sheet.names[j])
                if twins := _spelt_alike(array.dictionary.to_pylist()):
                    message = f"{sheet.place(j)}: {listing(twins)} count as different levels."
                    warnings.warn(message, stacklevel=1)
            elif not file.has_ids and _are_numeric_ids(sheet, j, array):
                raise ValueError(
                    f"{sheet.place(j)}: it seems to hold IDs. Name it with --id, or leave it out "
                    "with --ignore."
                )
        if empty:
            warnings.warn(f"{sheet.path} has no values in {listing(empty)}.", stacklevel=1)
        if categorical:
            warnings.warn(f"{sheet.path}: read {listing(categorical)} as categories.", stacklevel=1)
        return pa.table(arrays, [sheet.names[j] for j in columns])

    return read


def _are_numeric_ids(sheet: Sheet, j: int, array: pa.Array) -> bool:
    """Distinct whole numbers, under a heading that says so or, in the first column, counting up."""
    is_named = bool(_ID_NAME.search(sheet.names[j]))
    if len(array) <= FEW or not (is_named or j == 0):
        return False
    values = array.to_numpy(zero_copy_only=False)
    are_distinct = len(np.unique(values)) == len(values) and (values % 1 == 0).all()
    return bool(are_distinct and (is_named or (np.diff(values) == 1).all()))


def _known_levels(file: File, j: int, levels: list[str]) -> pa.Array:
    array = file.cells.levels(j)
    if unseen := sorted(set(array.dictionary.to_pylist()).difference(levels)):
        message = f"{file.sheet.place(j)}: fit did not see {listing(unseen)}, taken as missing."
        warnings.warn(message, stacklevel=1)
    return array


def _match(files: dict[str, File], labels: dict[Any, Any] | None) -> list[Any]:
    held = {file.sheet.path: file.ids for file in files.values()}
    ids = match_ids(held, labels)
    for path, own in held.items():
        if absent := len(set(ids).difference(own)):
            warnings.warn(f"{path} lacks {absent} of the {len(ids)} samples.", stacklevel=1)
    return ids


def _align(files: dict[str, File], tables: dict[str, pa.Table], ids: list[Any]) -> Samples:
    views = {view: take_ids(table, files[view].ids, ids) for view, table in tables.items()}
    return Samples(views, ids if next(iter(files.values())).has_ids else None)
