"""What `add` accepts: strings, plain mappings, and the messages of OpenAI, Anthropic, Gemini and LangChain."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

from prismdb.formats.api import blocks, langchain, streams
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_list, as_record, optional_text
from prismdb.formats.api.shapes import standard_record, wrapped_items
from prismdb.formats.common.blobs import without_base64
from prismdb.formats.common.fields import ROLES
from prismdb.model.errors import InputError
from prismdb.model.message import (
    ASSISTANT,
    OWN_OUTPUT,
    TOOL_CALL,
    TOOL_RESULT,
    USER,
    Former,
    Message,
    SentMessage,
    Skipped,
)
from prismdb.model.times import as_given

EMPTY = "empty message"

_PLAIN_KEYS = frozenset({"role", "content", "id", "name", "timestamp", "session", "metadata"})
_CONTENT_KEYS = ("content", "tool_calls", "function_call", "refusal", "audio")
_ITEM_TYPE = re.compile(r"[a-z][a-z0-9_.:-]*")


def read_messages(value: object, *, has_source: bool = True) -> list[Message | Skipped]:
    """The messages in a string, a message, a response or an iterable of them. A malformed one raises.

    Ids need a source. Without one, those that LangChain adds unasked are left out.
    """
    is_single = isinstance(value, str | bytes | bytearray | Mapping) or hasattr(value, "model_dump")
    if isinstance(value, Set):
        raise InputError("messages must be in order; give a list, not a set")
    items = value if isinstance(value, Iterable) and not (is_single or langchain.is_lone_pair(value)) else [value]
    conversation = Conversation(has_source)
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

    def __init__(self, has_source: bool = True, *, imported_as: str | None = None) -> None:
        self._has_source = has_source
        self._imported_as = imported_as
        self._tool_names: dict[str, str] = {}
        self._open_chunk: object = None  # the id of a chunk that did not end its stream

    def read(self, item: object, where: str) -> list[Message | Skipped]:
        if type(item) is dict and (message := _plain_message(item)):
            return [message]
        if isinstance(item, Message):
            return [item]
        if isinstance(item, SentMessage) and item == item.as_made:
            return [Skipped(OWN_OUTPUT, where)]
        if isinstance(item, str):
            return [Message(USER, item) if item else Skipped(EMPTY, where)]
        record = standard_record(item)
        if streams.is_delta(item, record) or self._continues_chunk(record):
            raise InputError(f"this is one piece of a stream; {streams.ADVICE}")
        inner = wrapped_items(record)
        if inner is not None:
            return [message for each in inner for message in self.read(each, where)]
        if _is_bare_item(record):
            role = ROLES.get(str(record.get("role")), ASSISTANT)
            return self.assemble(_header({**record, "id": None}, role), blocks.read_block(record), where)
        if _has_providers_id(record) and not (self._has_source and langchain.is_message(record)):
            record = {**record, "id": None}
        header = _header(record, _role_of(record))
        return self.assemble(header, _pieces_of(record, header), where)

    def _continues_chunk(self, record: Record) -> bool:
        """One chunk may be the sum of a stream. Several with one id are not, and each would revise the last."""
        earlier, chunk = self._open_chunk, record.get("id") if langchain.is_chunk(record) else None
        self._open_chunk = None if record.get("chunk_position") == "last" else chunk
        return chunk is not None and chunk == earlier

    def assemble(self, header: Message, pieces: Iterable[Piece | Omitted], where: str) -> list[Message | Skipped]:
        """A message for each piece. The first keeps the header's id, and later ones get `id#2`, `id#3` and so on.

        Pieces that were once left out are numbered last, so that the others keep their ids.
        """
        given = list(pieces)
        kept = [each for each in given if isinstance(each, Piece)]
        omitted = [each for each in given if isinstance(each, Omitted)]
        messages = [self._message(header, piece) for piece in kept]
        numbered = sorted(range(len(kept)), key=lambda place: kept[place].former == "") if header.id else []
        for number, place in enumerate(numbered[1:], 2):
            messages[place] = replace(messages[place], id=f"{header.id}#{number}")
        lost = [each for each in omitted if each.may_have_words]
        if not messages and not lost:
            return [Skipped(omitted[0].reason if omitted else EMPTY, where)]
        return [*messages, *(Skipped(each.reason, f"{where}: {each.block_type!r:.60}") for each in lost)]

    def _message(self, header: Message, piece: Piece) -> Message:
        if piece.role is None:
            if piece.former and self._imported_as and header.id is None:
                former = Former(self._imported_as, None, without_base64(piece.former), header.role)
                header = replace(header, formerly=former)
            return replace(header, content=piece.text)
        if piece.role == TOOL_CALL and piece.call_id and piece.name:
            self._tool_names[piece.call_id] = piece.name
        name = piece.name or self._tool_names.get(piece.call_id or "")
        return replace(
            header, role=piece.role, content=piece.text, name=name, call_id=piece.call_id, failed=piece.failed
        )


def _plain_message(item: Record) -> Message | None:
    """The commonest shape, read without the cost of the general one."""
    role, content = item.get("role"), item.get("content")
    if role in (USER, ASSISTANT) and type(content) is str and content and item.keys() <= _PLAIN_KEYS:
        return Message(role, content) if len(item) == 2 else _header(item, role, content)
    return None


def _is_bare_item(record: Record) -> bool:
    """Whether this is an item of the Responses API that is not a message. New types of them keep appearing."""
    kind = record.get("type")
    if not isinstance(kind, str) or kind in ROLES or kind in blocks.TEXT_TYPES or kind in ("message", "refusal"):
        return False
    is_spoken = record.get("role") is not None and any(key in record for key in (*_CONTENT_KEYS, "text"))
    return not is_spoken and (blocks.is_block_type(kind) or bool(_ITEM_TYPE.fullmatch(kind)))


def _role_of(record: Record) -> str:
    role = record.get("role")
    if role is None and str(record.get("type")) in ROLES:
        role = record["type"]
    if not isinstance(role, str) or not role.strip():
        found = f"its keys are {list(record)!r:.120}" if role is None else f"it is {role!r:.60}"
        advice = f". If it is a stream's delta, {streams.ADVICE}" if streams.may_be_delta(record) else ""
        raise InputError(f"a message needs a 'role' such as 'user' or 'assistant'; {found}{advice}")
    return ROLES.get(role.strip().lower(), role)


def _header(record: Record, role: str, content: str = "") -> Message:
    """The fields that all the pieces of one input message share."""
    timestamp, metadata = record.get("timestamp"), record.get("metadata")
    if metadata is not None and not isinstance(metadata, Mapping):
        raise InputError(f"metadata must be a mapping, not {type(metadata).__name__}")
    return Message(
        role,
        content,
        optional_text(record.get("id"), "id"),
        optional_text(record.get("name"), "name"),
        None if timestamp is None else as_given(timestamp),
        optional_text(record.get("session"), "session"),
        metadata or {},
    )


def _has_providers_id(record: Record) -> bool:
    """The id that an API put on its reply is not the caller's, and some gateways put the same one on every reply.

    LangChain itself tells messages apart by id, whoever made it, so in a source its ids are kept all the same.
    """
    if "type" not in record:
        return False
    prefixes = ("msg_", "lc_") if langchain.is_message(record) else "msg_"
    is_reply = "model" in record or "status" in record or str(record.get("id")).startswith(prefixes)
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
    pieces = blocks.read_content(content)
    for words in filter(None, (record.get("refusal"), _transcript(record))):
        said = {piece.text for piece in pieces if isinstance(piece, Piece)}
        pieces += [each for each in blocks.read_content(words) if isinstance(each, Omitted) or each.text not in said]
    yield from pieces
    # LangChain lists the calls that are among the blocks a second time.
    seen = {piece.call_id or piece for piece in pieces if isinstance(piece, Piece)}
    calls = [call for key in ("tool_calls", "invalid_tool_calls") for call in as_list(record.get(key), key)]
    for given in (*calls, *filter(None, [record.get("function_call")])):
        call = blocks.tool_call(as_record(given, "a tool call"))
        if (call.call_id or call) not in seen:
            yield call


def _transcript(record: Record) -> object:
    return as_record(record["audio"], "audio").get("transcript") if record.get("audio") else None
