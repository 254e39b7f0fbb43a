"""A stream of imported records as writes of bounded size, so that other writers get their turn between them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.checking import CheckedMessage, checked_message, checked_metadata
from prismdb.ingest.redaction import TOOL_ROLES, Redactor
from prismdb.model import limits
from prismdb.model.capsule import format_id, key_of
from prismdb.model.errors import InputError
from prismdb.model.message import Found, Message, Skipped
from prismdb.model.remarks import AGENT_LOG, FOLDER, TITLE, Bookmark, Described, Remark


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

    def bookmarked(self, file: str) -> str:
        """Under another source's name, a file has not been read."""
        return format_id(key_of(os.fsencode(file), self.source))


class Import:
    def __init__(self, scope: str, options: ImportOptions) -> None:
        self._scope, self._options = scope, options
        self._facts: dict[str, dict[str, Any]] = {}  # by source
        self._occurrences: Counter[int] = Counter()
        self._unredacted_occurrences: Counter[int] = Counter()

    def operations(self, records: Iterable[Found]) -> Iterator[AddMessages]:
        """At least one, each within the limits. The records are read as the operations are taken."""
        group: list[CheckedMessage] = []
        others: list[Skipped | Remark] = []
        size, options = 0, self._options
        for record in self._checked(records):
            if not isinstance(record, CheckedMessage):
                others.append(record)
                continue
            weight = len(record.text.encode()) + len(record.details)
            if group and (len(group) >= options.group_messages or size + weight > options.group_bytes):
                yield self._operation(group, others)
                group, others, size = [], [], 0
            group.append(record)
            size += weight
        yield self._operation(group, others)

    def _operation(self, group: list[CheckedMessage], others: list[Skipped | Remark]) -> AddMessages:
        """Each source is described in the commit that has its messages, so none is ever seen without its project."""
        options, remarks = self._options, [each for each in others if not isinstance(each, Skipped)]
        default = {FOLDER: options.folder} if options.folder else {}
        sources = dict.fromkeys(each.source for each in (*group, *remarks))
        facts = ((source, default | self._facts.get(source, {})) for source in sources)
        return AddMessages(
            self._scope,
            group,
            [each for each in others if isinstance(each, Skipped)],
            imported=True,
            revive=options.revive,
            callers_keys=options.metadata,
            remarks=[
                *(Described(source, None, metadata) for source, metadata in facts if metadata),
                *(each for each in remarks if not isinstance(each, Described)),
            ],
        )

    def _checked(self, records: Iterable[Found]) -> Iterator[CheckedMessage | Skipped | Remark]:
        refused, any_stored = None, False
        for record in records:
            if not isinstance(record, tuple):
                yield record if isinstance(record, Skipped) else self._noted(record)
                continue
            source, message = record
            try:
                new = self._checked_message(limits.checked_name("source", source), message)
            except InputError as error:
                refused = error
                yield Skipped("cannot be stored", f"{source:.200}, message {message.id!s:.80}: {error}")
                continue
            any_stored = True
            yield new
        if refused and not any_stored:
            raise refused

    def _noted(self, remark: Remark) -> Remark:
        remark = replace(remark, source=limits.checked_text("source", remark.source, len(remark.source)))
        if isinstance(remark, Bookmark):
            return replace(remark, file=self._options.bookmarked(remark.file))
        if isinstance(remark, Described):
            known = self._facts.setdefault(remark.source, {})
            known |= checked_metadata({key: value for key, value in remark.metadata.items() if value is not None})
            known |= {AGENT_LOG: True} if remark.from_agent_log else {}
            if title := remark.title:
                title = Redactor(keys_only=AGENT_LOG not in known).value(title) if self._options.redact else title
                known |= checked_metadata({TITLE: title[: limits.NAME_CHARS]})
        return remark

    def _checked_message(self, source: str, message: Message) -> CheckedMessage:
        options = self._options
        redactor = Redactor(keys_only=message.role not in TOOL_ROLES and AGENT_LOG not in self._facts.get(source, ()))
        if message.id is not None:
            return checked_message(source, message, options.metadata, redactor if options.redact else None)
        # A made-up id is a hash, against which a password could be guessed. So it is always that of the redacted text.
        new = clean = checked_message(source, message, options.metadata, redactor)
        if clean.redacted:
            exact = checked_message(source, message, options.metadata)
            new = clean if options.redact else exact
            new.former_id = _id_of(exact, self._unredacted_occurrences)
        new.id = _id_of(clean, self._occurrences)
        return new


def _id_of(new: CheckedMessage, occurrences: Counter[int]) -> str:
    content = key_of(new.source, new.role, new.digest)
    occurrences[content] += 1
    return format_id(key_of(content, occurrences[content]))
