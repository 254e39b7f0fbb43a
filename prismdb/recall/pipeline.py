"""From a question to a pack: gather candidates, give each its odds, and fit the likeliest into the budget."""

from collections.abc import Iterable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from prismdb.model.columns import Floats
from prismdb.model.errors import InputError
from prismdb.packs.pack import PackItem
from prismdb.packs.packing import Bundle, CountTokens, Frame, Packed, pack_quotes
from prismdb.planner.view import View
from prismdb.recall.candidates import gather
from prismdb.recall.features import features_of
from prismdb.recall.quoting import bundles
from prismdb.recall.ranker import Candidates, Ranker
from prismdb.recall.search import Search
from prismdb.recall.selection import select


class _Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._last = perf_counter()

    def lap(self, stage: str) -> None:
        now = perf_counter()
        self.laps[stage], self._last = round(1000 * (now - self._last), 3), now


def recall(
    search: Search, ranker: Ranker, budget: int, count_tokens: CountTokens, words_only: bool
) -> tuple[Packed, dict[str, Any]]:
    """The pack, and its trace. `words_only` has it say that the embedder failed."""
    watch, question = _Stopwatch(), search.question
    found = gather(search, budget)
    watch.lap("gather")

    chosen: Iterable[Bundle] = ()
    strong = False
    if len(found):
        candidates = Candidates(found.texts, features_of(found))
        log_odds = _checked(ranker.log_odds(candidates), len(found))
        strong = ranker.is_strong(candidates, log_odds) or not question.has_subject
        chosen = bundles(found, select(found, log_odds), budget, count_tokens)
    watch.lap("rank")

    packed = pack_quotes(chosen, budget, count_tokens, Frame(_has_several_sources(search.view), strong, words_only))
    signals = _explained(ranker, candidates, log_odds, packed.items) if packed.items else {}
    watch.lap("pack")

    window = question.window
    return packed, {
        "question": question.text,
        "budget": budget,
        "intent": question.intent,
        "asks_assistant": question.asks_assistant,
        "variants": question.variants,
        "terms": list(question.terms),
        "window": window and {"phrase": window.phrase, "start": window.start, "end": window.end},
        "candidates": len(found),
        "signals": signals,
        "ms": watch.laps,
    }


def _checked(log_odds: object, count: int) -> Floats:
    values = np.asarray(log_odds, np.float32)
    if values.shape != (count,) or not np.isfinite(values).all():
        raise InputError(f"a ranker's log_odds must return a finite number for each of the {count} candidates")
    return values


def _has_several_sources(view: View) -> bool:
    sources = view.catalog.messages.source[view.messages] if len(view.catalog.sources) > 1 else ()
    return len(sources) > 0 and bool(np.ptp(sources))


def _explained(
    ranker: Ranker, candidates: Candidates, log_odds: Floats, items: Sequence[PackItem]
) -> dict[int, dict[str, float]]:
    """By mark: what the features added to the item's score."""
    # By score, not by id: a repeated statement is quoted from its newest copy, and an outcome for its call's sake.
    place_of = {score: place for place, score in enumerate(log_odds.tolist())}
    places = np.array([place_of[item.score] for item in items])
    return dict(zip((item.mark for item in items), ranker.explain(candidates, places, log_odds), strict=True))
