"""Mail, PDF, Word and subtitles, told by a file's first bytes. None of their readers is loaded for that."""

import codecs
import re
import zipfile

from prismdb.formats.common.entry import Entry

OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # also the wrapping of an encrypted .docx
MAILDIR = ("cur", "new")  # the folders that hold its mails
# What starts each mail of an mbox: a sender, a time as C prints it, and then headers. Prose has no such line.
ENVELOPE = (
    r"From (?:\S{0,300}+ *|[^\n]{0,300}?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +"
    r"(?:\w{3} +\d\d?|\d\d? \w{3} \d{4}) +\d?\d:\d\d[^\n]{0,40})"
    r"\r?\n(?=[\w-]{1,80}:[^\n]{0,2000}\n(?:[ \t]|[\w-]{1,80}:)|(?:From|Subject):[^\n]{0,2000}\n\r?\n)"
)

_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-\d")
_WORD_PARTS = (b"[Content_Types].xml", b"_rels/", b"word/", b"docProps/", b"customXml/")
_FIRST_NAME = 30  # where a zip names its first file
# A timetable has arrows too, but no fractions of a second, and words on the same line.
_SUBTITLES = re.compile(r"(?:\d++[ \t]*+\n\s*+)?\d+:\d\d?:\d\d?(?:[,.:]\d+)? *--> *\d+:\d\d?:\d\d?(?:[,.:]\d| *\n)")
_HEADERS = re.compile(rf"(?:{ENVELOPE})?((?:[!-9;-~]++:.*+\n?(?:[ \t].*+\n?)*+)++)")
_SENDER = re.compile(r"^from:", re.IGNORECASE | re.MULTILINE)
_ADDRESSED = re.compile(r"^from:.*(?:\n[ \t].*)*?@", re.IGNORECASE | re.MULTILINE)
# A memo has a sender and a date too, but not these, nor a date as programs write it.
_TRANSPORT = re.compile(r"^(?:message-id: *\s*<|mime-version:|return-path:|received: *(?:from|by) )", re.I | re.M)
_MAIL_DATE = re.compile(r"^date: *(?:\w{3}, *)?\d\d? \w{3} \d{2,4} \d\d?:\d\d", re.IGNORECASE | re.MULTILINE)


def format_of(entry: Entry) -> str | None:
    head = entry.head
    if _PDF.match(head):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        return "docx" if head.startswith(_WORD_PARTS, _FIRST_NAME) and _holds_word_document(entry) else None
    if head.startswith(OLD_OFFICE):
        return "docx" if entry.suffix in (".doc", ".dot") else None  # whose reader says what to do
    text = head.decode(wide_encoding(head) or "utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n").lstrip()
    if _SUBTITLES.match(text):
        return "srt"
    return "mail" if _is_mail(text) else None


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, for a file whose first character is ASCII."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {0: "utf-16-be", 1: "utf-16-le"}.get(head.find(b"\0", 0, 2))


def _is_mail(text: str) -> bool:
    block = _HEADERS.match(text)
    if not block or not _SENDER.search(headers := block[1]):
        return False
    is_enveloped = block.start(1) > 0 and ":" in text[: block.start(1)]
    return is_enveloped or bool(
        _TRANSPORT.search(headers) or (_MAIL_DATE.search(headers) and _ADDRESSED.search(headers))
    )


def _holds_word_document(entry: Entry) -> bool:
    try:
        with entry.open() as stream, zipfile.ZipFile(stream) as archive:
            return not {"word/document.xml", "word/document2.xml"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, ValueError):
        return False
