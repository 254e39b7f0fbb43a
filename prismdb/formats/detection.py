"""Which reader a file gets: by its shape where that is certain, and by its extension otherwise."""

import re

from prismdb.formats.api import chat
from prismdb.formats.api.blocks import as_record
from prismdb.formats.assistants import chatgpt, claude_ai
from prismdb.formats.coding_agents import claude_code
from prismdb.formats.common.entry import Entry, Reader, UnreadableError
from prismdb.formats.common.records import looks_like_json, peek
from prismdb.formats.documents import document, markdown, transcript, webpage
from prismdb.formats.tables import table
from prismdb.formats.tables.layout import has_known_header

FORMATS: dict[str, Reader] = {
    "messages": chat.read,
    "openai": chat.read,
    "anthropic": chat.read,
    "chatgpt": chatgpt.read,
    "claude": claude_ai.read,
    "claude-code": claude_code.read,
    "csv": table.read,
    "text": document.read_text,
    "markdown": markdown.read,
    "html": webpage.read,
    "webvtt": transcript.read,
}
SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".txt", ".text", ".log", ".rst", ".adoc", ".org"), "text"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".vtt": "webvtt",
}

_EXPORTS = (
    (chatgpt.recognises, chatgpt.read),
    (claude_ai.recognises, claude_ai.read),
    (claude_code.recognises, claude_code.read),
)
_HTML_OPENING = re.compile(r"<!doctype\s+html|<html[\s>]", re.IGNORECASE)


def detect(entry: Entry) -> Reader:
    by_suffix = SUFFIXES.get(entry.suffix)
    if not entry.opening and not entry.is_large:
        raise UnreadableError("no messages", "the file is empty")
    if by_suffix == "json" or looks_like_json(entry):
        return _json_reader(entry)
    if by_suffix:
        return FORMATS[by_suffix]
    if entry.opening.startswith("WEBVTT"):
        return transcript.read
    if _HTML_OPENING.match(entry.opening):
        return webpage.read
    return table.read if entry.job.columns or has_known_header(entry.opening) else document.read_text


def _json_reader(entry: Entry) -> Reader:
    first = None
    for record in peek(entry):
        first = first or record
        fields = as_record(record.value, "a record") if isinstance(record.value, dict) else {}
        if fields.get("type") == "prismdb":  # its records span scopes, and include hidden messages
            raise UnreadableError("a prismdb export", "use `restore` to read it")
        for recognises, read in _EXPORTS:
            if recognises(fields):
                return read
        if chat.recognises(record.value, entry.job.columns):
            return chat.read
    if first is None:
        advice = "; a file this large must be in UTF-8" if entry.is_large else ""
        raise UnreadableError("no messages", f"it holds no valid JSON record{advice}")
    shape = f"has the keys {list(first.value)!r:.160}" if isinstance(first.value, dict) else "is not an object"
    raise UnreadableError(
        "unknown JSON shape",
        f"its first record {shape}; give messages with 'role' and 'content', or a chat export",
    )
