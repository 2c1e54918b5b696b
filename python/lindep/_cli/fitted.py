"""From new files to the views that a model predicts from, each read as its fit read it."""

import warnings
from argparse import Namespace
from typing import Any

import numpy as np
import pyarrow as pa

from lindep._cli.files import File, open_views
from lindep._cli.flags import Flags
from lindep._cli.matrix import Matrix, holds_vectors, vectors
from lindep._cli.names import match_names, numbered_apart
from lindep._cli.outputs import read_fitted_source
from lindep._cli.samples import Part, Samples, align, common_order, paired
from lindep._input.levels import as_level
from lindep._input.text import listing
from lindep._input.views import default_names, within


def read_new(options: Namespace, model: Any) -> Samples:
    """A view that has no file is None. One that the model dropped whole needs none."""
    handle, are_outputs = model.model_, not hasattr(model, "layout_")
    options.remembered = handle.note("command_line", {})
    if are_outputs:
        views = every = model.source_names_ or default_names(model.n_features_in_)
        columns = (model.source_columns_ or {}).values()
        options.method, options.headings = "blend", {x for own in columns for x in own or []}
    else:
        views, every = [*(handle.panel or handle).layout.spans], [*handle.layout.spans]
        options.headings = set(handle.layout.headers or [])
    origins = {view: options.remembered.get("origins", {}).get(view, [view, ""]) for view in every}
    spelling = match_names(dict(options.view), {*every, *(x for x, _ in origins.values())})
    if unknown := [view for view, _ in options.view if view not in spelling and not options.table]:
        raise ValueError(f"The model has no view {unknown[0]!r}; it has {listing(every, 20)}.")
    owners = {x: x if x in spelling.values() else origins[x][0] for x in views}
    needed = {given: view for given, view in spelling.items() if view in owners.values()}
    if options.view and not (needed or options.table):
        raise ValueError(f"Give a table, or a --view for what the model kept: {listing(views)}.")
    opened = open_views(options, needed)
    files = dict(zip(map(needed.get, opened), paired([*opened.values()]), strict=True))
    parts: dict[str, Part] = {}
    for view in views:
        if file := files.get(None if options.table else owners[view]):
            parts[view] = file, _fitted_view(file, view, origins[view][1], model, options)
    if options.allow_missing_columns and not any(_has_values(x) for _, x in parts.values()):
        raise ValueError("No file has any of the model's features. See --transpose and --header.")
    samples = align(parts, common_order([*files.values()], None), Flags.of(options)["id"])
    if absent := [view for view in views if view not in parts]:
        warnings.warn(f"Predicting without {listing(absent)}, for lack of a file.", stacklevel=1)
    samples.views.update(dict.fromkeys(absent))
    return samples


def _has_values(part: pa.Table | Matrix) -> bool:
    if isinstance(part, Matrix):
        return part.columns is None or part.columns.max() >= 0
    return any(cells.null_count < len(cells) for cells in part)


def _fitted_view(file: File, view: str, lists: str, model: Any, options: Namespace) -> Any:
    """The columns that a model kept, each as it saw it in fit. Others are ignored."""
    matrix, handle = file.matrix, model.model_
    if file.flags.are_outputs:
        is_shared = bool(options.table) and model.n_features_in_ > 1
        if matrix and is_shared:
            raise ValueError(f"{matrix.path} is one source. Say which with --view NAME=FILE.")
        if not matrix and (lists or not (model.source_columns_ or {}).get(view)):
            matrix = _vectors(file, view, lists, len(model.classes_), is_shared)
        return matrix or read_fitted_source(file, view, model, options)
    layout, kept = handle.layout, handle.columns
    span = layout.spans[view]
    at, places = within(span, kept)
    names = [layout.feature_names[k] for k in at.tolist()] if layout.feature_names else []
    is_joint = options.table and len(layout.spans) > 1
    is_shared = is_joint and len((handle.panel or handle).layout.spans) > 1  # by views that count
    if names and names != [f"{view}[{i}]" for i in places] and (not matrix or matrix.names):
        apart = numbered_apart([layout.headers[k] for k in span])
        headers = [apart[i] for i in places.tolist()]
        if matrix and {*headers} <= {*file.sheet.names} - {*(matrix.names or ())}:
            matrix = None  # The view is of annotations.
        columns = _by_name(matrix or file.sheet, names, headers, apart, options)
    elif matrix and not matrix.has_width:
        columns = at if is_joint else places
    elif not matrix and (matrix := _vectors(file, view, lists, len(span), is_shared)):
        columns = _by_position(file, matrix, {len(span): places})
    else:  # A file may have all the columns or the kept ones, of the view or of the whole model.
        of_view = {} if is_shared else {len(at): np.arange(len(at)), len(span): places}
        of_all = {len(kept): np.searchsorted(kept, at), layout.n_features: at}
        columns = _by_position(file, matrix, of_view | of_all if is_joint else of_all | of_view)
    if matrix:
        fitted = options.remembered.get("alleles", {})
        return matrix.only(columns).counting([*map(fitted.get, at)] if matrix.alleles else [])
    codings = (layout.codings.get(k, "number") for k in at.tolist())
    arrays = [_coded(file, j, by) for j, by in zip(columns.tolist(), codings, strict=True)]
    return pa.table(arrays, names or list(map(str, at)))


