"""Folders and zip archives, as the files in them."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.model.message import Skipped

FOLDER_DEPTH = 100
ARCHIVE_BYTES = 8 * 2**30
ARCHIVE_FILES = 200_000
ARCHIVE_DEPTH = 2
# Text shrinks about tenfold. An archive may do far better only while it stays small.
ARCHIVE_RATIO = 200
ARCHIVE_BYTES_AT_ANY_RATIO = 256 * 2**20

READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, UnicodeDecodeError)

_CONVERSATIONS = re.compile(r"conversations(-[0-9]+)?\.json", re.IGNORECASE)
_LIBRARY = re.compile(r"(?:^|/)(?:memories|projects)(?:-[0-9]+)?(?:/[^/]+)?\.(?:json|zip)$", re.IGNORECASE)
_CLUTTER = {"__MACOSX", "__pycache__", "node_modules"}
_ENCRYPTED = 0x1


class Member(NamedTuple):
    """A file, by its path inside the folder or the archive."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]


class Allowance:
    """What one archive, together with those inside it, may expand to."""

    def __init__(self, packed_bytes: int) -> None:
        self._limit = min(ARCHIVE_BYTES, max(ARCHIVE_BYTES_AT_ANY_RATIO, ARCHIVE_RATIO * packed_bytes))
        self._bytes = 0
        self._files = 0

    def spend(self, files: Sequence[zipfile.ZipInfo]) -> None:
        self._bytes += sum(info.file_size for info in files)
        self._files += len(files)
        if self._bytes > self._limit or self._files > ARCHIVE_FILES:
            raise UnreadableError(
                "archive too large",
                f"it expands to {self._bytes:,} bytes in {self._files:,} files, and its limit is {self._limit:,} "
                f"bytes in {ARCHIVE_FILES:,}; if you trust it, unpack it and add the folder",
            )


def walk(folder: Path, inside: str = "") -> Iterator[Member | Skipped]:
    """The files in name order. Links are not followed, so nothing from outside the folder comes in."""
    try:
        with os.scandir(folder / inside) as listing:
            children = sorted(listing, key=lambda child: child.name)
        for child in children:
            name = inside + child.name
            if _is_clutter(child.name):
                yield Skipped("hidden file or folder", str(folder / name))
            elif name.count("/") > FOLDER_DEPTH:
                yield Skipped("nested too deeply", str(folder / name))
            elif child.is_dir(follow_symlinks=False):
                yield from walk(folder, f"{name}/")
            elif child.is_file(follow_symlinks=False):
                yield Member(name, child.stat().st_size, partial(open_file, folder / name))
            else:
                yield Skipped("link or special file", str(folder / name))
    except OSError as error:
        yield Skipped("unreadable", f"{folder / inside}: {error.strerror}")


def open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def is_archive(entry: Entry) -> bool:
    """Office files are zips too, and are not taken for one."""
    return entry.suffix == ".zip" if entry.suffix else entry.head.startswith(b"PK\x03\x04")


@contextmanager
def unzipped(entry: Entry, depth: int, allowance: Allowance) -> Iterator[list[Member | Skipped]]:
    """The files of an archive that lies inside `depth` others. None of them is unpacked under its own name."""
    if depth >= ARCHIVE_DEPTH:
        raise UnreadableError("archive too deep", f"archives may nest {ARCHIVE_DEPTH} deep; unpack it first")
    with _seekable(entry, is_nested=depth > 0) as stream, zipfile.ZipFile(stream) as archive:
        files = sorted((info for info in archive.infolist() if not info.is_dir()), key=lambda info: info.filename)
        allowance.spend(files)
        yield [_member(archive, info, f"{entry.label}/{info.filename}") for info in files]


def repeats_an_export(members: Sequence[Member], *, in_archive: bool) -> set[str]:
    """The files beside an export's conversations, memories and projects. `chat.html` even has abandoned branches."""
    paths = [PurePosixPath(member.name) for member in members]
    homes = {path.parent for path in paths if _CONVERSATIONS.fullmatch(path.name)}
    if in_archive:
        beside = (path for path in paths if not homes.isdisjoint(path.parents))
        return {str(path) for path in beside if not (_CONVERSATIONS.fullmatch(path.name) or _LIBRARY.search(str(path)))}
    return {str(path) for path in paths if path.parent in homes and path.name == "chat.html"}


def _is_clutter(name: str) -> bool:
    return name in _CLUTTER or (name.startswith(".") and name != ".")


def _member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, where: str) -> Member | Skipped:
    if any(map(_is_clutter, info.filename.split("/"))):
        return Skipped("hidden file or folder", where)
    if info.flag_bits & _ENCRYPTED:
        return Skipped("encrypted", where)
    # zipfile holds these two to their declared size as it unpacks; the other methods it does not.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Skipped("unsupported compression", where)
    return Member(info.filename, info.file_size, partial(archive.open, info))


@contextmanager
def _seekable(entry: Entry, *, is_nested: bool) -> Iterator[IO[bytes]]:
    with entry.open() as stream:
        if not is_nested:
            yield stream
            return
        with tempfile.TemporaryFile() as copy:  # each seek in a compressed file would unpack it again
            shutil.copyfileobj(stream, copy)
            yield copy
