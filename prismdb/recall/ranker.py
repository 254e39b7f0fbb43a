"""The fitted model that gives each candidate its odds of being evidence."""

import json
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from prismdb.model.columns import Floats, Ints
from prismdb.model.errors import InputError
from prismdb.recall.trees import Trees

_DEFAULT = Path(__file__).with_name("ranker.json")
_NAMED_FEATURES = 6  # in an explanation
OTHERS = "others"


@dataclass(frozen=True, slots=True)
class Candidates:
    """The passages that a pack is chosen from. Each feature has a value for each of the texts."""

    texts: Sequence[str]
    features: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.texts)


class Ranker:
    """Decision trees whose leaves add up to log odds. A subclass may override `log_odds` and `is_strong`."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        """`data` is the content of a file that `python -m bench fit` wrote."""
        try:
            self._features = [str(name) for name in data["features"]]
            self._trees = Trees(data["trees"], len(self._features))
            self._confidence = {
                case: {str(name): float(weight) for name, weight in data["confidence"][case].items()}
                for case in ("by_meaning", "by_words")
            }
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"this is not a ranker ({error!r:.200}); `python -m bench fit` makes one") from None

    @classmethod
    def load(cls, path: str | os.PathLike[str] = _DEFAULT) -> Self:
        """The ranker in a file, by default the one that comes with prismdb."""
        try:
            return cls(json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, TypeError, RecursionError) as error:
            raise InputError(f"cannot read a ranker from {path}: {error}") from None

    def log_odds(self, candidates: Candidates) -> Floats:
        """By candidate: the natural logarithm of its odds of being evidence."""
        return self._trees.sums(self._table(candidates))

    def is_strong(self, candidates: Candidates, log_odds: Floats) -> bool:
        """Whether the subject came up: a weighted sum of some features' highest values, and of all the odds."""
        weights = self._confidence["by_meaning" if self.trusts_meaning(candidates, log_odds) else "by_words"]
        values: dict[str, Any] = {
            **candidates.features,
            "bias": np.ones(1),
            "log_odds": np.logaddexp.reduce(log_odds, keepdims=True),
        }
        _check_known(weights, values)
        return sum(weight * float(values[name].max()) for name, weight in weights.items()) >= 0

    @staticmethod
    def trusts_meaning(candidates: Candidates, log_odds: Floats) -> bool:
        """An English embedder finds any two texts in another language alike, so there only words give confidence."""
        best = log_odds.argmax()
        return bool(candidates.features["has_vector"][best] and candidates.features["in_english"][best])

    def explain(self, candidates: Candidates, numbers: Ints, log_odds: Floats) -> list[dict[str, float]]:
        """For some candidates: what their weightiest features added to their log odds, and what all others did."""
        added = self._trees.contributions(self._table(candidates)[:, numbers])
        weightiest = np.argsort(-np.abs(added), axis=1, kind="stable")[:, :_NAMED_FEATURES]
        named = np.take_along_axis(added, weightiest, axis=1).round(2)
        rests = (log_odds[numbers] - named.sum(axis=1)).round(2)
        return [
            {self._features[feature]: value for feature, value in zip(features, values, strict=True)} | {OTHERS: rest}
            for features, values, rest in zip(weightiest.tolist(), named.tolist(), rests.tolist(), strict=True)
        ]

    def _table(self, candidates: Candidates) -> Floats:
        _check_known(self._features, candidates.features)
        return np.array([candidates.features[name] for name in self._features], np.float32).reshape(
            len(self._features), len(candidates)
        )


def _check_known(needed: Iterable[str], known: Container[str]) -> None:
    if unknown := [name for name in needed if name not in known]:
        raise InputError(f"the ranker needs the feature {unknown[0]!r:.80}, which this version lacks; fit it again")


@cache
def default_ranker() -> Ranker:
    return Ranker.load()
