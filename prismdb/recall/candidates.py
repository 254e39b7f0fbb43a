"""The bounded set of passages that a pack is chosen from: hits of the indexes, and what surrounds the best of them."""

from collections.abc import Iterator

import numpy as np

from prismdb.model.capsule import INSTRUCTION, SUMMARY, TIMELINE, UPDATES
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.model.message import ASSISTANT, USER
from prismdb.model.times import UNKNOWN_TIME, from_micros, to_micros
from prismdb.planner.ranking import by_text, by_vector
from prismdb.planner.view import View
from prismdb.recall.matches import Matches
from prismdb.recall.policies import Policy
from prismdb.recall.search import Search
from prismdb.text.kin import kin
from prismdb.text.terms import keywords

_TOKENS_PER_HIT = 25
_FEWEST_HITS, _MOST_HITS = 64, 4_000
_PART_HITS = 20
_SIDE_HITS = 48  # among the instructions, and within a window
_STRONG_HITS = 5
_WHOLE_REPLIES = 3
_MOST_ROUNDS = 3
_REPLY_SPANS = 32
_TURNS_FOLLOWED = 4
_STRETCHES = 12
_HITS_A_STRETCH = 4
_DEEP_HITS = 1_000
_DAY = 86_400_000_000
_TOLD_WITHIN = 7 * _DAY  # people tell of an event up to a week after it
_TOLD_LATER = 0.7


def gather(search: Search, policy: Policy, budget: int) -> Matches:
    depth = int(np.clip(policy.depth * budget / _TOKENS_PER_HIT, _FEWEST_HITS, _MOST_HITS))
    hits = Matches(search, _union(_hits(search, policy, depth)))
    if not len(hits.rows):
        return hits
    rows = _union([hits.rows, *_surroundings(hits, policy, depth)])
    return Matches(search, rows[search.view.passages[rows]])


def _union(parts: Iterator[Ints] | list[Ints]) -> Ints:
    rows = np.unique(np.concatenate([np.empty(0, np.int64), *parts]))
    return rows[rows >= 0]


