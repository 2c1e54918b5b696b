"""From the opened files to aligned views, labels and groups."""

import re
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from lindep._cli.cells import MISSING
from lindep._cli.files import File, numbered_apart, open_labels, open_views
from lindep._cli.outputs import read_fitted_source, read_source
from lindep._cli.sheet import folded
from lindep._input.join import match_ids, take_ids
from lindep._input.levels import FEW, are_identifiers, as_level, is_number
from lindep._input.text import listing
from lindep._runtime.progress import stage

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|index|no|nr|number)$|^(patient|sample|subject|row|unnamed: .*)$)|I[Dd]$"
    r"|^(level_0|\.\.\.1|_c0)$"  # as pandas, readr and Spark name a column without a heading
)
_UNKNOWN = {
    *map(folded, MISSING),
    "inf",
    "-inf",
    "?",
    ".",
    "-",
    "\\n",
    "unknown",
    "missing",
    "-999",
}


@dataclass(frozen=True)
class Samples:
    views: dict[str, Any]  # tables or arrays
    ids: list[str] | None
    y: np.ndarray
    groups: np.ndarray | None
    saw_commas: bool = False  # as some file's decimal mark


def read_training(options: Namespace) -> Samples:
    """The labelled samples. The labels and the groups may be in any of the files."""
    are_outputs = options.method == "blend"
    files = open_views(options, [options.target], are_outputs)
    holders = [*([open_labels(options)] if options.labels else []), *dict.fromkeys(files.values())]
    _check_pairable(holders, are_outputs)
    sheets = [sheet for file in holders for sheet in (file.sheet, file.headings)]
    for text in [*options.ignore, *options.categorical]:
        for name in [text] if any(text in sheet.names for sheet in sheets) else text.split(","):
            if not any(sheet.select([name]) for sheet in sheets):
                raise ValueError(f"No file has a column {name!r}.")
    labels = read_labels(holders[:1] if options.labels else holders, options)
    ids = _match(files, labels)
    # What has no label is not read, as it may be no sample: a row of totals, or a gene's length.
    labelled = {file: file.only(labels) for file in files.values()}
    files = {view: labelled[file] for view, file in files.items()}

    tables, classes = {}, sorted(set(labels.values()))
    patterns = dict(options.view) if options.table else {}
    for view, file in files.items():
        sheet = file.sheet
        wanted = sheet.select([patterns[view]]) if patterns else set(range(len(sheet.names)))
        wanted -= {*file.ignored, sheet.find(options.groups)}
        # A file of one model's outputs may call its only column by the target's name.
        if not (are_outputs and options.labels and len(wanted) == 1):
            wanted -= {sheet.find(options.target)}
        if not (columns := sorted(wanted)):
            matching = f" that match {patterns[view]!r}" if patterns else ""
            raise ValueError(f"{sheet.path} has no columns of features{matching}.")
        with stage(f"Checking {sheet.path}", options.quiet):
            if not are_outputs:
                tables[view] = _features(file, columns, options.categorical)
            elif options.table and not patterns:  # Each column is one model's output.
                tables = {sheet.names[j]: read_source(file, [j], classes) for j in columns}
                files = dict.fromkeys(tables, file)
            else:
                tables[view] = read_source(file, columns, classes)
    y, groups = np.array([labels[sample] for sample in ids]), read_groups(holders, options, ids)
    saw_commas = any(file.cells.has_commas for file in files.values())
    return Samples(*_align(files, tables, ids), y, groups, saw_commas)


def read_labels(files: list[File], options: Namespace) -> dict[Any, Any]:
    labels, categorical = _by_id(files, options.target, "--target"), ",".join(options.categorical)
    _check_labels(labels, options.target, options.target in categorical.split(","))
    return labels


def read_groups(files: list[File], options: Namespace, ids: list[Any]) -> np.ndarray | None:
    if not options.groups:
        return None
    known = _by_id(files, options.groups, "--groups")
    if lacking := [sample for sample in ids if sample not in known]:
        raise ValueError(f"Column {options.groups!r} has no group for {listing(lacking)}.")
    return np.array([known[sample] for sample in ids])


def read_new(options: Namespace, model: Any, known: list[str]) -> tuple[Any, list[str] | None]:
    """The views to predict from, with None for each `known` one that has no file, and the IDs."""
    are_outputs = not hasattr(model, "views_")
    expected = None if are_outputs else model.layout_.headers
    files = open_views(options, expected or [], are_outputs)
    if options.table:
        files = dict.fromkeys(known, next(iter(files.values())))
    spelling = {folded(view): view for view in known}
    files = {v if v in known else spelling.get(folded(v), v): file for v, file in files.items()}
    if unknown := [view for view in files if view not in known]:
        raise ValueError(f"The model has no view {unknown[0]!r}; it has {listing(known, 20)}.")
    if not options.table:
        _check_pairable(list(files.values()), are_outputs)
    read = read_fitted_source if are_outputs else _fitted_features
    tables = {view: read(file, view, model, options) for view, file in files.items()}
    if options.allow_missing_columns and not any(
        cells.null_count < len(cells) for table in tables.values() for cells in table
    ):
        raise ValueError("No file has any of the model's features. See --transpose and --header.")
    views, ids = _align(files, tables, _match(files, None))
    return dict.fromkeys(known) | views, ids


