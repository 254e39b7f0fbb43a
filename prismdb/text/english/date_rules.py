"""Single dates in English text: "3 May", "early 2024", "last week". Each rule finds one kind."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from prismdb.model.windows import DAY, LENGTHS, Window, period

MONTH_NAMES = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_MONTHS = tuple(name[:3] for name in MONTH_NAMES)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # in the northern hemisphere
_ORDINALS = ("first", "second", "third", "fourth")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: (count, count) for count, word in enumerate(_NUMBERS, 1)}
_COUNTS |= {"a": (1, 1), "an": (1, 1), "couple": (2, 3), "few": (2, 5), "several": (3, 7)}
_SHIFTS = {"last": -1, "previous": -1, "this": 0, "next": 1}
_DAY_SHIFTS = {"the day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_CHARS_READ = 10_000  # dates deep in pasted text are not what the question asks about
_LEAD_CHARS = 48

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAYS = (
    r"(?P<day>[0-3]?\d)(?P<th>st|nd|rd|th)?"
    r"(?:(?:_?[-–]_?|_(?:to|and|through)_)(?:the_)?(?P<last_day>[0-3]?\d)(?:st|nd|rd|th)?)?\b(?![:%]|[.,]\d{1,3}\b)"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_OF_YEAR = rf"(?:\.?(?:,_?|_of_|_){_YEAR}|,?_(?:of_)?(?P<which_year>last|this|next)_year\b)?"
_WHICH = r"(?:(?P<which>last|this|next)_)?"
_PART = (
    r"(?:(?P<part>early|mid|late)(?:-|_)|(?:the_)?(?P<end>beginning|start|middle|end)_of_"
    r"|(?:the_)?(?P<week>first|second|third|fourth|last)_week(?:end)?_(?:of|in)_)?"
)
COUNT = rf"(?:a_)?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?:_of)?"
UNIT = r"(?P<unit>day|week|month|quarter|year)"

_Reader = Callable[[re.Match[str], datetime], Window | None]


class DateMatch(NamedTuple):
    start: int
    end: int
    window: Window
    relative: bool = False


def spaced(pattern: str) -> re.Pattern[str]:
    """`_` outside a group's name stands for white space, bounded so that every match is short."""
    return re.compile(re.sub(r"(<\w+>)|_", lambda gap: gap[1] or r"(?:\s{1,4})", pattern), re.IGNORECASE | re.ASCII)


_TIME_PREPOSITION = spaced(r"\b(?:in|on|during|since|until|till|before|after|throughout|through|between|as_of)_$")
_COUNTED_THING = spaced(r"[.,]\d|_?%|_(?!(?:was|has|does|this|versus|across|plus)\b)(?:ms|[a-z]{2,20}s)\b")
_VERB_AFTER_MAY = spaced(r"_(?:be|have|not|well)\b")
_RANGE_END = spaced(r"\b(?:between|from)_[\w ,]{3,20}_(?:and|to)_$")
JOINER = spaced(r"_?[-–]_?|,?_(?:(?P<and>and)|to|until|till|through)_(?:the_)?")
RANGE_LEAD = spaced(r"\b(?:(?P<between>between)|from)_(?:the_)?$")


def dates_in(question: str, now: datetime) -> Iterator[DateMatch]:
    for pattern, read in _RULES:
        for match in pattern.finditer(question, 0, _CHARS_READ):
            try:
                window = read(match, now)
            except ValueError:  # such as 31 April
                continue
            if window:
                is_relative = read in (_named_day, _weekday, _nearby, _recent, _ago)
                yield DateMatch(match.start(), match.end(), window, is_relative)


def just_before(pattern: re.Pattern[str], text: str, end: int) -> re.Match[str] | None:
    return pattern.search(text, max(end - _LEAD_CHARS, 0), end)


def count_range(match: re.Match[str]) -> tuple[int, int]:
    """The least and the most that a count may mean."""
    word = (match["count"] or "a").lower()
    return _COUNTS.get(word) or (int(word), int(word))


