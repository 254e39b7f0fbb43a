"""What a mail's MIME parts hold: its text, its attachments and the mails inside it."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email import message_from_bytes
from email.message import Message as Mime
from email.utils import collapse_rfc2231_value
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from prismdb.formats.common.entry import UnreadableError
from prismdb.formats.documents.webpage import Page, parsed
from prismdb.formats.mail.headers import HEADER_BYTES, header_text, text_of
from prismdb.formats.mail.quotes import words
from prismdb.model.message import Skipped

MAIL_BYTES = 128 * 2**20
CONTAINERS = 200

_CONTAINER = re.compile(rb"\n(?i:content-type:\s*+(?:multipart|message)/)")
_LONG_TYPE = re.compile(rb"\n(?i:content-(?:type|disposition):)(?:[^\n]|\n[ \t]){16384}")
_HEADERS_END = re.compile(rb"\n\r?\n")
_HTML = ("text/html", "text/x-amp-html", "text/watch-html")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_INDENT = re.compile(r"border: ?none")  # Gmail indents with a blockquote
_INTO, _OUT_OF = "\ufdd0", "\ufdd1"  # not characters, so no mail has them
_QUOTE_EDGE = re.compile(f"([{_INTO}{_OUT_OF}])")
_QUOTE_MARKS = 10


class Attachment(NamedTuple):
    name: str
    kind: str
    charset: str
    data: bytes


Part = str | Attachment | Mime | Skipped  # a string is text of the mail's own body, and `Mime` an enclosed mail


def header_block(data: bytes) -> bytes:
    end = _HEADERS_END.search(data, 0, HEADER_BYTES)
    return data[: end.end() if end else HEADER_BYTES]


def parse(data: bytes) -> Mime:
    """The parser's time is the product of the depth and the size, and quadratic in a header's parameters."""
    if len(data) > MAIL_BYTES or _LONG_TYPE.search(b"\n" + data):
        raise UnreadableError("mail too large", f"a mail may have {MAIL_BYTES:,} bytes, and a part's type 16,384")
    with _well_formed(), suppress(RecursionError):
        if len(_CONTAINER.findall(data)) <= CONTAINERS:
            return message_from_bytes(data)
    raise UnreadableError("nested too deeply", f"a mail may have {CONTAINERS} parts that hold other parts")


def parts_of(mime: Mime, where: str) -> list[Part]:
    with _well_formed():
        return list(_parts(mime, where))


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except UnreadableError:
        raise
    except (TypeError, ValueError):  # as the library raises for some parameters
        raise UnreadableError("damaged mail", "the type of one of its parts cannot be read") from None


def _parts(mime: Mime, where: str) -> Iterator[Part]:
    kind, name = mime.get_content_type(), _file_name(mime)
    if kind in _ENCRYPTED:
        yield Skipped("encrypted or sealed mail", where)
    elif kind in ("message/rfc822", "message/global") or name.lower().endswith(".eml"):
        yield _enclosed(mime)
    elif kind == "multipart/alternative" and mime.is_multipart():
        yield from _fullest([parts_of(each, where) for each in _children(mime)], where)
    elif kind.startswith("message/") and mime.is_multipart():  # a report of delivery, written as headers
        fields = (field for each in _children(mime) for field in each.raw_items())
        yield "\n".join(f"{key}: {header_text(value)}" for key, value in fields)
        yield from (part for each in _children(mime) for part in parts_of(each, where))
    elif mime.is_multipart():
        yield from (part for each in _children(mime) for part in parts_of(each, where))
    elif name or not (kind in ("text/plain", *_HTML) or kind.startswith("multipart/")):
        yield Attachment(name or kind.replace("/", "."), kind, _parameter(mime, "charset"), _bytes_in(mime))
    elif kind in _HTML:
        page = _QuotingPage(parsed(_text_in(mime)))
        yield page.text()
        yield from page.skips(where)
    else:
        is_flowed = _parameter(mime, "format") == "flowed"
        yield _unflowed(_text_in(mime), _parameter(mime, "delsp") == "yes") if is_flowed else _text_in(mime)


def _bytes_in(mime: Mime) -> bytes:
    if encoding := mime["content-transfer-encoding"]:  # with a space after its name, the library would not decode it
        mime.replace_header("content-transfer-encoding", str(encoding).strip(' \t\r\n";'))
    payload = mime.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _text_in(mime: Mime) -> str:
    return text_of(_bytes_in(mime), _parameter(mime, "charset"))


def _children(mime: Mime) -> list[Mime]:
    return [each for each in mime.get_payload() if isinstance(each, Mime)]


def _parameter(mime: Mime, name: str) -> str:
    return collapse_rfc2231_value(mime.get_param(name, "")).lower()


def _file_name(mime: Mime) -> str:
    readable = Mime()  # the library would replace the bytes of a name that is not encoded
    for key, value in mime.raw_items():
        if key.lower() in ("content-type", "content-disposition"):
            readable[key] = text_of(value.encode("utf-8", "surrogateescape"), None)
    return header_text(readable.get_filename(""))[:255]


def _enclosed(mime: Mime) -> Mime:
    if not mime.is_multipart():
        return parse(_bytes_in(mime))
    inner = _children(mime)[0]
    if "base64" in str(mime["content-transfer-encoding"]).lower() and not inner.keys():  # forbidden, but sent
        with suppress(ValueError):
            return parse(base64.b64decode(_bytes_in(inner)))
    return inner


def _fullest(versions: list[list[Part]], where: str) -> Iterator[Part]:
    """The plain version is often only "view this in a browser", and so is not simply preferred."""
    vocabularies = [{word for part in each if isinstance(part, str) for word in words(part)} for each in versions]
    best = max(vocabularies, key=len, default=set())
    for version, vocabulary in zip(versions, vocabularies, strict=True):
        yield from (part for part in version if vocabulary is best or not isinstance(part, str))
        if not vocabulary <= best:
            yield Skipped("shorter version of a mail's text", where)


def _unflowed(text: str, deletes_space: bool) -> str:
    """In `format=flowed`, a line that ends in a space goes on in the next one of the same depth of quoting."""
    pieces, open_depth = [], None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        content = line[depth:].removeprefix(" ")
        flows = content.endswith(" ") and content != "-- "
        if depth != open_depth:
            pieces.append(f"\n{'>' * depth} " if depth else "\n")
        pieces.append(content[:-1] if flows and deletes_space else content)
        open_depth = depth if flows else None
    return "".join(pieces)[1:]


class _QuotingPage(Page):
    """Quotes come out with ">" before their lines, as in plain mail, so that one set of rules finds both."""

    def text(self) -> str:
        depth, paragraphs = 0, []
        for piece in _QUOTE_EDGE.split("".join(text for _, text in self.sections()).replace("\xa0", " ")):
            if piece in (_INTO, _OUT_OF):
                depth += 1 if piece == _INTO else -1
            elif piece.strip():
                marks = "> " * min(depth, _QUOTE_MARKS)
                paragraphs.append("\n".join((marks + line).rstrip() for line in piece.strip("\n").split("\n")))
        return "\n\n".join(paragraphs)

    def _enter(self, node: LexborNode) -> None:
        super()._enter(node)
        if _is_quote(node):
            self._write(_INTO)

    def _leave(self, node: LexborNode) -> None:
        if _is_quote(node):
            self._write(_OUT_OF)
        super()._leave(node)


def _is_quote(node: LexborNode) -> bool:
    if node.tag == "blockquote":
        return not _INDENT.search(node.attributes.get("style") or "")
    return node.tag == "div" and "yahoo_quoted" in (node.attributes.get("class") or "")
