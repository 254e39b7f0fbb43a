"""From a question to a pack: gather candidates, judge them, score them, and fit the best into the budget."""

from collections.abc import Iterable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from prismdb.model.columns import Floats
from prismdb.packs.pack import EvidencePack, PackItem
from prismdb.packs.packing import CountTokens, pack_quotes
from prismdb.planner.view import View
from prismdb.recall.candidates import gather
from prismdb.recall.policies import policy_for, weights_for
from prismdb.recall.question import Question
from prismdb.recall.quoting import quotes
from prismdb.recall.search import Search
from prismdb.recall.selection import Scores, in_order_of_worth, ranges, score
from prismdb.recall.support import judge


class _Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._last = perf_counter()

    def lap(self, stage: str) -> None:
        now = perf_counter()
        self.laps[stage], self._last = round(1000 * (now - self._last), 3), now


def recall(
    view: View,
    question: Question,
    vectors: Floats | None,
    budget: int,
    count_tokens: CountTokens,
    trace: dict[str, Any],
) -> EvidencePack:
    """`vectors` has a unit row for each of the question's variants."""
    watch, policy = _Stopwatch(), policy_for(question)
    comparable = vectors is not None and len(question.variants) and view.indexes.vectors.dimension
    found = gather(Search(view, question, vectors if comparable else None), policy, budget)
    watch.lap("gather")

    chosen: Iterable[PackItem] = ()
    scores = None
    if len(found.rows) and (verdict := judge(found, policy)).admitted.any():
        scores = score(found, weights_for(question))
        starts, ends = ranges(found, policy)
        places = in_order_of_worth(found, scores.total, ends - starts, verdict, policy)
        chosen = quotes(found, places.tolist(), (starts, ends), scores.total, budget, count_tokens)
    watch.lap("rank")

    text, tokens, items = pack_quotes(chosen, budget, count_tokens, name_sources=_has_several_sources(view))
    watch.lap("pack")

    window = question.window
    trace.update(
        intent=question.intent,
        asks_assistant=question.asks_assistant,
        variants=question.variants,
        terms=list(question.terms),
        window=window and {"phrase": window.phrase, "start": window.start, "end": window.end},
        candidates=len(found.rows),
        signals=_explained(scores, items) if scores else {},
        ms=trace.get("ms", {}) | watch.laps,
    )
    return EvidencePack(text, tokens, items, question.intent, trace)


def _has_several_sources(view: View) -> bool:
    sources = view.catalog.messages.source[view.messages] if len(view.catalog.sources) > 1 else ()
    return len(sources) > 0 and bool(np.ptp(sources))


def _explained(scores: Scores, items: Sequence[PackItem]) -> dict[int, dict[str, float]]:
    """By mark: what each signal added to the item's score."""
    # By score, not by id: words that were repeated are quoted from their newest copy, whichever was chosen.
    place_of = {total: place for place, total in enumerate(scores.total.tolist())}
    columns = scores.contributions[:, [place_of[item.score] for item in items]].T.astype(float).round(2)
    return {
        item.mark: {name: value for name, value in zip(scores.names, column, strict=True) if value}
        for item, column in zip(items, columns.tolist(), strict=True)
    }
