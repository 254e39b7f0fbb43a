"""The working folder that a file belongs to, as the files round it tell. Each function takes an agent's own folder."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import PurePath

from prismdb.formats.api.blocks import Record, fields_of
from prismdb.formats.coding_agents.log import text_in
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.neighbours import children, lines_of
from prismdb.formats.common.records import Located, line_record
from prismdb.model.projects import slug_of
from prismdb.model.remarks import FOLDER, FOLDER_KEY

_OPENING_LINES = 200
_LOGS_ASKED = 20


def named(folder: str = "", key: str = "") -> Mapping[str, str]:
    return {name: value for name, value in ((FOLDER, folder), (FOLDER_KEY, key)) if value}


def of_claude_session(entry: Entry, session: PurePath) -> Mapping[str, str]:
    """The session's folder lies beside its log."""
    return named(_first_folder(entry, session.parent / f"{session.name}.jsonl"))


def of_claude_project(entry: Entry, project: PurePath) -> Mapping[str, str]:
    """A project's folder is named after the working folder, but its logs may have begun in others."""
    logs = [path for path in children(entry, project) if path.suffix == ".jsonl"][:_LOGS_ASKED]
    other = ""
    for folder in filter(None, (_first_folder(entry, log) for log in logs)):
        if re.sub(r"[^a-zA-Z0-9]", "-", folder) == project.name:
            return named(folder)
        other = other or folder
    is_slug = project.parent.name == "projects" and re.match(r"-|[A-Za-z]--", project.name)
    return named(other) or named(key=slug_of(project.name) if is_slug else "")


def of_gemini_project(entry: Entry, project: PurePath) -> Mapping[str, str]:
    root = next(lines_of(entry, project / ".project_root"), b"").decode("utf-8-sig", "replace").strip()
    is_hash = re.fullmatch(r"[0-9a-f]{64}", project.name) and children(entry, project / "chats")
    return named(root, project.name if is_hash else "")


def of_cursor_project(entry: Entry, project: PurePath) -> Mapping[str, str]:
    if not children(entry, project / "agent-transcripts"):
        return {}
    trust = line_record(b"".join(islice(lines_of(entry, project / ".workspace-trusted"), _OPENING_LINES)), "")
    return named(
        text_in(fields_of(trust.value if isinstance(trust, Located) else None), "workspacepath"), slug_of(project.name)
    )


def records_in(lines: Iterable[bytes]) -> Iterator[Record]:
    found = (line_record(line, "") for line in lines)
    return (fields_of(each.value) for each in found if isinstance(each, Located))


def _first_folder(entry: Entry, log: PurePath) -> str:
    opening = records_in(islice(lines_of(entry, log), _OPENING_LINES))
    return next((folder for record in opening if "sessionid" in record and (folder := text_in(record, "cwd"))), "")
