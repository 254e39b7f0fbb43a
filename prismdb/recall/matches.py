"""How well some passages match a question, by their words and by their meaning."""

from dataclasses import dataclass

import numpy as np

from prismdb.model.caching import cached_property
from prismdb.model.capsule import SPAN
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.model.message import ASSISTANT, DOCUMENT, SYSTEM, TOOL_CALL, TOOL_RESULT, USER
from prismdb.model.zones import DAY
from prismdb.planner.view import View
from prismdb.recall.arrays import MISSING, Values, group_best, numbered, ranks, weighed
from prismdb.recall.search import Search
from prismdb.recall.traits import Traits, near_copies
from prismdb.text.term_lists import TermLists
from prismdb.text.word_forms import word_forms

# Relevance picks the hits whose surroundings are added, and is one of the features. Its unit is a standard deviation.
_DENSITY_WEIGHT = 0.5
_WORDS_WEIGHT = 2
_WORDS_ALONE = 7
_MOST_COMPARED = 100  # of a voice's best: the others are copies of one of these, or of none
_STRETCHES = 12


class Voice:
    """Whose words a passage holds. Each voice is searched and ranked apart, so that none crowds out another.

    Plain numbers, since numpy takes ten times as long to compare with an enum's member.
    """

    PERSON, ASSISTANT, CALL, RESULT, DOCUMENT = range(5)
    NAMES = ("person", "assistant", "call", "result", "document")


_VOICES = {
    USER: Voice.PERSON,
    ASSISTANT: Voice.ASSISTANT,
    TOOL_CALL: Voice.CALL,
    TOOL_RESULT: Voice.RESULT,
    DOCUMENT: Voice.DOCUMENT,
    SYSTEM: Voice.DOCUMENT,
}


def voices_of(view: View) -> Values:
    """By passage. A caller's note, and a role of the caller's own, count as a person's words."""

    def compute() -> Values:
        roles, passages = view.catalog.messages.role, view.catalog.passages
        by_role = np.array([_VOICES.get(role, Voice.PERSON) for role in roles.values], np.int8)
        voices = by_role[roles.codes][passages.message]
        voices[view.catalog.notes.passage] = Voice.PERSON
        return voices

    return view.memo(Voice, compute)


