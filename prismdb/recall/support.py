"""Whether passages are evidence at all. Ranking only compares them with each other; this judges them outright."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prismdb.ingest.cues import has_general_rule
from prismdb.model.capsule import INSTRUCTION, UPDATES
from prismdb.model.columns import Floats, Mask
from prismdb.recall.candidates import in_window, linked, sequel, updates_of
from prismdb.recall.matches import Matches
from prismdb.recall.policies import Policy
from prismdb.recall.question import REQUEST
from prismdb.recall.search import Search
from prismdb.recall.signals import rule, speaker

# The best of many unrelated messages comes nearer to a question than the best of a few, so the bar rises with them.
_BAR, _BAR_GROWTH, _HIGHEST_BAR = 0.17, 0.042, 0.39
# In a long history it also rises with words never used there, and with a long question, which is near to more.
_ENOUGH_MESSAGES = 300
_UNSEEN_WEIGHT = 0.07
_LENGTH_WEIGHT, _FEW_TERMS, _MANY_TERMS = 0.09, 3, 8
_THIRD_PERSON = 0.04  # a question that names a speaker is further from what they said as "I"
_WORDS_WEIGHT = 0.3  # what a share of the question's terms adds to a cosine
_WORDS_ALONE = 1.6  # what a share of the question's terms is worth where there is no vector to confirm it
_MOST_WORDS = 0.6  # with this share, a passage is evidence whatever its vector says
_ASSISTANT_DISCOUNT = 0.1  # replies are long and general, and so come near to any question

_LEAST_SUPPORT = 0.19  # for a passage to be quoted, once the subject is known to have come up
# The support with which a preference applies to a request on a new subject. It too rises with their number.
_APPLICABLE, _APPLICABLE_GROWTH, _HIGHEST_APPLICABLE = 0.04, 0.06, 0.25
_NAMED = 0.2  # added for the words of someone whom the question names
_OF_PART = 0.7  # of its support for one part of the question, that a passage keeps
_INHERITED = 0.9  # of the support of what a passage continues or answers
_LIKE_BEST = 0.55  # of its nearness to the best matches, that counts for a passage in an overview
_NEAREST_RULES = 0.5  # of the `rule` signal: the best three


class Verdict(NamedTuple):
    admitted: Mask  # may be quoted; none may if the subject never came up
    sufficient: Mask  # would be evidence with nothing else beside it


def judge(found: Matches, policy: Policy) -> Verdict:
    question = found.search.question
    if not question.has_subject:
        timely = in_window(found.search, found.times)
        inside = np.asarray(timely == timely.max()) & (question.window is None or timely.any())
        return Verdict(inside, inside)
    own, enough = support(found, (question.text, question.subject)), _bar(found.search)
    standing, is_request = found.marked(INSTRUCTION), question.intent == REQUEST
    applicable = min(_APPLICABLE + _APPLICABLE_GROWTH * math.log(max(int(standing.sum()), 3)), _HIGHEST_APPLICABLE)
    admitted = _general_rules(found) | (standing & (own >= applicable)) if is_request else np.zeros(len(own), bool)
    if own.max() >= enough:
        for_parts = _OF_PART * support(found, question.parts) if question.parts else own
        backed = np.max([own, for_parts, _INHERITED * _context(found, own)], axis=0) + _NAMED * speaker(found)
        if policy.overview:  # its subject is often named in the abstract: "my family's plans"
            backed = np.maximum(backed, _LIKE_BEST * found.like_best)
        needed = min(max(_LEAST_SUPPORT, policy.focus * float(own.max())), enough)
        admitted |= backed >= np.where(standing, _LEAST_SUPPORT, needed)
        admitted |= (rule(found) > _NEAREST_RULES) & (own >= _LEAST_SUPPORT / 2) & is_request
        admitted |= np.isin(found.rows, np.concatenate((sequel(found), linked(found, UPDATES))))
    admitted |= np.isin(found.rows, updates_of(found.search.view, found.rows[admitted & standing]))
    return Verdict(admitted, own >= enough)


def _bar(search: Search) -> float:
    """The support with which one passage shows that a subject came up."""
    messages = max(int(np.count_nonzero(search.view.messages)), 1)
    usual = min(_BAR + _BAR_GROWTH * math.log(messages), _HIGHEST_BAR)
    if search.speakers:
        return usual - _THIRD_PERSON
    length = math.log(min(max(len(search.question.terms), _FEW_TERMS), _MANY_TERMS) / _FEW_TERMS)
    return usual + (_UNSEEN_WEIGHT * search.unseen + _LENGTH_WEIGHT * length) * min(messages / _ENOUGH_MESSAGES, 1)


def support(found: Matches, variants: Sequence[str]) -> Floats:
    """By passage, for the nearest of the variants, on the scale of a cosine."""
    search = found.search
    share = np.max([found.share_of(variant) for variant in variants], axis=0)
    by_words: Floats = _WORDS_ALONE * share
    if not found.embedded.any():
        return by_words
    nearness = found.nearness[[search.variant(variant) for variant in variants]].max(axis=0)
    wanted = search.question.asks_assistant or found.by_assistant.all()
    discount = 0 if wanted else _ASSISTANT_DISCOUNT * found.by_assistant
    by_both = np.maximum(nearness + _WORDS_WEIGHT * share - discount, share / _MOST_WORDS * _HIGHEST_BAR)
    return np.where(found.embedded, by_both, by_words)


def _general_rules(found: Matches) -> Mask:
    pairs = zip(found.is_rule.tolist(), found.texts, strict=True)
    return np.array([is_rule and has_general_rule(text) for is_rule, text in pairs])


def _context(found: Matches, values: Floats) -> Floats:
    """The best value in a passage's prompt and reply, or next to it in its message, exchange or another's turn."""
    catalog, exchanges = found.search.view.catalog, found.search.view.exchange_of
    speakers, owner = catalog.messages.name.codes, catalog.passages.message
    answered = np.isin(found.turns, found.turns[found.by_assistant])
    context = found.best_in_turn(values * ~found.is_note)[found.turns] * answered
    for rows in (found.before, found.after):
        together = (found.messages == owner[rows]) | (
            (exchanges[found.rows] == exchanges[rows]) & (exchanges[rows] >= 0)
        )
        turns_about = speakers[found.messages] != speakers[owner[rows]]
        context = np.maximum(context, found.at(values, rows) * (together | turns_about))
    return context
