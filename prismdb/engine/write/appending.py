"""Appending messages, notes, links and veils to a catalog."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from prismdb.engine.write.checking import CheckedMessage
from prismdb.indexes import Indexes
from prismdb.model.capsule import SPAN, format_id, note_id, span_id, text_key
from prismdb.model.catalog import Catalog
from prismdb.model.errors import InputError, NotFoundError
from prismdb.model.pointer import Pointer
from prismdb.planner.view import View


class Revision(NamedTuple):
    row: int
    number: int
    origin: int
    position: int
    digest: int
    role: str


class MessageAppender:
    """Gathers rows, and appends them to the catalog in one go at `finish`."""

    def __init__(self, indexes: Indexes, span_bytes: int) -> None:
        self._indexes, self._catalog, self._span_bytes = indexes, indexes.catalog, span_bytes
        self._messages: list[tuple[Any, ...]] = []
        self._spans: list[tuple[Any, ...]] = []
        self._sources: dict[str, int] = {}
        self._latest: dict[tuple[str, str], Revision] = {}
        self._positions: dict[str, int] = {}

    def latest(self, source: str, message_id: str) -> Revision | None:
        return self._latest.get((source, message_id)) or latest_revision(self._catalog, source, message_id)

    def next_position(self, source: str) -> int:
        if source not in self._positions:
            newest = self._catalog.newest.get(self._catalog.source_rows.get(source, -1))
            self._positions[source] = 0 if newest is None else int(self._catalog.messages.position[newest]) + 1
        return self._positions[source]

    def append(
        self, new: CheckedMessage, message_id: str, time: int, stamped: bool, position: int | None = None
    ) -> int:
        """Append a message, or a revision if its id is known. Returns its row."""
        catalog, source = self._catalog, new.source
        row = len(catalog.messages) + len(self._messages)
        if earlier := self.latest(source, message_id):
            number, origin, position = earlier.number + 1, earlier.origin, earlier.position
        else:
            number, origin, position = 1, row, self.next_position(source) if position is None else position
            self._positions[source] = position + 1
        source_row = catalog.source_rows.get(source)
        if source_row is None:
            source_row = self._sources.setdefault(source, len(catalog.sources) + len(self._sources))
        self._latest[source, message_id] = Revision(row, number, origin, position, new.digest, new.role)
        address = (source_row, message_id, number, origin, position)
        self._messages.append(
            (*address, new.role, new.name, new.session, time, stamped, new.text, new.digest, new.details)
        )
        for start, end, key in new.spans(self._span_bytes):
            capsule = span_id(catalog.scope, source, message_id, number, new.digest, start, end)
            self._spans.append((capsule, SPAN, row, start, end, key))
        return row

    def finish(self) -> None:
        if self._messages:
            self._catalog.sources.append((name,) for name in self._sources)
            self._catalog.messages.append(self._messages)
            self._catalog.passages.append(self._spans)
            self._indexes.refresh()


def latest_revision(catalog: Catalog, source: str, message_id: str) -> Revision | None:
    row, messages = catalog.latest(source, message_id), catalog.messages
    if row is None:
        return None
    numbers = (int(column[row]) for column in (messages.revision, messages.origin, messages.position, messages.digest))
    number, origin, position, digest = numbers
    return Revision(row, number, origin, position, digest, messages.role[row])


def append_note(indexes: Indexes, kind: str, text: str, cites: Sequence[Pointer], time: int) -> None:
    catalog = indexes.catalog
    capsule = note_id(catalog.scope, kind, text, cites)
    if any(pointer.start == pointer.end for pointer in cites):
        raise InputError("a note cannot cite an empty range; cite the words that it rests on")
    parts = [catalog.part(capsule, kind, catalog.locate(pointer), pointer.start, pointer.end) for pointer in cites]
    if indexes.graph.passage(capsule) is None:
        catalog.notes.append([(len(catalog.passages), text, time)])
        catalog.passages.append([(capsule, kind, parts[0].message, parts[0].start, parts[0].end, text_key(text))])
        catalog.parts.append(parts)
        indexes.refresh()


def anchor_of(view: View, capsule: int) -> int:
    """The passage that is the capsule, or a composite's first visible span."""
    graph, passage = view.indexes.graph, view.indexes.graph.passage(capsule)
    candidates = view.catalog.parts.first[graph.parts_of(capsule)] if passage is None else np.array([passage])
    visible = candidates[view.passages[candidates]]
    if not len(visible):
        raise NotFoundError(f"the scope {view.catalog.scope!r} has no capsule {format_id(capsule)}; use a hit's `id`")
    return int(visible[0])


def append_link(indexes: Indexes, origin: int, target: int, relation: str, anchors: tuple[int, int]) -> None:
    if target not in indexes.graph.edges(origin, relation, outgoing=True):
        indexes.catalog.links.append([(origin, target, relation, *anchors)])
        indexes.refresh()


def find_target(catalog: Catalog, source: str, message_id: str | None) -> tuple[int, int]:
    """A source's row, and the origin of its message, or -1 for all of them."""
    if source not in catalog.source_rows:
        raise NotFoundError(f"the scope {catalog.scope!r} has no source {source!r}")
    if message_id is None:
        return catalog.source_rows[source], -1
    revision = latest_revision(catalog, source, message_id)
    if revision is None:
        raise NotFoundError(f"the source {source!r} has no message {message_id!r}; a pointer's `message` is its id")
    return catalog.source_rows[source], revision.origin


def append_visibility(indexes: Indexes, source: str, message_id: str | None, hidden: bool) -> None:
    indexes.catalog.veils.append([(*find_target(indexes.catalog, source, message_id), hidden)])
    indexes.refresh()
