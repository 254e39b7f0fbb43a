"""Each kind of write, as data that a transaction applies. A batch is a list of these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import appending, erasure
from prismdb.engine.write.appending import MessageAppender, Revision
from prismdb.engine.write.checking import CheckedMessage
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog
from prismdb.model.errors import NotFoundError
from prismdb.model.message import DOCUMENT, Skipped
from prismdb.model.pointer import Pointer
from prismdb.model.reports import AddReport
from prismdb.model.times import UNKNOWN_TIME
from prismdb.planner.view import View


class Operation(Protocol):
    @property
    def scope(self) -> str: ...

    def apply(self, transaction: Transaction, now: int) -> None: ...


@dataclass
class Tally:
    """Counts for a report, over however many commits an import takes."""

    report: AddReport = field(default_factory=AddReport)
    added: int = 0
    revised: int = 0
    unchanged: int = 0
    pointers: list[Pointer] = field(default_factory=list)
    skips: list[Skipped] = field(default_factory=list)

    def publish(self, pending: int, error: str | None) -> AddReport:
        report = self.report
        report.added, report.revised, report.unchanged = self.added, self.revised, self.unchanged
        report.skipped, report.skips, report.pointers = len(self.skips), self.skips, self.pointers
        report.pending, report.error = pending, error
        return report


@dataclass(frozen=True)
class AddMessages:
    scope: str
    incoming: Sequence[CheckedMessage]
    tally: Tally
    imported: bool
    revive: bool

    def fresh(self, catalog: Catalog, forgotten: set[int]) -> Iterator[tuple[CheckedMessage, bool]]:
        """The incoming that would be stored now, and whether hidden: a forecast, for the work done outside the lock."""
        for new in self.incoming:
            latest = appending.latest_revision(catalog, new.source, new.id) if new.id else None
            known = latest is not None and self._is_known(new, latest, catalog)
            if not (known or self._stays_forgotten(new, latest, forgotten)):
                yield new, catalog.hides(new.source, latest.origin if latest else -1)

    def apply(self, transaction: Transaction, now: int) -> None:
        indexes, tally = transaction.scope(self.scope), self.tally
        catalog, appender = indexes.catalog, MessageAppender(indexes, transaction.settings.span_bytes)
        rows = []
        for new in self.incoming:
            message_id = new.id or _made_up_id(new, appender.next_position(new.source))
            latest = appender.latest(new.source, message_id)
            if self._stays_forgotten(new, latest, transaction.forgotten):
                tally.skips.append(Skipped("forgotten earlier", f"{new.source}, message {message_id}"))
            elif latest is not None and self._is_known(new, latest, catalog):
                tally.unchanged += 1
                rows.append(latest.row)
            else:
                stamped = new.time is None and (latest is not None or not self.imported)
                time = now if stamped else UNKNOWN_TIME if new.time is None else new.time
                rows.append(appender.append(new, message_id, time, stamped))
                tally.added += latest is None
                tally.revised += latest is not None
        appender.finish()
        tally.pointers += [catalog.pointer(row, 0, len(catalog.messages.text[row])) for row in rows]

    def _stays_forgotten(self, new: CheckedMessage, latest: Revision | None, forgotten: set[int]) -> bool:
        if self.revive or not forgotten or new.id is None or (latest and latest.digest == new.digest):
            return False
        content = None if self.imported and latest is None else new.digest
        return erasure.fingerprint(self.scope, new.source, new.id, content) in forgotten

    def _is_known(self, new: CheckedMessage, latest: Revision, catalog: Catalog) -> bool:
        if (latest.digest, latest.role) == (new.digest, new.role):
            stored = new.places and latest.row < len(catalog.messages)
            return not stored or catalog.details(latest.row).places == new.places
        # An old export must not undo a later revision, while a document that was changed back is news.
        if self.imported and latest.number > 1 and new.role != DOCUMENT:
            return new.digest in catalog.messages.digest[catalog.messages.origin == latest.origin]
        return False


def _made_up_id(new: CheckedMessage, position: int) -> str:
    """With part of a hash in it, so that no id that a caller gives later will revise this message by chance."""
    return f"{position + 1}-{key_of(new.role, new.digest) & 0xFFFFFF:06x}"


@dataclass(frozen=True)
class AddNote:
    scope: str
    kind: str
    text: str
    cites: Sequence[Pointer]

    def apply(self, transaction: Transaction, now: int) -> None:
        indexes = transaction.scope(self.scope)
        for pointer in self.cites:
            View(indexes).locate(pointer)
        appending.append_note(indexes, self.kind, self.text, self.cites, now)


@dataclass(frozen=True)
class AddLink:
    scope: str
    origin: int
    target: int
    relation: str

    def apply(self, transaction: Transaction, now: int) -> None:
        view = View(transaction.scope(self.scope))
        anchors = appending.anchor_of(view, self.origin), appending.anchor_of(view, self.target)
        appending.append_link(view.indexes, self.origin, self.target, self.relation, anchors)


@dataclass(frozen=True)
class Veil:
    scope: str
    source: str
    message: str | None
    hidden: bool

    def apply(self, transaction: Transaction, now: int) -> None:
        appending.append_veil(transaction.scope(self.scope), self.source, self.message, self.hidden)


@dataclass(frozen=True)
class Forget:
    """Each target is a source, with a message's id or None for all. With no targets, the whole scope goes."""

    scope: str
    targets: tuple[tuple[str, str | None], ...]

    def apply(self, transaction: Transaction, now: int) -> None:
        indexes = transaction.scope(self.scope)
        catalog, messages = indexes.catalog, indexes.catalog.messages
        erased = np.full(len(messages), not self.targets)
        # A hidden source outlives its last message, or what it gains later would show.
        sources = np.array([bool(self.targets) and catalog.hides(name) for name in catalog.sources.name], bool)
        for target in self.targets:
            source, origin = appending.find_target(catalog, *target)
            erased |= messages.source == source if origin < 0 else messages.origin == origin
            sources[source] &= origin >= 0
        if not len(catalog.sources):
            raise NotFoundError(f"there is no scope {self.scope!r}; `scopes` lists those that there are")
        transaction.forgotten = transaction.forgotten | set(erasure.fingerprints(catalog, erased))
        transaction.replace(erasure.remainder(indexes, erased, sources))
