"""The one shape that every messenger is parsed into, and its way to messages."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from prismdb.formats.api.blocks import NO_TEXT, Record, as_record
from prismdb.formats.common.blobs import without_base64
from prismdb.formats.common.chronology import by_time
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.fields import match_fields, role_and_name
from prismdb.formats.common.records import BAD_RECORD, guarded
from prismdb.formats.messengers.words import without_repeats
from prismdb.model.limits import MESSAGE_CHARS
from prismdb.model.message import DOCUMENT, USER, Former, Found, Message, Skipped
from prismdb.model.remarks import Described

NOTICE = "a messenger's notice"

_LABEL_CHARS = 200


class Post(NamedTuple):
    """What one sender sent at one time. `id` is the messenger's own, if it gives one."""

    where: str
    speaker: str
    time: datetime | None
    text: str
    extras: Sequence[str] = ()  # polls, contacts, files' names: the sender's too, but exports differ in them
    shared: Sequence[tuple[str, str]] = ()  # other people's words, each with its author
    id: str = ""
    role: str = USER
    thread: str = ""
    formerly: Former | None = None


Posts = Iterable[Post | Skipped]


def conversation(source: str, title: str, posts: Posts, *, is_in_order: bool = False) -> Iterator[Found]:
    """A chat's messages, oldest first. Posts that are in order already are streamed."""
    uses: Counter[str] = Counter()
    is_described = not title
    for post in posts if is_in_order else by_time(posts, _time_of):
        for each in [post] if isinstance(post, Skipped) else _messages(post, post.id or made_id(post, uses)):
            if isinstance(each, Message) and not is_described:
                is_described = True
                yield Described(source, title[:_LABEL_CHARS])
            yield each if isinstance(each, Skipped) else (source, each)


def parsed(items: Iterable[object], where: str, parse: Callable[[Record, str], Posts]) -> Posts:
    """The posts in a JSON list. A malformed item costs only itself."""
    for number, item in enumerate(items, 1):
        place = f"{where} message {number}"
        yield from guarded(_parsed(item, place, parse), place)


def _parsed(item: object, where: str, parse: Callable[[Record, str], Posts]) -> Iterator[Post | Skipped]:
    yield from parse(as_record(item, "a message"), where)


def chat_name(title: str, people: Set[str]) -> str:
    """For a chat without an id. Two people's is known by them, which needs no title; a group outlasts its members."""
    is_group = title and (len(people) > 2 or title not in people)
    name = title if is_group else ", ".join(sorted(people))
    return name if len(name) <= _LABEL_CHARS else f"{name[:_LABEL_CHARS]} {_digest(name)}"


def file_name(name: str) -> str:
    """As it was typed. A zip may hold UTF-8 without saying so, and macOS takes accents apart."""
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def former(entry: Entry, record: Record) -> Former | None:
    """Where the first release, which took the record for any chat's, stored it."""
    values = list(record.values())
    fields = {field: values[position] for field, position in match_fields(record, {}).items()}
    text, speaker, key = fields.get("text"), fields.get("speaker"), fields.get("id")
    if not (text and speaker and isinstance(speaker, str)) or isinstance(text, dict):
        return None
    source = entry.part(str(fields["conversation"])) if fields.get("conversation") else entry.source
    if key is not None:
        return Former(source, str(key))
    return Former(source, None, without_base64(str(text)), role_and_name(None, speaker)[0])


def _time_of(post: Post | Skipped) -> datetime | None:
    return post.time if isinstance(post, Post) else None


def made_id(post: Post, uses: Counter[str]) -> str:
    """Not from the position, since old messages get cut off, nor from the speaker, since contacts get renamed."""
    text = post.text or " ".join([*post.extras, *(text for _, text in post.shared)])
    key = _digest(" ".join([str(post.time), *text.split()]))
    uses[key] += 1
    return key if uses[key] == 1 else f"{key}-{uses[key]}"


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _messages(post: Post, key: str) -> Iterator[Message | Skipped]:
    """Shared words are documents, or they would be taken for what the sender says of themselves."""
    own = "\n".join(without_repeats([post.text, *post.extras]))
    pieces = [(post.role, post.speaker, own), *((DOCUMENT, author, text) for author, text in post.shared)]
    kept = [(number, *piece) for number, piece in enumerate(pieces, 1) if piece[2].strip()]
    if not kept:
        yield Skipped(NO_TEXT, post.where)
    for number, role, name, text in kept:
        if len(text) > MESSAGE_CHARS or len(key) > _LABEL_CHARS:
            yield Skipped(BAD_RECORD, f"{post.where}: its text or its id is too long")
            continue
        yield Message(
            role,
            text,
            key if number == 1 else f"{key}#{number}",
            name.strip()[:_LABEL_CHARS] or None,
            post.time,
            post.thread.strip()[:_LABEL_CHARS] or None,
            {"shared_by": post.speaker} if number > 1 and post.speaker else {},
            formerly=post.formerly if number == kept[0][0] else None,
            has_global_id=not post.id,  # made from the time and the words, whereas an app numbers each chat's
        )
