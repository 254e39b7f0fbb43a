"""What `add` accepts: strings, plain mappings, and the messages and responses of OpenAI and Anthropic."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_list, as_record, optional_text
from prismdb.formats.common.fields import ROLES
from prismdb.model.errors import InputError
from prismdb.model.message import ASSISTANT, SYSTEM, TOOL_CALL, TOOL_RESULT, USER, Message, Skipped
from prismdb.model.times import as_given

EMPTY = "empty message"

_PLAIN_KEYS = frozenset({"role", "content", "id", "name", "timestamp", "session", "metadata"})
_CONTENT_KEYS = ("content", "tool_calls", "function_call", "refusal", "audio")


def read_messages(value: object) -> list[Message | Skipped]:
    """The messages in a string, a message, a response or an iterable of them. A malformed one raises."""
    is_single = isinstance(value, str | bytes | bytearray | Mapping) or hasattr(value, "model_dump")
    if isinstance(value, Set):
        raise InputError("messages must be in order; give a list, not a set")
    items = value if isinstance(value, Iterable) and not is_single else [value]
    conversation = Conversation()
    messages: list[Message | Skipped] = []
    for index, item in enumerate(items):
        where = f"messages[{index}]"
        try:
            messages += conversation.read(item, where)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except RecursionError:
            raise InputError(f"{where} is nested too deeply") from None
    return messages


class Conversation:
    """Reads one conversation's items in order, so that a tool's result gets the name of its call."""

    def __init__(self) -> None:
        self._tool_names: dict[str, str] = {}

    def read(self, item: object, where: str) -> list[Message | Skipped]:
        if type(item) is dict and (message := _plain_message(item)):
            return [message]
        if isinstance(item, Message):
            return [item]
        if isinstance(item, str):
            return [Message(USER, item) if item else Skipped(EMPTY, where)]
        record = as_record(item, "a message")
        inner = wrapped_items(record)
        if inner is not None:
            return [message for each in inner for message in self.read(each, where)]
        if record.get("role") is None and blocks.is_block_type(record.get("type")):
            return self.assemble(_header(record, ASSISTANT), blocks.read_block(record), where)
        header = _header(record, _role_of(record))
        return self.assemble(header, _pieces_of(record, header), where)

    def assemble(self, header: Message, pieces: Iterable[Piece | Omitted], where: str) -> list[Message | Skipped]:
        """A message for each piece. The first keeps the header's id, and later ones get `id#2`, `id#3` and so on."""
        messages: list[Message | Skipped] = []
        omitted: list[Omitted] = []
        for piece in pieces:
            if isinstance(piece, Omitted):
                omitted.append(piece)
            else:
                message_id = f"{header.id}#{len(messages) + 1}" if header.id and messages else header.id
                messages.append(replace(self._message(header, piece), id=message_id))
        unknown = [each for each in omitted if each.reason == blocks.UNKNOWN_TYPE]
        if not messages and not unknown:
            return [Skipped(omitted[0].reason if omitted else EMPTY, where)]
        return messages + [Skipped(each.reason, f"{where}: {each.block_type!r:.60}") for each in unknown]

    def _message(self, header: Message, piece: Piece) -> Message:
        if piece.role is None:
            return replace(header, content=piece.text)
        if piece.role == TOOL_CALL and piece.call_id and piece.name:
            self._tool_names[piece.call_id] = piece.name
        name = piece.name or self._tool_names.get(piece.call_id or "")
        return replace(
            header, role=piece.role, content=piece.text, name=name, call_id=piece.call_id, failed=piece.failed
        )


