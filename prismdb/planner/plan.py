"""A query as a list of steps. Filters always come before ranking."""

from datetime import datetime
from typing import TypeGuard

from prismdb.model.query import CAPSULES, MESSAGES, Comparison, Predicate, Query, Ranking, columns_of
from prismdb.planner.steps.filter import Filter, Scan, TimeRange
from prismdb.planner.steps.follow import Follow
from prismdb.planner.steps.rank import Rank
from prismdb.planner.steps.shaping import Budget, Group, Limit, Sort
from prismdb.planner.steps.state import Step

DEFAULT_RANKED = 10
MOST_CONSIDERED = 1_000


def plan(query: Query) -> list[Step]:
    steps = filter_steps(query, ranked=query.ranking is not None)
    if query.ranking:
        steps.append(Rank(query.ranking, _rows_to_rank(query, query.ranking)))
    if query.follow:
        steps.append(Follow(query.follow, query.depth))
    grouped = query.grouped
    if grouped:
        steps.append(Group(query.group_by, query.aggregates))
    by_rank = query.ranking is not None and not grouped
    cuts: list[Step] = []
    if query.limit is not None and (not by_rank or query.follow or query.offset):
        cuts.append(Limit(query.limit, query.offset))
    if query.budget:
        cuts.append(Budget(query.budget))
    sorts: list[Step] = [Sort(query.order_by)] if query.order_by else []
    # A vector is near everything, so sorting before cutting would throw the ranking away.
    return steps + cuts + sorts if by_rank else steps + sorts + cuts


def filter_steps(query: Query, ranked: bool) -> list[Step]:
    steps: list[Step] = [Scan(query, ranked)]
    bounds, others = [], []
    for predicate in query.where:
        if query.table in (CAPSULES, MESSAGES) and _bounds_time(predicate):
            bounds.append(predicate)
        else:
            others.append(predicate)
    if bounds:
        steps.append(TimeRange(tuple(bounds)))
    return steps + [Filter(predicate) for predicate in sorted(others, key=_reads_text)]


def _bounds_time(predicate: Predicate) -> TypeGuard[Comparison]:
    """The B-tree holds instants, and knows nothing of local days."""
    if not isinstance(predicate, Comparison) or not isinstance(predicate.other, datetime):
        return False
    return predicate.operator != "!=" and predicate.other.tzinfo is not None


def _reads_text(predicate: Predicate) -> bool:
    """Text is tested row by row, so it waits until the other filters have thinned the rows."""
    return any(column.name == "text" for column in columns_of(predicate))


def _rows_to_rank(query: Query, ranking: Ranking) -> int | None:
    if query.grouped:
        return None if ranking.near is None else MOST_CONSIDERED
    if query.limit is not None:
        return query.limit + query.offset
    return min(query.budget, MOST_CONSIDERED) if query.budget else DEFAULT_RANKED
