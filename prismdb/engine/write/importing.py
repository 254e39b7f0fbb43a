"""A stream of imported messages as writes of bounded size, so that other writers get their turn between them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.checking import CheckedMessage, checked_message
from prismdb.model.capsule import format_id, key_of
from prismdb.model.errors import InputError
from prismdb.model.limits import checked_name
from prismdb.model.message import Found, Skipped


@dataclass(frozen=True)
class GroupLimits:
    messages: int
    bytes: int


def import_operations(
    scope: str, records: Iterable[Found], metadata: Mapping[str, Any], revive: bool, most: GroupLimits
) -> Iterator[AddMessages]:
    """At least one, each within the limits. The records are read as the operations are taken."""
    group: list[CheckedMessage] = []
    skips: list[Skipped] = []
    size = 0
    for record in _checked(records, metadata):
        if isinstance(record, Skipped):
            skips.append(record)
            continue
        weight = len(record.text.encode()) + len(record.details)
        if group and (len(group) >= most.messages or size + weight > most.bytes):
            yield AddMessages(scope, group, skips, imported=True, revive=revive, callers_keys=metadata)
            group, skips, size = [], [], 0
        group.append(record)
        size += weight
    yield AddMessages(scope, group, skips, imported=True, revive=revive, callers_keys=metadata)


def _checked(records: Iterable[Found], metadata: Mapping[str, Any]) -> Iterator[CheckedMessage | Skipped]:
    occurrences: Counter[int] = Counter()
    refused, any_stored = None, False
    for record in records:
        if isinstance(record, Skipped):
            yield record
        if not isinstance(record, tuple):
            continue
        source, message = record
        try:
            new = checked_message(checked_name("source", source), message, metadata)
        except InputError as error:
            refused = error
            yield Skipped("cannot be stored", f"{source:.200}, message {message.id!s:.80}: {error}")
            continue
        if new.id is None:
            content = key_of(new.source, new.role, new.digest)
            occurrences[content] += 1
            new.id = format_id(key_of(content, occurrences[content]))
        any_stored = True
        yield new
    if refused and not any_stored:
        raise refused
