"""How likely one sentence is to replace or withdraw another: the features of each pair, for the model to weigh."""

from collections.abc import Collection, Container, Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Floats
from prismdb.profile.model import CONSTRAINT, INSTRUCTION, PASSING, REVOKED
from prismdb.text.english.statements import ONE_VALUE, REVISION
from prismdb.text.languages.guessing import has_other_script, latin_language
from prismdb.text.terms import STOP_TERMS, terms


class Compared(NamedTuple):
    """Sentences. `vectors` are their spans', centred, and zero where there is none."""

    texts: Sequence[str]
    chances: Floats
    change: Floats
    vectors: Floats


def pair_features(earlier: Compared, later: Compared, common: Container[str]) -> Floats:
    """By earlier sentence, later sentence and feature."""
    old, new = _words(earlier.texts, common), _words(later.texts, common)
    rare, usual, pairs, matters = (_shared(mine, theirs) for mine, theirs in zip(old, new, strict=True))
    sizes = [np.array([len(a) + len(b) for a, b in zip(each[0], each[1], strict=True)]) for each in (old, new)]
    old_vectors, new_vectors = _trusted(earlier), _trusted(later)
    features = (
        old_vectors @ new_vectors.T,
        np.outer(old_vectors.any(axis=1), new_vectors.any(axis=1)),
        *(np.log1p(count) for count in (rare, usual, pairs)),
        (rare + usual) / np.sqrt(np.outer(*sizes) + 1),
        matters > 0,
        earlier.chances[:, 1:] @ later.chances[:, 1:].T,
        *(earlier.chances[:, [kind]] for kind in (CONSTRAINT, INSTRUCTION)),
        *(later.chances[:, kind] for kind in (PASSING, INSTRUCTION, REVOKED)),
        np.tanh(later.change / 4),
        np.array([bool(REVISION.search(text)) for text in later.texts]),
    )
    return np.stack(np.broadcast_arrays(*features), axis=-1).astype(np.float32)


def _trusted(sentences: Compared) -> Floats:
    """An English embedder finds any two texts in another language alike."""
    is_english = [not has_other_script(text) and not latin_language(text) for text in sentences.texts]
    return sentences.vectors * np.array(is_english, np.float32)[:, None]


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
