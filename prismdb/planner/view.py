"""What one read may see. Every path to stored text leads through a view, so none can miss its limits."""

from collections.abc import Callable, Hashable
from copy import copy
from datetime import datetime
from typing import Self, TypeVar

import numpy as np

from prismdb.indexes import Indexes
from prismdb.ingest.redaction import TOOL_ROLES, Redactor, masked
from prismdb.model.caching import cached_property
from prismdb.model.capsule import NOTE, Hit, format_id
from prismdb.model.catalog import Catalog, Details
from prismdb.model.columns import Ints, Mask
from prismdb.model.errors import NotFoundError
from prismdb.model.message import StoredMessage
from prismdb.model.pointer import Pointer
from prismdb.model.query import CLEAR, Lens
from prismdb.model.times import INSTANT, UNKNOWN_TIME, to_micros
from prismdb.model.zones import Zone, local_times, local_timestamp
from prismdb.planner.order import Order, order_of
from prismdb.planner.projects import seen_from

T = TypeVar("T")


def newest_revisions(catalog: Catalog, eligible: Mask) -> Ints:
    """By the row of a message's first revision: that of its newest eligible one, or -1."""
    newest, rows = np.full(len(eligible), -1), np.flatnonzero(eligible)
    np.maximum.at(newest, catalog.messages.first_revision[rows], rows)
    return newest


class _Masks:
    """The masks for one point in time, shared by reads until the scope changes."""

    def __init__(self, indexes: Indexes, as_of: datetime | None, zone: Zone, lens: Lens) -> None:
        catalog = self._catalog = indexes.catalog
        self._as_of, self._zone = as_of, zone
        self.readable = ~catalog.hidden() | lens.with_hidden  # earlier revisions too
        for project in lens.projects:
            self.readable &= seen_from(indexes, project)[catalog.messages.source]
        if as_of is None:
            self.messages = self.readable.copy()
            self.messages[catalog.superseded] = False
        else:
            dates, valid_from = catalog.messages.time, catalog.messages.valid_from
            kept = np.where(valid_from == dates, catalog.messages.zone, INSTANT)
            self.readable &= (dates != UNKNOWN_TIME) & self._had_come(valid_from, kept)
            newest = newest_revisions(catalog, self.readable)
            self.messages = np.zeros(len(catalog.messages), bool)
            self.messages[newest[newest >= 0]] = True
        everything = self.messages.all()
        self.passages = np.ones(len(catalog.passages), bool) if everything else self.messages[catalog.passages.message]
        if len(notes := catalog.notes):
            barred = catalog.parts.capsule[~self.readable[catalog.parts.message]]
            written = as_of is None or self._had_come(notes.time, INSTANT)
            self.passages[notes.passage] = written & ~np.isin(catalog.passages.id[notes.passage], barred)
        self.by_kind: dict[tuple[str, str], Ints | Mask] = {}

    def _had_come(self, times: Ints, kept: Ints | int) -> Mask:
        assert self._as_of
        return (times if self._as_of.tzinfo else local_times(times, kept, self._zone)) <= to_micros(self._as_of)

    @cached_property
    def order(self) -> Order:
        return order_of(self._catalog, self.messages)

    @cached_property
    def versions(self) -> Ints:
        catalog = self._catalog
        return catalog.versions(self._had_come(catalog.amendments.valid_from, INSTANT) if self._as_of else None)


