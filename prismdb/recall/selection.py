"""Which candidates are worth their tokens, how much of each is quoted, and in what order they claim the budget."""

from typing import NamedTuple

import numpy as np

from prismdb.model.capsule import INSTRUCTION, SUMMARY
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.recall.arrays import Values, ranks
from prismdb.recall.matches import Matches, Voice
from prismdb.recall.outcomes import SHORT_RESULT_CHARS
from prismdb.recall.question import CONTRADICTION, EXTRACTION, MULTI_SESSION, REQUEST, TEMPORAL, UPDATE
from prismdb.recall.question import SUMMARY as IN_SUMMARY
from prismdb.recall.reserving import reserved
from prismdb.recall.surroundings import other_versions
from prismdb.recall.traits import contained

_LABEL_TOKENS = 12  # what a mark, a speaker and a share of a header cost
_COMPANION_TOKENS = 25  # a call's outcome, or a short result's call
_LEAST_WORTH = np.log(8e-6)  # 4,000 tokens of such quotes would hold the answer three times in a hundred
_CLEAR_CHANCE, _CLEAR_LEAD = np.log(0.3), np.log(20)  # a candidate with both is clearly the answer
_WHOLE_FROM = -3  # the log odds from which an overview quotes a reply's span whole, and not only its key sentences
_PROMPT_SHARE = 0.3  # of its reply's chance
_FAVOUR = 1  # a quote that the answer can ill do without counts e times its chance
_REPLY_FAVOUR = 0.5  # of that, for a reply's span; a key sentence gets it all on top
_SURVEY_DISCOUNT = 3  # how fast further quotes from one stretch of time lose their worth in a survey
_FOLLOWED = 3  # how many of the likeliest statements bring their other versions
_ECHO_WEIGHT = 2  # an echo counts as so many near-copies
_ECHOED = 100  # of the worthiest calls and results, whose words the others are checked against
_MANY_TURNS = (IN_SUMMARY, MULTI_SESSION)


class Selection(NamedTuple):
    """`numbers` are those to quote, in their order. The other fields have an entry for every candidate."""

    numbers: Ints
    log_odds: Floats
    starts: Ints
    ends: Ints


def select(found: Matches, log_odds: Floats) -> Selection:
    """A quote's *worth* is the logarithm of its chance of being evidence, for each token that it costs."""
    starts, ends = _ranges(found, log_odds)
    chance = _with_prompts(found, _with_other_versions(found, -np.logaddexp(0, -log_odds)))
    worth = chance - np.log(_costs(found, ends - starts)) + _FAVOUR * _favoured(found)
    by_worth = np.argsort(-_spread(found, worth), kind="stable")
    if found.search.question.has_subject:
        by_worth = by_worth[((worth >= _LEAST_WORTH) & ~_outshone(found, chance))[by_worth]]
    numbers = np.concatenate((reserved(found, log_odds), by_worth))
    return Selection(numbers[np.sort(np.unique(numbers, return_index=True)[1])], log_odds, starts, ends)


def _outshone(found: Matches, chance: Floats) -> Mask:
    """Those not worth quoting because one candidate clearly answers the question. A later word on it still is."""
    question, best = found.search.question, chance.argmax()
    is_clear = chance[best] >= _CLEAR_CHANCE and np.count_nonzero(chance > chance[best] - _CLEAR_LEAD) == 1
    if not is_clear or question.intent not in (EXTRACTION, UPDATE, TEMPORAL) or question.parts:
        return np.zeros(len(found), bool)
    may_revise = found.by(Voice.PERSON) & (found.times >= found.times[best]) & found.held.any(axis=0)
    outshone: Mask = ~may_revise
    return outshone


