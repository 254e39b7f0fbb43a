"""The write that stores messages: which of them are new, which revise another, and which stay forgotten."""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from prismdb.engine.store.store import Store
from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import appending
from prismdb.engine.write.added import Added
from prismdb.engine.write.appending import MessageAppender, Revision
from prismdb.engine.write.checking import CheckedMessage, checked_size
from prismdb.engine.write.forgotten import fingerprint, made_up_id
from prismdb.engine.write.kept_packs import without_stale_pack
from prismdb.engine.write.operations import Operation
from prismdb.engine.write.remarking import apply_remarks
from prismdb.engine.write.repeats import Source
from prismdb.model.catalog import Catalog, Description, Details
from prismdb.model.message import DOCUMENT, Skipped
from prismdb.model.remarks import Remark
from prismdb.model.times import INSTANT, MessageDate


@dataclass(frozen=True)
class AddMessages(Operation[Added]):
    """The rules of `add`. `ImportMessages` overrides those that differ for files."""

    messages: Sequence[CheckedMessage]
    skips: Sequence[Skipped]  # the records that were left out before this point, for the report
    revive: bool
    descriptions: Mapping[str, Description] = field(default_factory=dict)  # by source
    earlier: Sequence[CheckedMessage] = ()  # history that comes before the messages, and may be stored already
    may_repeat: bool = False  # whether the messages may start with their source's history
    remarks: Sequence[Remark] = ()

    event = "added"

    def facts(self, result: Added) -> dict[str, object]:
        counts = {"added": result.added, "revised": result.revised, "unchanged": result.unchanged}
        return {**counts, "skipped": len(result.skips)}

    def texts(self, store: Store) -> Iterator[tuple[int, str]]:
        with store.reading(self.scope) as indexes:
            fresh, span_bytes = list(self._fresh(indexes.catalog, store.head.forgotten)), store.settings.span_bytes
        for new, hidden in fresh:
            spans = new.spans(span_bytes)  # hidden ones are cut now too, while the file is free
            if not hidden:
                yield from ((key, new.text[start:end]) for start, end, key in spans)

    def _fresh(self, catalog: Catalog, forgotten: Container[int]) -> Iterator[tuple[CheckedMessage, bool]]:
        """The messages that would be stored if this were applied now, and whether each would be hidden."""
        for new in self._marked(catalog, forgotten):
            latest = appending.latest_revision(catalog, new.source, new.id) if new.id else None
            known = latest is not None and self._is_known(new, latest, catalog)
            if not (known or self._stays_forgotten(new, latest, forgotten)):
                yield new, catalog.hides(new.source, latest.first_revision if latest else -1)

    def _marked(self, catalog: Catalog, forgotten: Container[int]) -> Sequence[CheckedMessage]:
        messages, forgotten = self.messages, () if self.revive else forgotten
        if self.earlier:
            return [*Source(catalog, self.earlier[0].source, forgotten).marking_known(self.earlier), *messages]
        least = 2 if forgotten else 3  # two messages cannot go on from a history, but may hold a forgotten one
        if self.may_repeat and len(messages) >= least and not all(new.id for new in messages):
            return Source(catalog, messages[0].source, forgotten).marking_history(messages)
        return messages

    def apply(self, transaction: Transaction, now: int) -> Added:
        indexes = transaction.scope(self.scope)
        catalog, appender = indexes.catalog, MessageAppender(indexes, transaction.settings.span_bytes)
        rows, skips, added, revised, redacted, unredacted = [], list(self.skips), 0, 0, 0, 0
        for new in self._marked(catalog, transaction.forgotten):
            message_id = new.id or made_up_id(appender.next_position(new.source), new.role, new.digest)
            latest, new.details = appender.latest(new.source, message_id), without_stale_pack(catalog, new.details)
            if self._stays_forgotten(new, latest, transaction.forgotten):
                skips.append(Skipped("forgotten earlier", f"{new.source}, message {message_id}"))
            elif latest is None:
                rows.append(appender.append(new, message_id, *self._times(new, None, now)))
                added, redacted = added + 1, redacted + new.redacted
            else:
                row = self._revise(appender, new, message_id, latest, catalog, now)
                rows.append(latest.row if row is None else row)
                if row is not None:
                    revised, redacted = revised + 1, redacted + new.redacted
                unredacted += any(count for _, count in _once_redacted(catalog, new, latest))
        appender.finish()
        apply_remarks(indexes, self.remarks)
        for source, description in self.descriptions.items():
            if catalog.source_rows.get(source) in catalog.newest:
                appending.append_description(indexes, source, description)
            else:
                skips.append(Skipped("title of a source with no messages", source))
        pointers = [catalog.pointer(row, 0, len(catalog.content(row))) for row in rows]
        return Added(added, revised, pointers, skips, redacted, unredacted)

    def _revise(
        self,
        appender: MessageAppender,
        new: CheckedMessage,
        message_id: str,
        latest: Revision,
        catalog: Catalog,
        now: int,
    ) -> int | None:
        """Store what has changed of a known message. Returns the row that has it, or None if nothing has."""
        if self._is_known(new, latest, catalog):
            if new.repeats or new.digest != latest.digest or appender.holds_details(latest, new.details):
                return None
            versions = appender.metadata_of(latest)
            current, given = next(versions), Details.unpacked(new.details).metadata
            if not (changes := self._metadata_changes(new, changed_keys(given, current), versions)):
                return None
            if self._is_amendment(new, latest):
                appender.amend(latest, appending.merged(current, changes), now)
                return latest.row
        if self._inherits(new):
            new = _inheriting(new, latest, next(appender.metadata_of(latest)))
        return appender.append(new, message_id, *self._times(new, latest, now))

    def _is_known(self, new: CheckedMessage, latest: Revision, catalog: Catalog) -> bool:
        """Whether it says nothing new, its metadata aside."""
        if new.repeats:
            return True
        if (latest.digest, latest.role) == (new.digest, new.role):
            return not new.places or Details.unpacked(latest.details).places == new.places
        # A revision would leave the credential where it is, and make it look as if it were gone.
        return latest.role == new.role and next(_once_redacted(catalog, new, latest), (None, 0))[0] == new.text

    def _metadata_changes(
        self, new: CheckedMessage, changes: dict[str, Any], earlier: Iterator[Mapping[str, Any]]
    ) -> dict[str, Any]:
        """Which of the changes to store. `earlier` has the versions before the current one."""
        return changes

    def _is_amendment(self, new: CheckedMessage, latest: Revision) -> bool:
        """Whether a known message with other metadata needs no revision."""
        return new.time in (None, latest.date.time) and new.name in (None, latest.name)

    def _inherits(self, new: CheckedMessage) -> bool:
        """Whether a revision keeps what it leaves out."""
        return True

    def _times(self, new: CheckedMessage, latest: Revision | None, now: int) -> tuple[MessageDate, int]:
        """The message's date, and when this revision takes effect."""
        if new.date:
            is_edit = latest and new.role == DOCUMENT and new.date.time == latest.date.time
            return new.date, max(now, new.date.time) if is_edit else new.date.time
        # A correction leaves a turn where it was in time, while a document that has changed is new.
        if latest and new.role != DOCUMENT:
            return latest.date, max(now, latest.date.time)
        return MessageDate(now, INSTANT, stamped=True), now

    def _stays_forgotten(self, new: CheckedMessage, latest: Revision | None, forgotten: Container[int]) -> bool:
        if new.repeats:
            return new.repeats == "forgotten"
        if self.revive or not forgotten or new.id is None or (latest and latest.digest == new.digest):
            return False
        return any(each in forgotten for each in self._fingerprints(new, new.id, is_stored=latest is not None))

    def _fingerprints(self, new: CheckedMessage, message_id: str, is_stored: bool) -> Iterator[int]:
        """The hashes, any of which keeps the message out."""
        yield fingerprint(self.scope, new.source, message_id, new.digest)


