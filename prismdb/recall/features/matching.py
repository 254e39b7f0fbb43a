"""How well a candidate's own text matches the question."""

from itertools import pairwise

import numpy as np

from prismdb.model.columns import Floats
from prismdb.model.vectors import unit
from prismdb.recall.arrays import MISSING, Features, falling, ranks, scaled, weighed
from prismdb.recall.matches import Matches, Voice

_LEADERS = 10
_RUNNER_UP = 5  # the rank whose cosine a lead is measured from
_PAIRED_TERMS = 10
_COMMONEST = 5_000  # passages; a term in more than that is no rarer than no term
_OVERLAP_FOR_PART = 3  # what all of a part's terms are worth, in deviations of its cosine


def relevance(found: Matches) -> Features:
    return {
        "relevance": found.relevance,
        "rank": ranks(found.relevance),
        "rank_in_voice": found.ranks_in_voice,
    }


def meaning(found: Matches) -> Features:
    search, question = found.search, found.search.question
    plain, like_best = np.zeros((2, len(found)), np.float32)
    if search.background and search.plain_vectors is not None:
        plain = search.background.plain_cosines(search.plain_vectors, found.plain_vectors).max(axis=0)
        # The best matches know the subject by other words than the question does.
        leaders = found.own_leaders[:_LEADERS]
        like_best = np.vecdot(found.vectors, unit(weighed(falling(len(leaders)), found.vectors[leaders])))
    by_vector: Features = {
        "question_cosine": found.cosines_with(question.text),
        "subject_cosine": found.cosines_with(question.subject),
        "plain_cosine": plain,
        "cosine_rank": ranks(plain, found.voices),
        "cosine_lead": plain - (np.sort(plain)[-_RUNNER_UP:][0] if len(found) > 1 else 0),
        "density": found.density,
        "like_best": like_best,
        "like_best_rank": ranks(like_best, found.voices),
    }
    known = {name: np.where(found.embedded, values, MISSING) for name, values in by_vector.items()}
    return {"has_vector": found.embedded, **known}


def words(found: Matches) -> Features:
    search, held = found.search, found.held
    rare = _rare_terms(found)
    pairs = pairwise(search.terms[:_PAIRED_TERMS])
    rarest = np.where(held, search.frequencies[:, None], _COMMONEST).min(axis=0, initial=_COMMONEST)
    return {
        "term_overlap": found.overlap,
        "rare_terms": scaled(rare),
        "rare_terms_rank": ranks(rare + found.relevance / 1000, found.voices),  # relevance breaks the ties
        "rarest_term": -np.log1p(rarest),
        "phrases": np.sum([found.term_lists.holding([" ".join(pair)]) for pair in pairs], axis=0),
        "title_overlap": weighed(search.weights, found.titled),
    }


def parts(found: Matches) -> Features:
    """The best match with any one part of a question that has several, so that no part crowds out the others."""
    search, best = found.search, np.zeros((3, len(found)), np.float32)
    for part in search.question.parts:
        asked = set(search.keywords(part))
        weights = search.weights * np.array([term in asked for term in search.terms], bool)
        cosine, overlap = found.cosines_with(part).clip(0), weighed(weights, found.held) / max(weights.sum(), 1e-6)
        rank = ranks(cosine + _OVERLAP_FOR_PART * overlap, found.voices)
        best = np.maximum(best, [scaled(cosine), overlap, 1 / rank])
    return dict(zip(("part_cosine", "part_overlap", "best_for_part"), best, strict=True))


def _rare_terms(found: Matches) -> Floats:
    """The question's terms, by how few of the other candidates hold them. Replies only echo them."""
    holders = found.held[:, ~found.by(Voice.ASSISTANT)].sum(axis=1)
    rarity = np.log1p((len(found) + 1) / (holders + 0.5), dtype=np.float32)
    return weighed(rarity * found.search.shares, found.held)
