"""What the rules share: a message's fields and sentences, and the names of the capsules that it belongs to."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog
from prismdb.model.tables import Part
from prismdb.text.sentences import sentences

_MOST_KEPT = 128  # holding more would keep the garbage collector busy


class Sentence(NamedTuple):
    message: int
    span: int
    start: int
    end: int
    text: str

    def part(self, capsule: int, kind: str) -> Part:
        return Part(capsule, kind, self.message, self.start, self.end, self.span, self.span)


class MessageRow:
    """A row of `messages` as plain values. The rules read each many times, which from numpy's columns is slow."""

    def __init__(self, catalog: Catalog, row: int) -> None:
        messages, self.row = catalog.messages, row
        self.source: str = catalog.sources.name[messages.source.item(row)]
        self.id: str = messages.id[row]
        self.role: str = messages.role[row]
        self.name: str | None = messages.name[row]
        self.session: str | None = messages.session[row]
        self.position: int = messages.position.item(row)
        self.previous: int = catalog.previous.item(row)
        self.text = catalog.content(row)
        self.spans = catalog.spans(row)
        self._passages = catalog.passages
        self._sentences: dict[int, list[Sentence]] = {}

    def start(self, span: int) -> int:
        start: int = self._passages.start.item(span)
        return start

    def end(self, span: int) -> int:
        end: int = self._passages.end.item(span)
        return end

    def span_text(self, span: int) -> str:
        return self.text[self.start(span) : self.end(span)]

    def sentences(self, spans: Iterable[int]) -> Iterator[Sentence]:
        """Those of some of its spans, read only as they are asked for."""
        for span in spans:
            if span not in self._sentences:
                found = sentences(self.text, self.start(span), self.end(span))
                self._sentences[span] = [
                    Sentence(self.row, span, low, high, self.text[low:high]) for low, high in found
                ]
            yield from self._sentences[span]


class Reading:
    """One pass of the rules over some messages of a catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._messages: dict[int, MessageRow] = {}
        self._keys: dict[tuple[object, ...], int] = {}

    def message(self, row: int) -> MessageRow:
        if row not in self._messages:
            if len(self._messages) >= _MOST_KEPT:
                self._messages.clear()
            self._messages[row] = MessageRow(self.catalog, row)
        return self._messages[row]

    def key_of(self, *parts: str | int | None) -> int:
        return self._keys.get(parts) or self._keys.setdefault(parts, key_of(*parts))

    def predecessor(self, message: MessageRow) -> MessageRow | None:
        """The first revision of the message before this one in its source and session."""
        previous = self.message(message.previous) if message.previous >= 0 else None
        return previous if previous and previous.session == message.session else None

    def source_capsule(self, message: MessageRow, kind: str, *names: str | int | None) -> int:
        """The id of a capsule that several messages of one source may share."""
        return self.key_of(self.catalog.scope, message.source, kind, *names)

    def sentence_capsule(self, sentence: Sentence, kind: str) -> int:
        message, number = self.message(sentence.message), self.catalog.messages.revision.item(sentence.message)
        return self.source_capsule(message, kind, message.id, number, sentence.start)
