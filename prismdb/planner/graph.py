"""The edges between capsules, stored or implied. Recall, FOLLOW and the `edges` table all find them here."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from prismdb.model.capsule import DERIVED_FROM, EXCHANGE, NEXT, PART_OF, RELATIONS, REPLIES_TO, SAME_ENTITY, SPAN
from prismdb.model.columns import Ints, ranges
from prismdb.planner.view import View


class Pairs(NamedTuple):
    """The two ends of some edges."""

    starts: Ints
    ends: Ints

    def reversed(self) -> "Pairs":
        return Pairs(self.ends, self.starts)


class Graph:
    """Capsules go by their ids. The work grows with the capsules that are asked about, and not with the scope."""

    def __init__(self, view: View) -> None:
        self._view, self._catalog, self._index = view, view.catalog, view.indexes.graph

    @property
    def relations(self) -> list[str]:
        return list(dict.fromkeys((*RELATIONS, *self._catalog.links.relation.values)))

    def edges(self, capsules: Ints, relation: str, forward: bool = True) -> Pairs:
        """Those that start at some distinct, visible capsules; or that end there, reversed.

        An edge may come twice, and may lead to a capsule that the view does not show.
        """
        tables = (self._catalog.edges, self._index.edges_by_end), (self._catalog.links, self._index.links_by_end)
        found = [Pairs(capsules[:0], capsules[:0])]
        for table, (by_start, by_end) in tables:
            if (code := table.relation.code(relation)) >= 0:
                rows = (by_start if forward else by_end).rows(capsules)
                rows = rows[table.relation.codes[rows] == code]
                stored = Pairs(table.from_id[rows], table.to_id[rows])
                found.append(stored if forward else stored.reversed())
        if relation in _IMPLIED:
            for pairs in _IMPLIED[relation](self, capsules):
                starts, ends = pairs if forward else pairs.reversed()
                asked = np.isin(starts, capsules)
                found.append(Pairs(starts[asked], ends[asked]))
        return Pairs(*map(np.concatenate, zip(*found, strict=True)))

    def passage_edges(self, passages: Ints, relation: str, forward: bool = True) -> Pairs:
        """The same between visible passages, as their rows."""
        pairs = self.edges(self._catalog.passages.id[passages], relation, forward)
        if not len(pairs.ends):
            return pairs
        starts, ends = map(self._index.passages_by_id.first, pairs)
        visible = (ends >= 0) & self._view.passages[ends]
        return Pairs(starts[visible], ends[visible])

    # Each of the following gives at least the edges of its relation that touch the capsules, at either end.

    def _next(self, capsules: Ints) -> Iterator[Pairs]:
        spans = self._spans(capsules)
        yield self._between(spans, self._view.after(spans))
        yield self._between(self._view.before(spans), spans)

    def _replies_to(self, capsules: Ints) -> Iterator[Pairs]:
        """From each span to the opening of the message before its own, if another speaker said that."""
        catalog, order = self._catalog, self._view.order
        own = catalog.passages.message[self._spans(capsules)]
        replies = np.union1d(own, order.following[own])
        prompts = order.previous[replies]
        role, name = catalog.messages.role.codes, catalog.messages.name.codes
        kept = (replies >= 0) & (prompts >= 0) & ((role[prompts] != role[replies]) | (name[prompts] != name[replies]))
        first, counts = catalog.first_span[replies[kept]], catalog.span_count[replies[kept]]
        yield self._between(ranges(first, first + counts), np.repeat(catalog.first_span[prompts[kept]], counts))

    def _part_of(self, capsules: Ints) -> Iterator[Pairs]:
        yield self._made_of(capsules, exchanges=True).reversed()

    def _derived_from(self, capsules: Ints) -> Iterator[Pairs]:
        yield self._made_of(capsules, exchanges=False)

    def _made_of(self, capsules: Ints, exchanges: bool) -> Pairs:
        """From exchanges, or else from the other composites and from notes, to their spans."""
        catalog, index, parts = self._catalog, self._index, self._catalog.parts
        messages = np.unique(catalog.passages.message[self._spans(capsules)])
        rows = np.union1d(index.parts_by_capsule.rows(capsules), index.parts_by_message.rows(messages))
        rows = rows[(parts.kind.codes[rows] == parts.kind.code(EXCHANGE)) == exchanges]
        wholes = np.repeat(parts.capsule[rows], parts.last[rows] - parts.first[rows] + 1)
        return Pairs(wholes, catalog.passages.id[index.spans_of(rows)])

    def _same_entity(self, capsules: Ints) -> Iterator[Pairs]:
        """From each visible mention of an entity to the next."""
        mentions, index = self._catalog.mentions, self._index
        named = np.unique(mentions.entity[index.mentions_by_passage.rows(self._spans(capsules))])
        rows = index.mentions_by_entity.rows(named)
        rows = rows[self._view.passages[mentions.passage[rows]]]
        rows = rows[np.lexsort((mentions.passage[rows], mentions.entity[rows]))]
        spans, entities = mentions.passage[rows], mentions.entity[rows]
        chained = (entities[:-1] == entities[1:]) & (spans[:-1] != spans[1:])
        yield self._between(spans[:-1][chained], spans[1:][chained])

    def _spans(self, capsules: Ints) -> Ints:
        rows, kinds = self._index.passages_by_id.rows(capsules), self._catalog.passages.kind
        spans: Ints = rows[kinds.codes[rows] == kinds.code(SPAN)]
        return spans

    def _between(self, starts: Ints, ends: Ints) -> Pairs:
        """From rows of passages, where -1 stands for none."""
        ids, both = self._catalog.passages.id, (starts >= 0) & (ends >= 0)
        return Pairs(ids[starts[both]], ids[ends[both]])


_IMPLIED: dict[str, Callable[[Graph, Ints], Iterator[Pairs]]] = {
    NEXT: Graph._next,
    REPLIES_TO: Graph._replies_to,
    PART_OF: Graph._part_of,
    DERIVED_FROM: Graph._derived_from,
    SAME_ENTITY: Graph._same_entity,
}
