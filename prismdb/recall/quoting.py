"""From chosen passages to quotes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from prismdb.model.capsule import NOTE, SPAN
from prismdb.model.message import TOOL_CALL
from prismdb.model.times import UNKNOWN_TIME, to_micros
from prismdb.packs.pack import PackItem
from prismdb.packs.packing import Bundle, CountTokens
from prismdb.packs.quotes import around_credentials, quote_of
from prismdb.planner.titles import project_of, title_of
from prismdb.planner.view import View
from prismdb.recall.folding import Folding
from prismdb.recall.matches import Matches
from prismdb.recall.outcomes import SHORT_RESULT_CHARS, counterpart, gist
from prismdb.recall.search import Search
from prismdb.recall.selection import Selection
from prismdb.text.sentences import sentences

_WORD = re.compile(r"\S+")
_WORDS_BEFORE = 3
_HEADER_TOKENS = 24


def bundles(found: Matches, chosen: Selection, budget: int, count_tokens: CountTokens) -> Iterator[Bundle]:
    """A quote for each choice, a call's with its outcome. Of repeated words, and of near-copies, only one is quoted."""
    view = found.search.view
    folding = Folding(found)

    def fits(text: str) -> bool:
        room = budget - _HEADER_TOKENS
        return 4 * len(text) <= room or count_tokens(text) <= room

    for number in chosen.numbers.tolist():
        row, score = int(found.rows[number]), float(chosen.log_odds[number])
        if found.is_note[number]:
            yield (_note(view, row, score),)
        elif folded := folding.fold(number):
            start, end = int(chosen.starts[number]), int(chosen.ends[number])
            if folded.row != row:
                start, end = int(view.catalog.passages.start[folded.row]), int(view.catalog.passages.end[folded.row])
            message = int(view.catalog.passages.message[folded.row])
            text = view.catalog.content(message)
            if not fits(text[start:end]):
                start = _best_start(found.search, text, start, end, fits)
            bundle = _with_counterpart(view, message, quote_of(view, folded.row, start, end, score, folded.repeats))
            if folding.admits(number, bundle):
                yield tuple(piece for quote in bundle for piece in around_credentials(view, quote))


def _with_counterpart(view: View, message: int, quote: PackItem) -> Bundle:
    """A call with its outcome, and a short result with its call, as far as the view may see them."""
    messages = view.catalog.messages
    if (other := counterpart(view, message)) is None:
        return (quote,)
    is_call, companions = quote.role == TOOL_CALL, []
    if is_call or len(view.catalog.content(message)) <= SHORT_RESULT_CHARS:
        part = view.catalog.part(0, SPAN, other, *gist(messages.role[other], view.catalog.content(other)))
        if part.start < part.end and view.passages[part.first : part.last + 1].all():
            companions.append(quote_of(view, part.first, part.start, part.end, quote.score))
    call = messages.id[message if is_call else other]
    return tuple(replace(each, call=call) for each in (quote, *companions))


def _note(view: View, row: int, score: float) -> PackItem:
    messages, cited, hit = view.catalog.messages, view.catalog.passages.message[row], view.hit(row, score)
    return PackItem(
        hit.id,
        NOTE,
        hit.text,
        hit.pointer,
        role=NOTE,
        name=None,
        timestamp=hit.timestamp,
        score=score,
        position=int(messages.position[cited]),
        title=title_of(view, int(messages.source[cited])),
        project=project_of(view, int(messages.source[cited])),
        _moment=to_micros(hit.timestamp) if hit.timestamp else UNKNOWN_TIME,
    )


def _best_start(search: Search, text: str, start: int, end: int, fits: Callable[[str], bool]) -> int:
    """Where to start a quote whose end may have to be cut: at the sentence, or else the words, that match best."""
    weights = dict(zip(search.terms, search.weights.tolist(), strict=True))

    def weight(bounds: tuple[int, int]) -> float:
        return float(
            sum(weights.get(term, 0) for term in sorted(set(search.view.analyzer.terms(text[slice(*bounds)]))))
        )

    low, high = max(sentences(text, start, end), key=weight, default=(start, end))
    if fits(text[low:high]):
        return low
    words = [word.span() for word in _WORD.finditer(text, low, high)] or [(low, high)]
    best = max(words, key=weight)
    before = words[max(words.index(best) - _WORDS_BEFORE, 0)][0]
    return max(before, text.rfind("\n", low, best[0]) + 1)
