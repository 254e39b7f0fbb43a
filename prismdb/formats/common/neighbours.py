"""Other files of the folder tree or the archive that a file lies in. What cannot be read counts as absent."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath

from prismdb.formats.common.containers import READ_ERRORS, open_file
from prismdb.formats.common.entry import Entry


def children(entry: Entry, folder: PurePath) -> list[PurePath]:
    """In name order."""
    if entry.archive is not None:
        return sorted({folder / path.relative_to(folder).parts[0] for path in entry.archive if folder in path.parents})
    try:
        return sorted(Path(folder).iterdir())
    except OSError:
        return []


def lines_of(entry: Entry, path: PurePath) -> Iterator[bytes]:
    """Links are not followed, as in a folder's walk."""
    with suppress(*READ_ERRORS):
        if entry.archive is not None:
            opener = entry.archive.get(path)
        else:
            opener = partial(open_file, Path(path)) if Path(path).is_file() and not Path(path).is_symlink() else None
        if opener:
            with opener() as stream:
                yield from stream
