"""One commit of an import: some messages, and what follows from them for the sources that are already stored."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import succession
from prismdb.engine.write.added import Added
from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.checking import CheckedMessage
from prismdb.engine.write.forgotten import fingerprint
from prismdb.engine.write.remarking import unread_rows
from prismdb.model.catalog import Catalog


@dataclass(frozen=True)
class ImportMessages(AddMessages):
    gone: Sequence[str] = ()  # documents whose files are
    superseded: Mapping[str, bool] = field(default_factory=dict)  # sources, each with whether it is still in use

    def _marked(self, catalog: Catalog, forgotten: Container[int]) -> Sequence[CheckedMessage]:
        forgotten = () if self.revive else forgotten
        messages = [self._as_addressed(new, catalog, forgotten) if new.former_id else new for new in self.messages]
        return self._with_erased_openings(messages, catalog, forgotten) if forgotten else messages

    def _as_addressed(self, new: CheckedMessage, catalog: Catalog, forgotten: Container[int]) -> CheckedMessage:
        assert new.former_id
        address = new.source, new.former_id
        was_there = catalog.latest(*address) is not None or fingerprint(self.scope, *address) in forgotten
        return replace(new, id=new.former_id) if was_there else new

    def _with_erased_openings(
        self, messages: list[CheckedMessage], catalog: Catalog, forgotten: Container[int]
    ) -> list[CheckedMessage]:
        """If a source was erased up to some message, what a better reader now finds before that stays out too."""
        stored: set[str] = set()
        erased_until: dict[str, int] = {}
        for number, new in enumerate(messages):
            if new.source in stored or catalog.latest(new.source, new.id or "") is not None:
                stored.add(new.source)
            elif self._stays_forgotten(new, None, forgotten):
                erased_until[new.source] = number
        return [
            replace(new, repeats="forgotten") if number < erased_until.get(new.source, 0) else new
            for number, new in enumerate(messages)
        ]

    def apply(self, transaction: Transaction, now: int) -> Added:
        indexes = transaction.scope(self.scope)
        catalog, log = indexes.catalog, indexes.catalog.visibility
        old_messages, old_sources, old_log = len(catalog.messages), len(catalog.sources), len(log)
        result = super().apply(transaction, now)

        added = old_messages + np.flatnonzero(catalog.messages.revision[old_messages:] == 1)
        formers = {(new.source, new.id): new.former for new in self.messages if new.former}
        addresses = zip(catalog.sources.name[catalog.messages.source[added]], catalog.messages.id[added], strict=True)
        by_row = {row: formers[each] for row, each in zip(added.tolist(), addresses, strict=True) if each in formers}
        succession.inherit_hiding(indexes, by_row, old_sources)

        unread = [catalog.pointer(row, 0, len(catalog.content(row))) for row in unread_rows(catalog, self.remarks)]
        changes = succession.follow_documents(indexes, self.gone, old_messages, [*result.pointers, *unread])
        changes += succession.supersede(indexes, self.superseded)
        hidden = int(np.count_nonzero(log.hidden[old_log:] & log.by_import[old_log:]))
        return result._replace(hidden=hidden, changes=changes, unread=unread)
