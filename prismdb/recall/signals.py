"""The ranking signals. Each gives every candidate a value from about 0 to 1; `policies` holds their weights."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prismdb.model.capsule import INSTRUCTION, SUMMARY, TIMELINE, UPDATES
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.recall.candidates import in_window, linked, sequel
from prismdb.recall.matches import Matches, by_rank, earlier_opening, scaled, weighed
from prismdb.text.terms import terms

Values = NDArray[Any]

_REGION_LEADERS = 30
_REGION_MESSAGES = 20
_STRONG = 0.75  # of the best relevance
_DIGIT = re.compile("[0-9]")
_FIRST_PERSON = tuple(terms("I my we our"))


# What the passage says.


def meaning(found: Matches) -> Values:
    """Nearness to the question's subject."""
    return found.meaning


def wording(found: Matches) -> Values:
    """Nearness to the question as it was put."""
    return found.meaning_of(found.search.question.text, found.words)


def words(found: Matches) -> Values:
    """The question's terms. Those that few of the other candidates hold count most."""
    own = ~found.by_assistant if not found.by_assistant.all() else found.by_assistant
    holding = found.held[:, own].sum(axis=1)
    rarity = np.log1p((own.sum() - holding + 0.5) / (holding + 0.5))
    return (found.words + scaled(weighed(rarity * found.search.shares, found.held))) / 2


def specifics(found: Matches) -> Values:
    """All of the question's names and numbers: with one of them changed, a passage is about something else."""
    search = found.search
    named = np.array([term in search.question.specifics for term in search.question.terms], bool) & (search.shares == 1)
    held = found.held[named & found.held.any(axis=1)]
    return held.mean(axis=0) ** 4 if len(held) else np.zeros(len(found.rows))


def best_for_part(found: Matches) -> Values:
    """The best few for each part of the question, so that no part takes every place."""
    question, best = found.search.question, np.zeros(len(found.rows), np.float32)
    for part in question.parts:
        held = scaled(found.share_of(part))
        best = np.maximum(best, _ranked(found.meaning_of(part, held) + held, ~found.by_assistant) ** 2)
    return best


# What lies around it.


def exchange(found: Matches) -> Values:
    """The best match in the same exchange."""
    exchanges = np.where(found.is_note, -found.rows - 1, found.search.view.exchange_of[found.rows])
    return _group_best(found.relevance, np.unique(exchanges, return_inverse=True)[1])


def reply(found: Matches) -> Values:
    """The best few prompts with all of their replies: advice is often a list whose items do not name its subject."""
    best = found.best_in_turn(found.relevance) + found.best_in_turn(found.relevance * ~found.by_assistant)
    return _ranked(best)[found.turns] * (found.by_assistant | found.opens)


def neighbour(found: Matches) -> Values:
    return np.maximum(found.at(found.relevance, found.before), found.at(found.relevance, found.after))


def answer(found: Matches) -> Values:
    """A person's answer to a question that matches: "Seven years now", after "How long have you painted?"."""
    asks = np.array(["?" in text or "？" in text for text in found.texts])
    return found.at(found.relevance**2 * asks, found.before) * (found.opens & found.by_user)


def follow_up(found: Matches) -> Values:
    """A turn that opens no topic takes its subject from the same speaker's turn before."""
    asked = earlier_opening(found.search.view, earlier_opening(found.search.view, found.rows))
    return found.at(found.relevance**2, asked) * (found.by_user & ~found.marked(TIMELINE))


def region(found: Matches) -> Values:
    """Other good matches nearby in the conversation."""
    messages, leaders = found.search.view.catalog.messages, found.leaders[:_REGION_LEADERS]
    position, source = messages.position[found.messages, None], messages.source[found.messages, None]
    others = (source == source[leaders].T) & (found.turns[:, None] != found.turns[leaders])
    nearness = np.exp(np.abs(position - position[leaders].T).astype(np.float32) / -_REGION_MESSAGES) * others
    return scaled(np.sqrt(np.vecdot(nearness, by_rank(len(leaders)))))


def like_best(found: Matches) -> Values:
    return scaled(found.like_best) * ~found.by_assistant


def other_side(found: Matches) -> Values:
    """What a strong match updates, or is updated by."""
    return np.isin(found.rows, linked(found, UPDATES))


def next_turn(found: Matches) -> Values:
    turns = sequel(found)
    return np.isin(found.rows, turns) * np.where(np.isin(found.rows, turns[:1]), 1, 0.5)


# Who said it, and when.


def speaker(found: Matches) -> Values:
    return np.isin(found.search.view.catalog.messages.name.codes[found.messages], list(found.search.speakers))


def assistant(found: Matches) -> Values:
    return found.by_assistant


def window(found: Matches) -> Values:
    return in_window(found.search, found.times)


def latest(found: Matches) -> Values:
    """The newest of the strong matches."""
    newness = np.lexsort((found.rows, found.times)).argsort()
    return _ranked(newness, (found.relevance >= _STRONG * found.relevance.max()) & ~found.by_assistant) ** 2


# What kind of statement it is.


def rule(found: Matches) -> Values:
    """Standing instructions, ranked among themselves."""
    return _ranked(found.relevance, found.is_rule)


def preference(found: Matches) -> Values:
    return np.sqrt(_ranked(found.relevance, found.marked(INSTRUCTION) & ~found.is_rule))


def new_topic(found: Matches) -> Values:
    return found.marked(TIMELINE)


def key_sentence(found: Matches) -> Values:
    return found.by_assistant & found.marked(SUMMARY)


def lead(found: Matches) -> Values:
    return found.by_assistant & found.opens


def figures(found: Matches) -> Values:
    """Numbers, in a statement or in the prompt that a reply answers."""
    pairs = zip(found.by_assistant.tolist(), found.texts, strict=True)
    return _own_or_prompts(found, np.array([not skipped and bool(_DIGIT.search(text)) for skipped, text in pairs]))


def impersonal(found: Matches) -> Values:
    """A user's words that say nothing of themselves."""
    return found.by_user & ~found.concordance.holding(_FIRST_PERSON)


def layout(found: Matches) -> Values:
    """Many short lines in a conversation: code, tables and bare lists."""
    return np.log1p([text.count("\n") for text in found.texts]) / 2 * (found.by_user | found.by_assistant)


SIGNALS: tuple[Callable[[Matches], Values], ...] = (
    meaning, wording, words, specifics, best_for_part,
    exchange, reply, neighbour, answer, follow_up, region, like_best,
    other_side, next_turn,
    speaker, assistant, window, latest,
    rule, preference, new_topic, key_sentence, lead, figures, impersonal, layout,
)  # fmt: skip


def _own_or_prompts(found: Matches, values: Values) -> Values:
    return np.where(found.by_assistant, found.at(values, found.prompts), values)


def _ranked(values: Values, among: Mask | None = None) -> Floats:
    """1 for the highest value, falling with the square root of the rank, and 0 outside `among`."""
    places = np.arange(len(values)) if among is None else np.flatnonzero(among)
    ranked = np.zeros(len(values), np.float32)
    ranked[places[np.argsort(-values[places], kind="stable")]] = by_rank(len(places))
    return ranked


def _group_best(values: Floats, groups: Ints) -> Floats:
    best = np.zeros(groups.max() + 1, np.float32)
    np.maximum.at(best, groups, values)
    return best[groups]
