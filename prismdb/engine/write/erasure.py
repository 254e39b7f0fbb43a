"""What is left of a scope when messages are forgotten, and the record that keeps them from coming back."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, Mask, Table
from prismdb.model.vectors import to_blocks


def fingerprint(scope: str, source: str, message_id: str, digest: int | None = None) -> int:
    """An import stays away from a forgotten id; `add`, only from the same id with the same content."""
    return key_of("forgotten", scope, source, message_id, digest)


def fingerprints(catalog: Catalog, erased: Mask) -> Iterator[int]:
    messages = catalog.messages
    for row in np.flatnonzero(erased).tolist():
        address = (catalog.scope, catalog.sources.name[messages.source[row]], messages.id[row])
        yield fingerprint(*address)
        yield fingerprint(*address, int(messages.digest[row]))


def remainder(indexes: Indexes, erased: Mask, kept_sources: Mask) -> Catalog:
    """The scope without the erased rows of `messages`, nor notes and links that touch them.

    Spans and vectors are kept as they are. What rules derived is left out, to be derived again.
    """
    old, new = indexes.catalog, Catalog(indexes.catalog.scope)
    messages = ~erased
    sources = kept_sources | (np.bincount(old.messages.source[messages], minlength=len(old.sources)) > 0)
    note_ids = old.passages.id[old.notes.passage]
    notes = ~np.isin(note_ids, old.parts.capsule[erased[old.parts.message]])
    passages = messages[old.passages.message]
    passages[old.notes.passage] = notes
    source_row, message_row, passage_row = _renumbering(sources), _renumbering(messages), _renumbering(passages)

    _copy(old.sources, new.sources, sources)
    _copy(old.messages, new.messages, messages, source=source_row, origin=message_row)
    _copy(old.passages, new.passages, passages, message=message_row)
    _copy(old.notes, new.notes, notes, passage=passage_row)
    cites = np.isin(old.parts.capsule, note_ids[notes])
    _copy(old.parts, new.parts, cites, message=message_row, first=passage_row, last=passage_row)
    links = passages[old.links.origin_anchor] & passages[old.links.target_anchor]
    _copy(old.links, new.links, links, origin_anchor=passage_row, target_anchor=passage_row)
    veils = sources[old.veils.source] & np.append(messages, True)[old.veils.origin]
    _copy(old.veils, new.veils, veils, source=source_row, origin=message_row)
    # Failures stay behind: an embedder's error may quote a text that was sent along.
    embedded = np.flatnonzero(passages & old.embedded)
    new.vectors.append(to_blocks(passage_row[embedded], indexes.vectors.codes_of(embedded)))
    return new


def _renumbering(kept: Mask) -> Ints:
    """New rows by old. The extra entry maps -1, which stands for no row, to itself."""
    return np.append(kept.cumsum() - 1, -1)


def _copy(old: Table, new: Table, kept: Mask, **renumberings: Ints) -> None:
    columns: dict[str, Any] = old.columns(kept)
    new.extend(columns | {name: rows[columns[name]] for name, rows in renumberings.items()})