def _hits(search: Search, policy: Policy, depth: int) -> Iterator[Ints]:
    view, subject = search.view, search.question.subject
    if np.count_nonzero(view.passages) <= depth:
        yield np.flatnonzero(view.passages)
        return
    if not search.question.has_subject:
        yield from _survey(search, depth)
        return
    yield from _best(search, view, subject, by_words=3 * depth // 4, by_meaning=depth // 2)
    # The openings of the user's messages are searched apart, or long replies would crowd them out.
    openings = view.narrowed(view.indexes.memo((_openings,), lambda: _openings(view)))
    yield from _best(search, openings, subject, by_words=0, by_meaning=depth)
    if policy.overview:
        yield _best_of_each_stretch(search, openings if openings.passages.any() else view)
    for part in search.question.parts:
        yield from _best(search, view, part, by_words=_PART_HITS, by_meaning=_PART_HITS)
    if search.speakers:
        said = np.isin(view.catalog.messages.name.codes, list(search.speakers))
        yield from _best(search, view.narrowed(said[view.catalog.passages.message]), subject, depth, depth)
    if search.question.window:
        yield from _best(search, _during_window(search), subject, _SIDE_HITS, _SIDE_HITS)
    instructions = view.marked(INSTRUCTION)
    if np.count_nonzero(instructions) <= _SIDE_HITS:
        yield np.flatnonzero(instructions)
    else:
        yield from _best(search, view.narrowed(instructions), subject, by_words=0, by_meaning=_SIDE_HITS)


def _best_of_each_stretch(search: Search, view: View) -> Ints:
    if search.vectors is None:
        rows = by_text(view, search.question.terms, _DEEP_HITS).rows
    else:
        rows = by_vector(view, search.vectors[search.variant(search.question.subject)], _DEEP_HITS).rows
    stretch = stretches(view, rows)
    return _union([rows[stretch == number][:_HITS_A_STRETCH] for number in range(_STRETCHES)])


def stretches(view: View, rows: Ints) -> Ints:
    """The passages' time cut into a few stretches of as many days each; or their messages, if it is all one day."""
    messages = view.catalog.passages.message[rows]
    days, moments = np.unique(view.catalog.messages.time[messages] // _DAY, return_inverse=True)
    if len(days) == 1:
        moments = messages - messages.min()
    numbers: Ints = moments * _STRETCHES // (moments.max(initial=0) + 1)
    return numbers


def _survey(search: Search, depth: int) -> Iterator[Ints]:
    """With no subject to search for: the timeline and the summaries, thinned evenly."""
    view = _during_window(search) if search.question.window else search.view
    for passages in (view.marked(TIMELINE), view.marked(SUMMARY), view.marked(INSTRUCTION), view.passages):
        rows = np.flatnonzero(passages)
        yield rows[:: 2 * len(rows) // depth + 1]
    yield np.flatnonzero(view.passages)[-_PART_HITS:]


def _during_window(search: Search) -> View:
    catalog = search.view.catalog
    return search.view.narrowed((in_window(search, catalog.messages.time) > 0)[catalog.passages.message])


def _best(search: Search, view: View, variant: str, by_words: int, by_meaning: int) -> Iterator[Ints]:
    """So many of the best passages by each index. Words stand in for meaning where there are no vectors."""
    wanted = [form.split()[0] for term in keywords(variant) for form in kin(term)]
    text_keys = view.catalog.passages.text_key
    by_words = max(by_words, by_meaning) if search.vectors is None else by_words
    for _ in range(_MOST_ROUNDS):
        found = [by_text(view, wanted, by_words).rows] if by_words else []
        if search.vectors is not None:
            found.append(by_vector(view, search.vectors[search.variant(variant)], by_meaning).rows)
        yield from found
        # Copies of one text must not take every place.
        keys, copies = np.unique(text_keys[np.concatenate(found)], return_counts=True)
        if copies.max(initial=0) <= max(by_words, by_meaning) // 2:
            return
        view = view.narrowed(~np.isin(text_keys, keys[copies > 2]))


def _openings(view: View) -> Mask:
    catalog = view.catalog
    openings = np.zeros(len(catalog.passages), bool)
    openings[catalog.first_span[catalog.messages.role.equals(USER) & (catalog.span_count > 0)]] = True
    return openings


def _surroundings(hits: Matches, policy: Policy, depth: int) -> Iterator[Ints]:
    view, leaders = hits.search.view, hits.rows[hits.leaders]
    asks_assistant = hits.search.question.asks_assistant
    near = leaders[: depth // 10]
    yield view.before(near)
    yield view.after(near)
    yield hits.prompts
    yield view.catalog.first_span[hits.messages[hits.by_user]]
    answered = _replies(view, leaders[: depth // 2 if asks_assistant else int(policy.replies * depth)])
    yield answered[view.marked(SUMMARY)[answered]]
    yield _replies(view, leaders[: _WHOLE_REPLIES * (3 if asks_assistant else 1)])
    yield linked(hits, UPDATES)
    yield updates_of(view, hits.rows[hits.marked(INSTRUCTION)])
    yield sequel(hits)


def _replies(view: View, rows: Ints) -> Ints:
    """The spans of the assistant's replies to these spans, or of the replies that they are in."""
    catalog = view.catalog
    roles, own = catalog.messages.role, catalog.passages.message[rows]
    after = view.after(catalog.first_span[own] + catalog.span_count[own] - 1)
    messages = np.concatenate((own, catalog.passages.message[after[after >= 0]]))
    messages = np.unique(messages[roles.codes[messages] == roles.code(ASSISTANT)])
    offsets = np.arange(_REPLY_SPANS)
    spans: Ints = (catalog.first_span[messages, None] + offsets)[offsets < catalog.span_count[messages, None]]
    return spans


def linked(matches: Matches, relation: str) -> Ints:
    """The passages one edge away from the strongest matches."""
    view, strong = matches.search.view, matches.rows[matches.leaders[:_STRONG_HITS]]
    return np.array([other for row in strong.tolist() for other in view.linked(row, relation)], np.int64)


def updates_of(view: View, rows: Ints) -> Ints:
    """The later passages that revise these."""
    catalog = view.catalog
    revised = rows[np.isin(catalog.passages.id[rows], np.concatenate((catalog.edges.target, catalog.links.target)))]
    return np.array([other for row in revised.tolist() for other in view.linked(row, UPDATES) if other > row], np.int64)


def sequel(matches: Matches) -> Ints:
    """For "what did I say after…": the openings of the turns that follow the best match, or that lead up to it."""
    view, step = matches.search.view, matches.search.question.step
    catalog, rows = view.catalog, matches.rows[matches.leaders[:1]]
    roles, found = catalog.messages.role, []
    for _ in range(_TURNS_FOLLOWED if step else 0):
        message = catalog.passages.message[rows]
        first = catalog.first_span[message]
        rows = view.after(first + catalog.span_count[message] - 1) if step > 0 else view.before(first)
        if rows[0] < 0:
            break
        reached = int(catalog.passages.message[rows[0]])
        if roles[reached] != ASSISTANT or matches.search.question.asks_assistant:
            found.append(catalog.first_span[reached])
    return np.array(found, np.int64)


def in_window(search: Search, times: Ints) -> Floats:
    """1 for the times in the window that the question names, less for those just after it, and else 0."""
    window, all_times = search.question.window, search.view.catalog.messages.time
    values = np.zeros(len(times), np.float32)
    if window and len(known := all_times[search.view.messages & (all_times != UNKNOWN_TIME)]):
        first, last = from_micros(known.min()), from_micros(known.max())
        assert first and last
        for start, end in window.occurrences(first, last):
            values[(times >= to_micros(end)) & (times < to_micros(end) + _TOLD_WITHIN)] = _TOLD_LATER
            values[(times >= to_micros(start)) & (times < to_micros(end))] = 1
    return values
