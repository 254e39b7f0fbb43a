"""A message on its way in, and as it is read back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from prismdb.model.pointer import Pointer

USER = "user"
ASSISTANT = "assistant"
SYSTEM = "system"
TOOL_CALL = "tool_call"
TOOL_RESULT = "tool"
DOCUMENT = "document"

DEFAULT_SOURCE = "default"


class Place(NamedTuple):
    """Where a section or a speaker's turn starts in a document. No span crosses one."""

    offset: int
    label: str


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a conversation, or a whole document.

    A tool call and its result are messages of their own, with the tool's `name` and a shared `call_id`. `failed`
    marks a result that reports an error.
    """

    role: str
    content: str
    id: str | None = None
    name: str | None = None
    timestamp: datetime | None = None
    session: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    call_id: str | None = None
    places: tuple[Place, ...] = ()
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that was not stored. `reason` is a short fixed phrase, so that skips can be counted by it."""

    reason: str
    where: str


@dataclass(frozen=True, slots=True)
class StoredMessage:
    """One revision of a message. `pointer` covers all of its content."""

    pointer: Pointer
    role: str
    content: str
    name: str | None
    timestamp: datetime | None
    session: str | None
    metadata: Mapping[str, Any]
    call_id: str | None
    failed: bool = False
