"""Finding the texts that others were edited from, by the pairs of words that they share."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from heapq import nsmallest
from itertools import pairwise

_LEAST_SHARED = 0.7  # of the longer text's pairs
_COMPARED_CHARS = 50_000
_SAMPLE = 16  # of each text's pairs, by which candidates are looked up
_HOLDERS, _CANDIDATES = 8, 3  # so that texts from one template cost no more than others
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")  # Chinese and Japanese have no spaces


def near_copies(new: Sequence[int], old: Sequence[int], text_of: Callable[[int], str]) -> dict[int, int]:
    """For each new text that is mostly an old one, the likest."""
    holders = defaultdict[int, list[int]](list)
    for number in old if new else ():
        for pair in nsmallest(_SAMPLE, _pairs(text_of(number))):
            holders[pair].append(number)
    found = {}
    for number in new if holders else ():
        pairs = _pairs(text_of(number))
        votes = Counter(each for pair in nsmallest(_SAMPLE, pairs) for each in holders.get(pair, [])[-_HOLDERS:])
        shares = ((_shared(pairs, _pairs(text_of(each))), each) for each, _ in votes.most_common(_CANDIDATES))
        share, likest = max(shares, default=(0, -1))
        if share >= _LEAST_SHARED:
            found[number] = likest
    return found


def _pairs(text: str) -> set[int]:
    return {zlib.crc32(" ".join(pair).encode()) for pair in pairwise(_WORD.findall(text[:_COMPARED_CHARS]))}


def _shared(one: set[int], other: set[int]) -> float:
    return len(one & other) / max(len(one), len(other))
