"""Columns that hold no plain numbers: what each is, in fit, and the numbers that stand for it.

A level is text, whatever held it, so that a model does not depend on the kind of table. Its code
is its place among the column's sorted levels. All work is done once for each distinct value.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from lindep import _core
from lindep._input.stored import Stored
from lindep._input.tables import (
    Column,
    Table,
    as_matrix,
    column_kinds,
    column_names,
    dense,
    distinct,
    first_row,
    in_order,
    is_frame,
    join,
    single_columns,
    take_columns,
    time_array,
)
from lindep._input.times import ORDERS, CellError, array_seconds, seconds, shown_order, time_kind

Levels: TypeAlias = Mapping[int, list[str]]  # by the column's position
# How a column becomes numbers: by each level's code, or as the kind of time that `seconds` takes.
Coding: TypeAlias = Mapping[str, int] | str
T = TypeVar("T")

FEW = 10  # A column with at most this many distinct values can always be categorical.
NEARLY_ALL = 0.9  # If more than this share of its cells are distinct, a column is IDs or text.
NAME_WORDS = 4  # Longer values are sentences, where shorter ones may be names of places or jobs.
RARELY = 0.05  # Words in up to this share of a numeric column's cells are taken for typos.

_CELLS_PER_COLUMN = 20  # So many single cells of a data frame cost as much as one whole column.
_MANY_LEVELS = 500  # With more levels than this in all, dense indicators waste memory.
_CODED = "text", "category", "date", "duration"
_PLAIN = int, float, np.integer, np.floating, np.bool_

_REMEDIES = {
    "word": "Correct that, mark it as missing, or make the column categorical.",
    "distinct": "Leave it out, make it the index, make it categorical, or give it to a classifier "
    "of your own that reads text.",
    "text": "Turn it into a view of words with scikit-learn's TfidfVectorizer, leave it out, or "
    "make it categorical.",
    "order": "Convert the column to a type of dates, or write them as 2024-01-31.",
    "date": "Write dates as 2024-01-31, or make the column categorical.",
}


def text_kind(counts: Mapping[Any, int]) -> str:
    """What a column of texts or objects is: "number", "date", "duration" or "category".

    This is the one rule for Python's tables and the command's files. `counts` has how often each
    value occurs, without the missing ones.
    """
    total = sum(counts.values())
    words = {cell: count for cell, count in counts.items() if not is_number(str(cell))}
    if not words:
        return "number"

    def are_typos(others: Mapping[Any, int]) -> bool:
        """Otherwise all are levels, as are the grades 1, 2 and 3+, or "3 days" and "control"."""
        n = sum(others.values())
        rare = n <= max(2, RARELY * total) and 2 * n < total
        return rare or len(counts) - len(others) > max(FEW, len(others) / 3)

    kinds = {cell: time_kind(cell) for cell in words}
    kind = Counter(filter(None, kinds.values())).most_common(1)
    are_ratios = all(re.fullmatch(r"\d:\d\d", str(cell)) for cell in words)  # such as 1:20
    if kind and not are_ratios:
        others = {cell: count for cell, count in counts.items() if kinds.get(cell) != kind[0][0]}
        if 2 * sum(others.values()) < total and are_typos(others):
            return kind[0][0]
    if are_typos(words):
        word = next(iter(words))
        raise CellError(f"it holds numbers, and also {word!r}", word, "word")
    if are_sentences(counts):
        problem = (
            f"it holds free text, such as {str(max(counts, key=lambda x: len(str(x))))[:40]!r}"
        )
        raise CellError(problem, None, "text")
    if are_identifiers(counts):
        problem = f"{len(counts)} of its {total} values are distinct, as in IDs or free text"
        raise CellError(problem, None, "distinct")
    return "category"


def find_codings(table: Table, what: str) -> tuple[dict[int, list[str]], dict[int, str]]:
    """The levels of each categorical column, and the coding of each column of times."""
    levels: dict[int, list[str]] = {}
    times: dict[int, str] = {}
    if not is_frame(table) and table.dtype.kind in "biuf":
        return levels, times
    kinds = {j: kind for j, kind in enumerate(column_kinds(table)) if kind in _CODED}
    for j, cells in zip(kinds, single_columns(table, [*kinds]), strict=True):
        kind: str = kinds[j]
        if kind in ("text", "category"):
            try:
                values, places = distinct(cells)
            except TypeError:  # Lists and dicts are no levels, and as_matrix says so.
                continue
        if kind == "text" and any(isinstance(x, str) or time_kind(x) for x in values):
            counts = zip(values, np.bincount(places + 1)[1:].tolist(), strict=True)
            try:
                kind = text_kind({cell: count for cell, count in counts if as_level(cell)})
            except CellError as error:
                raise _refusal(table, j, what, error) from error
            kind = (kind == "date" and shown_order(values)) or kind
        if kind == "category":
            levels[j] = sorted(set(map(as_level, values)) - {""})
        elif kind in ("date", "duration", *ORDERS):
            times[j] = kind
    return levels, times


def encode(
    table: Table, codings: Mapping[int, Coding], what: str, *, check_finite: bool = True
) -> Table:
    """A numeric matrix, with seconds for times, codes for levels, and NaN for an unseen level."""
    if not codings:
        return as_matrix(table, what, check_finite=check_finite)
    n_rows, width = table.shape
    if n_rows == 1 and width <= _CELLS_PER_COLUMN * len(codings) and is_frame(table):
        with suppress(CellError, TypeError, OverflowError):  # The columns will tell what is wrong.
            return np.array([_encode_row(table, codings)], float)
    table = np.asarray(table) if isinstance(table, Stored) else table
    parts, coded = [], np.empty((n_rows, len(codings)), order="F")
    if len(others := np.delete(np.arange(width), list(codings))):
        parts.append(as_matrix(take_columns(table, others), what, check_finite=check_finite))
    columns = zip(codings.items(), single_columns(table, [*codings]), strict=True)
    for i, ((j, by), cells) in enumerate(columns):
        try:
            coded[:, i] = _numbers(cells, by)
        except (CellError, TypeError) as error:
            raise _refusal(table, j, what, error) from error
    return in_order([*parts, coded], [others, np.array([*codings])])


def _encode_row(frame: Table, codings: Mapping[int, Coding]) -> list[float | None]:
    """A lone row, cell by cell. It raises CellError for a number in any but the plainest form."""
    cells = first_row(frame)
    for j, cell in enumerate(cells):
        by = codings.get(j)
        if cell is None:
            continue
        if by is None:
            if not isinstance(cell, _PLAIN) or math.isinf(cell):
                raise CellError(f"{cell!r} is no plain number")
        elif isinstance(by, str) or not isinstance(cell, str | int | np.integer):
            cells[j] = _numbers(next(single_columns(frame, [j])), by)[0]
        else:
            cells[j] = _look_up([cell], by)[0]
    return cells


def _numbers(cells: Column, by: Coding) -> np.ndarray:
    if isinstance(by, str):
        return _seconds(cells, by)
    values, places = distinct(cells)
    return np.array([*_look_up(values, by), None], float)[places]


def _seconds(cells: Column, kind: str) -> np.ndarray:
    if (typed := time_array(cells, "date" if kind in ORDERS else kind)) is not None:
        return array_seconds(typed)
    values, places = distinct(cells)
    present = [i for i, cell in enumerate(values) if not isinstance(cell, str) or cell.strip()]
    numbers = np.full(len(values) + 1, np.nan)
    numbers[present] = seconds([values[i] for i in present], kind)
    return numbers[places]


def _look_up(values: list[Any], codes: Mapping[str, int]) -> list[int | None]:
    found = [codes[x] if x in codes else codes.get(as_level(x)) for x in values]
    for i, x in enumerate(values):  # Release 0.2.0 spelt a float32 by its value as a float64.
        if found[i] is None and isinstance(x, np.floating):
            found[i] = codes.get(as_level(float(x)))
    if codes and found.count(None) == len(found):
        other = next((x for x in values if not isinstance(x, str)), None)
        if other is not None and not any(is_number(x) or time_kind(x) for x in codes):
            held = f"{time_kind(other) or 'number'}s such as {other}"
            raise CellError(f"it holds {held}, but in fit it held levels such as {[*codes][:3]}")
    return found


def level_codes(levels: list[str]) -> dict[str, int]:
    """Each level's code, under its own spelling and under the usual one."""
    own = {level: code for code, level in enumerate(levels)}
    # Up to release 0.3.0, Arrow's categories of times were saved with a fraction of zeros.
    usual = {as_level(re.sub(r"(?<=:\d\d)\.0+$", "", x)): code for x, code in own.items()}
    return own | {x: code for x, code in usual.items() if x not in own}


