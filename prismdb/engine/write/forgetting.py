"""The write that erases, and the ways to say what goes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write import appending, erasure
from prismdb.engine.write.moving_notes import with_copies
from prismdb.engine.write.operations import Operation
from prismdb.engine.write.succession import replaced_by
from prismdb.indexes import Indexes
from prismdb.model.capsule import format_id
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.model.errors import NotFoundError, no_such_scope
from prismdb.model.reports import Erasure
from prismdb.planner.selecting import Selector


@dataclass(frozen=True)
class Forget(Operation[int]):
    """Its result is how many messages went. Each target is a source, with a message's id or None for all."""

    targets: tuple[tuple[str, str | None], ...] = ()
    notes: tuple[int, ...] = ()
    selector: Selector | None = None
    whole_scope: bool = False

    event, withdraws_text, rewrites = "erased", True, True

    def facts(self, result: int) -> dict[str, object]:
        return {"messages": result}

    def joined(self, later: Operation[Any]) -> Self | None:
        """Each erasure copies what is left of the scope. A selector's count must stay its own."""
        if not isinstance(later, Forget) or later.scope != self.scope:
            return None
        if any(each.selector or each.whole_scope for each in (self, later)):
            return None
        return type(self)(self.scope, self.targets + later.targets, self.notes + later.notes)

    def apply(self, transaction: Transaction, now: int) -> int:
        indexes = transaction.scope(self.scope)
        catalog, messages = indexes.catalog, indexes.catalog.messages
        erased = self.selector(indexes) if self.selector else np.full(len(messages), self.whole_scope)
        # A hidden source outlives its last message, or what it gains later would show.
        sources = np.array([not self.whole_scope and catalog.hides(name) for name in catalog.sources.name], bool)
        for target in self.targets:
            source, first = appending.find_target(catalog, *target)
            erased |= _revisions_of(catalog, source, first)
            sources[source] &= first >= 0
        self._check_notes(indexes)
        if self.whole_scope and not len(catalog.sources):
            raise no_such_scope(self.scope)
        if erased.any() or not self.selector:
            notes = with_copies(catalog, self.notes)
            erasure.erase(transaction, self.scope, erased | replaced_by(catalog, erased), sources, notes)
        return count_messages(catalog, erased)

    def _check_notes(self, indexes: Indexes) -> None:
        for note in self.notes:
            if indexes.graph.passage(note) not in indexes.catalog.note_rows:
                raise NotFoundError(
                    f"the scope {self.scope!r} has no note {format_id(note)}; use the id that `add_capsule` returned"
                )


def preview(catalog: Catalog, source: str, message: str | None) -> Erasure:
    erased = _revisions_of(catalog, *appending.find_target(catalog, source, message))
    copies = replaced_by(catalog, erased) & ~erased
    citing = catalog.parts.capsule[(erased | copies)[catalog.parts.message]]
    messages = count_messages(catalog, erased)
    return Erasure(
        messages=messages,
        hidden=count_messages(catalog, erased & catalog.hidden()),
        revisions=int(erased.sum()) - messages,
        notes=int(np.isin(catalog.passages.id[catalog.notes.passage], citing).sum()),
        copies=count_messages(catalog, copies),
    )


def _revisions_of(catalog: Catalog, source: int, first: int) -> Mask:
    """Those of the message with that first revision, or for -1, of all in the source."""
    rows: Mask = catalog.messages.source == source if first < 0 else catalog.messages.first_revision == first
    return rows


def count_messages(catalog: Catalog, revisions: Mask) -> int:
    return len(np.unique(catalog.messages.first_revision[revisions]))
