"""An attachment, read as the file would be by itself."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents import reading as documents
from prismdb.formats.documents import shapes
from prismdb.formats.mail.headers import text_of
from prismdb.formats.mail.parts import Attachment
from prismdb.model.message import Found, Message, Place, Skipped

ATTACHMENT_BYTES = 32 * 2**20
TEXT_BYTES = 2**20  # a longer text is a log or a table of data

_UNREAD = ("image/", "audio/", "video/", "font/")
_UNREAD_ENDINGS = ("-signature", "pgp-keys", "rtf", "postscript")


def read(entry: Entry, attachment: Attachment, source: str, mail: Message, where: str) -> Iterator[Found]:
    """It is a document in the mail's thread, with the mail's sender and date."""
    name, label = attachment.name, f"{where}, {attachment.name}"
    try:
        for found in _read(entry, attachment, label):
            yield (source, _attached(found[1], name, mail)) if isinstance(found, tuple) else found
    except UnreadableError as error:
        yield Skipped("attachment not read", f"{label}: {error}")


def _attached(file: Message, name: str, mail: Message) -> Message:
    places = tuple(Place(offset, f"{name}, {part}" if part else name) for offset, part in file.places)
    places = places if places and places[0].offset == 0 else (Place(0, name), *places)
    metadata = {**file.metadata, **mail.metadata, "attachment": name}
    return replace(mail, role=file.role, content=file.content, id=f"{mail.id}/{name}", metadata=metadata, places=places)


def _read(entry: Entry, attachment: Attachment, label: str) -> Iterator[Found]:
    _, kind, charset, data = attachment
    if kind.startswith(_UNREAD) or kind.endswith(_UNREAD_ENDINGS):
        raise UnreadableError("not a text file", kind)
    if kind.startswith("text/") and charset and len(data) <= TEXT_BYTES and not data.startswith(b"%PDF"):
        data = text_of(data, charset).encode("utf-8-sig", "replace")
    file = Entry(
        label, "", len(data), lambda: io.BytesIO(data), lambda share: None, entry.job, PurePath(attachment.name)
    )
    format = shapes.format_of(file) or ("html" if kind == "text/html" else documents.SUFFIXES.get(file.suffix, "text"))
    if len(data) > (limit := ATTACHMENT_BYTES if format in ("pdf", "docx") else TEXT_BYTES):
        raise UnreadableError("file too large", f"the limit is {limit:,} bytes; save it and add it as a file")
    return documents.READERS.get(format, documents.READERS["text"])(file)
