"""Key-evidence recall, which needs no language model.

A question names the messages that hold its answer. In each, the key passage is the run of at most 20 words, within
one sentence, that shares the most IDF-weighted words with the reference answer. A pack earns the share of key
passages that it holds word for word, so citing a message without quoting it earns nothing. A model-written case
names its key passages itself.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from bench.data import Message, Question, words
from bench.errors import BenchError

_LONGEST, _SHORTEST = 20, 5


@dataclass(frozen=True, order=True)
class KeyPassage:
    position: int
    role: str
    words: str


def key_passages(messages: Sequence[Message], questions: Sequence[Question]) -> list[list[KeyPassage]]:
    """For each question, in the conversation's order."""
    holders = Counter(word for message in messages for word in set(words(message["content"])))
    idf = {word: math.log(len(messages) / count) for word, count in holders.items()}
    position_of = {message["id"]: position for position, message in enumerate(messages)}

    has_needles = any(question.needles for question in questions)
    texts = [plain(message["content"]) for message in messages] if has_needles else []

    def needle(text: str) -> KeyPassage:
        at = next((position for position, each in enumerate(texts) if f" {text} " in each), None)
        if at is None:
            raise BenchError(f"no message holds the needle {text!r}")
        return KeyPassage(at, messages[at]["role"], text)

    def of(question: Question) -> list[KeyPassage]:
        if question.needles:
            return sorted(needle(" ".join(words(text))) for text in question.needles)
        answer = set(words(question.answer))
        positions = sorted(position_of[name] for name in question.evidence if name in position_of)
        keys = (
            KeyPassage(at, messages[at]["role"], _best_run(messages[at]["content"], answer, idf)) for at in positions
        )
        return [key for key in keys if key.words]

    return list(map(of, questions))


def check(pack: str, keys: Sequence[KeyPassage]) -> dict[str, list[bool]]:
    """Which passages the pack holds, which of the assistant's, and which found neighbours stand in order."""
    seen = _plain_pack(pack)
    offsets = [seen.find(f" {key.words} ") for key in keys]
    return {
        "held": [offset >= 0 for offset in offsets],
        "assistant_held": [at >= 0 for key, at in zip(keys, offsets, strict=True) if key.role == "assistant"],
        "in_order": [first <= second for first, second in pairwise(offset for offset in offsets if offset >= 0)],
    }


def plain(text: str) -> str:
    """Its words with a space on either side of each, so that a search finds only whole ones."""
    return f" {' '.join(words(text))} "


_plain_pack = lru_cache(maxsize=1)(plain)  # a full replay is the same pack for every question


def _best_run(content: str, answer: set[str], idf: Mapping[str, float]) -> str:
    sentences = filter(None, map(words, re.split(r"\n+|(?<=[.!?])\s+", content)))
    runs = [each[at : at + _LONGEST] for each in sentences for at in range(max(1, len(each) - _LONGEST + 1))]
    candidates = [run for run in runs if len(run) >= _SHORTEST] or runs
    # Summed in a fixed order, so that ties fall the same way in every process.
    best = max(candidates, key=lambda run: sum(idf[word] for word in sorted(answer.intersection(run))), default=[])
    return " ".join(best)
