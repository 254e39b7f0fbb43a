"""What a question's words and vectors amount to in one scope."""

from dataclasses import dataclass

import numpy as np

from prismdb.model.caching import cached_property
from prismdb.model.columns import Floats, Mask
from prismdb.model.message import TOOL_CALL, TOOL_RESULT
from prismdb.model.times import UNKNOWN_TIME, from_micros, to_micros
from prismdb.model.zones import DAY
from prismdb.planner.background import Background
from prismdb.planner.view import View
from prismdb.recall.question import Question
from prismdb.recall.titles import titled
from prismdb.text.terms import stop_filter, words_of
from prismdb.text.word_forms import word_forms

_MOST_TERMS = 48
_NAME_SHARE = 0.1  # of a word's weight, for a speaker's name: it tells who spoke, and is seldom what they said
_TOLD_WITHIN = 7 * DAY  # people tell of an event up to a week after it
_TOLD_LATER = 0.7


@dataclass(frozen=True)
class Search:
    """A question put to one view. `plain_vectors` has a unit row for each variant; None without an embedder."""

    view: View
    question: Question
    plain_vectors: Floats | None

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(self.keywords(self.question.subject)[:_MOST_TERMS])

    def keywords(self, variant: str) -> list[str]:
        """Without the stop words of the question's own language, whichever the file has."""
        if language := self.question.language:
            variant = " ".join(stop_filter(language).analyze(words_of(variant))) or variant
        return self.view.analyzer.keywords(variant)

    @cached_property
    def background(self) -> Background | None:
        """None if meaning cannot be compared."""
        if self.plain_vectors is None or not len(self.plain_vectors) or not self.view.indexes.vectors.dimension:
            return None
        return Background.of(self.view) or None

    @cached_property
    def vectors(self) -> Floats:
        """Centred, with a row for each variant."""
        assert self.background and self.plain_vectors is not None
        return self.background.centred(self.plain_vectors)

    def variant(self, text: str) -> int:
        return self.question.variants.index(text)

    @cached_property
    def speakers(self) -> dict[int, str]:
        """The people that the question names: the codes of their names, and the term for each."""
        asked = set(self.terms) - self.view.analyzer.stop_terms
        people = self.view.memo(_people, lambda: _people(self.view))
        return {code: term for code, word, term in people if term in asked and self.question.names(word)}

    @cached_property
    def titled(self) -> Mask:
        """A row for each of the question's terms, marking the sources that have it in their title."""
        return titled(self.view, self.terms)

    @cached_property
    def shares(self) -> Floats:
        """By term of the question: how much of its weight counts."""
        names = set(self.speakers.values())
        return np.array([_NAME_SHARE if term in names else 1 for term in self.terms], np.float32)

    @cached_property
    def frequencies(self) -> Floats:
        """By term of the question: how many passages hold its commonest form."""
        frequency = self.view.indexes.text.frequency
        return np.array([max(map(frequency, word_forms(term))) for term in self.terms], np.float32)

    @cached_property
    def weights(self) -> Floats:
        """By term of the question, adding up to 1: more for the rarer."""
        weights: Floats = np.log1p((len(self.view.passages) + 1) / (self.frequencies + 0.5)) * self.shares
        return weights / max(float(weights.sum()), 1e-6)

    @cached_property
    def in_window(self) -> Floats:
        """By message: 1 if its local day is in the window that the question names, less just after it, and else 0."""
        window, messages = self.question.window, self.view.catalog.messages
        values = np.zeros(len(messages), np.float32)
        if window and len(rows := np.flatnonzero(self.view.messages & (messages.time != UNKNOWN_TIME))):
            times = self.view.local_times(rows)
            first, last = from_micros(messages.time[rows].min()), from_micros(messages.time[rows].max())
            assert first and last
            for start, end in window.occurrences(first, last):
                values[rows[(times >= to_micros(end)) & (times < to_micros(end) + _TOLD_WITHIN)]] = _TOLD_LATER
                values[rows[(times >= to_micros(start)) & (times < to_micros(end))]] = 1
        return values


def _people(view: View) -> list[tuple[int, str, str]]:
    """The code of each name that is not a tool's, with its first word and that word's term."""
    messages = view.catalog.messages
    spoken = view.messages & ~messages.role.equals(TOOL_CALL) & ~messages.role.equals(TOOL_RESULT)
    codes = np.flatnonzero(np.bincount(messages.name.codes[spoken])).tolist()
    words = ((code, word) for code in codes for word in (messages.name.values[code] or "").split()[:1])
    return [(code, word, term) for code, word in words for term in view.analyzer.terms(word)[:1]]
