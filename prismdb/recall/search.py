"""What a question's words and vectors amount to in one scope."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prismdb.model.columns import Floats
from prismdb.planner.ranking import similarities
from prismdb.planner.view import View
from prismdb.recall.question import Question
from prismdb.text.kin import kin
from prismdb.text.terms import STOP_TERMS, keywords, terms

_SAMPLE, _FEWEST_SAMPLED = 40, 8
_SUSPECT_COSINE = 0.15  # if all of the sample is this near, it may be the subject and not the embedder
_NAME_SHARE = 0.1  # of a word's weight, for a speaker's name: it tells who spoke, and is seldom what they said


@dataclass(frozen=True)
class Search:
    """A question put to one view. `vectors` has a row for each variant, or is None if meaning cannot be compared."""

    view: View
    question: Question
    vectors: Floats | None

    @cached_property
    def speakers(self) -> dict[int, str]:
        """The people that the question names: the codes of their names, and the term for each."""
        names = self.view.catalog.messages.name.values
        firsts = self.view.indexes.memo(("names",), lambda: [terms(name or "")[:1] for name in names])
        asked = set(self.question.terms) - STOP_TERMS
        return {code: first[0] for code, first in enumerate(firsts) if asked.intersection(first)}

    @cached_property
    def shares(self) -> Floats:
        names = set(self.speakers.values())
        return np.array([_NAME_SHARE if term in names else 1 for term in self.question.terms], np.float32)

    @cached_property
    def frequencies(self) -> Floats:
        """By term of the question: how many passages hold its commonest form."""
        frequency = self.view.indexes.text.frequency
        return np.array([max(map(frequency, kin(term))) for term in self.question.terms], np.float32)

    @cached_property
    def weights(self) -> Floats:
        """By term of the question: more for the rarer."""
        weights: Floats = np.log1p((len(self.view.passages) + 1) / (self.frequencies + 0.5)) * self.shares
        return weights

    @property
    def unseen(self) -> float:
        """The share of the question's terms, by weight, that no passage holds."""
        return float(self.weights[self.frequencies == 0].sum() / max(self.weights.sum(), 1e-6))

    @cached_property
    def unrelated(self) -> Floats:
        """By variant: the cosine of a text on another subject. That is about 0 for some embedders, 0.7 for others."""
        assert self.vectors is not None
        catalog, size = self.view.catalog, len(self.view.passages)
        rows = np.arange(0, size, -(-size // _SAMPLE))
        rows = rows[catalog.embedded[rows] & self.view.messages[catalog.passages.message[rows]]]
        cosines = np.sort(similarities(self.view, self.vectors, rows))
        if len(rows) >= _FEWEST_SAMPLED:
            low = cosines[:, [len(rows) // 10]].clip(0, 0.9)
            if low.max() < _SUSPECT_COSINE or not _on_one_subject([catalog.text(row) for row in rows.tolist()]):
                return low
        return np.zeros((len(self.vectors), 1), np.float32)

    def variant(self, text: str) -> int:
        return self.question.variants.index(text)


def _on_one_subject(texts: list[str]) -> bool:
    spread = Counter(term for text in texts for term in keywords(text))
    return 2 * max(spread.values(), default=0) > len(texts)
