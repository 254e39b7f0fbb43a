"""What a condition means for one value, in SQL's three-valued logic: None is unknown."""

import operator
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, assert_never

from prismdb.model.query import Comparison, Condition, Contains, In, IsNull, Like, Operator

OPERATORS: dict[Operator, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# Metadata mixes types. Values of different families are unequal, and sort in this order.
BOOLEAN, NUMBER, TEXT, TIME, OTHER = range(5)
_FAMILIES: dict[type, int] = {bool: BOOLEAN, int: NUMBER, float: NUMBER, str: TEXT, datetime: TIME}

Key = tuple[int, Any]


def key(value: object) -> Key:
    """Hashable and sortable, and equal only for equal values: TRUE is not 1."""
    family = _FAMILIES.get(type(value), OTHER)
    return family, repr(value) if family == OTHER else value


def compare(left: object, sign: Operator, right: object) -> bool | None:
    if left is None or right is None:
        return None
    left_key, right_key = key(left), key(right)
    if sign not in ("=", "!=") and (left_key[0] != right_key[0] or left_key[0] == OTHER):
        return None
    return bool(OPERATORS[sign](left_key, right_key))


def truth_function(condition: Condition) -> Callable[[Any], bool | None]:
    """The condition as a function of its column's value."""
    match condition:
        case Comparison(_, sign, other):
            return lambda value: compare(value, sign, other)
        case In(_, ()):
            return lambda value: False
        case In(_, values):
            keys, otherwise = set(map(key, values)), None if None in values else False
            return lambda value: None if value is None else key(value) in keys or otherwise
        case Contains(_, item):
            return lambda value: key(item) in map(key, value) if isinstance(value, list) and item is not None else None
        case Like():
            matches = like_expression(condition).fullmatch
            return lambda value: matches(value) is not None if isinstance(value, str) else None
        case IsNull():
            return lambda value: value is None
    assert_never(condition)


def like_expression(like: Like) -> re.Pattern[str]:
    """Each piece between two % is fixed at its first occurrence, so matching never backtracks into an earlier one."""
    pieces: list[list[str]] = [[]]
    chars = iter(like.pattern)
    for char in chars:
        if char == like.escape:
            pieces[-1].append(re.escape(next(chars, char)))
        elif char == "%":
            pieces.append([])
        else:
            pieces[-1].append("." if char == "_" else re.escape(char))
    first, *rest = map("".join, pieces)
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1] if piece)
    last = f".*{rest[-1]}" if rest else ""
    return re.compile(first + middle + last, re.DOTALL | (re.IGNORECASE if like.ignore_case else 0))
