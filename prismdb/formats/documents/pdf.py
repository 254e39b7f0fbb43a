"""PDF, as the text of its pages with their form fields and comments."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents.dates import Dated
from prismdb.formats.documents.document import document, properties
from prismdb.formats.documents.pdf_lines import SCANNED, with_whole_sentences, with_whole_words
from prismdb.model.limits import MESSAGE_CHARS
from prismdb.model.message import Found, Skipped

PAGES = 10_000
MEMORY_BYTES = 2**30  # beside the file's own

_FAULTS = {
    "pages": ("file too large", f"it has more than {PAGES:,} pages; split it"),
    "password": ("encrypted", "the PDF needs a password; save a copy without one"),
    "damage": ("damaged PDF", "it cannot be opened; export or download it again"),
}
_RARELY_HYPHENATES = re.compile("Word|Office|Skia|Quartz")
_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?(?:(Z|[+-]\d\d)'?(\d\d)?)?")


def read(entry: Entry) -> Iterator[Found]:
    pdf = _extracted(entry.contents())
    pages, about = pdf["pages"], pdf["properties"]
    bodies = with_whole_sentences([text for text, _, _ in pages])
    texts = ["\n\n".join(filter(None, (body, notes))) for body, (_, notes, _) in zip(bodies, pages, strict=True)]
    skips = [Skipped(fault, f"{entry.label} page {number}") for number, (_, _, fault) in enumerate(pages, 1) if fault]
    if not any(texts) and any(skip.reason == SCANNED for skip in skips):
        raise UnreadableError("scanned PDF", "its pages are pictures with no text; run OCR on it first")
    if not any(texts) and skips:
        raise UnreadableError("damaged PDF", "no page has text that can be read; export it again, or run OCR on it")

    texts = with_whole_words(texts, may_hyphenate=not _RARELY_HYPHENATES.search(about["Producer"]))
    sections = [(f"page {number}", f"{text}\n\n") for number, text in enumerate(texts, 1) if text]
    sections.append(("bookmarks", _bookmarks(pdf["bookmarks"], texts)))
    metadata = properties(about["Title"], author=about["Author"], subject=about["Subject"], keywords=about["Keywords"])
    yield document(entry, sections, metadata, Dated(_date(about["CreationDate"]), at_creation=True))
    yield from skips
    yield from (Skipped("embedded file", f"{entry.label}: {name:.200}") for name in pdf["files"])
    if pdf["is_xfa"]:
        yield Skipped("XFA form", f"{entry.label}: print it to a PDF first")


def _extracted(data: bytes) -> Any:
    """What `pdf_worker` finds. It imports from where this process does, and never from the working folder."""
    if find_spec("pypdfium2") is None:
        raise UnreadableError("needs the documents extra", "PDF is read by pypdfium2: pip install 'pypdfium2>=5'")
    limits = map(str, (MEMORY_BYTES + len(data), PAGES, MESSAGE_CHARS))
    command = [sys.executable, "-P", "-m", "prismdb.formats.documents.pdf_worker", *limits]
    paths = os.pathsep.join(map(str, filter(None, [*sys.path, Path(__file__).parents[3]])))
    done = subprocess.run(command, input=data, capture_output=True, env=os.environ | {"PYTHONPATH": paths}, check=False)
    if done.returncode < 0 or b"MemoryError" in done.stderr:
        raise UnreadableError(
            "damaged PDF", f"it expands past {MEMORY_BYTES:,} bytes, or crashes PDFium; export it again"
        )
    if done.returncode:
        raise UnreadableError("PDF reader failed", done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    pdf = json.loads(done.stdout)
    if "fault" in pdf:
        raise UnreadableError(*_FAULTS[pdf["fault"]])
    return pdf


def _bookmarks(titles: list[str], texts: list[str]) -> str:
    """Most only repeat a heading."""
    lines = {line for text in texts for line in text.split("\n")}
    return "\n".join(dict.fromkeys(title for title in titles if title and title not in lines))


def _date(written: str) -> datetime | None:
    if match := _DATE.match(written):
        day, clock, zone, minutes = match.groups("")
        with suppress(ValueError):
            date = datetime.fromisoformat(f"{day}T{clock or '00'}{zone}{'' if zone == 'Z' else minutes}")
            return date if date.year > 1980 else None  # an earlier one is a clock that was never set
    return None
