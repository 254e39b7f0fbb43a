"""One commit of an import: some messages, and what follows from them for the sources that are already stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import succession
from prismdb.engine.write.added import Added
from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.remarking import unread_rows


@dataclass(frozen=True)
class ImportMessages(AddMessages):
    gone: Sequence[str] = ()  # documents whose files are
    superseded: Mapping[str, bool] = field(default_factory=dict)  # sources, each with whether it is still in use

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
