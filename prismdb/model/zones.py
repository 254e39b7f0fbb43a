"""Local time: what the clock and the calendar showed when a message was said, and what they show the asker now."""

from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from numbers import Real
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np

from prismdb.model.columns import Ints
from prismdb.model.errors import InputError
from prismdb.model.times import AS_WRITTEN, INSTANT, UNKNOWN_TIME, as_given, from_micros

Zone = tzinfo | None  # None is the machine's

SECOND = 1_000_000
DAY = 86_400 * SECOND


def checked_zone(value: object) -> Zone:
    if value is None or isinstance(value, tzinfo):
        return value
    try:
        return ZoneInfo(value)  # type: ignore[arg-type]
    except (LookupError, OSError, TypeError, ValueError):
        raise InputError(
            f"timezone {value!r:.80} is not a time zone; give an IANA name such as 'Europe/Berlin', or a tzinfo"
        ) from None


class Clock(NamedTuple):
    """The asker's. `now` is what it reads, and has no zone of its own."""

    zone: Zone
    now: datetime

    @classmethod
    def of(cls, zone: Zone, now: object) -> Self:
        """Without a zone, that of `now` holds, if it has one."""
        moment = datetime.now(UTC) if now is None else as_given(now, "now")
        if moment.utcoffset() is None:
            return cls(zone, moment.replace(tzinfo=None))
        if zone is None and now is not None and not isinstance(now, Real):
            zone = moment.tzinfo
        return cls(zone, _in_zone(moment, zone).replace(tzinfo=None))

    @property
    def today(self) -> date:
        return self.now.date()


def local_timestamp(time: int, kept: int, zone: Zone) -> datetime | None:
    """A stored date, with the offset at which it is shown. `kept` is what the file knows of its zone."""
    moment = from_micros(time)
    if moment is None or kept == AS_WRITTEN:
        return moment
    return _in_zone(moment, zone if kept == INSTANT else _fixed(int(kept)))


def local_times(times: Ints, kept: Ints | int, zone: Zone) -> Ints:
    """The same for many, as the readings of their clocks, held as if those were in UTC."""
    offsets = np.where((times == UNKNOWN_TIME) | (kept == AS_WRITTEN), 0, kept)
    if (instants := offsets == INSTANT).any():
        offsets[instants] = _offsets(times[instants], zone)
    readings: Ints = times + offsets * SECOND
    return readings


def moment_of(time: int, kept: int, zone: Zone) -> int:
    """For ordering only: a time with no zone was most likely read off the asker's own clock."""
    return int(time) - SECOND * _offset(time, zone) if kept == AS_WRITTEN else int(time)


def _offsets(times: Ints, zone: Zone) -> Ints:
    """Looked up once for each day, except on those on which the clocks change."""
    days, numbers = np.unique(times // DAY, return_inverse=True)
    first, last = (np.array([_offset(day * DAY + end, zone) for day in days.tolist()]) for end in (0, DAY - 1))
    offsets: Ints = first[numbers]
    changing = (first != last)[numbers]
    offsets[changing] = [_offset(time, zone) for time in times[changing].tolist()]
    return offsets


def _offset(time: int, zone: Zone) -> int:
    moment = from_micros(time)
    offset = moment and _in_zone(moment, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def _in_zone(moment: datetime, zone: Zone) -> datetime:
    """With a fixed offset: Python compares two times of one zone by their clocks, which go back in autumn."""
    try:
        local = moment.astimezone(zone)
    except (OverflowError, OSError, ValueError):  # on the calendar's first or last day
        return moment
    return local.replace(tzinfo=_fixed(int((local.utcoffset() or timedelta()).total_seconds())))


@lru_cache(maxsize=256)
def _fixed(seconds: int) -> tzinfo:
    return timezone(timedelta(seconds=seconds))
