"""The sentences of a scope that may be statements. Each span is read once, and kept for the next call."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from prismdb.model import capsule
from prismdb.model.columns import Floats, Ints, Mask, grown
from prismdb.model.message import USER
from prismdb.planner.view import View
from prismdb.profile.model import CHANGE, PASSING, Meaning, chances, default_model
from prismdb.profile.wording import wordings

_MOST_SPANS = 4_000  # of more, those are read that the rules marked, the newest, and the likeliest by meaning
_NEWEST = 1_000
_FIRST_SPANS, _LAST_SPANS = 6, 2  # of a message; what lies between is mostly pasted
_BEYOND_DOUBT = 0.998  # a chance of being a passing remark, by its wording, which its meaning cannot outweigh
_FEW_CHARS = 14
_BLOCK = 4_096  # vectors that are decoded at once


class Sentences(NamedTuple):
    """Ranges of their spans' messages, with the model's scores."""

    spans: Ints
    starts: Ints
    ends: Ints
    by_wording: Floats
    by_meaning: Floats

    def only(self, rows: Ints) -> "Sentences":
        ranges = self.spans[rows], self.starts[rows], self.ends[rows]
        return Sentences(*ranges, self.by_wording[rows], self.by_meaning[rows])


def sentences_in(view: View, meaning: Meaning | None) -> Sentences:
    """In the order in which they were said."""
    known: _ScoreCache = view.indexes.cache.setdefault(_ScoreCache, _ScoreCache())
    spans = np.flatnonzero(view.passages & view.memo(_own_words, lambda: _own_words(view)))
    by_meaning = known.meanings(view, spans, meaning)
    if len(spans) > _MOST_SPANS:
        sure = (view.marked(capsule.INSTRUCTION) | view.marked(capsule.UPDATE))[spans]
        sure[-_NEWEST:] = True
        passing = chances(by_meaning[spans])[:, PASSING]
        spans = spans[np.lexsort((-spans, passing, ~sure))[:_MOST_SPANS]]
    ranges, by_wording = known.sentences(view, spans)
    catalog, messages = view.catalog, view.catalog.passages.message[ranges[:, 0]]
    order = np.lexsort((ranges[:, 1], catalog.messages.first_revision[messages], catalog.messages.time[messages]))
    spans, starts, ends = ranges[order].T
    # A span's vector says nothing of the "Good point." that it opens with.
    quarters = (catalog.passages.end[spans] - catalog.passages.start[spans]) / 4
    is_slight = ends - starts < np.minimum(quarters, _FEW_CHARS)
    return Sentences(spans, starts, ends, by_wording[order], np.where(is_slight[:, None], 0, by_meaning[spans]))


def _own_words(view: View) -> Mask:
    catalog, owners = view.catalog, view.catalog.passages.message
    offsets = np.arange(len(owners)) - catalog.first_span[owners]
    at_an_end = (offsets < _FIRST_SPANS) | (offsets >= catalog.span_count[owners] - _LAST_SPANS)
    own: Mask = catalog.messages.role.equals(USER)[owners] & catalog.passages.kind.equals(capsule.SPAN) & at_an_end
    return own


class _ScoreCache:
    """What the model made of the spans that were read so far."""

    def __init__(self) -> None:
        self._is_read: Mask = np.zeros(0, bool)  # by passage
        self._ranges: Ints = np.zeros((0, 3), np.int64)  # by sentence: its span, start and end
        self._by_wording: Floats = np.zeros((0, CHANGE + 1), np.float32)
        self._meaning: Meaning | None = None
        self._by_meaning: Floats = np.zeros((0, CHANGE), np.float32)  # by passage; zeros until it has a vector

    def meanings(self, view: View, spans: Ints, meaning: Meaning | None) -> Floats:
        """By passage, and filled in for these."""
        if meaning is not self._meaning:
            self._meaning, self._by_meaning = meaning, np.zeros((0, CHANGE), np.float32)
        scores = self._by_meaning = grown(self._by_meaning, len(view.passages))
        if meaning is None:
            return scores
        new = spans[view.catalog.embedded[spans] & (scores[spans, PASSING] == 0)]
        for start in range(0, len(new), _BLOCK):
            rows = new[start : start + _BLOCK]
            scores[rows] = meaning.scores(view.indexes.vectors.of(rows))
        return scores

    def sentences(self, view: View, spans: Ints) -> tuple[Ints, Floats]:
        self._is_read = grown(self._is_read, len(view.passages))
        if len(new := spans[~self._is_read[spans]]):
            self._read(view, new)
        wanted = np.isin(self._ranges[:, 0], spans)
        return self._ranges[wanted], self._by_wording[wanted]

    def _read(self, view: View, spans: Ints) -> None:
        catalog, passages, model = view.catalog, view.catalog.passages, default_model()
        ranges, scored = [], []
        for message, group in groupby(np.sort(spans).tolist(), lambda span: int(passages.message[span])):
            rows = np.array(list(group))
            starts = passages.start[rows]
            bounds = list(zip(starts.tolist(), passages.end[rows].tolist(), strict=True))
            for wording in wordings(catalog.content(message), bounds):
                ranges.append((rows[starts.searchsorted(wording.start, "right") - 1], wording.start, wording.end))
                scored.append(model.scores(wording))
        scores = np.array(scored, np.float32).reshape(-1, CHANGE + 1)
        kept = (chances(scores[:, :CHANGE])[:, PASSING] < _BEYOND_DOUBT) | (scores[:, CHANGE] > 0)
        self._ranges, self._by_wording, self._is_read[spans] = (
            np.concatenate((self._ranges, np.array(ranges, np.int64).reshape(-1, 3)[kept])),
            np.concatenate((self._by_wording, scores[kept])),
            True,
        )
