"""Every weight and setting that depends on what is asked.

A passage's score is the sum of its signals times their weights, and reads as the log odds that it is evidence.
`docs/recall.md` says how the weights were chosen.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from prismdb.recall import question as intents
from prismdb.recall.question import Question

Weights = Mapping[str, float]

WEIGHTS: Weights = {
    "meaning": 0,
    "wording": 0.8,
    "words": 2.2,
    "specifics": 1.4,
    "best_for_part": 1.2,
    "exchange": 0.2,
    "reply": 1.4,
    "neighbour": 1,
    "answer": 1,
    "follow_up": 2,
    "region": 1.5,
    "like_best": 1.2,
    "other_side": 0.8,
    "next_turn": 7,
    "speaker": 3.3,
    "assistant": -2.3,
    "window": 3,
    "latest": 0,
    "rule": 1.9,
    "preference": 0.3,
    "new_topic": 0.6,
    "key_sentence": 1.4,
    "lead": -0.6,
    "figures": 0.7,
    "impersonal": -1.1,
    "layout": -2.1,
}
ASKING_THE_ASSISTANT: Weights = {"specifics": -0.8, "reply": 1.6, "region": -1.5, "assistant": 1.1, "figures": 1.3}
WITHOUT_SUBJECT: Weights = {
    "latest": 3,
    "rule": 2,
    "preference": 2,
    "new_topic": 1,
    "key_sentence": 1,
    "assistant": -2,
    "impersonal": -1,
    "layout": -1,
}


@dataclass(frozen=True, slots=True)
class Policy:
    shifts: Weights  # added to WEIGHTS
    depth: float = 1  # of the search, relative to the budget
    replies: float = 0.1  # the share of the hits whose replies' key sentences are candidates
    focus: float = 0.3  # the share of the best passage's support that another needs
    reach: float = 9  # how far below the best score a passage may be
    overview: bool = False  # search every stretch of time, and quote only the key sentences of replies
    balance: float = 0.3  # in an overview, how fast further quotes from one stretch lose their worth


POLICIES: Mapping[str, Policy] = {
    intents.EXTRACTION: Policy(
        {
            "meaning": 1.4,
            "wording": 1.4,
            "specifics": 0.5,
            "best_for_part": -0.9,
            "exchange": 1,
            "reply": -1.4,
            "answer": 0.9,
            "follow_up": 0.4,
            "speaker": 1.7,
            "assistant": 1,
            "rule": 0.4,
            "impersonal": -1.1,
        }
    ),
    intents.UPDATE: Policy(
        {
            "specifics": 0.5,
            "best_for_part": -1.3,
            "region": 1.1,
            "other_side": 0.6,
            "assistant": -0.9,
            "latest": 1.9,
            "layout": -0.9,
        }
    ),
    intents.CONTRADICTION: Policy(
        {"words": 1, "specifics": -0.8, "follow_up": 0.6, "other_side": 0.6, "assistant": -1.1}
    ),
    intents.TEMPORAL: Policy(
        {
            "words": 0.6,
            "specifics": 0.5,
            "best_for_part": 1.7,
            "reply": -1,
            "follow_up": -0.6,
            "speaker": -0.6,
            "assistant": -0.6,
            "rule": 0.6,
            "new_topic": 0.8,
        }
    ),
    intents.ORDERING: Policy(
        {
            "wording": -0.7,
            "words": -1.6,
            "best_for_part": -0.7,
            "region": -0.6,
            "like_best": 1.3,
            "assistant": -1.1,
            "rule": -0.8,
            "impersonal": 0.9,
        },
        depth=2,
        replies=0,
        focus=0.15,
        reach=12,
        overview=True,
    ),
    intents.SUMMARY: Policy(
        {
            "wording": -0.8,
            "specifics": 0.6,
            "assistant": 2.2,
            "key_sentence": 1.1,
            "lead": 1.3,
            "figures": 0.6,
            "impersonal": 0.8,
        },
        depth=1.5,
        replies=0.6,
        focus=0.15,
        reach=12,
        overview=True,
    ),
    intents.MULTI_SESSION: Policy(
        {
            "specifics": -1.2,
            "best_for_part": 2.6,
            "reply": -1.1,
            "follow_up": -0.9,
            "other_side": -0.5,
            "assistant": 1,
            "rule": -0.7,
            "key_sentence": 0.8,
            "lead": -1,
            "impersonal": -0.5,
            "layout": 1.9,
        },
        replies=0.3,
        focus=0.15,
        reach=12,
        overview=True,
    ),
    intents.REQUEST: Policy(
        {
            "words": -1.5,
            "specifics": -1,
            "neighbour": 0.9,
            "like_best": 1,
            "assistant": -0.8,
            "rule": 2.7,
            "preference": 3.1,
            "figures": -0.8,
        },
        reach=11,
    ),
}
_SURVEY = Policy({}, depth=2, overview=True, balance=3)


def policy_for(question: Question) -> Policy:
    return POLICIES[question.intent] if question.has_subject else _SURVEY


def weights_for(question: Question) -> Weights:
    if not question.has_subject:
        return WITHOUT_SUBJECT
    shifts = POLICIES[question.intent].shifts, ASKING_THE_ASSISTANT if question.asks_assistant else {}
    return {name: weight + sum(shift.get(name, 0) for shift in shifts) for name, weight in WEIGHTS.items()}