def _month(match: re.Match[str]) -> int:
    return _MONTHS.index(match["month"][:3].lower()) + 1


def _reads_as_time(match: re.Match[str]) -> bool:
    """Whether a year, or a word such as "in", shows that May is no verb, April no person and 2000 no amount."""
    groups = match.groupdict()
    if groups.get("month") and (groups["year"] or groups["which_year"]):
        return True
    if groups.get("month") == "may" and _VERB_AFTER_MAY.match(match.string, match.end()):
        return False
    return any(
        (
            any(groups.get(name) for name in ("part", "end", "week", "th")),
            just_before(_TIME_PREPOSITION, match.string, match.start()),
            just_before(RANGE_LEAD, match.string, match.start()) and JOINER.match(match.string, match.end()),
            just_before(_RANGE_END, match.string, match.start()),
        )
    )


def _dated(match: re.Match[str], now: datetime, month: int, day: int, length: relativedelta) -> Window:
    """The window that starts on a month and day, in the year that the match gives or else the latest."""
    which = (match.groupdict().get("which") or "").lower()
    if match["year"] or match["which_year"] or which == "this":
        year = int(match["year"] or now.year + _SHIFTS[(match["which_year"] or which).lower()])
        start = datetime(year, month, day, tzinfo=UTC)
        return Window(start, start + length)
    year = now.year - ((month, day) > (now.month, now.day))
    start = datetime(year - year % 4 if (month, day) == (2, 29) else year, month, day, tzinfo=UTC)
    window = Window(start, start + length, yearly=not which)
    return window.in_year(start.year + (which == "next") - (which == "last" and window.end > now))


def _part_of(match: re.Match[str], window: Window) -> Window:
    """Words such as "early" and "the end of" take half of the time; "the second week of" takes seven days."""
    if week := (match["week"] or "").lower():
        start = window.end - 7 * DAY if week == "last" else window.start + 7 * _ORDINALS.index(week) * DAY
        return replace(window, start=start, end=start + 7 * DAY)
    part = (match["part"] or match["end"] or "").lower()
    if not part:
        return window
    days = (window.end - window.start).days
    half = (days + 1) // 2
    skipped = days - half if part in ("late", "end") else (days - half) // 2 if part.startswith("mid") else 0
    return replace(window, start=window.start + skipped * DAY, end=window.start + (skipped + half) * DAY)


def _iso(match: re.Match[str], now: datetime) -> Window:
    first = datetime(int(match["year"]), int(match["month"]), int(match["day"] or 1))
    return period("day" if match["day"] else "month", first)


def _numeric(match: re.Match[str], now: datetime) -> Window | None:
    day, month = int(match["left"]), int(match["right"])
    if month > 12:
        day, month = month, day
    elif day <= 12 and day != month and match["mark"] != ".":
        return None  # 3/4/2024 is March in one country and April in the next
    return period("day", datetime(int(match["year"]), month, day))


def _day(match: re.Match[str], now: datetime) -> Window | None:
    opens_sentence = not match.string[max(match.start() - 3, 0) : match.start()].strip(".?! \n")
    doubtful = match["month"] in ("may", "march") or (match[0].startswith("May") and opens_sentence)
    if doubtful and not _reads_as_time(match):
        return None
    day = int(match["day"])
    return _dated(match, now, _month(match), day, relativedelta(days=max(int(match["last_day"] or 0) - day, 0) + 1))


def _whole_month(match: re.Match[str], now: datetime) -> Window | None:
    name = match["month"]
    plain = name.lower() in ("january", "february", "july", "september", "october", "november", "december")
    if not (plain or (match["which"] and name != "may" and name != "march") or _reads_as_time(match)):
        return None
    return _part_of(match, _dated(match, now, _month(match), 1, LENGTHS["month"]))


