"""The address of an exact range of text."""

import re
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Self
from urllib.parse import quote, unquote

from prismdb.model.errors import InputError

_FORM = re.compile(r"prism:([^/]+)/([^/]+)/([^/]+)@([0-9]{1,9}):([0-9]{1,12})-([0-9]{1,12}):([0-9a-f]{10})")


def short_digest(digest: int) -> str:
    return f"{digest & 0xFF_FFFF_FFFF:010x}"


@dataclass(frozen=True, slots=True)
class Pointer:
    """Characters `start` to `end` of one revision of a message.

    `digest` is taken from the revision's whole text, so a pointer resolves to the same words or raises.
    `place` helps a person to find them (a heading path, or a speaker and cue time), and is no part of the address.
    """

    scope: str
    source: str
    message: str
    revision: int
    start: int
    end: int
    digest: str
    place: str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        path = "/".join(quote(part, safe="") for part in (self.scope, self.source, self.message))
        return f"prism:{path}@{self.revision}:{self.start}-{self.end}:{self.digest}"

    @classmethod
    def parse(cls, pointer: Self | str) -> Self:
        if isinstance(pointer, cls):
            if not all(isinstance(number, Integral) for number in (pointer.revision, pointer.start, pointer.end)):
                raise InputError("a pointer's revision, start and end must be whole numbers")
            return pointer
        match = _FORM.fullmatch(pointer.strip()) if isinstance(pointer, str) else None
        if not match:
            raise InputError(
                f"{pointer!r:.120} is not a pointer; one looks like prism:default/chat/7@1:0-25:3fa85f6457"
            )
        scope, source, message, revision, start, end, digest = match.groups()
        return cls(unquote(scope), unquote(source), unquote(message), int(revision), int(start), int(end), digest)

    def with_range(self, start: int, end: int) -> Self:
        """Another range of the same revision."""
        return replace(self, start=start, end=end, place=None)
