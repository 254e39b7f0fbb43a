"""Whether one sentence replaces or withdraws another: what the model weighs, and what must hold whatever it says."""

from collections.abc import Collection, Container, Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from prismdb.model.columns import Floats, Mask
from prismdb.profile.model import CONSTRAINT, INSTRUCTION, PASSING, REVOKED
from prismdb.text.english import statements
from prismdb.text.languages.guessing import is_english
from prismdb.text.languages.statements import MARKS
from prismdb.text.terms import STOP_TERMS, terms

_TELLING_MARKS = ("<home>", "<call me>", "<intolerance>")  # one of each of the first two, but many allergies
_TELLS_OF_CHANGE = -1.0  # log odds


class Traits(NamedTuple):
    """What is compared of a sentence. `matters` are those of which it gives the one value that a person has."""

    wording: str
    rare_words: set[str]
    usual_words: set[str]
    phrases: set[tuple[str, str]]
    matters: set[tuple[str, ...]]
    marks: set[str]
    facts: int
    other_subject: str | None
    is_english: bool
    says_change: bool
    gives_up: bool
    has_condition: bool
    is_of_own_life: bool
    withdraws_all: bool
    tells_of_loss: bool

    @classmethod
    def of(cls, text: str, common: Container[str]) -> Self:
        words, subject = terms(text), statements.OTHER_SUBJECT.match(text)
        lowered, in_english = text.lower(), is_english(text)
        marks = {name for name, mark in MARKS.items() if mark.search(lowered)}
        values = ((name, rule.search(text)) for name, rule in statements.ONE_VALUE.items())
        return cls(
            " ".join(words),
            {word for word in words if word not in common},
            {word for word in words if word in common} - STOP_TERMS,
            set(pairwise(words)),
            {(name, *map(str.lower, match.groups(""))) for name, match in values if match},
            marks,
            1 + len(statements.JOINS_FACTS.findall(text)),
            (subject[1] or subject[0]).lower() if subject else None,
            in_english,
            "<no longer>" in marks or bool(statements.REVISION.search(text)),
            bool(statements.ENDS_A_STATE.search(text)) or ("<no longer>" in marks and not in_english),
            bool(statements.LIMITS_A_RULE.search(text)),
            bool(statements.OF_OWN_LIFE.match(text)),
            bool(statements.WITHDRAWS_ALL.match(text)),
            bool(statements.BEREAVED.search(text)),
        )


class Compared(NamedTuple):
    """Sentences. `vectors` are their spans', centred, and zero where there is none."""

    traits: Sequence[Traits]
    chances: Floats
    change: Floats
    vectors: Floats

    def each(self, trait: str) -> Mask:
        return np.array([getattr(traits, trait) for traits in self.traits], bool)

    def marked(self, mark: str) -> Mask:
        return np.array([mark in traits.marks for traits in self.traits], bool)


