"""Dates as seconds since 1970-01-01 UTC, and durations as seconds, whatever held them.

A date without a time zone counts as UTC, and a time of day as the duration since midnight.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np

_DATE = re.compile(
    r"(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d\.\d\d\.\d\d|(\d\d?[-/ ]MONTH[-/ ]|MONTH \d\d?,? )(\d\d){1,2}"
    r"|\d\d?MONTH\d{4}|\d{4}-MONTH-\d\d?)"
    r"(,?[ T:](?P<clock>\d\d?:.*?) ?(?P<half>[AP]M)?( UTC)?)?".replace(
        "MONTH", "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    ),
    re.IGNORECASE,
)
_DURATIONS = [  # as Python and pandas print them, and as ISO 8601 does
    re.compile(r"(?=.)(?:(-?\d+) days?,? ?\+?)?(?:(\d+):(\d\d):(\d\d(?:\.\d+)?))?"),
    re.compile(r"P(?=.*\d)(?:(-?\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"),
]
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


def seconds(cells: Sequence[Any], kind: str, order: str | None = None) -> list[float]:
    """Of objects or texts. `order` is "dmy" or "mdy", for dates that do not show theirs."""
    for cell in cells:
        if time_kind(cell) != kind:
            raise CellError(f"{cell!r} is not a {kind}, as this column needs", cell, "stray")
    order = _order(cells, order) if kind == "date" else None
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


def _order(cells: Sequence[Any], default: str | None) -> str | None:
    """Whether the day or the month comes first, by a number that can only be a day."""
    doubtful = None
    for cell in cells:
        if isinstance(cell, str) and (found := re.match(r" *(\d\d?)[-/.](\d\d?)[-/.]", cell)):
            first, second = map(int, found.groups())
            if max(first, second) > 12:
                return "dmy" if first > 12 else "mdy"
            doubtful = doubtful or (cell if first != second else None)
    if doubtful and not default:
        raise CellError(f"{doubtful!r} could have the day or the month first", doubtful, "order")
    return default


def _parse(text: str, kind: str, order: str | None) -> datetime | timedelta:
    if kind == "duration":
        found = next(filter(None, (form.fullmatch(text.strip()) for form in _DURATIONS)))
        days, hours, minutes, rest = map(float, found.groups("0"))
        return timedelta(days, rest, hours=hours, minutes=minutes)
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
    hour, _, after = (parts["clock"] or "0:00").replace(" ", "").partition(":")
    hours = int(hour) % 12 + 12 * (parts["half"][0] in "Pp") if parts["half"] else int(hour)
    try:
        number = int(month) if month.isdecimal() else datetime.strptime(month[:3], "%b").month
        return datetime.fromisoformat(f"{year}-{number:02}-{day:0>2}T{hours:02}:{after}")
    except ValueError as error:
        raise CellError(f"{text!r} is not a valid date", text, "date") from error
