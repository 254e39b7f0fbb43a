"""The words by which a source is known: its title, and its name without any folder or file ending."""

from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np

from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.planner.view import View
from prismdb.text.terms import terms

_TITLE_CHARS = 200


class Titles:
    """Which sources have a term in their title. It grows with the scope."""

    def __init__(self) -> None:
        self._sources: dict[str, list[int]] = defaultdict(list)
        self._read: set[int] = set()
        self._messages = 0

    @staticmethod
    def of(view: View) -> "Titles":
        titles: Titles = view.indexes.cache.setdefault(Titles, Titles())
        titles._catch_up(view.catalog)
        return titles

    def holding(self, term: str, sources: int) -> Mask:
        """By source."""
        held = np.zeros(sources, bool)
        held[self._sources.get(term, [])] = True
        return held

    def _catch_up(self, catalog: Catalog) -> None:
        sources, firsts = np.unique(catalog.messages.source[self._messages :], return_index=True)
        for source, message in zip(sources.tolist(), (self._messages + firsts).tolist(), strict=True):
            if source not in self._read:
                for term in set(terms(_title(catalog, source, message))):
                    self._sources[term].append(source)
                self._read.add(source)
        self._messages = len(catalog.messages)


def _title(catalog: Catalog, source: int, first_message: int) -> str:
    title = catalog.details(first_message).metadata.get("title")
    name = PurePosixPath(catalog.sources.name[source]).stem
    return f"{name} {title[:_TITLE_CHARS]}" if isinstance(title, str) else name
