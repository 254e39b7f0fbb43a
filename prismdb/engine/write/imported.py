"""One commit of an import: some messages, and what follows from them for the sources that are already stored."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import succession
from prismdb.engine.write.added import Added
from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.checking import CheckedMessage
from prismdb.engine.write.following import follow_documents
from prismdb.engine.write.forgotten import (
    fingerprint,
    fingerprint_in_folder,
    fingerprint_of_replaced,
    fingerprints_in_any_chat,
)
from prismdb.engine.write.remarking import unread_rows
from prismdb.model.capsule import scope_hash
from prismdb.model.catalog import Catalog
from prismdb.model.message import DOCUMENT_ID
from prismdb.model.remarks import Listed, RawCopy


@dataclass(frozen=True)
class ImportMessages(AddMessages):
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
        """Also under a former address. Where a conversation's whole opening was erased, the little that a better reader
        now finds in it stays out too.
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

    def _other_fingerprints(self, new: CheckedMessage) -> Iterator[int]:
        yield from fingerprints_in_any_chat(self.scope, new.source, new.id or "", new.name)
        if new.id and "#" in new.id:  # a piece goes with the message that it was cut from
            yield fingerprint(self.scope, new.source, new.id.partition("#")[0])
        if self.folder and new.id == DOCUMENT_ID:
            yield fingerprint_in_folder(self.scope, self.folder.prefix, new.digest)

    def _was_forgotten_formerly(self, new: CheckedMessage, forgotten: Container[int]) -> bool:
        if not new.former or fingerprint(self.scope, *new.former) not in forgotten:
            return False
        return fingerprint_of_replaced(self.scope, *new.former) not in forgotten

    def apply(self, transaction: Transaction, now: int) -> Added:
        indexes = transaction.scope(self.scope)
        catalog, log = indexes.catalog, indexes.catalog.visibility
        old_messages, old_sources, old_log = len(catalog.messages), len(catalog.sources), len(log)
        result = super().apply(transaction, now)
        self._forget_anew(transaction, catalog)

        unread = [catalog.pointer(row, 0, len(catalog.content(row))) for row in unread_rows(catalog, self.remarks)]
        formers = {(new.source, new.id or ""): new.former for new in self.messages if new.former}
        changes = [
            *succession.supersede_messages(indexes, formers, old_sources),
            *succession.supersede_raw_copies(indexes, self.raw_copies),
            *follow_documents(indexes, self.folder, old_messages, [*result.pointers, *unread]),
        ]
        hid = log.message[old_log:][(log.hidden[old_log:] & log.by_import[old_log:]) == 1]
        hidden = int(np.count_nonzero(~catalog.hidden(by_import=False)[hid])) if len(hid) else 0
        return result._replace(hidden=hidden, changes=changes, unread=unread)

    def _forget_anew(self, transaction: Transaction, catalog: Catalog) -> None:
        """Under their new addresses too, or a copy of the file at another path would bring them back."""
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
