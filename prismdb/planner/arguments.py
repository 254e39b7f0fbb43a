"""The keyword filters of `search` and `recall` as a query, and the view that a query's filters leave."""

from collections.abc import Iterable, Mapping
from typing import Any

from prismdb.indexes import Indexes
from prismdb.model import limits
from prismdb.model.errors import InputError
from prismdb.model.query import CLEAR, Column, Comparison, In, Lens, Predicate, Query, Ranking, conjuncts
from prismdb.model.zones import Zone
from prismdb.planner.plan import filter_steps
from prismdb.planner.steps.state import State
from prismdb.planner.tables.capsules import Passages
from prismdb.planner.view import View
from prismdb.query import parse_predicate
from prismdb.query.mistakes import unknown
from prismdb.query.values import instant, upper_bound

FILTERS = ("source", "role", "kind", "since", "until", "as_of", "project", "where", "params")
MODES = ("hybrid", "text", "vector")

_MEANT = {"after": "since", "before": "until", "filter": "where", "filters": "where", "metadata": "where"}
_TIME = Column("time")


def filter_query(filters: Mapping[str, Any], local_days: bool, lens: Lens = CLEAR) -> Query:
    return _query(None, None, filters, local_days, lens)


def search_query(
    text: str, k: int, mode: str, filters: Mapping[str, Any], local_days: bool, lens: Lens = CLEAR
) -> Query:
    text = limits.checked_text("the query", text, limits.QUESTION_CHARS)
    if not isinstance(mode, str) or mode not in MODES:
        raise InputError(unknown("mode", mode, MODES))
    if mode == "hybrid":
        ranking = Ranking.search(text)
    else:
        ranking = Ranking.of(text, None) if mode == "text" else Ranking.of(None, text)
    return _query(ranking, limits.checked_count("k", k, limits.RESULTS), filters, local_days, lens)


def open_view(indexes: Indexes, query: Query, zone: Zone) -> View:
    """The passages that pass the query's filters. Composites that it asks for count as the spans that make them."""
    state = State(indexes, query, zone)
    for step in filter_steps(query, ranked=True):
        step.run(state)
    assert isinstance(state.table, Passages)
    return state.table.candidates(state.passing)


def _query(
    ranking: Ranking | None, limit: int | None, filters: Mapping[str, Any], local_days: bool, lens: Lens
) -> Query:
    if not filters:
        return Query(ranking=ranking, limit=limit, lens=lens)
    for name in filters:
        if name not in FILTERS:
            raise InputError(unknown("filter", name, FILTERS, _MEANT.get(name)))
    given = {name: value for name, value in filters.items() if value is not None}
    names = {name: _names(name, given[name]) for name in ("source", "role", "kind") if name in given}
    where: list[Predicate] = [
        Comparison(Column(name), "=", values[0]) if len(values) == 1 else In(Column(name), values)
        for name, values in names.items()
    ]
    if "since" in given:
        where.append(Comparison(_TIME, ">=", instant(given["since"], "since", local_days)))
    if "until" in given:
        where.append(Comparison(_TIME, "<=", upper_bound(given["until"], "until", local_days)))
    if "where" in given:
        where.extend(conjuncts(parse_predicate(given["where"], given.get("params"), local_days)))
    as_of = upper_bound(given["as_of"], "as_of", local_days) if "as_of" in given else None
    lens = lens.narrowed(given.get("project"))
    return Query(ranking=ranking, where=tuple(where), kinds=names.get("kind", ()), as_of=as_of, lens=lens, limit=limit)


def _names(what: str, value: object) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    values: Any = value if several else (value,)
    return tuple(limits.checked_text(what, name, limits.NAME_CHARS) for name in values)
