"""A pack ends with a checksum of itself, by which it is known when it comes back as part of some message."""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from prismdb.formats.common.blobs import without_base64
from prismdb.model.message import Message
from prismdb.packs.fences import LEAD_INS, REFERENCES, TAGS
from prismdb.packs.rendering import WEAK, WORDS_ONLY
from prismdb.text.splicing import Spliced

SAMPLE = "\n[end 123456]"

_SEAL = re.compile(r"\[end (?<!\\\[end )(\d{6})\]")
_ESCAPE = re.compile(r"\\+(?:(u[0-9a-fA-F]{4}|x[0-9a-f]{2}|U000[0-9a-f]{5})|[bfnrt])?")  # JSON's or repr's

_BREAK = r"(?:\s|\\{1,8}[nr]){1,64}+"
# Each place where a pack may start is a chance of one in a million to be wrong, so a date in brackets is not enough.
_HEADER = rf"\[(?:\d{{4}}-\d\d-\d\d|undated)[^\[\]]*+\]{_BREAK}\[\d+\]"
_OPENING = re.compile(f"{_HEADER}|{re.escape(WEAK)}|{re.escape(WORDS_ONLY)}")
_LEAD_IN = re.compile(rf"(?:(?:{'|'.join(map(re.escape, LEAD_INS))}){_BREAK})?(?:<(?:{TAGS})>{_BREAK})?\Z")
_LEAD_IN_CHARS = 300
_REFERENCE = r"[0-9a-f]{10}\b(?:\+\d+)?"
_SEQUEL = r"\[then (?P<count>\d{1,6}) (?P<digits>\d{6})\]"
_LEADING_SEQUEL = re.compile(rf"{_SEQUEL}\s+(?=\S)")
_CLOSING = re.compile(
    rf"(?:{_BREAK}{_SEQUEL})?(?:{_BREAK}</(?:{TAGS})>)?"
    rf"(?:(?:{_BREAK}{re.escape(REFERENCES)})?(?:{_BREAK}\[\d+\] (?:prism:[^\s\\\"]+|{_REFERENCE}))+)?"
)


class Sequel(NamedTuple):
    """The newest turns of a `context`: how many messages they make, and the digits of their checksum."""

    length: int
    digits: str

    @classmethod
    def of(cls, messages: Sequence[Message]) -> Self:
        return cls(len(messages), _digits(_checksum("".join(f"{each.role}{each.content}" for each in messages))))

    def __str__(self) -> str:
        return f"[then {self.length} {self.digits}]"


class Block(NamedTuple):
    """Where a pack stands in a text, with the words that we put round it."""

    start: int
    end: int
    sequel: Sequel | None


def sealed(text: str) -> str:
    return f"{text}\n[end {_digits(_checksum(text))}]"


def packs_in(text: str) -> Iterator[Block]:
    done = 0
    for seal in _SEAL.finditer(text):
        if (start := _start_of(text, done, seal)) is None:
            done = seal.end()
            continue
        lead_in = _LEAD_IN.search(text, max(done, start - _LEAD_IN_CHARS), start)
        closing = _CLOSING.match(text, seal.end())
        assert lead_in and closing  # either may be empty
        sequel = Sequel(int(closing["count"]), closing["digits"]) if closing["count"] else None
        yield Block(lead_in.start(), done := closing.end(), sequel)


def leading_sequel(text: str) -> Block | None:
    """A `context` without quotes has the checksum at the start of the turns themselves."""
    found = _LEADING_SEQUEL.match(text)
    return Block(0, found.end(), Sequel(int(found["count"]), found["digits"])) if found else None


def without_packs(text: str, in_place: str = "") -> str:
    return Spliced(text, ((start, end, in_place) for start, end, _ in packs_in(text))).text


def _start_of(text: str, earliest: int, seal: re.Match[str]) -> int | None:
    end, running = seal.start(), 0
    for start in reversed([opening.start() for opening in _OPENING.finditer(text, earliest, end)]):
        end, running = start, _checksum(text[start:end], running)
        if _digits(running) == seal[1]:
            return start
    return None


def _checksum(text: str, later: int = 0) -> int:
    """It runs from the end backwards, so one pass finds where a pack starts. `later` is that of the text after this."""
    return zlib.crc32(_essence(text).encode("utf-16-le", "surrogatepass")[::-1], later)


def _digits(checksum: int) -> str:
    return f"{checksum % 1_000_000:06}"


def _essence(text: str) -> str:
    """Less what may change on the way back: base64, escapes, white space and the composing of accents."""
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1][1:], 16)) if escape[1] else "", without_base64(text))
    return unicodedata.normalize("NFC", "".join(text.split()).replace("&lt;", "<").replace("\b", ""))
