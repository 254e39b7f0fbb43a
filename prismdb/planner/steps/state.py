"""What the steps of a plan hand on to one another."""

from collections.abc import Callable
from typing import Protocol

from prismdb.indexes import Indexes
from prismdb.model.capsule import COMPOSITE_KINDS
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.model.query import Column, Expression, Query
from prismdb.model.zones import Zone
from prismdb.planner.tables.capsules import Capsules
from prismdb.planner.tables.composites import Composites
from prismdb.planner.tables.table import Table
from prismdb.planner.tables.values import Values
from prismdb.planner.view import View


class State:
    """The scan sets `table`, and filters narrow `passing`. Later steps work on `rows`, and add to `made`."""

    table: Table
    passing: Mask

    def __init__(
        self,
        indexes: Indexes,
        query: Query,
        zone: Zone,
        vector: Floats | None = None,
        count_tokens: Callable[[str], int] = len,
    ) -> None:
        self.view = View(indexes, zone, query.as_of, lens=query.lens)
        self.vector = vector
        self.count_tokens = count_tokens
        self.scores: dict[int, float] = {}
        self.made: dict[Expression, Values] = {}
        self._rows: Ints | None = None

    @property
    def rows(self) -> Ints:
        if self._rows is None:
            self._rows = self.table.listed(self.passing)
        return self._rows

    @rows.setter
    def rows(self, rows: Ints) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return int(self.passing.sum()) if self._rows is None else len(self._rows)

    def values_of(self, expression: Expression) -> Values:
        if isinstance(expression, Column) and expression not in self.made:
            return self.table.values_of(expression)
        return self.made[expression]

    def composites(self, kinds: tuple[str, ...]) -> Composites:
        return self.view.memo((Composites, kinds), lambda: Composites.of(self.view, kinds))

    def capsules(self) -> Capsules:
        """Of every kind, whatever the filters."""
        return self.view.memo(Capsules, lambda: Capsules(self.view, self.composites(COMPOSITE_KINDS)))


class Step(Protocol):
    def run(self, state: State) -> None: ...

    def describe(self, state: State) -> tuple[str, str]:
        """The operation and its details, which may depend on what the filters passed."""
