"""The values of one column, in the forms that a scope holds them, each tested without a Python loop where it can be."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prismdb.model.capsule import format_id, parse_id
from prismdb.model.columns import Ints, Labels, Mask, Objects
from prismdb.model.errors import InputError
from prismdb.model.query import Comparison, Condition, In, IsNull, Value
from prismdb.model.times import UNKNOWN_TIME, from_micros, to_micros
from prismdb.model.zones import Zone, local_times
from prismdb.query.truth import OPERATORS, key, truth_function

NULL_RANK = -1


def listed_values(condition: Condition) -> tuple[Value, ...] | None:
    """The values that `=` or IN asks for."""
    match condition:
        case In(_, values):
            return values
        case Comparison(_, "=", value):
            return (value,)  # type: ignore[return-value]  # two columns are compared row by row, never here
    return None


class Values(ABC):
    @abstractmethod
    def take(self, rows: Ints) -> list[Any]:
        """Plain values, with None for NULL."""

    def where(self, condition: Condition, truth: bool) -> Mask | None:
        """The rows for which the condition has that truth, or None if each row must be tried in turn.

        The condition holds at least one value, if it takes any, and no NULL.
        """
        return None

    def ranks(self, rows: Ints) -> Ints:
        """Numbers that sort and repeat as the values do, with NULL_RANK for NULL."""
        values = self.take(rows)
        distinct = sorted({key(value) for value in values if value is not None})
        rank_of = {value_key: rank for rank, value_key in enumerate(distinct)}
        return np.array([NULL_RANK if value is None else rank_of[key(value)] for value in values], np.int64)


@dataclass(slots=True)
class Computed(Values):
    value_of: Callable[[int], Any]

    def take(self, rows: Ints) -> list[Any]:
        return list(map(self.value_of, rows.tolist()))


@dataclass(slots=True)
class Listed(Values):
    """Few enough for a condition to be tried on all of them, whichever rows are still in question."""

    values: Sequence[Any] | Objects

    def take(self, rows: Ints) -> list[Any]:
        return [self.values[row] for row in rows.tolist()]

    def where(self, condition: Condition, truth: bool) -> Mask:
        test = truth_function(condition)
        return np.array([test(value) is truth for value in self.values], bool)

    def ranks(self, rows: Ints) -> Ints:
        used, at = np.unique(rows, return_inverse=True)
        return Values.ranks(self, used)[at]


@dataclass(slots=True)
class Through(Values):
    """Row `n` has the value of another table's row `index[n]`."""

    inner: Values
    index: Ints

    def take(self, rows: Ints) -> list[Any]:
        return self.inner.take(self.index[rows])

    def where(self, condition: Condition, truth: bool) -> Mask | None:
        passing = self.inner.where(condition, truth)
        return None if passing is None else passing.take(self.index)

    def ranks(self, rows: Ints) -> Ints:
        return self.inner.ranks(self.index[rows])


@dataclass(slots=True)
class Strings(Values):
    """Mostly distinct, and never NULL."""

    array: Objects

    def take(self, rows: Ints) -> list[Any]:
        return list(self.array[rows])

    def where(self, condition: Condition, truth: bool) -> Mask | None:
        if not isinstance(condition, Comparison):
            return None
        passing: Mask = OPERATORS[condition.operator](self.array, np.array(condition.other, object))
        return passing if truth else ~passing


@dataclass(slots=True)
class Numbers(Values):
    array: NDArray[Any]

    def take(self, rows: Ints) -> list[Any]:
        return list(self.array[rows].tolist())

    def where(self, condition: Condition, truth: bool) -> Mask | None:
        match condition:
            case Comparison(_, sign, value):
                passing: Mask = OPERATORS[sign](self.array, value)
            case In(_, values):
                passing = np.isin(self.array, np.array(values, float))
            case _:
                return None
        return passing if truth else ~passing

    def ranks(self, rows: Ints) -> Ints:
        return np.unique(self.array[rows], return_inverse=True)[1]


@dataclass(slots=True)
class Times(Values):
    """`kept` is what the file knows of each one's zone, and `zone` is the asker's."""

    micros: Ints
    kept: Ints
    zone: Zone

    def take(self, rows: Ints) -> list[Any]:
        return list(map(from_micros, self.micros[rows].tolist()))

    def where(self, condition: Condition, truth: bool) -> Mask | None:
        known: Mask = self.micros != UNKNOWN_TIME
        match condition:
            case IsNull():
                return known ^ truth
            case Comparison(_, sign, datetime() as moment):
                passing: Mask = OPERATORS[sign](self._read(local=moment.tzinfo is None), to_micros(moment))
            case In(_, values):
                moments = [value for value in values if isinstance(value, datetime)]
                passing = np.isin(self.micros, [to_micros(moment) for moment in moments if moment.tzinfo])
                if days := [to_micros(moment) for moment in moments if not moment.tzinfo]:
                    passing |= np.isin(self._read(local=True), days)
            case _:
                return None
        return known & (passing if truth else ~passing)

    def _read(self, local: bool) -> Ints:
        return local_times(self.micros, self.kept, self.zone) if local else self.micros

    def ranks(self, rows: Ints) -> Ints:
        micros = self.micros[rows]
        return np.where(micros == UNKNOWN_TIME, NULL_RANK, np.unique(micros, return_inverse=True)[1])


@dataclass(slots=True)
class Ids(Values):
    keys: Ints

    def take(self, rows: Ints) -> list[Any]:
        return list(map(format_id, self.keys[rows].tolist()))

    def where(self, condition: Condition, truth: bool) -> Mask | None:
        values = listed_values(condition)
        return None if values is None else np.isin(self.keys, keys_of(values), invert=not truth)

    def ranks(self, rows: Ints) -> Ints:
        return np.unique(self.keys[rows], return_inverse=True)[1]


def keys_of(values: Sequence[Value]) -> Ints:
    """What is not an id equals no id."""
    keys = []
    for value in values:
        with suppress(InputError):
            keys.append(parse_id(value))
    return np.array(keys, np.int64)


@dataclass(slots=True)
class Coded(Values):
    """Values that repeat, held as codes. A condition is tried once for each distinct value."""

    values: Sequence[Any] | Objects
    codes: Ints
    code_of: Callable[[Any], int]  # -1 for a value that no row has

    @classmethod
    def of(cls, labels: Labels) -> "Coded":
        return cls(labels.values, labels.codes, labels.code)

    def take(self, rows: Ints) -> list[Any]:
        return [self.values[code] for code in self.codes[rows].tolist()]

    def where(self, condition: Condition, truth: bool) -> Mask:
        wanted = (None,) if isinstance(condition, IsNull) else listed_values(condition)
        if wanted is None:
            return Listed(self.values).where(condition, truth).take(self.codes)
        if truth and len(wanted) == 1:
            passing: Mask = self.codes == self.code_of(wanted[0])
            return passing
        by_code = np.full(len(self.values) + 1, not truth)  # the spare entry takes the code -1
        by_code[[self.code_of(value) for value in wanted]] = truth
        by_code[self.code_of(None)] = False
        return by_code.take(self.codes)

    def ranks(self, rows: Ints) -> Ints:
        return Listed(self.values).ranks(self.codes[rows])


def stacked(*columns: Coded) -> Coded:
    """The rows of each column, one after another."""
    labels = Labels()
    codes = [np.array(labels.encode(column.values), np.int64)[column.codes] for column in columns]
    return Coded(labels.values, np.concatenate(codes), labels.code)
