"""The files that agents keep beside their logs. They belong to the project of those logs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

from prismdb.formats.coding_agents import folders, own_output
from prismdb.formats.common.entry import Entry, Reader, UnreadableError
from prismdb.formats.common.neighbours import children, lines_of
from prismdb.model.message import DOCUMENT, OWN_OUTPUT, TOOL_RESULT, Found
from prismdb.model.remarks import Described

SIDECAR = "a coding agent's working file"

# The names of folders, by what they hold and then by agent.
_OUTPUTS = ("tool-results", "tool-outputs", "agent-tools", "terminals")
_NOTES = ("memory", "session-memory", "plans", "agent-transcripts")
_STATE = ("subagents", "checkpoints", "mcps")
_CLAUDE_CODE = ("tool-results", "memory", "session-memory", "subagents")
_FINDERS = (
    (_CLAUDE_CODE, folders.of_claude_project),
    (("tool-outputs", "memory", "plans", "checkpoints"), folders.of_gemini_project),
    (("agent-tools", "terminals", "agent-transcripts", "mcps"), folders.of_cursor_project),
)
_DEPTH = 3


def is_sidecar(entry: Entry) -> bool:
    """JSON that holds an agent's state, or that repeats a log."""
    path = entry.path
    if entry.suffix != ".json":
        return False
    if path.parent.name == "chats":  # Gemini CLI copies a session to JSON Lines when it is resumed
        return any(lines_of(entry, path.with_suffix(".jsonl")))
    if path.name == "logs.json" or path.name.startswith("checkpoint-"):
        return bool(folders.of_gemini_project(entry, path.parent) or children(entry, path.parent / "chats"))
    if path.name == "sessions-index.json" or (path.parent.name == "subagents" and path.name.endswith(".meta.json")):
        return True
    return (home := _home(path, (*_OUTPUTS, *_STATE))) is not None and bool(_folder(entry, home))


def folder_of(entry: Entry) -> Mapping[str, str] | None:
    """The working folder of a saved output or a note, if it is known. None for any other file."""
    if entry.suffix not in (".txt", ".md") or (home := _home(entry.path, (*_OUTPUTS, *_NOTES))) is None:
        return None
    return _folder(entry, home) or ({} if (home.name, entry.suffix) == ("tool-results", ".txt") else None)


def read(entry: Entry, folder: Mapping[str, str], reader: Reader) -> Iterator[Found]:
    """The document that `reader` finds, under the same source and id, but as tool output if that is what it is."""
    is_output = _home(entry.path, _OUTPUTS) is not None
    if is_output and own_output.opens_as_ours(entry.opening):
        raise UnreadableError(OWN_OUTPUT, "it only repeats what is stored")
    for found in reader(entry):
        if isinstance(found, tuple):
            source, message = found
            yield Described(source, metadata=folder, from_agent_log=True)
            found = source, replace(message, role=TOOL_RESULT) if is_output and message.role == DOCUMENT else message
        yield found


def _home(path: PurePath, names: tuple[str, ...]) -> PurePath | None:
    """The nearest of the folders above that has one of the names."""
    return next((folder for folder in path.parents[:_DEPTH] if folder.name in names), None)


def _folder(entry: Entry, home: PurePath) -> Mapping[str, str]:
    """It lies in a project's folder, or in that of a session inside it."""
    above = home.parent
    if home.name in _CLAUDE_CODE and (folder := folders.of_claude_session(entry, above)):
        return folder
    projects = [above] if home.name == "memory" else [above, above.parent]
    found = (find(entry, project) for project in projects for names, find in _FINDERS if home.name in names)
    return next(filter(None, found), {})
