"""The quotes that come first in a pack's budget, whatever they cost."""

import numpy as np

from prismdb.model.capsule import INSTRUCTION, UPDATE
from prismdb.model.columns import Floats, Ints
from prismdb.recall.arrays import ranks
from prismdb.recall.matches import Matches, Voice
from prismdb.recall.surroundings import adjacent_turns, updates_of

_STANDING = 3  # the newest instructions that are quoted whatever their odds


def reserved(found: Matches, log_odds: Floats) -> Ints:
    """Numbers, in their order: the likeliest quote with its updates, the turns asked for, and how to answer."""
    question = found.search.question
    if not question.has_subject:
        spoken, standing = np.flatnonzero(found.by(Voice.PERSON)), np.flatnonzero(found.marked(INSTRUCTION))
        return np.concatenate((spoken[-1:], spoken[:1], _newest_in_force(found, standing)))
    rules = np.flatnonzero(
        found.traits.measures["general_rule"] & (question.brings_rules and not question.needs_memory)
    )
    turns = found.numbers_of(adjacent_turns(found.search.view, question, found.rows[found.leaders[:1]]))
    return np.concatenate((_best_with_updates(found, log_odds), turns, _newest_in_force(found, rules)))


def _best_with_updates(found: Matches, log_odds: Floats) -> Ints:
    """Alone, a statement that was later revised would be a wrong answer."""
    best = np.flatnonzero(ranks(log_odds) == 1)
    linked, shares_a_word = _updates(found, best), found.held.sum(axis=0) > 0
    # If only one quote fits, it is the newest update, unless that may be of something else that the statement says.
    leading = linked[shares_a_word[linked] & (not found.search.question.of_the_past)][-1:]
    # An update in few of the statement's words has no edge to it, but may share a word with the question.
    is_later = (found.times >= found.times[best]) & (found.rows > found.rows[best])
    unlinked = np.flatnonzero(found.marked(UPDATE) & found.by(Voice.PERSON) & is_later & shares_a_word)
    updates = np.concatenate((linked, _likeliest_first(unlinked, log_odds)[:1]))
    return np.concatenate((leading, best, _likeliest_first(updates, log_odds)))


def _newest_in_force(found: Matches, instructions: Ints) -> Ints:
    newest = instructions[::-1][:_STANDING]
    return np.concatenate((_updates(found, newest), newest))


def _updates(found: Matches, numbers: Ints) -> Ints:
    """Those of the statements, and theirs in turn, oldest first."""
    view = found.search.view
    direct = updates_of(view, found.rows[numbers])
    return found.numbers_of(np.union1d(direct, updates_of(view, direct)))


def _likeliest_first(numbers: Ints, log_odds: Floats) -> Ints:
    return numbers[np.argsort(-log_odds[numbers], kind="stable")]
