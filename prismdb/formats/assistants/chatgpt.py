"""ChatGPT's data export."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Record, as_record, optional_text
from prismdb.formats.api.prose import is_reasoning
from prismdb.formats.assistants import chatgpt_content as words
from prismdb.formats.assistants.chatgpt_markers import as_shown
from prismdb.formats.common.branches import ABANDONED, EMPTY_CONVERSATION, newest_leaf, path_to
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.fields import role_and_name
from prismdb.formats.common.records import Located, guarded, read_each
from prismdb.formats.common.timestamps import read_time
from prismdb.model.errors import InputError
from prismdb.model.message import ASSISTANT, DOCUMENT, SYSTEM, TOOL_CALL, TOOL_RESULT, Found, Message, Skipped
from prismdb.model.remarks import Described
from prismdb.model.times import to_datetime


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
    reader = _Branch(entry, source, conversation)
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

    def __init__(self, entry: Entry, source: str, conversation: Record) -> None:
        self._entry = entry
        self._source = source
        self._metadata = {"title": title} if isinstance(title := conversation.get("title"), str) else {}
        self._time: datetime | None = read_time(conversation.get("create_time") or None)
        self._open_call: str | None = None
        self._reports: set[str] = set()

    def read(self, node: str, value: object, where: str) -> Iterator[Found]:
        fields = as_record(value, "a message")
        content = as_record(fields.get("content") or {}, "content")
        self._time = read_time(fields.get("create_time") or None) or self._time
        metadata = as_record(fields.get("metadata") or {}, "metadata")
        is_hidden, text = metadata.get("is_visually_hidden_from_conversation"), words.text_of(content)
        if (is_hidden or not text.strip()) and (instructions := words.instructions_in(content, metadata)):
            yield from self._instructions(instructions, where)
        elif is_hidden:
            yield Skipped("hidden message", where)
        elif is_reasoning(content.get("content_type")):
            yield Skipped(blocks.REASONING, where)
        elif not text.strip():
            is_known = not content or any(key in content for key in ("parts", *words.TEXT_KEYS))
            yield Skipped(blocks.NO_TEXT if is_known else blocks.UNKNOWN_TYPE, where)
        else:
            message = self._message(node, fields, content, text)
            yield (self._source, message) if message.content.strip() else Skipped(blocks.NO_TEXT, where)
        # The export has an attachment's name, but not its text.
        for number, name in enumerate([] if is_hidden else words.attachment_names(metadata), 2):
            yield self._source, Message(DOCUMENT, name, f"{node}#{number}", name, self._time, metadata=self._metadata)
        for report in words.reports_in(metadata):
            yield self._report(f"{node}#report", report, where)

    def _instructions(self, texts: list[str], where: str) -> Iterator[Found]:
        """Every conversation repeats them, so they are stored once, in a source of their own."""
        seen: set[str] = self._entry.job.cache.setdefault("chatgpt/instructions", set())
        for text in texts:
            if text in seen:
                yield Skipped("duplicate", where)
            else:
                seen.add(text)
                yield self._entry.exported("chatgpt/instructions"), Message(SYSTEM, text)

    def _report(self, key: str, report: Record, where: str) -> Found:
        content = report.get("content")
        text = _shown(words.text_of(content if isinstance(content, dict) else {"parts": [content]}), report)
        if not text.strip() or text in self._reports:
            return Skipped("duplicate" if text.strip() else blocks.NO_TEXT, where)
        self._reports.add(text)
        time = read_time(report.get("create_time") or None) or self._time
        return self._source, Message(ASSISTANT, text, key, timestamp=time, metadata=self._metadata)

    def _message(self, node: str, fields: Record, content: Record, text: str) -> Message:
        author = as_record(fields.get("author"), "author")
        role, name = role_and_name(optional_text(author.get("role"), "role"), optional_text(author.get("name"), "name"))
        recipient = optional_text(fields.get("recipient"), "recipient") or "all"
        message = Message(role, text, node, name, self._time, metadata=self._metadata)
        call, self._open_call = self._open_call, None
        if any(key in content for key in words.CONTEXT_KEYS):
            return replace(message, role=SYSTEM)
        if role == TOOL_RESULT:
            return replace(message, call_id=call)
        if role != ASSISTANT:
            return message
        if recipient.lower() == "all":
            return replace(message, content=_shown(text, fields))
        if canvas := words.canvas_in(recipient, text):
            return replace(message, role=DOCUMENT, name=canvas[0], content=_shown(canvas[1], fields))
        self._open_call, call_text = node, f"{recipient}({blocks.spelled_out(text)})"
        return replace(message, role=TOOL_CALL, content=call_text, name=recipient, call_id=node)


def _shown(text: str, message: Record) -> str:
    return as_shown(text, as_record(message.get("metadata") or {}, "metadata").get("content_references"))
