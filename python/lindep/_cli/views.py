"""Which columns of a file are a fit's features, and the views that they make."""

import re
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
import pyarrow as pa

from lindep._cli.files import File
from lindep._cli.labels import UNKNOWN, spelt_alike
from lindep._cli.matrix import Matrix, holds_vectors, vectors
from lindep._cli.names import folded, listed, match_names, select
from lindep._cli.outputs import read_source
from lindep._input.levels import FEW, is_number
from lindep._input.text import listing


def views_of(
    file: File,
    view: str,
    pattern: str | None,
    reserved: tuple[str, str | None],
    classes: list[Any],
    options: Namespace,
) -> dict[str, tuple[pa.Table | Matrix, str]]:
    """A view of the file's matrix, one of its plain columns, and one of each column of lists.

    Each comes with the name of that column, if any. `reserved` are the target and the groups.
    """
    sheet, known, (target, group) = file.sheet, file.known, reserved
    asked = [pattern] if pattern else [*options.categorical, *options.numeric]
    named = set(match_names(listed(asked, known), known).values())
    # Annotations are features only by name, and not by default or by a pattern.
    wanted = {j for j, name in enumerate(sheet.names) if name in named}
    if pattern:
        matching = select([pattern], sheet.names, known)
        wanted |= {j for j in matching if sheet.names[j] not in sheet.annotations}
    wanted = (wanted if pattern else wanted.union(file.own_columns())) - {file.id_column}
    columns = [j for j in sorted(wanted - file.select("ignore")) if sheet.names[j] != group]
    # A file of one model's outputs may call its only column by the target's name.
    if not (file.flags.are_outputs and options.labels and len(columns) == 1):
        columns = [j for j in columns if sheet.names[j] not in (target, options.target)]
    plain = [j for j in columns if not holds_vectors(sheet.columns[j])]

    found: dict[str, tuple[pa.Table | Matrix, str]] = {}
    if file.matrix and (matrix := _chosen(file, file.matrix, pattern, options)):
        found[view] = matrix, ""
    is_alone = options.table and not pattern  # Then the view has only the file's name.
    if plain and file.flags.are_outputs and is_alone:  # Each column is one model's output.
        found |= {sheet.names[j]: (read_source(file, [j], classes), "") for j in plain}
    elif plain and file.flags.are_outputs:
        found[view] = read_source(file, plain, classes), ""
    elif plain:
        table = _features(file, plain, named if pattern else set(), target, options)
        found[f"{view}.annotations" if found else view] = table, ""
    for j in sorted(set(columns) - set(plain)):
        name = sheet.names[j]
        own = name if is_alone else view if len(columns) == 1 else ""
        found[own if own and own not in found else f"{view}.{name}"] = vectors(sheet, j), name
    if not found:
        raise ValueError(f"{sheet.path} has no columns of features for the view {view!r}.")
    return found


def _chosen(file: File, matrix: Matrix, pattern: str | None, options: Namespace) -> Matrix | None:
    names, known = matrix.names or [], file.known
    if forced := select(options.categorical, names, known):
        raise ValueError(f"{matrix.path}: {names[min(forced)]!r} is in a matrix, so has no levels.")
    if not (pattern or (names and options.ignore)):
        return matrix
    wanted = select([pattern], names, known) if pattern else set(range(len(names)))
    wanted -= select(options.ignore, names, known)
    return matrix.only(np.array(sorted(wanted))) if wanted else None


def _features(
    file: File, columns: list[int], named: set[str], target: str, options: Namespace
) -> pa.Table:
    sheet, arrays = file.sheet, {}
    kinds = dict.fromkeys(select(options.numeric, sheet.names, file.known), "number")
    kinds |= dict.fromkeys(select(options.categorical, sheet.names, file.known), "category")
    notes: dict[str, list[str]] = {}
    for j in columns:
        name, note = sheet.names[j], ""
        array = arrays[name] = file.cells.feature(j, kinds.get(j))
        if name.casefold() == target.casefold():
            note = f"read {{}} as a feature, since the target is {target!r}"
        elif array.null_count == len(array):
            note = "found no values in {}"
        elif isinstance(array, pa.DictionaryArray):
            note, levels = "read {} as categories", array.dictionary.to_pylist()
            words = [level for level in levels if not is_number(level)]
            if len(words) == 1 < len(levels) and folded(words[0]) in {*UNKNOWN, "none"}:
                note += f". If {words[0]!r} marks the gaps, add --missing"
            if twins := spelt_alike(levels):
                message = f"{sheet.place(j)}: {listing(twins)} count as different levels."
                warnings.warn(message, stacklevel=1)
        elif pa.types.is_temporal(array.type):
            note = "read {} as dates or durations"
        elif sheet.transposed or j in kinds or name in named:
            continue
        elif _counts_rows(array):
            raise ValueError(
                f"{sheet.place(j)}: it counts the rows, as IDs do. Name it with --id, leave it out "
                "with --ignore, or make it a feature with --numeric."
            )
        elif re.search(r"(?i:(^|[\W_])id)$|[a-z]I[Dd]$", name):
            note = "read {} as numbers. If they are IDs, see --id and --ignore"
        notes.setdefault(note, []).append(name)
    for note in filter(None, notes):
        warnings.warn(f"{sheet.path}: {note.replace('{}', listing(notes[note]), 1)}.", stacklevel=1)
    return pa.table(arrays)


def _counts_rows(array: pa.Array) -> bool:
    """Whether it has consecutive whole numbers in any order, or rising ones with a few left out."""
    values = array.to_numpy(zero_copy_only=False)
    if len(values) <= FEW or values[0] % 1 or values[0] == values[1]:
        return False
    steps = np.diff(values)
    rises = (steps >= 1).all() and np.median(steps) == 1
    return bool(rises or (np.diff(np.sort(values)) == 1).all())
