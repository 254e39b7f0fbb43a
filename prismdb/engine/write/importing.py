"""A stream of imported records as writes of bounded size, so that other writers get their turn between them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from prismdb.engine.write.bookmarks import Bookmarker, came_alone
from prismdb.engine.write.checking import CheckedMessage, checked_message, checked_metadata
from prismdb.engine.write.imported import ImportMessages
from prismdb.formats.common.blobs import without_base64
from prismdb.ingest.redaction import TOOL_ROLES, Redactor
from prismdb.model import limits
from prismdb.model.capsule import format_id, key_of
from prismdb.model.errors import InputError
from prismdb.model.message import DOCUMENT_ID, Former, Found, Message, Skipped
from prismdb.model.remarks import (
    AGENT_LOG,
    FOLDER,
    TITLE,
    Abandoned,
    Bookmark,
    Described,
    Listed,
    RawCopy,
    Remark,
    Stamped,
    Unread,
)


@dataclass(frozen=True)
class ImportOptions:
    """`metadata` has been checked. `folder` is for the sources whose files name none."""

    source: str | None
    metadata: Mapping[str, Any]
    folder: str | None
    revive: bool
    redact: bool
    group_messages: int
    group_bytes: int

    def bookmarker(self, reading: Mapping[str, Any]) -> Bookmarker:
        """`reading` has the readers' own options."""
        return Bookmarker(self.source, key_of(ascii((self.metadata, self.folder, self.redact, reading))))


@dataclass
class _Group:
    messages: list[CheckedMessage] = field(default_factory=list)
    skips: list[Skipped] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    raw_copies: list[RawCopy] = field(default_factory=list)
    size: int = 0


class Import:
    def __init__(self, scope: str, options: ImportOptions, bookmarker: Bookmarker) -> None:
        self._scope, self._options, self._bookmarker = scope, options, bookmarker
        self._group = _Group()
        self._unstamped: dict[str, None] = {}  # the sources of the messages since the last stamp
        self._listed: Listed | None = None
        self._facts: dict[str, dict[str, Any]] = {}  # by source
        self._ids, self._former_ids = _MadeUpIds(), _MadeUpIds()

    def operations(self, records: Iterable[Found]) -> Iterator[ImportMessages]:
        """At least one, each within the limits. The records are read as the operations are taken."""
        refused, any_stored = None, False
        for record in records:
            if not isinstance(record, tuple):
                self._note(record)
                continue
            source, message = record
            try:
                new = self._checked(limits.checked_name("source", source), message)
            except InputError as error:
                refused = error
                self._note(Skipped("cannot be stored", f"{source:.200}, message {message.id!s:.80}: {error}"))
                continue
            any_stored, weight = True, len(new.text.encode()) + len(new.details)
            if self._is_full(weight):
                yield self._operation()
            self._group.messages.append(new)
            self._group.size += weight
            self._unstamped[new.source] = None
            if new.id == DOCUMENT_ID and not self._listed:
                self._group.remarks.append(came_alone(new.source))
        if refused and not (any_stored or any(isinstance(each, Unread) for each in self._group.remarks)):
            raise refused
        yield self._operation()

    def _is_full(self, weight: int) -> bool:
        group, options = self._group, self._options
        is_over = len(group.messages) >= options.group_messages or group.size + weight > options.group_bytes
        return is_over and bool(group.messages)

    def _operation(self) -> ImportMessages:
        """Each source is described in the commit that has its messages, so none is ever seen without its project."""
        options, group, self._group = self._options, self._group, _Group()
        default = {FOLDER: options.folder} if options.folder else {}
        described = [each for each in group.remarks if isinstance(each, Described)]
        sources = dict.fromkeys([each.source for each in group.messages] + [each.source for each in described])
        facts = ((source, default | self._facts.get(source, {})) for source in sources)
        return ImportMessages(
            self._scope,
            group.messages,
            group.skips,
            revive=options.revive,
            callers_keys=options.metadata,
            remarks=[
                *(Described(source, None, metadata) for source, metadata in facts if metadata),
                *(each for each in group.remarks if not isinstance(each, Described)),
            ],
            folder=self._listed,
            raw_copies=group.raw_copies,
        )

    def _note(self, record: Skipped | Remark) -> None:
        remarks = self._group.remarks
        if isinstance(record, Described | Abandoned | Bookmark | RawCopy):
            record = replace(record, source=limits.checked_text("source", record.source, len(record.source)))
        match record:
            case Skipped():
                self._group.skips.append(record)
            case Listed():
                self._listed = record
            case RawCopy():
                self._group.raw_copies.append(record)
            case Stamped():
                remarks += [self._bookmarker.of_file(record, source) for source in self._unstamped]
                self._unstamped = {}
            case Bookmark():
                remarks.append(self._bookmarker.of_log(record))
            case Described():
                self._learn(record)
                remarks.append(record)
            case _:
                remarks.append(record)

    def _learn(self, remark: Described) -> None:
        known = self._facts.setdefault(remark.source, {})
        known |= checked_metadata({key: value for key, value in remark.metadata.items() if value is not None})
        known |= {AGENT_LOG: True} if remark.from_agent_log else {}
        if title := remark.title:
            title = Redactor(keys_only=AGENT_LOG not in known).value(title) if self._options.redact else title
            known |= checked_metadata({TITLE: title[: limits.NAME_CHARS]})

    def _checked(self, source: str, message: Message) -> CheckedMessage:
        new = self._redacted(source, message)
        if message.formerly:
            self._recall_former(new, message.formerly)
        return new

    def _redacted(self, source: str, message: Message) -> CheckedMessage:
        options = self._options
        redactor = Redactor(keys_only=message.role not in TOOL_ROLES and AGENT_LOG not in self._facts.get(source, ()))
        if message.id is not None:
            return checked_message(source, message, options.metadata, redactor if options.redact else None)
        # A made-up id is a hash, against which a password could be guessed. So it is always that of the redacted text.
        new = clean = checked_message(source, message, options.metadata, redactor)
        if clean.redacted:
            exact = checked_message(source, message, options.metadata)
            new = clean if options.redact else exact
            new.former_id = None if message.formerly else self._former_ids.next(source, exact.role, exact.digest)
        new.id = self._ids.next(source, clean.role, clean.digest)
        return new

    def _recall_former(self, new: CheckedMessage, former: Former) -> None:
        """Within its source a message keeps its old id, and so is revised."""
        source, text = (
            limits.checked_text("a former message", each, len(each)) for each in (former.source, former.text)
        )
        former_id = former.id or self._former_ids.next(source, former.role, key_of(without_base64(text)))
        if source == new.source and former_id != DOCUMENT_ID:
            new.former_id = former_id
        else:
            new.former = source, former_id


class _MadeUpIds:
    """For messages that have none: a hash of their words, and of how often those have come."""

    def __init__(self) -> None:
        self._occurrences: Counter[int] = Counter()

    def next(self, source: str, role: str, digest: int) -> str:
        content = key_of(source, role, digest)
        self._occurrences[content] += 1
        return format_id(key_of(content, self._occurrences[content]))
