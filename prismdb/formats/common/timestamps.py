"""Times as files spell them."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from dateutil import parser

from prismdb.formats.common.entry import UnreadableError
from prismdb.model.errors import InputError
from prismdb.model.times import as_given

DATE_ORDERS = ("dmy", "mdy", "ymd")

_LONGEST = 80
_BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "nat", "none", "null", "\\n", "unknown"}
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_SMALL_NUMBER = re.compile(r"\s*[0-9]{1,4}(?:[.,][0-9]+)?\s*")
_CLOCK_OPENING = re.compile(r"\s*[0-9]{1,2}(?::|\s?[ap]m)", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"(?:19|20)[0-9]{6}(?:[0-9]{6})?")
_CLOCK_ALONE = re.compile(r"[0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.,][0-9]+)?\s?(?:[ap]m)?", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])")
_CJK_DATE = re.compile(r"(\d{4})[年년] ?(\d{1,2})[月월] ?(\d{1,2})[日일]")
# dateutil reads "GMT+2" the POSIX way, as two hours behind; JavaScript and people mean ahead.
_ZONE_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\([^()]*\)$")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
_EARLIEST_EPOCH = 1e8  # 1973; a smaller number in a cell is an offset or a count
_LATEST_EPOCH = 1e11  # a larger one is in milliseconds or finer
_NO_DATE = datetime(4, 1, 1)


def settle_date_order(times: Iterable[tuple[object, str]], given: str | None) -> str:
    """The order of day and month for a whole file, from its times and their places. It is never guessed."""
    if given:
        return given
    proofs: dict[str, str] = {}
    doubt = None
    for value, where in times:
        if not (date := numeric_date(value)):
            continue
        first, second, example = int(date[1]), int(date[3]), f"{value!r:.{_LONGEST}} in {where}"
        if second <= 12 < first <= 31:
            proofs.setdefault("dmy", example)
        elif first <= 12 < second <= 31:
            proofs.setdefault("mdy", example)
        elif first != second and max(first, second) <= 12 and date[2] != ".":  # dots always put the day first
            doubt = doubt or example
    advice = "give date_order='dmy' or 'mdy' (--date-order)"
    if len(proofs) > 1:
        raise UnreadableError(
            "ambiguous dates", f"{proofs['dmy']} has the day first, but {proofs['mdy']} the month; {advice}"
        )
    if doubt and not proofs:
        raise UnreadableError("ambiguous dates", f"{doubt} may have the day or the month first; {advice}")
    return next(iter(proofs), "dmy")


def numeric_date(value: object) -> re.Match[str] | None:
    """The date in a time, if it is one whose day and month could be taken for each other."""
    return _NUMERIC_DATE.search(value[:_LONGEST]) if isinstance(value, str) else None


def time_of(fields: Mapping[str, object]) -> object:
    """One value from a record's "instant", or else its "date" and "time", which may be local. Any may be missing."""
    instant, date = _as_cell(fields.get("instant")), _as_cell(fields.get("date"))
    if not _is_dateless(instant) and not _CLOCK_OPENING.match(str(instant)):
        return instant
    time = _as_cell(fields.get("time", instant))
    if isinstance(time, str) and isinstance(date, str) and _CLOCK_OPENING.match(time):
        return f"{date.strip()} {time.strip()}"
    return date if _is_dateless(time) else time


def _is_dateless(time: object) -> bool:
    if isinstance(time, str):
        return time.strip().lower() in _BLANKS or bool(_SMALL_NUMBER.fullmatch(time))
    return time is None


def _as_cell(value: object) -> object:
    """A small number means in JSON what it does in a table: 20240315 is a date, and 12.5 is no time in 1970."""
    is_small = isinstance(value, int | float) and (0 <= value < _EARLIEST_EPOCH or value != value)  # or NaN
    return str(value) if is_small else value


def read_time(value: object, date_order: str = "dmy") -> datetime | None:
    """The time, with a zone only if the file gives one, or None where the file gives no date."""
    if value is None:
        return None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    if isinstance(value, str) and len(text := value.strip()) <= _LONGEST:
        if text.lower() in _BLANKS or _CLOCK_ALONE.fullmatch(text):
            return None
        try:
            if _NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
                return _from_cell(float(text.replace(",", ".")))
            return as_given(_from_words(text, date_order))
        except (ValueError, ArithmeticError):
            pass
    raise InputError(f"{value!r:.{_LONGEST}} is not a time; write it as 2024-03-15 09:30")


def _from_epoch(number: float) -> datetime:
    for per_second in (1, 10**3, 10**6, 10**9):
        if abs(number) < _LATEST_EPOCH * per_second:
            return as_given(number / per_second)
    return as_given(number)


def _from_cell(number: float) -> datetime | None:
    if _SPREADSHEET_DAYS[0] <= number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    return _from_epoch(number) if number >= _EARLIEST_EPOCH else None


def _from_words(text: str, date_order: str) -> datetime:
    if not text.isdigit():
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    text = _ZONE_NOISE.sub("", _CJK_DATE.sub(r"\1-\2-\3 ", text))
    text = _NUMERIC_DATE.sub(lambda date: _as_iso(date, date_order), text)
    moment: datetime = parser.parse(text, default=_NO_DATE, tzinfos=_zone_offset)
    if moment.year == _NO_DATE.year:
        raise ValueError("no year")
    return moment


def _as_iso(date: re.Match[str], date_order: str) -> str:
    parts = dict(zip(date_order, map(int, date.group(1, 3, 4)), strict=True))
    year = parts["y"] if parts["y"] >= 100 else parts["y"] + (2000 if parts["y"] < 70 else 1900)
    return f"{datetime(year, parts['m'], parts['d']):%Y-%m-%d}"


def _zone_offset(name: str | None, offset: int | None) -> Any:
    """Seconds ahead of UTC. Left to itself, dateutil would use this machine's zone or drop the name."""
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError("unknown time zone")
    return _ZONE_HOURS[name] * 3600
