"""Showing once what was said many times."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Ints
from prismdb.model.times import UNKNOWN_TIME
from prismdb.packs.pack import Repeats
from prismdb.packs.packing import Bundle
from prismdb.planner.view import View
from prismdb.recall.matches import Matches, Voice
from prismdb.text.english.statements import FOLLOW_UP
from prismdb.text.terms import terms

_FEWEST_FOLDED = 4  # copies of a short message; fewer are separate answers, or a return to an earlier state
_FEWEST_ALIKE = 6
_MOST_WITH_ONE_OUTCOME = 2


class Folded(NamedTuple):
    row: int
    repeats: Repeats | None = None


class Folding:
    """Remembers which candidates an earlier quote stands for."""

    def __init__(self, found: Matches) -> None:
        self._found, self._view = found, found.search.view
        self._text_keys = self._view.catalog.passages.text_key[found.rows]
        distinct, counts = np.unique(self._text_keys, return_counts=True)
        self._repeated = set(distinct[counts > 1].tolist())
        self._alike = np.bincount(found.copies)[found.copies]
        self._shown: set[int] = set()
        self._outcomes: Counter[object] = Counter()

    def fold(self, number: int) -> Folded | None:
        """The span to quote for a candidate, or None if it was shown."""
        found, row = self._found, int(self._found.rows[number])
        if row in self._shown:
            return None
        if self._is_routine(number):
            return Folded(row, _repeats(self._view, found.rows[found.copies == found.copies[number]], exact=False))
        if found.voices[number] == Voice.CALL:  # equal calls may end differently; see `admits`
            return Folded(row)
        # People's near-copies differ in what matters, such as a figure. So do a tool's, in an overview.
        is_output = found.voices[number] == Voice.RESULT and not found.search.question.is_overview
        if is_output and self._alike[number] >= _FEWEST_ALIKE:
            alike = found.copies == found.copies[number]
            if np.ptp(self._text_keys[alike]):
                return self._fold_alike(row, found.rows[alike])
        return self._fold_copies(number, row) if self._text_keys[number] in self._repeated else Folded(row)

    def admits(self, number: int, bundle: Bundle) -> bool:
        """Of many calls that are alike, only a few with each outcome."""
        if not self._is_routine(number):
            return True
        outcome = frozenset(term for quote in bundle[1:] for term in terms(quote.text) if term.isalpha())
        self._outcomes[self._found.copies[number], outcome] += 1
        return self._outcomes[self._found.copies[number], outcome] <= _MOST_WITH_ONE_OUTCOME

    def _is_routine(self, number: int) -> bool:
        return bool(self._found.voices[number] == Voice.CALL and self._alike[number] >= _FEWEST_ALIKE)

    def _fold_alike(self, row: int, alike: Ints) -> Folded:
        """The newest stays a candidate of its own, since it may have another outcome."""
        self._shown.update(alike[alike != _newest(self._view, alike)].tolist())
        self._alike[np.isin(self._found.rows, alike)] = 0
        return Folded(row, _repeats(self._view, alike, exact=False))

    def _fold_copies(self, number: int, row: int) -> Folded:
        found, view = self._found, self._view
        copies = _copies(view, row)
        # The same words in another document, or under another title than the one asked for, are of something else.
        if found.voices[number] == Voice.DOCUMENT or found.titled[:, number].any():
            sources = view.catalog.messages.source[view.catalog.passages.message[copies]]
            copies = copies[sources == found.sources[number]]
        is_whole = view.catalog.span_count[found.messages[number]] == 1
        # "Yes, that is right" means something else each time.
        if len(copies) < (_FEWEST_FOLDED if is_whole else 2) or (is_whole and FOLLOW_UP.match(found.texts[number])):
            return Folded(row)
        self._shown.update(copies.tolist())
        return Folded(_newest(view, copies) if is_whole else row, _repeats(view, copies))


def _copies(view: View, row: int) -> Ints:
    """The visible spans in which the same speaker says the same."""
    passages, messages = view.catalog.passages, view.catalog.messages
    rows = view.catalog.texts.by_key.rows(passages.text_key[[row]])
    same = view.passages[rows] & (passages.kind.codes[rows] == passages.kind.codes[row])
    for codes in (messages.role.codes, messages.name.codes):
        same &= codes[passages.message[rows]] == codes[passages.message[row]]
    copies: Ints = rows[same]
    return copies


def _newest(view: View, copies: Ints) -> int:
    """A repeated statement stands where it was last made, after whatever it has since overruled."""
    return int(copies[np.lexsort((copies, view.catalog.messages.time[view.catalog.passages.message[copies]]))[-1]])


def _repeats(view: View, copies: Ints, exact: bool = True) -> Repeats:
    times, messages = view.catalog.messages.time, view.catalog.passages.message[copies]
    dated = messages[times[messages] != UNKNOWN_TIME]
    if not len(dated):
        return Repeats(len(copies), None, None, exact)
    first, last = (view.timestamp(dated[end]) for end in (times[dated].argmin(), times[dated].argmax()))
    return Repeats(len(copies), first, last, exact)
