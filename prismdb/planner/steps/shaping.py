"""The steps that group, order and cut rows."""

from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Any

import numpy as np

from prismdb.model.columns import Ints
from prismdb.model.query import Aggregate, Column, Ordering
from prismdb.planner.steps.state import State
from prismdb.planner.tables.values import NULL_RANK, Computed


@dataclass(slots=True)
class Group:
    """Keeps the first row of each group, and gives it the group's aggregates."""

    keys: tuple[Column, ...]
    aggregates: tuple[Aggregate, ...]

    def run(self, state: State) -> None:
        rows = state.rows
        groups, leaders = np.zeros(len(rows), np.int64), np.zeros(1, np.int64)  # with no keys, one group, even if empty
        for key in self.keys:
            combined = groups * (len(rows) + 1) + state.values_of(key).ranks(rows)
            _, firsts, groups = np.unique(combined, return_index=True, return_inverse=True)
            leaders = rows[firsts]
        for aggregate in self.aggregates:
            values = _aggregated(aggregate, state, groups, len(leaders))
            state.made[aggregate] = Computed(dict(zip(leaders.tolist(), values, strict=True)).get)
        state.rows = leaders[np.argsort(firsts)] if self.keys else leaders

    def describe(self, state: State) -> tuple[str, str]:
        by = f" by {', '.join(map(str, self.keys))}" if self.keys else ""
        return "group", f"{', '.join(map(str, self.aggregates))}{by}".strip()


def _aggregated(aggregate: Aggregate, state: State, groups: Ints, size: int) -> list[Any]:
    if aggregate.column is not None:
        column = state.values_of(aggregate.column)
        ranks = column.ranks(state.rows)
        known = ranks != NULL_RANK
        rows, groups, ranks = state.rows[known], groups[known], ranks[known]
        if aggregate.function != "count":
            order = np.argsort(ranks if aggregate.function == "min" else -ranks, kind="stable")
            present, firsts = np.unique(groups[order], return_index=True)
            extremes = dict(zip(present.tolist(), column.take(rows[order[firsts]]), strict=True))
            return [extremes.get(group) for group in range(size)]
        if aggregate.distinct:
            groups = np.unique(ranks * size + groups) % size
    return list(np.bincount(groups, minlength=size).tolist())


@dataclass(slots=True)
class Sort:
    """NULL comes last in either direction, and ties keep their order."""

    orderings: tuple[Ordering, ...]

    def run(self, state: State) -> None:
        keys = []
        for ordering in reversed(dict.fromkeys(self.orderings)):
            ranks = state.values_of(ordering.expression).ranks(state.rows)
            keys.append(np.where(ranks == NULL_RANK, len(ranks), -ranks if ordering.descending else ranks))
        state.rows = state.rows[np.lexsort(keys)]

    def describe(self, state: State) -> tuple[str, str]:
        return "sort", ", ".join(f"{item.expression}{' descending' * item.descending}" for item in self.orderings)


@dataclass(slots=True)
class Limit:
    count: int
    offset: int

    def run(self, state: State) -> None:
        state.rows = state.rows[self.offset :][: self.count]

    def describe(self, state: State) -> tuple[str, str]:
        return "limit", f"{self.count:,}" + (f" after {self.offset:,}" if self.offset else "")


@dataclass(slots=True)
class Budget:
    """Keeps rows from the top for as long as their texts fit."""

    tokens: int

    def run(self, state: State) -> None:
        totals = accumulate(state.count_tokens(state.table.quoted(int(row))["text"]) for row in state.rows)
        state.rows = state.rows[: sum(1 for _ in takewhile(lambda total: total <= self.tokens, totals))]

    def describe(self, state: State) -> tuple[str, str]:
        return "budget", f"{self.tokens:,} tokens of text"
