"""Which of a few hundred texts hold a term or a phrase, answered by numpy."""

from array import array
from collections.abc import Collection, Sequence

import numpy as np

from prismdb.model.columns import Mask


def hashed(terms: Sequence[str]) -> bytes:
    """A text's terms as `TermLists` takes them. They hold for this process only."""
    return array("q", map(hash, terms)).tobytes()


class TermLists:
    def __init__(self, texts: Sequence[bytes]) -> None:
        self._size = len(texts)
        self._terms = np.frombuffer(b"".join(texts), np.int64)
        self._owners = np.repeat(np.arange(len(texts)), np.fromiter(map(len, texts), np.int64) // 8)

    def holding(self, phrases: Collection[str]) -> Mask:
        """The texts that hold any of the phrases, each being terms with spaces between."""
        held = np.zeros(self._size, bool)
        for phrase in phrases:
            first, *others = map(hash, phrase.split())
            at = (self._terms[: max(len(self._terms) - len(others), 0)] == first).nonzero()[0]
            for step, term in enumerate(others, 1):
                follows = (self._terms[at + step] == term) & (self._owners[at + step] == self._owners[at])
                at = at[follows]
            held[self._owners[at]] = True
        return held
