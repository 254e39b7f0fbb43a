"""A sample of a scope's vectors. What all its texts have in common says nothing of any one, and is taken off."""

from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Floats, Ints
from prismdb.planner.view import View

_SIZE = 256


class Sample(NamedTuple):
    rows: Ints
    vectors: Floats
    mean: Floats


def sample_of(view: View) -> Sample:
    """Of all that is visible, whatever the filters. It is empty if none of that has a vector."""

    def take() -> Sample:
        rows = _sampled_rows(view)
        vectors = view.indexes.vectors.of(rows)
        return Sample(rows, vectors, vectors.sum(axis=0) / max(len(rows), 1))

    return view.memo(Sample, take)


def _sampled_rows(view: View) -> Ints:
    """The distinct texts with the lowest hashes: a fair sample, which a new message seldom changes."""
    catalog = view.catalog
    keys, highest = catalog.passages.text_key, np.iinfo(np.int64).max
    share = 2 * _SIZE / max(len(keys), 1)
    while True:
        rows = np.flatnonzero(keys <= min(int(share * highest), highest))
        rows = rows[catalog.embedded[rows] & view.messages[catalog.passages.message[rows]]]
        rows = rows[np.unique(keys[rows], return_index=True)[1]]
        if len(rows) >= _SIZE or share >= 1:
            return rows[:_SIZE]
        share *= 4
