"""Claude.ai's data export."""

from collections.abc import Iterator
from functools import partial

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_list, as_record, optional_text
from prismdb.formats.api.messages import Conversation
from prismdb.formats.common.branches import ABANDONED, EMPTY_CONVERSATION, newest_leaf, path_to
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.fields import role_and_name
from prismdb.formats.common.records import BAD_RECORD, Located, guarded, read_each
from prismdb.formats.common.timestamps import read_time
from prismdb.model.message import DOCUMENT, Found, Message, Skipped
from prismdb.model.remarks import Described
from prismdb.model.times import to_datetime

_PLACEHOLDER = "This block is not supported on your current device yet."


def recognises(record: Record) -> bool:
    return isinstance(record.get("chat_messages"), list)


def read(entry: Entry) -> Iterator[Found]:
    return read_each(entry, partial(_read_conversation, entry))


def _read_conversation(entry: Entry, record: Located) -> Iterator[Found]:
    fields = as_record(record.value, "a conversation")
    turns: dict[int, Record] = {}
    for number, turn in enumerate(as_list(fields.get("chat_messages"), "chat_messages"), 1):
        if isinstance(turn, dict):
            turns[number] = as_record(turn, "a message")
        else:
            yield Skipped(BAD_RECORD, f"{record.where} message {number}: not an object")
    if not turns:
        yield Skipped(EMPTY_CONVERSATION, record.where)
        return
    key = optional_text(fields.get("uuid"), "uuid") or fields.get("created_at")
    source = entry.exported(f"claude/{key}", is_whole_file=record.is_whole_file)
    conversation, abandoned = Conversation(), _abandoned(list(turns.values()))
    if isinstance(title := fields.get("name"), str) and title.strip():
        yield Described(source, title)

    def read_turn(turn: Record, where: str) -> Iterator[Found]:
        for message in conversation.assemble(_header(turn, fields), _pieces(turn), where):
            yield message if isinstance(message, Skipped) else (source, message)

    for number, turn in turns.items():
        where = f"{record.where} message {number}"
        if str(turn.get("uuid")) in abandoned:
            yield Skipped(ABANDONED, where)
        else:
            yield from guarded(read_turn(turn, where), where)


def _abandoned(turns: list[Record]) -> set[str]:
    """The export names no active leaf, so the newest is taken. Older exports have no parents, and no branches."""
    parents: dict[str, str | None] = {}
    times: dict[str, float] = {}
    previous = None
    for turn in turns:
        uuid = str(turn.get("uuid"))
        parents.setdefault(uuid, optional_text(turn.get("parent_message_uuid"), "parent_message_uuid") or previous)
        previous = uuid
        if "parent_message_uuid" in turn and (time := read_time(turn.get("created_at"))):
            times[uuid] = to_datetime(time).timestamp()
    return parents.keys() - path_to(newest_leaf(parents, times), parents)


def _header(turn: Record, conversation: Record) -> Message:
    role, name = role_and_name(None, optional_text(turn.get("sender"), "sender"))
    title = optional_text(conversation.get("name"), "name")
    time = read_time(turn.get("created_at") or conversation.get("created_at"))
    uuid = optional_text(turn.get("uuid"), "uuid")
    return Message(role, "", uuid, name, time, metadata={"title": title} if title else {})


def _pieces(turn: Record) -> Iterator[Piece | Omitted]:
    if turn.get("content"):  # `text` repeats the blocks, with the reasoning mixed in
        yield from blocks.read_content(turn["content"])
    elif isinstance(text := turn.get("text"), str):
        yield from blocks.read_content(text.replace(f"```\n{_PLACEHOLDER}\n```", "").replace(_PLACEHOLDER, ""))
    for value in as_list(turn.get("attachments"), "attachments"):
        attachment = as_record(value, "an attachment")
        if isinstance(text := attachment.get("extracted_content"), str) and text.strip():
            yield Piece(DOCUMENT, text, optional_text(attachment.get("file_name"), "file_name"))
        else:
            yield Omitted(blocks.NO_TEXT, "attachment")
