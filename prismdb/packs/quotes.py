"""A range of a stored message as an item of a pack."""

from collections.abc import Iterator
from dataclasses import replace

from prismdb.ingest.redaction import TOOL_ROLES, credentials_near
from prismdb.model.capsule import SPAN, format_id
from prismdb.model.zones import moment_of
from prismdb.packs.pack import PackItem, Repeats
from prismdb.planner.titles import project_of, title_of
from prismdb.planner.view import View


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


def around_credentials(view: View, quote: PackItem) -> Iterator[PackItem]:
    """A quote of a tool's call or result, in pieces that leave out its credentials. Each piece is still exact."""
    pointer = quote.pointer
    text = view.catalog.content(view.catalog.locate(pointer)) if quote.role in TOOL_ROLES else ""
    if not (found := text and credentials_near(text, pointer.start, pointer.end)):
        yield quote
        return
    bounds = [pointer.start, *(bound for start, end, _ in found for bound in (start, end)), pointer.end]
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        if any(map(str.isalnum, text[start:end])):
            piece = replace(quote, text=text[start:end], pointer=replace(pointer, start=start, end=end))
            yield replace(piece, cut_before=start > 0, cut_after=end < len(text))
