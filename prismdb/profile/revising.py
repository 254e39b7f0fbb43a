"""How likely one sentence is to replace or withdraw another: the features of each pair, for the model to weigh."""

from collections.abc import Collection, Container, Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Floats, Mask
from prismdb.profile.model import CONSTRAINT, INSTRUCTION, PASSING, REVOKED
from prismdb.text.english.statements import ONE_VALUE, REVISION
from prismdb.text.languages.guessing import is_english
from prismdb.text.languages.statements import MARKS
from prismdb.text.terms import STOP_TERMS, terms

_TELLING_MARKS = (
    "<home>",
    "<call me>",
    "<intolerance>",
)  # a person has one of the first two, and may have many allergies


class Compared(NamedTuple):
    """Sentences. `vectors` are their spans', centred, and zero where there is none."""

    texts: Sequence[str]
    chances: Floats
    change: Floats
    vectors: Floats


class Pairs(NamedTuple):
    """By earlier sentence and later sentence. `rare_words` is how many of those they share.

    `same_matter` is 1 if both give a value for one matter, -1 if only for two different ones, and else 0.
    """

    features: Floats
    rare_words: Floats
    same_matter: Floats


def pairs_of(earlier: Compared, later: Compared, common: Container[str]) -> Pairs:
    old, new = _words(earlier.texts, common), _words(later.texts, common)
    rare, usual, phrases, matters = (_shared(mine, theirs) for mine, theirs in zip(old, new, strict=True))
    sizes = [np.array([len(a) + len(b) for a, b in zip(each[0], each[1], strict=True)]) for each in (old, new)]
    old_vectors, new_vectors = _trusted(earlier), _trusted(later)
    cosines, overlap = old_vectors @ new_vectors.T, (rare + usual) / np.sqrt(np.outer(*sizes) + 1)
    alike = earlier.chances[:, 1:REVOKED] @ _as_stated(later.chances).T
    others = np.array(earlier.texts, object)[:, None] != np.array(later.texts, object)
    features = (
        cosines,
        np.outer(old_vectors.any(axis=1), new_vectors.any(axis=1)),
        overlap,
        *(np.log1p(count) for count in (rare, usual, phrases)),
        *(_shortfall(values * np.sqrt(alike), others) for values in (cosines, overlap)),
        matters > 0,
        *(np.outer(_marked(earlier, name), _marked(later, name)) for name in _TELLING_MARKS),
        alike,
        *(earlier.chances[:, [kind]] for kind in (CONSTRAINT, INSTRUCTION)),
        *(later.chances[:, kind] for kind in (PASSING, INSTRUCTION, REVOKED)),
        np.tanh(later.change / 4),
        says_change(later),
    )
    both_give_values = np.outer(list(map(bool, old[-1])), list(map(bool, new[-1])))
    same_matter = (2 * (matters > 0) - both_give_values).astype(np.float32)
    return Pairs(np.stack(np.broadcast_arrays(*features), axis=-1).astype(np.float32), rare, same_matter)


def says_change(sentences: Compared) -> Mask:
    return np.logical_or([bool(REVISION.search(text)) for text in sentences.texts], _marked(sentences, "<no longer>"))


def _marked(sentences: Compared, mark: str) -> list[bool]:
    return [bool(MARKS[mark].search(text.lower())) for text in sentences.texts]


def _as_stated(chances: Floats) -> Floats:
    """The chances of the kinds of statement, where a withdrawal is of an instruction."""
    stated = chances[:, 1:REVOKED].copy()
    stated[:, INSTRUCTION - 1] += chances[:, REVOKED]
    return stated


def _shortfall(values: Floats, among: Mask) -> Floats:
    """How far each falls short of the best for its later sentence."""
    shortfall: Floats = (np.where(among, values, 0).max(axis=0, initial=0) - values).clip(0)
    return shortfall


def _trusted(sentences: Compared) -> Floats:
    """An English embedder finds any two texts in another language alike."""
    return sentences.vectors * np.array(list(map(is_english, sentences.texts)), np.float32)[:, None]


def _words(texts: Sequence[str], common: Container[str]) -> list[list[Collection[Hashable]]]:
    """For each text: its rare words, its common ones, its pairs of words, and the matters that it gives a value of."""
    said = [terms(text) for text in texts]
    return [
        [{word for word in words if word not in common} for words in said],
        [{word for word in words if word in common} - STOP_TERMS for words in said],
        [set(pairwise(words)) for words in said],
        [
            {
                (name, *map(str.lower, match.groups("")))
                for name, rule in ONE_VALUE.items()
                if (match := rule.search(text))
            }
            for text in texts
        ],
    ]


def _shared(some: Sequence[Collection[Hashable]], others: Sequence[Collection[Hashable]]) -> Floats:
    holders: dict[Hashable, list[int]] = {}
    for number, held in enumerate(others):
        for each in held:
            holders.setdefault(each, []).append(number)
    counts = np.zeros((len(some), len(others)), np.float32)
    for row, held in zip(counts, some, strict=True):
        row += np.bincount([number for each in held for number in holders.get(each, ())], minlength=len(others))
    return counts
