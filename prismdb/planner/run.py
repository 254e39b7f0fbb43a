"""Plans run to checked results: hits for `search`, rows for a statement, or an account of the plan itself."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from prismdb.indexes import Indexes
from prismdb.model.capsule import SPAN, Hit
from prismdb.model.columns import Floats
from prismdb.model.query import CAPSULES, Column, Query
from prismdb.model.zones import Zone
from prismdb.planner.plan import plan
from prismdb.planner.steps.filter import Filter, Scan, TimeRange
from prismdb.planner.steps.state import State
from prismdb.planner.tables.capsules import Passages

Row = dict[str, Any]

_QUOTED = (Column("text"), Column("pointer"), Column("pointers"))


def hits(indexes: Indexes, query: Query, zone: Zone, vector: Floats | None) -> list[Hit]:
    state = State(indexes, query, zone, vector)
    for step in plan(query):
        step.run(state)
    assert isinstance(state.table, Passages)
    return [state.table.hit(row, score) for row, score in state.scores.items()]


def rows(
    indexes: Indexes,
    query: Query,
    zone: Zone,
    vector: Floats | None,
    count_tokens: Callable[[str], int],
    most: int | None,
) -> list[Row]:
    state = State(indexes, query, zone, vector, count_tokens)
    if query.explain:
        return _explained(query, state)
    for step in plan(query):
        step.run(state)
    state.rows = state.rows[:most]
    return _output(query, state)


def _output(query: Query, state: State) -> list[Row]:
    selected = {output.expression for output in query.select}
    are_capsules = _returns_capsules(query)
    quoting = are_capsules or not selected.isdisjoint(_QUOTED)
    quotes = [state.table.quoted(row) for row in state.rows.tolist()] if quoting else []
    columns = {
        output.name: [quote[str(output.expression)] for quote in quotes]
        if output.expression in _QUOTED
        else state.values_of(output.expression).take(state.rows)
        for output in query.select
    }
    if are_capsules:
        for name in _provenance(quotes, shows_text=Column("text") in selected):
            columns.setdefault(name, [quote[name] for quote in quotes])
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _provenance(quotes: list[Row], shows_text: bool) -> list[str]:
    """The columns that capsules carry unasked, so that no text can pass for a quote that it is not."""
    needed = {
        "kind": shows_text and any(quote["kind"] != SPAN for quote in quotes),
        "pointer": True,
        "pointers": shows_text and any(len(quote["pointers"]) > 1 for quote in quotes),
    }
    return [name for name, is_needed in needed.items() if is_needed]


def _explained(query: Query, state: State) -> list[Row]:
    """Filters run even without ANALYZE, since how much they pass decides how vectors are searched."""
    lines: list[Row] = []

    def account(operation: str, detail: str, seconds: float) -> None:
        measures = {"rows": len(state), "ms": round(seconds * 1000, 3)} if query.analyze else {}
        lines.append({"step": len(lines) + 1, "operation": operation, "detail": detail, **measures})

    for step in plan(query):
        started = perf_counter()
        if query.analyze or isinstance(step, Scan | TimeRange | Filter):
            step.run(state)
        seconds = perf_counter() - started
        account(*step.describe(state), seconds)
    started = perf_counter()
    if query.analyze:
        _output(query, state)
    checked = "; check pointers" if _returns_capsules(query) else ""
    account("output", ", ".join(output.name for output in query.select) + checked, perf_counter() - started)
    return lines


def _returns_capsules(query: Query) -> bool:
    return query.table == CAPSULES and not query.grouped
