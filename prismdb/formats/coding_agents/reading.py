"""A log's way through its reader: from the start, or from where the last import left off."""

import codecs
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from prismdb.formats.api.blocks import Record, fields_of
from prismdb.formats.coding_agents.claude_code import ClaudeCodeLog
from prismdb.formats.coding_agents.codex import CodexLog
from prismdb.formats.coding_agents.cursor import CursorLog
from prismdb.formats.coding_agents.gemini import GeminiLog
from prismdb.formats.coding_agents.log import Log, Mark, WholeLogNeededError
from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.common.records import Advance, Located, line_record, records
from prismdb.model.message import Found, Skipped
from prismdb.model.remarks import Bookmark

AGENTS: dict[str, type[Log]] = {
    "claude-code": ClaudeCodeLog,
    "codex": CodexLog,
    "gemini": GeminiLog,
    "cursor": CursorLog,
}

_VERSION = 2  # of the readers' memos; a bookmark of another is not used
_CHECKED_BYTES = 4096
_TELLING_RECORDS = 100
_OBJECT_ON_A_LINE = re.compile(rb"\s*\{[^\r\n\0]*(?:\}[ \t,]*\r?\n|\r?\Z)")
_SESSION_WITH_ITEMS = re.compile(rb'\s*\{\s*"session":')


def agent_of(record: Record) -> str | None:
    return next((agent for agent, log in AGENTS.items() if log.recognises(record)), None)


def bookmarked_agent(entry: Entry) -> str | None:
    return bookmarked[0] if (bookmarked := _bookmarked(entry)) else None


def read_any(entry: Entry) -> Iterator[Found]:
    """The log of whichever agent. One that has only just been started gives nothing."""
    if agent := bookmarked_agent(entry) or _writer_of(entry):
        yield from read(agent, entry)


def read(agent: str, entry: Entry) -> Iterator[Found]:
    log = None
    if (bookmarked := _bookmarked(entry)) and bookmarked[0] == agent:
        with suppress(WholeLogNeededError):
            log = _filled(AGENTS[agent](entry, bookmarked[1]))
    log = log or _filled(AGENTS[agent](entry, Mark()))
    source = None
    for found in log.found():
        source = found[0] if isinstance(found, tuple) else source
        yield found
    if log.is_tail:
        source = source or log.source_of(log.memo.first or "")
    if source and entry.archive is None and _has_lines(entry):
        state = {"agent": agent, "checksum": _checksum(entry, log.mark.offset), **log.mark._asdict()}
        yield Bookmark(source, str(entry.path), state)


def _filled(log: Log) -> Log:
    entry = log.entry
    if not _has_lines(entry):
        for record in _records(entry, entry.advance):
            log.take(record)
        return log
    offset, number, _ = log.mark
    for line in _lines(entry, offset):
        if line.strip():
            log.take(line_record(line, f"{entry.label} line {number}", is_utf8=entry.is_large))
        if line.endswith(b"\n"):  # or it may be half written
            offset, number = offset + len(line), number + 1
            log.arrive(offset, number)
            entry.advance(offset / max(entry.size, offset))
    return log


def _records(entry: Entry, advance: Advance) -> Iterator[Located | Skipped]:
    """Of Codex's first rollouts, `records` would give the items without their session."""
    if _SESSION_WITH_ITEMS.match(_opening(entry)):
        return iter([line_record(entry.text, entry.label)])
    return records(entry, advance)


def _lines(entry: Entry, offset: int = 0) -> Iterator[bytes]:
    with entry.open() as stream:
        stream.seek(offset)
        for line in stream:
            yield line
            if not line.endswith(b"\n"):  # what the agent writes meanwhile is the rest of this line
                return


def _opening(entry: Entry) -> bytes:
    return entry.head[:_CHECKED_BYTES].removeprefix(codecs.BOM_UTF8)


def _has_lines(entry: Entry) -> bool:
    """As agents write them. A log that was saved again in another way takes the general path, with no bookmark."""
    return _OBJECT_ON_A_LINE.match(_opening(entry)) is not None


def _writer_of(entry: Entry) -> str | None:
    opening = _opening(entry).lstrip()
    first: Iterator[Located | Skipped] = iter(())
    if _has_lines(entry):
        lines = ((line_record(line, entry.label), line) for line in _lines(entry) if line.strip())
        first = (record for record, line in lines if isinstance(record, Located) or line.endswith(b"\n"))
    elif opening.startswith(b"{"):
        first = _records(entry, lambda share: None)
    is_begun = not opening or opening.startswith(b"{")
    for record in islice(first, _TELLING_RECORDS):
        fields, is_begun = fields_of(record.value if isinstance(record, Located) else None), False
        if agent := agent_of(fields) or next((name for name, log in AGENTS.items() if log.resembles(fields)), None):
            return agent
    if not is_begun:
        raise UnreadableError(
            "not a coding agent's log", "give a session's log of Claude Code, Codex, Gemini or Cursor"
        )
    return None


def _bookmarked(entry: Entry) -> tuple[str, Mark] | None:
    """The agent and the place to go on from, unless the file has been cut short or replaced."""
    state = entry.job.bookmark(str(entry.path)) if entry.archive is None else None
    if not state or state.get("checksum") != _checksum(entry, state.get("offset", 0)) or not state["offset"]:
        return None
    return state["agent"], Mark(state["offset"], state["line"], state["memo"])


def _checksum(entry: Entry, offset: int) -> int:
    """Of the file's opening and the bytes before the offset. Under another source the log is new, so that counts."""
    length = min(offset, _CHECKED_BYTES)
    with entry.open() as stream:
        opening = stream.read(length)
        stream.seek(offset - length)
        return zlib.crc32(ascii((_VERSION, entry.source, entry.job.source)).encode() + opening + stream.read(length))
