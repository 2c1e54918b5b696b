"""NumPy's .npy files, memory-mapped. They have no names or IDs, so rows go by position."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from lindep._cli.files import open_labels, turned_views, view_paths
from lindep._cli.inputs import Samples, read_groups, read_labels
from lindep._input.stored import Stored


def are_arrays(options: Namespace) -> bool:
    """Whether the features are in such files."""
    kinds = {path.lower().endswith(".npy") for path in view_paths(options).values()}
    if len(kinds) > 1:
        raise ValueError("A .npy file has no IDs, so it cannot be matched with tables.")
    return kinds.pop()


def open_arrays(options: Namespace) -> dict[str, Any]:
    others = set(",".join(options.categorical).split(",")) - {"", options.target}
    if options.ignore or others or (options.table and options.view):
        raise ValueError("A .npy file has no names for --ignore, --categorical or a pattern.")
    if options.missing and not options.target:  # In fit, it serves the labels' file.
        raise ValueError("In a .npy file, only NaN can mark a missing value.")
    arrays = {}
    for view, path in view_paths(options).items():
        try:
            array = np.lib.format.open_memmap(path, mode="r")
        except (ValueError, EOFError) as error:
            raise ValueError(f"{path} is not a whole .npy file of numbers: {error}") from error
        if array.ndim != 2 or array.dtype.kind not in "biuf":
            raise ValueError(f"{path} must be a matrix of numbers: {array.dtype}, {array.shape}.")
        is_turned = view in turned_views(options)
        arrays[view or Path(path).name.partition(".")[0]] = array.T if is_turned else array
    return arrays


def read_labelled(options: Namespace) -> Samples:
    if not options.labels:
        raise ValueError("A .npy file has no labels. Give a table of them with --labels.")
    arrays, file = open_arrays(options), open_labels(options)
    for view, array in arrays.items():
        if len(array) != len(file.ids):
            raise ValueError(
                f"The array {view!r} has {len(array)} rows, but {options.labels} has "
                f"{len(file.ids)}. They are paired by position. See --transpose and --header."
            )
    labels = read_labels([file], options)
    if options.missing:
        warnings.warn("--missing holds for the labels only; the arrays' mark is NaN.", stacklevel=1)
    if unlabelled := len(file.ids) - len(labels):
        warnings.warn(f"Left out {unlabelled} rows that have no label.", stacklevel=1)
        rows = np.flatnonzero([sample in labels for sample in file.ids])
        arrays = {view: Stored.of(array, view)[rows] for view, array in arrays.items()}
    ids = [file.ids[sample] for sample in labels] if file.has_ids else None
    y, groups = np.array([*labels.values()]), read_groups([file], options, [*labels])
    return Samples(arrays, ids, y, groups)
