"""What is quoted for a new message: the standing instructions, and all that bears on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from prismdb.context.follow_ups import has_no_subject, latest_list
from prismdb.context.omitting import Omissions
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.model.message import ASSISTANT, USER
from prismdb.packs.merging import best_first, merge_packs
from prismdb.packs.pack import Audit, EvidencePack, PackItem
from prismdb.packs.packing import CountTokens
from prismdb.planner.view import View
from prismdb.profile.model import CONSTRAINT, INSTRUCTION, Meaning
from prismdb.profile.packing import by_likelihood, statement_quote
from prismdb.profile.statements import Statement, Statements
from prismdb.recall.question import REQUEST, Question

_INSTRUCTS = 0.75  # to follow a passing order for ever does more harm than a stray fact in a profile
_SURE = 4  # log odds
_CONSTRAINS = 0.1
_BEARS_ON = -0.06  # a centred cosine; what a request must respect is seldom what it is about
_NEAR = 0.05  # the same, for a question that does not seem to be a request
_SURE_CONSTRAINT = 0.5  # such a one comes with any request, as far as there is room
_SURENESS = 0.15  # what being sure of a constraint is worth, in cosines
_CONSTRAINT_SHARE, _LIST_SHARE = 0.3, 0.6  # of the room for quotes
_OWN_SHARE = 0.35  # for what "when does it expire?" finds by itself
_LABEL = "\n[2024-01-01 Mon]\n[10] assistant: "


class Reads(Protocol):
    """One state of a scope, with vectors for what is asked of it."""

    @property
    def vectors(self) -> Mapping[str, Floats]: ...

    @property
    def meaning(self) -> Meaning | None: ...

    def recall(self, view: View, question: Question, budget: int) -> EvidencePack: ...

    def pack(self, view: View, statements: Sequence[Statement], budget: int) -> EvidencePack: ...

    def audit(self, view: View, items: Sequence[PackItem]) -> Audit: ...


@dataclass(frozen=True)
class Quoter:
    """`questions` are the new message and, for a follow-up, the same with its lead-in."""

    reads: Reads
    questions: Sequence[Question]
    statements: Statements
    count_tokens: CountTokens
    source: str

    def instructions(self, view: View, budget: int) -> EvidencePack | None:
        """The same whatever is asked."""
        rules = instructions_of(view, self.statements, self.source)
        return pack if rules and budget > 0 and (pack := self.reads.pack(view, rules, budget)).found else None

    def recalled(self, view: View, history: Ints, standing: EvidencePack | None, budget: int) -> EvidencePack:
        """Its marks go on from those of the `standing` instructions."""
        shown = standing.items if standing else ()
        asked, *follow_ups = (replace(question, brings_rules=not shown) for question in self.questions)
        omitted = Omissions(view, [*shown, *self._outdated_rules(view)])
        view = omitted.narrowed_view()
        is_dependent = bool(follow_ups) and has_no_subject(asked.text)

        def recall(question: Question, budget: int) -> EvidencePack:
            pack = self.reads.recall(view, question, budget)
            return replace(pack, items=omitted.pieces(pack.items))  # merging writes its text anew

        own = recall(asked, int(budget * _OWN_SHARE) + 1 if is_dependent else budget)
        with_lead_in = [recall(question, budget) for question in follow_ups]
        listed = self._within(latest_list(asked, view, history), int(budget * _LIST_SHARE))
        respected = omitted.pieces(statement_quote(view, each) for each in self._constraints(view))
        constraints = self._within(respected, int(budget * _CONSTRAINT_SHARE))
        if not (with_lead_in or listed or constraints or omitted):
            return own

        # A lead-in matches its own past, which says nothing of a question on a new subject.
        if is_dependent and (listed or with_lead_in[0].confidence == "strong"):
            own = replace(own, confidence="strong")
        best = [] if is_dependent or asked.intent == REQUEST else best_first(own)[:1]
        leading = [*((quote,) for quote in listed), *best, *((quote,) for quote in constraints)]
        own = replace(own, _audit=own._audit.joined(self.reads.audit(view, listed + constraints)))
        return merge_packs([*with_lead_in, own], budget, self.count_tokens, leading, first_mark=len(shown) + 1)

    def _outdated_rules(self, view: View) -> list[PackItem]:
        """A model would follow them, so they are quoted only for a question about the past."""
        rules = (each for each in self.statements.outdated if each.kind == INSTRUCTION)
        return [] if self.questions[0].of_the_past else [statement_quote(view, each) for each in _visible(view, rules)]

    def _constraints(self, view: View) -> list[Statement]:
        """The nearest first. Without vectors there is no telling which bear on a request, so all do."""
        asked = self.questions[0]
        found = _visible(view, (each for each in self.statements.in_force if each.chances[CONSTRAINT] >= _CONSTRAINS))
        if not found or (asked.of_the_past and asked.intent != REQUEST):
            return []
        meaning, vectors = self.reads.meaning, self.reads.vectors
        if meaning is None or asked.text not in vectors or not asked.in_english:
            return by_likelihood(found)
        spans = np.array([each.span for each in found])
        sureness = np.array([each.chances[CONSTRAINT] for each in found])
        wanted = meaning.centred(np.array([vectors[question.text] for question in self.questions]))
        cosines = (meaning.centred(view.indexes.vectors.of(spans)) @ wanted.T).max(axis=1)
        is_sure = sureness > _SURE_CONSTRAINT
        bears = is_sure | (cosines >= _BEARS_ON) if asked.intent == REQUEST else is_sure & (cosines >= _NEAR)
        bears |= ~view.catalog.embedded[spans]
        return [found[number] for number in np.argsort(-cosines - _SURENESS * sureness, kind="stable") if bears[number]]

    def _within(self, quotes: Sequence[PackItem], budget: int) -> list[PackItem]:
        costs = np.cumsum([self.count_tokens(_LABEL + quote.text) for quote in quotes])
        return list(quotes[: max(int(costs.searchsorted(budget, "right")), 1)])


def instructions_of(view: View, statements: Statements, source: str | None = None) -> list[Statement]:
    """Those that bind the assistant in that source, or in a new one. The surest first, and of those the newest."""
    messages, owners = view.catalog.messages, view.catalog.passages.message

    def binds(message: int) -> bool:
        """Whoever writes a mail, or talks in a group, gives no orders beyond that conversation."""
        if messages.name[message] is None or view.catalog.source_of(message) == source:
            return True
        return bool(view.memo(_dialogues, lambda: _dialogues(view))[messages.source[message]])

    rules = (each for each in statements.in_force if each.chances[INSTRUCTION] >= _INSTRUCTS)
    binding = [each for each in _visible(view, rules) if binds(int(owners[each.span]))]
    return sorted(binding, key=lambda each: round(min(each.log_odds, _SURE) / 2))[::-1]


def _dialogues(view: View) -> Mask:
    """By source: whether it is between the assistant and one person."""
    messages, count = view.catalog.messages, len(view.catalog.sources)
    by_person = messages.role.equals(USER)
    speakers = np.unique(messages.name.codes[by_person].astype(np.int64) * count + messages.source[by_person])
    has_assistant = np.bincount(messages.source[messages.role.equals(ASSISTANT)], minlength=count) > 0
    has_one_person: Mask = np.bincount(speakers % count, minlength=count) == 1
    return has_assistant & has_one_person


def _visible(view: View, statements: Iterable[Statement]) -> list[Statement]:
    return [each for each in statements if view.passages[each.span]]
