"""Categorical columns: finding their levels in fit, and turning levels into codes.

A level is text, whatever held it, so that a model does not depend on the kind of table. Its code
is its place among the column's sorted levels.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from lindep._input.tables import (
    Table,
    as_matrix,
    column,
    column_kinds,
    column_names,
    is_frame,
    join,
    take_columns,
)

Levels: TypeAlias = Mapping[int, list[str]]  # by the column's position

FEW = 10  # So many distinct values can always be levels.
NEARLY_ALL = 0.9  # of a column's cells, if distinct, make it IDs or free text
RARELY = 0.05  # of a column's cells, if words among numbers, are slips


def find_levels(table: Table, what: str) -> dict[int, list[str]]:
    """The levels of each categorical or text column. Text that spells numbers is numbers."""
    levels: dict[int, list[str]] = {}
    if not is_frame(table) and table.dtype.kind == "f":
        return levels
    for j, kind in enumerate(column_kinds(table)):
        if kind not in ("text", "category"):
            continue
        cells = column(table, j)
        if kind == "text" and not any(isinstance(cell, str) for cell in cells):
            continue
        counts = Counter(filter(None, map(as_level, cells)))
        if kind == "text" and all(map(is_number, counts)):
            continue
        if kind == "text" and (word := stray_word(counts)):
            raise ValueError(
                f"Cannot use {_named(table, j, what)}: it holds numbers, and also {word!r}. "
                "Correct that, mark it as missing, or make the column categorical."
            )
        if are_identifiers(counts):
            raise ValueError(
                f"Cannot use {_named(table, j, what)}: {len(counts)} of its {counts.total()} "
                "values are distinct, as in IDs or free text. Leave it out, make it the index, or "
                "give it to a classifier of your own that reads text."
            )
        levels[j] = sorted(counts)
    return levels


def encode(table: Table, levels: Levels, what: str, *, check_finite: bool = True) -> Table:
    """A numeric matrix with codes in the columns that have levels; NaN for an unseen level."""
    if not levels:
        return as_matrix(table, what, check_finite=check_finite)
    matrix = np.empty(table.shape, order="F")
    others = np.setdiff1d(np.arange(table.shape[1]), list(levels))
    if len(others):
        numbers = as_matrix(take_columns(table, others), what, check_finite=check_finite)
        matrix[:, others] = numbers.toarray() if sparse.issparse(numbers) else numbers
    for j, known in levels.items():
        cells, codes = column(table, j), {level: code for code, level in enumerate(known)}
        matrix[:, j] = [codes.get(as_level(cell), np.nan) for cell in cells]
        if not known or not np.isnan(matrix[:, j]).all() or any(map(is_number, known)):
            continue
        if (number := next((x for x in cells if type(x) in (int, float)), None)) is not None:
            raise ValueError(
                f"Cannot use {_named(table, j, what)}: it holds numbers such as {number}, but in "
                f"fit it held levels such as {known[:3]}."
            )
    return matrix


def with_indicators(matrix: Table, levels: Levels | None) -> Table:
    """Replace codes by a column for each level, for a model that would take codes for amounts."""
    if not levels:
        return matrix
    others = np.setdiff1d(np.arange(matrix.shape[1]), list(levels))
    codes = matrix[:, list(levels)]
    codes = codes.toarray() if sparse.issparse(codes) else codes
    parts = [codes[:, [i]] == np.arange(len(own)) for i, own in enumerate(levels.values())]
    return join([matrix[:, others], *parts])


def as_level(cell: Any) -> str:
    """A cell's text, which is empty for a missing one. 1 and 1.0 are the same level."""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return "_" not in text  # Python reads 1_2 as 12.


def stray_word(counts: Counter[str]) -> str | None:
    """A word in a column that is otherwise measurements. Grades such as 1, 2 and 3+ have none."""
    words = Counter({text: count for text, count in counts.items() if not is_number(text)})
    in_words, in_all = words.total(), counts.total()
    rare = in_words <= max(2, RARELY * in_all) and 2 * in_words < in_all
    many_numbers = len(counts) - len(words) > max(FEW, len(words) / 3)
    return next(iter(words), None) if rare or many_numbers else None


def are_identifiers(counts: Counter[str]) -> bool:
    return len(counts) > max(FEW, NEARLY_ALL * counts.total())


def among(levels: Levels | None, columns: np.ndarray) -> dict[int, list[str]]:
    """The levels by position within a selection of the columns."""
    if not levels:
        return {}
    return {int(i): levels[columns[i]] for i in np.flatnonzero(np.isin(columns, list(levels)))}


def _named(table: Table, j: int, what: str) -> str:
    return f"{what}, column {(column_names(table) or range(j + 1))[j]!r}"
