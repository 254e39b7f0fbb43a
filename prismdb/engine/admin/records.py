"""A scope as plain records, and back. They hold what callers wrote, and nothing that can be derived from it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from prismdb.engine.write import appending
from prismdb.engine.write.checking import checked_message
from prismdb.indexes import Indexes
from prismdb.model import limits
from prismdb.model.capsule import format_id, parse_id
from prismdb.model.catalog import Catalog
from prismdb.model.errors import InputError
from prismdb.model.message import Message, Place
from prismdb.model.pointer import Pointer
from prismdb.model.times import UNKNOWN_TIME, from_micros, to_datetime, to_micros

Record = dict[str, Any]


def records_of(indexes: Indexes) -> Iterator[Record]:
    catalog = indexes.catalog
    messages, passages, parts, links, veils = (
        catalog.messages,
        catalog.passages,
        catalog.parts,
        catalog.links,
        catalog.veils,
    )
    for row in range(len(messages)):
        details = catalog.details(row)
        yield {
            "type": "message",
            "source": catalog.sources.name[messages.source[row]],
            "id": messages.id[row],
            "revision": int(messages.revision[row]),
            "position": int(messages.position[row]),
            "role": messages.role[row],
            "name": messages.name[row],
            "session": messages.session[row],
            "timestamp": _written(messages.time[row]),
            "stamped": bool(messages.stamped[row]),
            "content": catalog.content(row),
            **details._asdict(),
        }
    for passage, note in catalog.note_rows.items():
        cited = indexes.graph.parts_of(int(passages.id[passage]))
        yield {
            "type": "note",
            "kind": passages.kind[passage],
            "text": catalog.notes.text[note],
            "cites": [_pointer(catalog, parts.message[row], parts.start[row], parts.end[row]) for row in cited],
            "timestamp": _written(catalog.notes.time[note]),
        }
    for row in range(len(links)):
        yield {
            "type": "link",
            "from": _link_end(catalog, int(links.origin[row]), int(links.origin_anchor[row])),
            "to": _link_end(catalog, int(links.target[row]), int(links.target_anchor[row])),
            "relation": links.relation[row],
        }
    for source, origin, hidden in zip(veils.source, veils.origin, veils.hidden, strict=True):
        message = None if origin < 0 else messages.id[origin]
        yield {"type": "veil", "source": catalog.sources.name[source], "message": message, "hidden": bool(hidden)}


def _written(time: int) -> str | None:
    moment = from_micros(time)
    return moment.isoformat() if moment else None


def _pointer(catalog: Catalog, message: int, start: int, end: int) -> str:
    return str(catalog.pointer(int(message), int(start), int(end)))


def _link_end(catalog: Catalog, capsule: int, anchor: int) -> Record:
    """A span goes by its place, since its id changes when its message is cut anew."""
    passages = catalog.passages
    if anchor in catalog.note_rows:
        return {"note": format_id(capsule)}
    place = _pointer(catalog, passages.message[anchor], passages.start[anchor], passages.end[anchor])
    return {"span": place} if capsule == passages.id[anchor] else {"span": place, "composite": format_id(capsule)}


def replay(records: Iterable[Record], indexes: Indexes, span_bytes: int) -> None:
    for kind, run in groupby(records, lambda record: record["type"]):
        if kind == "message":
            _replay_messages(run, indexes, span_bytes)
            continue
        for record in run:
            if kind == "note":
                text = limits.checked_text("a note", record["text"], limits.NOTE_CHARS)
                cites = [Pointer.parse(pointer) for pointer in record["cites"]]
                note_kind, time = (
                    limits.checked_name("kind", record["kind"]),
                    to_micros(to_datetime(record["timestamp"])),
                )
                appending.append_note(indexes, note_kind, text, cites, time)
            elif kind == "link":
                (origin, origin_anchor), (target, target_anchor) = (
                    _found(indexes, record[end]) for end in ("from", "to")
                )
                relation = limits.checked_name("relation", record["relation"])
                appending.append_link(indexes, origin, target, relation, (origin_anchor, target_anchor))
            elif kind == "veil":
                if record["source"] not in indexes.catalog.source_rows:  # hidden, and its messages forgotten
                    indexes.catalog.sources.append([(limits.checked_name("source", record["source"]),)])
                    indexes.refresh()
                appending.append_visibility(indexes, record["source"], record["message"], bool(record["hidden"]))
            else:
                raise InputError(f"{kind!r:.80} is not a type of record")


def _replay_messages(records: Iterable[Record], indexes: Indexes, span_bytes: int) -> None:
    appender = appending.MessageAppender(indexes, span_bytes)
    for record in records:
        given = {
            name: record[name] for name in ("role", "content", "name", "timestamp", "session", "metadata", "call_id")
        }
        places = tuple(Place(int(offset), label) for offset, label in record["places"])
        new = checked_message(limits.checked_name("source", record["source"]), Message(**given, places=places), {})
        message_id = limits.checked_name("id", record["id"])
        latest = appender.latest(new.source, message_id)
        if record["revision"] != (latest.number + 1 if latest else 1):
            raise InputError(f"the revisions of the message {message_id!r} are out of order")
        time = UNKNOWN_TIME if new.time is None else new.time
        appender.append(new, message_id, time, bool(record["stamped"]), int(record["position"]))
    appender.finish()


def _found(indexes: Indexes, end: Mapping[str, str]) -> tuple[int, int]:
    """A link's end: its capsule and its anchor."""
    catalog = indexes.catalog
    if "note" in end:
        anchor = indexes.graph.passage(parse_id(end["note"]))
        if anchor is None:
            raise InputError(f"a link leads to the note {end['note']}, which is missing")
    else:
        pointer = Pointer.parse(end["span"])
        anchor = catalog.part(0, "", catalog.locate(pointer), pointer.start, pointer.end).first
    return parse_id(end["composite"]) if "composite" in end else int(catalog.passages.id[anchor]), anchor
