"""How well some passages match a question, by their words and by their meaning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prismdb.ingest.cues import rules_in
from prismdb.model.capsule import INSTRUCTION, SPAN
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.model.message import ASSISTANT, USER
from prismdb.model.vectors import unit
from prismdb.planner.view import View
from prismdb.recall.search import Search
from prismdb.text.concordance import Concordance, hashed
from prismdb.text.kin import kin
from prismdb.text.terms import keywords

_MEANING_SHARE = 0.6  # of relevance; the rest is words
_ECHO_DISCOUNT = 0.3
_LEADERS = 10
_MOST_CACHED = 50_000


@dataclass(frozen=True)
class Matches:
    """Passages in the order of their rows. Every array has an entry for each."""

    search: Search
    rows: Ints

    @cached_property
    def messages(self) -> Ints:
        return self.search.view.catalog.passages.message[self.rows]

    @cached_property
    def times(self) -> Ints:
        return self.search.view.catalog.messages.time[self.messages]

    @cached_property
    def opens(self) -> Mask:
        """The first spans of their messages."""
        opens: Mask = self.search.view.catalog.first_span[self.messages] == self.rows
        return opens

    @cached_property
    def is_note(self) -> Mask:
        kinds = self.search.view.catalog.passages.kind
        is_note: Mask = kinds.codes[self.rows] != kinds.code(SPAN)
        return is_note

    @cached_property
    def by_user(self) -> Mask:
        return self._by(USER)

    @cached_property
    def by_assistant(self) -> Mask:
        return self._by(ASSISTANT)

    def _by(self, role: str) -> Mask:
        roles = self.search.view.catalog.messages.role
        said: Mask = (roles.codes[self.messages] == roles.code(role)) & ~self.is_note
        return said

    @cached_property
    def texts(self) -> list[str]:
        catalog = self.search.view.catalog
        starts, ends = catalog.passages.start[self.rows].tolist(), catalog.passages.end[self.rows].tolist()
        wholes = catalog.messages.text[self.messages].tolist()
        texts = [whole[start:end].strip() for whole, start, end in zip(wholes, starts, ends, strict=True)]
        for place in np.flatnonzero(self.is_note):
            texts[place] = catalog.text(int(self.rows[place]))
        return texts

    @cached_property
    def concordance(self) -> Concordance:
        known, rows = self.search.view.indexes.cache.setdefault(Concordance, {}), self.rows.tolist()
        if len(known) > _MOST_CACHED:
            known.clear()
        text = self.search.view.catalog.text
        known.update({row: hashed(text(row)) for row in rows if row not in known})
        return Concordance([known[row] for row in rows])

    @cached_property
    def held(self) -> Mask:
        """A row for each of the question's terms, marking the passages that hold it in some form."""
        asked = self.search.question.terms
        return np.array([self.concordance.holding(kin(term)) for term in asked], bool).reshape(
            len(asked), len(self.rows)
        )

    def share_of(self, variant: str) -> Floats:
        """The share of a variant's terms that a passage holds, by weight."""
        asked = set(keywords(variant))
        weights = self.search.weights * np.array([term in asked for term in self.search.question.terms], bool)
        return weighed(weights, self.held) / max(float(weights.sum()), 1e-6)

    @cached_property
    def words(self) -> Floats:
        """1 for the passage that holds most of the subject."""
        return scaled(weighed(self.search.weights, self.held))

    @cached_property
    def vectors(self) -> Floats:
        """Without columns if meaning cannot be compared."""
        if self.search.vectors is None:
            return np.zeros((len(self.rows), 0), np.float32)
        return self.search.view.indexes.vectors.of(self.rows)

    @cached_property
    def embedded(self) -> Mask:
        embedded: Mask = self.search.view.catalog.embedded[self.rows] & (self.search.vectors is not None)
        return embedded

    @cached_property
    def nearness(self) -> Floats:
        """A row for each variant: the cosine, rescaled so that an unrelated text has 0."""
        assert self.search.vectors is not None
        cosines, unrelated = np.vecdot(self.search.vectors[:, None], self.vectors), self.search.unrelated
        nearness: Floats = (cosines - unrelated) / (1 - unrelated) * self.embedded
        return nearness

    def meaning_of(self, variant: str, otherwise: Floats) -> Floats:
        """Nearness to a variant; 1 for the best."""
        if not self.embedded.any():
            return otherwise
        return np.where(self.embedded, scaled(self.nearness[self.search.variant(variant)].clip(0)), otherwise)

    @cached_property
    def meaning(self) -> Floats:
        """Words stand in where there is no vector."""
        return self.meaning_of(self.search.question.subject, self.words)

    @cached_property
    def relevance(self) -> Floats:
        if not self.search.question.has_subject:
            return np.ones(len(self.rows), np.float32)
        return _MEANING_SHARE * self.meaning + (1 - _MEANING_SHARE) * self.words

    @cached_property
    def leaders(self) -> Ints:
        """Places of the passages, the most relevant first, with the assistant's echoes of a fact after the fact."""
        echoes = self.by_assistant * (0 if self.search.question.asks_assistant else _ECHO_DISCOUNT)
        return np.argsort(echoes - self.relevance, kind="stable")

    @cached_property
    def like_best(self) -> Floats:
        """Nearness to the best matches, which know the subject by other words than the question does."""
        if not self.embedded.any():
            return np.zeros(len(self.rows), np.float32)
        leaders, unrelated = self.leaders[:_LEADERS], self.search.unrelated.mean()
        cosines = np.vecdot(self.vectors, unit(weighed(by_rank(len(leaders)), self.vectors[leaders])))
        nearness: Floats = ((cosines - unrelated) / (1 - unrelated)).clip(0)
        return nearness

    @cached_property
    def prompts(self) -> Ints:
        """For the assistant's spans, the opening of the message that they answer; else -1."""
        return np.where(self.by_assistant, earlier_opening(self.search.view, self.rows), -1)

    @cached_property
    def turns(self) -> Ints:
        """Numbers from 0 that a prompt shares with its whole reply."""
        asked = self.search.view.catalog.passages.message[self.prompts]
        return np.unique(np.where(self.prompts >= 0, asked, self.messages), return_inverse=True)[1]

    @cached_property
    def before(self) -> Ints:
        return self.search.view.before(self.rows)

    @cached_property
    def after(self) -> Ints:
        return self.search.view.after(self.rows)

    @cached_property
    def is_rule(self) -> Mask:
        """Standing instructions, as against preferences."""
        cache = self.search.view.indexes.cache
        known: dict[int, bool] = cache.setdefault(INSTRUCTION, {})  # the same few are candidates for every question
        rules = self.marked(INSTRUCTION)
        for place, row in zip(np.flatnonzero(rules).tolist(), self.rows[rules].tolist(), strict=True):
            if row not in known:
                known[row] = bool(rules_in(self.texts[place]))
            rules[place] = known[row]
        return rules

    def best_in_turn(self, values: Floats) -> Floats:
        """By number in `turns`."""
        best = np.zeros(self.turns.max() + 1, np.float32)
        np.maximum.at(best, self.turns, values)
        return best

    def marked(self, kind: str) -> Mask:
        return self.search.view.marked(kind)[self.rows]

    def at(self, values: Floats | Mask, rows: Ints) -> Floats:
        """The values of other passages, and 0 for those that are not among these."""
        places = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)
        return np.where(self.rows[places] == rows, values[places], np.float32(0))


def earlier_opening(view: View, rows: Ints) -> Ints:
    """For each span, the first span of the message before its own, or -1."""
    first_span, owner = view.catalog.first_span, view.catalog.passages.message
    before = view.before(np.where(rows >= 0, first_span[owner[rows]], -1))
    return np.where(before >= 0, first_span[owner[before]], -1)


def by_rank(count: int) -> Floats:
    return np.reciprocal(np.sqrt(np.arange(1, count + 1, dtype=np.float32)))


def weighed(weights: Floats, rows: Floats | Mask) -> Floats:
    """The weighted sum of the rows. Not by `@`: BLAS wakes threads for it, and they stall on a busy machine."""
    total: Floats = np.einsum("i,ij->j", weights, rows)
    return total


def scaled(values: Floats) -> Floats:
    """With the highest at 1."""
    return values / max(float(values.max()), 1e-6)
