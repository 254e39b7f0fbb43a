"""The words by which a source is known: its name without any folder or file ending, title, project and metadata."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from prismdb.model.columns import Ints, Mask
from prismdb.model.message import DEFAULT_SOURCE
from prismdb.model.remarks import FOLDER, FOLDER_KEY, REPOSITORY, TITLE
from prismdb.planner.titles import first_messages, project_of, title_of
from prismdb.planner.view import View

_PIECE_CHARS = 200
_MOST_PIECES = 32
_FILE_ENDING = re.compile(r"\.[a-z][a-z0-9]{0,7}\Z")


def titled(view: View, asked: tuple[str, ...]) -> Mask:
    """A row for each term, marking the sources that are known by it."""
    index: _TitleIndex = view.indexes.cache.setdefault(_TitleIndex, _TitleIndex())
    index.follow(view)
    held = np.zeros((len(asked), len(view.catalog.sources)), bool)
    for row, term in zip(held, asked, strict=True):
        row[list(index.sources.get(term, ()))] = True
    return held


def in_project(view: View, words: str) -> Mask:
    """By source: whether the words are the name of its project, and no more."""
    asked = view.analyzer.content_terms(words)
    named: Mask = np.logical_and.reduce(titled(view, tuple(asked)), initial=bool(asked))
    for source in np.flatnonzero(named).tolist():
        named[source] = asked == view.analyzer.content_terms(project_of(view, source) or "")
    return named


class _TitleIndex:
    """The sources for each term. One is read again when it has another first message, or another description."""

    def __init__(self) -> None:
        self.sources: dict[str, set[int]] = defaultdict(set)
        self._terms: dict[int, set[str]] = {}
        self._read_from: Ints = np.empty((0, 2), np.int64)

    def follow(self, view: View) -> None:
        rows = view.memo(_TitleIndex, lambda: _rows_to_read(view))
        if rows is self._read_from:
            return
        earlier = np.full_like(rows, -1)
        earlier[: len(self._read_from)] = self._read_from
        for source in np.flatnonzero((rows != earlier).any(axis=1)).tolist():
            for term in self._terms.pop(source, ()):
                self.sources[term].discard(source)
            if rows[source, 0] >= 0:
                self._terms[source] = set(view.analyzer.terms(_words(view, source)))
                for term in self._terms[source]:
                    self.sources[term].add(source)
        self._read_from = rows


def _rows_to_read(view: View) -> Ints:
    """By source: its first message, and its description."""
    described = view.catalog.description_rows
    descriptions = np.full(len(view.catalog.sources), -1)
    descriptions[list(described)] = list(described.values())
    return np.column_stack((first_messages(view), descriptions))


def _words(view: View, source: int) -> str:
    name, metadata = view.catalog.sources.name[source], view.catalog.description(source).metadata
    name = "" if name == DEFAULT_SOURCE else _FILE_ENDING.sub("", name.rpartition("/")[2])
    values = _values(value for key, value in metadata.items() if key not in (FOLDER, FOLDER_KEY, REPOSITORY, TITLE))
    pieces = [title_of(view, source), project_of(view, source), *values][:_MOST_PIECES]
    return " ".join([name, *(piece[:_PIECE_CHARS] for piece in pieces if isinstance(piece, str))])


def _values(values: Iterable[object]) -> list[object]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
