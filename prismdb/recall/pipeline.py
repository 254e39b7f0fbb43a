"""From a question to a pack: gather candidates, give each its odds, and fit the likeliest into the budget."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from prismdb.model.columns import Floats, Ints
from prismdb.model.errors import InputError
from prismdb.packs.pack import PackItem
from prismdb.packs.packing import CountTokens, Frame, Packed, pack_quotes
from prismdb.planner.titles import project_of
from prismdb.planner.view import View
from prismdb.recall.candidates import gather
from prismdb.recall.days import day_odds, is_timely, within_project
from prismdb.recall.features import features_of
from prismdb.recall.matches import Matches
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
    watch, search = _Stopwatch(), within_project(search)
    question = search.question
    found = gather(search, budget)
    watch.lap("gather")

    frame = Frame(_names_sources(search.view), strong=True, words_only=words_only)
    if not len(found):
        packed, signals = pack_quotes((), budget, count_tokens, frame), {}
        watch.lap("rank")
    else:
        candidates = Candidates(found.texts, features_of(found))
        log_odds = _checked(ranker.log_odds(candidates), len(found))
        frame = frame._replace(
            strong=ranker.is_strong(candidates, log_odds) if question.has_subject else is_timely(found)
        )
        log_odds = log_odds + day_odds(found)
        chosen = select(found, log_odds)
        watch.lap("rank")
        packed = pack_quotes(bundles(found, chosen, budget, count_tokens), budget, count_tokens, frame)
        numbers = _numbers_of(packed.items, found, log_odds)
        signals = dict(enumerate(ranker.explain(candidates, numbers, log_odds), 1))
    watch.lap("pack")

    window = question.window
    return packed, {
        "question": question.text,
        "budget": budget,
        "intent": question.intent,
        "asks_assistant": question.asks_assistant,
        "variants": question.variants,
        "terms": list(search.terms),
        "window": window and {"phrase": window.phrase, "start": window.start, "end": window.end},
        "candidates": len(found),
        "signals": signals,
        "ms": watch.laps,
    }


def _checked(log_odds: object, count: int) -> Floats:
    values = np.asarray(log_odds)
    if values.shape != (count,) or values.dtype.kind not in "fiu" or not np.isfinite(values.astype(np.float32)).all():
        raise InputError(f"a ranker's log_odds must return a finite number for each of the {count} candidates")
    return values.astype(np.float32)


def _names_sources(view: View) -> bool:
    """If there are several, or the one has a project."""
    count = len(view.catalog.sources)
    sources = view.catalog.messages.source[view.messages] if count > 1 else np.arange(count)
    return len(sources) > 0 and bool(np.ptp(sources) or project_of(view, int(sources[0])))


def _numbers_of(items: Sequence[PackItem], found: Matches, log_odds: Floats) -> Ints:
    """The candidate that each was quoted for. A newest copy, or a call's outcome, has another one's score."""
    scores, ids = log_odds.tolist(), found.search.view.catalog.passages.id[found.rows].tolist()
    by_score = {score: number for number, score in enumerate(scores)}
    own = {key: number for number, key in enumerate(zip(ids, scores, strict=True))}
    return np.array([own.get((int(item.id, 16), item.score), by_score[item.score]) for item in items], np.int64)
