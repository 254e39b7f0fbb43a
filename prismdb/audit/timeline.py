"""The history as a row of bars, with a pin on each stretch that is quoted."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from prismdb.audit.backdrop import History
from prismdb.audit.markup import Html, tag
from prismdb.model.times import from_micros

_MOST_BARS = 48
_MOST_PINS = 4  # on one bar
_TICKS = 5


def timeline(history: History, quoted: Mapping[int, int]) -> Html:
    """`quoted` gives the message row of each mark."""
    count = len(history.rows)
    bars = min(count, _MOST_BARS)
    bar_of = np.arange(count) * bars // count
    chars = np.bincount(bar_of, history.chars)
    firsts = np.searchsorted(bar_of, np.arange(bars + 1))
    pins: dict[int, list[int]] = defaultdict(list)
    for mark, row in quoted.items():
        for bar in bar_of[history.rows == row].tolist():
            pins[bar].append(mark)

    columns = (
        tag(
            "div.column.quoted" if bar in pins else "div.column",
            _pins(pins.get(bar, [])),
            tag("div.bar", style=f"height:{4 + 44 * chars[bar] / chars.max():.0f}px"),
            title=" to ".join(dict.fromkeys(_label(history, at) for at in (firsts[bar], firsts[bar + 1] - 1))),
        )
        for bar in range(bars)
    )
    ticks = [_label(history, at) for at in np.linspace(0, count - 1, min(_TICKS, count)).round().astype(int)]
    labels = (tag("span", None if index and tick == ticks[index - 1] else tick) for index, tick in enumerate(ticks))
    return tag("div.timeline", tag("div.columns", columns), tag("div.ticks", labels))


def _pins(marks: list[int]) -> list[Html]:
    shown = marks if len(marks) <= _MOST_PINS else marks[: _MOST_PINS - 1]
    pins = [tag("a.pin", str(mark), href=f"#quote-{mark}") for mark in shown]
    if rest := marks[len(shown) :]:
        pins.append(tag("a.pin.more", f"+{len(rest)}", href=f"#quote-{rest[0]}", title=", ".join(map(str, rest))))
    return pins[::-1]


def _label(history: History, index: int) -> str:
    when = from_micros(history.times[index])
    if when is None:
        return f"message {index + 1:,}"
    first = from_micros(history.times[0])
    clock = f" {when:%H:%M}" if first and (from_micros(history.times[-1]) or first).date() == first.date() else ""
    return f"{when.date()}{clock}"
