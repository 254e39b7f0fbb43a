"""What a file says of its sources, beside their messages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Keys of a source's metadata.
FOLDER = "cwd"  # where the conversation began
FOLDER_KEY = "cwd_key"  # for a log that has only a hash or a slug of that; see `model.projects`
REPOSITORY = "repository"  # the root of that, which outlasts a worktree
BRANCH = "branch"
TITLE = "title"  # an import's, which the one that a caller gives overrides
AGENT_LOG = "agent_log"
REPLACES = "replaces"  # hashes of the names of the sources that it took over from


@dataclass(frozen=True, slots=True)
class Described:
    """A source's title and metadata, as far as the file gives them. It may come before or after the messages.

    A coding agent's reader says `from_agent_log` before a source's first message, since logs get fuller redaction.
    """

    source: str
    title: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    from_agent_log: bool = False


@dataclass(frozen=True, slots=True)
class Abandoned:
    """A turn that the user took back. If an earlier import stored it, it is hidden, with its pieces (`id#2` and on)."""

    source: str
    message: str


@dataclass(frozen=True, slots=True)
class Bookmark:
    """Where a later import of a growing log can go on. It is erased with `source`, and `state` holds no one's words."""

    source: str
    file: str
    state: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Stamped:
    """A folder's file has been read to its end. While its `stamp` stays the same, it need not be read again."""

    file: str
    stamp: int


@dataclass(frozen=True, slots=True)
class Unread:
    """A folder's file is as it was when it was stamped. These are its sources."""

    sources: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Listed:
    """A folder's sources start with `prefix`. These documents came from it, and their files are gone."""

    prefix: str
    gone: tuple["StoredDocument", ...]


@dataclass(frozen=True, slots=True)
class RawCopy:
    """The file that has just been read to its end may be stored as one raw document. `head` is its first bytes."""

    source: str
    head: bytes


Remark = Described | Abandoned | Bookmark | Stamped | Unread | Listed | RawCopy


class StoredFile(NamedTuple):
    """What an earlier import made of a file."""

    sources: tuple[str, ...]
    message_ids: Iterable[str]


class StoredDocument(NamedTuple):
    source: str
    opening: str
    came_alone: bool  # by an import of its file, and not of a folder
    was_gone: bool
