"""The reads that give packs. Each embeds what it needs first, and then works on one state of the scope."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from prismdb.audit import Audit
from prismdb.context import briefing
from prismdb.context import building as context
from prismdb.context.follow_ups import with_lead_in
from prismdb.context.quoting import Quoter, instructions_of
from prismdb.context.turns import history_before
from prismdb.embedding.deadline import BRIEF_SECONDS, deadline
from prismdb.engine.core import Engine
from prismdb.indexes import Indexes
from prismdb.model import limits
from prismdb.model.columns import Floats
from prismdb.model.errors import InputError
from prismdb.model.query import Lens, Query
from prismdb.model.times import Instant
from prismdb.model.zones import Clock, Zone
from prismdb.packs.pack import EvidencePack, PackItem
from prismdb.packs.packing import CountTokens, Packed
from prismdb.planner.arguments import open_view
from prismdb.planner.view import View
from prismdb.profile.model import Meaning, default_model
from prismdb.profile.packing import pack_statements, profiled
from prismdb.profile.statements import Statement, statements_in
from prismdb.recall import pipeline
from prismdb.recall.question import SUMMARY, Question, understand
from prismdb.recall.ranker import Ranker, default_ranker
from prismdb.recall.search import Search

_PROFILE_TITLE = "Profile"


class Asker:
    """Someone who asks of one scope, at one moment. `timezone` is the handle's, if it was given one."""

    def __init__(
        self, engine: Engine, scope: str, timezone: Zone, now: Instant | None = None, ranker: Ranker | None = None
    ) -> None:
        if not isinstance(ranker, Ranker | None):
            raise InputError(f"ranker must be a prismdb.Ranker, such as Ranker.load(path), not {type(ranker).__name__}")
        self.engine, self.scope, self.timezone, self.ranker = engine, scope, timezone, ranker
        self.clock = Clock.of(timezone, now)

    def recall(self, text: str, intent: str | None, query: Query, budget: int) -> EvidencePack:
        question = self._understand(text, intent)
        with self._reading([question], needs_statements=question.about_me) as read:
            return read.recall(open_view(read.indexes, query, self.clock.zone), question, budget)

    def profile(self, query: Query, budget: int) -> EvidencePack:
        with self._reading([], needs_statements=True) as read:
            return read.profile(open_view(read.indexes, query, self.clock.zone), None, budget)

    def brief(self, query: Query, budget: int) -> EvidencePack:
        with self._reading([], needs_statements=True) as read:
            return read.brief(open_view(read.indexes, query, self.clock.zone), budget)

    def context(self, text: str, source: str, budget: int, options: context.Options, lens: Lens) -> context.Context:
        question = self._understand(text, None)
        with self.engine.store.reading(self.scope) as indexes:
            view = View(indexes, lens=lens)
            follow_up = with_lead_in(question, view, history_before(view, source, text, options.without))
        questions = [question, follow_up] if follow_up else [question]
        with self._reading(questions, needs_statements=True) as read:
            view = View(read.indexes, self.clock.zone, lens=lens)
            history = history_before(view, source, text, options.without)
            view = context.quotable(view, source, history, options.all_sources)
            quoter = Quoter(read, questions, statements_in(view, read.meaning), read.count_tokens, source)
            return context.build(view, history, quoter, budget, options)

    def _understand(self, text: str, intent: str | None) -> Question:
        return understand(limits.checked_text("the question", text, limits.QUESTION_CHARS), intent, now=self.clock.now)

    @contextmanager
    def _reading(self, questions: Sequence[Question], needs_statements: bool) -> Iterator["_Read"]:
        texts = list(dict.fromkeys(text for question in questions for text in question.variants))
        with deadline(time.monotonic() + BRIEF_SECONDS):
            meaning = self.engine.learned(default_model().meaning) if needs_statements else None
            with self.engine.reading(self.scope, texts, optional=True) as (indexes, vectors, embedding):
                by_text = {} if vectors is None else dict(zip(texts, vectors, strict=True))
                if meaning and len(meaning.centre) != indexes.vectors.dimension:  # as when none is embedded yet
                    meaning = None
                yield _Read(self, indexes, by_text, embedding, meaning)


@dataclass(frozen=True)
class _Read:
    asker: Asker
    indexes: Indexes
    vectors: dict[str, Floats]
    embedding: dict[str, Any]
    meaning: Meaning | None

    @property
    def count_tokens(self) -> CountTokens:
        return self.asker.engine.counter_within(self.indexes)

    @property
    def _ranker(self) -> Ranker:
        if self.asker.ranker is None:
            return default_ranker()
        names = "log_odds", "is_strong", "explain"
        calls = {name: self.asker.engine.unlocked(self.indexes, getattr(self.asker.ranker, name)) for name in names}
        return cast(Ranker, SimpleNamespace(**calls))

    def recall(self, view: View, question: Question, budget: int) -> EvidencePack:
        if question.about_me and (profile := self.profile(view, question, budget)).found:
            return profile
        rows = [self.vectors[text] for text in question.variants if text in self.vectors]
        search = Search(view, question, np.array(rows) if rows else None)
        packed, trace = pipeline.recall(search, self._ranker, budget, self.count_tokens, "error" in self.embedding)
        return self._evidence(view, packed, trace)

    def profile(self, view: View, question: Question | None, budget: int) -> EvidencePack:
        in_force = statements_in(view, self.meaning).in_force
        return self.pack(view, profiled(view, in_force), budget, question)

    def brief(self, view: View, budget: int) -> EvidencePack:
        rules = instructions_of(view, statements_in(view, self.meaning))
        packed = briefing.packed(view, rules, budget, self.count_tokens)
        return self._evidence(view, packed, {"question": "Brief", "intent": SUMMARY, "budget": budget, "signals": {}})

    def pack(
        self, view: View, statements: Sequence[Statement], budget: int, question: Question | None = None
    ) -> EvidencePack:
        packed, trace = pack_statements(view, statements, budget, self.count_tokens)
        asked = {"question": question.text, "intent": question.intent} if question else {}
        return self._evidence(view, packed, {"question": _PROFILE_TITLE, "intent": SUMMARY} | asked | trace)

    def audit(self, view: View, items: Sequence[PackItem]) -> Audit:
        return Audit.of(view, items)

    def _evidence(self, view: View, packed: Packed, trace: dict[str, Any]) -> EvidencePack:
        trace |= {"embedding": self.embedding, "pending": self.asker.engine.pending(self.indexes)}
        return EvidencePack(*packed, trace["intent"], trace, self.audit(view, packed.items), self.asker.timezone)
