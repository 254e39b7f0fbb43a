"""One file on its way in, and the protocol of the readers that turn it into messages."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import PurePath, PurePosixPath
from typing import IO, Any, Protocol

from prismdb.formats.common.encodings import decoded
from prismdb.model.caching import cached_property
from prismdb.model.errors import InputError
from prismdb.model.message import Found, Message

WHOLE_FILE_BYTES = 512 * 2**20
STREAMED_FROM_BYTES = 16 * 2**20
_OPENING_BYTES = 2**20
_HEAD_BYTES = 65_536


class UnreadableError(InputError):
    """A whole file cannot be imported. Inside a folder or an archive it is skipped, under `reason`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason
        self.detail = detail


class StandIn(Message):
    """It holds the place of a message that is missing. If that one comes, in any import, it is the next revision."""

    __slots__ = ()


@dataclass(frozen=True)
class Job:
    """What all the files of one import share."""

    source: str | None = None
    columns: Mapping[str, str | int] = field(default_factory=dict)
    date_order: str | None = None
    replayable_ids: set[str] = field(default_factory=set)
    cache: dict[Hashable, Any] = field(default_factory=dict)  # what readers learn once for many files
    bookmark: Callable[[str], Mapping[str, Any] | None] = lambda file: None  # the state of a file's last `Bookmark`
    # The stored sources whose names start so, each with its messages' ids and speakers.
    chats: Callable[[str], dict[str, set[tuple[str, str]]]] = lambda prefix: {}
    document: Callable[[str, str], str | None] = lambda source, message_id: None  # a stored one's text


@dataclass(frozen=True)
class Entry:
    """A file, on disk or in an archive.

    `label` names it in reports, and `source` is the source of what it holds. `advance` takes the share read so far.
    `path` is its real path, or its path among the files of its `archive`. It `is_member` of a folder or an archive
    that is being imported, or else was named by itself.
    """

    label: str
    source: str
    size: int
    open: Callable[[], IO[bytes]]
    advance: Callable[[float], None]
    job: Job
    path: PurePath
    archive: Mapping[PurePath, Callable[[], IO[bytes]]] | None = None
    is_member: bool = False

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.label).suffix.lower()

    @property
    def is_large(self) -> bool:
        return self.size >= STREAMED_FROM_BYTES

    def contents(self) -> bytes:
        if self.size > WHOLE_FILE_BYTES:
            raise UnreadableError(
                "file too large", f"it has {self.size:,} bytes and the limit is {WHOLE_FILE_BYTES:,}; split it"
            )
        with self.open() as stream:
            return stream.read(self.size)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, which tell a binary format."""
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def text(self) -> str:
        return _text_of(self.contents())

    @cached_property
    def opening(self) -> str:
        """Enough of the text to tell its format."""
        if not self.is_large:
            return self.text[:_OPENING_BYTES].lstrip()
        with self.open() as stream:
            return _text_of(stream.read(_OPENING_BYTES)).lstrip()

    def part(self, key: str) -> str:
        """The source of one of the file's several conversations."""
        return f"{self.source}/{key}"

    def exported(self, name: str, *, is_whole_file: bool = False) -> str:
        """The source of a conversation that its application has named, whichever file carries it."""
        given = self.job.source
        if given is None:
            return name
        return given if is_whole_file and given == self.source else f"{given}/{name}"


class Reader(Protocol):
    def __call__(self, entry: Entry, /) -> Iterator[Found]:
        """Each message with its source, and each record left out. Raises `UnreadableError` before the first."""


def lazy_reader(module: str) -> Reader:
    """A module's `read`, loaded at its first use. Some parsers are slow to load, and a hook imports at every turn."""
    return lambda entry: import_module(f"prismdb.formats.{module}").read(entry)


def _text_of(data: bytes) -> str:
    text = decoded(data)
    if text is None:
        raise UnreadableError("not a text file", "it is binary; convert it to text first")
    return text
