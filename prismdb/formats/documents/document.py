"""A document is one message under a fixed id, so that a changed file becomes its next revision."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from prismdb.formats.common.blobs import without_base64
from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents.dates import Dated, loose_fields, note_date
from prismdb.model.limits import MESSAGE_CHARS
from prismdb.model.message import DOCUMENT, DOCUMENT_ID, Found, Message, Place

LABEL_CHARS = 120

# What programs put where the author gave no title.
_NO_TITLE = re.compile(
    r"\(anonymous\)|(?:untitled|unknown|(?:word )?document|no title)?[ \d-]*|microsoft \w+ - .*|"
    r".*\.(?:docx?|pdf|odt|rtf|txt|dvi|tex|indd|html?|xlsx?|pptx?)",
    re.I,
)


class Outline:
    """The path of headings above the current place."""

    def __init__(self) -> None:
        self._titles: dict[int, str] = {}

    def enter(self, level: int, title: str) -> str:
        self._titles = {above: text for above, text in self._titles.items() if above < level}
        self._titles[level] = " ".join(title.split())[:LABEL_CHARS]
        return " > ".join(filter(None, self._titles.values()))


def document(
    entry: Entry,
    sections: Iterable[tuple[str, str]],
    metadata: Mapping[str, Any] | None = None,
    date: Dated | None = None,
) -> tuple[str, Message]:
    """The sections, each a label and its text, end to end."""
    texts: list[str] = []
    places: list[Place] = []
    length = 0
    for label, raw in sections:
        if text := without_base64(raw):
            if label or places:
                places.append(Place(length, label))
            texts.append(text)
            length += len(text)
    if length > MESSAGE_CHARS:
        raise UnreadableError("file too large", f"a document may have {MESSAGE_CHARS:,} characters; split it")
    if not any(map(str.strip, texts)):
        raise UnreadableError("no messages", "the document has no text")
    time, at_creation = date or Dated()
    message = Message(
        DOCUMENT, "".join(texts), DOCUMENT_ID, timestamp=time, metadata=metadata or {}, places=tuple(places)
    )
    return entry.source, replace(message, dated_at_creation=at_creation)


def properties(title: str, **others: str) -> dict[str, str]:
    """Those of a file's properties that someone filled in."""
    fields = {"title": "" if _NO_TITLE.fullmatch(title.strip()) else title, **others}
    return {key: " ".join(value.split()) for key, value in fields.items() if value.strip()}


def read_text(entry: Entry) -> Iterator[Found]:
    yield document(entry, [("", entry.text)], date=note_date(entry, loose_fields(entry.text)))
