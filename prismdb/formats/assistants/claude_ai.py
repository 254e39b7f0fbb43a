"""Claude.ai's data export."""

import re
from collections.abc import Iterator
from functools import partial

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, as_list, as_record, optional_text
from prismdb.formats.api.messages import Conversation
from prismdb.formats.assistants import claude_library
from prismdb.formats.common.branches import ABANDONED, EMPTY_CONVERSATION, newest_leaf, path_to
from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.common.fields import role_and_name
from prismdb.formats.common.records import BAD_RECORD, Located, guarded, peek, read_each
from prismdb.formats.common.timestamps import read_time
from prismdb.model.message import DOCUMENT, Found, Message, Skipped
from prismdb.model.remarks import Described
from prismdb.model.times import to_datetime

_PLACEHOLDER = "This block is not supported on your current device yet."
_ZIP_NAME = re.compile(r"[\w-]{1,60}\.zip")


def recognises(record: Record) -> bool:
    is_library = claude_library.is_memory(record) or claude_library.is_project(record)
    return isinstance(record.get("chat_messages"), list) or is_library or bool(_downloads(record))


def read(entry: Entry) -> Iterator[Found]:
    first = next(peek(entry), None) if "export_url" in entry.opening else None
    if first and isinstance(first.value, dict) and (downloads := _downloads(first.value)):
        # The links are signed, so they stay out of the error.
        names = [name for each in downloads if _ZIP_NAME.fullmatch(name := str(each.get("filename")))]
        raise UnreadableError(
            "a manifest of Claude.ai's export",
            f"it holds only links; open each 'export_url' in a browser that is signed in to Claude.ai to download "
            f"{', '.join(names) or 'the zips':.400}, then add those or their folder",
        )
    return read_each(entry, partial(_read_record, entry))


def _downloads(record: Record) -> list[Record]:
    files = record.get("data_files")
    return [each for each in files if isinstance(each, dict) and "export_url" in each] if type(files) is list else []


def _read_record(entry: Entry, record: Located) -> Iterator[Found]:
    fields = as_record(record.value, "a conversation")
    if "chat_messages" not in fields and claude_library.is_memory(fields):
        yield from claude_library.read_memory(entry, record, fields)
    elif "chat_messages" not in fields and claude_library.is_project(fields):
        yield from claude_library.read_project(entry, record, fields)
    else:
        yield from _read_conversation(entry, record, fields)


def _read_conversation(entry: Entry, record: Located, fields: Record) -> Iterator[Found]:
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
    if fields.get("summary"):
        yield Skipped("the model's summary of a conversation", record.where)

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
    content = turn.get("content") or None
    pieces = blocks.read_content(list(map(_as_document, content)) if isinstance(content, list) else content)
    yield from pieces
    # `text` repeats the blocks, with the reasoning mixed in.
    is_told = any(isinstance(each, Piece) or each.reason in (blocks.REASONING, blocks.INJECTED) for each in pieces)
    if not is_told and isinstance(text := turn.get("text"), str):
        text = text.replace(f"```\n{_PLACEHOLDER}\n```", "").replace(_PLACEHOLDER, "")
        yield Piece(None, text, former="" if content else None) if text.strip() else Omitted(blocks.NO_TEXT, "text")
    yield from _uploads(turn)


def _as_document(block: object) -> object:
    """An artifact is written by a call of a tool, but it is what the user reads. An edit of one stays a call."""
    given = block.get("input") if isinstance(block, dict) and block.get("name") == "artifacts" else None
    if isinstance(given, dict) and isinstance(given.get("content"), str) and given["content"].strip():
        return {"type": "document", "title": given.get("title") or given.get("id"), "content": given["content"]}
    return block


def _uploads(turn: Record) -> Iterator[Piece | Omitted]:
    """The text of each, or else its name, which is all that the export has of a picture or a PDF."""
    names: set[str | None] = set()
    for value in (*as_list(turn.get("attachments"), "attachments"), *as_list(turn.get("files"), "files")):
        upload = as_record(value, "an attachment")
        name = optional_text(upload.get("file_name"), "file_name")
        if isinstance(text := upload.get("extracted_content"), str) and text.strip():
            yield Piece(DOCUMENT, text, name)
        elif name not in names:
            yield Piece(DOCUMENT, name, name, former="") if name else Omitted(blocks.NO_TEXT, "file")
        names.add(name)