class View:
    """`messages` marks the revisions that are current and not hidden; `passages`, the capsules that may be returned.

    `zone` is the asker's. An `as_of` without one is compared with local times.
    """

    def __init__(self, indexes: Indexes, zone: Zone = None, as_of: datetime | None = None, lens: Lens = CLEAR) -> None:
        self.indexes = indexes
        self.catalog, self.analyzer = indexes.catalog, indexes.analyzer
        self.zone, self.lens = zone, lens
        zone_key = as_of and not as_of.tzinfo and id(zone)  # not every tzinfo has a hash
        self._masks = indexes.memo((_Masks, lens, as_of, zone_key), lambda: _Masks(indexes, as_of, zone, lens))
        self.messages: Mask = self._masks.messages
        self.passages: Mask = self._masks.passages
        self._by_kind = self._masks.by_kind

    def narrowed(self, passages: Mask) -> Self:
        view = copy(self)
        view.passages, view._by_kind = self.passages & passages, {}
        return view

    @property
    def exchange_of(self) -> Ints:
        return self.indexes.graph.exchange_of

    @property
    def order(self) -> Order:
        return self._masks.order

    @property
    def versions(self) -> Ints:
        """By message: the version of its metadata that holds."""
        return self._masks.versions

    def details(self, message: int) -> Details:
        """With the metadata that holds."""
        details = self.catalog.details(message)
        version = int(self.versions[message]) if len(self.catalog.amendments) else message
        if version != message:
            details = details._replace(metadata=self.catalog.metadata(version))
        if self._masks_credentials(message):
            details = details._replace(metadata=Redactor(keys_only=False).value(details.metadata))
        return details

    def _masks_credentials(self, message: int) -> bool:
        return self.lens.masks and self.catalog.messages.role[message] in TOOL_ROLES

    def text(self, message: int, start: int = 0, end: int | None = None) -> str:
        """A revision, or a range of it, as the lens shows it."""
        text = self.catalog.content(message)
        if self._masks_credentials(message):
            return masked(text, start, len(text) if end is None else end)
        return text[start:end]

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A value that depends on `messages` and not on the filters. It holds until the scope next changes."""
        return self.indexes.memo((self._masks, key), compute)

    def before(self, passages: Ints) -> Ints:
        """For each span, the visible one before it in its source, or -1."""
        return self._neighbours(passages, -1, self.order.previous)

    def after(self, passages: Ints) -> Ints:
        return self._neighbours(passages, 1, self.order.following)

    def _neighbours(self, passages: Ints, step: int, adjacent: Ints) -> Ints:
        catalog = self.catalog
        passages = np.asarray(passages, np.int64)
        owners = catalog.passages.message[passages]
        offsets, counts = passages - catalog.first_span[owners], catalog.span_count[owners]
        others = adjacent[owners]
        beyond = catalog.first_span[others] + (0 if step > 0 else catalog.span_count[others] - 1)
        inside = (offsets + step >= 0) & (offsets + step < counts)
        found = np.where(inside, passages + step, np.where(others >= 0, beyond, -1))
        found[(passages < 0) | (offsets >= counts)] = -1  # a note has no neighbours
        return np.where(self.passages[found], found, -1)

    def parts(self, kind: str) -> Ints:
        """Rows of the visible parts of one kind of composite."""
        if ("parts", kind) not in self._by_kind:
            rows = np.flatnonzero(self.catalog.parts.kind.equals(kind))
            self._by_kind["parts", kind] = rows[self.passages[self.catalog.parts.first[rows]]]
        return np.asarray(self._by_kind["parts", kind], np.int64)

    def marked(self, kind: str) -> Mask:
        """By passage: the visible spans that composites of this kind are made of."""
        if ("marked", kind) not in self._by_kind:
            marked = np.zeros(len(self.passages), bool)
            marked[self.indexes.graph.spans_of(np.flatnonzero(self.catalog.parts.kind.equals(kind)))] = True
            self._by_kind["marked", kind] = marked & self.passages
        return np.asarray(self._by_kind["marked", kind], bool)

    def history(self, source: str) -> Ints:
        """Rows of a source's visible messages, in order."""
        messages = self.catalog.messages
        rows = np.flatnonzero(self.messages & (messages.source == self.catalog.source_rows.get(source, -1)))
        return rows[np.argsort(messages.first_revision[rows])]

    def revisions(self, message: int) -> Ints:
        """Rows of all the revisions of a message, oldest first."""
        firsts = self.catalog.messages.first_revision
        return np.flatnonzero(firsts == firsts[message])

    def timestamp(self, message: int) -> datetime | None:
        return local_timestamp(self.catalog.messages.time[message], self.catalog.messages.zone[message], self.zone)

    def local_times(self, messages: Ints | Mask) -> Ints:
        return local_times(self.catalog.messages.time[messages], self.catalog.messages.zone[messages], self.zone)

    def locate(self, pointer: Pointer) -> int:
        """The row of the revision that a caller's pointer names."""
        row = self.catalog.locate(pointer)
        if not self.may_read(row):
            is_hidden = self.catalog.hidden()[row] and not self.lens.with_hidden
            cause = "is hidden; `unhide` brings it back" if is_hidden else "is of another project"
            raise NotFoundError(f"{pointer} does not resolve: its message {cause}")
        return row

    def may_read(self, message: int) -> bool:
        return bool(self._masks.readable[message])

    def quote(self, message: int, start: int, end: int) -> tuple[str, Pointer]:
        """The check on the way out: a range of a message that this read may see, with the pointer to it."""
        if not (self._masks.readable[message] and 0 <= start <= end <= len(self.catalog.content(message))):
            raise NotFoundError("a capsule points to no text that may be read; run `verify` on the file")
        return self.text(message, start, end), self.catalog.pointer(message, int(start), int(end))

    def message(self, row: int) -> StoredMessage:
        messages, details = self.catalog.messages, self.details(row)
        text, pointer = self.quote(row, 0, len(self.catalog.content(row)))
        role, name, session = messages.role[row], messages.name[row], messages.session[row]
        when, failed = self.timestamp(row), bool(messages.failed[row])
        return StoredMessage(pointer, role, text, name, when, session, details.metadata, details.call_id, failed)

    def hit(self, passage: int, score: float) -> Hit:
        catalog, passages = self.catalog, self.catalog.passages
        capsule, kind, message = int(passages.id[passage]), passages.kind[passage], int(passages.message[passage])
        note = catalog.note_rows.get(passage)
        if note is None:
            text, pointer = self.quote(message, int(passages.start[passage]), int(passages.end[passage]))
            return self._hit(capsule, kind, text, (pointer,), message, score)
        cited = tuple(pointer for _, pointer in self._quotes(self.indexes.graph.parts_of(capsule)))
        text, written = catalog.notes.text[note], local_timestamp(catalog.notes.time[note], INSTANT, self.zone)
        return Hit(format_id(capsule), kind, text, cited[0], cited, NOTE, None, written, float(score))

    def parts_hit(self, rows: list[int], score: float) -> Hit:
        """A composite as some of its parts, a line each."""
        parts = self.catalog.parts
        capsule = int(parts.capsule[rows[0]])
        texts, pointers = zip(*self._quotes(rows), strict=True)
        return self._hit(capsule, parts.kind[rows[0]], "\n".join(texts), pointers, int(parts.message[rows[0]]), score)

    def _quotes(self, rows: list[int]) -> list[tuple[str, Pointer]]:
        parts = self.catalog.parts
        return [self.quote(int(parts.message[row]), int(parts.start[row]), int(parts.end[row])) for row in rows]

    def _hit(self, capsule: int, kind: str, text: str, pointers: tuple[Pointer, ...], row: int, score: float) -> Hit:
        messages = self.catalog.messages
        role, name, when = messages.role[row], messages.name[row], self.timestamp(row)
        return Hit(format_id(capsule), kind, text, pointers[0], pointers, role, name, when, float(score))
