"""The look-ups from which the edges between capsules are found."""

import numpy as np

from prismdb.model.capsule import EXCHANGE
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, grown, ranges
from prismdb.model.lookup import Lookup


class GraphIndex:
    """Each look-up gives rows of the table that it is named for."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.passages_by_id = Lookup(lambda: catalog.passages.id)
        self.parts_by_capsule = Lookup(lambda: catalog.parts.capsule)
        self.parts_by_message = Lookup(lambda: catalog.parts.message)
        self.mentions_by_passage = Lookup(lambda: catalog.mentions.passage)
        self.mentions_by_entity = Lookup(lambda: catalog.mentions.entity)
        self.edges_by_end = Lookup(lambda: catalog.edges.from_id), Lookup(lambda: catalog.edges.to_id)
        self.links_by_end = Lookup(lambda: catalog.links.from_id), Lookup(lambda: catalog.links.to_id)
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

    def spans_of(self, parts: Ints) -> Ints:
        """The spans of each of the parts, one part after another."""
        return ranges(self._catalog.parts.first[parts], self._catalog.parts.last[parts] + 1)

    def passage(self, capsule: int) -> int | None:
        row = int(self.passages_by_id.first(np.array([capsule]))[0])
        return None if row < 0 else row

    def parts_of(self, capsule: int) -> list[int]:
        rows: list[int] = self.parts_by_capsule.rows(np.array([capsule])).tolist()
        return rows

    def ranges_of(self, capsule: int) -> list[tuple[int, int, int]]:
        """Each of its parts as a message's row, a start and an end."""
        parts = self._catalog.parts
        return [(parts.message.item(row), parts.start.item(row), parts.end.item(row)) for row in self.parts_of(capsule)]
