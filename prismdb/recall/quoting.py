"""From chosen passages to quotes."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from prismdb.ingest.cues import FOLLOW_UP
from prismdb.model.capsule import NOTE, SPAN, format_id
from prismdb.model.columns import Floats, Ints
from prismdb.model.times import UNKNOWN_TIME, from_micros
from prismdb.packs.pack import PackItem, Repeats
from prismdb.packs.packing import CountTokens
from prismdb.planner.view import View
from prismdb.recall.matches import Matches
from prismdb.recall.search import Search
from prismdb.text.sentences import sentences
from prismdb.text.terms import terms

_FEWEST_FOLDED = 4  # copies of a short message; fewer are separate answers, or a return to an earlier state
_WORD = re.compile(r"\S+")
_WORDS_BEFORE = 3
_HEADER_TOKENS = 24


def quotes(
    found: Matches,
    places: Iterable[int],
    ranges: tuple[Ints, Ints],
    scores: Floats,
    budget: int,
    count_tokens: CountTokens,
) -> Iterator[PackItem]:
    """A quote for each place, but only one for words that a speaker repeated."""
    view = found.search.view
    text_keys = view.catalog.passages.text_key[found.rows]
    distinct, counts = np.unique(text_keys, return_counts=True)
    repeated, folded = set(distinct[counts > 1].tolist()), set[int]()

    def fits(text: str) -> bool:
        room = budget - _HEADER_TOKENS
        return 4 * len(text) <= room or count_tokens(text) <= room

    for place in places:
        row, score = int(found.rows[place]), float(scores[place])
        if found.is_note[place]:
            hit, position = view.hit(row, score), int(view.catalog.messages.position[found.messages[place]])
            yield PackItem(hit.id, NOTE, hit.text, hit.pointer, NOTE, None, hit.timestamp, score, position=position)
        elif row not in folded:
            start, end, repeats = int(ranges[0][place]), int(ranges[1][place]), None
            if text_keys[place] in repeated:
                copies = _copies(view, row)
                if view.catalog.span_count[found.messages[place]] > 1:
                    repeats = _repeats(view, copies)
                # "Yes, that is right" means something else each time.
                elif len(copies) >= _FEWEST_FOLDED and not FOLLOW_UP.match(found.texts[place]):
                    repeats, row = _repeats(view, copies), _newest(view, copies)
                    start, end = int(view.catalog.passages.start[row]), int(view.catalog.passages.end[row])
                folded.update(copies.tolist() if repeats else ())
            text = view.catalog.messages.text[view.catalog.passages.message[row]]
            if not fits(text[start:end]):
                start = _best_start(found.search, text, start, end, fits)
            yield _quote(view, row, start, end, score, repeats)


def _quote(view: View, row: int, start: int, end: int, score: float, repeats: Repeats | None) -> PackItem:
    messages, message = view.catalog.messages, int(view.catalog.passages.message[row])
    text, pointer = view.quote(message, start, end)
    whole = messages.text[message]
    return PackItem(
        format_id(int(view.catalog.passages.id[row])),
        SPAN,
        text,
        pointer,
        messages.role[message],
        messages.name[message],
        from_micros(messages.time[message]),
        score,
        position=int(messages.position[message]),
        cut_before=start > 0,
        cut_after=end < len(whole),
        repeats=repeats,
    )


def _copies(view: View, row: int) -> Ints:
    """The visible spans in which the same speaker says the same."""
    passages, messages = view.catalog.passages, view.catalog.messages
    rows = np.flatnonzero(passages.text_key == passages.text_key[row])
    same = view.passages[rows] & (passages.kind.codes[rows] == passages.kind.codes[row])
    for codes in (messages.role.codes, messages.name.codes):
        same &= codes[passages.message[rows]] == codes[passages.message[row]]
    copies: Ints = rows[same]
    return copies


def _newest(view: View, copies: Ints) -> int:
    """A repeated statement stands where it was last made, after whatever it has since overruled."""
    return int(copies[np.lexsort((copies, view.catalog.messages.time[view.catalog.passages.message[copies]]))[-1]])


def _repeats(view: View, copies: Ints) -> Repeats | None:
    if len(copies) < 2:
        return None
    times = view.catalog.messages.time[view.catalog.passages.message[copies]]
    known = times[times != UNKNOWN_TIME]
    first, last = (from_micros(known.min()), from_micros(known.max())) if len(known) else (None, None)
    return Repeats(len(copies), first, last)


def _best_start(search: Search, text: str, start: int, end: int, fits: Callable[[str], bool]) -> int:
    """Where to start a quote whose end may have to be cut: at the sentence, or else the words, that match best."""
    weights = dict(zip(search.question.terms, search.weights.tolist(), strict=True))

    def weight(bounds: tuple[int, int]) -> float:
        return float(sum(weights.get(term, 0) for term in sorted(set(terms(text[slice(*bounds)])))))

    low, high = max(sentences(text, start, end), key=weight, default=(start, end))
    if fits(text[low:high]):
        return low
    words = [word.span() for word in _WORD.finditer(text, low, high)] or [(low, high)]
    best = max(words, key=weight)
    before = words[max(words.index(best) - _WORDS_BEFORE, 0)][0]
    return max(before, text.rfind("\n", low, best[0]) + 1)
