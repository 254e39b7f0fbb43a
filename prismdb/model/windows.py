"""Stretches of the calendar. Their bounds are readings of a local clock, held as if they were UTC."""

from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

EARLIEST = datetime(MINYEAR, 1, 1, tzinfo=UTC)
LATEST = datetime(MAXYEAR, 12, 31, tzinfo=UTC)
DAY = timedelta(days=1)
LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}


@dataclass(frozen=True, slots=True)
class Window:
    """The time from `start` up to, but without, `end`. An open side is `EARLIEST` or `LATEST`.

    `yearly` means that the `phrase` gave no year: the bounds are its latest occurrence, and any other may be meant.
    """

    start: datetime
    end: datetime
    phrase: str = ""
    yearly: bool = False

    @property
    def days(self) -> str:
        return " to ".join(dict.fromkeys(str(moment.date()) for moment in (self.start, self.end - DAY)))

    def occurrences(self, first: datetime, last: datetime) -> list[tuple[datetime, datetime]]:
        """Each range that the phrase may mean in a history that runs from `first` to `last`, oldest first."""
        years = range(max(first.year - 1, MINYEAR), min(last.year + 2, MAXYEAR - 1))
        windows = [self.in_year(year) for year in years] if self.yearly else [self]
        # A local day may begin or end up to a day away from UTC's.
        return [(each.start, each.end) for each in windows if each.start - last <= DAY and first - each.end < DAY]

    def in_year(self, year: int) -> "Window":
        shift = relativedelta(years=year - self.start.year)
        # Months differ in length between years, so a day-long window and a month-long one move differently.
        start = self.start + shift
        return Window(start, max(self.end + shift, start + DAY), self.phrase, self.yearly)


def period(unit: str, moment: datetime, shift: int = 0) -> Window:
    """The calendar day, week (from Monday), month, quarter or year that is `shift` of them from `moment`."""
    day = datetime(moment.year, moment.month, moment.day, tzinfo=UTC)
    first = {
        "day": day,
        "week": day - day.weekday() * DAY,
        "month": day.replace(day=1),
        "quarter": day.replace(month=(day.month - 1) // 3 * 3 + 1, day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
    start = first + LENGTHS[unit] * shift
    return Window(start, start + LENGTHS[unit])
