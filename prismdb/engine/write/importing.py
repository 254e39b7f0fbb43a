"""Storing a stream of imported messages in bounded commits, so that other writers get their turn."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prismdb.engine.write.checking import CheckedMessage, checked_message
from prismdb.engine.write.operations import AddMessages, Tally
from prismdb.engine.write.writer import Writer
from prismdb.model.capsule import format_id, key_of
from prismdb.model.errors import InputError
from prismdb.model.limits import checked_name
from prismdb.model.message import Message, Skipped
from prismdb.model.reports import AddReport, Backlog

Records = Iterable[tuple[str, Message] | Skipped]


@dataclass(frozen=True)
class GroupLimits:
    messages: int
    bytes: int


def import_records(
    writer: Writer, scope: str, records: Records, metadata: Mapping[str, Any], revive: bool, most: GroupLimits
) -> AddReport:
    writer.store.check_writable()
    tally = Tally()
    incoming = _incoming(records, metadata, tally)
    if writer.open_batch():
        writer.submit(AddMessages(scope, list(incoming), tally, imported=True, revive=revive))
        return tally.report
    left = Backlog()
    with writer.maintenance.held(then_wait=False):
        for group in _groups(incoming, most):
            operations = [AddMessages(scope, group, tally, imported=True, revive=revive)]
            writer.prepare(operations)
            left = writer.commit(operations, {})[scope]
    return tally.publish(*writer.maintenance.catch_up(scope, left))


def _incoming(records: Records, metadata: Mapping[str, Any], tally: Tally) -> Iterator[CheckedMessage]:
    occurrences: Counter[int] = Counter()
    refused, any_stored = None, False
    for record in records:
        if isinstance(record, Skipped):
            tally.skips.append(record)
            continue
        source, message = record
        try:
            new = checked_message(checked_name("source", source), message, metadata)
        except InputError as error:
            refused = error
            tally.skips.append(Skipped("cannot be stored", f"{source:.200}, message {message.id!s:.80}: {error}"))
            continue
        if new.id is None:
            content = key_of(new.source, new.role, new.digest)
            occurrences[content] += 1
            new.id = format_id(key_of(content, occurrences[content]))
        any_stored = True
        yield new
    if refused and not any_stored:
        raise refused


def _groups(incoming: Iterable[CheckedMessage], most: GroupLimits) -> Iterator[list[CheckedMessage]]:
    group: list[CheckedMessage] = []
    size = 0
    for new in incoming:
        weight = len(new.text.encode()) + len(new.details)
        if group and (len(group) >= most.messages or size + weight > most.bytes):
            yield group
            group, size = [], 0
        group.append(new)
        size += weight
    if group:
        yield group
