"""Ranking by text, by vector and by both, always among the passages that a view may see."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from prismdb.indexes.base import NOTHING, Scored, best
from prismdb.model.columns import Floats, Mask
from prismdb.model.errors import EmbedderError
from prismdb.model.vectors import unit
from prismdb.planner.sample import sample_of
from prismdb.planner.view import View

__all__ = ["Scored", "by_text", "by_vector", "choose_vector_method", "fuse"]

VectorMethod = Literal["exact", "hnsw"]

_HNSW_FROM_SHARE = 0.1  # when a filter passes less, scanning what it passes is faster
_LEAST_CANDIDATES = 20
_TEXT_WEIGHT = 0.75
_FEWEST_CENTRED = 16  # vectors; the mean of fewer is too much each one's own
_LEAST_VARIANCE = 0.01


def _allowed(view: View) -> Mask | None:
    return None if view.passages.all() else view.passages


def _has_vectors(view: View, dimension: int) -> bool:
    stored = view.indexes.vectors.dimension
    if stored and stored != dimension:
        raise EmbedderError(f"the query's vector has {dimension} dimensions, and the stored ones have {stored}")
    return bool(stored)


def by_text(view: View, terms: Sequence[str], k: int, phrases: Sequence[Sequence[str]] = ()) -> Scored:
    return view.indexes.text.top(terms, k, _allowed(view), phrases)


def choose_vector_method(view: View) -> VectorMethod:
    broad = np.count_nonzero(view.passages) >= _HNSW_FROM_SHARE * len(view.passages)
    return "hnsw" if view.indexes.vectors.graph and broad else "exact"


def by_vector(view: View, vector: Floats, k: int, method: VectorMethod | None = None) -> Scored:
    """`vector` has length one."""
    if not _has_vectors(view, len(vector)):
        return NOTHING
    index = view.indexes.vectors
    search = index.approximate if (method or choose_vector_method(view)) == "hnsw" else index.exact
    return search(vector, k, _allowed(view))


def fuse(
    view: View, terms: Sequence[str], vector: Floats | None, k: int, phrases: Sequence[Sequence[str]] = ()
) -> Scored:
    """Meaning plus words, over the candidates that either index brings.

    Words count by the share of the query that they match, so one chance word counts for little.
    """
    depth = max(2 * k, _LEAST_CANDIDATES)
    matched = by_text(view, terms, depth, phrases)
    centred = _centred(view, vector) if vector is not None and _has_vectors(view, len(vector)) else None
    near = NOTHING if centred is None or phrases else by_vector(view, centred.direction, depth)
    rows, at = np.unique(np.concatenate((matched.rows, near.rows)), return_inverse=True)
    scores = np.zeros(len(rows), np.float32)
    if len(matched.rows):
        # A passage beyond the list's end scores at most what its last one does.
        floor = matched.scores[-1] if len(matched.rows) == depth and centred else 0
        whole = view.indexes.text.whole_score([*terms, *(term for phrase in phrases for term in phrase)])
        scores[at[: len(matched.rows)]] = _TEXT_WEIGHT * (matched.scores - floor) / whole
    if centred and len(rows):
        cosines = (np.vecdot(view.indexes.vectors.of(rows), centred.direction) - centred.usual) / centred.spread
        scores += np.where(view.catalog.embedded[rows], cosines, 0)
    return best(rows, scores, k)


class _Centred(NamedTuple):
    """A query's `direction` from the scope's mean. An ordinary passage lies at `usual` along it."""

    direction: Floats
    usual: float
    spread: float  # how far passages lie from the mean


def _centred(view: View, vector: Floats) -> _Centred:
    sample = sample_of(view)
    if len(sample.rows) < _FEWEST_CENTRED:
        return _Centred(vector, 0, 1)
    direction = unit(vector - sample.mean)
    spread = math.sqrt(max(1 - float(np.vecdot(sample.mean, sample.mean)), _LEAST_VARIANCE))
    return _Centred(direction, float(np.vecdot(direction, sample.mean)), spread)
