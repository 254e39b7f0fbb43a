"""Stored text that an import replaces, since its file is now read better.

The old text is hidden, and its notes move to the new. Erasing any of the new text erases the old too, and what the
user hid stays hidden.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from prismdb.engine.write.appending import append_description
from prismdb.engine.write.moving_notes import move_notes, predecessors
from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog, Description
from prismdb.model.columns import Mask
from prismdb.model.message import DOCUMENT_ID
from prismdb.model.remarks import REPLACES, RawCopy
from prismdb.model.reports import SourceChange

Address = tuple[str, str]  # a source and a message's id

_COMPARED_CHARS = 300
_MARKER = re.compile(r"\[(?:base64 omitted|redacted )")
_NOT_COMPARED = re.compile(rb"[^0-9A-Za-z]+")  # which leaves what is the same in every encoding


def supersede_messages(indexes: Indexes, formers: Mapping[Address, Address], old_sources: int) -> list[SourceChange]:
    """`formers` has where each message was stored before. The sources from row `old_sources` on are new."""
    catalog = indexes.catalog
    rows = ((catalog.latest(*new), catalog.latest(*old)) for new, old in formers.items())
    if not (pairs := [(new, old) for new, old in rows if new is not None and old is not None]):
        return []
    by_import, by_user = catalog.hidden(by_import=True), catalog.hidden(by_import=False)
    pairs = [(new, old) for new, old in pairs if not by_import[old]]
    hidden: dict[tuple[int, int], None] = {}
    for new, old in (pair for pair in pairs if by_user[pair[1]]):
        source = int(catalog.messages.source[new])
        is_whole = catalog.messages.id[old] == DOCUMENT_ID or catalog.hides(catalog.source_of(old))
        hidden[source, -1 if is_whole and source >= old_sources else int(catalog.messages.first_revision[new])] = None
    catalog.visibility.append([(*target, True, False) for target in hidden])
    for new_name, old_name in dict.fromkeys((catalog.source_of(new), catalog.source_of(old)) for new, old in pairs):
        note_succession(indexes, new_name, old_name)
    indexes.refresh()
    return _superseded(indexes, {old: [new] for new, old in pairs if catalog.messages.id[old] != DOCUMENT_ID})


def supersede_raw_copies(indexes: Indexes, copies: Sequence[RawCopy]) -> list[SourceChange]:
    """Hide each copy, unless its file now starts differently: then the copy has words that the file lacks."""
    catalog = indexes.catalog
    stored = ((catalog.latest(copy.source, DOCUMENT_ID), copy.head) for copy in copies)
    rows = [row for row, head in stored if row is not None and _open_alike(catalog.content(row), head)]
    by_import = catalog.hidden(by_import=True) if rows else ()
    return _superseded(indexes, {row: _successors(catalog, row) for row in rows if not by_import[row]})


def _successors(catalog: Catalog, raw_copy: int) -> list[int]:
    """The messages that were read from its file. Only notes need them."""
    name = key_of(catalog.source_of(raw_copy))
    sources = [each for each in catalog.description_rows if len(catalog.notes) and name in predecessors(catalog, each)]
    return [row for source in sources for row in catalog.message_ids(source).values() if row != raw_copy]


def _open_alike(text: str, head: bytes) -> bool:
    opening = _MARKER.split(text[:_COMPARED_CHARS])[0].encode()
    return _NOT_COMPARED.sub(b"", head).startswith(_NOT_COMPARED.sub(b"", opening))


def _superseded(indexes: Indexes, successors: Mapping[int, Sequence[int]]) -> list[SourceChange]:
    set_hidden(indexes, successors, hidden=True, by_import=True)
    move_notes(indexes, successors)
    return [SourceChange("superseded", name) for name in dict.fromkeys(map(indexes.catalog.source_of, successors))]


def note_succession(indexes: Indexes, successor: str, predecessor: str) -> None:
    """Record that one source replaces another. A hash stands for the name, which an erasure must not leave."""
    replaced = {*predecessors(indexes.catalog, indexes.catalog.source_rows[successor]), key_of(predecessor)}
    append_description(indexes, successor, Description(None, {REPLACES: sorted(replaced)}))


def replaced_by(catalog: Catalog, messages: Mask) -> Mask:
    """By message: the hidden copies that the sources of some messages have replaced, however long ago."""
    sources = set(catalog.messages.source[messages].tolist())
    if not (hashes := {each for source in sources for each in predecessors(catalog, source)}):
        return np.zeros(len(messages), bool)
    earlier = [row for row, name in enumerate(catalog.sources.name) if key_of(name) in hashes]
    copies: Mask = np.isin(catalog.messages.source, earlier) & catalog.hidden(by_import=True) & catalog.hidden()
    return copies


def set_hidden(indexes: Indexes, rows: Iterable[int], hidden: bool, by_import: bool) -> None:
    messages = indexes.catalog.messages
    if new := [(int(messages.source[row]), int(messages.first_revision[row]), hidden, by_import) for row in rows]:
        indexes.catalog.visibility.append(new)
        indexes.refresh()
