"""The words by which a source is known: its name, without any folder or file ending, and its title."""

import re
from collections import defaultdict

import numpy as np

from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints, Mask
from prismdb.model.message import DEFAULT_SOURCE
from prismdb.planner.view import View
from prismdb.text.terms import terms

_TITLE_CHARS = 200
_FILE_ENDING = re.compile(r"\.[a-z][a-z0-9]{0,7}\Z")


def titled(view: View, asked: tuple[str, ...]) -> Mask:
    """A row for each term, marking the sources that have it. A title is that of the first visible message."""
    titles: _Titles = view.indexes.cache.setdefault(_Titles, _Titles())
    catalog, firsts = view.catalog, view.memo(_Titles, lambda: titles.read(view))
    held = np.zeros((len(asked), len(catalog.sources)), bool)
    for row, term in zip(held, asked, strict=True):
        messages = np.array(titles.messages.get(term, ()), np.int64)
        row[catalog.messages.source[messages[firsts[messages]]]] = True
    return held


class _Titles:
    """Which messages have a term in their title, of those that have been the first of their source."""

    def __init__(self) -> None:
        self.messages: dict[str, list[int]] = defaultdict(list)
        self._read: Ints = np.empty(0, np.int64)

    def read(self, view: View) -> Mask:
        """Take in the first message of each source, and mark those."""
        firsts: Mask = (view.order.prompt >= 0) & (view.order.previous < 0)
        new = np.setdiff1d(np.flatnonzero(firsts), self._read, assume_unique=True)
        for message in new.tolist():
            for term in set(terms(_title(view.catalog, message))):
                self.messages[term].append(message)
        self._read = np.concatenate((self._read, new))
        return firsts


def _title(catalog: Catalog, message: int) -> str:
    source, title = (
        catalog.sources.name[catalog.messages.source[message]],
        catalog.details(message).metadata.get("title"),
    )
    name = "" if source == DEFAULT_SOURCE else _FILE_ENDING.sub("", source.rpartition("/")[2])
    return f"{name} {title[:_TITLE_CHARS]}" if isinstance(title, str) else name
