"""Adjacency between capsules: stored edges, and those that parts imply."""

from collections.abc import Callable

import numpy as np

from prismdb.indexes.base import Snapshot, restored_order
from prismdb.model.capsule import EXCHANGE
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, grown

_MOST_UNSORTED = 2_048


class Lookup:
    """The rows of a growing column that hold a key: a binary search, and a scan of the newest rows."""

    def __init__(self, column: Callable[[], Ints]) -> None:
        self.column = column
        self.adopt(np.empty(0, np.int64))

    def adopt(self, order: Ints) -> None:
        self._order, self._keys = order, self.column()[order]

    def order(self) -> Ints:
        if len(self.column()) - len(self._order) > _MOST_UNSORTED:
            self.adopt(np.argsort(self.column(), kind="stable"))
        return self._order

    def __call__(self, key: int) -> list[int]:
        order = self.order()
        rows: list[int] = order[self._keys.searchsorted(key) : self._keys.searchsorted(key, "right")].tolist()
        return rows + [len(order) + row for row in (self.column()[len(order) :] == key).nonzero()[0].tolist()]


class GraphIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._lookups = {
            "passage": Lookup(lambda: catalog.passages.id),
            "parts_of": Lookup(lambda: catalog.parts.capsule),
            "edges_from": Lookup(lambda: catalog.edges.origin),
            "edges_to": Lookup(lambda: catalog.edges.target),
            "links_from": Lookup(lambda: catalog.links.origin),
            "links_to": Lookup(lambda: catalog.links.target),
        }
        self._exchange = np.empty(0, np.int64)
        self._exchange_numbers: dict[int, int] = {}
        self._parts = 0

    @property
    def exchange_of(self) -> Ints:
        """By passage: the number of the last exchange that holds it, or -1."""
        return self._exchange[: len(self._catalog.passages)]

    def catch_up(self) -> None:
        catalog, parts = self._catalog, self._catalog.parts
        self._exchange = grown(self._exchange, len(catalog.passages), -1)
        rows = self._parts + np.flatnonzero(parts.kind.codes[self._parts :] == parts.kind.code(EXCHANGE))
        known = self._exchange_numbers
        numbers = np.array([known.setdefault(key, len(known)) for key in parts.capsule[rows].tolist()], np.int64)
        self._exchange[self.spans_of(rows)] = np.repeat(numbers, parts.last[rows] - parts.first[rows] + 1)
        self._parts = len(parts)

    def snapshot(self) -> Snapshot:
        return {name: lookup.order().astype("<u4").tobytes() for name, lookup in self._lookups.items()}

    def restore(self, snapshot: Snapshot) -> None:
        for name, lookup in self._lookups.items():
            lookup.adopt(restored_order(snapshot[name], lookup.column()))

    def spans_of(self, parts: Ints) -> Ints:
        """The spans of each of the parts, one part after another."""
        first, last = self._catalog.parts.first[parts], self._catalog.parts.last[parts]
        counts = last - first + 1
        spans: Ints = np.repeat(last + 1 - counts.cumsum(), counts) + np.arange(counts.sum())
        return spans

    def passage(self, capsule: int) -> int | None:
        return next(iter(self._lookups["passage"](capsule)), None)

    def parts_of(self, capsule: int) -> list[int]:
        return self._lookups["parts_of"](capsule)

    def edges(self, capsule: int, relation: str, outgoing: bool) -> list[int]:
        """The capsules at the other end of stored edges, a rule's or a caller's."""
        ends = []
        for name, table in (("edges", self._catalog.edges), ("links", self._catalog.links)):
            if table.relation.code(relation) >= 0:
                others = table.target if outgoing else table.origin
                rows = self._lookups[f"{name}_from" if outgoing else f"{name}_to"](capsule)
                ends += [int(others[row]) for row in rows if table.relation[row] == relation]
        return ends