def _fitted_features(file: File, view: str, model: Any, options: Namespace) -> pa.Table:
    """The columns that a model kept, each as it saw it in fit. Others are ignored."""
    layout, kept = model.layout_, model.model_.columns
    sheet, whole = file.sheet, layout.views[view]
    places = np.flatnonzero(np.isin(whole, kept)).tolist()
    at = whole[places].tolist()
    names = [str((layout.feature_names or range(layout.n_features))[k]) for k in at]
    columns: list[int | None]
    if layout.headers is None or names == [f"{view}[{i}]" for i in places]:
        own = [j for j in range(len(sheet.names)) if j not in file.ignored]
        of_view = {len(at): range(len(at)), len(whole): places}  # by the file's width
        of_all = {len(kept): np.searchsorted(kept, at), layout.n_features: at}
        is_joint = options.table and len(layout.views) > 1
        forms: dict[int, Any] = of_view | of_all if is_joint else of_all | of_view
        if len(own) not in forms:
            panel = f" or the {len(at)} that it kept" * (len(at) < len(whole))
            raise ValueError(
                f"{sheet.path} has {len(own)} columns of features. The model's have no names, so "
                f"it needs exactly its {len(whole)}{panel}, in their order. Leave others out with "
                "--ignore."
            )
        columns = [own[k] for k in forms[len(own)]]
    else:
        apart = numbered_apart([layout.headers[k] for k in whole])
        headers = [apart[i] for i in places]
        found = zip(map(sheet.find, names), headers, strict=True)
        columns = [sheet.find(header) if j is None else j for j, header in found]
        second = {x.removesuffix(" (2)") for x in set(sheet.names) - {*apart} if x.endswith(" (2)")}
        if repeated := sorted(second.intersection(headers)):
            message = f"{sheet.path} repeats {listing(repeated)}. The first of each is read."
            warnings.warn(message, stacklevel=1)
        if lacking := [name for name, j in zip(headers, columns, strict=True) if j is None]:
            fault = (
                f"{sheet.path} lacks the features {listing(lacking)}: {len(lacking)} of {len(at)}"
            )
            fault += f" in the view {view!r}" * (len(layout.views) > 1)
            if not options.allow_missing_columns:
                hint = " If its features are in rows, add --transpose." * (lacking == headers)
                raise ValueError(f"{fault}.{hint} To do without them, add --allow-missing-columns.")
            warnings.warn(f"{fault}, which count as missing.", stacklevel=1)
    arrays = []
    for j, k in zip(columns, at, strict=True):
        coding = layout.codings.get(k, "number")
        if j is None:
            arrays.append(pa.nulls(len(file.ids), pa.float64()))
        elif isinstance(coding, str):
            arrays.append(file.cells.feature(j, coding))
        else:
            arrays.append(levels := file.cells.levels(j, coding))
            if unseen := [x for x in levels.dictionary.to_pylist() if as_level(x) not in coding]:
                message = f"{sheet.place(j)}: fit did not see {listing(unseen)}, taken as missing."
                warnings.warn(message, stacklevel=1)
    return pa.table(arrays, names)


def _check_pairable(files: list[File], are_outputs: bool) -> None:
    """Only saved outputs, which often have no IDs, may be paired by position."""
    if len(files) < 2 or all(file.has_ids for file in files):
        return
    if any(file.has_ids for file in files) or not are_outputs:
        path = next(file.sheet.path for file in files if not file.has_ids)
        raise ValueError(f"Name the column of IDs in {path} with --id, to match the rows.")
    if len(set((rows := {file.sheet.path: len(file.ids) for file in files}).values())) > 1:
        raise ValueError(
            f"Without --id the files need the same number of rows; they have {rows}. If one has "
            "no header, add --header VIEW=0."
        )
    warnings.warn("Without --id, the files' rows are paired by position.", stacklevel=1)


def _by_id(files: list[File], name: str, flag: str) -> dict[Any, Any]:
    """One column's values, from all the files that have it: text, or integers if all are such."""
    known: dict[Any, Any] = {}
    first: dict[str, Any] = {}
    spelt = cache(lambda value: None if value is None else first.setdefault(as_level(value), value))
    for file in [file for file in files if file.sheet.find(name) is not None] or files[:1]:
        j = file.sheet.require(name, f"for {flag}")
        values = map(spelt, file.cells.labels(j))
        for i, (sample, value) in enumerate(zip(file.ids, values, strict=True)):
            if value is not None and known.setdefault(sample, value) != value:
                raise ValueError(
                    f"{file.sheet.place(j, i)}: it is {value!r}, but an earlier file gives "
                    f"{sample!r} {known[sample]!r}."
                )
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", level) for level in first):
        return {sample: int(as_level(value)) for sample, value in known.items()}
    return known


