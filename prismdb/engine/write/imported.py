"""One commit of an import: some messages, and what follows from them for the sources that are already stored."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import succession
from prismdb.engine.write.added import Added
from prismdb.engine.write.adding import AddMessages, changed_keys
from prismdb.engine.write.appending import Revision
from prismdb.engine.write.checking import CheckedMessage
from prismdb.engine.write.copied_chats import hide_copies
from prismdb.engine.write.following import follow_documents
from prismdb.engine.write.forgotten import (
    fingerprint,
    fingerprint_in_folder,
    fingerprint_of_replaced,
    fingerprints_among_siblings,
    identity_of,
)
from prismdb.engine.write.remarking import unread_rows
from prismdb.model.capsule import scope_hash
from prismdb.model.catalog import Catalog
from prismdb.model.message import DOCUMENT, DOCUMENT_ID
from prismdb.model.remarks import TITLE, Listed, RawCopy
from prismdb.model.times import UNDATED, MessageDate


@dataclass(frozen=True)
class ImportMessages(AddMessages):
    """Unlike a caller's message, a file may be older than what is stored, and is read again and again."""

    callers_keys: Collection[str] = ()  # of the metadata, as against those that the files bring
    folder: Listed | None = None
    raw_copies: Sequence[RawCopy] = ()  # of the files that end in this commit

    def _marked(self, catalog: Catalog, forgotten: Container[int]) -> Sequence[CheckedMessage]:
        forgotten = () if self.revive else forgotten
        messages = [self._as_addressed(new, catalog, forgotten) if new.former_id else new for new in self.messages]
        messages = [_as_dated(new, catalog) if new.dated_at_creation else new for new in messages]
        return self._with_forgotten_marked(messages, catalog, forgotten) if forgotten else messages

    def _as_addressed(self, new: CheckedMessage, catalog: Catalog, forgotten: Container[int]) -> CheckedMessage:
        assert new.former_id
        address = new.source, new.former_id
        was_there = catalog.latest(*address) is not None or fingerprint(self.scope, *address) in forgotten
        return replace(new, id=new.former_id) if was_there else new

    def _with_forgotten_marked(
        self, messages: list[CheckedMessage], catalog: Catalog, forgotten: Container[int]
    ) -> list[CheckedMessage]:
        """Marks those that were forgotten, under a former address too.

        If most of a conversation's opening was erased, whatever else a better reader finds in it stays out as well.
        """
        openings: dict[str, list[int]] = defaultdict(list)  # by source: the numbers before its first stored message
        stored: set[str] = set()
        gone: set[int] = set()
        for number, new in enumerate(messages):
            if any(each and catalog.latest(*each) is not None for each in ((new.source, new.id or ""), new.former)):
                stored.add(new.source)
                continue
            if self._was_forgotten_formerly(new, forgotten) or self._stays_forgotten(new, None, forgotten):
                gone.add(number)
            if new.source not in stored:
                openings[new.source].append(number)
        for numbers in openings.values():
            erased = [number for number in numbers if number in gone]
            until_the_last = numbers[: numbers.index(erased[-1]) + 1] if erased else []
            gone.update(until_the_last if 2 * len(erased) > len(until_the_last) else ())
        return [replace(new, repeats="forgotten") if number in gone else new for number, new in enumerate(messages)]

    def _is_known(self, new: CheckedMessage, latest: Revision, catalog: Catalog) -> bool:
        is_same = (latest.digest, latest.role) == (new.digest, new.role)
        if is_same and new.id == DOCUMENT_ID and new.time not in (None, latest.date.time):
            return False
        if super()._is_known(new, latest, catalog):
            return True
        # An old export must not undo a later revision, while a document that was changed back is news.
        if is_same or latest.number == 1 or new.role == DOCUMENT:
            return False
        return new.digest in catalog.messages.digest[catalog.messages.first_revision == latest.first_revision]

    def _metadata_changes(
        self, new: CheckedMessage, changes: dict[str, Any], earlier: Iterator[Mapping[str, Any]]
    ) -> dict[str, Any]:
        if not changes or new.role == DOCUMENT:
            return changes
        news = {key: value for key, value in changes.items() if key != TITLE}  # a new title is the source's
        for version in earlier:  # an old export must not undo a later change
            news = changed_keys(news, version)
        return {key: value for key, value in changes.items() if key in news or key in self.callers_keys}

    def _is_amendment(self, new: CheckedMessage, latest: Revision) -> bool:
        return True

    def _inherits(self, new: CheckedMessage) -> bool:
        return new.role != DOCUMENT  # a key that has left its front matter must go

    def _times(self, new: CheckedMessage, latest: Revision | None, now: int) -> tuple[MessageDate, int]:
        if not (new.date or latest):
            return UNDATED, UNDATED.time
        if new.date and latest and new.role == DOCUMENT and (latest.digest != new.digest or latest.number > 1):
            return new.date, max(now, new.date.time)  # whatever date it bears, an edit is not known any earlier
        return super()._times(new, latest, now)

    def _fingerprints(self, new: CheckedMessage, message_id: str, is_stored: bool) -> Iterator[int]:
        if is_stored:
            yield from super()._fingerprints(new, message_id, is_stored)
            return
        for each in {message_id, message_id.partition("#")[0]}:  # a piece goes with the message that it was cut from
            yield fingerprint(self.scope, new.source, each)
            if new.has_global_id:
                yield from fingerprints_among_siblings(self.scope, new.source, each, new.name)
        if self.folder and (identity := identity_of(message_id, new.role, new.name, new.digest, new.time)):
            yield fingerprint_in_folder(self.scope, self.folder.prefix, identity)

    def _was_forgotten_formerly(self, new: CheckedMessage, forgotten: Container[int]) -> bool:
        if not new.former or fingerprint(self.scope, *new.former) not in forgotten:
            return False
        return fingerprint_of_replaced(self.scope, *new.former) not in forgotten

    def apply(self, transaction: Transaction, now: int) -> Added:
        indexes = transaction.scope(self.scope)
        catalog, log = indexes.catalog, indexes.catalog.visibility
        old_messages, old_sources, old_log = len(catalog.messages), len(catalog.sources), len(log)
        old_bookmarks = len(catalog.bookmarks)
        result = super().apply(transaction, now)
        self._forget_anew(transaction, catalog)

        unread = [catalog.pointer(row, 0, len(catalog.content(row))) for row in unread_rows(catalog, self.remarks)]
        formers = {(new.source, new.id or ""): new.former for new in self.messages if new.former}
        changes = [
            *succession.supersede_messages(indexes, formers, old_sources),
            *succession.supersede_raw_copies(indexes, self.raw_copies),
            *follow_documents(indexes, self.folder, old_messages, [*result.pointers, *unread]),
            *(hide_copies(indexes, self.folder.prefix, old_messages, old_bookmarks) if self.folder else ()),
        ]
        hid = log.message[old_log:][(log.hidden[old_log:] & log.by_import[old_log:]) == 1]
        hidden = int(np.count_nonzero(~catalog.hidden(by_import=False)[hid])) if len(hid) else 0
        return result._replace(hidden=hidden, changes=changes, unread=unread)

    def _forget_anew(self, transaction: Transaction, catalog: Catalog) -> None:
        """Note forgotten messages under their new addresses too, or a copy of the file would bring them back."""
        forgotten = {} if self.revive else transaction.forgotten
        barred = ((new.source, new.id or "") for new in self.messages if self._was_forgotten_formerly(new, forgotten))
        hashes = {fingerprint(self.scope, *address) for address in barred if catalog.latest(*address) is None}
        if new_hashes := hashes - forgotten.keys():
            transaction.forgotten = {**forgotten, **dict.fromkeys(new_hashes, scope_hash(self.scope))}
            transaction.rewritten = True


def _as_dated(new: CheckedMessage, catalog: Catalog) -> CheckedMessage:
    """Once a document has been edited, the day of its creation would make its news look old."""
    messages, row = catalog.messages, catalog.latest(new.source, new.id or "")
    is_edited = row is not None and (messages.digest[row] != new.digest or messages.stamped[row])
    return replace(new, date=None) if is_edited else new
