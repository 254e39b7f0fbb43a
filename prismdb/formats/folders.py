"""A folder that is imported again: which of its files are as they were, and which of its documents are gone."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Protocol

from prismdb.formats.common.entry import Entry
from prismdb.formats.messengers.reading import lookalike
from prismdb.model.capsule import key_of
from prismdb.model.remarks import Listed, Stamped, StoredDocument, StoredFile

_READERS_VERSION = 1  # raise it when a reader finds more in the same file, so that each is read once more
# The first release stored these as documents too.
_RECORD_SUFFIXES = (".log", ".eml", ".mbox", ".mbx")


class Earlier(Protocol):
    """What earlier imports have left."""

    def unchanged(self, file: Stamped) -> StoredFile | None: ...

    def has_read(self, file: str) -> bool: ...

    def documents(self, prefix: str) -> Iterable[StoredDocument]:
        """Of the sources that start so, those that are one document, and not among an agent's logs."""


def stamped(file: PurePath) -> Stamped:
    """The time of the last change cannot be set back, as that of the last modification can."""
    status = Path(file).stat()
    return Stamped(str(file), key_of(_READERS_VERSION, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def listed(folder: Entry, names: Sequence[str], earlier: Earlier) -> Listed:
    """`names` are those of its files that are not empty."""
    return Listed(folder.part(""), tuple(_gone(folder, names, earlier)))


def _gone(folder: Entry, names: Sequence[str], earlier: Earlier) -> Iterator[str]:
    prefix, present, folded = folder.part(""), set(names), {name.casefold() for name in names}
    for source, opening in earlier.documents(prefix):
        if (name := source.removeprefix(prefix)) in present or _is_a_record(PurePath(name)):
            continue
        file = Path(folder.path, name)
        if folder.job.source and not earlier.has_read(str(file)):  # several folders may share a name
            continue
        if (name.casefold() in folded or _is_missing(file)) and not lookalike(opening):
            yield source


def _is_a_record(name: PurePath) -> bool:
    """Logs, mail and exports are pruned or tidied away, and their words are still wanted."""
    is_in_an_archive = any(folder.suffix.lower() == ".zip" for folder in name.parents)
    return is_in_an_archive or name.suffix.lower() in _RECORD_SUFFIXES or "tool-results" in name.parts


def _is_missing(file: Path) -> bool:
    """Or emptied. One that cannot be looked at may well be there, and so may one behind a link that leads nowhere."""
    try:
        return file.lstat().st_size == 0
    except FileNotFoundError:
        return not any(folder.is_symlink() for folder in file.parents)
    except (OSError, ValueError):
        return False