def _with_other_versions(found: Matches, chance: Floats) -> Floats:
    """What revises a likely statement is as likely. So is what it revised, if the question is about a change."""
    view, lifted = found.search.view, chance.copy()
    both_ways = found.search.question.intent in (UPDATE, CONTRADICTION)
    for number in np.argsort(-chance, kind="stable")[:_FOLLOWED]:
        row = found.rows[[number]]
        others = other_versions(view, row)
        versions = found.numbers_of(others[both_ways | (others > row)])
        lifted[versions] = np.maximum(lifted[versions], chance[number])
    return lifted


def _with_prompts(found: Matches, chance: Floats) -> Floats:
    """Advice makes little sense without the question that it answered."""
    if not found.search.question.asks_assistant:
        return chance
    of_replies = np.bincount(found.turns, np.exp(chance) * found.by(Voice.ASSISTANT))[found.turns]
    is_prompt = found.by(Voice.PERSON) & (found.offsets < 2)
    lifted: Floats = np.log(np.exp(chance) + is_prompt * _PROMPT_SHARE * of_replies + 1e-30)
    return lifted


def _favoured(found: Matches) -> Values:
    """What a request has to respect, and what the assistant said where the answer is drawn from many turns."""
    intent = found.search.question.intent
    if intent == REQUEST:
        return found.marked(INSTRUCTION)
    return found.by(Voice.ASSISTANT) * (_REPLY_FAVOUR + found.marked(SUMMARY)) * (intent in _MANY_TURNS)


def _spread(found: Matches, worth: Floats) -> Values:
    """Each further near-copy adds less than the one before. An overview wants a quote from every stretch of time."""
    question = found.search.question
    spread: Values = worth - np.log(np.maximum(ranks(worth, found.copies), 1 + _ECHO_WEIGHT * _echoes(found, worth)))
    if not question.has_subject:
        spread -= _SURVEY_DISCOUNT * np.log(ranks(spread, found.stretches))
    elif question.is_overview:
        spread += _FAVOUR * (ranks(spread, found.stretches) == 1)
    return spread


def _echoes(found: Matches, worth: Floats) -> Ints:
    """How many worthier calls and results hold nearly all of one's words: code is read, edited and shown again."""
    numbers = np.flatnonzero(found.by(Voice.CALL) | found.by(Voice.RESULT))
    numbers = numbers[np.argsort(-worth[numbers], kind="stable")]
    prints, echoes = found.traits.measures["fingerprint"][numbers], np.zeros(len(found), np.int64)
    echoes[numbers] = np.tril(contained(prints, prints[:_ECHOED]), -1).sum(axis=1)
    return echoes


def _ranges(found: Matches, log_odds: Floats) -> tuple[Ints, Ints]:
    """The characters of its message that each candidate would quote."""
    view = found.search.view
    starts, ends = view.catalog.passages.start[found.rows], view.catalog.passages.end[found.rows]
    keyed: Mask = found.by(Voice.ASSISTANT) & found.marked(SUMMARY) & (log_odds < min(_WHOLE_FROM, log_odds.max()))
    keyed &= found.search.question.is_overview or found.search.question.intent in _MANY_TURNS
    parts, rows = view.catalog.parts, view.parts(SUMMARY)
    spans = parts.first[rows]
    starts[keyed] = parts.start[rows[spans.searchsorted(found.rows[keyed])]]
    ends[keyed] = parts.end[rows[spans.searchsorted(found.rows[keyed], "right") - 1]]
    return starts, ends


def _costs(found: Matches, chars: Ints) -> Floats:
    passages = found.search.view.catalog.passages
    shares = np.where(found.is_note, 1, chars / np.maximum(passages.end[found.rows] - passages.start[found.rows], 1))
    tokens, is_whole = found.traits.measures["tokens"], found.search.view.catalog.span_count[found.messages] == 1
    accompanied = found.by(Voice.CALL) | (found.by(Voice.RESULT) & is_whole & (chars <= SHORT_RESULT_CHARS))
    costs: Floats = tokens * shares + _LABEL_TOKENS + _COMPANION_TOKENS * accompanied
    return costs
