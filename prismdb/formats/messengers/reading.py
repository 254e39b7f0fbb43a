"""Messengers' exports: which files are theirs, and their readers."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from itertools import groupby, islice
from types import ModuleType

from prismdb.formats.api.blocks import fields_of
from prismdb.formats.common.containers import Member
from prismdb.formats.common.entry import Entry, Reader, UnreadableError
from prismdb.formats.common.records import peek
from prismdb.model.message import Found

# Keys that make a file worth parsing. Inside a string their quotes would be escaped.
_KEYS = {
    "telegram": r'"(?:date_unixtime|text_entities|personal_information)"\s*:|"about"\s*:\s*"[^"]{0,2000}Telegram'
    r'|"type"\s*:\s*"(?:(?:personal|bot)_chat|saved_messages|(?:private|public)_(?:(?:super)?group|channel))"',
    "messenger": r'"(?:timestamp_ms|thread_path|threadName)"\s*:',
    "slack": r'"ts"\s*:\s*"?[0-9]{9,10}[."]',
}
_RECORDS_TRIED = 20
_PART = re.compile(r"message_([0-9]{1,6})\.(?:json|html)$")


def _module(name: str) -> ModuleType:
    """Their patterns are slow to compile, and a hook imports a log at every turn."""
    return import_module(f"prismdb.formats.messengers.{name}")


def _read(format: str, entry: Entry) -> Iterator[Found]:
    if format in _KEYS and entry.opening.startswith("<"):
        raise UnreadableError("a chat exported as HTML", "export it again, and choose JSON as the format")
    reader: Reader = _module(format).read
    return reader(entry)


READERS: dict[str, Reader] = {format: partial(_read, format) for format in ("whatsapp", *_KEYS)}


def format_of(entry: Entry) -> str | None:
    opening = entry.opening
    if opening.startswith("<"):
        return _format_of_page(entry)
    if re.match(r'[\[\s]*+(?:\{|null|")', opening):
        return next((format for format, keys in _KEYS.items() if re.search(keys, opening) and _is(format, entry)), None)
    return "whatsapp" if _module("whatsapp").recognises(opening, entry.path.name) else None


def is_sidecar(entry: Entry) -> bool:
    """Whether the file holds no conversation, and only serves the others of its export."""
    return entry.suffix == ".json" and bool(_module("slack_workspace").is_sidecar(entry))


def lookalike(text: str) -> str | None:
    """Why text is no plain document, if it is plainly a chat, mail or subtitles."""
    reason: str | None = _module("lookalikes").lookalike(text)
    return reason


def oldest_first(members: Iterable[Member]) -> list[Member]:
    """The same files, with the parts of each of Meta's threads in the order of time: `message_1.json` is the newest."""
    runs = groupby(members, lambda member: _PART.sub("", member.name))
    return [member for _, run in runs for member in sorted(run, key=_part_number, reverse=True)]


def _part_number(member: Member) -> int:
    return int(part[1]) if (part := _PART.search(member.name)) else 0


def _format_of_page(entry: Entry) -> str | None:
    page = entry.opening
    if 'class="page_wrap"' in page and re.search(r'<div class="message (?:default|service)', page):
        return "telegram"
    is_metas = re.search(r'class="[^"]{0,80}(?:_a6-g|uiBoxWhite)', page)
    return "messenger" if is_metas and (_PART.fullmatch(entry.path.name) or "messages/inbox/" in page) else None


def _is(format: str, entry: Entry) -> bool:
    parser = _module(format)
    if format == "telegram" and parser.is_streamed(entry):
        return True
    try:
        return any(parser.recognises(fields_of(record.value)) for record in islice(peek(entry), _RECORDS_TRIED))
    except UnreadableError:
        return False
