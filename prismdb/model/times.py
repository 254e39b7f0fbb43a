"""Instants, held as whole microseconds since the epoch in UTC."""

from datetime import UTC, date, datetime, timedelta, tzinfo
from numbers import Real
from typing import NamedTuple

from prismdb.model.errors import InputError

Instant = datetime | date | str | int | float

UNKNOWN_TIME = -(2**62)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DAY_MICROS = 86_400_000_000

# A message's zone is its offset in seconds ahead of UTC, or one of these, which no offset can be.
AS_WRITTEN = 100_000  # a date or a clock's reading with no zone, held as if it were UTC
INSTANT = 100_001  # an exact moment, with no word of where


class MessageDate(NamedTuple):
    """`stamped` means that the message had no date of its own, and got the time at which it was stored."""

    time: int
    zone: int
    stamped: bool = False


UNDATED = MessageDate(UNKNOWN_TIME, AS_WRITTEN)


def as_given(value: object, what: str = "timestamp") -> datetime:
    """A datetime, a date, an ISO string or epoch seconds as a datetime, which has a zone only if the value did."""
    try:
        moment = datetime.fromisoformat(value.strip()) if isinstance(value, str) else value
        if isinstance(moment, datetime):
            _in_utc(moment)  # which may lie off the calendar
            return moment
        if isinstance(moment, date):
            return datetime(moment.year, moment.month, moment.day)
        if isinstance(moment, Real) and not isinstance(moment, bool):
            return _EPOCH + timedelta(seconds=float(moment))
    except (ValueError, OverflowError):
        pass
    raise InputError(
        f"{what} {value!r:.80} is not a time; give a datetime, a date, an ISO string "
        "such as '2024-03-15T09:30:00Z', or epoch seconds"
    )


def to_datetime(value: object, what: str = "timestamp") -> datetime:
    """The same in UTC. Naive means UTC."""
    return _in_utc(as_given(value, what))


def _in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC) if moment.utcoffset() is None else moment.astimezone(UTC)


def date_of(value: object) -> MessageDate:
    moment = as_given(value)
    micros, offset = to_micros(_in_utc(moment)), moment.utcoffset()
    if offset is None or moment.tzinfo is None:
        return MessageDate(micros, AS_WRITTEN)
    return MessageDate(micros, INSTANT if not offset and _is_fixed(moment.tzinfo) else int(offset.total_seconds()))


def _is_fixed(zone: tzinfo) -> bool:
    """London in winter has no offset either, but unlike UTC it is where someone is."""
    try:
        return zone.utcoffset(None) is not None
    except (AttributeError, TypeError):  # a caller's own class, which needs a date to say
        return False


def to_micros(moment: datetime) -> int:
    """A clock's reading, which has no zone, is held as if it were UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def has_time_of_day(micros: int | None) -> bool:
    """Unlike an unknown time or a bare date, it tells a message from others with the same words."""
    return micros is not None and micros != UNKNOWN_TIME and micros % _DAY_MICROS != 0


def from_micros(micros: int) -> datetime | None:
    return None if micros == UNKNOWN_TIME else _EPOCH + timedelta(microseconds=int(micros))
