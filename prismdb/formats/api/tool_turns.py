"""Tools' turns in flat records, as ShareGPT has them: a call is JSON, and no id joins it to its result."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from prismdb.formats.api import blocks
from prismdb.formats.common.blobs import without_base64
from prismdb.formats.common.fields import is_tool_alias
from prismdb.model.errors import InputError
from prismdb.model.message import TOOL_CALL, TOOL_RESULT, USER, Former, Found, Message

_OPEN_CALLS = 256


def as_tool_turn(message: Message, source: str, role: str | None, speaker: str | None) -> Message:
    """A call as `name(arguments)`. `role` and `speaker` are as the file spells them."""
    if message.role not in (TOOL_CALL, TOOL_RESULT):
        return message
    turn, spelled = message, (role or "").strip().lower()
    with suppress(ValueError, RecursionError, InputError):
        if message.role == TOOL_CALL and (call := json.loads(message.content)) and _is_call(call):
            piece = blocks.tool_call(call)
            turn = replace(message, content=piece.text, name=piece.name, call_id=message.call_id or piece.call_id)
    former_role = (spelled or USER) if is_tool_alias(spelled or speaker or "") else message.role
    if message.id is None and (former_role, message.content) != (turn.role, turn.content):
        return replace(turn, formerly=Former(source, None, without_base64(message.content), former_role))
    return turn


def _is_call(value: object) -> bool:
    """With any other key, the spelled-out call would say less than the JSON."""
    return isinstance(value, dict) and "name" in value and value.keys() <= {"name", "arguments", "id", "type"}


def paired(found: Iterable[Found]) -> Iterator[Found]:
    """A result without an id answers the first open call before it. Any result gets the name of its call."""
    counts, open_calls = Counter[str](), defaultdict[str, deque[Message]](lambda: deque(maxlen=_OPEN_CALLS))
    for each in found:
        if not isinstance(each, tuple):
            yield each
            continue
        source, message = each
        if message.role == TOOL_CALL:
            counts[source] += 1
            message = message if message.call_id else replace(message, call_id=f"call-{counts[source]}")
            open_calls[source].append(message)
        elif message.role != TOOL_RESULT:
            open_calls.pop(source, None)
        elif call := next((call for call in open_calls[source] if message.call_id in (None, call.call_id)), None):
            open_calls[source].remove(call)
            message = replace(message, call_id=call.call_id, name=message.name or call.name)
        yield source, message
