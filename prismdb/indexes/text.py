"""BM25 over the distinct texts of passages.

A tantivy commit costs several searches, so passages are sealed into it 256 at a time, and the newest wait in a small
buffer that is scored by the same formula. The boundary depends only on how many passages there are, so scores do not
depend on how the history was split into calls.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from prismdb.indexes.base import NOTHING, Scored, Snapshot, best, best_of, by_distinct_text
from prismdb.indexes.segments import Documents, Segments
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, Mask
from prismdb.model.errors import StorageError
from prismdb.text.terms import Analyzer

SNAPSHOT_FROM = 8_192  # passages; a smaller scope is indexed anew in about the time that a restore takes
_SEAL_EVERY = 256
_MOST_TERMS = 128
_MOST_SAID_AGAIN = 1_024  # or a history that was imported twice would cost the square of its length
_K1, _B = 1.2, 0.75  # tantivy's


def _idf(holding: int, documents: int) -> float:
    return math.log(1 + (documents - holding + 0.5) / (holding + 0.5))


class _Buffer:
    """The texts that are new from row `start` on."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.rows: list[int] = []
        self.documents: list[str] = []
        self.lengths: list[int] = []
        self.postings: dict[str, list[int]] = {}  # an offset for each time that the term occurs

    def add(self, row: int, terms: list[str]) -> None:
        offset = len(self.rows)
        self.rows.append(row)
        for term in terms:
            self.postings.setdefault(term, []).append(offset)
        self.documents.append(f" {' '.join(terms)} ")
        self.lengths.append(len(terms))

    def frequency(self, term: str) -> int:
        return len(set(self.postings.get(term, ())))

    def score(self, idfs: Mapping[str, float], phrases: Sequence[Sequence[str]], mean_length: float) -> Scored:
        scores: dict[int, float] = defaultdict(float)
        for term in idfs:
            if term in self.postings:
                for offset, count in Counter(self.postings[term]).items():
                    damping = _K1 * (1 - _B + _B * self.lengths[offset] / mean_length)
                    scores[offset] += idfs[term] * count * (_K1 + 1) / (count + damping)
        for phrase in phrases:
            words = f" {' '.join(phrase)} "
            scores = {offset: score for offset, score in scores.items() if words in self.documents[offset]}
        rows = np.array([self.rows[offset] for offset in scores], np.int64)
        return Scored(rows, np.array(list(scores.values()), np.float32).round(4))


class TextIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._sealed: Segments | None = None
        self._buffer = _Buffer(0)
        self._size = 0
        self._no_files: OSError | None = None

    def __len__(self) -> int:
        """The number of distinct texts."""
        return len(self._buffer.rows) + (self._sealed.documents if self._sealed else 0)

    def catch_up(self) -> None:
        size = len(self._catalog.passages)
        boundary = size - size % _SEAL_EVERY
        if boundary > self._buffer.start:
            try:
                self._seal(boundary)
            except OSError as error:  # the tables are enough to answer from
                self._sealed, self._no_files = None, error
                self._seal(boundary)
        for row, terms in self._documents(max(self._size, self._buffer.start), size):
            self._buffer.add(row, terms)
        self._size = size

    def _documents(self, start: int, stop: int) -> Documents:
        terms_of = Analyzer.of(self._catalog.language).terms
        return ((row, terms_of(self._catalog.text(row))) for row in self._catalog.texts.firsts_between(start, stop))

    def _seal(self, boundary: int) -> None:
        keep_files = boundary >= SNAPSHOT_FROM and self._no_files is None
        if self._sealed is None or (keep_files and not self._sealed.files):
            self._sealed = Segments(keep_files)
        self._sealed.add(self._documents(self._sealed.size, boundary), boundary)
        self._buffer = _Buffer(boundary)

    def snapshot(self) -> Snapshot:
        if not (self._sealed and self._sealed.files):
            raise StorageError(f"saving the text index needs room in the temporary folder (TMPDIR): {self._no_files}")
        return {"files": self._sealed.files, "size": self._sealed.size, "tokens": self._sealed.tokens}

    def restore(self, snapshot: Snapshot) -> None:
        sealed = Segments(keep_files=True)
        try:
            sealed.load(snapshot["files"], snapshot["size"], snapshot["tokens"])
        except OSError as error:
            self._no_files = error
            return
        repeats = np.count_nonzero(self._catalog.texts.repeats < sealed.size)
        if not 0 < sealed.documents + repeats == sealed.size <= len(self._catalog.passages):
            raise ValueError("the segments hold other passages than the scope")
        self._sealed, self._buffer = sealed, _Buffer(sealed.size)

    def frequency(self, term: str) -> int:
        """How many distinct texts hold the term."""
        return self._buffer.frequency(term) + (self._sealed.frequency(term) if self._sealed else 0)

    def whole_score(self, terms: Sequence[str]) -> float:
        """What a passage of the usual length would score that held each of the terms once."""
        return sum(_idf(self.frequency(term), len(self)) for term in dict.fromkeys(terms))

    def top(self, terms: Sequence[str], k: int, allowed: Mask | None, phrases: Sequence[Sequence[str]] = ()) -> Scored:
        """The best `k` allowed passages that hold every phrase and any term. Of very many terms, the rarest count."""
        search = partial(self._top, terms, [phrase for phrase in phrases if phrase], k)
        return by_distinct_text(search, self._catalog.texts, k, allowed)

    def _top(self, terms: Sequence[str], phrases: Sequence[Sequence[str]], k: int, allowed: Mask | None) -> Scored:
        wanted = dict.fromkeys([*terms, *(term for phrase in phrases for term in phrase)])
        idfs = {term: _idf(holding, len(self)) for term in wanted if (holding := self.frequency(term))}
        if not idfs:
            return NOTHING
        if len(idfs) > _MOST_TERMS:
            idfs = dict(Counter(idfs).most_common(_MOST_TERMS))
        sealed, buffer = self._sealed, self._buffer
        mean_length = sealed.tokens / sealed.documents if sealed and sealed.tokens else sum(buffer.lengths) / len(self)
        recent = buffer.score(idfs, phrases, mean_length)
        if allowed is not None:
            kept = allowed[recent.rows]
            recent = Scored(recent.rows[kept], recent.scores[kept])
        if sealed is None:
            return best(*recent, k)
        # tantivy weighs a term by the sealed passages alone; the boost makes that the whole scope's weight.
        boosts = {t: idf / _idf(n, sealed.documents) for t, idf in idfs.items() if (n := sealed.frequency(t))}
        older = sealed.top(boosts, phrases, k, allowed)
        return best_of(older, recent, k) if len(recent.rows) else older

    def latest(self, terms: Sequence[str], at_least: int, before: int, limit: int) -> list[int]:
        """Rows below `before` that hold at least so many of the terms, newest first."""
        distinct, buffer, texts = list(dict.fromkeys(terms)), self._buffer, self._catalog.texts
        if at_least > len(distinct) or before <= 0:
            return []
        held = Counter(buffer.rows[offset] for term in distinct for offset in set(buffer.postings.get(term, ())))
        firsts = sorted((row for row, count in held.items() if count >= at_least and row < before), reverse=True)
        if self._sealed:
            if len(firsts) < limit:
                firsts += self._sealed.latest(distinct, at_least, before, limit)
            if len(firsts) >= limit and len(older := self._said_again(firsts[limit - 1], before)):
                firsts += self._sealed.latest(distinct, at_least, before, len(older), among=older)
        copies = np.sort(texts.copies(np.unique(np.array(firsts, np.int64))))
        newest: list[int] = copies[copies < before][::-1][:limit].tolist()
        return newest

    def _said_again(self, start: int, stop: int) -> Ints:
        """The first passages of older texts that were repeated between two rows."""
        texts = self._catalog.texts
        repeats = texts.repeats[slice(*texts.repeats.searchsorted([start, stop]))]
        firsts = np.unique(texts.first[repeats[-_MOST_SAID_AGAIN:]])
        older: Ints = firsts[firsts < start]
        return older
