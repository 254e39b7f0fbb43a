"""What `add_file` accepts: a file, a folder or an archive, as a stream of messages with their sources."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from prismdb.formats import folders
from prismdb.formats.coding_agents import companions
from prismdb.formats.coding_agents.reading import AGENTS
from prismdb.formats.common import containers
from prismdb.formats.common.blobs import without_base64
from prismdb.formats.common.containers import READ_ERRORS, Allowance, Member
from prismdb.formats.common.entry import Entry, Job, StandIn, UnreadableError
from prismdb.formats.common.fields import checked_columns
from prismdb.formats.common.timestamps import DATE_ORDERS
from prismdb.formats.detection import ANY_AGENT, FORMATS, SUFFIXES, detect, is_known_kind
from prismdb.formats.documents import shapes
from prismdb.formats.messengers import reading as messengers
from prismdb.model.errors import InputError
from prismdb.model.limits import checked_name
from prismdb.model.message import DOCUMENT_ID, Former, Found, Skipped
from prismdb.model.remarks import Abandoned, Bookmark, RawCopy, Unread

_PROGRESS_STEPS = 1000
_PATH = re.compile(r"[^\0\ud800-\udc7f\udd00-\udfff]+")  # the other surrogates stand for bytes of a file's name
_DATABASE_SUFFIXES = (".prism", ".wal")
_COMPARED_BYTES = 4_096
_NO_MESSAGES = "no messages"
_NOT_A_CONVERSATION = "not one of the export's conversations"


def read_path(
    path: str | os.PathLike[str],
    *,
    source: str | None = None,
    format: str | None = None,
    columns: Mapping[str, str | int] | None = None,
    date_order: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    bookmark: Callable[[str], Mapping[str, Any] | None] = lambda file: None,
    earlier: folders.Earlier | None = None,
) -> Iterator[Found]:
    """Each message with the name of its source, each record that was left out, and the readers' remarks.

    `source` names a file that is one conversation or document, and goes before the names where there are many.
    `on_progress` takes the bytes read and the bytes in all. `bookmark` gives the state of a file's last `Bookmark`.
    With `earlier`, a folder's unchanged files are left unread. A path that yields no message raises,
    unless it is a log that is being followed.
    """
    if not isinstance(path, str | os.PathLike) or not _PATH.fullmatch(str(os.fspath(path))):
        raise InputError(f"path must name a file or a folder, not {path!r:.80}")
    format = _choice("format", format, tuple(FORMATS))
    job = Job(
        None if source is None else checked_name("source", source),
        checked_columns(columns),
        _choice("date_order", date_order, DATE_ORDERS),
        bookmark=bookmark,
        chats=earlier.chats if earlier else lambda prefix: {},
        document=earlier.document if earlier else lambda source, message_id: None,
    )
    found = _Import(job, format, earlier).read(Path(os.path.expanduser(path)), on_progress)  # noqa: PTH111 - `Path`'s can raise
    return _with_distinct_ids(found)


def _choice(what: str, value: object, choices: tuple[str, ...]) -> str | None:
    if value is not None and str(value).lower() not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}; not {value!r:.60}")
    return None if value is None else str(value).lower()


class _Import:
    def __init__(self, job: Job, format: str | None, earlier: folders.Earlier | None) -> None:
        self._job, self._format, self._earlier = job, format, earlier
        self._failures = 0

    def read(self, path: Path, on_progress: Callable[[int, int], None] | None) -> Iterator[Found]:
        try:
            resolved = Path(os.path.realpath(path, strict=True))
            is_folder = resolved.is_dir()
            if not is_folder and not resolved.is_file():
                raise UnreadableError("not a regular file", "save it as a file first")
            listing = list(containers.walk(path)) if is_folder else []
            size = sum(each.size for each in listing if isinstance(each, Member)) if is_folder else path.stat().st_size
            source, opener = self._job.source or str(resolved), partial(containers.open_file, resolved)
            entry = Entry(str(path), source, size, opener, _Progress(size, on_progress).advance, self._job, resolved)
            entry.advance(0)
            yield from self._checked(self._folder(entry, listing) if is_folder else self._file(entry))
            entry.advance(1)
        except READ_ERRORS as error:
            raise InputError(f"cannot import {path}: {_cause(error)}") from None
        except UnreadableError as error:
            raise InputError(f"cannot import {path}: {error}") from None

    def _checked(self, found: Iterator[Found]) -> Iterator[Found]:
        return found if self._format == ANY_AGENT else _some_message(found)

    def _read_file(self, entry: Entry) -> Iterator[Found]:
        if self._format in (None, *AGENTS) and (folder := companions.folder_of(entry)) is not None:
            return companions.read(entry, folder, FORMATS[SUFFIXES[entry.suffix]])
        return (FORMATS[self._format] if self._format else detect(entry))(entry)

    def _file(self, entry: Entry, depth: int = 0, allowance: Allowance | None = None) -> Iterator[Found]:
        # Merely opening and closing a database would drop this process's lock on it.
        if entry.suffix in _DATABASE_SUFFIXES:
            raise UnreadableError("a database", "use `export` and `restore` to copy one")
        if containers.is_archive(entry) and shapes.format_of(entry) is None:
            allowance = allowance or Allowance(entry.size)
            with containers.unzipped(entry, depth, allowance) as listing:
                yield from self._members(entry, listing, depth + 1, allowance)
            return
        raw_copy, may_be_raw = Former(entry.source, DOCUMENT_ID), False
        for found in self._read_file(entry):
            if isinstance(found, tuple) and not found[1].places:
                source, message = found
                may_be_raw |= message.formerly == raw_copy
                if (content := without_base64(message.content)) is not message.content:
                    found = source, replace(message, content=content)
            yield found
        if may_be_raw:
            yield RawCopy(entry.source, entry.head[:_COMPARED_BYTES])

    def _folder(self, entry: Entry, listing: list[Member | Skipped]) -> Iterator[Found]:
        if self._earlier and self._format != ANY_AGENT:
            yield folders.listed(entry, [each for each in listing if isinstance(each, Member)], self._earlier)
        yield from self._members(entry, listing)

    def _member(self, entry: Entry, depth: int, allowance: Allowance | None) -> Iterator[Found]:
        found = self._checked(self._file(entry, depth, allowance))
        if depth or not self._earlier:
            yield from found
        elif stored := self._earlier.unchanged(stamped := folders.stamped(entry.path)):
            if entry.suffix == ".jsonl":  # a log that is read later may be a fork of this one
                self._job.replayable_ids.update(stored.message_ids)
            yield Unread(stored.sources)
        else:
            failures = self._failures
            yield from found
            if self._failures == failures:  # in an archive, a file may be readable next time
                yield stamped

    def _or_skipped(self, found: Iterator[Found], label: str) -> Iterator[Found]:
        try:
            yield from found
        except UnreadableError as error:
            self._failures += error.reason != _NO_MESSAGES
            yield Skipped(error.reason, f"{label}: {error.detail}")
        except READ_ERRORS as error:
            self._failures += 1
            yield Skipped("unreadable", f"{label}: {_cause(error)}")

    def _reason_to_skip(self, entry: Entry) -> str | None:
        if self._format in (None, ANY_AGENT, *AGENTS) and companions.is_sidecar(entry):
            return companions.SIDECAR
        if self._format in (None, *messengers.READERS) and messengers.is_sidecar(entry):
            return _NOT_A_CONVERSATION
        return None if self._format or is_known_kind(entry) else "unknown kind of file"

    def _members(
        self, parent: Entry, listing: list[Member | Skipped], depth: int = 0, allowance: Allowance | None = None
    ) -> Iterator[Found]:
        members = messengers.oldest_first(each for each in listing if isinstance(each, Member))
        repeats = containers.repeats_an_export(members, in_archive=depth > 0)
        total, done = sum(member.size for member in members) or 1, 0
        archive = {PurePath(member.name): member.open for member in members} if depth else None
        for member in members:
            advance = partial(_advance_part, parent.advance, done / total, member.size / total)
            label = f"{parent.label}/{member.name}"
            path = PurePath(member.name) if depth else parent.path / member.name
            source = parent.part(member.name)
            entry = Entry(label, source, member.size, member.open, advance, self._job, path, archive, is_member=True)
            done += member.size
            if reason := _NOT_A_CONVERSATION if member.name in repeats else self._reason_to_skip(entry):
                yield Skipped(reason, label)
            else:
                yield from self._or_skipped(self._member(entry, depth, allowance), label)
            advance(1)
        yield from (each for each in listing if isinstance(each, Skipped))


class _Progress:
    """Reports only forward steps that are large enough to see."""

    def __init__(self, total: int, on_progress: Callable[[int, int], None] | None) -> None:
        self._total = total
        self._on_progress = on_progress
        self._step = -1

    def advance(self, share: float) -> None:
        step = min(int(share * _PROGRESS_STEPS), _PROGRESS_STEPS)
        if step > self._step and self._on_progress:
            self._step = step
            self._on_progress(self._total * step // _PROGRESS_STEPS, self._total)


def _advance_part(advance: Callable[[float], None], start: float, width: float, share: float) -> None:
    advance(start + width * min(share, 1))


def _cause(error: Exception) -> str:
    return (error.strerror or str(error)) if isinstance(error, OSError) else f"the archive is damaged ({error})"


def _some_message(found: Iterator[Found]) -> Iterator[Found]:
    """All that was found, unless it has no message and no news of a file that was imported before."""
    held: list[Found] = []
    for each in found:
        if isinstance(each, tuple | Bookmark | Abandoned | Unread):
            yield from held
            yield each
            yield from found
            return
        held.append(each)
    skips = [each for each in held if isinstance(each, Skipped)]
    first = {skip.reason: skip.where for skip in reversed(skips)}
    counts = Counter(skip.reason for skip in skips).most_common(3)
    summary = "; ".join(f"{count:,} skipped as {reason} ({first[reason]})" for reason, count in counts)
    raise UnreadableError(_NO_MESSAGES, summary or "it has no rows, records or files")


def _with_distinct_ids(found: Iterator[Found]) -> Iterator[Found]:
    """An id that comes again with other words gets `~2`, `~3` and so on, or each import would revise it twice."""
    uses: Counter[int] = Counter()
    seen: set[int] = set()
    for each in found:
        if not isinstance(each, tuple) or each[1].id is None or isinstance(each[1], StandIn):
            yield each
            continue
        source, message = each
        key = hash((source, message.id))
        version = hash((key, message.role, message.content, message.timestamp))
        if version in seen:
            yield Skipped("duplicate", f"{source} message {message.id}")
            continue
        seen.add(version)
        uses[key] += 1
        yield each if uses[key] == 1 else (source, replace(message, id=f"{message.id}~{uses[key]}"))
