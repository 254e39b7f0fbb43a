"""A message on its way in, and as it is read back."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

from prismdb.model.pointer import Pointer
from prismdb.model.remarks import Remark

USER = "user"
ASSISTANT = "assistant"
SYSTEM = "system"
TOOL_CALL = "tool_call"
TOOL_RESULT = "tool"
DOCUMENT = "document"

DEFAULT_SOURCE = "default"
DOCUMENT_ID = "document"  # of the one message that a file of prose becomes
OWN_OUTPUT = "prismdb's own output"  # a reason for a skip
# A key of metadata: a pack in pieces, each its own text, or a quote's pointer or a note's id with a start and an end.
KEPT_PACK = "agents_quotes"


class Place(NamedTuple):
    """Where a section or a speaker's turn starts in a document. No span crosses one."""

    offset: int
    label: str


class Former(NamedTuple):
    """Where the first release stored an imported message. Without an `id`, it made one of the role and the text."""

    source: str
    id: str | None = None
    text: str = ""
    role: str = USER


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
    dated_at_creation: bool = field(default=False, repr=False)  # so an imported edit is dated when it is stored
    formerly: Former | None = field(default=None, repr=False)
    has_global_id: bool = field(default=False, repr=False)  # so it stays forgotten if its source gets another name


class SentMessage(dict[str, Any]):
    """A chat message that `context` made. `add` does not store it, unless the caller has changed it."""

    as_made: dict[str, Any] | None = None  # not in a copy that a library makes by calling the class

    @classmethod
    def of(cls, message: dict[str, Any]) -> Self:
        sent = cls(deepcopy(message))
        sent.as_made = message
        return sent


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that was not stored. `reason` is a short fixed phrase, so that skips can be counted by it."""

    reason: str
    where: str


Found = tuple[str, Message] | Skipped | Remark  # a message comes with its source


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
