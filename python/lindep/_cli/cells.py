"""What a sheet's cells mean: numbers, levels, dates, IDs or labels."""

import re
import warnings
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._cli.flags import Flags
from lindep._cli.sheet import WORKBOOK_CELL, Sheet
from lindep._cli.writers import unguarded
from lindep._input.levels import FEW, as_level, is_number, text_kind
from lindep._input.times import CellError, seconds

MISSING = ("NA", "N/A", "n/a", "na", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null")
ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")  # of spreadsheets

_NULL = pa.scalar(None, pa.string())
_TO_FLOAT = pc.CastOptions.unsafe(pa.float64())
_SWAP = bytes.maketrans(b".,", b" .")
_OTHER_MARK = {".": ",", ",": "."}
_SPACES = "[ '\u2019\u00a0\u202f]"  # that group thousands
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is a thousand or more, or about 1.
_QUANTITY = re.compile(r"[$€£] ?[-+\d][\d.,]*|[-+\d][\d.,]*( ?[%$€£]| [^\d\s]{1,8})")
_REMEDIES = {
    "stray": "Correct it or pass it to --missing, or list the column in --categorical",
    "distinct": "Leave it out with --ignore, or name it with --id or --categorical",
    "order": "Say which with --dates dmy or --dates mdy",
    "date": "Write dates as 2024-01-31, or list the column in --categorical or --ignore",
}


def _number_pattern(mark: str) -> str:
    groups = f"[1-9]\\d{{0,2}}(([{_OTHER_MARK[mark]}]|{_SPACES})\\d{{3}})+"
    return f"^[-+\u2212]?((\\d+|{groups})([{mark}]\\d*)?|[{mark}]\\d+)([eE][-+]?\\d+)?$"


class Cells:
    """Reads the columns of one sheet, which share a decimal mark and the marks of a gap."""

    def __init__(self, sheet: Sheet, flags: Flags, not_numbers: Collection[int] = ()) -> None:
        self.sheet, self._flags, self._not_numbers = sheet, flags, not_numbers
        self._gaps = ["", *ERRORS, *flags.all("missing")]
        self._missing = pc.SetLookupOptions(pa.array([*MISSING, *self._gaps]))
        self._missing_numbers = [float(mark) for mark in self._gaps if is_number(mark)]
        self.has_commas = False  # whether decimal commas were read
        self._has_gaps = False  # A cast that fails is slow, so after one the gaps go first.

    def feature(self, j: int, kind: str | None = None) -> pa.Array:
        """A column as the `kind` that fit found or else, by the library's rule, as what it is."""
        if kind == "category" or (not kind and pa.types.is_dictionary(self.sheet.columns[j].type)):
            return self.levels(j)
        if kind != "number" and pa.types.is_temporal(self.sheet.columns[j].type):
            return self.sheet.columns[j]
        try:
            parsed: Any = self._parse(j) if kind in (None, "number") else None
            if isinstance(parsed, pa.Array):
                return parsed
            texts = self._without_gaps(self.sheet.text(j)).to_pylist()
            if kind == "number":
                raise _not_a_number(texts[parsed.argmax()])
            kind = kind or self._kind(texts, parsed)
            return self.levels(j) if kind == "category" else self._times(texts, kind)
        except CellError as error:
            own = self.sheet.text(j).to_pylist()
            i = own.index(error.cell) if error.cell in own else None
            remedy = _REMEDIES[error.cause]
            if self.sheet.transposed and i is not None:
                remedy += ". If that column is no sample, leave it out with --ignore"
            raise ValueError(f"{self.sheet.place(j, i)}: {error}. {remedy}.") from error

    def levels(self, j: int) -> pa.Array:
        return pa.array(self.words(j), pa.string()).dictionary_encode()

    def words(self, j: int) -> list[str | None]:
        """Each value in the first of its spellings; None for a gap."""
        texts = self.sheet.text(j).to_pylist()
        found = dict.fromkeys(texts)
        gaps = {*self._gaps, *MISSING}
        # A format with types has empty cells of its own, so among words its NA is a word.
        if not self.sheet.delimiter and not all(map(is_number, found.keys() - gaps)):
            gaps -= ({"NA"} if self._is_workbook(j) else set(MISSING)) - set(self._gaps)
        gaps |= set(map(as_level, self._gaps))
        first: dict[str, str] = {}
        for text in found:
            plain = re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", unguarded(text))
            if text not in gaps and as_level(plain) not in gaps - set(MISSING):
                found[text] = first.setdefault(as_level(plain), plain)
        return [found[text] for text in texts]

    def labels(self, j: int) -> list[Any]:
        """Text, or integers if all are written as such; None where there is no label."""
        words = [None if word == "?" else word for word in self.words(j)]
        if all(re.fullmatch(r"(0|-?[1-9]\d{0,17})([.,]0+)?", word) for word in set(words) if word):
            return [word and int(re.split("[.,]", word)[0]) for word in words]
        return words

    def _is_workbook(self, j: int) -> bool:
        return self.sheet.columns[j].type == WORKBOOK_CELL

    def _without_gaps(self, text: pa.Array) -> pa.Array:
        is_gap = pc.is_in(text, options=self._missing)
        return pc.if_else(is_gap, _NULL, text) if is_gap.true_count else text

    def _kind(self, texts: list[str | None], is_word: np.ndarray) -> str:
        """Numbers are first spelt as Python reads them, and near-numbers are refused."""
        pairs = Counter(zip(texts, is_word.tolist(), strict=True))
        words = [text for text, word in pairs if word and text]
        counts = Counter[str]()
        for (text, word), count in pairs.items():
            if text is not None:
                counts[text if word else re.sub(r"\D", "", text)] += count
        if all(map(re.compile(_number_pattern(_OTHER_MARK[self.mark])).match, words)):
            problem = f"{words[0]!r} is not a number if the decimal mark is {self.mark!r}"
            raise CellError(problem, words[0], "stray")
        try:
            kind = text_kind(counts)
        except CellError as error:
            raise _not_a_number(error.cell) if error.cause == "stray" else error from None
        if kind == "category" and len(counts) > FEW and all(map(_QUANTITY.fullmatch, counts)):
            raise CellError(f"its numbers have units, as in {words[0]!r}", None, "stray")
        if kind == "number":  # Python reads more than files should hold, such as other digits.
            raise _not_a_number(words[0])
        return kind

    def _times(self, texts: list[str | None], kind: str) -> pa.Array:
        found = list(filter(None, dict.fromkeys(texts)))
        known = dict(zip(found, seconds(found, kind, self._flags["dates"]), strict=True))
        ticks = [None if text is None else round(known[text] * 1e6) for text in texts]
        return pa.array(ticks, pa.timestamp("us") if kind == "date" else pa.duration("us"))

    def _parse(self, j: int) -> Any:
        """The column's numbers or, if some cells are not numbers, a mask of those."""
        cells = self.sheet.columns[j]
        numbers = self._plain_numbers(cells)
        if numbers is None:
            text = self._untyped(j)
            plain = self._with_points(text)
            numbers = _cast(plain)
        if numbers is None:
            truth = pc.index_in(pc.utf8_lower(text), pa.array(["false", "true"]))
            if truth.null_count == text.null_count:
                numbers = truth.cast(pa.float64())
        if numbers is None:
            fits = pc.match_substring_regex(text, _number_pattern(self.mark)).fill_null(True)
            if fits.false_count:
                return ~fits.to_numpy(zero_copy_only=False)
            plain = pc.replace_substring_regex(plain, f",|{_SPACES}", "")
            numbers = pc.replace_substring(plain, "\u2212", "-").cast(pa.float64())
        if self._is_workbook(j):
            numbers = pc.coalesce(cells.field("number"), numbers)
        values = numbers.to_numpy(zero_copy_only=False)
        if self._missing_numbers:  # -999 also marks -999.0.
            values = np.where(np.isin(values, self._missing_numbers), np.nan, values)
            numbers = pa.array(values, from_pandas=True)
        if (infinite := np.isinf(values)).any():
            raise _not_a_number(self.sheet.text(j)[int(infinite.argmax())].as_py())
        return numbers

    def _untyped(self, j: int) -> pa.Array:
        """The text of the cells that are neither gaps nor a workbook's own numbers."""
        text = self._without_gaps(self.sheet.text(j))
        if self._is_workbook(j):
            return pc.if_else(self.sheet.columns[j].field("number").is_null(), text, _NULL)
        return text

    def _plain_numbers(self, cells: pa.Array) -> pa.Array | None:
        """The quick way, for a column of numbers with nothing around them."""
        if cells.type != pa.string():
            is_numeric = pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type)
            return _cast(cells) if is_numeric else None
        if self._has_gaps:
            cells = self._without_gaps(cells)
        numbers = _cast(self._with_points(cells))
        self._has_gaps |= numbers is None
        return numbers

    def _with_points(self, text: pa.Array) -> pa.Array:
        """Turn 1.234,5 into 1 234.5, which is no number until its groups have been checked."""
        if self.mark == ".":
            return text
        self.has_commas = True
        validity, offsets, data = text.buffers()
        start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
        swapped = bytes(start) + data[start:end].to_pybytes().translate(_SWAP) if end else b""
        buffers = [validity, offsets, pa.py_buffer(swapped)]
        return pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset)

    @cached_property
    def mark(self) -> str:
        """The decimal mark, by the first number that can be read in only one way."""
        if "decimal" in self._flags.given:
            return self._flags["decimal"]
        doubtful = None
        for j, cells in enumerate(self.sheet.columns):
            is_text = cells.type in (pa.string(), pa.large_string(), WORKBOOK_CELL)
            if not is_text or j in self._not_numbers:
                continue
            text = self._untyped(j)
            if not len(marked := text.filter(pc.match_substring_regex(text, "[.,]"))):
                continue
            fits = {
                m: pc.match_substring_regex(marked, _number_pattern(m)).true_count for m in ".,"
            }
            if 2 * max(fits.values()) <= len(marked):
                continue
            if fits["."] != fits[","]:
                return max(fits, key=fits.__getitem__)
            either = marked.filter(pc.match_substring_regex(marked, _EITHER_WAY))
            doubtful = doubtful or (len(either) and (j, either[0].as_py()))
        if not doubtful:
            return "."
        (j, example), fitted = doubtful, self._flags["decimal"]
        place = self.sheet.place(j, self.sheet.text(j).to_pylist().index(example))
        doubt = f"{place}: {example!r} could have decimals or thousands"
        if fitted and (fitted, self.sheet.delimiter) != (",", ","):
            warnings.warn(f"{doubt}, and is read as by the fit's --decimal {fitted}", stacklevel=1)
            return fitted
        if "," in example or self.sheet.delimiter == ";" or self._flags["saw_commas"]:
            raise ValueError(f"{doubt}. Say which mark is decimal with --decimal . or --decimal ,")
        return "."


def _not_a_number(text: Any) -> CellError:
    return CellError(f"{text[:40]!r} is not a number", text, "stray")


def _cast(cells: pa.Array) -> pa.Array | None:
    try:
        return pc.call_function("cast", [cells], _TO_FLOAT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