def _once_redacted(catalog: Catalog, new: CheckedMessage, latest: Revision) -> Iterator[tuple[str, int]]:
    """If a message had credentials: what its stored revisions would become, newest first, and how many each has."""
    if not (new.redactor and latest.row < len(catalog.messages)):
        return
    for number in range(latest.number, 0, -1):
        row = catalog.revision(new.source, catalog.messages.id[latest.row], number)
        assert row is not None
        content, _, count = new.redactor.revision(catalog.content(row), catalog.details(row))
        yield content.text, count


def changed_keys(given: Mapping[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
    """With their given values. They are compared as JSON, since to Python, True is 1."""
    as_json = partial(json.dumps, sort_keys=True)
    return {key: value for key, value in given.items() if as_json(value) != as_json(earlier.get(key))}


def _inheriting(new: CheckedMessage, latest: Revision, metadata: Mapping[str, Any]) -> CheckedMessage:
    given, earlier = Details.unpacked(new.details), Details.unpacked(latest.details)
    if new.role == latest.role:
        given = given._replace(call_id=given.call_id or earlier.call_id)
        new = replace(new, name=new.name or latest.name, session=new.session or latest.session)
    details = given._replace(metadata=appending.merged(metadata, given.metadata)).packed()
    return replace(new, details=checked_size("a message's metadata", details))