def stretches(view: View, rows: Ints) -> Ints:
    """The passages' time cut into a few stretches of as many days each; or their messages, if it is all one day."""
    messages = view.catalog.passages.message[rows]
    days, moments = np.unique(view.catalog.messages.time[messages] // DAY, return_inverse=True)
    if len(days) == 1:
        moments = messages - messages.min()
    numbers: Ints = moments * _STRETCHES // (moments.max(initial=0) + 1)
    return numbers


@dataclass(frozen=True)
class Matches:
    """Passages in the order of their rows. Every array has an entry for each, at its *number*."""

    search: Search
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    # Their place and speaker.

    @cached_property
    def messages(self) -> Ints:
        return self.search.view.catalog.passages.message[self.rows]

    @cached_property
    def times(self) -> Ints:
        return self.search.view.catalog.messages.time[self.messages]

    @cached_property
    def stretches(self) -> Ints:
        return stretches(self.search.view, self.rows)

    @cached_property
    def sources(self) -> Ints:
        return self.search.view.catalog.messages.source[self.messages]

    @cached_property
    def offsets(self) -> Ints:
        """How many spans of its message come before each."""
        return np.where(self.is_note, 0, self.rows - self.search.view.catalog.first_span[self.messages])

    @cached_property
    def is_note(self) -> Mask:
        kinds = self.search.view.catalog.passages.kind
        is_note: Mask = kinds.codes[self.rows] != kinds.code(SPAN)
        return is_note

    @cached_property
    def voices(self) -> Values:
        voices: Values = voices_of(self.search.view)[self.rows]
        return voices

    def by(self, voice: int) -> Mask:
        spoken: Mask = self.voices == voice
        return spoken

    @cached_property
    def prompts(self) -> Ints:
        """The messages that open their turns; -1 for a note."""
        return np.where(self.is_note, -1, self.search.view.order.prompt[self.messages])

    @cached_property
    def turns(self) -> Ints:
        """A key, from 0, that a prompt shares with all that answers it. In a document, each section has its own."""
        catalog = self.search.view.catalog
        keys = np.where(self.is_note, -1 - self.rows, self.prompts)
        for number in np.flatnonzero(self.by(Voice.DOCUMENT)).tolist():
            message = int(self.messages[number])
            section = catalog.place(message, int(catalog.passages.start[self.rows[number]]))
            keys[number] = message + len(catalog.messages) * (section.offset if section else 0)
        return numbered(keys)

    def marked(self, kind: str) -> Mask:
        return self.search.view.marked(kind)[self.rows]

    def numbers_of(self, rows: Ints) -> Ints:
        """Of those rows that are among these."""
        numbers = self.rows.searchsorted(rows).clip(max=len(self) - 1)
        found: Ints = numbers[self.rows[numbers] == rows]
        return found

    def at(self, values: Values, rows: Ints) -> Floats:
        """The values of other passages, and `MISSING` for those that are not among these."""
        numbers = self.rows.searchsorted(rows).clip(max=len(self) - 1)
        return np.where(self.rows[numbers] == rows, values[numbers], MISSING)

    # Their words.

    @property
    def texts(self) -> list[str]:
        return self.traits.texts

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.search.view, self.rows)

    @cached_property
    def term_lists(self) -> TermLists:
        return self.traits.words()

    @cached_property
    def held(self) -> Mask:
        """A row for each of the question's terms, marking the passages that hold it in some form."""
        return self._holding(self.term_lists)

    @cached_property
    def titled(self) -> Mask:
        """The same for their sources' titles and their headings."""
        headings = self.traits.headings()
        return self.search.titled[:, self.sources] | (self._holding(headings) if headings else False)

    def _holding(self, texts: TermLists) -> Mask:
        return np.array([texts.holding(word_forms(term)) for term in self.search.terms], bool).reshape(-1, len(self))

    @cached_property
    def overlap(self) -> Floats:
        """The share of the question's terms, by weight, that a passage holds or stands under."""
        return weighed(self.search.weights, self.held | self.titled)

    @cached_property
    def copies(self) -> Ints:
        """A key that near-copies share, if they are in one voice and hold the same of the question's terms."""
        groups, fingerprints = np.arange(len(self)), self.traits.measures["fingerprint"]
        for voice in np.unique(self.voices).tolist():
            numbers = self.leaders[self.voices[self.leaders] == voice]
            compared = numbers[:_MOST_COMPARED]
            alike = near_copies(fingerprints[numbers], fingerprints[compared])
            alike &= self.overlap[numbers, None] == self.overlap[compared]
            groups[numbers] = np.where(alike.any(axis=1), compared[alike.argmax(axis=1)], numbers)
        return groups[groups]

    # Their meaning.

    @cached_property
    def embedded(self) -> Mask:
        embedded: Mask = self.search.view.catalog.embedded[self.rows] & (self.search.background is not None)
        return embedded

    @cached_property
    def plain_vectors(self) -> Floats:
        return self.search.view.indexes.vectors.of(self.rows)

    @cached_property
    def vectors(self) -> Floats:
        """Centred."""
        assert self.search.background
        return self.search.background.centred(self.plain_vectors)

    @cached_property
    def cosines(self) -> Floats:
        """A row for each variant, in deviations above an ordinary passage's; `MISSING` where there is no vector."""
        if not self.search.background:
            return np.full((len(self.search.question.variants), len(self)), MISSING)
        return np.where(
            self.embedded, self.search.background.standard_cosines(self.search.vectors, self.vectors), MISSING
        )

    def cosines_with(self, variant: str) -> Floats:
        cosines: Floats = self.cosines[self.search.variant(variant)]
        return cosines

    @cached_property
    def density(self) -> Floats:
        density = np.full(len(self), MISSING)
        if self.search.background and self.embedded.any():
            density[self.embedded] = self.search.background.density(
                self.rows[self.embedded], self.plain_vectors[self.embedded]
            )
        return density

    # Both.

    @cached_property
    def relevance(self) -> Floats:
        question = self.search.question
        if not question.has_subject:
            return np.zeros(len(self), np.float32)
        meaning = (self.cosines_with(question.text) + self.cosines_with(question.subject)) / 2
        by_both = meaning - _DENSITY_WEIGHT * self.density + _WORDS_WEIGHT * self.overlap
        return np.where(self.embedded, by_both, _WORDS_ALONE * self.overlap)

    @cached_property
    def leaders(self) -> Ints:
        """The numbers of the passages, the most relevant first."""
        return np.argsort(-self.relevance, kind="stable")

    @cached_property
    def own_leaders(self) -> Ints:
        """The leaders among people's words and documents, which replies and tool output only echo; or else all."""
        own = (self.by(Voice.PERSON) | self.by(Voice.DOCUMENT))[self.leaders]
        return self.leaders[own] if own.any() else self.leaders

    @cached_property
    def ranks_in_voice(self) -> Ints:
        return ranks(self.relevance, self.voices)

    @cached_property
    def gaps(self) -> Floats:
        """How far each is below the most relevant."""
        gaps: Floats = np.maximum(self.relevance - self.relevance.max(), MISSING + 1)
        return gaps

    @cached_property
    def message_gaps(self) -> Floats:
        """The same for the best of its message."""
        return group_best(self.gaps, numbered(self.messages))
