"""Which rows of the files are the same sample, and the views in one order of the samples."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from lindep._cli.files import File
from lindep._cli.matrix import Matrix
from lindep._input.join import match_ids, take_ids
from lindep._input.views import NamedViews

Part: TypeAlias = tuple[File, pa.Table | Matrix]  # a view, with the rows that its file has


@dataclass(frozen=True)
class Samples:
    views: NamedViews  # tables or matrices
    ids: list[str] | None  # as the files write them
    id_heading: str


def paired(files: list[File], labels: File | None = None) -> list[File]:
    """The files, where any that has no IDs has taken those of another, row by row."""
    named, bare = [x for x in files if x.has_ids], [x for x in files if not x.has_ids]
    for file in named if named[1:] else []:
        if not (file.id_name or file.sheet.transposed) and [*file.ids][:2] in (
            ["0", "1"],
            ["1", "2"],
        ):
            message = f"{file.sheet.path}: its row numbers serve as IDs. Name any others with --id."
            warnings.warn(message, stacklevel=1)
    if not bare or len(files) < 2:
        return files
    _check_pairable(files, labels)
    lenders = [labels] if labels and labels.has_ids else named
    if any([*file.ids] != [*lenders[0].ids] for file in lenders):
        raise ValueError(
            f"{bare[0].sheet.path} has no IDs, and the other files list theirs in different "
            "orders. Give all the files the same rows in the same order."
        )
    # Empty rows at a table's end may be mere blank lines, if another file ends before them.
    shortest = min([*lenders[:1], *bare], key=lambda file: len(file.ids))
    ids = (lenders[0] if lenders else shortest).ids
    for file in bare:
        is_over = file.matrix or not file.sheet.empty_rows()[len(ids) :].all()
        if len(file.ids) < len(ids) or (len(file.ids) > len(ids) and is_over):
            other = (lenders[0] if lenders else shortest).sheet.path
            raise ValueError(
                f"{file.sheet.path} has {len(file.ids)} rows, but {other} has {len(ids)}. Without "
                "--id they are paired by position. See --transpose, and --header VIEW=0."
            )
    if any(file is not labels and (file.has_ids or not file.matrix) for file in files):
        warnings.warn("The rows of files without IDs are paired by position.", stacklevel=1)
    rows = range(1, len(ids) + 1)
    return [file if file.has_ids else replace(file.only(rows), ids=ids) for file in files]


def _check_pairable(files: list[File], labels: File | None) -> None:
    """A table may have IDs that no flag names, and in another order. So it is seldom paired."""
    has_ids, matrices = any(x.has_ids for x in files), [x for x in files if x.matrix]
    unnamed = [x for x in matrices if "" not in x.sheet.annotations]  # Their formats have no IDs.
    for file in files:
        is_lone = file is labels and len(file.select("words")) == len(file.sheet.names)
        by_position = not has_ids and (unnamed or files[-1].flags.are_outputs)
        if not (file.has_ids or file in unnamed or by_position or (is_lone and matrices)):
            raise ValueError(
                f"Name a column of distinct IDs in {file.sheet.path} with --id, to match its rows."
            )


def common_order(files: list[File], labels: Mapping[Any, Any] | None) -> list[Any]:
    """The samples that any of the files has, or those of them that have a label."""
    held = {file.sheet.path: list(file.ids) for file in files}
    try:
        ids = match_ids(held, labels)
    except ValueError as error:
        raise ValueError(f"{error} See --id, --transpose and --transpose-view.") from error
    for path, own in held.items():
        if absent := len(set(ids).difference(own)):
            warnings.warn(f"{path} lacks {absent} of the {len(ids)} samples.", stacklevel=1)
    return ids


def align(parts: Mapping[str, Part], ids: list[Any], heading: str | None) -> Samples:
    """Each view's rows in the order of `ids`. A sample that a file lacks has missing values."""
    views, files = NamedViews(), [*dict.fromkeys(file for file, _ in parts.values())]
    views.columns = {view: x.names for view, (_, x) in parts.items() if isinstance(x, Matrix)}
    for view, (file, part) in parts.items():
        if isinstance(part, Matrix):
            position = {sample: i for i, sample in enumerate(file.ids)}
            views[view] = part.take(np.array([position.get(sample, -1) for sample in ids]))
        else:
            views[view] = take_ids(part, [*file.ids], ids)
    written = {key: text for file in reversed(files) for key, text in file.ids.items()}
    heading = "id" if heading in (None, "prediction", "label") else heading
    # The output must not pass row names off as a column that the file also has.
    if any(heading in file.sheet.names and not file.id_name for file in files):
        heading = "row"
    texts = [written[sample] for sample in ids] if any(written.values()) else None
    return Samples(views, texts, str(heading))
