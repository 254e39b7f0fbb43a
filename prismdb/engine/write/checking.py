"""The check on the way in: a message becomes one that is sure to be storable."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from numbers import Integral, Real
from typing import Any, Literal

from prismdb.ingest.redaction import Redactor
from prismdb.ingest.spans import cut_spans
from prismdb.model import limits
from prismdb.model.capsule import key_of, text_key
from prismdb.model.catalog import Description, Details
from prismdb.model.errors import InputError
from prismdb.model.message import Message, Place
from prismdb.model.times import MessageDate, date_of

Span = tuple[int, int, int]  # start, end, text key


@dataclass(slots=True)
class CheckedMessage:
    source: str
    id: str | None
    role: str
    name: str | None
    session: str | None
    date: MessageDate | None
    text: str
    digest: int
    places: list[Place]
    details: bytes
    failed: bool
    redacted: int = 0  # how many credentials were replaced
    redactor: Redactor | None = None  # that found them, if there were any
    dated_at_creation: bool = False
    has_global_id: bool = False
    former_id: str | None = None  # under which an earlier import may have stored it, and which it then keeps
    former: tuple[str, str] | None = None  # the source and id of what it supersedes
    repeats: Literal["stored", "forgotten"] | None = None  # such a message changes nothing
    _cut: tuple[int, list[Span]] | None = field(default=None, init=False)

    @property
    def time(self) -> int | None:
        return self.date.time if self.date else None

    def spans(self, max_bytes: int) -> list[Span]:
        if self._cut is None or self._cut[0] != max_bytes:
            ranges = cut_spans(self.text, max_bytes, [place.offset for place in self.places])
            self._cut = max_bytes, [(start, end, text_key(self.text[start:end])) for start, end in ranges]
        return self._cut[1]


def checked_message(
    source: str, message: Message, shared_metadata: Mapping[str, Any], redactor: Redactor | None = None
) -> CheckedMessage:
    """`shared_metadata` has been checked. The message's own keys win over it."""
    text = limits.checked_text("a message's content", message.content, limits.MESSAGE_CHARS)
    places = [Place(offset, limits.checked_text("a place", label, len(label))) for offset, label in message.places]
    metadata = {**shared_metadata, **checked_metadata(message.metadata)} if message.metadata else shared_metadata
    details = Details(metadata, _optional("a tool call's id", message.call_id), places)
    redacted = 0
    if redactor:
        redaction, details, redacted = redactor.revision(text, details)
        text = redaction.text
    return CheckedMessage(
        source,
        None if message.id is None else checked_id(message.id),
        limits.checked_name("a message's role", message.role),
        _optional("a message's name", message.name),
        _optional("a message's session", message.session),
        None if message.timestamp is None else date_of(message.timestamp),
        text,
        key_of(text),
        details.places,
        checked_size("a message's metadata", details.packed()),
        bool(message.failed),
        redacted,
        redactor if redacted else None,
        message.dated_at_creation,
        message.has_global_id,
    )


def checked_size(what: str, packed: bytes) -> bytes:
    if len(packed) > limits.METADATA_BYTES:
        raise InputError(f"{what} takes {len(packed):,} bytes; the limit is {limits.METADATA_BYTES:,}")
    return packed


def checked_description(title: object, metadata: object) -> Description:
    return Description(_optional("title", title), checked_metadata(metadata))


def checked_id(value: object) -> str:
    is_number = isinstance(value, int) and not isinstance(value, bool)
    return limits.checked_name("a message's id", str(value) if is_number else value)


def _optional(what: str, value: object) -> str | None:
    return None if value is None else limits.checked_text(what, value, limits.NAME_CHARS)


def checked_metadata(metadata: object) -> dict[str, Any]:
    """Metadata as JSON can hold it, so that an export loses nothing. Dates become ISO strings, and NaN null."""
    if metadata is None:
        return {}
    if not isinstance(metadata, Mapping):
        raise InputError(f"metadata must be a mapping, not {type(metadata).__name__}")
    values_left = limits.METADATA_VALUES

    def plain(value: object, depth: int) -> Any:
        nonlocal values_left
        values_left -= 1
        if depth > limits.METADATA_DEPTH or values_left < 0:
            raise InputError(
                f"metadata may nest {limits.METADATA_DEPTH} deep and hold {limits.METADATA_VALUES:,} values; flatten it"
            )
        if isinstance(value, Mapping):
            return {_metadata_text("a metadata key", key): plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, depth + 1) for item in value]
        return _scalar(value)

    checked: dict[str, Any] = plain(metadata, 0)
    return checked


def _metadata_text(what: str, value: object) -> str:
    return limits.checked_text(what, value, limits.METADATA_BYTES)


def _scalar(value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _metadata_text("a metadata value", value)
    if isinstance(value, Integral):
        if not -(2**63) <= int(value) < 2**64:
            raise InputError("a number in the metadata does not fit in 64 bits; give it as a string")
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    raise InputError(
        f"metadata holds a {type(value).__name__}; use strings, numbers, booleans, dates, lists and mappings"
    )
