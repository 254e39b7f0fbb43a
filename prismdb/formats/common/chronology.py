"""Conversations that a file gives newest first, in the order of time. Any other is passed on as it comes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

from prismdb.formats.common.timestamps import numeric_date, read_time, settle_date_order
from prismdb.model.errors import InputError
from prismdb.model.message import SYSTEM, TOOL_CALL, TOOL_RESULT, USER, Found, Message
from prismdb.model.times import to_datetime

T = TypeVar("T")

_USUAL_ORDER = "dmy"  # what a file without a telling date settles on


class Stamp(NamedTuple):
    """A record's conversation, its time as the file spells it, and its place."""

    source: str
    time: object
    where: str


@dataclass(slots=True)
class _Trend:
    """How the times of one conversation run in the file."""

    records: int = 0
    first: datetime | None = None
    last: datetime | None = None
    falls: int = 0  # less the rises

    def add(self, time: datetime) -> None:
        self.falls += (time < self.last) - (time > self.last) if self.last else 0
        self.first, self.last = self.first or time, time

    def is_backward(self, *, others_are: bool) -> bool:
        """A slip of the clock on the way does not make it so. Where all times are equal, it runs as the others do."""
        if self.first is None or self.last is None:
            return False
        return self.falls > 0 or self.first > self.last or (others_are and self.first == self.last and not self.falls)


class Chronology:
    """Looks through a file's times before it is read. `stamps` starts a new pass at each call."""

    def __init__(self, stamps: Callable[[], Iterator[Stamp]], date_order: str | None) -> None:
        trends, numeric_dates = _survey(stamps(), date_order or _USUAL_ORDER)
        self.date_order = settle_date_order(numeric_dates, date_order)
        if self.date_order != (date_order or _USUAL_ORDER):
            trends, _ = _survey(stamps(), self.date_order)
        others_are = sum(each.falls for each in trends.values()) > 0
        self._backward = {source: each for source, each in trends.items() if each.is_backward(others_are=others_are)}
        self._held = defaultdict[str, list[list[Found]]](list)

    def due(self, source: str, record: Iterable[Found]) -> Iterable[Found]:
        """What can be stored, given the record of each stamp in turn. A backward conversation waits for its last."""
        if (trend := self._backward.get(source)) is None:
            return record
        self._held[source].append(list(record))
        return _in_order(self._held.pop(source), trend) if len(self._held[source]) == trend.records else ()


def _survey(stamps: Iterable[Stamp], date_order: str) -> tuple[dict[str, _Trend], list[tuple[object, str]]]:
    """The trend of each conversation, and one time with its place for each day that is written in numbers."""
    trends = defaultdict[str, _Trend](_Trend)
    examples: dict[str, tuple[object, str]] = {}
    for source, spelled, where in stamps:
        trends[source].records += 1
        if date := numeric_date(spelled):
            examples.setdefault(date[0], (spelled, where))
        with suppress(InputError):  # reported when it is read
            if time := read_time(spelled, date_order):
                trends[source].add(to_datetime(time))
    return trends, list(examples.values())


class _Turn(NamedTuple):
    """The messages of one record, which stay together."""

    source: str
    messages: list[Message]

    @property
    def head(self) -> Message:
        return self.messages[0]


def _in_order(records: list[list[Found]], trend: _Trend) -> Iterator[Found]:
    turns = []
    for record in records:
        yield from (each for each in record if not isinstance(each, tuple))
        if said := [each for each in record if isinstance(each, tuple)]:
            turns.append(_Turn(said[0][0], [message for _, message in said]))
    prompts = [turn for turn in turns if turn.head.role == SYSTEM and not turn.head.timestamp]
    turns = [turn for turn in turns if turn.head.role != SYSTEM or turn.head.timestamp]
    # Some files turn only the days or the exchanges round, and keep the order within them.
    is_mirrored = trend.falls >= 0 and not _is_by_exchange(turns)
    ordered = _by_id(turns) or by_time(turns[::-1] if is_mirrored else turns, lambda turn: turn.head.timestamp)
    for turn in (*prompts, *_calls_first(ordered)):
        yield from ((turn.source, message) for message in turn.messages)


def _is_by_exchange(turns: list[_Turn]) -> bool:
    """Whether each time is that of a question and then its answer."""
    runs = [[turn.head.role for turn in run] for _, run in groupby(turns, lambda turn: turn.head.timestamp)]
    return all(run[0] == USER for run in runs) and all(run[-1] != USER for run in runs[1:] or runs)


def _by_id(turns: list[_Turn]) -> list[_Turn] | None:
    """Serial numbers that agree with the times also settle those that are equal."""
    ids = [turn.head.id or "" for turn in turns]
    if not all(map(str.isdecimal, ids)) or len(set(ids)) < len(ids):
        return None
    ordered = sorted(turns, key=lambda turn: (len(turn.head.id or ""), turn.head.id))
    times = [to_datetime(turn.head.timestamp) for turn in ordered if turn.head.timestamp]
    return ordered if len(set(times)) > 1 and all(one <= other for one, other in pairwise(times)) else None


def by_time(items: Iterable[T], time_of: Callable[[T], datetime | None]) -> list[T]:
    """One without a time stays behind the one before it."""
    time, timed = to_datetime(datetime.min), []
    for item in items:
        time = to_datetime(time_of(item) or time)
        timed.append((time, item))
    return [item for _, item in sorted(timed, key=lambda each: each[0])]


def _calls_first(turns: list[_Turn]) -> Iterator[_Turn]:
    """A result waits for its call, whatever their clocks say."""
    to_come = {call for turn in turns for call in _call_ids(turn, TOOL_CALL)}
    waiting = defaultdict[str, list[_Turn]](list)
    for turn in turns:
        calls = _call_ids(turn, TOOL_CALL)
        if not calls and (awaited := to_come.intersection(_call_ids(turn, TOOL_RESULT))):
            waiting[min(awaited)].append(turn)
            continue
        to_come.difference_update(calls)
        yield turn
        yield from (result for call in calls for result in waiting.pop(call, ()))


def _call_ids(turn: _Turn, role: str) -> list[str]:
    return [each.call_id for each in turn.messages if each.role == role and each.call_id]
