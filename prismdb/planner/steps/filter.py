"""The steps that choose a table's rows before anything is ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from prismdb.model.capsule import COMPOSITE_KINDS, NOTE, SPAN
from prismdb.model.columns import Ints, Mask
from prismdb.model.errors import InputError
from prismdb.model.query import EDGES, MESSAGES, SOURCES, And, Column, Comparison, In, Or, Predicate, Query, columns_of
from prismdb.model.times import UNKNOWN_TIME, to_micros
from prismdb.planner.graph import Graph
from prismdb.planner.steps.state import State
from prismdb.planner.tables.capsules import Capsules, Passages
from prismdb.planner.tables.edges import Edges
from prismdb.planner.tables.matching import matching
from prismdb.planner.tables.table import Messages, Sources, Table
from prismdb.planner.tables.values import Strings, listed_values
from prismdb.query.mistakes import unknown
from prismdb.query.printing import show_predicate, show_value

_TIME_SAMPLES = 256
_MOST_FROM_THE_TREE = 2_000  # for more messages than this, comparing the whole column is faster


@dataclass(slots=True)
class Scan:
    """Opens the table, leaving out the kinds of composite and the relations that the filters could not pass."""

    query: Query
    ranked: bool

    def run(self, state: State) -> None:
        if self.query.kinds:
            known = dict.fromkeys((SPAN, NOTE, *COMPOSITE_KINDS, *state.view.catalog.passages.kind.values))
            for kind in self.query.kinds:
                if kind not in known:
                    raise InputError(unknown("kind", kind, known))
        state.table = self._table(state)
        state.passing = state.table.visible

    def describe(self, state: State) -> tuple[str, str]:
        detail = self.query.table
        if detail == EDGES:
            detail += f" ({', '.join(self._possible('relation', Graph(state.view).relations))})"
        elif detail not in (MESSAGES, SOURCES):
            detail += f" ({', '.join((SPAN, NOTE, *self._composite_kinds()))})"
        return "scan", f"{detail} as of {show_value(self.query.as_of)}" if self.query.as_of else detail

    def _table(self, state: State) -> Table:
        if self.query.table == EDGES:
            return Edges(state.capsules(), self._possible("relation", Graph(state.view).relations))
        if self.query.table in (MESSAGES, SOURCES):
            return Messages(state.view) if self.query.table == MESSAGES else Sources(state.view)
        kinds = self._composite_kinds()
        needed = COMPOSITE_KINDS if self.query.follow else kinds
        return Capsules(state.view, state.composites(needed), kinds, self.ranked) if needed else Passages(state.view)

    def _composite_kinds(self) -> tuple[str, ...]:
        named = {kind for predicate in self.query.where for kind in _named_kinds(predicate)}
        kinds = [kind for kind in COMPOSITE_KINDS if kind in named or not self.ranked]
        return tuple(self._possible("kind", kinds)) if kinds else ()

    def _possible(self, name: str, values: Sequence[str]) -> list[str]:
        """The values of a column that pass the filters on that column alone."""
        alone = tuple(part for part in self.query.where if all(column.name == name for column in columns_of(part)))
        column = Strings(np.array(values, object))
        return list(column.array[matching(And(alone), lambda _: column, np.ones(len(values), bool))])


def _named_kinds(predicate: Predicate) -> tuple[object, ...]:
    """The kinds that are asked for by name. Ruling one out, as `kind != 'note'` does, asks for no other."""
    match predicate:
        case And(operands) | Or(operands):
            return tuple(kind for operand in operands for kind in _named_kinds(operand))
        case Comparison(Column("kind")) | In(Column("kind")):
            return listed_values(predicate) or ()
    return ()


@dataclass(slots=True)
class TimeRange:
    """Comparisons of `time` with instants, as one range."""

    bounds: tuple[Comparison, ...]

    def run(self, state: State) -> None:
        low, high = self._range()
        table, catalog = state.table, state.view.catalog
        times = catalog.messages.time
        if self._uses_tree(times):
            within = np.zeros(len(times), bool)
            within[state.view.indexes.temporal.between(low, high)] = True
        else:
            within = self._within(times)
        if isinstance(table, Passages):
            within = within.take(table.column("message"))
            within[catalog.notes.passage] = self._within(catalog.notes.time)
        state.passing = state.passing & within

    def describe(self, state: State) -> tuple[str, str]:
        method = "B-tree" if self._uses_tree(state.view.catalog.messages.time) else "column scan"
        return "time range", f"{show_predicate(And(self.bounds))}, by {method}"

    def _range(self) -> tuple[int, int]:
        low, high = UNKNOWN_TIME + 1, -UNKNOWN_TIME
        for bound in self.bounds:
            assert isinstance(bound.other, datetime)
            instant, sign = to_micros(bound.other), bound.operator
            if sign in (">", ">=", "="):
                low = max(low, instant + (sign == ">"))
            if sign in ("<", "<=", "="):
                high = min(high, instant - (sign == "<"))
        return low, high

    def _within(self, times: Ints) -> Mask:
        low, high = self._range()
        return (times >= low) & (times <= high)

    def _uses_tree(self, times: Ints) -> bool:
        stride = len(times) // _TIME_SAMPLES + 1
        return bool(np.count_nonzero(self._within(times[::stride])) * stride <= _MOST_FROM_THE_TREE)


@dataclass(slots=True)
class Filter:
    predicate: Predicate

    def run(self, state: State) -> None:
        state.passing = matching(self.predicate, state.table.values_of, state.passing)

    def describe(self, state: State) -> tuple[str, str]:
        return "filter", show_predicate(self.predicate)
