"""Facebook Messenger's and Instagram's JSON, and the download of Messenger's end-to-end encrypted chats."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from prismdb.formats.api.blocks import Record, fields_of
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.records import Located, read_each
from prismdb.formats.common.timestamps import read_time
from prismdb.formats.messengers.posts import NOTICE, Post, Posts, chat_name, conversation, former, parsed
from prismdb.formats.messengers.words import first, keys_of, labelled, listed, string, texts_in
from prismdb.model.message import ASSISTANT, USER, Found, Skipped

_NOTICE_TYPES = ("call", "subscribe", "unsubscribe", "placeholder")
_NOTICE_KEYS = ("is_unsent", "isunsent", "missed")
# Newer exports give notices no type. They follow the sender's name, or "You".
_DEED = re.compile(
    r"(?:sent (?:an attachment|a (?:photo|video|link|sticker|GIF|voice message|live location))|shared a story"
    r"|(?:left|joined|created) the (?:group|chat|(?:video |audio )?(?:call|chat))|unsent a message"
    r"|(?:added .+ to|removed .+ from) the group|named the group .+|(?:un)?pinned a message"
    r"|changed the (?:group photo|(?:chat )?theme(?: to .+)?)|set the (?:emoji|quick reaction) to .+"
    r"|(?:set|cleared) (?:the nickname for .+|(?:your|his|her|their)(?: own)? nickname(?: to .+)?)"
    r'|(?:voted for|(?:removed|changed) \w+ vote (?:for|to)) ".+ in the poll(?:: .*)?|is now an admin'
    r"|(?:started|missed) an? (?:video |audio )?(?:call|chat)(?: from .+)?|missed your (?:video )?call)\."
)
_NOTICE = re.compile(
    r"(?:.+ r|R)eacted [^\sa-z]+ to your message|Liked a message|The (?:video )?(?:call|chat) ended\."
    r"|This poll is no longer available\.|.+ poll has multiple updates\."
    r"|You are now connected on Messenger\.?|Say hi to your new Facebook friend, .+"
)
_LONGEST_NOTICE = 300


def recognises(record: Record) -> bool:
    messages = record.get("messages")
    if not isinstance(messages, list):
        return False
    is_thread = "thread_path" in record or {"threadname", "participants"} <= record.keys()
    keys = keys_of(messages)
    return bool(keys or not messages) if is_thread else {"sender_name", "timestamp_ms", "content"} <= keys


def read(entry: Entry) -> Iterator[Found]:
    return read_each(entry, partial(_read_thread, entry))


def _read_thread(entry: Entry, record: Located) -> Iterator[Found]:
    thread = fields_of(record.value)
    # An encrypted chat's name ends in its place in this download.
    title = _mended(first(thread, "title")) or re.sub(r"_[0-9]+$", "", first(thread, "threadname"))
    people = {_mended(string(each) or first(fields_of(each), "name")) for each in listed(thread.get("participants"))}
    # A thread moves between `inbox` and `archived_threads`, and its folder's name is its current title and its id.
    folder = first(thread, "thread_path").rstrip("/").rpartition("/")[2].lower()[-200:]
    key = re.sub(r".*_(?=[0-9]{10,}$)", "", folder) or chat_name(title, people)
    source = entry.exported(f"messenger/{key}", is_whole_file=record.is_whole_file) if key else entry.source
    posts = list(parsed(listed(thread.get("messages")), record.where, partial(_posts, entry)))
    yield from conversation(source, title, posts if "threadname" in thread else reversed(posts))


def _posts(entry: Entry, record: Record, where: str) -> Posts:
    speaker = _mended(first(record, "sender_name", "sendername"))
    text = _mended(first(record, "content", "text"))
    is_event = first(record, "type").lower() in _NOTICE_TYPES or "call_duration" in record
    if is_event or any(record.get(key) is True for key in _NOTICE_KEYS):
        return [Skipped(NOTICE, where)]
    share = fields_of(record.get("share"))
    link, quoted = _mended(first(share, "link")), _mended("\n".join(texts_in(share)))
    files = (first(fields_of(each), "uri").rpartition("/")[2] for each in listed(record.get("files")))
    known = {"share", *(key for key in ("content", "text") if string(record.get(key)))}
    extras = [link, *map(_mended, [labelled("File", *files), *texts_in(record, known)])]
    shared = [(_mended(first(share, "original_content_owner")), quoted)] if quoted and quoted != text else []
    post = Post(
        where,
        speaker,
        read_time(record.get("timestamp_ms") or record.get("timestamp")),
        text,
        extras,
        shared,
        role=ASSISTANT if speaker == "Meta AI" else USER,
        formerly=former(entry, record),
    )
    # Its author may go by another name in the notice.
    if not (_is_notice(text, speaker) or (share and re.fullmatch(r".{1,60} sent an attachment\.", text))):
        return [post]
    return [post._replace(text="")] if shared or any(extras) else [Skipped(NOTICE, where)]


def _is_notice(text: str, speaker: str) -> bool:
    if len(text) > _LONGEST_NOTICE:
        return False
    subjects = (f"{name} " for name in (speaker, speaker.partition(" ")[0], "You"))
    deeds = (text.removeprefix(subject) for subject in subjects if text.startswith(subject))
    return bool(_NOTICE.fullmatch(text.strip())) or any(map(_DEED.fullmatch, deeds))


def _mended(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character. Sound text fails the way back, and stays."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text
