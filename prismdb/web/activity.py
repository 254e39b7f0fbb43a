"""How many messages there are over time, in stretches of equal length."""

import math
from collections import Counter
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

_MOST_STRETCHES = 48


class Stretch(NamedTuple):
    first: date
    last: date
    messages: int


def stretches(messages_by_day: Mapping[str, int]) -> list[Stretch]:
    by_number = {date.fromisoformat(day).toordinal(): count for day, count in messages_by_day.items()}
    if not by_number:
        return []
    first, last = min(by_number), max(by_number)
    days = math.ceil((last - first + 1) / _MOST_STRETCHES)
    totals: Counter[int] = Counter()
    for number, count in by_number.items():
        totals[number - (number - first) % days] += count
    return [
        Stretch(date.fromordinal(start), date.fromordinal(min(start + days - 1, last)), totals[start])
        for start in range(first, last + 1, days)
    ]