def _season(match: re.Match[str], now: datetime) -> Window | None:
    if not (match["which"] or match["year"] or match["which_year"] or match["the"]):
        return None
    return _part_of(match, _dated(match, now, _SEASONS[match["season"].lower()], 1, LENGTHS["quarter"]))


def _quarter(match: re.Match[str], now: datetime) -> Window | None:
    if not (match["year"] or match["which_year"] or _reads_as_time(match)):
        return None
    number = int(match["number"] or _ORDINALS.index(match["ordinal"].lower()) + 1)
    return _dated(match, now, number * 3 - 2, 1, LENGTHS["quarter"])


def _whole_year(match: re.Match[str], now: datetime) -> Window | None:
    if not _reads_as_time(match) or _COUNTED_THING.match(match.string, match.end()):
        return None
    return _part_of(match, period("year", datetime(int(match["year"]), 1, 1)))


def _named_day(match: re.Match[str], now: datetime) -> Window:
    return period("day", now, _DAY_SHIFTS.get(" ".join(match[0].lower().split()), 0))


def _weekday(match: re.Match[str], now: datetime) -> Window:
    return period("day", now, -((now.weekday() - WEEKDAYS.index(match["weekday"].lower())) % 7 or 7))


def _nearby(match: re.Match[str], now: datetime) -> Window:
    unit, shift = match["unit"].lower(), _SHIFTS[match["which"].lower()]
    if unit != "weekend":
        return _part_of(match, period(unit, now, shift))
    week = period("week", now, shift)
    return Window(week.end - 2 * DAY, week.end)


def _recent(match: re.Match[str], now: datetime) -> Window:
    today = period("day", now)
    return Window(today.start - LENGTHS[match["unit"].lower()] * count_range(match)[1], today.end)


def _ago(match: re.Match[str], now: datetime) -> Window:
    unit, (least, most) = match["unit"].lower(), count_range(match)
    return Window(period(unit, now, -most).start, period(unit, now, -least).end)


_RULES: list[tuple[re.Pattern[str], _Reader]] = [
    (spaced(rf"\b{pattern}"), read)
    for pattern, read in (
        (rf"{_YEAR}[-/](?P<month>\d\d?(?=[-/]\d)|\d\d\b)(?:[-/](?P<day>\d\d?)(?!\d)|(?![-/]\d))", _iso),
        (rf"(?P<left>\d\d?)(?P<mark>[-/.])(?P<right>\d\d?)[-/.]{_YEAR}", _numeric),
        (rf"{_DAYS}_(?:of_)?{_MONTH}{_OF_YEAR}", _day),
        (rf"{_MONTH}\.?_(?:the_)?{_DAYS}{_OF_YEAR}", _day),
        (rf"{_PART}{_WHICH}{_MONTH}{_OF_YEAR}", _whole_month),
        (rf"{_PART}(?P<the>(?:in|during|over)_the_)?{_WHICH}(?P<season>{'|'.join(_SEASONS)})\b{_OF_YEAR}", _season),
        (rf"(?:q(?P<number>[1-4])|(?:the_)?(?P<ordinal>{'|'.join(_ORDINALS)})_quarter)\b{_OF_YEAR}", _quarter),
        (rf"{_PART}{_YEAR}", _whole_year),
        (r"(?:the_day_before_yesterday|yesterday|last_night|today|tomorrow|this_(?:morning|afternoon))\b", _named_day),
        (rf"(?:last|this_past)_(?P<weekday>{'|'.join(WEEKDAYS)})\b", _weekday),
        (rf"{_PART}(?P<which>{'|'.join(_SHIFTS)})_(?P<unit>weekend|week|month|quarter|year)\b(?!_of\b)", _nearby),
        (rf"(?:(?:the_)?past|the_last|last(?=_\w{{1,7}}_\w{{3,7}}s\b))_(?:{COUNT}_)?{UNIT}s?\b(?!_of\b)", _recent),
        (rf"{COUNT}_{UNIT}s?_(?:ago|back)\b", _ago),
    )
]
