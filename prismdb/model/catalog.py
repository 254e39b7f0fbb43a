"""All that the file holds for one scope, in memory, with the look-ups that reads and writes share."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypeVar, cast

import msgpack
import numpy as np

from prismdb.model import tables
from prismdb.model.capsule import SPAN, format_id, key_of
from prismdb.model.columns import Ints, Mask, Table, grown
from prismdb.model.errors import NotFoundError
from prismdb.model.message import Place
from prismdb.model.pointer import Pointer, short_digest
from prismdb.model.texts import DistinctTexts
from prismdb.model.vectors import ROW_TYPE

T = TypeVar("T", bound=Table)

_STAND_IN = "\x1aerased "


class Details(NamedTuple):
    """The parts of a message that no index reads."""

    metadata: Mapping[str, Any]
    call_id: str | None
    places: list[Place]

    def packed(self) -> bytes:
        return msgpack.packb(self) if any(self) else b""

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        metadata, call_id, places = msgpack.unpackb(packed) if packed else ({}, None, ())
        return cls(metadata, call_id, [Place(*place) for place in places])


class Description(NamedTuple):
    """What a caller has said of a source as a whole. An empty `title` says that it has none."""

    title: str | None
    metadata: Mapping[str, Any]


def stand_in_for(source: str) -> str:
    """What a hidden source is called once its last message is erased. It still hides what the source gains."""
    return source if source.startswith(_STAND_IN) else _STAND_IN + format_id(key_of(_STAND_IN, source))


class Catalog:
    """Append to the tables, then call `refresh` to bring the look-ups up to them."""

    def __init__(self, scope: str, language: str | None) -> None:
        self.scope, self.language = scope, language
        self.tables = {kind.stored_as: kind() for kind in tables.ALL}
        self.sources = self._table(tables.Sources)
        self.descriptions = self._table(tables.Descriptions)
        self.messages = self._table(tables.Messages)
        self.kept_texts = self._table(tables.KeptTexts)
        self.amendments = self._table(tables.Amendments)
        self.passages = self._table(tables.Passages)
        self.vectors = self._table(tables.Vectors)
        self.notes = self._table(tables.Notes)
        self.parts = self._table(tables.Parts)
        self.edges = self._table(tables.Edges)
        self.links = self._table(tables.Links)
        self.mentions = self._table(tables.Mentions)
        self.visibility = self._table(tables.Visibility)
        self.failures = self._table(tables.Failures)
        self.bookmarks = self._table(tables.Bookmarks)
        self.derived = 0  # the rules have seen this many rows of `messages`

        self.source_rows: dict[str, int] = {}
        self.description_rows: dict[int, int] = {}  # by source
        self.texts = DistinctTexts(self.passages)
        self.vector_count = 0
        self.note_rows: dict[int, int] = {}  # by passage
        self.newest: dict[int, int] = {}  # by source: the first revision of its last message
        self.superseded: list[int] = []  # rows of messages that have a newer revision
        self._latest: list[dict[str, int]] = []
        self._first_span = self._span_count = self._previous = np.empty(0, np.int64)
        self._embedded = np.empty(0, bool)
        self._refreshed_messages = self._refreshed_passages = self._refreshed_vectors = self._refreshed_descriptions = 0
        self._places = lru_cache(maxsize=64)(lambda message: self.details(message).places)

    def _table(self, kind: type[T]) -> T:
        return cast(T, self.tables[kind.stored_as])

    @property
    def first_span(self) -> Ints:
        """By message."""
        return self._first_span[: len(self.messages)]

    @property
    def span_count(self) -> Ints:
        """By message. Only an empty message has no span."""
        return self._span_count[: len(self.messages)]

    @property
    def previous(self) -> Ints:
        """By message: the first revision of the message before it in its source, or -1."""
        return self._previous[: len(self.messages)]

    @property
    def embedded(self) -> Mask:
        """By passage: whether its text has a vector."""
        return self._embedded[: len(self.passages)]

    @property
    def dimension(self) -> int:
        """0 until there is a vector."""
        vectors = self.vectors
        return len(vectors.codes[0]) * ROW_TYPE.itemsize // len(vectors.passages[0]) if len(vectors) else 0

    def extent(self) -> dict[str, int]:
        """How far the scope has grown. Since tables are append-only, this identifies its state."""
        return {name: len(table) for name, table in self.tables.items()} | {"derived": self.derived}

    def refresh(self) -> None:
        for row in range(len(self.source_rows), len(self.sources)):
            self.source_rows[self.sources.name[row]] = row
            self._latest.append({})
        for row in range(len(self.note_rows), len(self.notes)):
            self.note_rows[int(self.notes.passage[row])] = row
        if self._refreshed_messages < len(self.messages):
            self._refresh_messages()
        if has_new_passages := self._refreshed_passages < len(self.passages):
            self._refresh_spans()
            self.texts.catch_up()
        if has_new_passages or self._refreshed_vectors < len(self.vectors):
            self._refresh_vectors()
        for row in range(self._refreshed_descriptions, len(self.descriptions)):
            self.description_rows[int(self.descriptions.source[row])] = row
        self._refreshed_descriptions = len(self.descriptions)

    def _refresh_vectors(self) -> None:
        self._embedded = grown(self._embedded, len(self.passages))
        for block in self.vectors.passages[self._refreshed_vectors :]:
            rows = np.frombuffer(block, ROW_TYPE)
            self._embedded[rows] = True
            self.vector_count += len(rows)
        repeats = self.texts.repeats
        if len(waiting := repeats[~self._embedded[repeats]]):
            self._embedded[waiting] = self._embedded[self.texts.first[waiting]]
        self._refreshed_vectors = len(self.vectors)

    def _refresh_messages(self) -> None:
        messages, start = self.messages, self._refreshed_messages
        self._previous = grown(self._previous, len(messages))
        self._first_span = grown(self._first_span, len(messages))
        self._span_count = grown(self._span_count, len(messages))
        columns = (column[start:].tolist() for column in (messages.source, messages.id, messages.first_revision))
        for row, (source, message_id, first) in enumerate(zip(*columns, strict=True), start):
            if first == row:
                self._previous[row] = self.newest.get(source, -1)
                self.newest[source] = row
            else:
                self._previous[row] = self._previous[first]
                self.superseded.append(self._latest[source][message_id])
            self._latest[source][message_id] = row
        self._refreshed_messages = len(messages)

    def _refresh_spans(self) -> None:
        passages, start = self.passages, self._refreshed_passages
        spans = start + (passages.kind.codes[start:] == passages.kind.code(SPAN)).nonzero()[0]
        owners = passages.message[spans]
        np.add.at(self._span_count, owners, 1)
        self._first_span[owners] = spans
        np.minimum.at(self._first_span, owners, spans)
        self._refreshed_passages = len(passages)

    def stray_references(self) -> Iterator[str]:
        """The columns that name a row which does not exist, as only damage can make them."""
        for name, table in self.tables.items():
            for column, target, rows in table.references():
                if ((rows < -column.optional) | (rows >= len(self.tables[target]))).any():
                    yield f"{name}.{column.name} names a row that does not exist"
        embedded = np.frombuffer(b"".join(self.vectors.passages), ROW_TYPE)
        if ((embedded < 0) | (embedded >= len(self.passages))).any():
            yield "vectors.passages names a row that does not exist"

    def latest(self, source: str, message_id: str) -> int | None:
        """The row of a message's newest revision."""
        row = self.source_rows.get(source)
        return None if row is None else self._latest[row].get(message_id)

    def source_of(self, message: int) -> str:
        name: str = self.sources.name[self.messages.source.item(message)]
        return name

    def own_time(self, message: int) -> int | None:
        """Its date, unless that is only when it was stored."""
        return None if self.messages.stamped[message] else self.messages.time.item(message)

    def message_ids(self, source: int) -> Mapping[str, int]:
        """Each with the row of its newest revision."""
        return self._latest[source]

    def revision(self, source: str, message_id: str, number: int) -> int | None:
        messages, row = self.messages, self.latest(source, message_id)
        if row is None or messages.revision[row] == number:
            return row
        revisions = np.flatnonzero(messages.first_revision == messages.first_revision[row])
        return int(revisions[number - 1]) if 1 <= number <= len(revisions) else None

    def spans(self, message: int) -> range:
        first = self._first_span.item(message)
        return range(first, first + self._span_count.item(message))

    def part(self, capsule: int, kind: str, message: int, start: int, end: int) -> tables.Part:
        """A part for a range of a message, with the spans that it overlaps."""
        spans = self.spans(message)
        starts = self.passages.start[spans.start : spans.stop]
        first, last = (spans.start + max(bisect_right(starts, offset) - 1, 0) for offset in (start, end - 1))
        return tables.Part(capsule, kind, message, start, end, first, last)

    def content(self, message: int) -> str:
        """The whole text of a revision."""
        content: str = self.messages.text[message]
        return content

    def text(self, passage: int) -> str:
        """A passage's own words."""
        passages, note = self.passages, self.note_rows.get(passage)
        if note is not None:
            return str(self.notes.text[note])
        return self.content(passages.message.item(passage))[passages.start.item(passage) : passages.end.item(passage)]

    def description(self, source: int) -> Description:
        row = self.description_rows.get(source)
        if row is None:
            return Description(None, {})
        return Description(self.descriptions.title[row], msgpack.unpackb(self.descriptions.metadata[row]))

    def details(self, message: int) -> Details:
        """As the revision was stored, before any amendment."""
        return Details.unpacked(self.messages.details[message])

    def metadata(self, version: int) -> Mapping[str, Any]:
        """A *version* is the row of a message, or the complement (~) of the row of an amendment."""
        return self.details(version).metadata if version >= 0 else msgpack.unpackb(self.amendments.metadata[~version])

    def versions(self, amendments: Mask | None = None) -> Ints:
        """By message: the version of its metadata after those amendments, or after all."""
        versions, rows = np.arange(len(self.messages)), np.arange(len(self.amendments))
        rows = rows if amendments is None else rows[amendments]
        np.minimum.at(versions, self.amendments.message[rows], ~rows)
        return versions

    def place(self, message: int, offset: int) -> Place | None:
        """The section or speaker's turn of a document that the offset is in."""
        places = self._places(message) if self.messages.details[message] else []
        passed = bisect_right(places, offset, key=lambda place: place.offset)
        return places[passed - 1] if passed else None

    def pointer(self, message: int, start: int, end: int) -> Pointer:
        messages, place = self.messages, self.place(message, start)
        return Pointer(
            self.scope,
            self.sources.name[messages.source.item(message)],
            messages.id[message],
            messages.revision.item(message),
            start,
            end,
            self._short_digest(message),
            (place.label or None) if place else None,
        )

    def passage_pointer(self, passage: int) -> Pointer:
        passages = self.passages
        return self.pointer(passages.message.item(passage), passages.start.item(passage), passages.end.item(passage))

    def _short_digest(self, message: int) -> str:
        return short_digest(self.messages.digest.item(message))

    def locate(self, pointer: Pointer) -> int:
        """The row of the revision that a pointer names, hidden or not. Raises unless all of the pointer fits it."""
        if pointer.scope != self.scope:
            raise NotFoundError(f"{pointer} belongs to the scope {pointer.scope!r}, not to {self.scope!r}")
        row = self.revision(pointer.source, pointer.message, pointer.revision)
        if row is None or self._short_digest(row) != pointer.digest:
            raise NotFoundError(
                f"{pointer} does not resolve: its message was forgotten or redacted, or is from another file"
            )
        if not 0 <= pointer.start <= pointer.end <= len(self.content(row)):
            raise NotFoundError(f"{pointer} does not resolve: its message has {len(self.content(row))} characters")
        return row

    def source_or_stand_in(self, source: str) -> int:
        """Its row, or -1."""
        return self.source_rows.get(source if source in self.source_rows else stand_in_for(source), -1)

    def hides(self, source: str, message: int = -1) -> bool:
        """Whether the message with that first revision is hidden; without one, whether a new message would be."""
        log = self.visibility
        if not len(log):
            return False
        applying = (log.source == self.source_or_stand_in(source)) & ((log.message < 0) | (log.message == message))
        return bool(log.hidden[applying][-1:].any())

    def hidden_sources(self) -> Mask:
        """By source: whether a new message would be hidden."""
        log, hides = self.visibility, np.zeros(len(self.sources), bool)
        hides[log.source[log.message < 0]] = log.hidden[log.message < 0]  # of several, the last is kept
        return hides

    def hidden(self, by_import: bool | None = None) -> Mask:
        """By message. With `by_import`, counting only what imports did (True) or only what callers did (False)."""
        log, messages = self.visibility, self.messages
        if not len(log):
            return np.zeros(len(messages), bool)
        rows, whole = np.arange(len(log)), log.message < 0
        rows = rows if by_import is None else np.where(log.by_import == by_import, rows, -1)
        by_source, by_message = np.full(len(self.sources), -1), np.full(len(messages), -1)
        np.maximum.at(by_source, log.source[whole], rows[whole])
        np.maximum.at(by_message, log.message[~whole], rows[~whole])
        deciding = np.maximum(by_source[messages.source], by_message[messages.first_revision])
        hidden: Mask = (deciding >= 0) & (log.hidden[deciding] == 1)
        return hidden
