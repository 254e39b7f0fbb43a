"""A B-tree from each instant to the messages that carry it. It serves narrow ranges: for wide ones, numpy is faster."""

from itertools import chain

import numpy as np

from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.model.times import UNKNOWN_TIME


class TemporalIndex:
    def __init__(self, catalog: Catalog) -> None:
        from BTrees.LOBTree import LOBTree  # slow to import, and only narrow time filters need it

        self._catalog = catalog
        self._tree = LOBTree()
        self._size = 0

    def catch_up(self) -> None:
        times = self._catalog.messages.time
        for row, time in enumerate(times[self._size :].tolist(), self._size):
            self._tree.setdefault(time, []).append(row)
        self._size = len(times)

    def between(self, low: int, high: int) -> Ints:
        """Rows of the messages whose time is known and lies in the closed range."""
        instants = self._tree.values(max(low, UNKNOWN_TIME + 1), min(high, -UNKNOWN_TIME))
        return np.fromiter(chain.from_iterable(instants), np.int64)
