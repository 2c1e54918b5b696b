"""Dates as seconds since 1970-01-01 UTC, and durations as seconds, whatever held them.

A date without a time zone counts as UTC, and a time of day as the duration since midnight.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"  # whatever the locale
_DATE = re.compile(
    r"(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d\.\d\d\.\d\d|(\d\d?[-/ ]MONTH[-/ ]|MONTH \d\d?,? )(\d\d){1,2}"
    r"|\d\d?MONTH\d{4}|\d{4}-MONTH-\d\d?)"
    r"(,?[ T:](?P<clock>\d\d?:.*?) ?(?P<half>[AP]M)?( UTC)?)?".replace(
        "MONTH", f"({_MONTHS})[a-z]*"
    ),
    re.IGNORECASE,
)
_DURATIONS = [  # as Python, pandas and databases print them, as ISO 8601 does, and as clocks do
    re.compile(form)
    for form in (
        r"(?=.)(?:(?P<d>-?\d+) days?,? ?\+?)?"
        r"(?:(?P<clock_sign>-)?(?P<h>\d+):(?P<m>\d\d):(?P<s>\d\d(?:\.\d+)?))?",
        r"(?P<sign>-)?P(?=.*\d)(?:(?P<d>-?\d+)D)?"
        r"(?:T(?:(?P<h>-?\d+)H)?(?:(?P<m>-?\d+)M)?(?:(?P<s>-?\d+(?:\.\d+)?)S)?)?",
        r"(?P<h>[01]?\d|2[0-4]):(?P<m>[0-5]\d)",
    )
]
ORDERS = "dmy", "mdy"  # of the day and the month. Either also stands for dates that are read so.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class CellError(ValueError):
    """A column cannot be used. The caller adds where it is."""

    def __init__(self, problem: str, cell: Any = None, cause: str = "") -> None:
        super().__init__(problem)
        self.cell, self.cause = cell, cause


def time_kind(cell: Any) -> str | None:
    """Whether a cell that is not missing is a "date", a "duration" or neither."""
    if isinstance(cell, str):
        if _DATE.fullmatch(cell.strip()):
            return "date"
        return "duration" if any(form.fullmatch(cell.strip()) for form in _DURATIONS) else None
    if isinstance(cell, date | np.datetime64) or hasattr(cell, "start_time"):  # a pandas Period
        return "date"
    return "duration" if isinstance(cell, timedelta | time | np.timedelta64) else None


def array_seconds(values: Any) -> Any:
    """Of NumPy's dates or durations. Dates are cut to microseconds, so that all units agree."""
    if values.dtype.kind == "M":
        values = values.astype("M8[us]") - np.datetime64(0, "us")
    return values / np.timedelta64(1, "s")


def seconds(cells: Sequence[Any], kind: str) -> list[float]:
    """Of objects or texts, whose kind is "duration", "date" or one of the `ORDERS`."""
    kind, order = ("date", kind) if kind in ORDERS else (kind, shown_order(cells))
    for cell in cells:
        if time_kind(cell) != kind:
            raise CellError(f"{cell!r} is not a {kind}, as this column needs", cell, "stray")
    return [_seconds(_parse(x, kind, order) if isinstance(x, str) else x) for x in cells]


def _seconds(cell: Any) -> float:
    cell = getattr(cell, "start_time", cell)
    if isinstance(cell, np.generic):
        return array_seconds(cell)
    if isinstance(cell, time):
        cell = datetime.combine(_EPOCH, cell)
    elif type(cell) is date:
        cell = datetime.combine(cell, time())
    if isinstance(cell, datetime):
        cell = (cell if cell.tzinfo else cell.replace(tzinfo=UTC)) - _EPOCH
    return cell.total_seconds()


def shown_order(cells: Sequence[Any]) -> str | None:
    """Whether the day or the month comes first, by a number that can only be a day."""
    for cell in cells:
        if isinstance(cell, str) and (found := re.match(r" *(\d\d?)[-/.](\d\d?)[-/.]", cell)):
            first, second = map(int, found.groups())
            if max(first, second) > 12:
                return "dmy" if first > 12 else "mdy"
    return None


def _parse(text: str, kind: str, order: str | None) -> datetime | timedelta:
    if kind == "duration":
        found = next(filter(None, (form.fullmatch(text.strip()) for form in _DURATIONS)))
        given = found.groupdict()
        days, hours, minutes, rest = (float(given.get(unit) or 0) for unit in "dhms")
        clock = timedelta(hours=hours, minutes=minutes, seconds=rest)
        span = timedelta(days) + (-clock if given.get("clock_sign") else clock)
        return -span if given.get("sign") else span
    parts = _DATE.fullmatch(text.strip())
    assert parts
    fields = re.findall(r"\d+|[^\W\d]+", parts["day"])
    if max(len(field) for field in fields if field.isdecimal()) < 4:
        raise CellError(f"{text!r} does not show its century", text, "date")
    if len(fields[0]) == 4 and fields[0].isdecimal():
        year, month, day = fields
    elif fields[0].isalpha() or (order == "mdy" and fields[1].isdecimal()):
        month, day, year = fields
    else:
        day, month, year = fields
        if not order and month.isdecimal() and int(day) != int(month):
            raise CellError(f"{text!r} could have the day or the month first", text, "order")
    hour, _, after = (parts["clock"] or "0:00").replace(" ", "").partition(":")
    hours = int(hour) % 12 + 12 * (parts["half"][0] in "Pp") if parts["half"] else int(hour)
    number = int(month) if month.isdecimal() else _MONTHS.split("|").index(month[:3].lower()) + 1
    try:
        return datetime.fromisoformat(f"{year}-{number:02}-{day:0>2}T{hours:02}:{after}")
    except ValueError as error:
        read = f" in the order {order}" if order else ""
        raise CellError(f"{text!r} is not a valid date{read}", text, "date") from error
