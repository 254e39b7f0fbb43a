"""Keeping notes when an import replaces the text that they cite.

Tables are append-only, so a note is copied with new pointers. The original is hidden with the old text.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from prismdb.engine.write.appending import append_note
from prismdb.indexes import Indexes
from prismdb.model.caching import cached_property
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.model.message import DOCUMENT_ID
from prismdb.model.remarks import REPLACES

_Range = tuple[int, int, int]  # a message's row, a start and an end

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_LABEL_END = re.compile(r"\A|: +")  # as after a chat's time and speaker
_LABEL_CHARS = 300


def move_notes(indexes: Indexes, successors: Mapping[int, Sequence[int]]) -> None:
    """`successors` has, for each replaced message, those that now hold its words."""
    catalog, parts, notes = indexes.catalog, indexes.catalog.parts, indexes.catalog.notes
    if not (successors and len(notes)):
        return
    firsts = catalog.messages.first_revision
    by_first = {int(firsts[old]): new for old, new in successors.items()}
    is_replaced = np.isin(firsts, list(by_first))
    was_replaced = _was_replaced(catalog) & ~is_replaced  # a note on such a message has a copy by now
    ids = catalog.passages.id[notes.passage]
    moving = np.isin(ids, parts.capsule[is_replaced[parts.message]])
    moving &= ~np.isin(ids, parts.capsule[was_replaced[parts.message]])
    replaced: dict[int, _Replaced] = {}

    def moved(row: int, start: int, end: int) -> list[_Range]:
        if not is_replaced[row]:
            return [(row, start, end)]
        return replaced.setdefault(row, _Replaced(catalog, row, by_first[int(firsts[row])])).moved(start, end)

    for note in np.flatnonzero(moving).tolist():
        if all(cited := [moved(*each) for each in indexes.graph.ranges_of(int(ids[note]))]):
            cites = [catalog.pointer(*each) for ranges in cited for each in ranges]
            kind = catalog.passages.kind[notes.passage[note]]
            append_note(indexes, kind, notes.text[note], cites, int(notes.time[note]))


def _was_replaced(catalog: Catalog) -> Mask:
    """By message. A document that is missing and has no successor may yet come back."""
    replaced = {each for source in catalog.description_rows for each in predecessors(catalog, source)}
    has_successor = np.array([key_of(name) in replaced for name in catalog.sources.name])
    messages = catalog.messages
    rows: Mask = catalog.hidden(by_import=True) & ((messages.id != DOCUMENT_ID) | has_successor[messages.source])
    return rows


def predecessors(catalog: Catalog, source: int) -> list[int]:
    """Hashes of the names of the sources that it replaces."""
    hashes = catalog.description(source).metadata.get(REPLACES)
    return [each for each in hashes if isinstance(each, int)] if isinstance(hashes, list) else []


def with_copies(catalog: Catalog, note_ids: Sequence[int]) -> list[int]:
    """Some notes, with those that they were copied from or to. A copy has its original's text and time."""
    if not note_ids:
        return []
    notes, parts = catalog.notes, catalog.parts
    ids, texts = catalog.passages.id[notes.passage], catalog.passages.text_key[notes.passage]
    has_moved = np.isin(ids, parts.capsule[(catalog.hidden(by_import=True) & catalog.hidden())[parts.message]])
    found = np.isin(ids, note_ids)
    for note in np.flatnonzero(found):
        found |= (texts == texts[note]) & (notes.time == notes.time[note]) & (has_moved | has_moved[note])
    found_ids: list[int] = ids[found].tolist()
    return found_ids


class _Replaced:
    """A revision, with the messages that now hold its words."""

    def __init__(self, catalog: Catalog, row: int, successors: Sequence[int]) -> None:
        self._catalog, self._text, self._successors = catalog, catalog.content(row), successors

    def moved(self, start: int, end: int) -> list[_Range]:
        """Where the words of a range are now; nowhere, if no successor has any of them."""
        content, quote = self._catalog.content, self._text[start:end]
        if len(holders := [row for row in self._successors if quote in content(row)]) == 1:
            at = start if content(holders[0]).startswith(quote, start) else content(holders[0]).index(quote)
            return [(holders[0], at, at + len(quote))]
        if found := self._by_lines(start, end):
            return found
        # A message that is read better may be worded differently, but unlike an edited document it says the same.
        is_same = len(self._successors) == 1 and self._catalog.messages.id[self._successors[0]] != DOCUMENT_ID
        return [(row, 0, len(content(row))) for row in self._successors if is_same and content(row)]

    def _by_lines(self, start: int, end: int) -> list[_Range]:
        """A range for each successor that has a line of the old range."""
        bounds = defaultdict[int, list[int]](list)
        for line_start, line_end, row, shift in self._shared_lines:
            if line_start < end and start < line_end:
                bounds[row] += [max(start, line_start) + shift, min(end, line_end) + shift]
        return [(row, min(offsets), max(offsets)) for row, offsets in bounds.items()]

    @cached_property
    def _shared_lines(self) -> list[tuple[int, int, int, int]]:
        """Each one's start and end, its successor, and how far it has moved. Equal lines pair off in order."""
        unpaired = defaultdict[str, deque[tuple[int, int]]](deque)
        for row in self._successors:
            for line in _LINE.finditer(self._catalog.content(row)):
                unpaired[line[0]].append((row, line.start()))
        shared = []
        for line in _LINE.finditer(self._text):
            if words := next((each for each in _without_labels(line[0]) if unpaired.get(each)), None):
                (row, at), start = unpaired[words].popleft(), line.end() - len(words)
                shared.append((start, line.end(), row, at - start))
        return shared


def _without_labels(line: str) -> Iterator[str]:
    """The line itself, then what follows each label."""
    return (line[label.end() :] for label in _LABEL_END.finditer(line, 0, _LABEL_CHARS))
