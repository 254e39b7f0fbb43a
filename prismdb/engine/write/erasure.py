"""What is left of a scope when messages or notes are forgotten."""

from collections.abc import Iterator, Sequence

import msgpack
import numpy as np

from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write.forgotten import fingerprints
from prismdb.engine.write.kept_packs import drop_stale_packs
from prismdb.engine.write.rederiving import carry_derived
from prismdb.indexes.links import Links
from prismdb.indexes.unlinking import without
from prismdb.indexes.vector import GRAPH_FROM, VectorIndex
from prismdb.model.catalog import Catalog, stand_in_for
from prismdb.model.columns import Ints, Mask, Table
from prismdb.model.renumbering import renumbered
from prismdb.model.vectors import to_blocks

_LEAST_GRAPH_SHARE = 0.75  # if less of a graph stays, it is built anew


def erase(transaction: Transaction, scope: str, erased: Mask, spared_sources: Mask, notes: Sequence[int]) -> None:
    """Replace a scope by one without the erased rows of `messages`, those notes, or any row that refers to them.

    A spared source outlives its last message, though not by name.
    """
    indexes = transaction.scope(scope)
    old, new = indexes.catalog, Catalog(scope, indexes.catalog.language)
    transaction.forgotten = {**transaction.forgotten, **fingerprints(old, erased)}
    has_messages = np.bincount(old.messages.source[~erased], minlength=len(old.sources)) > 0
    staying = {name: np.ones(len(table), bool) for name, table in old.tables.items()}
    staying |= {table.stored_as: rows for table, rows in _surviving_rows(old, erased, has_messages, notes)}
    staying[old.sources.stored_as] = has_messages | spared_sources
    for name, table in old.tables.items():
        for _, target, rows in table.references():
            staying[name] = staying[name] & np.append(staying[target], True)[rows]
        new.tables[name].extend(renumbered(table, staying[name], staying))
    for row in np.flatnonzero(~has_messages[staying[old.sources.stored_as]]).tolist():
        new.sources.name[row] = stand_in_for(new.sources.name[row])
    new.refresh()
    drop_stale_packs(new)
    carry_derived(indexes, new, staying)
    replace_with_vectors(transaction, new, indexes.vectors, np.flatnonzero(staying[old.passages.stored_as]))


def replace_with_vectors(transaction: Transaction, new: Catalog, old: VectorIndex, old_rows: Ints) -> None:
    """`old_rows` has, for each passage of the new catalog, an old one with its text, or -1."""
    links = _carry_vectors(old, new, old_rows)
    remainder = transaction.replace(new)
    if links:
        snapshot = msgpack.packb(links.snapshot())
        transaction.snapshots[new.scope] = {"vector": (len(links), snapshot)}
        remainder.offer("vector", snapshot)  # for a further erasure in the same batch


def _carry_vectors(old: VectorIndex, new: Catalog, old_rows: Ints) -> Links | None:
    """Append the vectors that stay, in their order, since a graph holds the first ones. Returns what is left of it."""
    slots, rows = np.unique(np.where(old_rows < 0, -1, old.slots_of(old_rows)), return_index=True)
    slots, firsts = slots[slots >= 0], rows[slots >= 0]
    new.vectors.append(to_blocks(firsts, old.codes[slots]))
    staying = np.bincount(slots, minlength=len(old)) > 0
    if not old.links or len(slots) < GRAPH_FROM or staying[: len(old.links)].mean() < _LEAST_GRAPH_SHARE:
        return None
    return without(old.links, old.codes, staying)


def _surviving_rows(
    old: Catalog, erased: Mask, has_messages: Mask, erased_notes: Sequence[int]
) -> Iterator[tuple[Table, Mask]]:
    """The rows that may stay, of the tables where references alone do not decide."""
    is_last = np.isin(np.arange(len(old.descriptions)), list(old.description_rows.values()))
    yield old.descriptions, is_last & has_messages[old.descriptions.source]
    files = old.bookmarks.file  # one that has lost a message is read again, which reports that
    yield old.bookmarks, ~np.isin(files, files[np.isin(old.bookmarks.source, old.messages.source[erased])])
    yield old.messages, ~erased
    notes = old.passages.id[old.notes.passage]
    survives = ~np.isin(notes, old.parts.capsule[erased[old.parts.message]]) & ~np.isin(notes, erased_notes)
    passages = np.ones(len(old.passages), bool)
    passages[old.notes.passage] = survives
    yield old.passages, passages
    yield old.parts, np.isin(old.parts.capsule, notes[survives])
    # Vectors and derived rows are carried over apart.
    # Failures go: an embedder's error may quote a text that was sent along.
    for table in (old.vectors, old.edges, old.mentions, old.failures):
        yield table, np.zeros(len(table), bool)
