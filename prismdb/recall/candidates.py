"""The bounded set of passages that a pack is chosen from: hits of the indexes, and what surrounds the best of them."""

from collections.abc import Iterator

import numpy as np

from prismdb.model.capsule import INSTRUCTION, SUMMARY, TIMELINE, UPDATE
from prismdb.model.columns import Ints, Mask
from prismdb.planner.retrieval import by_text, by_vector
from prismdb.planner.view import View
from prismdb.recall.arrays import ranks, union, weighed
from prismdb.recall.matches import Matches, Voice, stretches, voices_of
from prismdb.recall.question import MULTI_SESSION, ORDERING
from prismdb.recall.question import SUMMARY as IN_SUMMARY
from prismdb.recall.search import Search
from prismdb.recall.surroundings import adjacent_turns, other_versions, replies, updates_of
from prismdb.recall.traits import Traits, near_copies
from prismdb.text.word_forms import word_forms

# How many hits each voice has by meaning, for a budget of up to `_USUAL_BUDGET`. It has fewer by words.
_DEPTHS = {Voice.PERSON: 220, Voice.ASSISTANT: 90, Voice.CALL: 70, Voice.RESULT: 80, Voice.DOCUMENT: 120}
_USUAL_BUDGET = 4_000
_DEEPEST = 20  # times the usual depth
_OVERVIEW_DEPTH = 1.5
_FEWEST_BY_WORDS, _BY_WORDS_EVERY = 12, 6
_PART_HITS = 16
_SIDE_HITS = 48  # among the instructions, within a window, and under a title
_TITLES = 4
_ENDS = 4
_DEEP_HITS = 1_000
_HITS_A_STRETCH = 4
_PROBES = 16  # hits that are tried as the text of which the others are copies
_MOST_ROUNDS = 3

# How many of the best hits bring each kind of their surroundings.
_WITH_NEIGHBOURS, _WITH_NEIGHBOURS_A_VOICE = 24, 6
_WITH_PROMPT = 96
_WITH_FOLLOW_UP = 48
_WITH_KEY_SENTENCES = {IN_SUMMARY: 150, MULTI_SESSION: 60, ORDERING: 0}
_WITH_WHOLE_REPLY, _WITH_WHOLE_REPLY_IF_ASKED = 3, 8
_WITH_EDGES = 5


def gather(search: Search, budget: int) -> Matches:
    scale = float(np.clip(budget / _USUAL_BUDGET, 1, _DEEPEST))
    if not search.view.passages.any() or not search.question.variants:
        return Matches(search, union())
    if not search.question.has_subject:
        return Matches(search, union(*_survey(search, int(_OVERVIEW_DEPTH * scale * _DEPTHS[Voice.PERSON]))))
    hits = Matches(search, union(*_hits(search, scale)))
    if not len(hits):
        return hits
    rows = union(hits.rows, *_surroundings(hits))
    return Matches(search, rows[search.view.passages[rows]])


