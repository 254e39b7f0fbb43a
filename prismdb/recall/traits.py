"""What a passage's own text is like, whatever is asked. It is read once, and kept for the next question."""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from prismdb.ingest.cues import has_general_rule, rules_in
from prismdb.model.capsule import INSTRUCTION
from prismdb.model.columns import Ints, Mask, grown
from prismdb.planner.view import View
from prismdb.text.english.words import FIRST_PERSON, LASTING, NEGATIONS, SECOND_PERSON
from prismdb.text.term_lists import TermLists, hashed
from prismdb.text.terms import STOP_TERMS, terms
from prismdb.text.tokens import count_tokens

Fingerprints = NDArray[np.uint64]

_MOST_KEPT = 50_000
_FINGERPRINT_BITS = 256
_NEAR_COPY = np.float32(0.8)  # of their words that two passages share
_FIRST_PERSON = frozenset(terms(FIRST_PERSON))
_SECOND_PERSON = frozenset(terms(SECOND_PERSON))
_LASTING = frozenset(terms(LASTING))
_NEGATIONS = frozenset(terms(NEGATIONS))
_LETTERS = re.compile(r"[^\W\d_]+")
_DIGIT = re.compile(r"\d")
_CAPITALISED = re.compile(r"(?<=[^\s.!?:] )[A-Z][a-z]")
_NUMBERS = ("tokens", "letters", "figures", "names", "stop_words", "person", "lasting", "negations")
_FLAGS = ("asks", "instruction", "rule", "general_rule")
_MEASURES = np.dtype(
    [
        ("fingerprint", np.uint64, _FINGERPRINT_BITS // 64),
        *((name, np.float32) for name in _NUMBERS),
        *((name, bool) for name in _FLAGS),
    ]
)


class _TraitCache:
    """The passages that were read, each in a slot of these columns."""

    def __init__(self) -> None:
        self.slots: Ints = np.empty(0, np.int64)  # by passage; 0 if it was not read
        self.size = 1
        self.measures = np.zeros(1, _MEASURES)
        self.objects = np.zeros((1, 3), object)  # the text, its terms, and its heading's

    def slots_of(self, view: View, rows: Ints) -> Ints:
        self.slots = grown(self.slots, len(view.passages))
        # A span is marked as an instruction some time after it is stored, and is then read again.
        marked = view.marked(INSTRUCTION)[rows]
        unread = (self.slots[rows] == 0) | (marked != self.measures["instruction"][self.slots[rows]])
        if read := [_read(view, *each) for each in zip(rows[unread].tolist(), marked[unread].tolist(), strict=True)]:
            new = np.arange(self.size, self.size + len(read))
            self.size += len(read)
            self.measures, self.objects = grown(self.measures, self.size), grown(self.objects, self.size)
            self.measures[new] = np.array([measures for measures, _ in read], _MEASURES)
            self.objects[new] = np.array([objects for _, objects in read], object)
            self.slots[rows[unread]] = new
        return self.slots[rows]


class Traits:
    """The texts of some passages, their terms, and their `measures`, whose fields are those of `_MEASURES`."""

    def __init__(self, view: View, rows: Ints) -> None:
        cache = view.indexes.cache
        if _TraitCache not in cache or cache[_TraitCache].size > _MOST_KEPT:
            cache[_TraitCache] = _TraitCache()
        known: _TraitCache = cache[_TraitCache]
        slots = known.slots_of(view, rows)
        self.measures = known.measures[slots]
        self.texts: list[str]
        self.texts, self._terms, self._headings = known.objects[slots].T.tolist()

    def words(self) -> TermLists:
        return TermLists(self._terms)

    def headings(self) -> TermLists | None:
        return TermLists(self._headings) if any(self._headings) else None


def near_copies(some: Fingerprints, others: Fingerprints) -> Mask:
    """A row for each of some passages, marking the others that have nearly the same words, numbers aside."""
    shared = _shared_words(some, others)
    in_either = _words(some)[:, None] + _words(others) - shared
    alike: Mask = (shared >= _NEAR_COPY * in_either) & (shared > 0)
    return alike


def contained(some: Fingerprints, others: Fingerprints) -> Mask:
    """A row for each of some passages, marking the others that have nearly all of its words."""
    within: Mask = _shared_words(some, others) >= _NEAR_COPY * _words(some)[:, None]
    return within


def _words(prints: Fingerprints) -> NDArray[np.uint16]:
    counts: NDArray[np.uint16] = np.bitwise_count(prints).sum(axis=1, dtype=np.uint16)
    return counts


def _shared_words(some: Fingerprints, others: Fingerprints) -> NDArray[np.uint16]:
    shared = np.zeros((len(some), len(others)), np.uint16)
    for mine, theirs in zip(some.T, others.T, strict=True):
        shared += np.bitwise_count(mine[:, None] & theirs)
    return shared


def _read(view: View, row: int, is_instruction: bool) -> tuple[tuple[object, ...], tuple[str, bytes, bytes]]:
    catalog = view.catalog
    text = catalog.text(row).strip()
    words = view.analyzer.terms(text)
    distinct = set(words)
    heading = catalog.place(int(catalog.passages.message[row]), int(catalog.passages.start[row]))
    measures = {
        "fingerprint": _fingerprint([word for word in distinct if word.isalpha()]),
        "tokens": count_tokens(text),
        "letters": sum(map(len, _LETTERS.findall(text))) / max(len(text), 1),
        "figures": min(len(_DIGIT.findall(text)), 8),
        "names": len(_CAPITALISED.findall(text)),
        "stop_words": sum(map(STOP_TERMS.__contains__, words)) / max(len(words), 1),
        "person": (not distinct.isdisjoint(_FIRST_PERSON)) - 0.5 * (not distinct.isdisjoint(_SECOND_PERSON)),
        "lasting": len(distinct & _LASTING),
        "negations": len(distinct & _NEGATIONS),
        "asks": "?" in text or "？" in text,
        "instruction": is_instruction,
        "rule": is_instruction and bool(rules_in(text)),
        "general_rule": is_instruction and has_general_rule(text),
    }
    record = tuple(measures[name] for name in ("fingerprint", *_NUMBERS, *_FLAGS))
    return record, (text, hashed(words), hashed(view.analyzer.terms(heading.label) if heading else ()))


def _fingerprint(words: Sequence[str]) -> Fingerprints:
    """A bit for each word. By a checksum and not by `hash`, so that packs are the same in every process."""
    bits = sum({1 << crc32(word.encode()) % _FINGERPRINT_BITS for word in words})
    return np.frombuffer(bits.to_bytes(_FINGERPRINT_BITS // 8, "little"), np.uint64)
