"""Ranking by text, by vector and by both, always among the passages that a view may see."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from prismdb.indexes.base import NOTHING, Scored, best
from prismdb.model.columns import Floats, Mask
from prismdb.model.errors import EmbedderError
from prismdb.planner.background import FEWEST_CENTRED, Background
from prismdb.planner.view import View

__all__ = ["Scored", "by_text", "by_vector", "choose_vector_method", "fuse"]

VectorMethod = Literal["exact", "hnsw"]

_HNSW_FROM_SHARE = 0.1  # when a filter passes less, scanning what it passes is faster
_LEAST_CANDIDATES = 20
_TEXT_WEIGHT = 0.85
_CHANCE_SHARE = 0.1  # of a whole match; so much may be shared by chance, and is not counted
_DENSITY_WEIGHT = 0.04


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
    return "hnsw" if view.indexes.vectors.hnsw and broad else "exact"


def by_vector(view: View, vector: Floats, k: int, method: VectorMethod | None = None) -> Scored:
    """`vector` has length one."""
    if not _has_vectors(view, len(vector)):
        return NOTHING
    return view.indexes.vectors.nearest(vector, k, _allowed(view), (method or choose_vector_method(view)) == "exact")


def fuse(
    view: View, terms: Sequence[str], vector: Floats | None, k: int, phrases: Sequence[Sequence[str]] = ()
) -> Scored:
    """Meaning plus the share of the query's words that match, over the candidates that either index brings."""
    depth = max(2 * k, _LEAST_CANDIDATES)
    matched = by_text(view, terms, depth, phrases)
    whole = view.indexes.text.whole_score([*terms, *(term for phrase in phrases for term in phrase)])
    if vector is None or not _has_vectors(view, len(vector)):
        return best(matched.rows, _TEXT_WEIGHT * matched.scores / whole, k)
    background = Background.of(view)
    is_centred = len(background) >= FEWEST_CENTRED
    direction = background.centred(vector) if is_centred else vector
    near = NOTHING if phrases else by_vector(view, direction, depth)
    rows, at = np.unique(np.concatenate((matched.rows, near.rows)), return_inverse=True)
    if not len(rows):
        return NOTHING
    vectors = view.indexes.vectors.of(rows)
    meaning = background.reach(direction, vectors) if is_centred else np.vecdot(vectors, direction)
    scores = np.where(view.catalog.embedded[rows], meaning - _DENSITY_WEIGHT * background.density(rows, vectors), 0)
    scores[at[: len(matched.rows)]] += _TEXT_WEIGHT * (matched.scores / whole - _CHANCE_SHARE).clip(0)
    return best(rows, scores, k)