def with_indicators(matrix: Table, levels: Levels | None, *, may_be_sparse: bool = True) -> Table:
    """Replace codes by a column for each level, for a model that would take codes for amounts.

    The result is sparse if it would be mostly zeros, as it is with very many levels.
    """
    if not levels:
        return matrix
    others = np.setdiff1d(np.arange(matrix.shape[1]), list(levels))
    codes = dense(matrix[:, list(levels)])
    starts = np.cumsum([0, *map(len, levels.values())])
    rows, columns = np.nonzero(~np.isnan(codes))
    cells = np.array([rows, starts[columns] + codes[rows, columns]], np.int32)
    ones = sparse.csr_array((np.ones(len(rows), bool), cells), (len(codes), starts[-1]))
    is_sparse = may_be_sparse and starts[-1] > max(_MANY_LEVELS, 2 * matrix.shape[1])
    joined = join([matrix[:, others], ones if is_sparse else ones.toarray()])
    return joined.astype(matrix.dtype, copy=False)


def as_level(cell: Any) -> str:
    """A cell's text, which is empty for a missing one.

    Spellings of one value agree: 1 and 1.0, True and true, an accent in one character or two, and
    any kind of space or quotation mark.
    """
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return _core.usual_spelling(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return "_" not in text  # Python reads 1_2 as 12.


def are_identifiers(counts: Mapping[Any, int]) -> bool:
    return len(counts) > max(FEW, NEARLY_ALL * sum(counts.values()))


def are_sentences(counts: Mapping[Any, int]) -> bool:
    """Whether most values have several words and occur at most twice, in a tenth of the rows."""
    rare = [n for cell, n in counts.items() if n <= 2 and len(str(cell).split()) > NAME_WORDS]
    return len(rare) > max(FEW, len(counts) / 2) and sum(rare) > sum(counts.values()) / 10


def among(by_column: Mapping[int, T], columns: np.ndarray) -> dict[int, T]:
    """The entries of some columns, keyed by their positions among those columns."""
    if not by_column:
        return {}
    return {i: by_column[j] for i, j in enumerate(columns.tolist()) if j in by_column}


def _refusal(table: Table, j: int, what: str, error: Exception) -> ValueError:
    name = (column_names(table) or range(j + 1))[j]
    remedy = _REMEDIES.get(getattr(error, "cause", ""), "")
    return ValueError(f"Cannot use {what}, column {name!r}: {error}. {remedy}".strip())