def _vectors(file: File, view: str, lists: str, width: int, is_shared: bool) -> Matrix | None:
    """The column of lists that the fit read, or else one with the view's name, or the only one."""
    sheet = file.sheet
    held = {j for j, cells in enumerate(sheet.columns) if holds_vectors(cells)}
    names = [sheet.names[j] for j in held - file.select("ignore")]
    name = match_names([lists or view], sheet.names if lists else names).get(lists or view)
    if lists and not name:
        raise sheet.lacks(lists, f"of lists, for the view {view!r}")
    name = name or (names[0] if len(names) == 1 and not is_shared else None)
    return vectors(sheet, sheet.names.index(name), width) if name else None


def _by_name(
    source: Any, names: list[str], headers: list[str], apart: list[str], options: Namespace
) -> np.ndarray:
    """Each kept column's place in a sheet or a matrix, or -1. None takes another's from fit."""
    claimed = {*apart, *options.headings, *options.remembered.get("twins", [])}
    spelling, path = match_names(claimed, source.names), source.path
    position = {name: j for j, name in enumerate(source.names)}
    pairs = zip(names, map(spelling.get, headers), strict=True)
    columns = [position.get(name, position.get(header or name, -1)) for name, header in pairs]
    if twice := [x for x in headers if f"{x} (2)" in position and f"{x} (2)" not in claimed]:
        warnings.warn(f"{path} repeats {listing(twice)}. The first of each is read.", stacklevel=1)
    if lacking := [header for header, j in zip(headers, columns, strict=True) if j < 0]:
        fault = f"{path} lacks the features {listing(lacking)}: {len(lacking)} of {len(headers)}"
        if not options.allow_missing_columns:
            hint = " See --transpose and --header." * (lacking == headers)
            raise ValueError(f"{fault}.{hint} To do without them, add --allow-missing-columns.")
        warnings.warn(f"{fault}, which count as missing.", stacklevel=1)
    return np.array(columns)


def _by_position(file: File, matrix: Matrix | None, forms: dict[int, Any]) -> np.ndarray:
    """`forms` has the kept columns' places, by the number of columns that the file may have."""
    own: Any = range(matrix.values.shape[1]) if matrix else file.own_columns()
    if len(own) not in forms:
        raise ValueError(
            f"{(matrix or file.sheet).path} has {len(own)} columns of features. Without names, the "
            f"model needs exactly {' or '.join(map(str, sorted(forms)))}, in their order. See "
            "--ignore and --transpose."
        )
    return forms[len(own)] if matrix else np.array(own)[forms[len(own)]]


def _coded(file: File, j: int, coding: Any) -> pa.Array:
    if j < 0:
        return pa.nulls(len(file.ids), pa.float64())
    if isinstance(coding, str):
        return file.cells.feature(j, coding)
    levels = file.cells.levels(j, coding)
    if unseen := [x for x in levels.dictionary.to_pylist() if as_level(x) not in coding]:
        message = f"{file.sheet.place(j)}: fit did not see {listing(unseen)}, taken as missing."
        warnings.warn(message, stacklevel=1)
    return levels
