"""What the rules share: a message's sentences, and the names of the capsules that it belongs to."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog
from prismdb.model.tables import Part
from prismdb.text.sentences import sentences


class Sentence(NamedTuple):
    message: int
    span: int
    start: int
    end: int
    text: str

    def part(self, capsule: int, kind: str) -> Part:
        return Part(capsule, kind, self.message, self.start, self.end, self.span, self.span)


def sentences_of(catalog: Catalog, message: int, spans: Iterable[int]) -> Iterator[Sentence]:
    """The sentences of some of a message's spans, read only as they are asked for."""
    text, passages = catalog.content(message), catalog.passages
    for span in spans:
        for start, end in sentences(text, int(passages.start[span]), int(passages.end[span])):
            yield Sentence(message, span, start, end, text[start:end])


def source_capsule(catalog: Catalog, message: int, kind: str, *names: object) -> int:
    """The id of a capsule that several messages of one source may share."""
    return key_of(catalog.scope, catalog.sources.name[catalog.messages.source[message]], kind, *names)


def sentence_capsule(catalog: Catalog, sentence: Sentence, kind: str) -> int:
    messages, row = catalog.messages, sentence.message
    return source_capsule(catalog, row, kind, messages.id[row], int(messages.revision[row]), sentence.start)


def predecessor(catalog: Catalog, message: int) -> int | None:
    """The first revision of the message before this one in its source and session."""
    previous, sessions = int(catalog.previous[message]), catalog.messages.session.codes
    return previous if previous >= 0 and sessions[previous] == sessions[message] else None
