"""What is left of a scope when messages are forgotten, and the record that keeps them from coming back."""

from collections.abc import Iterator

import numpy as np

from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, Mask, Table
from prismdb.model.vectors import to_blocks


def fingerprint(scope: str, source: str, message_id: str, digest: int | None = None) -> int:
    """An import stays away from a forgotten id; `add`, only from the same id with the same content."""
    return key_of("forgotten", scope, source, message_id, digest)


def fingerprints(catalog: Catalog, erased: Mask) -> dict[int, int]:
    """Each with a hash of the scope's name, by which they can be told from other scopes' once it is gone."""
    messages, found = catalog.messages, []
    for row in np.flatnonzero(erased).tolist():
        address = (catalog.scope, catalog.sources.name[messages.source[row]], messages.id[row])
        found += [fingerprint(*address), fingerprint(*address, int(messages.digest[row]))]
    return dict.fromkeys(found, key_of("scope", catalog.scope))


def remainder(indexes: Indexes, erased: Mask, spared_sources: Mask) -> Catalog:
    """The scope without the erased rows of `messages`, nor any row that refers to one that goes.

    Spans and vectors stay as they are. What rules derived is left out, to be derived again.
    """
    old, new = indexes.catalog, Catalog(indexes.catalog.scope, indexes.catalog.language)
    staying = {name: np.ones(len(table), bool) for name, table in old.tables.items()}
    staying |= {table.stored_as: rows for table, rows in _surviving_rows(old, erased, spared_sources)}
    for name, table in old.tables.items():
        for _, target, rows in table.references():
            staying[name] = staying[name] & np.append(staying[target], True)[rows]
        columns = table.columns(staying[name])
        for column, target, _ in table.references():
            columns[column.name] = _renumbering(staying[target])[columns[column.name]]
        new.tables[name].extend(columns)
    new.refresh()
    old_rows = np.flatnonzero(staying[old.passages.stored_as])
    firsts = np.unique(new.texts.first[old.embedded[old_rows]])
    new.vectors.append(to_blocks(firsts, indexes.vectors.codes_of(old_rows[firsts])))
    return new


def _surviving_rows(old: Catalog, erased: Mask, spared_sources: Mask) -> Iterator[tuple[Table, Mask]]:
    """The rows that may stay, of the tables where references alone do not decide."""
    has_messages = np.bincount(old.messages.source[~erased], minlength=len(old.sources)) > 0
    yield old.sources, spared_sources | has_messages
    is_last = np.isin(np.arange(len(old.descriptions)), list(old.description_rows.values()))
    yield old.descriptions, is_last & has_messages[old.descriptions.source]
    yield old.messages, ~erased
    notes = old.passages.id[old.notes.passage]
    survives = ~np.isin(notes, old.parts.capsule[erased[old.parts.message]])
    passages = np.ones(len(old.passages), bool)
    passages[old.notes.passage] = survives
    yield old.passages, passages
    yield old.parts, np.isin(old.parts.capsule, notes[survives])
    # Failures go too: an embedder's error may quote a text that was sent along.
    for table in (old.vectors, old.edges, old.mentions, old.failures):
        yield table, np.zeros(len(table), bool)


def _renumbering(staying: Mask) -> Ints:
    """New rows by old. The extra entry maps -1, which stands for no row, to itself."""
    return np.append(staying.cumsum() - 1, -1)
