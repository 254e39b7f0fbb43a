"""Our own output, when it comes back to be stored. It would pass for someone's words, and outlive those it quotes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from prismdb.model.message import ASSISTANT, OWN_OUTPUT, SYSTEM, TOOL_RESULT, USER, Found, Message, Place, Skipped
from prismdb.model.remarks import Stamped
from prismdb.packs import seals
from prismdb.packs.seals import Block, Sequel
from prismdb.text.splicing import Spliced

ACKNOWLEDGED = "Noted."  # follows a block of quotes, since many chat templates insist that roles alternate


def without_echoes(records: Iterable[Found]) -> Iterator[Found]:
    """Each pack is left out of its message, and so are the turns that `context` sent after it. Each makes a skip."""
    held: list[Found] = []  # until they prove to be the sequel that is awaited, or not
    seen: list[Message] = []
    awaited, follows_block = None, False
    for record in records:
        if isinstance(record, Stamped):  # it vouches for all that comes before it
            yield from held
            held, seen, awaited = [], [], None
        if not isinstance(record, tuple):
            yield record
            continue
        source, message = record
        # The message keeps its checksum, which is the user's own text unless the turns bear it out.
        seal = None if awaited else _leading_sequel(message)
        awaited = seal.sequel if seal else awaited
        blocks = list(seals.packs_in(message.content)) if isinstance(message.content, str) else []
        if not (blocks or awaited or follows_block):
            yield record
            continue
        rest = _without(message, blocks) if blocks else message
        is_ours = not rest.content.strip() if blocks else follows_block and _acknowledges(message)
        held += [_skip(source, message)] * max(len(blocks), is_ours)
        if not is_ours or message.role == TOOL_RESULT:  # an empty result still answers its call
            held.append((source, rest))
        if message.role != SYSTEM:  # the caller's own, wherever it stands
            seen.append(_without(message, [seal]) if seal else message)
        announced, follows_block = blocks[-1].sequel if blocks else None, bool(blocks) and is_ours
        if awaited and len(seen) == awaited.length and Sequel.of(seen) == awaited:
            held = [_skip(*each) if isinstance(each, tuple) and each[1].role != SYSTEM else each for each in held]
        if announced or not awaited or len(seen) >= awaited.length:
            yield from held
            held, seen, awaited = [], [], announced
    yield from held


def _leading_sequel(message: Message) -> Block | None:
    return seals.leading_sequel(message.content) if message.role == USER and isinstance(message.content, str) else None


def _acknowledges(message: Message) -> bool:
    return (message.role, message.content) == (ASSISTANT, ACKNOWLEDGED)


def _skip(source: str, message: Message) -> Skipped:
    return Skipped(OWN_OUTPUT, source if message.id is None else f"{source}, message {message.id}")


def _without(message: Message, packs: Sequence[Block]) -> Message:
    rest = Spliced(message.content, ((start, end, "") for start, end, _ in packs))
    places = {rest.moved(offset, offset + 1)[0]: label for offset, label in message.places}
    return replace(message, content=rest.text, places=tuple(map(Place._make, places.items())))
