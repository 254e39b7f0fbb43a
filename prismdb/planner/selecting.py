"""The messages that an erasure is asked for. Unlike a read, it reaches what is hidden, and earlier revisions."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime

import numpy as np

from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, Mask
from prismdb.model.message import DOCUMENT
from prismdb.model.query import And, Column, Comparison, IsNull, Lens, Not, Or, Predicate
from prismdb.model.times import INSTANT, UNKNOWN_TIME, to_micros
from prismdb.model.zones import Zone, local_times
from prismdb.planner.tables.matching import matching
from prismdb.planner.tables.metadata import Metadata
from prismdb.planner.tables.table import message_values
from prismdb.planner.tables.values import Through, Values
from prismdb.planner.view import View

Selector = Callable[[Indexes], Mask]  # gives all the revisions of some messages

_WITH_HIDDEN = Lens(with_hidden=True)


def ever_matching(predicate: Predicate, zone: Zone, indexes: Indexes) -> Mask:
    """Those of which any revision matches, with any metadata that it has had.

    A message goes for what it once held, but not for what it once lacked: a negative condition must still be true.
    """
    view, catalog = View(indexes, zone, lens=_WITH_HIDDEN), indexes.catalog
    stored, amended = np.arange(len(catalog.messages)), np.arange(len(catalog.amendments))
    rows, versions = np.r_[stored, catalog.amendments.message], np.r_[stored, ~amended]

    def values_of(column: Column) -> Values:
        if column.name == "meta":
            return Through(Metadata(indexes, column.path), versions)
        return Through(message_values(view, column), rows)

    firsts, latest = catalog.messages.first_revision, np.flatnonzero(view.messages)
    latest_of = np.zeros(len(stored), np.int64)  # by a message's first revision
    latest_of[firsts[latest]] = latest

    def present_values_of(column: Column) -> Values:
        return Through(message_values(view, column), latest_of[firsts[rows]])

    def passing(part: Predicate, truth: bool) -> Mask:
        match part:
            case Not(operand):
                return passing(operand, not truth)
            case And(operands) | Or(operands):
                join = np.logical_and if isinstance(part, And) == truth else np.logical_or
                return np.asarray(join.reduce([passing(operand, truth) for operand in operands]))
        then = matching(part, values_of, np.ones(len(rows), bool), truth)
        is_lack = isinstance(part, IsNull) or (isinstance(part, Comparison) and part.operator == "!=")
        return matching(part, present_values_of, then, truth) if is_lack == truth else then

    return _all_revisions(catalog, rows[passing(predicate, True)])


def dated_before(cutoff: datetime, zone: Zone, indexes: Indexes) -> Mask:
    """By their latest revisions. A document is as new as its last change. A cutoff with no zone is a local time."""
    catalog, messages = indexes.catalog, indexes.catalog.messages
    is_changed = messages.role.equals(DOCUMENT) & (messages.valid_from > messages.time)
    times, zones = (
        np.where(is_changed, messages.valid_from, messages.time),
        np.where(is_changed, INSTANT, messages.zone),
    )
    is_older = (times if cutoff.tzinfo else local_times(times, zones, zone)) < to_micros(cutoff)
    return _all_revisions(catalog, np.flatnonzero(_latest(indexes) & (times != UNKNOWN_TIME) & is_older))


def undated(indexes: Indexes) -> dict[str, int]:
    """By source: how many messages have no date."""
    messages, names = indexes.catalog.messages, indexes.catalog.sources.name
    return dict(Counter(names[messages.source[_latest(indexes) & (messages.time == UNKNOWN_TIME)]].tolist()))


def _latest(indexes: Indexes) -> Mask:
    return View(indexes, lens=_WITH_HIDDEN).messages


def _all_revisions(catalog: Catalog, rows: Ints) -> Mask:
    return np.isin(catalog.messages.first_revision, catalog.messages.first_revision[rows])
