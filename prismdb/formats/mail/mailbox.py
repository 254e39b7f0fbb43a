"""Where each mail lies: in one file, or in the files beside it. `mailbox.mbox` splits at any line with "From "."""

import codecs
import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise, takewhile
from pathlib import PurePath
from typing import IO, NamedTuple

from prismdb.formats.common import neighbours
from prismdb.formats.common.entry import Entry
from prismdb.formats.documents.shapes import ENVELOPE, MAILDIR, wide_encoding
from prismdb.formats.mail.headers import HEADER_BYTES
from prismdb.formats.mail.parts import MAIL_BYTES, header_block

_CHUNK_BYTES = 4 * 2**20
_OVERLAP = 4096  # longer than any match of an envelope, with the headers that confirm it
_FIRST_READ = 16 * 2**10
_NEXT_ENVELOPE = re.compile(b"\n" + ENVELOPE.encode())
_ESCAPED = re.compile(rb"\n>(?=>*+From )")


class Stored(NamedTuple):
    """A mail's headers, and the way to all of it."""

    headers: bytes
    load: Callable[[], bytes]


@contextmanager
def opened(entry: Entry) -> Iterator[IO[bytes]]:
    """The file, in a form that has quick seeks, line feeds, and ASCII as ASCII. That may take a temporary copy."""
    with ExitStack() as stack:
        stream = stack.enter_context(entry.open())
        head = entry.head
        wide, has_line_feeds = wide_encoding(head), b"\n" in head or b"\r" not in head
        if not wide and has_line_feeds and entry.archive is None:
            yield stream
            return
        copy = stack.enter_context(tempfile.TemporaryFile())
        if wide or not has_line_feeds:
            text = io.TextIOWrapper(stream, wide or "utf-8", "replace" if wide else "surrogateescape")
            copy.writelines(
                chunk.encode(errors="surrogateescape") for chunk in iter(partial(text.read, _CHUNK_BYTES), "")
            )
        else:
            shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def mails_in(stream: IO[bytes], entry: Entry, advance: Callable[[float], None]) -> Iterator[Stored]:
    head = stream.read(_OVERLAP)
    start = len(head) - len(head.removeprefix(codecs.BOM_UTF8).lstrip())
    is_mbox = head.startswith(b"From ", start) or entry.suffix in (".mbox", ".mbx")
    size = stream.seek(0, io.SEEK_END)
    starts = [start, *(_later_starts(stream, start, lambda done: advance(done / size)) if is_mbox else ())]
    for begin, end in pairwise([*starts, size]):
        load = partial(_load, stream, begin, is_mbox)
        headers = header_block(load(min(end - begin, _FIRST_READ)))
        if len(headers) > _FIRST_READ - _OVERLAP:
            headers = header_block(load(min(end - begin, HEADER_BYTES)))
        yield Stored(headers, partial(load, min(end - begin, MAIL_BYTES + 1)))


def mails_beside(entry: Entry) -> Iterator[Stored]:
    """The single mails of its folder."""
    folder = entry.path.parent
    for path in neighbours.children(entry, folder):
        if path.suffix.lower() == ".eml" or (folder.name in MAILDIR and path.name[:1].isdigit()):
            headers = _start_of(takewhile(bytes.strip, neighbours.lines_of(entry, path)), HEADER_BYTES)
            yield Stored(headers, partial(_load_beside, entry, path))


def _later_starts(stream: IO[bytes], position: int, advance: Callable[[int], None]) -> Iterator[int]:
    stream.seek(position)
    while chunk := stream.read(_CHUNK_BYTES + _OVERLAP):
        yield from (
            position + each.start() + 1 for each in _NEXT_ENVELOPE.finditer(chunk) if each.start() < _CHUNK_BYTES
        )
        advance(position + len(chunk))
        position = stream.seek(position + _CHUNK_BYTES)


def _load(stream: IO[bytes], start: int, is_mbox: bool, size: int) -> bytes:
    stream.seek(start)
    data = stream.read(size)
    return _ESCAPED.sub(b"\n", data) if is_mbox and size <= MAIL_BYTES else data


def _load_beside(entry: Entry, path: PurePath) -> bytes:
    return _start_of(neighbours.lines_of(entry, path), MAIL_BYTES)


def _start_of(lines: Iterator[bytes], limit: int) -> bytes:
    data = bytearray()
    for line in lines:
        data += line
        if len(data) > limit:
            break
    return bytes(data).removeprefix(codecs.BOM_UTF8)
