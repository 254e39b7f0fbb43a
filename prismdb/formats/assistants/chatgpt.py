"""ChatGPT's data export."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Record, as_list, as_record, optional_text
from prismdb.formats.common.branches import ABANDONED, EMPTY_CONVERSATION, newest_leaf, path_to
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.fields import role_and_name
from prismdb.formats.common.records import Located, guarded, read_each
from prismdb.formats.common.timestamps import read_time
from prismdb.model.errors import InputError
from prismdb.model.message import ASSISTANT, SYSTEM, TOOL_CALL, TOOL_RESULT, Found, Message, Skipped
from prismdb.model.remarks import Described
from prismdb.model.times import to_datetime

_REASONING_TYPES = ("thoughts", "reasoning_recap")
_INSTRUCTION_KEYS = ("user_profile", "user_instructions", "model_set_context")
_TEXT_KEYS = ("text", "result", *_INSTRUCTION_KEYS)
_CITATION = re.compile(r" ?(?:\ue200([^\ue200\ue201]*+)\ue201|【[^【】†]*+†[^【】]*+】)|[\ue200-\ue206]")
_ENTITY = re.compile(r'entity\ue202\["[^"]*",\s*"([^"]*)"')


def recognises(record: Record) -> bool:
    nodes = record.get("mapping")
    return isinstance(nodes, dict) and (
        "current_node" in record
        or any(isinstance(node, dict) and "message" in map(str.lower, node) for node in nodes.values())
    )


def read(entry: Entry) -> Iterator[Found]:
    return read_each(entry, partial(_read_conversation, entry))


def _read_conversation(entry: Entry, record: Located) -> Iterator[Found]:
    conversation = as_record(record.value, "a conversation")
    if conversation.get("is_do_not_remember") is True:
        yield Skipped("marked do not remember", record.where)
        return
    mapping = conversation.get("mapping") or {}
    if not isinstance(mapping, dict):
        raise InputError("'mapping' must be an object")
    nodes = {key: as_record(node, "a node") for key, node in mapping.items() if isinstance(node, dict)}
    if not any(node.get("message") for node in nodes.values()):
        yield Skipped(EMPTY_CONVERSATION, record.where)
        return
    branch = _active_branch(nodes, conversation.get("current_node"))
    key = optional_text(conversation.get("conversation_id") or conversation.get("id"), "id")
    key = key or f"{conversation.get('create_time')}-{branch[0]}"
    source = entry.exported(f"chatgpt/{key}", is_whole_file=record.is_whole_file)
    reader = _Branch(source, conversation)
    if isinstance(title := conversation.get("title"), str) and title.strip():
        yield Described(source, title)
    for node in branch:
        if message := nodes.pop(node).get("message"):
            where = f"{record.where} message {node:.60}"
            yield from guarded(reader.read(node, message, where), where)
    for node, fields in nodes.items():
        if fields.get("message"):
            yield Skipped(ABANDONED, f"{record.where} message {node:.60}")


def _active_branch(nodes: dict[str, Record], current: object) -> list[str]:
    parents = {key: optional_text(node.get("parent"), "parent") for key, node in nodes.items()}
    if isinstance(current, str) and current in nodes:
        return path_to(current, parents)
    messages = {key: as_record(node["message"], "a message") for key, node in nodes.items() if node.get("message")}
    created = {key: read_time(each.get("create_time")) for key, each in messages.items()}
    times = {key: to_datetime(time).timestamp() for key, time in created.items() if time}
    return path_to(newest_leaf(parents, times), parents)


class _Branch:
    """Reads a branch from its root: a result belongs to the call before it, and a missing time is the last known."""

    def __init__(self, source: str, conversation: Record) -> None:
        self._source = source
        self._metadata = {"title": title} if isinstance(title := conversation.get("title"), str) else {}
        self._time: datetime | None = read_time(conversation.get("create_time") or None)
        self._open_call: str | None = None

    def read(self, node: str, value: object, where: str) -> Iterator[Found]:
        fields = as_record(value, "a message")
        content = as_record(fields.get("content") or {}, "content")
        self._time = read_time(fields.get("create_time") or None) or self._time
        if as_record(fields.get("metadata") or {}, "metadata").get("is_visually_hidden_from_conversation"):
            yield Skipped("hidden message", where)
        elif content.get("content_type") in _REASONING_TYPES:
            yield Skipped(blocks.REASONING, where)
        elif not (text := _text_of(content)).strip():
            is_known = not content or any(key in content for key in ("parts", *_TEXT_KEYS))
            yield Skipped(blocks.NO_TEXT if is_known else blocks.UNKNOWN_TYPE, where)
        else:
            yield self._source, self._message(node, fields, content, text)

    def _message(self, node: str, fields: Record, content: Record, text: str) -> Message:
        author = as_record(fields.get("author"), "author")
        role, name = role_and_name(optional_text(author.get("role"), "role"), optional_text(author.get("name"), "name"))
        recipient = optional_text(fields.get("recipient"), "recipient") or "all"
        message = Message(role, text, node, name, self._time, metadata=self._metadata)
        call, self._open_call = self._open_call, None
        if any(key in content for key in _INSTRUCTION_KEYS):
            return replace(message, role=SYSTEM)
        if role == TOOL_RESULT:
            return replace(message, call_id=call)
        if role == ASSISTANT and recipient.lower() != "all":
            self._open_call = node
            return replace(message, role=TOOL_CALL, content=f"{recipient}({text})", name=recipient, call_id=node)
        return replace(message, content=_CITATION.sub(_uncited, text)) if role == ASSISTANT else message


def _text_of(content: Record) -> str:
    parts = [
        as_record(part, "a part").get("text") if isinstance(part, dict) else part
        for part in as_list(content.get("parts"), "parts")
    ]
    texts = [*parts, *(content.get(key) for key in _TEXT_KEYS)]
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def _uncited(marker: re.Match[str]) -> str:
    """Most markers are references, but an entity's holds a name that belongs to the sentence."""
    entity = _ENTITY.match(marker[1] or "")
    return f"{' ' if marker[0].startswith(' ') else ''}{entity[1]}" if entity else ""
