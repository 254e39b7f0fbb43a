"""Who said a candidate, when, and what kind of text it is; and what kind of question is asked."""

import numpy as np

from prismdb.model.capsule import INSTRUCTION, SUMMARY, TIMELINE, UPDATE
from prismdb.model.columns import Floats, Mask
from prismdb.planner.view import View
from prismdb.recall.arrays import MISSING, Features, Values, group_best, ranks
from prismdb.recall.matches import Matches, Voice, voices_of
from prismdb.recall.question import INTENTS, REQUEST

_STRONG_WITHIN = 1.5  # deviations of the best relevance in its voice
_MEASURED = ("tokens", "letters", "figures", "names", "stop_words", "asks", "person", "lasting", "negations")


def speaker(found: Matches) -> Features:
    view, speakers = found.search.view, found.search.speakers
    named = np.isin(view.catalog.messages.name.codes[found.messages], list(speakers))
    return {
        **{f"by_{name}": found.by(voice) for voice, name in enumerate(Voice.NAMES)},
        "voice_share": view.memo(_voice_shares, lambda: _voice_shares(view))[found.voices],
        "named_speaker": named if speakers else MISSING,
    }


def time(found: Matches) -> Features:
    newness = np.lexsort((found.rows, found.times)).argsort()
    strong = found.relevance >= group_best(found.relevance, found.voices) - _STRONG_WITHIN
    rivals = np.where(strong, found.voices, -1)
    return {
        "in_window": found.search.in_window[found.messages] if found.search.question.window else MISSING,
        "best_in_stretch": 1 / ranks(found.relevance, found.stretches * len(Voice.NAMES) + found.voices),
        "newest_match": strong / ranks(newness, rivals),
        "oldest_match": strong / ranks(-newness, rivals),
    }


def form(found: Matches) -> Features:
    spans = found.search.view.catalog.span_count[found.messages]
    return {
        **{name: found.traits.measures[name] for name in _MEASURED},
        "message_spans": spans,
        "spans_before": found.offsets,
        "spans_after": spans - 1 - found.offsets,
    }


def capsules(found: Matches) -> Features:
    """The derived capsules that it is part of."""
    is_rule = found.traits.measures["rule"]
    rule, preference = (_lead_among(found.relevance, each) for each in (is_rule, found.marked(INSTRUCTION) & ~is_rule))
    return {
        "rule": rule,
        "applies_to_request": np.maximum(rule, preference) * (found.search.question.intent == REQUEST),
        "opens_topic": found.marked(TIMELINE),
        "key_sentence": found.marked(SUMMARY),
        "revises": found.marked(UPDATE),
    }


def question(found: Matches) -> Features:
    """The same for every candidate. The ranker reads the other features in their light."""
    search, asked = found.search, found.search.question
    return {
        **{f"intent_{intent}": asked.intent == intent for intent in INTENTS},
        "asks_assistant": asked.asks_assistant,
        "asks_of_the_past": asked.of_the_past,
        "asks_of_oneself": asked.of_oneself,
        "in_english": asked.in_english,
        "question_terms": np.log1p(len(search.terms)),
        "unseen_terms": search.weights[(search.frequencies == 0) & ~search.titled.any(axis=1)].sum(),
        "best_relevance": found.relevance.max(),
        "best_overlap": found.overlap.max(),
        "tool_share": np.mean(found.by(Voice.CALL) | found.by(Voice.RESULT)),
        "memory_size": int(np.count_nonzero(search.view.messages)).bit_length(),
    }


def _voice_shares(view: View) -> Values:
    counts = np.bincount(voices_of(view)[view.messages[view.catalog.passages.message]], minlength=len(Voice.NAMES))
    shares: Values = counts / max(counts.sum(), 1)
    return shares


def _lead_among(values: Floats, among: Mask) -> Values:
    """1 for the highest value, falling with the rank, and 0 for those that are not `among` them."""
    return np.where(among, 1 / ranks(values, among), 0)
