"""What Claude.ai's export has beside conversations: memories and projects, in one file of each or in one apiece."""

from collections.abc import Iterator
from dataclasses import replace

from prismdb.formats.api.blocks import NO_TEXT, Record, as_list, as_record, optional_text
from prismdb.formats.api.prose import prose_in
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.records import Located, guarded
from prismdb.formats.common.timestamps import read_time
from prismdb.model.message import DOCUMENT, SYSTEM, Found, Message, Skipped
from prismdb.model.remarks import Described


def is_memory(record: Record) -> bool:
    return not record.keys().isdisjoint(("conversations_memory", "project_memories", "memory_files"))


def is_project(record: Record) -> bool:
    is_named = {"uuid", "name"} <= record.keys() and record.keys().isdisjoint(("role", "messages"))
    return is_named and ("prompt_template" in record or isinstance(record.get("docs"), list))


def read_memory(entry: Entry, record: Located, fields: Record) -> Iterator[Found]:
    """Claude wrote these notes, so they are documents and not the user's words."""
    account = optional_text(fields.get("account_uuid"), "account_uuid")
    name = f"claude/memories/{account}" if account else "claude/memories"
    source, projects = entry.exported(name, is_whole_file=record.is_whole_file), fields.get("project_memories")
    yield Described(source, "Claude's memory")
    by_project = projects.items() if isinstance(projects, dict) else enumerate(as_list(projects, "project_memories"), 1)
    notes = {"conversations": fields.get("conversations_memory")} | {f"project/{key}": note for key, note in by_project}
    for key, note in notes.items():
        if (text := prose_in(note, is_text=True)).strip():
            yield source, Message(DOCUMENT, text, key)
    yield from _files(source, as_list(fields.get("memory_files"), "memory_files"), record.where)


def read_project(entry: Entry, record: Located, fields: Record) -> Iterator[Found]:
    name = f"claude/project/{optional_text(fields['uuid'], 'uuid')}"
    source = entry.exported(name, is_whole_file=record.is_whole_file)
    # The project's own `updated_at` moves with every chat, and would date old words anew.
    header = Message(DOCUMENT, "", timestamp=read_time(fields.get("created_at")))
    found: list[Found] = [
        (source, replace(header, role=role, content=text, id=key))
        for role, key in ((DOCUMENT, "description"), (SYSTEM, "prompt_template"))
        if isinstance(text := fields.get(key), str) and text.strip()
    ]
    found += _files(source, as_list(fields.get("docs"), "docs"), record.where)
    if any(isinstance(each, tuple) for each in found):
        yield Described(source, optional_text(fields["name"], "name"))
    yield from found or [Skipped("empty project", record.where)]


def _files(source: str, files: list[object], place: str) -> Iterator[Found]:
    for number, file in enumerate(files, 1):
        where = f"{place} document {number}"
        yield from guarded(_file(source, file, where), where)


def _file(source: str, value: object, where: str) -> Iterator[Found]:
    file = as_record(value, "a document")
    name = optional_text(file.get("filename") or file.get("file_name") or file.get("path"), "its name")
    if (text := prose_in(file.get("content"), is_text=True)).strip():
        time = read_time(file.get("updated_at") or file.get("created_at"))
        yield source, Message(DOCUMENT, text, optional_text(file.get("uuid"), "uuid") or name, name, time)
    else:
        yield Skipped(NO_TEXT, where)
