"""Keeping some sentences out of the quotes, without losing what was said beside them."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from prismdb.model.capsule import NOTE, SPAN
from prismdb.packs.pack import PackItem
from prismdb.packs.quotes import around, words_between
from prismdb.planner.view import View
from prismdb.text.sentences import Range


class Omissions:
    def __init__(self, view: View, quotes: Iterable[PackItem]) -> None:
        """The text of these quotes is to be left out of others."""
        self._view, self._catalog = view, view.catalog
        self._gaps = defaultdict[int, list[Range]](list)  # by message
        for quote in quotes:
            self._gaps[view.catalog.locate(quote.pointer)].append((quote.pointer.start, quote.pointer.end))

    def __bool__(self) -> bool:
        return bool(self._gaps)

    def narrowed_view(self) -> View:
        """Less the spans that say nothing else, so that they take no room in a pack."""
        passages, kept = self._catalog.passages, np.ones(len(self._view.passages), bool)
        for message, gaps in self._gaps.items():
            text, parts = self._catalog.content(message), (self._catalog.part(0, SPAN, message, *gap) for gap in gaps)
            for span in {span for part in parts for span in range(part.first, part.last + 1)}:
                kept[span] = any(words_between(text, int(passages.start[span]), int(passages.end[span]), gaps))
        return self._view.narrowed(kept) if self else self._view

    def pieces(self, quotes: Iterable[PackItem]) -> tuple[PackItem, ...]:
        """What remains of the quotes."""
        return tuple(piece for quote in quotes for piece in self._pieces(quote))

    def _pieces(self, quote: PackItem) -> list[PackItem]:
        if not self or quote.kind == NOTE or (message := self._catalog.locate(quote.pointer)) not in self._gaps:
            return [quote]
        return around(quote, self._catalog.content(message), self._gaps[message])
