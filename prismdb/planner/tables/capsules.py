"""The table of capsules: a row for each passage, then one for each visible part of a composite."""

from typing import Any

import numpy as np

from prismdb.indexes.base import Scored
from prismdb.model.capsule import COMPOSITE_KINDS, NOTE, Hit
from prismdb.model.columns import Ints, Mask
from prismdb.model.query import Column
from prismdb.model.times import INSTANT
from prismdb.planner.graph import Graph, Pairs
from prismdb.planner.tables.composites import Composites
from prismdb.planner.tables.table import RankedTable, first_of_each, message_values
from prismdb.planner.tables.values import Coded, Computed, Ids, Numbers, Through, Times, Values, stacked
from prismdb.planner.view import View


class Passages(RankedTable):
    """Spans and notes alone, which is all that most searches need."""

    def __init__(self, view: View) -> None:
        self.view, self.visible = view, view.passages

    def column(self, name: str) -> Ints:
        """`id`, `message`, `start` or `end`, as stored."""
        stored: Ints = getattr(self.view.catalog.passages, name)
        return stored

    def kinds(self) -> Coded:
        return Coded.of(self.view.catalog.passages.kind)

    def text(self, row: int) -> str:
        return self.view.hit(row, 0).text if self.view.lens.masks else self.view.catalog.text(row)

    def hit(self, row: int, score: float) -> Hit:
        return self.view.hit(row, score)

    def values_of(self, column: Column) -> Values:
        match column.name:
            case "id":
                return Ids(self.column("id"))
            case "kind":
                return self.kinds()
            case "text":
                return Computed(self.text)
            case "start" | "end":
                return Numbers(self.column(column.name))
            case "role" | "name" | "time" if len(self.view.catalog.notes):
                return self._with_notes(column.name)
        return Through(message_values(self.view, column), self.column("message"))

    def _with_notes(self, name: str) -> Values:
        """A note has a speaker and a time of its own, and all else from the message that it cites first."""
        messages, notes = self.view.catalog.messages, self.view.catalog.notes
        index = self.column("message").copy()
        index[notes.passage] = len(messages) + np.arange(len(notes))
        if name == "time":
            kept = np.concatenate((messages.zone, np.full(len(notes), INSTANT)))
            return Through(Times(np.concatenate((messages.time, notes.time)), kept, self.view.zone), index)
        values = [NOTE if name == "role" else None]
        own = Coded(values, np.zeros(len(notes), np.int64), values.index)
        return Through(stacked(Coded.of(getattr(messages, name)), own), index)

    def quoted(self, row: int) -> dict[str, Any]:
        hit = self.hit(row, 0)
        return {"text": hit.text, "pointer": hit.pointer, "pointers": hit.pointers, "kind": hit.kind}

    def candidates(self, passing: Mask) -> View:
        return self.view if passing is self.visible else self.view.narrowed(passing)

    def holders(self, ranked: Scored, passing: Mask) -> Scored:
        return ranked


class Capsules(Passages):
    """A composite stands at the row of its first part, and has that part's columns.

    Ahead of a ranking, each part is instead a row for the filters to test, and a composite keeps those that pass.
    """

    def __init__(
        self, view: View, composites: Composites, kinds: tuple[str, ...] = COMPOSITE_KINDS, by_part: bool = False
    ) -> None:
        super().__init__(view)
        self.composites = composites
        self.first_composite = len(self.view.passages)
        self.heads = np.concatenate((np.arange(self.first_composite), self.first_composite + composites.heads))
        self._columns: dict[str, Ints] = {}
        self._shown: dict[int, Ints] = {}  # by row: the members that a ranked composite kept
        self._texts: dict[int, str] = {}  # of composites, which are slow to put together for each test of `text`
        self._by_part = by_part
        labels = self.view.catalog.parts.kind
        offered = np.isin(labels.codes[composites.parts], [labels.code(kind) for kind in kinds])
        if not by_part:
            offered &= composites.heads == np.arange(len(composites.heads))
        self.visible = np.concatenate((self.view.passages, offered))

    def column(self, name: str) -> Ints:
        if name not in self._columns:
            of_parts = getattr(self.view.catalog.parts, "capsule" if name == "id" else name)
            self._columns[name] = np.concatenate((super().column(name), of_parts[self.composites.parts]))
        return self._columns[name]

    def kinds(self) -> Coded:
        labels = self.view.catalog.parts.kind
        return stacked(super().kinds(), Coded(labels.values, labels.codes[self.composites.parts], labels.code))

    def text(self, row: int) -> str:
        if row < self.first_composite:
            return super().text(row)
        if row not in self._texts:
            self._texts[row] = self.hit(row, 0).text
        return self._texts[row]

    def hit(self, row: int, score: float) -> Hit:
        member = row - self.first_composite
        if member < 0:
            return super().hit(row, score)
        members = self._shown.get(row, [member] if self._by_part else self.composites.members_of(member))
        return self.view.parts_hit(self.composites.parts[members].tolist(), score)

    def candidates(self, passing: Mask) -> View:
        members, spans = self.composites.spans
        held = passing[: self.first_composite].copy()
        held[spans[passing[self.first_composite + members]]] = True
        return self.view.narrowed(held)

    def holders(self, ranked: Scored, passing: Mask) -> Scored:
        members, spans = self.composites.spans
        standing = np.full(self.first_composite, -1)
        standing[ranked.rows] = np.arange(len(ranked.rows))
        rows = np.concatenate((ranked.rows, self.first_composite + members))
        standings = standing[np.concatenate((ranked.rows, spans))]
        kept = np.flatnonzero(passing[rows] & (standings >= 0))
        kept = kept[np.argsort(standings[kept], kind="stable")]
        heads, scores = first_of_each(self.heads[rows[kept]], Scored(rows[kept], ranked.scores[standings[kept]]))
        self._by_part = False
        self._texts.clear()  # the same rows now stand for other parts
        return Scored(np.array([self._trimmed(head, passing) for head in heads.tolist()], np.int64), scores)

    def edges(self, rows: Ints, relation: str, forward: bool) -> Pairs:
        """The distinct edges that lead from these rows to visible ones, in order."""
        starts, ends = map(self._rows_of, Graph(self.view).edges(self.column("id")[rows], relation, forward))
        size = len(self.visible)
        return Pairs(*np.divmod(np.unique((starts * size + ends)[ends >= 0]), size))

    def _rows_of(self, ids: Ints) -> Ints:
        """-1 for a capsule that is not visible."""
        rows = self.view.indexes.graph.passages_by_id.first(ids)
        heads = self.composites.by_id.first(ids[rows < 0])
        rows[rows < 0] = np.where(heads < 0, -1, self.first_composite + heads)
        return np.where(self.visible[rows], rows, -1)

    def _trimmed(self, head: int, passing: Mask) -> int:
        """The row at which a capsule stands once it is cut down to its passing parts."""
        if head < self.first_composite:
            return head
        members = self.composites.members_of(head - self.first_composite)
        members = members[passing[self.first_composite + members]]
        row = self.first_composite + int(members[0])
        self._shown[row] = members
        return row
