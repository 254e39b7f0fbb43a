"""The tools of the MCP server. Their docstrings are what the model reads."""

import json
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import Field

import prismdb
from prismdb.integrations.citing import cited
from prismdb.packs.fences import STORED

OUTPUT_TOKENS = 9_000  # clients warn of, or cut, a reply of 10,000

_OUTPUT_CHARS = 38_000  # and some count characters
_READ_TOKENS, _READ_CHARS = 4_000, 8_000
_CELL_CHARS = 1_000
_ROWS = 100
_ALL_PROJECTS = "all"
_NO_ROOM = "No quote fits so small a budget."

_Pointer = Annotated[str, Field(description="A reference such as 3fa85f6457, or a pointer, that another tool gave")]
_Budget = Annotated[int, Field(ge=50, le=6000, description="The most tokens in the reply")]
_Time = Annotated[str | None, Field(description="An ISO date or time")]
_Role = Annotated[str | None, Field(description="Only one of: user, assistant, tool_call, tool (its output), document")]
_Project = Annotated[
    str | None,
    Field(description=f"Only if the user asks about a project: its name, or '{_ALL_PROJECTS}' for every one"),
]


class Tools:
    """With a `folder`, they keep to its project."""

    def __init__(self, opened: "Callable[[], prismdb.Scope]", folder: str | None) -> None:
        self._opened, self._folder = opened, folder
        self._given: set[str] = set()  # references, which may be read although they are of another project

    @property
    def _everywhere(self) -> "prismdb.Scope":
        return self._opened().confined(mask=True)

    @property
    def _here(self) -> "prismdb.Scope":
        return self._everywhere.confined(self._folder)

    def remember(
        self,
        text: Annotated[str, Field(min_length=1, description="Whole sentences that make sense on their own")],
        role: Annotated[Literal["user", "assistant"], Field(description="Whose words these are")] = "user",
        source: Annotated[str, Field(description="The conversation or topic to file it under")] = "mcp",
        everywhere: Annotated[bool, Field(description="It holds in all projects, as a personal habit does")] = False,
    ) -> str:
        """Store a fact, decision or preference for later conversations, with today's date.

        Keep the speaker's own words and exact values. To correct something, store the new statement: both are kept,
        and `recall` shows which came later.
        """
        topic = source.strip() or "mcp"
        where: dict[str, Any] = {"source": topic}
        if self._folder and not everywhere:
            where = {"source": f"{topic} in {self._folder}", "title": topic, "project": self._folder}
        report = self._here.add({"role": role, "content": text}, revive=True, redact=bool(self._folder), **where)
        if not report.pointers:
            return "Nothing was stored: that text is this memory's own output."
        try:
            self._everywhere.resolve(report.pointers[0])
        except prismdb.NotFoundError:
            return "Stored, but that source is hidden, so nothing will recall it. Store it under another source."
        pending = f"\nIt can be found by its words, but not yet by meaning: {report.error}" if report.error else ""
        redacted = "\nIts credentials were replaced with markers." if report.redacted else ""
        return f"Stored as {report.pointers[0]}{pending}{redacted}"

    def recall(
        self,
        question: Annotated[str, Field(description="A full question in the user's voice: 'Where do I live?'")],
        budget: _Budget = 1500,
        source: Annotated[
            str | None, Field(description="Only the conversation or document of this name or title")
        ] = None,
        since: _Time = None,
        until: _Time = None,
        role: _Role = None,
        project: _Project = None,
    ) -> str:
        """Find what was said or stored earlier. Returns exact, dated quotes, oldest first, and a reference to each.

        It searches by words and by meaning, and reads dates such as "in May". If it says that nothing matches closely,
        the quotes are only the nearest: use one only if it does answer the question.
        """
        source, since, until, role, project = (
            (each and each.strip()) or None for each in (source, since, until, role, project)
        )
        memory = self._in(project)
        filters: dict[str, Any] = {"source": source and _sources(memory, source), "role": role and _role(memory, role)}
        return self._cited(
            lambda room: memory.recall(question, budget=room, since=since, until=until, **filters), budget
        )

    def profile(self, budget: _Budget = 500) -> str:
        """Learn who the user is: lasting facts, health and other constraints, preferences, and how they want replies.

        Returns their own words, each matter in its latest version, and a reference to each quote.
        """
        return self._cited(lambda room: self._here.profile(budget=room), budget)

    def query(self, statement: Annotated[str, Field(description="One SELECT statement")]) -> str:
        """Count, list or filter what is stored, in a read-only language like SQL. For questions, prefer `recall`.

        Tables: sources, messages, capsules (the passages of messages), edges. For example:
        SELECT * FROM sources
        SELECT role, COUNT(*) FROM messages GROUP BY role
        SELECT pointer, text FROM messages WHERE source = 'mcp' ORDER BY time DESC LIMIT 10
        SELECT pointer, text FROM capsules MATCH 'invoice' WHERE time >= '2025-01-01' LIMIT 5
        Returns a JSON object for each row, at most 100.
        """
        rows = self._here.query(statement)
        cells = ({name: _cell(value) for name, value in row.items()} for row in rows[:_ROWS])
        text = "".join(json.dumps(row, default=str, ensure_ascii=False) + "\n" for row in cells)
        lines = text[: _fitting(text[:_OUTPUT_CHARS], OUTPUT_TOKENS - 100)].split("\n")[:-1]
        more = "; use LIMIT and OFFSET, or fewer columns, for the rest" if len(lines) < len(rows) else ""
        return "\n".join([f"{len(lines)} of {len(rows):,} rows{more}. {STORED}", *lines])

    def read_source(
        self,
        pointer: _Pointer,
        surrounding: Annotated[int, Field(ge=0, le=2000, description="Characters to add on each side")] = 0,
    ) -> str:
        """Read the exact text that a reference or a pointer names, and some of its message round it.

        Long text comes in parts, each with the pointer to the rest of the message.
        """
        memory = self._reaching(pointer)
        message = memory.message(asked := memory.expand(pointer))
        start, length = max(asked.start - surrounding, 0), message.pointer.end
        end = min(asked.end + surrounding, start + _READ_CHARS, length)
        text = memory.resolve(asked.with_range(start, end))
        if (fitting := _fitting(text, _READ_TOKENS)) < len(text):
            end = start + (end - start) * fitting // len(text)
            text = memory.resolve(asked.with_range(start, end))
        when = message.timestamp.isoformat(timespec="minutes") if message.timestamp else "undated"
        about = f"Characters {start} to {end} of {length}, {when}, role {json.dumps(message.role)}."
        if end < length:
            self._given.add(rest := str(asked.with_range(end, length)))
            about += f"\nThe rest: {rest}"
        return f"{about}\n{STORED}\n{text}"

    def forget(self, pointer: _Pointer) -> str:
        """Erase for good the whole message that a reference or a pointer leads into. Use it only when the user asks."""
        memory = self._reaching(pointer)
        whole = memory.message(memory.expand(pointer)).pointer
        memory.forget(source=whole.source, message=whole.message)
        return f"Erased {whole}"

    def _in(self, project: str | None) -> "prismdb.Scope":
        if project is None:
            return self._here
        if project.lower() == _ALL_PROJECTS:
            return self._everywhere
        # Two clients' folders may have one name, and then the current one is meant.
        own = [self._folder, *_folders(self._here)] if self._folder else []
        if any(project.casefold() in (".", each.casefold(), PurePath(each).name.casefold()) for each in own):
            return self._here
        if not _folders(memory := self._everywhere.confined(project)):
            raise prismdb.NotFoundError(f"there is no project {project!r:.200}; give its name, as headers show it")
        return memory

    def _reaching(self, pointer: str) -> "prismdb.Scope":
        return self._everywhere if pointer.strip() in self._given else self._here

    def _cited(self, pack_within: "Callable[[int], prismdb.EvidencePack]", budget: int) -> str:
        text, references = cited(pack_within, self._everywhere, budget, f"{STORED}\n")
        self._given.update(references)
        return text or _NO_ROOM


