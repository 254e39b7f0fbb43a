"""Literals and parameters as typed values. A parameter is bound here, after parsing, so it is never read as syntax."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from prismdb.model import limits
from prismdb.model.errors import InputError, QueryError
from prismdb.model.query import Value
from prismdb.model.times import to_datetime
from prismdb.query.mistakes import Mistake
from prismdb.query.schema import Type

if TYPE_CHECKING:
    from lark import ParseTree, Token

Parameters = Mapping[str, Any] | Sequence[Any] | None

_CONSTANTS = {"TRUE": True, "FALSE": False, "NULL": None}
_LARGEST_WHOLE = 2**64
_OUT_OF_RANGE = "this number is out of range; give a finite one, of at most 64 bits"


def instant(value: object, what: str, local_days: bool) -> datetime:
    """With `local_days`, a date without a time is midnight by each message's own clock, and so has no zone."""
    # Taken as epoch seconds, 2024 and 20240315 would both fall in 1970.
    if isinstance(value, int) and (1900 <= value < 2100 or 1900_00_00 <= value < 2100_00_00):
        raise InputError(f"{what} {value} looks like a year or a date; write it as a string such as '2024-03-15'")
    moment = to_datetime(value, what)
    return moment.replace(tzinfo=None) if local_days and _is_day(value) else moment


def upper_bound(value: object, what: str, local_days: bool) -> datetime:
    """The last instant that `until` or `as of` lets in: a date without a time means all of that day."""
    moment = instant(value, what, local_days)
    return datetime.combine(moment, time.max, moment.tzinfo) if _is_day(value) else moment


def _is_day(value: object) -> bool:
    try:
        day = date.fromisoformat(value.strip()) if isinstance(value, str) else value
    except ValueError:
        return False
    return isinstance(day, date) and not isinstance(day, datetime)


def unquoted(text: str) -> str:
    quote = text[0]
    return text[1:-1].replace(quote * 2, quote) if quote in "'\"" else str(text)


@contextmanager
def blamed_on(token: Token) -> Iterator[None]:
    """Give a position to the errors of checks that know none."""
    try:
        yield
    except InputError as error:
        raise Mistake(token.start_pos, str(error)) from None


def typed(value: object, wanted: Type | None, what: str, local_days: bool) -> Value:
    """A value that a column of the type can be compared with. With no type, any single value."""
    if value is None:
        return None
    if wanted is Type.TIME or (wanted is None and isinstance(value, date)):
        return instant(value, "the value", local_days and wanted is Type.TIME)
    if wanted is Type.DAY:
        if not _is_day(value):
            raise InputError(f"{value!r:.60} is not a day; write one as '2024-03-15'")
        return date.fromisoformat(str(value).strip()).isoformat()
    if isinstance(value, str) and wanted not in (Type.NUMBER, Type.TRUTH):
        return limits.checked_text("the value", value, limits.QUESTION_CHARS)
    if isinstance(value, bool | np.bool_):
        if wanted in (Type.TRUTH, Type.META, None):
            return bool(value)
    elif isinstance(value, Real):
        number = _number(value)
        if wanted not in (Type.TEXT, Type.TRUTH):
            return number
    advice = {
        Type.TEXT: "give a string, in single quotes",
        Type.NUMBER: "give a number, without quotes",
        Type.TRUTH: "give one of those, without quotes",
    }.get(wanted or Type.META, "give a string, a number, TRUE or FALSE")
    raise InputError(f"{what} is {wanted or 'a value'} and cannot be compared with {value!r:.60}; {advice}")


def _number(value: Real) -> int | float:
    if isinstance(value, Integral):
        if abs(int(value)) <= _LARGEST_WHOLE:
            return int(value)
    elif math.isfinite(value):
        return float(value)
    raise InputError(_OUT_OF_RANGE)


class Values:
    """Reads the value tokens of one syntax tree."""

    def __init__(self, tree: ParseTree, parameters: Parameters, local_days: bool) -> None:
        self.local_days = local_days
        if isinstance(parameters, str | bytes) or not isinstance(parameters, Mapping | Sequence | None):
            raise QueryError(f"params must be a mapping for :name or a list for ?, not {type(parameters).__name__}")
        marks = list(tree.scan_values(lambda token: token == "?"))
        listed = parameters if isinstance(parameters, Sequence) else ()
        if len(marks) != len(listed):
            offset = marks[min(len(listed), len(marks) - 1)].start_pos if marks else 0
            problem = f"{len(marks)} ? and {len(listed)} listed parameters; pass a list with one value for each ?"
            raise Mistake(offset, problem)
        self._by_offset = {mark.start_pos: value for mark, value in zip(marks, listed, strict=True)}
        self._by_name = parameters if isinstance(parameters, Mapping) else {}

    def raw(self, token: Token) -> Any:
        if token.type == "NUMBER":
            digits = token.lstrip("+-")
            return int(token) if digits.isdigit() and len(digits) <= len(str(_LARGEST_WHOLE)) else float(token)
        if token.type != "PARAMETER":
            return _CONSTANTS[token.type] if token.type in _CONSTANTS else unquoted(token)
        if token != "?" and token[1:] not in self._by_name:
            raise Mistake(token.start_pos, f"no value for {token:.60}; pass one in params, under {token[1:]!r:.60}")
        value = self._by_offset[token.start_pos] if token == "?" else self._by_name[token[1:]]
        if isinstance(value, int) and abs(value) > _LARGEST_WHOLE:  # Python will not even print the largest
            raise Mistake(token.start_pos, _OUT_OF_RANGE)
        return value

    def typed(self, token: Token, wanted: Type | None, what: str) -> Value:
        with blamed_on(token):
            return typed(self.raw(token), wanted, what, self.local_days)

    def several(self, token: Token, wanted: Type | None, what: str) -> list[Value]:
        """A parameter that holds a list stands for all of its values."""
        raw = self.raw(token)
        with blamed_on(token):
            values = raw if isinstance(raw, list | tuple | set | frozenset) else [raw]
            if len(values) > limits.RESULTS:
                raise InputError(f"this list has {len(values):,} values and the limit is {limits.RESULTS:,}; split it")
            return [typed(value, wanted, what, self.local_days) for value in values]

    def text(self, token: Token, what: str, most: int = limits.QUESTION_CHARS) -> str:
        with blamed_on(token):
            return limits.checked_text(what, self.raw(token), most)

    def count(self, token: Token, what: str, least: int, most: int) -> int:
        number = self.typed(token, None, what)
        if isinstance(number, bool) or not isinstance(number, int) or not least <= number <= most:
            raise Mistake(token.start_pos, f"{what} takes a whole number from {least} to {most:,}, not {number!r:.60}")
        return number
