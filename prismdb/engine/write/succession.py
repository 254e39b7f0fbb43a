"""Stored text that an import replaces: a document that is gone or renamed, or a file that is now read better.

It is hidden and never erased. What the user hid stays hidden under its successor's name, and when it returns.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from prismdb.engine.write.appending import append_description, append_note
from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.message import DOCUMENT_ID
from prismdb.model.pointer import Pointer
from prismdb.model.reports import SourceChange

Address = tuple[str, str]  # a source and a message's id

_LEAST_SHARED = 0.7  # of the longer text, for a new document to be an old one renamed
_MOST_HOLDERS = 8  # of a span that many share, as from a template


def follow_documents(
    indexes: Indexes, gone: Sequence[str], first_new: int, met: Sequence[Pointer]
) -> list[SourceChange]:
    """`gone` are sources, and `met` the messages that the import has found. Rows from `first_new` on are its own."""
    catalog = indexes.catalog
    seen, missing = (
        _documents(catalog, (each.source for each in met if each.message == DOCUMENT_ID)),
        _documents(catalog, gone),
    )
    if not (missing or (seen and len(catalog.visibility))):
        return []
    was_hidden, by_import, by_user = catalog.hidden(), catalog.hidden(by_import=True), catalog.hidden(by_import=False)
    returned = [row for row in seen if by_import[row]]
    vanished = [row for row in missing if not by_import[row]]
    _set(indexes, vanished, hidden=True, by_import=True)
    _set(indexes, returned, hidden=False, by_import=True)
    _set(indexes, [row for row in returned if by_user[row]], hidden=True, by_import=False)

    changes = [SourceChange("gone", _name(catalog, row)) for row in vanished if not was_hidden[row]]
    renamed = dict(
        _renamed(
            catalog,
            missing,
            [row for row in seen if by_import[row] or catalog.messages.first_revision[row] >= first_new],
        )
    )
    for new, old in renamed.items():
        _inherit(indexes, old, new, is_hidden=bool(by_user[old]))
        changes.append(SourceChange("renamed", _name(catalog, old), _name(catalog, new)))
    shown = (row for row in returned if was_hidden[row] and not by_user[row] and row not in renamed)
    return changes + [SourceChange("returned", _name(catalog, row)) for row in shown]


def _documents(catalog: Catalog, sources: Iterable[str]) -> list[int]:
    return [row for name in sources if (row := catalog.latest(name, DOCUMENT_ID)) is not None]


def _renamed(catalog: Catalog, missing: Sequence[int], arrivals: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Each arrival that has most of the spans of a missing document, with the likeliest, and of equals the newest."""
    holders = defaultdict[int, list[int]](list)
    for old in missing if arrivals else ():
        for key in _lengths(catalog, old):
            holders[key].append(old)
    for new in arrivals if holders else ():
        shared = Counter[int]()
        for key, length in (lengths := _lengths(catalog, new)).items():
            shared.update(dict.fromkeys(holders.get(key, [])[-_MOST_HOLDERS:], length))
        shares = (
            (count / max(sum(lengths.values()), sum(_lengths(catalog, old).values())), old)
            for old, count in sorted(shared.items(), key=lambda each: each[::-1])[-_MOST_HOLDERS:]
        )
        share, old = max(shares, default=(0, -1))
        if share >= _LEAST_SHARED:
            yield new, old


def _lengths(catalog: Catalog, message: int) -> dict[int, int]:
    """Of its spans, by their texts' keys."""
    passages, spans = catalog.passages, catalog.spans(message)
    return dict(
        zip(passages.text_key[spans].tolist(), (passages.end[spans] - passages.start[spans]).tolist(), strict=True)
    )


def _inherit(indexes: Indexes, old: int, new: int, is_hidden: bool) -> None:
    """Its description and its being hidden, and if the text is the same, its notes."""
    catalog, messages = indexes.catalog, indexes.catalog.messages
    if is_hidden:
        catalog.visibility.append([(int(messages.source[new]), -1, True, False)])
        indexes.refresh()
    append_description(indexes, _name(catalog, new), catalog.description(int(messages.source[old])))
    if messages.digest[old] == messages.digest[new] and len(catalog.notes):
        _copy_notes(indexes, old, new)


def _copy_notes(indexes: Indexes, old: int, new: int) -> None:
    catalog, parts, notes = indexes.catalog, indexes.catalog.parts, indexes.catalog.notes
    ids = catalog.passages.id[notes.passage]
    for note in np.flatnonzero(np.isin(ids, parts.capsule[parts.message == old])).tolist():
        ranges = np.c_[parts.message, parts.start, parts.end][indexes.graph.parts_of(int(ids[note]))].tolist()
        cites = [catalog.pointer(new if message == old else message, start, end) for message, start, end in ranges]
        append_note(indexes, catalog.passages.kind[notes.passage[note]], notes.text[note], cites, int(notes.time[note]))


def inherit_hiding(indexes: Indexes, formers: Mapping[int, Address], old_sources: int) -> None:
    """`formers` has, by each new message's row, where it was stored before. Sources from `old_sources` on are new."""
    catalog = indexes.catalog
    stored = {new: old for new, address in formers.items() if (old := catalog.latest(*address)) is not None}
    if not stored or not len(catalog.visibility):
        return
    is_unsettled = catalog.hidden(by_import=False) & ~catalog.hidden(by_import=True)
    rows: dict[tuple[int, int], None] = {}
    for new, old in stored.items():
        source, (former_source, former_id) = int(catalog.messages.source[new]), formers[new]
        if is_unsettled[old]:
            is_whole = source >= old_sources and (former_id == DOCUMENT_ID or catalog.hides(former_source))
            rows[source, -1 if is_whole else new] = None
    catalog.visibility.append([(*target, True, False) for target in rows])
    indexes.refresh()


def supersede(indexes: Indexes, sources: Mapping[str, bool]) -> list[SourceChange]:
    """Hide each source's messages, or if it is marked as still in use, only its document."""
    catalog, changes = indexes.catalog, []
    stored = {name: catalog.message_ids(catalog.source_rows[name]) for name in sources if name in catalog.source_rows}
    by_import = catalog.hidden(by_import=True) if stored else np.empty(0, bool)
    for name, rows in stored.items():
        old = [row for key, row in rows.items() if (key == DOCUMENT_ID or not sources[name]) and not by_import[row]]
        _set(indexes, old, hidden=True, by_import=True)
        changes += [SourceChange("superseded", name)] * bool(old)
    return changes


def _set(indexes: Indexes, rows: Iterable[int], hidden: bool, by_import: bool) -> None:
    messages = indexes.catalog.messages
    if new := [(int(messages.source[row]), int(messages.first_revision[row]), hidden, by_import) for row in rows]:
        indexes.catalog.visibility.append(new)
        indexes.refresh()


def _name(catalog: Catalog, row: int) -> str:
    return str(catalog.sources.name[int(catalog.messages.source[row])])
