"""An hnswlib graph over the first vectors of a scope, and its snapshot, which leaves the vectors out."""

import os
from typing import Self

import hnswlib
import numpy as np

from prismdb.indexes.base import Snapshot
from prismdb.model.columns import Floats, Ints
from prismdb.model.vectors import Codes, unit

_LINKS = 16
_BUILD_BREADTH = 100
_SEARCH_BREADTH = 64
_BOTTOM_WORDS = 1 + 2 * _LINKS  # a count, then the neighbours
_UPPER_WORDS = 1 + _LINKS
_CHUNK = 4_096


class Hnsw:
    """A vector's label is its slot: its index in the order in which the scope's vectors were stored."""

    def __init__(self, dimension: int) -> None:
        self._index = hnswlib.Index("ip", dimension)
        self._index.init_index(1, M=_LINKS, ef_construction=_BUILD_BREADTH)
        self._index.set_ef(_SEARCH_BREADTH)

    def __len__(self) -> int:
        return int(self._index.element_count)

    def extend(self, codes: Codes, size: int) -> None:
        """Link vectors until `size` of `codes` are in. No search may run meanwhile."""
        if self._index.max_elements < len(codes):
            self._index.resize_index(len(codes))
        for start in range(len(self), size, _CHUNK):
            stop = min(start + _CHUNK, size)
            self._index.add_items(unit(codes[start:stop]), np.arange(start, stop), num_threads=os.cpu_count() or 1)

    def nearest(self, vector: Floats, k: int) -> tuple[Ints, Floats] | None:
        """Slots and cosines, or None if the graph does not reach `k` vectors, as when most are duplicates."""
        try:
            slots, distances = self._index.knn_query(vector, k, num_threads=1)
        except RuntimeError:
            return None
        return slots[0].astype(np.int64), 1 - distances[0]

    def snapshot(self) -> Snapshot:
        state, size = self._index.__getstate__()[0], len(self)
        nodes = state["data_level0"].view("<u4").reshape(size, -1)
        return {
            "bottom": nodes[:, :_BOTTOM_WORDS].tobytes(),
            "slots": nodes[:, -2].tobytes(),
            "levels": state["element_levels"][:size].astype("u1").tobytes(),
            "upper": state["link_lists"].tobytes(),
            "entry": int(state["enterpoint_node"]),
        }

    @classmethod
    def restored(cls, snapshot: Snapshot, codes: Codes) -> Self:
        slots = np.frombuffer(snapshot["slots"], "<u4")
        size, dimension, entry = len(slots), codes.shape[1], snapshot["entry"]
        levels = np.frombuffer(snapshot["levels"], "u1").astype(np.int32).reshape(size)
        bottom = np.frombuffer(snapshot["bottom"], "<u4").reshape(size, _BOTTOM_WORDS)
        upper = np.frombuffer(snapshot["upper"], "<u4").reshape(levels.sum(), _UPPER_WORDS)
        # hnswlib checks none of this, and a link to nowhere would crash the process.
        upper_levels = np.arange(len(upper)) - np.repeat(levels.cumsum() - levels, levels) + 1
        if not (
            0 <= entry < size <= len(codes)
            and levels[entry] == levels.max()
            and np.array_equal(np.sort(slots), np.arange(size))
            and bottom[:, 0].max() < _BOTTOM_WORDS
            and bottom[:, 1:].max() < size
            and upper[:, 0].max(initial=0) < _UPPER_WORDS
            and upper[:, 1:].max(initial=0) < size
            and ((levels[upper[:, 1:]] >= upper_levels[:, None]) | (np.arange(_LINKS) >= upper[:, :1])).all()
        ):
            raise ValueError("the graph's links are out of bounds")

        nodes = np.empty((size, _BOTTOM_WORDS + dimension + 2), "<u4")
        nodes[:, :_BOTTOM_WORDS], nodes[:, -2], nodes[:, -1] = bottom, slots, 0
        for start in range(0, size, _CHUNK):
            chunk = slice(start, start + _CHUNK)
            nodes[chunk, _BOTTOM_WORDS:-2] = unit(codes[slots[chunk]]).view("<u4")
        graph = cls(dimension)
        state = graph._index.__getstate__()[0] | {
            "max_elements": size,
            "cur_element_count": size,
            "max_level": int(levels[entry]),
            "enterpoint_node": entry,
            "ep_added": True,
            "label_lookup_external": slots.astype(np.uint64),
            "label_lookup_internal": np.arange(size, dtype=np.uint32),
            "element_levels": levels,
            "data_level0": nodes.reshape(-1).view(np.int8),
            "link_lists": upper.reshape(-1).view(np.int8),
        }
        graph._index = hnswlib.Index(state)
        return graph
