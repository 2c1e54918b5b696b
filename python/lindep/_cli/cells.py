"""What a sheet's cells mean: numbers, levels, dates, IDs or labels."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._cli.flags import Flags
from lindep._cli.sheet import WORKBOOK_CELL, Sheet
from lindep._cli.writers import unguarded
from lindep._input.levels import FEW, as_level, is_number, text_kind
from lindep._input.times import CellError, seconds, time_kind

MISSING = ("NA", "N/A", "n/a", "na", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null")
ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!")

_NULL = pa.scalar(None, pa.string())
_TO_FLOAT = pc.CastOptions.unsafe(pa.float64())
_SWAP = bytes.maketrans(b".,", b" .")
_SPACES = "[ '\u2019\u00a0\u202f]"  # that group thousands
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is a thousand or more, or about 1.
_QUANTITY = re.compile(r"[$€£] ?[-+\d][\d.,]*|[-+\d][\d.,]*( ?[-%$€£]| [^\d\s]{1,8})|\([\d.,]+\)")
_REMEDIES = {
    "stray": "Correct it, or see --missing, --categorical and --ignore, or --comment for a row",
    "distinct": "Leave it out with --ignore, or name it with --id or --categorical",
    "order": "Say which with --dates dmy or --dates mdy",
    "date": "Write dates as 2024-01-31, or list the column in --categorical or --ignore",
}


def _number_pattern(mark: str, other: str) -> str:
    groups = f"[1-9]\\d{{0,2}}(([{other}]|{_SPACES})\\d{{3}})+"
    return f"^[-+\u2212]?((\\d+|{groups})([{mark}]\\d*)?|[{mark}]\\d+)([eE][-+]?\\d+)?$"


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}  # by the decimal mark


class Cells:
    """Reads the columns of one sheet, which share a decimal mark and the marks of a gap."""

    def __init__(self, sheet: Sheet, flags: Flags, not_numbers: Collection[int]) -> None:
        self.sheet, self._flags, self._not_numbers = sheet, flags, not_numbers
        self._gaps = {"", *ERRORS, *MISSING, *flags.all("missing")}
        self._lookup = pc.SetLookupOptions(pa.array(self._gaps))
        self._gap_numbers = [float(mark) for mark in flags.all("missing") if is_number(mark)]
        self._has_gaps = False  # A cast that fails is slow, so after one the gaps go first.
        self.has_commas = False  # whether decimal commas were read

    def feature(self, j: int, kind: str | None = None) -> pa.Array:
        """A column as the `kind` that fit found or else, by the library's rule, as what it is."""
        cells = self.sheet.columns[j]
        if kind == "category" or (not kind and pa.types.is_dictionary(cells.type)):
            return self.levels(j)
        if kind != "number" and pa.types.is_temporal(cells.type):
            return cells
        try:
            numbers = self._plain_numbers(cells) if kind in (None, "number") else None
            numbers = self._spelt_out(j, kind) if numbers is None else numbers
            if numbers.type != pa.float64():
                return numbers
            values = numbers.to_numpy(zero_copy_only=False)
            if self._gap_numbers:  # -999 also marks -999.0.
                values = np.where(np.isin(values, self._gap_numbers), np.nan, values)
            if (infinite := np.isinf(values)).any():
                raise _not_a_number(self.sheet.text(j)[int(infinite.argmax())].as_py())
            return pa.array(values, from_pandas=True) if self._gap_numbers else numbers
        except CellError as error:
            texts = self.sheet.text(j).to_pylist()
            place = self.sheet.place(j, texts.index(error.cell) if error.cell in texts else None)
            problem = _not_a_number(error.cell) if error.cause == "word" else error
            remedy = _REMEDIES.get(error.cause, _REMEDIES["stray"])
            raise ValueError(f"{place}: {problem}. {remedy}.") from error

    def levels(self, j: int, known: Collection[str] = ()) -> pa.Array:
        return pa.array(self._words(j, as_level, known), pa.string()).dictionary_encode()

    def labels(self, j: int, known: Collection[str] = ()) -> list[str | None]:
        """None where there is no label."""
        return self._words(j, _as_label, known)

    def _words(
        self, j: int, spell: Callable[[str], str | None], known: Collection[str]
    ) -> list[str | None]:
        """A word that is `known` as a level or a class marks a gap only if --missing says so."""
        texts, gaps = self.sheet.text(j).to_pylist(), set(map(as_level, self._gaps))
        words = set(known)
        plain = {text: re.sub(r"^(-?\d+),0{1,2}$", r"\1", text) for text in set(texts)}
        # A format with types has empty cells of its own, so among words its NA is a word.
        if not self.sheet.delimiter and set(map(is_number, plain.keys() - gaps)) != {True}:
            words.update(["NA"] if self.sheet.columns[j].type == WORKBOOK_CELL else MISSING)
        gaps -= words.difference(map(as_level, self._flags.all("missing")))
        found = {text: spell(x) for text, x in plain.items() if as_level(x) not in gaps}
        return list(map(found.get, texts))

    def _plain_numbers(self, cells: pa.Array) -> pa.Array | None:
        """The quick way, for a column of numbers with nothing around them."""
        if cells.type == pa.string() and self._has_gaps:
            is_gap = pc.is_in(cells, options=self._lookup)
            cells = pc.if_else(is_gap, _NULL, cells) if is_gap.true_count else cells
        if cells.type == pa.string() and self.mark == ",":  # 1.234,5 becomes 1 234.5.
            self.has_commas, (validity, offsets, data) = True, cells.buffers()
            buffers = [validity, offsets, pa.py_buffer(data.to_pybytes().translate(_SWAP))]
            cells = pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
        try:
            return pc.call_function("cast", [cells], _TO_FLOAT)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            self._has_gaps = True
            return None

    def _spelt_out(self, j: int, kind: str | None) -> pa.Array:
        """The slow way, by each distinct text."""
        texts = self.sheet.text(j, without_numbers=True).to_pylist()
        found = [text for text in dict.fromkeys(texts) if text not in self._gaps]
        meant: dict[str, Any] = {text: text for text in found}
        if {text.lower() for text in found} <= {"true", "false"}:
            meant = {text: float(text.lower() == "true") for text in found}
        for text in filter(re.compile(_NUMBER[self.mark]).match, found):
            digits = re.sub(f"[^-+\\deE{self.mark}]", "", text.replace("\u2212", "-"))
            meant[text] = float(digits.replace(",", "."))
        values = list(map(meant.get, texts))
        if (cells := self.sheet.columns[j]).type == WORKBOOK_CELL:
            typed = zip(cells.field("number").to_pylist(), values, strict=True)
            values = [value if number is None else number for number, value in typed]
        words = [text for text in found if meant[text] is text]
        counts = Counter(value for value in values if value is not None)
        if not words and kind in (None, "number"):
            return pa.array(values, pa.float64())
        if words and all(re.match("|".join(_NUMBER.values()), word) for word in words):
            raise _not_a_number(words[0], f" if the decimal mark is {self.mark!r}")
        are_quantities = words and all(map(_QUANTITY.fullmatch, words)) and not time_kind(words[0])
        if are_quantities and len(counts) > FEW:
            raise CellError(
                f"its numbers have units or signs, as in {words[0]!r}", words[0], "stray"
            )
        if (kind := kind or text_kind(counts)) == "number":
            raise _not_a_number(words[0])
        if kind != "category":
            known = dict(zip(counts, seconds([*counts], kind, self._flags["dates"]), strict=True))
            ticks = [None if value is None else round(known[value] * 1e6) for value in values]
            return pa.array(ticks, pa.timestamp("us") if kind == "date" else pa.duration("us"))
        return self.levels(j)

    @cached_property
    def mark(self) -> str:
        """The decimal mark, by the first number that can be read in only one way."""
        if "decimal" in self._flags.given:
            return self._flags["decimal"]
        doubtful = None
        for j, cells in enumerate(self.sheet.columns):
            if cells.type not in (pa.string(), WORKBOOK_CELL) or j in self._not_numbers:
                continue
            text = self.sheet.text(j, without_numbers=True)
            if not len(marked := text.filter(pc.match_substring_regex(text, "[.,]"))):
                continue
            fits = {m: pc.match_substring_regex(marked, x).true_count for m, x in _NUMBER.items()}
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


def _as_label(text: str) -> str | None:
    return None if text == "?" else normalize("NFC", unguarded(text))


def _not_a_number(text: str, why: str = "") -> CellError:
    return CellError(f"{text[:40]!r} is not a number{why}", text, "stray")
