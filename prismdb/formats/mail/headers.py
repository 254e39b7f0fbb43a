"""A mail's headers. The library's newer policies are several times slower, and raise on malformed ones."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message as Mime
from email.utils import getaddresses, parsedate_to_datetime

from prismdb.formats.common.encodings import decoded
from prismdb.formats.common.timestamps import read_time
from prismdb.model.errors import InputError

HEADER_BYTES = 256 * 2**10

_ENCODED_BYTES = 16 * 2**10  # decoding takes quadratic time
# Senders name a charset, and use its superset.
_SUPERSETS = {"iso-8859-1": "cp1252", "latin1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
_SUPERSETS |= {"ks_c_5601-1987": "cp949", "euc-kr": "cp949", "windows-874": "cp874", "iso-8859-8-i": "iso-8859-8"}
_ID = re.compile(r"<([^<>]++)>")
_REPLY = "re|aw|sv|antw|odp|res|rif|r|vs|ynt|ответ|отв|回复|回覆|答复"
_FORWARD = "fwd?|wg|tr|rv|enc|doorst|vb|vl|pd|i|пересл|转发|轉寄"
_PREFIXES = re.compile(rf"(\[[^\[\]]*+\] ?)?(?:(?:{_REPLY}|{_FORWARD})(?:\[\d+\])? ?[:：] *)++", re.IGNORECASE)
_FORWARD_PREFIX = re.compile(rf"(?:\[[^\[\]]*+\] ?|\[)?(?:{_FORWARD}) ?[:：]", re.IGNORECASE)
# Gmail's labels are in the account's language.
_UNWANTED = {"spam", "junk", "спам", "迷惑メール", "垃圾邮件", "trash", "bin", "papierkorb", "corbeille", "papelera"}
_UNWANTED |= {"cestino", "lixeira", "prullenbak", "kosz", "papperskorgen", "корзина", "ゴミ箱", "已删除邮件"}
_EXPUNGED = re.compile(r"[0-9a-f]{3}[89a-f]", re.IGNORECASE)  # Thunderbird keeps these until it compacts a folder


class Headers:
    def __init__(self, mime: Mime) -> None:
        self._raw: dict[str, list[str]] = {}
        for name, value in mime.raw_items():
            self._raw.setdefault(name.lower(), []).append(" ".join(str(value)[:HEADER_BYTES].split()))

    def __contains__(self, name: str) -> bool:
        return name in self._raw

    def text(self, name: str) -> str:
        return header_text(self._raw.get(name, [""])[0])

    def ids(self, name: str) -> list[str]:
        value = _as_bytes(" ".join(self._raw.get(name, ()))).decode("utf-8", "replace")
        found = _ID.findall(value) or [word for word in value.split() if "@" in word or word == value != "<>"]
        return [each.replace(" ", "")[:1000] for each in found]

    def people(self, name: str) -> list[tuple[str, str]]:
        """Names with their addresses."""
        values = self._raw.get(name, [])
        with suppress(RecursionError):
            people = [(header_text(who), header_text(address)) for who, address in getaddresses(values) if address]
            if people and all("@" in address for _, address in people):
                return people
        return [_loosely(header_text(value)) for value in values if value]

    @property
    def date(self) -> datetime | None:
        arrivals = (value.rpartition(";")[2] for value in self._raw.get("received", ()))
        return first_date([self.text("date"), *arrivals])

    @property
    def is_unwanted(self) -> bool:
        labels = {label.strip().lower() for label in self.text("x-gmail-labels").split(",")}
        return bool(labels & _UNWANTED or _EXPUNGED.fullmatch(self.text("x-mozilla-status")))


def topic(subject: str) -> str:
    """The subject without "Re:" and "Fwd:"."""
    prefixes = _PREFIXES.match(subject)
    return (prefixes[1] or "") + subject[prefixes.end() :] if prefixes else subject


def is_forward(subject: str) -> bool:
    return bool(_FORWARD_PREFIX.match(subject))


def first_date(candidates: Iterable[str]) -> datetime | None:
    for written in candidates:
        with suppress(ValueError, OverflowError):
            date = parsedate_to_datetime(written)
            return date.replace(tzinfo=UTC) if written.endswith("-0000") else date
        with suppress(InputError):
            if not re.search(r"\d/\d", written) and (other := read_time(written)):  # 3/4/2024 may be either
                return other
    return None


def header_text(raw: str) -> str:
    data = _as_bytes(raw)
    pieces: Sequence[tuple[bytes | str, str | None]] = [(data, None)]
    with suppress(HeaderParseError, ValueError):
        if len(data) <= _ENCODED_BYTES:
            pieces = decode_header(data.decode("latin-1"))  # which keeps the bytes outside encoded words as they are
    texts = (text_of(each.encode("latin-1") if isinstance(each, str) else each, charset) for each, charset in pieces)
    return " ".join("".join(texts).split())


def text_of(data: bytes, charset: str | None) -> str:
    """Declared charsets are often wrong, while other text is hardly ever valid UTF-8 by chance."""
    declared = (charset or "ascii").lower().partition("*")[0]
    for encoding in (*(() if data.isascii() else ("utf-8-sig",)), _SUPERSETS.get(declared, declared)):
        with suppress(ValueError, LookupError):
            return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    return decoded(data) or data.decode("cp1252", "replace")


def _as_bytes(raw: str) -> bytes:
    return raw.encode("utf-8", "surrogateescape")


def _loosely(value: str) -> tuple[str, str]:
    """Such as `King, Ada <ada@example.org>`, whose comma should have been quoted."""
    name, _, address = value.rpartition("<")
    return (name.strip(' "'), address.strip("> ")) if name else (value, "")
