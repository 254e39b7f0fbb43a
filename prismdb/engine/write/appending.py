"""Appending what callers write to a catalog."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgpack
import numpy as np

from prismdb.engine.write.checking import CheckedMessage, checked_size
from prismdb.engine.write.revisions import Cut, kept_spans, kept_texts
from prismdb.indexes import Indexes
from prismdb.model.caching import cached_property
from prismdb.model.capsule import SPAN, format_id, note_id, span_id, text_key
from prismdb.model.catalog import Catalog, Description, Details, stand_in_for
from prismdb.model.errors import InputError, NotFoundError
from prismdb.model.limits import checked_name
from prismdb.model.pointer import Pointer
from prismdb.model.projects import Project
from prismdb.model.remarks import FOLDER, REPOSITORY
from prismdb.model.tables import KeptText
from prismdb.model.times import MessageDate
from prismdb.planner.view import View


class Revision(NamedTuple):
    row: int
    number: int
    first_revision: int
    position: int
    digest: int
    role: str
    name: str | None
    session: str | None
    date: MessageDate
    details: bytes


class MessageAppender:
    """Gathers rows, and appends them to the catalog in one go at `finish`."""

    def __init__(self, indexes: Indexes, span_bytes: int) -> None:
        self._indexes, self._catalog, self._span_bytes = indexes, indexes.catalog, span_bytes
        self._messages: list[tuple[Any, ...]] = []
        self._spans: list[tuple[Any, ...]] = []
        self._kept_texts: list[KeptText] = []
        self._amendments: list[tuple[int, int, bytes]] = []
        self._cuts: list[Cut] = []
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
        self, new: CheckedMessage, message_id: str, date: MessageDate, valid_from: int, position: int | None = None
    ) -> int:
        """Append a message, or a revision if its id is known. Returns its row."""
        catalog, source = self._catalog, new.source
        row = len(catalog.messages) + len(self._messages)
        if earlier := self.latest(source, message_id):
            number, first, position = earlier.number + 1, earlier.first_revision, earlier.position
        else:
            number, first, position = 1, row, self.next_position(source) if position is None else position
            self._positions[source] = position + 1
        source_row = catalog.source_rows.get(source)
        if source_row is None:
            source_row = self._sources.setdefault(source, len(catalog.sources) + len(self._sources))
        address, speaker = (source_row, message_id, number, first, position), (new.role, new.name, new.session)
        self._latest[source, message_id] = Revision(
            row, number, first, position, new.digest, *speaker, date, new.details
        )
        self._messages.append((*address, *speaker, *date, valid_from, new.failed, new.text, new.digest, new.details))

        cut = Cut(row, new.text, len(catalog.passages) + len(self._spans), new.spans(self._span_bytes))
        self._cuts.append(cut)
        kept_from = [-1] * len(cut.spans)
        if earlier:
            before = self._cut_of(earlier.row)
            kept_from = kept_spans(cut, before)
            self._kept_texts += kept_texts(cut, before, kept_from)
        for (start, end, key), kept in zip(cut.spans, kept_from, strict=True):
            capsule = span_id(catalog.scope, source, message_id, number, new.digest, start, end)
            self._spans.append((capsule, SPAN, row, start, end, key, kept))
        return row

    def amend(self, revision: Revision, metadata: Mapping[str, Any], valid_from: int) -> None:
        packed = checked_size("a message's metadata", msgpack.packb(metadata))
        self._amended[revision.row].append(packed)
        self._amendments.append((revision.row, valid_from, packed))

    def holds_details(self, revision: Revision, details: bytes) -> bool:
        return revision.details == details and revision.row not in self._amended

    def metadata_of(self, revision: Revision) -> Iterator[Mapping[str, Any]]:
        """Each version that it has had, the newest first."""
        yield from map(msgpack.unpackb, reversed(self._amended.get(revision.row, ())))
        yield Details.unpacked(revision.details).metadata

    @cached_property
    def _amended(self) -> defaultdict[int, list[bytes]]:
        amended, table = defaultdict(list), self._catalog.amendments
        for row, packed in zip(table.message.tolist(), table.metadata, strict=True):
            amended[row].append(packed)
        return amended

    def _cut_of(self, message: int) -> Cut:
        catalog, passages = self._catalog, self._catalog.passages
        if message >= len(catalog.messages):
            return self._cuts[message - len(catalog.messages)]
        rows = catalog.spans(message)
        columns = (column[rows].tolist() for column in (passages.start, passages.end, passages.text_key))
        return Cut(message, catalog.content(message), rows.start, list(zip(*columns, strict=True)))

    def finish(self) -> None:
        if self._messages or self._amendments:
            self._catalog.sources.append((name,) for name in self._sources)
            self._catalog.messages.append(self._messages)
            self._catalog.kept_texts.append(self._kept_texts)
            self._catalog.amendments.append(self._amendments)
            self._catalog.passages.append(self._spans)
            self._take_over_hiding()
            self._indexes.refresh()

    def _take_over_hiding(self) -> None:
        """A new source that was hidden before it was erased is hidden in place of its stand-in."""
        catalog = self._catalog
        for name, row in self._sources.items():
            if catalog.hides(name):
                stand_in = catalog.source_rows[stand_in_for(name)]
                catalog.visibility.append([(row, -1, True, False), (stand_in, -1, False, False)])


def latest_revision(catalog: Catalog, source: str, message_id: str) -> Revision | None:
    row, messages = catalog.latest(source, message_id), catalog.messages
    if row is None:
        return None
    columns = messages.revision, messages.first_revision, messages.position, messages.digest
    number, first, position, digest = (int(column[row]) for column in columns)
    date = MessageDate(int(messages.time[row]), int(messages.zone[row]), bool(messages.stamped[row]))
    speaker = messages.role[row], messages.name[row], messages.session[row]
    return Revision(row, number, first, position, digest, *speaker, date, messages.details[row])


def merged(earlier: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Metadata after a change, in which None removes a key."""
    return {key: value for key, value in {**earlier, **given}.items() if value is not None or key not in given}


