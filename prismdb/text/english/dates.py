"""The time that an English question names: "in May", "last week", "between 3 and 9 March 2024".

The words round its first date open that date ("since") or join it to the next.
"""

from dataclasses import replace
from datetime import UTC, datetime

from prismdb.model.windows import EARLIEST, LATEST, LENGTHS, Window, period
from prismdb.text.english.date_rules import (
    COUNT,
    JOINER,
    MONTH_NAMES,
    RANGE_LEAD,
    UNIT,
    WEEKDAYS,
    DateMatch,
    count_range,
    dates_in,
    just_before,
    spaced,
)

_SIDE_LEAD = spaced(
    rf"\b(?:(?:{COUNT}|the)_(?:{UNIT}s?|weekend|{'|'.join(WEEKDAYS)})_)?"
    r"(?P<side>before|prior_to|after|since|until|till)_(?:the_)?$"
)
_PAST_WEEKDAY = spaced(
    rf"\b(?:happened|(?:did|were)_(?:I|we|you)_\w+(?:_(?:me|you))?(?:_about)?)_on_({'|'.join(WEEKDAYS)})\b"
)


def find_window(question: str, now: datetime) -> Window | None:
    """The first time that the question names, if any. "Last week" counts from what the clock of `now` reads."""
    try:
        now = now.replace(tzinfo=UTC)
        dates = sorted(dates_in(question, now), key=lambda date: (date.start, -date.end))
        if not dates:
            return None
        # In "last week, as I said on 6 May", the date is the anchor.
        first = min(dates, key=lambda date: date.relative)
        second = next((date for date in dates if date.start >= first.end), None)
        found = (second and _joined(question, first, second)) or _opened(question, first, now) or first
    except (ValueError, OverflowError):  # off the end of the calendar
        return None
    return replace(found.window, phrase=question[found.start : found.end])


def find_past_weekday(question: str, now: datetime) -> Window | None:
    """The latest such day, for "did I say on Monday". `find_window` leaves it, as it may well mean any Monday."""
    day = _PAST_WEEKDAY.search(question)
    window = day and find_window(f"last {day[1]}", now)
    return replace(window, phrase=day[1]) if day and window else None


def date_wordings(day: datetime) -> list[str]:
    """The usual ways of writing a day of the year, apart from their punctuation."""
    month = MONTH_NAMES[day.month - 1]
    ending = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    numbers, names = (str(day.day), f"{day.day}{ending}"), (month, month[:3])
    orders = ("{1} {0}", "{0} {1}", "{0} of {1}")
    return [order.format(number, name) for number in numbers for name in names for order in orders]


def _joined(question: str, first: DateMatch, second: DateMatch) -> DateMatch | None:
    joiner, lead = JOINER.fullmatch(question, first.end, second.start), just_before(RANGE_LEAD, question, first.start)
    if not joiner or (joiner["and"] and not (lead and lead["between"])):
        return None
    early, late = first.window, second.window
    if early.yearly:
        early = early.in_year(late.start.year)
        early = early if early.start < late.end else early.in_year(late.start.year - 1)
    elif late.yearly:
        late = late.in_year(early.start.year)
        late = late if early.start < late.end else late.in_year(early.start.year + 1)
    both = Window(min(early.start, late.start), max(early.end, late.end), yearly=early.yearly and late.yearly)
    return DateMatch(lead.start() if lead else first.start, second.end, both)


def _opened(question: str, date: DateMatch, now: datetime) -> DateMatch | None:
    lead = just_before(_SIDE_LEAD, question, date.start)
    if not lead:
        return None
    window, side = date.window, lead["side"].lower()
    year = period("year", window.start) if window.yearly else Window(EARLIEST, LATEST)
    if side == "since":
        window = Window(window.start, max(window.end, period("day", now).end))
    elif side in ("until", "till"):
        window = replace(window, start=year.start)
    elif lead.start() < lead.start("side"):  # "the week before": people often tell of it on the day itself
        reach = LENGTHS[(lead["unit"] or "week").lower()] * count_range(lead)[1]
        after = side == "after"
        window = replace(window, end=window.end + reach) if after else replace(window, start=window.start - reach)
    elif side == "after":
        window = replace(window, start=window.end, end=max(year.end, window.end + LENGTHS["quarter"]))
    else:
        window = replace(window, start=min(year.start, window.start - LENGTHS["quarter"]), end=window.start)
    return DateMatch(lead.start(), date.end, window)