def wrapped_items(record: Record) -> list[Any] | None:
    """The items of a request or a response, or None if the record is itself an item."""
    if "role" in record or blocks.is_block_type(record.get("type")):
        return None
    if isinstance(record.get("choices"), list):
        # Further choices are other answers to the same turn, not later turns.
        replies = [as_record(choice, "a choice").get("message") for choice in record["choices"][:1]]
        return _dated(replies, record.get("created"))
    if isinstance(record.get("messages"), list | tuple):
        items, system = list(record["messages"]), record.get("system")
    elif isinstance(record.get("output"), list) or isinstance(record.get("input"), list):
        items = [*_input_items(record), *_dated(as_list(record.get("output"), "output"), record.get("created_at"))]
        system = record.get("instructions") if "input" in record else None
    elif "model" in record and isinstance(record.get("input"), str):
        items, system = _input_items(record), record.get("instructions")
    else:
        return None
    return [{"role": SYSTEM, "content": system}, *items] if system else items


def _input_items(request: Record) -> list[Any]:
    given = request.get("input")
    return [{"role": USER, "content": given}] if isinstance(given, str) else as_list(given, "input")


def _dated(items: list[Any], created: object) -> list[Any]:
    return [{"timestamp": created or None, **as_record(item, "a response's message")} for item in items]


def _plain_message(item: Record) -> Message | None:
    """The commonest shape, read without the cost of the general one."""
    role, content = item.get("role"), item.get("content")
    if role in (USER, ASSISTANT) and type(content) is str and content and item.keys() <= _PLAIN_KEYS:
        return Message(role, content) if len(item) == 2 else _header(item, role, content)
    return None


def _role_of(record: Record) -> str:
    role = record.get("role")
    if role is None and str(record.get("type")) in ROLES:  # LangChain's spelling
        role = record["type"]
    if not isinstance(role, str) or not role.strip():
        found = f"its keys are {list(record)!r:.120}" if role is None else f"it is {role!r:.60}"
        raise InputError(f"a message needs a 'role' such as 'user' or 'assistant'; {found}")
    return ROLES.get(role.strip().lower(), role)


def _header(record: Record, role: str, content: str = "") -> Message:
    """The fields that all the pieces of one input message share."""
    timestamp, metadata = record.get("timestamp"), record.get("metadata")
    if metadata is not None and not isinstance(metadata, Mapping):
        raise InputError(f"metadata must be a mapping, not {type(metadata).__name__}")
    return Message(
        role,
        content,
        None if _has_providers_id(record) else optional_text(record.get("id"), "id"),
        optional_text(record.get("name"), "name"),
        None if timestamp is None else as_given(timestamp),
        optional_text(record.get("session"), "session"),
        metadata or {},
    )


def _has_providers_id(record: Record) -> bool:
    """The id that an API put on its reply is not the caller's, and some gateways put the same one on every reply."""
    if "type" not in record:
        return False
    is_reply = "model" in record or "status" in record or str(record.get("id")).startswith("msg_")
    return is_reply or blocks.is_block_type(record["type"])


def _pieces_of(record: Record, header: Message) -> Iterator[Piece | Omitted]:
    if not any(key in record for key in _CONTENT_KEYS):
        raise InputError(f"a message needs 'content'; its keys are {list(record)!r:.120}")
    content = record.get("content")
    call_id = optional_text(record.get("tool_call_id") or record.get("call_id"), "the call's id")
    if header.role == TOOL_RESULT:
        result = blocks.tool_result(content, header.name, call_id, blocks.has_failed(record))
        if result.text or call_id or result.failed:  # an empty result still answers its call
            yield result
        return
    if header.role == TOOL_CALL and isinstance(content, str) and content:
        yield Piece(TOOL_CALL, content, header.name, call_id)
        return
    pieces = blocks.read_content(content or record.get("refusal") or _transcript(record) or content)
    yield from pieces
    seen = {piece.call_id for piece in pieces if isinstance(piece, Piece) and piece.call_id}
    calls = [*as_list(record.get("tool_calls"), "tool_calls"), *filter(None, [record.get("function_call")])]
    for call in (blocks.tool_call(as_record(call, "a tool call")) for call in calls):
        if call.call_id not in seen:
            yield call


def _transcript(record: Record) -> object:
    return as_record(record["audio"], "audio").get("transcript") if record.get("audio") else None
