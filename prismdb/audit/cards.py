"""A card for each quoted message: its words with the quotes highlighted, and the signals that chose them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from prismdb.audit.markup import Child, Html, tag
from prismdb.audit.sketch import Sketch, find_quoted
from prismdb.model.capsule import NOTE
from prismdb.packs.pack import EvidencePack, PackItem
from prismdb.packs.rendering import speaker

_SURROUNDING_CHARS = 320
_MOST_SIGNALS = 4


def cards(pack: EvidencePack, sketches: Sequence[Sketch]) -> Iterator[Html]:
    signals: Mapping[int, Mapping[str, float]] = pack.trace.get("signals", {})
    strongest = max((abs(value) for each in signals.values() for value in each.values()), default=0) or 1
    for _, group in groupby(pack.items, lambda item: item.id if item.kind == NOTE else item.pointer.with_range(0, 0)):
        items = list(group)
        sketch, (row, text) = find_quoted(sketches, items[0].pointer)
        words = _highlighted(items[0]) if items[0].kind == NOTE else _in_place(items, sketch, row, text)
        reasons = (_reasons(item, signals.get(item.mark, {}), strongest) for item in items)
        pointers = (tag("code.pointer", str(item.pointer)) for item in items)
        source = tag("div.source", _byline(items[0]), tag("p.words", words, dir="auto"), pointers)
        yield tag("article.card", source, tag("aside", reasons))


def when(item: PackItem) -> str:
    return f"{item.timestamp.date()} {item.timestamp:%H:%M}".removesuffix(" 00:00") if item.timestamp else "undated"


def _byline(item: PackItem) -> Html:
    facts = (when(item), item.pointer.source, item.pointer.place, item.repeats and f"said {item.repeats.times:,} times")
    return tag("header", tag("bdi.speaker", speaker(item)), (tag("bdi", fact) for fact in facts if fact))


def _highlighted(item: PackItem) -> Html:
    return tag("span", tag("span.pin", str(item.mark)), tag("mark", item.text), id=f"quote-{item.mark}")


def _in_place(items: Sequence[PackItem], sketch: Sketch, row: int, text: str) -> Iterator[Child]:
    shown = 0
    for index, item in enumerate(items):
        start, end = item.pointer.start, item.pointer.end
        low, high = sketch.readable_around(row, start, end)
        low = min(max(low, shown, _word_edge(text, start - _SURROUNDING_CHARS)), start)
        following = items[index + 1].pointer.start if index + 1 < len(items) else len(text)
        high = max(min(high, following, _word_edge(text, end + _SURROUNDING_CHARS)), end)
        yield from (_gap(low - shown), text[low:start], _highlighted(item), text[end:high])
        shown = high
    yield _gap(len(text) - shown)


def _word_edge(text: str, offset: int) -> int:
    """The start of the next word, if one is near."""
    return offset if offset <= 0 else text.find(" ", offset, offset + 30) + 1 or offset


def _gap(chars: int) -> Html | None:
    return tag("span.gap", f"⋯ {chars:,} characters") if chars > 0 else None


def _reasons(item: PackItem, signals: Mapping[str, float], strongest: float) -> Html:
    ranked = sorted(signals.items(), key=lambda signal: -abs(signal[1]))
    rows = (
        tag(
            "div.signal" if value > 0 else "div.signal.against",
            tag("span", name.replace("_", " ")),
            tag("div.meter", tag("div", style=f"width:{abs(value) / strongest:.0%}")),
            tag("span.figure", f"{value:+.2f}"),
        )
        for name, value in ranked[:_MOST_SIGNALS]
    )
    others = [value for _, value in ranked[_MOST_SIGNALS:]]
    rest = tag("div.signal", tag("span", f"{len(others)} more"), tag("div"), tag("span.figure", f"{sum(others):+.2f}"))
    heading = tag("div.score", tag("span.pin", str(item.mark)), "score", tag("span.figure", f"{item.score:.2f}"))
    return tag("div.reasons", heading, rows, rest if others else None)
