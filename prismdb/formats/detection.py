"""Which reader a file gets: by its shape where that is certain, and by its extension otherwise."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from prismdb.formats.api import chat
from prismdb.formats.api.blocks import fields_of
from prismdb.formats.assistants import chatgpt, claude_ai
from prismdb.formats.coding_agents import reading as agents
from prismdb.formats.common.containers import READ_ERRORS
from prismdb.formats.common.entry import Entry, Reader, UnreadableError, lazy_reader
from prismdb.formats.common.records import looks_like_json, peek
from prismdb.formats.documents import reading as documents
from prismdb.formats.documents import shapes
from prismdb.formats.messengers import reading as messengers
from prismdb.formats.tables import table
from prismdb.formats.tables.layout import has_known_header
from prismdb.model.message import Found, Skipped

ANY_AGENT = "agent-log"

FORMATS: dict[str, Reader] = {
    "messages": chat.read,
    "openai": chat.read,
    "anthropic": chat.read,
    "chatgpt": chatgpt.read,
    "claude": claude_ai.read,
    **{agent: partial(agents.read, agent) for agent in agents.AGENTS},
    ANY_AGENT: agents.read_any,
    **messengers.READERS,
    "mail": lazy_reader("mail.reading"),
    "csv": table.read,
    **documents.READERS,
}
SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".eml", ".mbox", ".mbx"), "mail"),
    **documents.SUFFIXES,
}

_EXPORTS = (
    (chatgpt.recognises, chatgpt.read),
    (claude_ai.recognises, claude_ai.read),
)
_HTML_OPENING = re.compile(r"<!doctype\s+html|<html[\s>]", re.IGNORECASE)


def is_known_kind(entry: Entry) -> bool:
    """Whether a file in a folder or an archive is worth reading. Mail programs give theirs no extension."""
    if entry.suffix in (*SUFFIXES, ".zip"):
        return True
    with suppress(*READ_ERRORS):
        return (not entry.suffix or entry.path.parent.name in shapes.MAILDIR) and shapes.format_of(entry) == "mail"
    return False


def detect(entry: Entry) -> Reader:
    if agent := agents.bookmarked_agent(entry):
        return FORMATS[agent]
    by_suffix = SUFFIXES.get(entry.suffix)
    if entry.size and by_suffix not in ("json", "csv", "markdown", "html"):
        if name := shapes.format_of(entry):
            return FORMATS[name]
        if by_suffix in ("mail", "pdf", "docx"):  # these are not read as text
            return FORMATS[by_suffix]
    if not entry.opening and not entry.is_large:
        raise UnreadableError("no messages", "the file is empty")
    if by_suffix in (None, "text", "json", "html") and (name := messengers.format_of(entry)):
        return FORMATS[name]
    if by_suffix == "json" or looks_like_json(entry):
        return _json_reader(entry)
    name = by_suffix or _by_opening(entry)
    return partial(_read_prose, FORMATS[name]) if name in ("text", "markdown") else FORMATS[name]


def _by_opening(entry: Entry) -> str:
    if entry.opening.startswith("WEBVTT"):
        return "webvtt"
    if _HTML_OPENING.match(entry.opening):
        return "html"
    return "csv" if entry.job.columns or has_known_header(entry.opening) else "text"


def _read_prose(read: Reader, entry: Entry) -> Iterator[Found]:
    yield from read(entry)
    if reason := messengers.lookalike(entry.opening):
        yield Skipped(reason, f"{entry.label}: its words are stored as one document, without speakers or times")


def _json_reader(entry: Entry) -> Reader:
    first = None
    for record in peek(entry):
        first = first or record
        fields = fields_of(record.value)
        if fields.get("type") == "prismdb":  # its records span scopes, and include hidden messages
            raise UnreadableError("a prismdb export", "use `restore` to read it")
        for recognises, read in _EXPORTS:
            if recognises(fields):
                return read
        if agent := agents.agent_of(fields):
            return FORMATS[agent]
        if "agent-transcripts" in entry.path.parts and agents.AGENTS["cursor"].resembles(fields):
            return FORMATS["cursor"]
        if chat.recognises(record.value, entry.job.columns):
            return chat.read
    if first is None:
        advice = "; a file this large must be in UTF-8" if entry.is_large else ""
        raise UnreadableError("no messages", f"it holds no valid JSON record{advice}")
    shape = f"has the keys {list(first.value)!r:.160}" if isinstance(first.value, dict) else "is not an object"
    raise UnreadableError(
        "unknown JSON shape",
        f"its first record {shape}; give messages with 'role' and 'content' or a chat export, "
        "or name the format 'text' to store it as a document",
    )