def append_description(indexes: Indexes, source: str, change: Description) -> None:
    """A title of None leaves the one there is, while None for a key of metadata removes the key."""
    catalog = indexes.catalog
    row, _ = find_target(catalog, source, None)
    if row not in catalog.newest:
        raise NotFoundError(f"the source {source!r} has no messages left to describe")
    earlier = catalog.description(row)
    title = earlier.title if change.title is None else change.title
    changes = dict(change.metadata)
    if FOLDER in changes and REPOSITORY not in changes:
        project = Project.at(folder) if isinstance(folder := changes[FOLDER], str) else None
        changes[REPOSITORY] = checked_name("a folder", str(project.root)) if project and project.is_repository else None
    packed = checked_size("a source's metadata", msgpack.packb(merged(earlier.metadata, changes)))
    if (title, packed) != (earlier.title, msgpack.packb(earlier.metadata)):
        catalog.descriptions.append([(row, title, packed)])
        indexes.refresh()


def append_note(indexes: Indexes, kind: str, text: str, cites: Sequence[Pointer], time: int) -> None:
    catalog = indexes.catalog
    capsule = note_id(catalog.scope, kind, text, cites)
    if any(pointer.start == pointer.end for pointer in cites):
        raise InputError("a note cannot cite an empty range; cite the words that it rests on")
    parts = [catalog.part(capsule, kind, catalog.locate(pointer), pointer.start, pointer.end) for pointer in cites]
    if indexes.graph.passage(capsule) is None:
        catalog.notes.append([(len(catalog.passages), text, time)])
        catalog.passages.append([(capsule, kind, parts[0].message, parts[0].start, parts[0].end, text_key(text), -1)])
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


def append_link(indexes: Indexes, from_id: int, to_id: int, relation: str, anchors: tuple[int, int]) -> None:
    links = indexes.catalog.links
    rows = indexes.graph.links_by_end[0].rows(np.array([from_id]))
    if not ((links.to_id[rows] == to_id) & (links.relation.codes[rows] == links.relation.code(relation))).any():
        links.append([(from_id, to_id, relation, *anchors)])
        indexes.refresh()


def find_target(catalog: Catalog, source: str, message_id: str | None) -> tuple[int, int]:
    """A source's row, and the first revision of its message, or -1 for all of them."""
    if (row := catalog.source_or_stand_in(source)) < 0:
        raise NotFoundError(f"the scope {catalog.scope!r} has no source {source!r}")
    if message_id is None:
        return row, -1
    revision = latest_revision(catalog, source, message_id)
    if revision is None:
        raise NotFoundError(f"the source {source!r} has no message {message_id!r}; a pointer's `message` is its id")
    return row, revision.first_revision


def append_visibility(
    indexes: Indexes, source: str, message_id: str | None, hidden: bool, by_import: bool = False
) -> None:
    indexes.catalog.visibility.append([(*find_target(indexes.catalog, source, message_id), hidden, by_import)])
    indexes.refresh()
