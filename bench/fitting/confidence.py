"""The line between a strong pack and a weak one: a logistic regression on whether a question's subject came up."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import prismdb
from bench.data import EVERYDAY, LOGS
from bench.fitting.examples import Example

Ranked = tuple[Example, NDArray[np.float32]]

_BY_WORDS = ("turn_overlap", "unseen_terms", "question_terms", "memory_size", "tool_share")
_CLUES = {"by_meaning": ("plain_cosine", "cosine_lead", *_BY_WORDS), "by_words": _BY_WORDS}
_DOUBTED_ANSWERABLE = 0.25  # of the everyday and the log questions, many of which are hard on purpose
_DOUBTED_ABSENT = 0.9  # by words alone. Many answerable questions share no word, so they cannot set that line


def fit_confidence(ranked: Sequence[Ranked]) -> dict[str, dict[str, float]]:
    """`ranked` has log odds from trees that did not see the question."""
    with_absent = {example.data_set for example, _ in ranked if example.is_absent}
    usable = [(example, odds) for example, odds in ranked if example.data_set in with_absent]
    by_case: dict[str, list[Ranked]] = {case: [] for case in _CLUES}
    for example, odds in usable:
        by_case["by_meaning" if prismdb.Ranker.trusts_meaning(example.candidates, odds) else "by_words"].append(
            (example, odds)
        )
    return {case: _weights(each, _CLUES[case]) for case, each in by_case.items()}


def _weights(ranked: Sequence[Ranked], clues: Sequence[str]) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    table = np.array(
        [
            [np.logaddexp.reduce(odds), *(example.candidates.features[name].max() for name in clues)]
            for example, odds in ranked
        ]
    )
    answerable = np.array([not example.is_absent for example, _ in ranked])
    # Every data set counts alike, and so do its answerable and its absent questions: their shares are arbitrary.
    kinds = [(example.data_set, example.is_absent) for example, _ in ranked]
    sizes = Counter(kinds)
    model = LogisticRegression(C=10, max_iter=5000).fit(table, answerable, [100 / sizes[kind] for kind in kinds])
    [weights] = model.coef_
    if "plain_cosine" in clues:
        main = np.array([example.data_set in (EVERYDAY, LOGS) for example, _ in ranked])
        line = np.quantile((table @ weights)[answerable & (main | ~main.any())], _DOUBTED_ANSWERABLE)
    else:
        line = np.quantile((table @ weights)[~answerable], _DOUBTED_ABSENT)
    return {
        name: round(float(weight), 4)
        for name, weight in zip(("bias", "log_odds", *clues), (-line, *weights), strict=True)
    }
