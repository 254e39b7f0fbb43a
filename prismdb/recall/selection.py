"""Which candidates are worth their tokens, how much of each is quoted, and in what order they claim the budget."""

from typing import NamedTuple

import numpy as np

from prismdb.model.capsule import INSTRUCTION, SUMMARY, UPDATES
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.recall.arrays import Values, ranks
from prismdb.recall.matches import Matches, Voice
from prismdb.recall.question import CONTRADICTION, EXTRACTION, MULTI_SESSION, REQUEST, TEMPORAL, UPDATE
from prismdb.recall.question import SUMMARY as IN_SUMMARY
from prismdb.recall.surroundings import linked, sequel, updates_of

_LABEL_TOKENS = 12  # what a mark, a speaker and a share of a header cost
_OUTCOME_TOKENS = 25
_LEAST_WORTH = np.log(8e-6)
_CLEAR_CHANCE, _CLEAR_LEAD = np.log(0.3), np.log(20)  # with which one candidate is the answer, and needs no others
_WHOLE_FROM = -3  # the log odds from which a reply's span is quoted whole, and not only its key sentences
_PROMPT_SHARE = 0.3  # of its reply's chance
_FAVOUR = 1  # a quote that the answer can ill do without counts e times its chance
_REPLY_FAVOUR = 0.5
_SURVEY_DISCOUNT = 3
_FOLLOWED = 3  # of the likeliest statements, to what they revise and are revised by
_STANDING = 3  # instructions that are quoted whatever their odds


class Selection(NamedTuple):
    """`places` are those to quote, in their order. The other fields have an entry for every candidate."""

    places: Ints
    log_odds: Floats
    starts: Ints
    ends: Ints


def select(found: Matches, log_odds: Floats) -> Selection:
    """A quote's *worth* is the logarithm of its chance of being evidence, for each token that it costs."""
    starts, ends = _ranges(found, log_odds)
    chance = _with_prompts(found, _with_other_sides(found, -np.logaddexp(0, -log_odds)))
    worth = chance - np.log(_costs(found, ends - starts)) + _FAVOUR * _favoured(found)
    by_worth = np.argsort(-_spread(found, worth), kind="stable")
    if found.search.question.has_subject:
        by_worth = by_worth[(worth[by_worth] >= _LEAST_WORTH) & (not _is_clear(found, chance))]
    places = np.concatenate((_reserved(found, log_odds), by_worth))
    return Selection(places[np.sort(np.unique(places, return_index=True)[1])], log_odds, starts, ends)


def _is_clear(found: Matches, chance: Floats) -> bool:
    """Whether a question after one fact has one likely answer, far ahead of all others."""
    if found.search.question.intent not in (EXTRACTION, TEMPORAL) or found.search.question.parts or len(found) < 2:
        return False
    second, best = np.partition(chance, -2)[-2:]
    return bool(best >= _CLEAR_CHANCE and best - second >= _CLEAR_LEAD)


def _with_other_sides(found: Matches, chance: Floats) -> Floats:
    """What revises a likely statement is as likely. So is what it revised, if the question is about a change."""
    view, lifted = found.search.view, chance.copy()
    both_ways = found.search.question.intent in (UPDATE, CONTRADICTION)
    for place in np.argsort(-chance, kind="stable")[:_FOLLOWED]:
        row = found.rows[[place]]
        sides = np.isin(found.rows, linked(view, row, UPDATES)) & (both_ways | (found.rows > row))
        lifted[sides] = np.maximum(lifted[sides], chance[place])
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
    return found.by(Voice.ASSISTANT) * (_REPLY_FAVOUR + found.marked(SUMMARY)) * (intent in (IN_SUMMARY, MULTI_SESSION))


def _spread(found: Matches, worth: Floats) -> Values:
    """Each further near-copy adds less than the one before. An overview wants a quote from every stretch of time."""
    question = found.search.question
    spread: Values = worth - np.log(ranks(worth, found.copies))
    if not question.has_subject:
        spread -= _SURVEY_DISCOUNT * np.log(ranks(spread, found.stretches))
    elif question.is_overview:
        spread += _FAVOUR * (ranks(spread, found.stretches) == 1)
    return spread


def _reserved(found: Matches, log_odds: Floats) -> Ints:
    """The places that come first, whatever they cost."""
    question, view = found.search.question, found.search.view
    best = found.rows[[ranks(log_odds).argmin()]]
    rules = found.rows[found.traits.measures["general_rule"] & (not question.needs_memory)][::-1][:_STANDING]
    # Alone, a statement or a rule that was later revised would be a wrong answer.
    rows = [best, updates_of(view, best), sequel(view, question, found.rows[found.leaders[:1]])]
    rows += [updates_of(view, rules), rules]
    if not question.has_subject:
        spoken = found.rows[found.by(Voice.PERSON)]
        rows += [spoken[-1:], spoken[:1], found.rows[found.marked(INSTRUCTION)][::-1][:_STANDING]]
    wanted = np.concatenate(rows)
    places: Ints = found.rows.searchsorted(wanted[np.isin(wanted, found.rows)])
    return places


def _ranges(found: Matches, log_odds: Floats) -> tuple[Ints, Ints]:
    """The characters of its message that each candidate would quote."""
    view = found.search.view
    starts, ends = view.catalog.passages.start[found.rows], view.catalog.passages.end[found.rows]
    keyed: Mask = found.by(Voice.ASSISTANT) & found.marked(SUMMARY) & (log_odds < min(_WHOLE_FROM, log_odds.max()))
    parts, rows = view.catalog.parts, view.parts(SUMMARY)
    spans = parts.first[rows]
    starts[keyed] = parts.start[rows[spans.searchsorted(found.rows[keyed])]]
    ends[keyed] = parts.end[rows[spans.searchsorted(found.rows[keyed], "right") - 1]]
    return starts, ends


def _costs(found: Matches, chars: Ints) -> Floats:
    passages = found.search.view.catalog.passages
    shares = np.where(found.is_note, 1, chars / np.maximum(passages.end[found.rows] - passages.start[found.rows], 1))
    costs: Floats = found.traits.measures["tokens"] * shares + _LABEL_TOKENS + _OUTCOME_TOKENS * found.by(Voice.CALL)
    return costs
