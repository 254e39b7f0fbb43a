"""A card for each quoted message: its words with the quotes highlighted, and the signals that chose them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from prismdb.audit.backdrop import Backdrop, find_quoted
from prismdb.audit.markup import Child, Html, tag
from prismdb.ingest.redaction import TOOL_ROLES, masked
from prismdb.model.capsule import NOTE
from prismdb.packs.pack import EvidencePack, Link, PackItem
from prismdb.packs.rendering import CUT, speaker
from prismdb.recall.ranker import OTHERS

_SURROUNDING_CHARS = 320
_MOST_SIGNALS = 4


def cards(pack: EvidencePack, backdrops: Sequence[Backdrop], link: Link | None) -> Iterator[Html]:
    signals: Mapping[int, Mapping[str, float]] = pack.trace.get("signals", {})
    strongest = max((abs(each[name]) for each in signals.values() for name in each if name != OTHERS), default=0) or 1
    for _, group in groupby(pack.items, lambda item: item.id if item.kind == NOTE else item.pointer.with_range(0, 0)):
        items = list(group)
        words = _alone(items) if items[0].kind == NOTE or not backdrops else _in_place(items, backdrops)
        reasons = (_reasons(item, signals.get(item.mark, {}), strongest) for item in items)
        pointers = (_pointer(item, link) for item in items)
        source = tag("div.source", _byline(items[0]), tag("p.words", words, dir="auto"), pointers)
        yield tag("article.card", source, tag("aside", reasons))


def when(item: PackItem) -> str:
    return f"{item.timestamp.date()} {item.timestamp:%H:%M}".removesuffix(" 00:00") if item.timestamp else "undated"


def _byline(item: PackItem) -> Html:
    repeats = item.repeats and ("said {:,} times" if item.repeats.exact else "one of {:,} or more alike").format(
        item.repeats.times
    )
    facts = (when(item), item.project, item.pointer.source, item.title, item.pointer.place, repeats)
    return tag("header", tag("bdi.speaker", speaker(item)), (tag("bdi", fact) for fact in facts if fact))


def _pointer(item: PackItem, link: Link | None) -> Html:
    if link is None:
        return tag("code.pointer", str(item.pointer))
    return tag("p.cited", tag("a", f"Show quote {item.mark} in its source", href=link(item.pointer)))


def _highlighted(item: PackItem) -> Html:
    return tag("span", tag("span.pin", str(item.mark)), tag("mark", item.text), id=f"quote-{item.mark}")


def _alone(items: Sequence[PackItem]) -> Iterator[Child]:
    for item in items:
        yield from (CUT * item.cut_before, _highlighted(item), CUT * item.cut_after)


def _in_place(items: Sequence[PackItem], backdrops: Sequence[Backdrop]) -> Iterator[Child]:
    backdrop, (row, text) = find_quoted(backdrops, items[0].pointer)
    shown = 0
    for index, item in enumerate(items):
        start, end = item.pointer.start, item.pointer.end
        low, high = backdrop.readable_around(row, start, end)
        low = min(max(low, shown, _word_edge(text, start - _SURROUNDING_CHARS)), start)
        following = items[index + 1].pointer.start if index + 1 < len(items) else len(text)
        high = max(min(high, following, _word_edge(text, end + _SURROUNDING_CHARS)), end)
        before, after = (
            masked(text, *side) if item.role in TOOL_ROLES else text[slice(*side)]
            for side in ((low, start), (end, high))
        )
        yield from (_gap(low - shown), before, _highlighted(item), after)
        shown = high
    yield _gap(len(text) - shown)


def _word_edge(text: str, offset: int) -> int:
    """The start of the next word, if one is near."""
    return offset if offset <= 0 else text.find(" ", offset, offset + 30) + 1 or offset


def _gap(chars: int) -> Html | None:
    return tag("span.gap", f"⋯ {chars:,} characters") if chars > 0 else None


def _reasons(item: PackItem, signals: Mapping[str, float], strongest: float) -> Html:
    ranked = sorted((each for each in signals.items() if each[0] != OTHERS), key=lambda signal: -abs(signal[1]))
    rows = (
        tag(
            "div.signal" if value > 0 else "div.signal.against",
            tag("span", name.replace("_", " ")),
            tag("div.meter", tag("div", style=f"width:{abs(value) / strongest:.0%}")),
            tag("span.figure", f"{value:+.2f}"),
        )
        for name, value in ranked[:_MOST_SIGNALS]
    )
    others = item.score - sum(value for _, value in ranked[:_MOST_SIGNALS])
    rest = tag("div.signal", tag("span", "all else"), tag("div"), tag("span.figure", f"{others:+.2f}"))
    heading = tag("div.score", tag("span.pin", str(item.mark)), "log odds", tag("span.figure", f"{item.score:.2f}"))
    return tag("div.reasons", heading, rows, rest)
