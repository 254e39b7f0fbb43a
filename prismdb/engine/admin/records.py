"""A scope as plain records, and back. They hold what callers wrote, and nothing that can be derived from it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

import msgpack

from prismdb.engine.write import appending
from prismdb.engine.write.checking import checked_description, checked_message, checked_metadata, checked_size
from prismdb.indexes import Indexes
from prismdb.model import limits
from prismdb.model.capsule import format_id, parse_id
from prismdb.model.catalog import Catalog
from prismdb.model.errors import InputError
from prismdb.model.message import Message, Place
from prismdb.model.pointer import Pointer
from prismdb.model.times import AS_WRITTEN, INSTANT, UNKNOWN_TIME, MessageDate, from_micros, to_datetime, to_micros
from prismdb.storage.upgrades import Record

_ZONE_NAMES = {AS_WRITTEN: "as written", INSTANT: "instant"}
_ZONES = {name: zone for zone, name in _ZONE_NAMES.items()}
_DAY_SECONDS = 86_400


def records_of(indexes: Indexes) -> Iterator[Record]:
    catalog = indexes.catalog
    passages, links, log = catalog.passages, catalog.links, catalog.visibility
    yield from (_message_record(catalog, row) for row in range(len(catalog.messages)))
    for row, message in enumerate(catalog.amendments.message.tolist()):
        yield {
            "type": "amendment",
            "source": catalog.source_of(message),
            "id": catalog.messages.id[message],
            "revision": int(catalog.messages.revision[message]),
            "valid_from": _time_text(catalog.amendments.valid_from[row]),
            "metadata": catalog.metadata(~row),
        }
    for passage, note in catalog.note_rows.items():
        yield {
            "type": "note",
            "kind": passages.kind[passage],
            "text": catalog.notes.text[note],
            "cites": [str(catalog.pointer(*each)) for each in indexes.graph.ranges_of(int(passages.id[passage]))],
            "timestamp": _time_text(catalog.notes.time[note]),
        }
    for row in range(len(links)):
        yield {
            "type": "link",
            "from": _link_end(catalog, int(links.from_id[row]), int(links.from_anchor[row])),
            "to": _link_end(catalog, int(links.to_id[row]), int(links.to_anchor[row])),
            "relation": links.relation[row],
        }
    for source, row, hidden, by_import in zip(log.source, log.message, log.hidden, log.by_import, strict=True):
        target = {"source": catalog.sources.name[source], "message": None if row < 0 else catalog.messages.id[row]}
        yield {"type": "visibility", **target, "hidden": bool(hidden)} | ({"by_import": True} if by_import else {})
    for source in catalog.description_rows:
        if (description := catalog.description(source)) != (None, {}):
            yield {"type": "description", "source": catalog.sources.name[source], **description._asdict()}


def _message_record(catalog: Catalog, row: int) -> Record:
    messages, zone = catalog.messages, int(catalog.messages.zone[row])
    return {
        "type": "message",
        "source": catalog.source_of(row),
        "id": messages.id[row],
        "revision": int(messages.revision[row]),
        "position": int(messages.position[row]),
        "role": messages.role[row],
        "name": messages.name[row],
        "session": messages.session[row],
        "timestamp": _time_text(messages.time[row]),
        "zone": _ZONE_NAMES.get(zone, zone),
        "stamped": bool(messages.stamped[row]),
        "valid_from": _time_text(messages.valid_from[row]),
        "failed": bool(messages.failed[row]),
        "content": catalog.content(row),
        **catalog.details(row)._asdict(),
    }


def _time_text(time: int) -> str | None:
    moment = from_micros(time)
    return moment.isoformat() if moment else None


def _link_end(catalog: Catalog, capsule: int, anchor: int) -> Record:
    """A span goes by its range, since its id changes when its message is cut anew."""
    passages = catalog.passages
    if anchor in catalog.note_rows:
        return {"note": format_id(capsule)}
    span = str(catalog.passage_pointer(anchor))
    return {"span": span} if capsule == passages.id[anchor] else {"span": span, "composite": format_id(capsule)}


def replay(records: Iterable[Record], indexes: Indexes, span_bytes: int) -> None:
    for kind, run in groupby(records, lambda record: record["type"]):
        if kind == "message":
            _replay_messages(run, indexes, span_bytes)
        elif kind in _REPLAYS:
            for record in run:
                _REPLAYS[kind](record, indexes)
        else:
            raise InputError(f"{kind!r:.80} is not a type of record")


def _replay_amendment(record: Record, indexes: Indexes) -> None:
    catalog = indexes.catalog
    if (row := catalog.revision(record["source"], record["id"], record["revision"])) is None:
        raise InputError(f"an amendment is of a revision of the message {record['id']!r:.80} that is missing")
    packed = checked_size("a message's metadata", msgpack.packb(checked_metadata(record["metadata"])))
    catalog.amendments.append([(row, to_micros(to_datetime(record["valid_from"])), packed)])
    indexes.refresh()


def _replay_note(record: Record, indexes: Indexes) -> None:
    text = limits.checked_text("a note", record["text"], limits.NOTE_CHARS)
    kind, cites = limits.checked_name("kind", record["kind"]), [Pointer.parse(each) for each in record["cites"]]
    appending.append_note(indexes, kind, text, cites, to_micros(to_datetime(record["timestamp"])))


def _replay_link(record: Record, indexes: Indexes) -> None:
    (from_id, from_anchor), (to_id, to_anchor) = (
        _parsed_end(indexes, record["from"]),
        _parsed_end(indexes, record["to"]),
    )
    relation = limits.checked_name("relation", record["relation"])
    appending.append_link(indexes, from_id, to_id, relation, (from_anchor, to_anchor))


def _replay_visibility(record: Record, indexes: Indexes) -> None:
    if record["source"] not in indexes.catalog.source_rows:  # hidden, and its messages forgotten
        indexes.catalog.sources.append([(limits.checked_name("source", record["source"]),)])
        indexes.refresh()
    hidden, by_import = bool(record["hidden"]), bool(record.get("by_import"))
    appending.append_visibility(indexes, record["source"], record["message"], hidden, by_import)


def _replay_description(record: Record, indexes: Indexes) -> None:
    appending.append_description(indexes, record["source"], checked_description(record["title"], record["metadata"]))


_REPLAYS = {
    "amendment": _replay_amendment,
    "note": _replay_note,
    "link": _replay_link,
    "visibility": _replay_visibility,
    "description": _replay_description,
}


def _replay_messages(records: Iterable[Record], indexes: Indexes, span_bytes: int) -> None:
    appender = appending.MessageAppender(indexes, span_bytes)
    for record in records:
        given = {name: record[name] for name in ("role", "content", "name", "session", "metadata", "call_id", "failed")}
        places = tuple(Place(int(offset), label) for offset, label in record["places"])
        new = checked_message(limits.checked_name("source", record["source"]), Message(**given, places=places), {})
        message_id = limits.checked_name("id", record["id"])
        latest = appender.latest(new.source, message_id)
        if record["revision"] != (latest.number + 1 if latest else 1):
            raise InputError(f"the revisions of the message {message_id!r} are out of order")
        date = MessageDate(_parsed_time(record["timestamp"]), _parsed_zone(record["zone"]), bool(record["stamped"]))
        appender.append(new, message_id, date, _parsed_time(record["valid_from"]), int(record["position"]))
    appender.finish()


def _parsed_time(time: str | None) -> int:
    return UNKNOWN_TIME if time is None else to_micros(to_datetime(time))


def _parsed_zone(written: str | int) -> int:
    if isinstance(written, int) and abs(written) >= _DAY_SECONDS:
        raise InputError(f"a zone of {written} seconds is more than a day from UTC")
    return written if isinstance(written, int) else _ZONES[written]


def _parsed_end(indexes: Indexes, end: Mapping[str, str]) -> tuple[int, int]:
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
