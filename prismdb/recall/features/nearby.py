"""How well the passages round a candidate match. "Seven years now" is evidence only by the question before it."""

import numpy as np

from prismdb.model.columns import Floats, Ints, Mask
from prismdb.model.zones import DAY
from prismdb.recall.arrays import MISSING, Features, Values, falling, group_best, group_ranks, numbered, weighed
from prismdb.recall.matches import Matches, Voice

_LEADERS = 30
_REACHES = {"region": 20, "close_region": 4}  # in messages
_WORST_PROMPT = 3  # deviations below its turn's best; a prompt that matches less costs the turn no more
_REPLIES_FIRST = 100
_SITTING_HOURS = 6


def turn(found: Matches) -> Features:
    """The best match in each of the wholes that the candidate is part of."""
    view, gaps = found.search.view, found.gaps
    by_message, in_turn = numbered(found.messages), group_best(gaps, found.turns)
    exchanges = np.where(found.is_note, -2 - found.rows, view.exchange_of[found.rows])
    prompt = np.maximum(_best_of(found, found.prompts), in_turn - _WORST_PROMPT)
    terms_in_turn = np.zeros_like(found.held)
    terms, numbers = np.nonzero(found.held | found.titled)
    terms_in_turn[terms, found.turns[numbers]] = True
    return {
        "message_mean": (np.bincount(by_message, gaps) / np.bincount(by_message))[by_message],
        "reply_rank": group_ranks(gaps + _REPLIES_FIRST * found.by(Voice.ASSISTANT), by_message),
        "exchange_match": np.where(exchanges == -1, found.message_gaps, group_best(gaps, numbered(exchanges))),
        "turn_match": in_turn,
        "turn_rank": group_ranks(in_turn + prompt, found.turns),
        "turn_overlap": weighed(found.search.weights, terms_in_turn)[found.turns],
        "source_match": group_best(gaps, numbered(found.sources)),
    }


def dialogue(found: Matches) -> Features:
    """What it answers, and what answers it."""
    view, measures = found.search.view, found.traits.measures
    order, prompts, own = view.order, found.prompts, found.messages
    openings = np.where(prompts >= 0, view.catalog.first_span[prompts], -1)
    previous, following = order.previous[own], order.following[own]
    last_turn, closing = order.previous[prompts], order.closing[own]
    span_before = view.before(found.rows)
    question_before = found.at(np.where(measures["asks"], found.gaps, MISSING), span_before)

    def best_of(messages: Ints, where: Mask) -> Floats:
        return _best_of(found, np.where(where, messages, -1))

    def of_turn_beside(prompt: Ints, is_dialogue: Mask) -> Floats:
        """A turn takes up the subject of another only in the same sitting."""
        return best_of(prompt, is_dialogue & (np.abs(_hours(found, prompt) - _hours(found, prompts)) <= _SITTING_HOURS))

    return {
        "prompt_match": _best_of(found, prompts),
        "prompt_rank": found.at(1 / found.ranks_in_voice, openings).clip(0),
        "prompt_figures": found.at(measures["figures"], openings),
        "earlier_prompt_match": of_turn_beside(order.prompt[last_turn], _take_turns(found, last_turn, prompts)),
        "later_prompt_match": of_turn_beside(order.following[closing], _take_turns(found, closing, prompts)),
        "message_before": best_of(previous, _take_turns(found, previous, own)),
        "message_after": best_of(following, _take_turns(found, following, own)),
        "span_before": np.where(found.offsets > 0, found.at(found.gaps, span_before), MISSING),
        "answers_question": np.where(
            (found.offsets == 0) & _take_turns(found, previous, own), question_before, MISSING
        ),
    }


def region(found: Matches) -> Features:
    """How many good matches of other turns stand nearby in the conversation."""
    leaders = found.own_leaders[:_LEADERS]
    positions = found.search.view.catalog.messages.position[found.messages]
    others = (found.sources[:, None] == found.sources[leaders]) & (found.turns[:, None] != found.turns[leaders])
    distances = np.abs(positions[:, None] - positions[leaders]).astype(np.float32)
    return {
        name: np.vecdot(np.exp(-distances / reach) * others, falling(len(leaders))) for name, reach in _REACHES.items()
    }


def _best_of(found: Matches, messages: Ints) -> Floats:
    """The best match in each of these messages; `MISSING` for one that has no candidate."""
    ordered = np.argsort(found.messages, kind="stable")
    numbers = ordered[found.messages[ordered].searchsorted(messages).clip(max=len(found) - 1)]
    return np.where(found.messages[numbers] == messages, found.message_gaps[numbers], MISSING)


def _hours(found: Matches, messages: Ints) -> Values:
    hours: Values = found.search.view.catalog.messages.time[messages] / (DAY / 24)
    return hours


def _take_turns(found: Matches, some: Ints, others: Ints) -> Mask:
    """Whether messages are by different speakers. Lines that one saves in a row have no bearing on each other."""
    messages = found.search.view.catalog.messages
    roles, names = messages.role.codes, messages.name.codes
    differ: Mask = ((roles[some] != roles[others]) | (names[some] != names[others])) & (some >= 0) & (others >= 0)
    return differ
