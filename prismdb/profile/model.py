"""The fitted model that tells what kind of statement a sentence is, by its wording and by its span's meaning."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from prismdb.model.columns import Floats
from prismdb.model.vectors import unit
from prismdb.profile.wording import LOSS, REPORTS, Wording

KINDS = ("passing", "fact", "constraint", "preference", "instruction", "revoked")
PASSING, FACT, CONSTRAINT, PREFERENCE, INSTRUCTION, REVOKED = range(len(KINDS))
CHANGE = len(KINDS)  # one more column of the wording's scores: the log odds that it tells of a change

_FILE = Path(__file__).with_name("model.json")
_RIDGE = 1.0
_REPORT_DOUBT = 5


class Network:
    """Layers of weights, each with a last row of biases, and a rectifier between each two."""

    def __init__(self, layers: Sequence[Any]) -> None:
        self._layers = [np.array(layer, np.float32) for layer in layers]

    def __call__(self, values: Floats) -> Floats:
        for number, layer in enumerate(self._layers):
            values = (values.clip(0) if number else values) @ layer[:-1] + layer[-1]
        return values


class Meaning(NamedTuple):
    """For one embedder: what a vector adds to each kind's score, and the vector of an ordinary message."""

    scores: Network
    centre: Floats

    def centred(self, vectors: Floats) -> Floats:
        return unit(vectors - self.centre)


class Model:
    def __init__(self, data: Mapping[str, Any]) -> None:
        """`data` is the content of a file that `python -m bench fit-profile` wrote."""
        self.common = frozenset(data["common"])
        self.revises = Network(data["revises"])
        self._rows = {cue: row for row, cue in enumerate(data["cues"])}
        self._weights = np.array(list(data["cues"].values()), np.float32) / data["scale"]
        self._bias = np.array(data["bias"], np.float32)
        self._embedder = data["embedder"]
        self._meaning = Meaning(Network(data["meaning"]), np.array(data["centre"], np.float32))
        self._examples: Mapping[str, list[float]] = data["examples"]

    def scores(self, wording: Wording) -> Floats:
        """One for each kind, whose softmax is its chance, and then `CHANGE`."""
        cues = wording.cues(self.common)
        rows = sorted(self._rows[cue] for cue in cues if cue in self._rows)
        scores: Floats = self._weights[rows].sum(axis=0) * cue_weight(len(cues)) + self._bias
        if LOSS in wording.marks:  # too rare to be learnt
            scores[CHANGE] = max(scores[CHANGE], 1)
        if REPORTS in wording.marks:  # the cases hold too few, and their meaning looks like a fact's
            scores[PASSING] += _REPORT_DOUBT
        return scores

    def meaning(self, embedder: str, embed: Callable[[list[str]], Floats]) -> Meaning:
        """Another embedder than the one that it was fitted with learns from examples what that one makes of them."""
        if embedder == self._embedder:
            return self._meaning
        vectors, wanted = embed(list(self._examples)), np.array(list(self._examples.values()), np.float32)
        centre = vectors.mean(axis=0)
        spread = max(float(np.linalg.norm(vectors - centre, axis=1).mean()), 1e-3)
        inputs = (vectors - centre) / spread
        weights = inputs.T @ np.linalg.solve(inputs @ inputs.T + _RIDGE * np.eye(len(inputs)), wanted) / spread
        return Meaning(Network([np.vstack((weights, -centre @ weights))]), centre)


def cue_weight(count: int) -> float:
    """So that a long sentence does not score more for its length alone."""
    return float((count + 8) ** -0.5)


def chances(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-np.inf))
    shares: Floats = powers / powers.sum(axis=1, keepdims=True)
    return shares


@cache
def default_model() -> Model:
    return Model(json.loads(_FILE.read_bytes()))
