"""Every edge between two visible capsules, stored or implied: what FOLLOW walks and the `edges` table lists."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prismdb.model.capsule import DERIVED_FROM, EXCHANGE, NEXT, PART_OF, RELATIONS, REPLIES_TO, SAME_ENTITY, SPAN
from prismdb.model.columns import Ints, Labels
from prismdb.model.query import Column
from prismdb.planner.tables.capsules import Capsules
from prismdb.planner.tables.table import Table
from prismdb.planner.tables.values import Coded, Ids, Values


class Pairs(NamedTuple):
    """Rows of the table of capsules."""

    origins: Ints
    targets: Ints


class Graph:
    """Each relation is worked out at its first use."""

    def __init__(self, capsules: Capsules) -> None:
        self.capsules = capsules
        self._view, self._catalog = capsules.view, capsules.view.catalog
        self._pairs: dict[str, Pairs] = {}

    @property
    def relations(self) -> list[str]:
        return list(dict.fromkeys((*RELATIONS, *self._catalog.links.relation.values)))

    def pairs(self, relation: str) -> Pairs:
        """Distinct, and in order of origin."""
        if relation not in self._pairs:
            implied: dict[str, Callable[[], Iterable[Pairs]]] = {
                NEXT: self._next,
                REPLIES_TO: self._replies_to,
                PART_OF: self._part_of,
                DERIVED_FROM: self._derived_from,
                SAME_ENTITY: self._same_entity,
            }
            found = [*self._stored(relation), *implied.get(relation, tuple)()]
            origins, targets = map(np.concatenate, zip(*found, strict=True))
            visible, size = self.capsules.visible, len(self.capsules.visible)
            kept = (origins >= 0) & (targets >= 0) & visible[origins] & visible[targets]
            packed = np.sort(origins[kept] * size + targets[kept])
            self._pairs[relation] = Pairs(*np.divmod(packed[np.diff(packed, prepend=-1) > 0], size))
        return self._pairs[relation]

    @cached_property
    def _by_id(self) -> tuple[Ints, Ints]:
        rows = np.flatnonzero(self.capsules.visible)
        ids = self.capsules.column("id")[rows]
        order = np.argsort(ids)
        return np.append(ids[order], np.iinfo(np.int64).max), np.append(rows[order], -1)

    def _rows_of(self, ids: Ints) -> Ints:
        """-1 for a capsule that is not visible."""
        if not len(ids):
            return ids
        known, rows = self._by_id
        places = known.searchsorted(ids)
        return np.where(known[places] == ids, rows[places], -1)

    @cached_property
    def _spans(self) -> Ints:
        return np.flatnonzero(self._view.passages & self._catalog.passages.kind.equals(SPAN))

    def _stored(self, relation: str) -> Iterable[Pairs]:
        for table in (self._catalog.edges, self._catalog.links):
            chosen = table.relation.equals(relation)
            yield Pairs(self._rows_of(table.origin[chosen]), self._rows_of(table.target[chosen]))

    def _next(self) -> Iterable[Pairs]:
        yield Pairs(self._spans, self._view.after(self._spans))

    def _replies_to(self) -> Iterable[Pairs]:
        """From each span to the opening of the message before its own, if another speaker said that."""
        catalog, messages = self._catalog, self._catalog.messages
        replies = catalog.passages.message[self._spans]
        before = self._view.before(catalog.first_span[replies])
        prompts = catalog.passages.message[before]
        role, name = messages.role.codes, messages.name.codes
        kept = (before >= 0) & ((role[prompts] != role[replies]) | (name[prompts] != name[replies]))
        yield Pairs(self._spans[kept], catalog.first_span[prompts[kept]])

    def _made_of(self, exchanges: bool) -> Pairs:
        composites = self.capsules.composites
        places, spans = composites.spans
        kept = self._catalog.parts.kind.equals(EXCHANGE)[composites.parts[places]] == exchanges
        return Pairs(self.capsules.first_composite + composites.heads[places[kept]], spans[kept])

    def _part_of(self) -> Iterable[Pairs]:
        exchanges, spans = self._made_of(exchanges=True)
        yield Pairs(spans, exchanges)

    def _derived_from(self) -> Iterable[Pairs]:
        yield self._made_of(exchanges=False)
        catalog, parts = self._catalog, self._catalog.parts
        cited = np.flatnonzero(np.isin(parts.capsule, catalog.passages.id[catalog.notes.passage]))
        notes = np.repeat(self._rows_of(parts.capsule[cited]), parts.last[cited] - parts.first[cited] + 1)
        yield Pairs(notes, self._view.indexes.graph.spans_of(cited))

    def _same_entity(self) -> Iterable[Pairs]:
        """From each visible mention of an entity to the next."""
        mentions = self._catalog.mentions
        rows = np.flatnonzero(self._view.passages[mentions.passage])
        rows = rows[np.lexsort((mentions.passage[rows], mentions.entity[rows]))]
        spans, entities = mentions.passage[rows], mentions.entity[rows]
        chained = (entities[:-1] == entities[1:]) & (spans[:-1] != spans[1:])
        yield Pairs(spans[:-1][chained], spans[1:][chained])


class Edges(Table):
    def __init__(self, graph: Graph, relations: list[str]) -> None:
        self.view = graph.capsules.view
        pairs, ids = [graph.pairs(relation) for relation in relations], graph.capsules.column("id")
        self._relations = Labels()
        codes = np.array(self._relations.encode(relations), np.int64)
        self._relations.codes = np.repeat(codes, [len(origins) for origins, _ in pairs])
        nothing = np.empty(0, np.int64)
        self._ends = {
            "from_id": ids[np.concatenate([nothing, *(origins for origins, _ in pairs)])],
            "to_id": ids[np.concatenate([nothing, *(targets for _, targets in pairs)])],
        }
        self.visible = np.ones(len(self._relations.codes), bool)

    def values_of(self, column: Column) -> Values:
        return Coded.of(self._relations) if column.name == "relation" else Ids(self._ends[column.name])
