"""A folder that is imported again: which of its files are as they were, and which of its documents are gone."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from stat import S_ISREG
from typing import Protocol

from prismdb.formats.common.containers import Member
from prismdb.formats.common.entry import Entry
from prismdb.formats.messengers.reading import lookalike
from prismdb.model.capsule import key_of
from prismdb.model.remarks import Listed, Stamped, StoredDocument, StoredFile

_READERS_VERSION = 1  # raise it when a reader finds more in the same file, so that each is read once more
# The first release stored these as documents too.
_RECORD_SUFFIXES = (".log", ".eml", ".mbox", ".mbx")
_RECORD_FOLDERS = ("log", "logs", "tool-results")
_BLANK_BYTES = 8


class Earlier(Protocol):
    """What earlier imports have left."""

    def unchanged(self, file: Stamped) -> StoredFile | None: ...

    def has_read(self, file: str) -> bool: ...

    def chats(self, prefix: str) -> dict[str, set[tuple[str, str]]]:
        """The sources that start so, each with its messages' ids and speakers."""

    def document(self, source: str, message_id: str) -> str | None:
        """The text of a stored message, if it has the role of a document."""

    def documents(self, prefix: str) -> Iterable[StoredDocument]:
        """Of the sources that start so, those that are one document, and not among an agent's logs."""


def stamped(file: PurePath) -> Stamped:
    """The time of the last change cannot be set back, as that of the last modification can."""
    status = Path(file).stat()
    return Stamped(str(file), key_of(_READERS_VERSION, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def listed(folder: Entry, members: Sequence[Member], earlier: Earlier) -> Listed:
    return Listed(folder.part(""), tuple(_gone(folder, members, earlier)))


def _gone(folder: Entry, members: Sequence[Member], earlier: Earlier) -> Iterator[StoredDocument]:
    present = {each.name for each in members if each.size > _BLANK_BYTES}
    prefix, folded = folder.part(""), {name.casefold() for name in present}
    for stored in earlier.documents(prefix):
        if (name := stored.source.removeprefix(prefix)) in present or _is_a_record(PurePath(name)):
            continue
        file = Path(folder.path, name)
        # The first release left no stamps. A source's default name tells its folder, but several may share another.
        is_from_here = earlier.has_read(str(file)) or not (folder.job.source or stored.came_alone)
        if is_from_here and (name.casefold() in folded or _is_missing(file)) and not lookalike(stored.opening):
            yield stored


def _is_a_record(name: PurePath) -> bool:
    """Logs, mail and exports are pruned or tidied away, and their words are still wanted."""
    is_among_them = any(folder.suffix.lower() == ".zip" or folder.name in _RECORD_FOLDERS for folder in name.parents)
    return is_among_them or name.suffix.lower() in _RECORD_SUFFIXES


def _is_missing(file: Path) -> bool:
    """Or emptied. One that cannot be looked at may well be there, as may one in iCloud or behind a broken link."""
    try:
        status = file.lstat()
        return S_ISREG(status.st_mode) and status.st_size <= _BLANK_BYTES and not file.read_bytes().strip()
    except FileNotFoundError:
        return not (file.with_name(f".{file.name}.icloud").exists() or any(each.is_symlink() for each in file.parents))
    except (OSError, ValueError):
        return False
