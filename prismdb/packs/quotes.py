"""A range of a stored message as an item of a pack."""

from prismdb.model.capsule import SPAN, format_id
from prismdb.model.zones import moment_of
from prismdb.packs.pack import PackItem, Repeats
from prismdb.planner.titles import title_of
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
        _moment=moment_of(messages.time[message], messages.zone[message], view.zone),
    )
