"""Exchanges: a message with its reply, in pieces of about 1,000 tokens that overlap by a span."""

from prismdb.ingest.reading import MessageRow, Reading
from prismdb.model.capsule import EXCHANGE
from prismdb.model.message import ASSISTANT, TOOL_RESULT, USER
from prismdb.model.tables import Part

EXCHANGE_CHARS = 4_000


def exchange_parts(reading: Reading, message: MessageRow) -> list[Part]:
    """The parts that a message adds. A reply's first piece joins the last piece of its prompt.

    Pieces are numbered from that joint, so that a revision of either message keeps the pair together.
    """
    prompt, parts = _prompt_of(reading, message), []
    used = len(prompt.text) - prompt.start(_pieces(prompt, 0)[-1][0]) if prompt and prompt.spans else 0
    pieces = _pieces(message, used)
    for number, (first, last) in enumerate(pieces, 0 if prompt else 1 - len(pieces)):
        named_for = prompt if prompt and not number else message
        capsule = reading.source_capsule(message, EXCHANGE, named_for.id, number)
        parts.append(Part(capsule, EXCHANGE, message.row, message.start(first), message.end(last), first, last))
    return parts


def _prompt_of(reading: Reading, message: MessageRow) -> MessageRow | None:
    """The message that this one answers. A reply is never a prompt too, so exchanges are pairs."""
    previous = reading.predecessor(message) if _replies(reading, message) else None
    return previous if previous and not _replies(reading, previous) else None


def _replies(reading: Reading, message: MessageRow) -> bool:
    if message.role != USER or message.previous < 0:
        return message.role in (ASSISTANT, TOOL_RESULT)
    previous = reading.message(message.previous)
    return previous.role == USER and previous.name != message.name and bool(message.position % 2)


def _pieces(message: MessageRow, used: int) -> list[tuple[int, int]]:
    """The first and last span of each piece, when the first piece already holds `used` characters."""
    pieces, spans, first = [], message.spans, message.spans.start
    for span in spans[1:] if used + len(message.text) > EXCHANGE_CHARS else ():
        if used + message.end(span) - message.start(first) > EXCHANGE_CHARS:
            pieces.append((first, span - 1))
            first, used = span - 1, 0
    return [*pieces, (first, spans[-1])] if spans else []