def _survey(search: Search, depth: int) -> Iterator[Ints]:
    """With no subject to search for: the timeline and the summaries, thinned evenly, and the latest turns."""
    view = search.view
    if search.question.window:
        timely = np.where(view.passages, search.in_window[view.catalog.passages.message], 0)
        view = view.narrowed((timely > 0) & (timely == timely.max()))
    for passages in (view.marked(TIMELINE), view.marked(SUMMARY), view.marked(INSTRUCTION), view.passages):
        rows = np.flatnonzero(passages)
        yield rows[:: 2 * len(rows) // depth + 1]
    yield np.flatnonzero(view.passages)[-_PART_HITS:]


def _hits(search: Search, scale: float) -> Iterator[Ints]:
    view, question, messages = search.view, search.question, search.view.catalog.messages
    for voice, depth in _DEPTHS.items():
        spoken = view.narrowed(voices_of(view) == voice)
        if spoken.passages.any():
            deeper = _OVERVIEW_DEPTH if question.is_overview and voice == Voice.PERSON else 1
            yield from _best_past_copies(search, spoken, int(depth * scale * deeper))
            if question.is_overview and voice in (Voice.PERSON, Voice.DOCUMENT):
                yield _best_of_each_stretch(search, spoken)
    for part in question.parts:
        yield _best(search, view, part, _PART_HITS)
    if search.speakers:
        said = np.isin(messages.name.codes, list(search.speakers))
        yield _best(search, _of_messages(view, said), question.subject, int(_DEPTHS[Voice.PERSON] * scale / 2))
    if question.window:
        yield _best(search, _of_messages(view, search.in_window > 0), question.subject, _SIDE_HITS)
    if search.titled.any():
        yield from _under_titles(search)
    yield from _all_or_best(search, view.narrowed(view.marked(INSTRUCTION)), by_words=False)
    yield _best(search, view.narrowed(view.marked(UPDATE)), question.subject, _PART_HITS, by_words=False)


def _of_messages(view: View, messages: Mask) -> View:
    return view.narrowed(messages[view.catalog.passages.message])


def _best(search: Search, view: View, variant: str, depth: int, by_words: bool = True) -> Ints:
    """The best passages by each index. Words stand in for meaning where there are no vectors."""
    wanted = [form.split()[0] for term in search.keywords(variant) for form in word_forms(term)]
    if not search.background:
        return by_text(view, wanted, depth).rows
    near = by_vector(view, search.vectors[search.variant(variant)], depth).rows
    return union(near, by_text(view, wanted, _FEWEST_BY_WORDS + depth // _BY_WORDS_EVERY).rows) if by_words else near


def _best_past_copies(search: Search, view: View, depth: int) -> Iterator[Ints]:
    """If near-copies of one text take a large share of the hits, the search goes on beyond them."""
    text_keys = view.catalog.passages.text_key
    rows = _best(search, view, search.question.subject, depth)
    yield rows
    for _ in range(_MOST_ROUNDS):
        prints = Traits(view, rows).measures["fingerprint"]
        probes = prints[:: len(rows) // _PROBES + 1]
        alike = near_copies(probes, prints).sum(axis=1)
        if alike.max(initial=0) <= depth // 2:
            return
        deep = _deep(search, view, depth + _DEEP_HITS)
        [copies] = near_copies(probes[[alike.argmax()]], Traits(view, deep).measures["fingerprint"])
        view = view.narrowed(~np.isin(text_keys, text_keys[deep[copies]]))
        rows = _deep(search, view, depth) if copies.all() else deep[~copies][:depth]
        yield rows


def _deep(search: Search, view: View, depth: int) -> Ints:
    """Many hits of one index, the best first."""
    if search.background:
        return by_vector(view, search.vectors[search.variant(search.question.subject)], depth).rows
    return by_text(view, search.terms, depth).rows


def _best_of_each_stretch(search: Search, view: View) -> Ints:
    rows = _deep(search, view, _DEEP_HITS)
    return rows[ranks(-np.arange(len(rows)), stretches(view, rows)) <= _HITS_A_STRETCH] if len(rows) else rows


def _under_titles(search: Search) -> Iterator[Ints]:
    view, sources = search.view, search.view.catalog.messages.source
    shares = weighed(search.weights, search.titled)
    shares[np.bincount(sources[view.catalog.passages.message[view.passages]], minlength=len(shares)) == 0] = 0
    for source in np.argsort(-shares, kind="stable")[:_TITLES].tolist():
        if shares[source] > 0:
            yield from _all_or_best(search, _of_messages(view, sources == source), by_words=True)


def _all_or_best(search: Search, view: View, by_words: bool) -> Iterator[Ints]:
    """Passages that may matter without matching at all. Of many: the first, the latest and the best."""
    rows = np.flatnonzero(view.passages)
    if len(rows) <= _SIDE_HITS:
        yield rows
    else:
        yield from (rows[:_ENDS], rows[-_ENDS:], _best(search, view, search.question.subject, _SIDE_HITS, by_words))


def _surroundings(hits: Matches) -> Iterator[Ints]:
    view, question = hits.search.view, hits.search.question
    leaders = hits.rows[hits.leaders]
    # Each voice has leaders of its own, or one page of tool output could take all the places.
    near = union(leaders[:_WITH_NEIGHBOURS], hits.rows[hits.ranks_in_voice <= _WITH_NEIGHBOURS_A_VOICE])
    for step in (view.before, view.after):
        yield step(near)
        yield step(step(near))
    prompts = hits.prompts[hits.leaders[:_WITH_PROMPT]]
    yield view.catalog.first_span[prompts[prompts >= 0]]
    said = leaders[hits.by(Voice.PERSON)[hits.leaders]]
    yield view.after(said[:_WITH_FOLLOW_UP])
    following = view.order.following[view.order.closing[view.catalog.passages.message[said[:_WITH_FOLLOW_UP]]]]
    yield view.catalog.first_span[following[following >= 0]]
    asking = said[: _WITH_KEY_SENTENCES.get(question.intent, _WITH_NEIGHBOURS)]
    answered = replies(view, union(leaders[:_WITH_NEIGHBOURS], asking))
    yield answered[view.marked(SUMMARY)[answered]]
    yield replies(view, leaders[: _WITH_WHOLE_REPLY_IF_ASKED if question.asks_assistant else _WITH_WHOLE_REPLY])
    yield other_versions(view, leaders[:_WITH_EDGES])
    yield updates_of(view, hits.rows[hits.marked(INSTRUCTION)])
    yield adjacent_turns(view, question, leaders[:1])
