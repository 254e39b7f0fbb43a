"""How much of each candidate is quoted, and in what order they claim the budget."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from prismdb.model.capsule import SUMMARY
from prismdb.model.columns import Floats, Ints
from prismdb.recall.candidates import stretches, updates_of
from prismdb.recall.matches import Matches
from prismdb.recall.policies import Policy
from prismdb.recall.signals import SIGNALS, reply
from prismdb.recall.support import Verdict

_STRONG = 0.85
_WHOLE_REPLY = 0.5  # of the `reply` signal: the best three
_SOURCE_BALANCE = 0.5
_RESERVED = 100  # puts the best of each stretch ahead of all others
_LABEL_CHARS = 30  # what a mark and a speaker cost


class Scores(NamedTuple):
    """`contributions` has a row for each signal in `names`."""

    names: list[str]
    contributions: Floats
    total: Floats


def score(found: Matches, weights: Mapping[str, float]) -> Scores:
    signals = [signal for signal in SIGNALS if weights.get(signal.__name__)]
    contributions = np.array([weights[signal.__name__] * signal(found) for signal in signals], np.float32)
    return Scores([signal.__name__ for signal in signals], contributions, contributions.sum(axis=0))


def ranges(found: Matches, policy: Policy) -> tuple[Ints, Ints]:
    """The characters of its message that each candidate would quote."""
    view = found.search.view
    starts, ends = view.catalog.passages.start[found.rows], view.catalog.passages.end[found.rows]
    # A reply's span is quoted whole if it matches well or is part of the answer; else only its key sentences are.
    whole = (found.relevance >= _STRONG * found.relevance.max()) | (reply(found) > _WHOLE_REPLY)
    keyed = found.by_assistant & found.marked(SUMMARY) & (policy.overview | ~whole)
    parts, rows = view.catalog.parts, view.parts(SUMMARY)
    spans = parts.first[rows]
    starts[keyed] = parts.start[rows[spans.searchsorted(found.rows[keyed])]]
    ends[keyed] = parts.end[rows[spans.searchsorted(found.rows[keyed], "right") - 1]]
    return starts, ends


def in_order_of_worth(found: Matches, scores: Floats, lengths: Ints, verdict: Verdict, policy: Policy) -> Ints:
    """Places of the candidates: the best, its updates, the most relevant, then by odds of evidence per token."""
    best = scores[verdict.admitted].max()
    nearest = np.where(verdict.admitted, found.relevance, -1).argmax()
    places = np.union1d(np.flatnonzero(verdict.admitted & (scores >= best - policy.reach)), nearest)
    worth = scores[places] - np.log(lengths[places] + _LABEL_CHARS)
    view = found.search.view
    # Each further quote from one source, or from one stretch of time, adds less than the one before.
    worth -= _SOURCE_BALANCE * np.log(_rank_within(view.catalog.messages.source[found.messages[places]], worth))
    if policy.overview:
        ranks = _rank_within(stretches(view, found.rows[places]), worth)
        worth += _RESERVED * ((ranks == 1) & verdict.sufficient[places]) - policy.balance * np.log(ranks)
    worth[places == nearest] += 2 * _RESERVED * found.search.question.has_subject  # whoever said it
    first = places[scores[places].argmax()]
    # Alone, a statement that was later revised would be a wrong answer.
    worth[np.isin(found.rows[places], updates_of(view, found.rows[[first]]))] += 4 * _RESERVED
    worth[places == first] = np.inf
    return places[np.argsort(-worth, kind="stable")]


def _rank_within(groups: Ints, values: Floats) -> Ints:
    """From 1 for the highest value of each group."""
    order, places = np.lexsort((-values, groups)), np.arange(len(groups))
    firsts = np.maximum.accumulate(places * (np.diff(groups[order], prepend=-1) != 0))
    ranks = np.empty_like(places)
    ranks[order] = 1 + places - firsts
    return ranks
