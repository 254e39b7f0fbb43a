"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import ijson

from prismdb.formats.api.blocks import Record, fields_of
from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.common.records import INVALID_JSON, Located, past_bom, read_each
from prismdb.formats.common.timestamps import read_time
from prismdb.formats.messengers.posts import NOTICE, Post, Posts, conversation, former, parsed
from prismdb.formats.messengers.words import first, keys_of, labelled, linked, listed, string, texts_in
from prismdb.model.message import ASSISTANT, USER, Found, Skipped

_LISTS = ("chats", "left_chats")
_CHAT_PATHS = ("", *(f"{key}.list.item." for key in _LISTS))
_CHAT_KEYS = ("name", "type", "id")
_KNOWN = {"text", "text_entities", "poll", "todo_list", "address", "reactions"}
_DEEPEST = 100


def recognises(record: Record) -> bool:
    if isinstance(messages := record.get("messages"), list):
        return not messages or not keys_of(messages).isdisjoint(("text", "text_entities", "from", "actor"))
    return any("list" in fields_of(record.get(key)) for key in _LISTS)


def is_streamed(entry: Entry) -> bool:
    return entry.is_large and entry.opening.startswith("{") and entry.suffix not in (".jsonl", ".ndjson")


def read(entry: Entry) -> Iterator[Found]:
    return _read_stream(entry) if is_streamed(entry) else read_each(entry, partial(_read_record, entry))


def _read_record(entry: Entry, record: Located) -> Iterator[Found]:
    fields = fields_of(record.value)
    if "messages" in fields:
        yield from _read_chat(entry, fields, listed(fields["messages"]), is_whole_file=record.is_whole_file)
        return
    for key in _LISTS:
        for chat in map(fields_of, listed(fields_of(fields.get(key)).get("list"))):
            yield from _read_chat(entry, chat, listed(chat.get("messages")), is_whole_file=False)
    yield from _other_sections(entry, fields)


def _other_sections(entry: Entry, keys: Iterable[str]) -> Iterator[Skipped]:
    return (Skipped("not a conversation", f"{entry.label}: {key:.60}") for key in keys if key not in (*_LISTS, "about"))


def _read_stream(entry: Entry) -> Iterator[Found]:
    # The C parser is quick, but refuses half of a surrogate pair and integers past 64 bits.
    for parser in (ijson, ijson.get_backend("python")):
        try:
            chats, sections = _outline(entry, parser)
            break
        except (ijson.JSONError, ValueError) as error:
            if isinstance(error, UnreadableError):
                raise
            cause = str(error).partition("\n")[0]
            if parser is not ijson or not (isinstance(error, UnicodeDecodeError) or "overflow" in cause):
                advice = "a file this large must be complete, and in UTF-8"
                raise UnreadableError(INVALID_JSON, f"{cause:.80}; {advice}") from None
    for path, heads in chats.items():
        with entry.open() as stream:
            items = parser.items(past_bom(stream), f"{path}messages.item", use_float=True)
            for head in heads:
                for found in _read_chat(entry, head, islice(items, head["count"]), is_whole_file=not path):
                    yield found
                    entry.advance(stream.tell() / entry.size)
    if "messages" not in sections:
        yield from _other_sections(entry, sections)


def _outline(entry: Entry, parser: Any) -> tuple[dict[str, list[dict[str, Any]]], list[str]]:
    """Each chat's head and count of messages, by its path; and the top keys. A damaged file is refused here."""
    starts = {path.rstrip("."): path for path in _CHAT_PATHS}
    fields = {path + key: (path, key) for path in _CHAT_PATHS for key in (*_CHAT_KEYS, "messages.item")}
    chats: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    sections = []
    with entry.open() as stream:
        for prefix, event, value in parser.parse(past_bom(stream), use_float=True):
            if event == "start_map" and prefix in starts:
                chats[starts[prefix]].append({"count": 0})
            elif event == "map_key" and not prefix:
                sections.append(value)
            elif prefix in fields and event not in ("map_key", "end_map", "end_array"):
                path, key = fields[prefix]
                for head in chats[path][-1:]:
                    head.update({key: value} if key in _CHAT_KEYS else {"count": head["count"] + 1})
            elif len(prefix) > _DEEPEST and prefix.count(".") > _DEEPEST:
                raise UnreadableError(INVALID_JSON, f"it is nested more than {_DEEPEST} deep")
    return chats, sections


def _read_chat(entry: Entry, chat: Record, items: Iterable[object], *, is_whole_file: bool) -> Iterator[Found]:
    title = first(chat, "name") or ("Saved Messages" if chat.get("type") == "saved_messages" else "")
    key = (first(chat, "id") or title)[:200]
    source = entry.exported(f"telegram/{key}", is_whole_file=is_whole_file) if key else entry.source
    bot = key if chat.get("type") == "bot_chat" else None
    where = entry.label if is_whole_file else f"{entry.label} chat {key}"
    posts = parsed(items, where, partial(_posts, entry if is_whole_file else None, bot))
    return conversation(source, title, posts, is_in_order=is_streamed(entry))


def _posts(lone_chat: Entry | None, bot: str | None, record: Record, where: str) -> Posts:
    text = _text(record.get("text") or record.get("text_entities"))
    if record.get("type") == "service" and not text:
        return [Skipped(NOTICE, where)]
    post = Post(
        where,
        first(record, "author", "from", "actor", "from_id"),  # a channel's post may be signed by its author
        read_time(record.get("date_unixtime") or record.get("date")),  # `date` is on the exporter's clock
        text,
        list(_extras(record)),
        id=first(record, "id"),
        role=ASSISTANT if first(record, "from_id").removeprefix("user") == bot else USER,
        formerly=former(lone_chat, record) if lone_chat else None,  # the first release refused a whole account
    )
    author = first(record, "forwarded_from", "via_bot")
    if record.keys().isdisjoint(("forwarded_from", "via_bot")) or author == post.speaker:
        return [post]
    return [post._replace(text="", extras=(), shared=[(author, "\n".join(filter(None, [text, *post.extras])))])]


def _text(value: object) -> str:
    """A string, or a list of strings and entities of any type."""
    if isinstance(value, list):
        return "".join(map(_text, value))
    entity = fields_of(value)
    return linked(_text(entity.get("text")), first(entity, "href")) if entity else string(value)


def _extras(record: Record) -> Iterator[str]:
    for label, key in (("Poll", "poll"), ("Checklist", "todo_list")):
        if part := fields_of(record.get(key)):
            head = labelled(label, _text(part.get("question") or part.get("title")))
            yield "\n- ".join([head, *map(_text, listed(part.get("answers")))])
            yield from texts_in(part, {"question", "title", "answers"})
    contact, point = fields_of(record.get("contact_information")), fields_of(record.get("location_information"))
    name = f"{first(contact, 'first_name')} {first(contact, 'last_name')}".strip()
    yield labelled("Contact", name, contact.get("phone_number"))
    yield labelled("Location", record.get("place_name"), record.get("address"), *point.values())
    if record.get("media_type") in (None, "audio_file", "video_file"):  # nobody names a sticker or a voice message
        path = first(record, "file")
        yield labelled("File", record.get("file_name") or ("" if path.startswith("(") else path.rpartition("/")[2]))
    yield from texts_in(record, _KNOWN)
