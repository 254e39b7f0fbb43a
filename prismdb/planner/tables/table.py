"""The tables of the query language, as a view shows them. Rows are numbers; `values_of` gives their values."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from prismdb.indexes.base import Scored
from prismdb.model.capsule import SPAN
from prismdb.model.columns import Ints, Mask
from prismdb.model.query import Column
from prismdb.model.times import UNKNOWN_TIME, from_micros
from prismdb.model.zones import DAY, local_times
from prismdb.planner.tables.metadata import Metadata, value_at
from prismdb.planner.tables.values import Coded, Computed, Listed, Numbers, Strings, Through, Times, Values
from prismdb.planner.titles import titles
from prismdb.planner.view import View


class Table(ABC):
    view: View
    visible: Mask

    @abstractmethod
    def values_of(self, column: Column) -> Values: ...

    def listed(self, passing: Mask) -> Ints:
        """The rows in the order that they were stored."""
        return np.flatnonzero(passing)

    def quoted(self, row: int) -> dict[str, Any]:
        """The columns that hold or point to stored text, which only the view's check may hand out."""
        return {}


class RankedTable(Table):
    """Its rows hold passages, and each row ranks as its best one does."""

    @abstractmethod
    def candidates(self, passing: Mask) -> View:
        """The view of the passages that the rows hold."""

    @abstractmethod
    def holders(self, ranked: Scored, passing: Mask) -> Scored:
        """The rows that hold the ranked passages, best first."""


def first_of_each(rows: Ints, ranked: Scored) -> Scored:
    """Each distinct row with the score of its first occurrence."""
    at = np.sort(np.unique(rows, return_index=True)[1])
    return Scored(rows[at], ranked.scores[at])


def message_values(view: View, column: Column) -> Values:
    catalog, messages = view.catalog, view.catalog.messages
    match column.name:
        case "id" | "message":
            return Strings(messages.id)
        case "text":
            return Computed(view.text)
        case "source":
            return Coded(catalog.sources.name, messages.source, lambda name: catalog.source_rows.get(name, -1))
        case "role" | "name" | "session":
            return Coded.of(getattr(messages, column.name))
        case "time":
            return Times(messages.time, messages.zone, view.zone)
        case "day":
            return _days(view)
        case "hidden":
            return _truths(catalog.hidden())
        case "meta" if view.lens.masks:
            return Computed(lambda row: value_at(view.details(row).metadata, column.path))
        case "meta":
            by_version = Metadata(view.indexes, column.path)
            return Through(by_version, view.versions) if len(catalog.amendments) else by_version
        case "source_title":
            return Through(Listed(titles(view)), messages.source)
        case "source_meta":
            return Through(_source_metadata(view, column.path), messages.source)
    return Numbers(getattr(messages, column.name))


def _days(view: View) -> Coded:
    """Each message's local day, as in 2024-03-15."""
    messages = view.catalog.messages
    times = local_times(messages.time, messages.zone, view.zone)
    numbers, codes = np.unique(np.where(times == UNKNOWN_TIME, times, times // DAY * DAY), return_inverse=True)
    return _coded([midnight and midnight.date().isoformat() for midnight in map(from_micros, numbers.tolist())], codes)


def _truths(mask: Mask) -> Coded:
    return _coded([False, True], mask.astype(np.int64))


def _coded(values: list[Any], codes: Ints) -> Coded:
    code_of = {value: code for code, value in enumerate(values)}
    return Coded(values, codes, lambda value: code_of.get(value, -1))


def _source_metadata(view: View, path: tuple[str, ...]) -> Values:
    catalog = view.catalog
    return Listed([value_at(catalog.description(source).metadata, path) for source in range(len(catalog.sources))])


def _spans_of(view: View, messages: Mask) -> View:
    passages = view.catalog.passages
    return view.narrowed(messages[passages.message] & passages.kind.equals(SPAN))


class Messages(RankedTable):
    def __init__(self, view: View) -> None:
        self.view, self.visible = view, view.messages

    def values_of(self, column: Column) -> Values:
        return message_values(self.view, column)

    def listed(self, passing: Mask) -> Ints:
        rows = np.flatnonzero(passing)
        return rows[np.argsort(self.view.catalog.messages.first_revision[rows])]  # a revision keeps its message's place

    def quoted(self, row: int) -> dict[str, Any]:
        text, pointer = self.view.quote(row, 0, len(self.view.catalog.content(row)))
        return {"text": text, "pointer": pointer}

    def candidates(self, passing: Mask) -> View:
        return _spans_of(self.view, passing)

    def holders(self, ranked: Scored, passing: Mask) -> Scored:
        return first_of_each(self.view.catalog.passages.message[ranked.rows], ranked)


class Sources(RankedTable):
    """A source with no visible message is not shown."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._counts = np.bincount(view.catalog.messages.source[view.messages], minlength=len(view.catalog.sources))
        self.visible = self._counts > 0

    def values_of(self, column: Column) -> Values:
        if column.name == "name":
            return Strings(self.view.catalog.sources.name)
        if column.name == "title":
            return Listed(titles(self.view))
        if column.name == "meta":
            return _source_metadata(self.view, column.path)
        if column.name == "messages":
            return Numbers(self._counts)
        if column.name == "hidden":
            return _truths(self.view.catalog.hidden_sources())
        messages = self.view.catalog.messages
        dated = self.view.messages & (messages.time != UNKNOWN_TIME)
        times = np.full(len(self.visible), UNKNOWN_TIME)
        np.maximum.at(times, messages.source[dated], messages.time[dated])
        if column.name == "first_time":
            np.minimum.at(times, messages.source[dated], messages.time[dated])
        kept, ends = np.zeros_like(times), dated & (messages.time == times[messages.source])
        kept[messages.source[ends]] = messages.zone[ends]
        return Times(times, kept, self.view.zone)

    def candidates(self, passing: Mask) -> View:
        return _spans_of(self.view, passing[self.view.catalog.messages.source])

    def holders(self, ranked: Scored, passing: Mask) -> Scored:
        catalog = self.view.catalog
        return first_of_each(catalog.messages.source[catalog.passages.message[ranked.rows]], ranked)
