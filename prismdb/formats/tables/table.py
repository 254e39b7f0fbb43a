"""CSV and its relatives, one message a row."""

from collections.abc import Iterator
from functools import partial

from prismdb.formats.api.messages import EMPTY
from prismdb.formats.api.tool_turns import as_tool_turn, paired
from prismdb.formats.common.chronology import Chronology, Stamp
from prismdb.formats.common.entry import Entry
from prismdb.formats.common.fields import role_and_name
from prismdb.formats.common.records import guarded
from prismdb.formats.common.timestamps import read_time, time_of
from prismdb.formats.tables.layout import Layout, find_layout
from prismdb.formats.tables.rows import Row, rows
from prismdb.model.errors import InputError
from prismdb.model.message import Found, Message, Skipped


def read(entry: Entry) -> Iterator[Found]:
    return paired(_read_table(entry, find_layout(entry.text, entry.job.columns)))


def _read_table(entry: Entry, layout: Layout) -> Iterator[Found]:
    chronology = Chronology(partial(_stamps, entry, layout), entry.job.date_order)
    lines = entry.text.count("\n") + 1
    for row in rows(entry.text, layout.delimiter):
        where = f"{entry.label} line {row.line}"
        if row.line >= layout.first_line:
            source = _source_of(entry, _fields(row, layout))
            yield from chronology.due(source, guarded(_read_row(source, layout, row, chronology, where), where))
        elif not _is_header(row, layout):
            yield Skipped("above the table", where)
        entry.advance(row.line / lines)


def _stamps(entry: Entry, layout: Layout) -> Iterator[Stamp]:
    for row in rows(entry.text, layout.delimiter):
        if row.line >= layout.first_line:
            fields = _fields(row, layout)
            yield Stamp(_source_of(entry, fields), time_of(fields), f"line {row.line}")


def _source_of(entry: Entry, fields: dict[str, str]) -> str:
    return entry.part(key) if (key := fields.get("conversation", "").strip()) else entry.source


def _is_header(row: Row, layout: Layout) -> bool:
    return [cell.strip() for cell in row.cells] == layout.names


def _fields(row: Row, layout: Layout) -> dict[str, str]:
    return {field: row.cells[position] for field, position in layout.positions.items() if position < len(row.cells)}


def _read_row(source: str, layout: Layout, row: Row, chronology: Chronology, where: str) -> Iterator[Found]:
    fields = _fields(row, layout)
    if "text" not in fields or any(map(str.strip, row.cells[len(layout.names) :])):
        raise InputError(f"it has {len(row.cells)} cells for {len(layout.names)} columns; check its quotes")
    if _is_header(row, layout):
        yield Skipped("repeated header", where)
        return
    if not fields["text"].strip():
        yield Skipped(EMPTY, where)
        return
    role, name = role_and_name(fields.get("role"), fields.get("speaker"))
    message_id, session = (fields.get(field, "").strip() or None for field in ("id", "session"))
    others = {
        column: cell
        for position, (column, cell) in enumerate(zip(layout.names, row.cells, strict=False))
        if column and cell.strip() and position not in layout.positions.values()
    }
    time = read_time(time_of(fields), chronology.date_order)
    message = Message(role, fields["text"], message_id, name, time, session, others)
    yield source, as_tool_turn(message, source, fields.get("role"), fields.get("speaker"))
