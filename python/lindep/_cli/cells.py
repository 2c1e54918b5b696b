"""What a sheet's cells mean: numbers, levels, IDs or labels."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._cli.sheet import Sheet
from lindep._cli.writers import unguarded
from lindep._input.levels import FEW, are_identifiers, as_level, is_number, stray_word

MISSING = ("", "NA", "N/A", "n/a", "na", "<NA>", "#N/A", "NaN", "nan", "NAN", "NULL", "null")

_NULL = pa.scalar(None, pa.string())
_TO_FLOAT = pc.CastOptions.unsafe(pa.float64())
_SWAP = bytes.maketrans(b".,", b" .")
_OTHER_MARK = {".": ",", ",": "."}
_SPACES = "[ '\u2019\u00a0\u202f]"  # that group thousands
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is a thousand or more, or about 1.
_DATE = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\2\d{2,4}( .*)?"
)
_QUANTITY = re.compile(r"[$€£] ?[-+\d][\d.,]*|[-+\d][\d.,]*( ?[%$€£]| [^\d\s]{1,8})")


def _number_pattern(mark: str) -> str:
    groups = f"[1-9]\\d{{0,2}}(([{_OTHER_MARK[mark]}]|{_SPACES})\\d{{3}})+"
    return f"^[-+\u2212]?((\\d+|{groups})([{mark}]\\d*)?|[{mark}]\\d+)([eE][-+]?\\d+)?$"


class Cells:
    """Reads the columns of one sheet, which share a decimal mark and the marks of a gap."""

    def __init__(self, sheet: Sheet, decimal: str | None, missing: Collection[str]) -> None:
        self.sheet, self._decimal = sheet, decimal
        self._missing = pc.SetLookupOptions(pa.array([*MISSING, *missing]))
        self._missing_numbers = [float(mark) for mark in missing if is_number(mark)]
        self._has_gaps = False  # A cast that fails is slow, so after one the gaps go first.

    def feature(self, j: int) -> pa.Array:
        """Numbers if the cells are, or else levels."""
        if pa.types.is_dictionary(self.sheet.columns[j].type):
            return self._checked_levels(j)
        numbers = self._parse(j)
        if isinstance(numbers, pa.Array):
            return numbers
        levels, is_word = self.levels(j), numbers
        counts = Counter(
            text if word else _as_plain_number(text)
            for text, word in zip(levels.to_pylist(), is_word, strict=True)
            if text is not None
        )
        if stray_word(counts):
            raise self._not_a_number(j, is_word, "or list the column in --categorical")
        return self._checked_levels(j)

    def numbers(self, j: int) -> pa.Array:
        numbers = self._parse(j)
        if not isinstance(numbers, pa.Array):
            raise self._not_a_number(j, numbers, "as the model takes only numbers here")
        return numbers

    def levels(self, j: int) -> pa.Array:
        return self._present(j).dictionary_encode()

    def ids(self, j: int) -> list[str]:
        ids = list(map(unguarded, self.sheet.text(j).to_pylist()))
        first: dict[str, int] = {}
        for i, sample in enumerate(ids):
            if not sample:
                raise ValueError(f"{self.sheet.place(j, i)}: the ID is empty.")
            if first.setdefault(sample, i) != i:
                raise ValueError(
                    f"{self.sheet.place(j, i)}: the ID {sample!r} is repeated from "
                    f"{'column' if self.sheet.transposed else 'row'} "
                    f"{self.sheet.row_numbers[first[sample]]}. Keep one of the two."
                )
        return ids

    def labels(self, j: int) -> list[Any]:
        """Text, or integers if all are written as such; None where there is no label."""
        texts = [text and unguarded(text) for text in self._present(j).to_pylist()]
        if all(re.fullmatch(r"(0|-?[1-9]\d{0,17})([.,]0+)?", text) for text in set(texts) if text):
            return [text and int(re.split("[.,]", text)[0]) for text in texts]
        return texts

    def _present(self, j: int) -> pa.Array:
        return self._without_gaps(self.sheet.text(j))

    def _without_gaps(self, text: pa.Array) -> pa.Array:
        is_gap = pc.is_in(text, options=self._missing)
        return pc.if_else(is_gap, _NULL, text) if is_gap.true_count else text

    def _parse(self, j: int) -> pa.Array | np.ndarray:
        """The column's numbers or, if some cells are not numbers, a mask of those."""
        cells = self.sheet.columns[j]
        if pa.types.is_temporal(cells.type):
            raise self._dates(j)
        numbers = self._plain_numbers(cells)
        if numbers is None:
            text = self._present(j)
            plain = text if self.mark == "." else _swap_marks(text)
            numbers = _cast(plain)
        if numbers is None:
            truth = pc.index_in(pc.utf8_lower(text), pa.array(["false", "true"]))
            if truth.null_count == text.null_count:
                return truth.cast(pa.float64())
            fits = pc.match_substring_regex(text, _number_pattern(self.mark)).fill_null(True)
            if fits.false_count:
                return ~fits.to_numpy(zero_copy_only=False)
            plain = pc.replace_substring_regex(plain, f",|{_SPACES}", "")
            numbers = pc.replace_substring(plain, "\u2212", "-").cast(pa.float64())
        if self._missing_numbers:  # -999 also marks -999.0.
            values = numbers.to_numpy(zero_copy_only=False)
            numbers = pa.array(values, mask=np.isin(values, self._missing_numbers))
        if (infinite := np.isinf(numbers.to_numpy(zero_copy_only=False))).any():
            raise self._not_a_number(j, infinite, "as infinity cannot be used")
        return numbers

    def _plain_numbers(self, cells: pa.Array) -> pa.Array | None:
        """The quick way, for a column of numbers with nothing around them."""
        if cells.type != pa.string():
            is_numeric = pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type)
            return _cast(cells) if is_numeric else None
        if self._has_gaps:
            cells = self._without_gaps(cells)
        numbers = _cast(cells if self.mark == "." else _swap_marks(cells))
        self._has_gaps |= numbers is None
        return numbers

    @cached_property
    def mark(self) -> str:
        """The decimal mark, by the first number that can be read in only one way."""
        if self._decimal:
            return self._decimal
        doubtful = None
        for j, cells in enumerate(self.sheet.columns):
            if cells.type not in (pa.string(), pa.large_string()) or not self.sheet.names[j]:
                continue
            text = self._present(j).drop_null()
            marked = text.filter(pc.match_substring_regex(text, "[.,]"))
            if not len(marked):
                continue
            either = pc.match_substring_regex(marked, _EITHER_WAY).true_count
            fits = {
                m: pc.match_substring_regex(marked, _number_pattern(m)).true_count for m in ".,"
            }
            if 2 * max(fits.values()) <= len(marked):
                continue
            if fits["."] != fits[","]:
                return max(fits, key=fits.__getitem__)
            if either and not doubtful:
                example = marked.filter(pc.match_substring_regex(marked, _EITHER_WAY))[0].as_py()
                doubtful = j, example
        if doubtful and ("," in doubtful[1] or self.sheet.delimiter == ";"):
            j, example = doubtful
            i = self.sheet.text(j).to_pylist().index(example)
            raise ValueError(
                f"{self.sheet.place(j, i)}: {example!r} could have decimals or thousands. Say "
                "which mark is decimal with --decimal . or --decimal ,"
            )
        return "."

    def _checked_levels(self, j: int) -> pa.Array:
        levels = self.levels(j)
        counts = Counter(map(as_level, levels.drop_null().to_pylist()))
        remedy = "Leave it out with --ignore"
        if counts and all(map(_DATE.fullmatch, counts)):
            raise self._dates(j)
        example = next(iter(counts), "")
        other = _OTHER_MARK[self.mark]
        if other in "".join(counts) and all(map(re.compile(_number_pattern(other)).match, counts)):
            raise ValueError(
                f"{self.sheet.place(j)}: it holds {example!r}, but the file's decimal mark is "
                f"{self.mark!r}. Use one mark, or list the column in --categorical."
            )
        if len(counts) > FEW and all(map(_QUANTITY.fullmatch, counts)):
            raise ValueError(
                f"{self.sheet.place(j)}: its numbers have units, as in {example!r}. Take the units "
                "out, or list the column in --categorical."
            )
        if are_identifiers(counts):
            raise ValueError(
                f"{self.sheet.place(j)}: {len(counts)} of its {counts.total()} values are "
                f"distinct, as in IDs or free text. {remedy}, or name it with --id."
            )
        return levels

    def _dates(self, j: int) -> ValueError:
        return ValueError(
            f"{self.sheet.place(j)}: it holds dates or times. Convert them to numbers, or leave "
            "it out with --ignore."
        )

    def _not_a_number(self, j: int, faulty: np.ndarray, ending: str) -> ValueError:
        i = int(faulty.argmax())
        text = self.sheet.text(j)[i].as_py()
        return ValueError(
            f"{self.sheet.place(j, i)}: {text[:40]!r} is not a number. Correct it or pass it to "
            f"--missing, {ending}."
        )


def _cast(cells: pa.Array) -> pa.Array | None:
    try:
        return pc.call_function("cast", [cells], _TO_FLOAT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _swap_marks(text: pa.Array) -> pa.Array:
    """Turn 1.234,5 into 1 234.5, which is no number until its groups have been checked."""
    validity, offsets, data = text.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    swapped = bytes(start) + data[start:end].to_pybytes().translate(_SWAP) if end else b""
    buffers = [validity, offsets, pa.py_buffer(swapped)]
    return pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset)


def _as_plain_number(text: str) -> str:
    """A stand-in that Python reads as a number, and that differs where the numbers do."""
    return re.sub(r"\D", "", text)