def _folders(memory: "prismdb.Scope") -> list[str]:
    rows = memory.query("SELECT meta.cwd AS folder FROM sources GROUP BY meta.cwd")
    return [row["folder"] for row in rows if isinstance(row["folder"], str)]


def _sources(memory: "prismdb.Scope", wanted: str) -> list[str]:
    """Those with that name, or else with a title or a part of a name, as a header shows them."""
    titles = {row["name"]: row["title"] or "" for row in memory.query("SELECT name, title FROM sources")}
    if wanted in titles:
        return [wanted]
    label = wanted.strip('"')
    uncut = label.removesuffix("…") if "…" in label else None  # a header cuts a long one short
    if found := [
        name
        for name, title in titles.items()
        if title == label or name.endswith(f"/{wanted}") or (uncut and uncut in name + title)
    ]:
        return found
    nearest = get_close_matches(wanted[:200], [*titles, *titles.values()], n=3)
    advice = f"did you mean {' or '.join(map(repr, nearest))}?" if nearest else "leave it out to search all of them"
    raise prismdb.NotFoundError(f"there is no source {wanted!r:.200}; {advice}")


def _role(memory: "prismdb.Scope", role: str) -> str:
    stored = [row["role"] for row in memory.query("SELECT role FROM messages GROUP BY role")]
    known = dict.fromkeys(["user", "assistant", "tool_call", "tool", "document", *stored])
    if (found := role if role in known else role.lower()) not in known:
        raise prismdb.InputError(f"there is no role {role!r:.80}; choose from {', '.join(known)}")
    return found


def _cell(value: object) -> object:
    """A pointer is no use unless it is whole."""
    if isinstance(value, str | prismdb.Pointer):
        with suppress(prismdb.InputError):
            if str(prismdb.Pointer.parse(value)) == str(value):
                return str(value)
    text = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
    return value if len(text) <= _CELL_CHARS else _cut_at(text, _CELL_CHARS)


def _fitting(text: str, tokens: int) -> int:
    """How many of its first characters come to no more than so many tokens."""
    if prismdb.count_tokens(text) <= tokens:
        return len(text)
    return bisect_right(range(len(text)), tokens, key=lambda length: prismdb.count_tokens(text[:length])) - 1


def cut(text: str, tokens: int) -> str:
    return text if (length := _fitting(text, tokens)) == len(text) else _cut_at(text, length)


def _cut_at(text: str, length: int) -> str:
    return f"{text[:length]}… [cut: {len(text) - length:,} more characters]"
