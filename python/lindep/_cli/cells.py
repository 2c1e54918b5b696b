"""What a sheet's cells mean: numbers, levels, dates or labels."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lindep._cli.flags import Flags
from lindep._cli.sheet import WORKBOOK, Sheet
from lindep._cli.writers import unguarded
from lindep._input.levels import FEW, as_level, is_number, text_kind
from lindep._input.times import ORDERS, CellError, seconds, shown_order

MISSING = ("NA", "N/A", "n/a", "na", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null")
ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!")

_NULL = pa.scalar(None, pa.string())
_TO_FLOAT = pc.CastOptions.unsafe(pa.float64())
_SWAP = bytes.maketrans(b".,", b" .")
_TRUTHS = {"true": 1.0, "false": 0.0}
_SPACES = "[ '\u2019\u00a0\u202f]"  # that group thousands
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is a thousand or more, or about 1.
_QUANTITY = re.compile(r"[$€£] ?[-+\d][\d.,]*|[-+\d][\d.,]*( ?[-%$€£]| [^\d\s]{1,8})|\([\d.,]+\)")
_REMEDIES = {
    "stray": "Correct it, or see --missing, --categorical and --ignore, or --comment for a row",
    "mark": "Say which mark is decimal with --decimal '.' or --decimal ','",
    "distinct": "Leave it out with --ignore, or name it with --id or --categorical",
    "order": "Say which with --dates dmy or --dates mdy",
    "date": "Write dates as 2024-01-31, or see --dates, --categorical and --ignore",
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
        self.date_orders: dict[str, str] = {}  # of day and month, by the column's name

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
            raise self._refusal(j, error) from error

    def levels(self, j: int, known: Collection[str] = ()) -> pa.Array:
        def spell(text: str) -> str:
            """A `known` level 1 is also 1,0, as it is 1.0."""
            whole = re.sub(r",00?$", "", level := as_level(text))
            return whole if level not in known and whole in known else level

        return pa.array(self._words(j, spell, known), pa.string()).dictionary_encode()

    def labels(self, j: int, known: Collection[str] = ()) -> list[str | None]:
        """None where there is no label."""
        return self._words(j, lambda x: None if x == "?" else normalize("NFC", unguarded(x)), known)

    def _refusal(self, j: int, error: CellError) -> ValueError:
        texts = self.sheet.text(j).to_pylist()
        place = self.sheet.place(j, texts.index(error.cell) if error.cell in texts else None)
        error = _not_a_number(error.cell) if error.cause == "word" else error
        return ValueError(f"{place}: {error}. {_REMEDIES[error.cause]}.")

    def _words(
        self, j: int, spell: Callable[[str], str | None], known: Collection[str]
    ) -> list[str | None]:
        """A word that is `known` as a level or a class marks a gap only if --missing says so."""
        texts, gaps = self.sheet.text(j).to_pylist(), set(map(as_level, self._gaps))
        words = set(known)
        # A format with types has empty cells of its own, so among words its NA is a word.
        if set(map(is_number, set(texts) - gaps)) != {True}:
            words.update({"": MISSING, WORKBOOK: ["NA"]}.get(self.sheet.delimiter, ()))
        gaps -= words.difference(map(as_level, self._flags.all("missing")))
        found = {text: spell(text) for text in set(texts) if as_level(text) not in gaps}
        return list(map(found.get, texts))

    def _plain_numbers(self, cells: pa.Array) -> pa.Array | None:
        """The quick way, for a column of numbers with nothing around them."""
        if cells.type == pa.string() and self._has_gaps:
            is_gap = pc.is_in(cells, options=self._lookup)
            cells = pc.if_else(is_gap, _NULL, cells) if is_gap.true_count else cells
        if cells.type == pa.string() and self.mark == ",":  # 1.234,5 becomes 1 234.5.
            validity, offsets, data = cells.buffers()
            buffers = [validity, offsets, pa.py_buffer(data.to_pybytes().translate(_SWAP))]
            cells = pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
        try:
            return pc.call_function("cast", [cells], _TO_FLOAT)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            self._has_gaps = True
            return None

    def _spelt_out(self, j: int, kind: str | None) -> pa.Array:
        """The slow way, by each distinct text."""
        texts = self.sheet.text(j).to_pylist()
        found = [text for text in dict.fromkeys(texts) if text not in self._gaps]
        truths = _TRUTHS if kind or _TRUTHS.keys() >= set(map(str.lower, found)) else {}
        meant: dict[str, Any] = {text: truths.get(text.lower(), text) for text in found}
        for text in filter(re.compile(_NUMBER[self.mark]).match, found):
            digits = re.sub(f"[^-+\\deE{self.mark}]", "", text.replace("\u2212", "-"))
            meant[text] = float(digits.replace(",", "."))
        values = list(map(meant.get, texts))
        words = [text for text in found if meant[text] is text]
        counts = Counter(value for value in values if value is not None)
        if not words and kind in (None, "number"):
            return pa.array(values, pa.float64())
        if words and all(re.match("|".join(_NUMBER.values()), word) for word in words):
            problem = f"{words[0]!r} is not a number if the decimal mark is {self.mark!r}"
            raise CellError(problem, words[0], "mark")
        if (kind := kind or text_kind(counts)) == "number":
            raise _not_a_number(words[0])
        if kind == "category":
            if len(counts) > FEW and all(map(_QUANTITY.fullmatch, words)):
                raise CellError(f"{words[0]!r} has a unit or a sign", words[0], "stray")
            return self.levels(j)
        if kind != "duration":
            shown = kind if kind in ORDERS else shown_order([*counts])
            if order := self._flags.settled("dates") or shown or self._flags["dates"]:
                kind = self.date_orders[self.sheet.names[j]] = order
        known = dict(zip(counts, seconds([*counts], kind), strict=True))
        ticks = [None if value is None else round(known[value] * 1e6) for value in values]
        return pa.array(ticks, pa.duration("us") if kind == "duration" else pa.timestamp("us"))

    @cached_property
    def mark(self) -> str:
        """The decimal mark: the flag's, the fit's, or that of the first number that shows it."""
        flags, delimiter = self._flags, self.sheet.delimiter
        mark = flags.settled("decimal")
        # The fit's holds for files of its kind. In another, 1.234 is in doubt again.
        is_alike = flags.found.get("delimiter", delimiter) == delimiter
        if "decimal" not in flags.given and not (mark and is_alike):
            mark = self._shown_mark()
        if mark:
            flags.found.update(decimal=mark, delimiter=delimiter)
        return mark or "."

    def _shown_mark(self) -> str | None:
        doubtful, flags, delimiter = None, self._flags, self.sheet.delimiter
        signs = "," if delimiter == WORKBOOK else "[.,]"  # Its own numbers have points.
        for j, cells in enumerate(self.sheet.columns):
            if cells.type != pa.string() or j in self._not_numbers:
                continue
            text = self.sheet.text(j)
            if not len(marked := text.filter(pc.match_substring_regex(text, signs))):
                continue
            fits = {m: pc.match_substring_regex(marked, x).true_count for m, x in _NUMBER.items()}
            if 2 * max(fits.values()) <= len(marked):
                continue
            if fits["."] != fits[","]:
                return "." if delimiter == WORKBOOK else max(fits, key=fits.__getitem__)
            either = marked.filter(pc.match_substring_regex(marked, _EITHER_WAY))
            doubtful = doubtful or (len(either) and (j, either[0].as_py()))
        if not doubtful:
            return None
        j, example = doubtful
        if (fitted := flags.fitted.get("decimal")) and (fitted, delimiter) != (",", ","):
            return fitted
        # Release 0.3.0 noted a decimal comma as saw_commas.
        if "," in example or delimiter == ";" or flags["decimal"] == "," or flags["saw_commas"]:
            problem = f"{example!r} could have decimals or thousands"
            raise self._refusal(j, CellError(problem, example, "mark"))
        return "."


def _not_a_number(text: str) -> CellError:
    return CellError(f"{text[:40]!r} is not a number", text, "stray")