class Pairs:
    """Each array has a row for each earlier sentence, and a column for each later one."""

    def __init__(self, earlier: Compared, later: Compared) -> None:
        self.earlier, self.later = earlier, later
        self.rare_words, self.usual_words = self._shared("rare_words"), self._shared("usual_words")
        self.same_matter: Mask = self._shared("matters") > 0
        self.same_wording = self._equal("wording")

    def features(self) -> Floats:
        earlier, later = self.earlier, self.later
        sizes = [[len(each.rare_words) + len(each.usual_words) for each in side.traits] for side in (earlier, later)]
        overlap = (self.rare_words + self.usual_words) / np.sqrt(np.outer(sizes[0], sizes[1]) + 1)
        # An English embedder finds any two texts in another language alike.
        old, new = (side.vectors * side.each("is_english")[:, None] for side in (earlier, later))
        cosines, alike = old @ new.T, earlier.chances[:, 1:REVOKED] @ _as_stated(later.chances).T
        features = (
            cosines,
            np.outer(old.any(axis=1), new.any(axis=1)),
            overlap,
            *(np.log1p(count) for count in (self.rare_words, self.usual_words, self._shared("phrases"))),
            *(_shortfall(values * np.sqrt(alike), ~self.same_wording) for values in (cosines, overlap)),
            self.same_matter,
            *(np.outer(earlier.marked(mark), later.marked(mark)) for mark in _TELLING_MARKS),
            alike,
            *(earlier.chances[:, [kind]] for kind in (CONSTRAINT, INSTRUCTION)),
            *(later.chances[:, kind] for kind in (PASSING, INSTRUCTION, REVOKED)),
            np.tanh(later.change / 4),
            later.each("says_change"),
        )
        return np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32)

    def are_related(self) -> Mask:
        """Whether the later one is of the same person and sort. "I quit my French class" is not about a rule."""
        earlier, later = self.earlier, self.later
        is_rule, to_the_assistant = (side.chances[:, INSTRUCTION:].sum(axis=1) > 0.5 for side in (earlier, later))
        rules = (to_the_assistant | self.same_matter & later.each("says_change")) & ~later.each("is_of_own_life")
        is_named = self.same_matter | (self.rare_words > 0) & later.each("says_change")
        facts = is_named | (later.chances[:, PASSING] < 0.8)
        same_subject = self._equal("other_subject") | ~later.each("other_subject") | later.each("gives_up")
        other_matter = np.outer(earlier.each("matters"), later.each("matters")) & ~self.same_matter
        related: Mask = np.where(is_rule[:, None], rules, facts) & same_subject & ~other_matter
        return related

    def may_replace(self) -> Mask:
        """Likeness is not enough: a second medicine does not end the first, nor does an exception end a rule."""
        earlier, later = self.earlier, self.later
        withdraws = later.chances[:, REVOKED] > 0.5
        tells_of_change = (later.change > _TELLS_OF_CHANGE) | later.each("says_change") | withdraws
        is_narrower = np.outer(~earlier.each("has_condition"), later.each("has_condition") & ~withdraws)
        facts = np.array([each.facts for each in earlier.traits])[:, None]
        names_each_fact = (facts == 1) | (self.rare_words >= facts)
        ends_it = self.same_matter | (self.rare_words > 0) & later.each("gives_up")
        is_constraint, is_rule = (earlier.chances[:, [kind]] > 0.5 for kind in (CONSTRAINT, INSTRUCTION))
        names_its_matter = self.same_matter | (self.rare_words > 0) | ~earlier.each("matters")[:, None]
        allowed: Mask = (self.same_matter | tells_of_change) & names_each_fact & (ends_it | ~is_constraint)
        return allowed & np.where(is_rule, ~is_narrower, names_its_matter)

    def _shared(self, trait: str) -> Floats:
        return shared(*([getattr(each, trait) for each in side.traits] for side in (self.earlier, self.later)))

    def _equal(self, trait: str) -> Mask:
        return shared(*([[getattr(each, trait)] for each in side.traits] for side in (self.earlier, self.later))) > 0


def shared(some: Sequence[Collection[Hashable]], others: Sequence[Collection[Hashable]]) -> Floats:
    """How many members each of some sets has in common with each of the others."""
    holders: dict[Hashable, list[int]] = {}
    for number, held in enumerate(others):
        for each in held:
            holders.setdefault(each, []).append(number)
    columns = {each: np.array(numbers) for each, numbers in holders.items()}
    counts = np.zeros((len(some), len(others)), np.float32)
    for row, held in zip(counts, some, strict=True):
        for each in columns.keys() & held:
            row[columns[each]] += 1
    return counts


def _as_stated(chances: Floats) -> Floats:
    """The chances of the kinds of statement, where a withdrawal is of an instruction."""
    stated = chances[:, 1:REVOKED].copy()
    stated[:, INSTRUCTION - 1] += chances[:, REVOKED]
    return stated


def _shortfall(values: Floats, among: Mask) -> Floats:
    """How far each falls short of the best for its later sentence."""
    shortfall: Floats = (np.where(among, values, 0).max(axis=0, initial=0) - values).clip(0)
    return shortfall
