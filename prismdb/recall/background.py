"""What an ordinary cosine is in a scope, by a sample of its vectors.

Unrelated texts have a cosine of about 0 by one embedder and 0.7 by another, and a history on one subject is near to
itself by any. So vectors are compared after the sample's mean is taken off, and in units of the sample's spread.
"""

from functools import cached_property

import numpy as np

from prismdb.model.columns import Floats, Ints, grown
from prismdb.model.vectors import unit
from prismdb.planner.sample import Sample, sample_of
from prismdb.planner.view import View
from prismdb.recall.arrays import cosines

_FEWEST = 8  # a smaller sample says little
_USUAL_SPREAD = 0.1  # of centred cosines; a small sample is drawn towards it
_NEAREST = 3
_SAME = 0.999


class Background:
    def __init__(self, sample: Sample) -> None:
        self._rows, self._vectors, self._mean = sample
        self._centred = self.centred(self._vectors)
        self._known_crowding: Floats = np.empty(0, np.float32)  # by passage; 0 if it was not worked out

    @staticmethod
    def of(view: View) -> "Background":
        """It outlives a write that leaves the sample as it was."""
        sample, cache = sample_of(view), view.indexes.cache
        if Background not in cache or not np.array_equal(cache[Background]._rows, sample.rows):
            cache[Background] = Background(sample)
        background: Background = cache[Background]
        return background

    def __len__(self) -> int:
        return len(self._rows)

    def centred(self, vectors: Floats) -> Floats:
        return unit(vectors - self._mean)

    def standard_cosines(self, asked: Floats, passages: Floats) -> Floats:
        """A row for each of the centred `asked`: by how many deviations a passage is nearer than the sample is."""
        usual = cosines(asked, self._centred)
        mean = usual.mean(axis=1, keepdims=True)
        squares = ((usual - mean) ** 2).sum(axis=1, keepdims=True) + _FEWEST * _USUAL_SPREAD**2
        standard: Floats = (cosines(asked, passages) - mean) / np.sqrt(squares / (len(self) + _FEWEST))
        return standard

    def density(self, rows: Ints, passages: Floats) -> Floats:
        """How crowded it is round each centred vector, in deviations. Boilerplate is near to every question."""
        if len(self) < 2 * _FEWEST:
            return np.zeros(len(passages), np.float32)
        mean, spread = self._usual_crowding
        known = self._known_crowding = grown(self._known_crowding, int(rows.max()) + 1)
        new = known[rows] == 0
        known[rows[new]] = self._crowding(passages[new])
        density: Floats = (known[rows] - mean) / spread
        return density

    def _crowding(self, passages: Floats) -> Floats:
        near = cosines(passages, self._centred)
        near[near > _SAME] = 0
        crowding: Floats = np.partition(near, -_NEAREST)[:, -_NEAREST:].mean(axis=1)
        return crowding

    @cached_property
    def _usual_crowding(self) -> tuple[float, float]:
        crowding = self._crowding(self._centred)
        return float(crowding.mean()), max(float(crowding.std()), _USUAL_SPREAD / 2)

    def plain_cosines(self, asked: Floats, passages: Floats) -> Floats:
        """Of vectors that are not centred, rescaled so that the sample's farthest texts have 0."""
        floor = np.zeros((len(asked), 1), np.float32)
        if len(self) >= _NEAREST:
            floor = np.sort(cosines(asked, self._vectors))[:, [len(self) // 10]].clip(0, 0.9)
        rescaled: Floats = (cosines(asked, passages) - floor) / (1 - floor)
        return rescaled