def _check_labels(labels: dict[Any, Any], name: str, are_classes: bool) -> None:
    counts = Counter(map(str, labels.values()))
    if len(counts) < 2:
        raise ValueError(f"Column {name!r} needs two classes; it has {listing([*counts]) or 0}.")
    lone = [label for label, count in counts.items() if count == 1]
    numbers = [float(x) for label in counts if is_number(x := label.replace(",", "."))]
    is_scale = any(x % 1 > 0 for x in numbers) or (len(numbers) > 2 * FEW and len(lone) > 2)
    if not are_classes and (are_identifiers(counts) or (len(numbers) > FEW and is_scale)):
        raise ValueError(
            f"Column {name!r} has {len(counts)} distinct values, as IDs or a measurement would: "
            "they are no classes. If they are, list the column in --categorical."
        )
    if marks := [x for x in counts if folded(x) in _UNKNOWN and len(counts) > 2]:
        message = f"The labels {listing(marks)} are classes. If they mark gaps, add --missing."
        warnings.warn(message, stacklevel=1)
    if twins := _spelt_alike(counts):
        warnings.warn(f"The labels {listing(twins)} count as different classes.", stacklevel=1)
    elif lone:
        warnings.warn(f"Just one sample has each of the labels {listing(lone)}.", stacklevel=1)


def _spelt_alike(texts: Iterable[str]) -> list[str]:
    keys = {text: folded(text).removesuffix(".") for text in texts}
    counts = Counter(keys.values())
    return [text for text, key in keys.items() if counts[key] > 1]


def _features(file: File, columns: list[int], categorical: list[str]) -> pa.Table:
    sheet, forced, arrays = file.sheet, file.sheet.select(categorical), {}
    notes: dict[str, list[str]] = {}
    for j in columns:
        name, array = sheet.names[j], file.cells.feature(j, "category" if j in forced else None)
        if array.null_count == len(array):
            notes.setdefault("found no values in {}", []).append(name)
        elif isinstance(array, pa.DictionaryArray):
            notes.setdefault("read {} as categories", []).append(name)
            levels = array.dictionary.to_pylist()
            words = [level for level in levels if not is_number(level)]
            if len(words) == 1 < len(levels) and folded(words[0]) in {*_UNKNOWN, "none"}:
                note = f"if {words[0]!r} marks the gaps in {{}}, add --missing"
                notes.setdefault(note, []).append(name)
            if twins := _spelt_alike(levels):
                message = f"{sheet.place(j)}: {listing(twins)} count as different levels."
                warnings.warn(message, stacklevel=1)
        elif pa.types.is_temporal(array.type):
            notes.setdefault("read {} as dates or durations", []).append(name)
        elif not sheet.transposed and _numbers_the_rows(file, j, array):
            if not file.has_ids:
                raise ValueError(
                    f"{sheet.place(j)}: it seems to hold IDs. Name it with --id, or leave it out "
                    "with --ignore."
                )
            notes.setdefault("left out {}, which only number the rows", []).append(name)
            continue
        arrays[name] = array
    for note, names in notes.items():
        warnings.warn(f"{sheet.path}: {note.format(listing(names))}.", stacklevel=1)
    return pa.table(arrays)


def _numbers_the_rows(file: File, j: int, array: pa.Array) -> bool:
    """Distinct whole numbers that count the rows, or that their heading calls IDs."""
    is_named = _ID_NAME.search(file.sheet.names[j])
    if len(array) <= FEW or not (is_named or j == 0 or array[0].as_py() in (0, 1)):
        return False
    values = array.to_numpy(zero_copy_only=False)
    if values[0] == values[1] or (values % 1).any() or len(np.unique(values)) < len(values):
        return False
    steps = np.diff(values)
    if is_named:
        return not file.has_ids or (steps > 0).all() or np.ptp(values) < 2 * len(values)
    return (steps > 0).all() and np.median(steps) == 1


def _match(files: dict[str, File], labels: dict[Any, Any] | None) -> list[Any]:
    held = {file.sheet.path: list(file.ids) for file in files.values()}
    try:
        ids = match_ids(held, labels)
    except ValueError as error:
        raise ValueError(f"{error} See --id, --transpose and --transpose-view.") from error
    for path, own in held.items():
        if absent := len(set(ids).difference(own)):
            warnings.warn(f"{path} lacks {absent} of the {len(ids)} samples.", stacklevel=1)
    return ids


def _align(files: dict[str, File], tables: dict[str, Any], ids: list[Any]) -> tuple[Any, Any]:
    """Each table's rows in the order of `ids`, and those IDs as the files write them."""
    views = {view: take_ids(table, [*files[view].ids], ids) for view, table in tables.items()}
    written = {key: text for file in reversed(files.values()) for key, text in file.ids.items()}
    return views, [written[sample] for sample in ids] if any(written.values()) else None
