"""The messages that an erasure is asked for. Unlike a read, it reaches what is hidden, and earlier revisions."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime

import numpy as np

from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, Mask
from prismdb.model.message import DOCUMENT
from prismdb.model.query import Column, Comparison, Condition, IsNull, Lens, Predicate
from prismdb.model.times import INSTANT, UNKNOWN_TIME, to_micros
from prismdb.model.zones import Zone, local_times
from prismdb.planner.tables.matching import combined, matching
from prismdb.planner.tables.metadata import Metadata
from prismdb.planner.tables.table import message_values
from prismdb.planner.tables.values import Listed, Through, Values
from prismdb.planner.titles import titles
from prismdb.planner.view import View, newest_revisions

Selector = Callable[[Indexes], Mask]  # gives all the revisions of some messages

_WITH_HIDDEN = Lens(with_hidden=True)


def ever_matching(predicate: Predicate, zone: Zone, indexes: Indexes) -> Mask:
    """Those of which any revision matches, with any metadata that it has had.

    A message goes for what it once held, but not for what it once lacked, unless it still lacks it.
    """
    view, catalog = View(indexes, zone, lens=_WITH_HIDDEN), indexes.catalog
    stored, amended = np.arange(len(catalog.messages)), np.arange(len(catalog.amendments))
    # Each state that a message has been in: the row of a revision, with a version of its metadata.
    rows, versions = np.r_[stored, catalog.amendments.message], np.r_[stored, ~amended]
    latest_rows = newest_revisions(catalog, view.messages)[catalog.messages.first_revision[rows]]

    def values_then(column: Column) -> Values:
        if column.name == "meta":
            return Through(Metadata(indexes, column.path), versions)
        return Through(_values(view, column), rows)

    def values_now(column: Column) -> Values:
        return Through(_values(view, column), latest_rows)

    def test(condition: Condition, among: Mask, truth: bool) -> Mask:
        then = matching(condition, values_then, among, truth)
        return matching(condition, values_now, then, truth) if _asks_for_a_lack(condition, truth) else then

    return _all_revisions(catalog, rows[combined(predicate, test, np.ones(len(rows), bool))])


def _values(view: View, column: Column) -> Values:
    """A title may come from a source's first message, and a hidden one must not displace the title that reads show."""
    if column.name != "source_title":
        return message_values(view, column)
    pairs = zip(titles(View(view.indexes)), titles(view), strict=True)
    return Through(Listed([shown or hidden for shown, hidden in pairs]), view.catalog.messages.source)


def _asks_for_a_lack(condition: Condition, truth: bool) -> bool:
    match condition:
        case Comparison(_, "=" | "!=", False):  # a flag that is off is as good as none
            return True
        case IsNull() | Comparison(_, "!="):
            return truth
    return not truth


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
