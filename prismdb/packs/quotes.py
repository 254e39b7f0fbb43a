"""A range of a stored message as an item of a pack."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from prismdb.ingest.redaction import TOOL_ROLES, credentials_near
from prismdb.model.capsule import SPAN, format_id
from prismdb.model.zones import moment_of
from prismdb.packs.pack import PackItem, Repeats
from prismdb.planner.titles import project_of, title_of
from prismdb.planner.view import View
from prismdb.text.sentences import Range


def quote_of(
    view: View, span: int, start: int, end: int, score: float, repeats: Repeats | None = None, whole: bool = False
) -> PackItem:
    """A quote that is `whole` stands by itself, and is not marked as cut from its message."""
    messages, message = view.catalog.messages, int(view.catalog.passages.message[span])
    text, pointer = view.quote(message, start, end)
    return PackItem(
        format_id(int(view.catalog.passages.id[span])),
        SPAN,
        text,
        pointer,
        messages.role[message],
        messages.name[message],
        view.timestamp(message),
        score,
        position=int(messages.position[message]),
        cut_before=start > 0 and not whole,
        cut_after=end < len(view.catalog.content(message)) and not whole,
        repeats=repeats,
        title=title_of(view, int(messages.source[message])),
        project=project_of(view, int(messages.source[message])),
        _moment=moment_of(messages.time[message], messages.zone[message], view.zone),
    )


def around_credentials(view: View, quote: PackItem) -> list[PackItem]:
    """A quote of a tool's call or result, in pieces that leave out its credentials."""
    if quote.role not in TOOL_ROLES:
        return [quote]
    text, pointer = view.catalog.content(view.catalog.locate(quote.pointer)), quote.pointer
    return around(quote, text, [(start, end) for start, end, _ in credentials_near(text, pointer.start, pointer.end)])


def around(quote: PackItem, text: str, gaps: Iterable[Range]) -> list[PackItem]:
    """The quote in pieces that leave out some ranges of its message's text. Each piece is still exact."""
    pointer = quote.pointer
    if not (gaps := [(start, end) for start, end in gaps if start < pointer.end and pointer.start < end]):
        return [quote]
    return [
        replace(
            quote,
            text=text[start:end],
            pointer=replace(pointer, start=start, end=end),
            cut_before=start > 0,
            cut_after=end < len(text),
        )
        for start, end in words_between(text, pointer.start, pointer.end, gaps)
    ]


def words_between(text: str, start: int, end: int, gaps: Iterable[Range]) -> Iterator[Range]:
    """The parts of a range that lie outside the gaps, and have a letter or a digit."""
    for low, high in (*sorted(gaps), (end, end)):
        if any(map(str.isalnum, text[start : min(low, end)])):
            yield start, min(low, end)
        start = max(start, high)
