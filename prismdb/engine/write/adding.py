"""The write that stores messages: which of them are new, which revise another, and which stay forgotten."""

from collections.abc import Container, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

from prismdb.engine.store.store import Store
from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import appending, erasure
from prismdb.engine.write.appending import MessageAppender, Revision
from prismdb.engine.write.checking import CheckedMessage
from prismdb.engine.write.operations import Operation, Written
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog, Description
from prismdb.model.message import DOCUMENT, Skipped
from prismdb.model.pointer import Pointer
from prismdb.model.reports import AddReport
from prismdb.model.times import INSTANT, UNDATED, MessageDate


class Added(NamedTuple):
    """There is a pointer for each message that was added, revised or found unchanged."""

    added: int
    revised: int
    pointers: list[Pointer]
    skips: list[Skipped]


def report_of(written: Future[Written[Added]]) -> AddReport:
    """A report that is filled in when the messages are committed, which in a batch is later."""
    report = AddReport()

    def fill(_: object) -> None:
        results, report.pending, report.error = written.result()
        report.added, report.revised = sum(each.added for each in results), sum(each.revised for each in results)
        report.pointers = [pointer for each in results for pointer in each.pointers]
        report.skips = [skip for each in results for skip in each.skips]
        report.unchanged, report.skipped = len(report.pointers) - report.added - report.revised, len(report.skips)

    written.add_done_callback(fill)
    return report


@dataclass(frozen=True)
class AddMessages(Operation[Added]):
    """`skips` are the records that were left out before this point, for the report."""

    messages: Sequence[CheckedMessage]
    skips: Sequence[Skipped]
    imported: bool
    revive: bool
    descriptions: Mapping[str, Description] = field(default_factory=dict)  # by source

    def texts(self, store: Store) -> Iterator[tuple[int, str]]:
        with store.reading(self.scope) as indexes:
            fresh, span_bytes = list(self._fresh(indexes.catalog, store.head.forgotten)), store.settings.span_bytes
        for new, hidden in fresh:
            spans = new.spans(span_bytes)  # hidden ones are cut now too, while the file is free
            if not hidden:
                yield from ((key, new.text[start:end]) for start, end, key in spans)

    def _fresh(self, catalog: Catalog, forgotten: Container[int]) -> Iterator[tuple[CheckedMessage, bool]]:
        """The messages that would be stored if this were applied now, and whether each would be hidden."""
        for new in self.messages:
            latest = appending.latest_revision(catalog, new.source, new.id) if new.id else None
            known = latest is not None and self._is_known(new, latest, catalog)
            if not (known or self._stays_forgotten(new, latest, forgotten)):
                yield new, catalog.hides(new.source, latest.first_revision if latest else -1)

    def apply(self, transaction: Transaction, now: int) -> Added:
        indexes = transaction.scope(self.scope)
        catalog, appender = indexes.catalog, MessageAppender(indexes, transaction.settings.span_bytes)
        rows, skips, added, revised = [], list(self.skips), 0, 0
        for new in self.messages:
            message_id = new.id or _made_up_id(new, appender.next_position(new.source))
            latest = appender.latest(new.source, message_id)
            if self._stays_forgotten(new, latest, transaction.forgotten):
                skips.append(Skipped("forgotten earlier", f"{new.source}, message {message_id}"))
            elif latest is not None and self._is_known(new, latest, catalog):
                rows.append(latest.row)
            else:
                rows.append(appender.append(new, message_id, *self._times(new, latest, now)))
                added += latest is None
                revised += latest is not None
        appender.finish()
        for source, description in self.descriptions.items():
            if catalog.source_rows.get(source) in catalog.newest:
                appending.append_description(indexes, source, description)
            else:
                skips.append(Skipped("title of a source with no messages", source))
        return Added(added, revised, [catalog.pointer(row, 0, len(catalog.content(row))) for row in rows], skips)

    def _times(self, new: CheckedMessage, latest: Revision | None, now: int) -> tuple[MessageDate, int]:
        """The message's date, and when this revision takes effect."""
        if new.date:
            return new.date, new.date.time
        if latest is None and self.imported:
            return UNDATED, UNDATED.time
        # A correction leaves a turn where it was in time, while a document that has changed is new.
        if latest and new.role != DOCUMENT:
            return latest.date, max(now, latest.date.time)
        return MessageDate(now, INSTANT, stamped=True), now

    def _stays_forgotten(self, new: CheckedMessage, latest: Revision | None, forgotten: Container[int]) -> bool:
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
            return new.digest in catalog.messages.digest[catalog.messages.first_revision == latest.first_revision]
        return False


def _made_up_id(new: CheckedMessage, position: int) -> str:
    """With part of a hash in it, so that no id that a caller gives later will revise this message by chance."""
    return f"{position + 1}-{key_of(new.role, new.digest) & 0xFFFFFF:06x}"
