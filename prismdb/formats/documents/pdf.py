"""PDF, as the text of its pages with their form fields and comments."""

import ctypes
import re
import threading
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from itertools import accumulate
from typing import Any

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents.dates import Dated
from prismdb.formats.documents.document import document, properties
from prismdb.formats.documents.pdf_lines import BREAK_HYPHEN, Line, paragraphs, with_whole_sentences, with_whole_words
from prismdb.model.limits import MESSAGE_CHARS
from prismdb.model.message import Found, Skipped

try:
    import pypdfium2 as pdfium
    from pypdfium2 import raw
except ImportError:
    pdfium = None

PAGES = 10_000
STREAM_BYTES_AT_ANY_RATIO = 64 * 2**20
STREAM_RATIO = 200

_SCANNED = "scanned page"
_STAMP_CHARS = 100  # a scanner's name or a page number, on a picture of the page
_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_RARELY_HYPHENATES = re.compile("Word|Office|Skia|Quartz")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_MEANT = {0x02: BREAK_HYPHEN, 0xF0A7: "▪", 0xF0B7: "•"}  # Word draws its bullets from fonts of symbols
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_DEFLATED = re.compile(rb"(?<!end)stream\r?\n(?=[\x08\x18(8HXhx])")
_NEVER_EXPANDED = re.compile(rb"/Subtype\s*+/Image|/EmbeddedFile")
_CHUNK_BYTES = 4096
_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?(?:(Z|[+-]\d\d)'?(\d\d)?)?")


def read(entry: Entry) -> Iterator[Found]:
    if pdfium is None:
        raise UnreadableError("needs the documents extra", "PDF is read by pypdfium2: pip install 'pypdfium2>=5'")
    data = entry.contents()
    limit = max(STREAM_BYTES_AT_ANY_RATIO, STREAM_RATIO * len(data))
    if any(total > limit for total in accumulate(_expansion(data))):
        raise UnreadableError("file too large", f"its compressed streams expand past the limit of {limit:,} bytes")
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            found = _read(entry, pdf)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted", "the PDF needs a password; save a copy without one") from None
        raise UnreadableError("damaged PDF", "it cannot be opened; export or download it again") from None
    yield from found


def _expansion(data: bytes) -> Iterator[int]:
    """The sizes of its deflated streams, piece by piece. PDFium would hold each one whole, however large."""
    position = 0
    while stream := _DEFLATED.search(data, position):
        is_read = not _NEVER_EXPANDED.search(data[position : stream.start()].rpartition(b" obj")[2])
        position, inflater = stream.end(), zlib.decompressobj()
        with suppress(zlib.error):
            while is_read and not inflater.eof and (chunk := data[position : position + _CHUNK_BYTES]):
                yield len(inflater.decompress(chunk))
                position += len(chunk) - len(inflater.unused_data)


def _read(entry: Entry, pdf: Any) -> list[Found]:
    if len(pdf) > PAGES:
        raise UnreadableError("file too large", f"it has {len(pdf):,} pages and the limit is {PAGES:,}; split it")
    texts, skips = _pages(entry, pdf)
    if not any(texts) and any(skip.reason == _SCANNED for skip in skips):
        raise UnreadableError("scanned PDF", "its pages are pictures with no text; run OCR on it first")
    if not any(texts) and skips:
        raise UnreadableError("damaged PDF", "no page has text that can be read; export it again, or run OCR on it")
    names = (
        _wide(raw.FPDFAttachment_GetName, raw.FPDFDoc_GetAttachment(pdf, n)) for n in range(pdf.count_attachments())
    )
    skips += [Skipped("embedded file", f"{entry.label}: {name:.200}") for name in names]
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        skips.append(Skipped("XFA form", f"{entry.label}: print it to a PDF first"))

    def about(key: str) -> str:
        return _wide(raw.FPDF_GetMetaText, pdf, key.encode())

    texts = with_whole_words(texts, may_hyphenate=not _RARELY_HYPHENATES.search(about("Producer")))
    sections = [(f"page {number}", f"{text}\n\n") for number, text in enumerate(texts, 1) if text]
    sections.append(("bookmarks", _bookmarks(pdf, texts)))
    metadata = properties(about("Title"), author=about("Author"), subject=about("Subject"), keywords=about("Keywords"))
    return [document(entry, sections, metadata, Dated(_date(about("CreationDate")), at_creation=True)), *skips]


def _bookmarks(pdf: Any, texts: list[str]) -> str:
    """Most only repeat a heading."""
    lines = {line for text in texts for line in text.split("\n")}
    titles = (_wide(raw.FPDFBookmark_GetTitle, each) for each in pdf.get_toc(max_depth=100))
    return "\n".join(dict.fromkeys(title for title in titles if title and title not in lines))


def _pages(entry: Entry, pdf: Any) -> tuple[list[str], list[Skipped]]:
    texts, notes, skips, length = [], [], [], 0
    settings = raw.FPDF_FORMFILLINFO(version=2)
    with ExitStack() as stack:
        form = raw.FPDFDOC_InitFormFillEnvironment(pdf, settings)  # `init_forms` prints a warning for some forms
        stack.callback(raw.FPDFDOC_ExitFormFillEnvironment, form)
        for index in range(len(pdf)):
            try:
                with closing(pdf[index]) as page:
                    (text, fault), annotations = _page(page), "\n\n".join(_annotations(page, form))
            except (pdfium.PdfiumError, RecursionError):
                text, fault, annotations = "", "damaged page", ""
            texts.append(_printable(text))
            notes.append(_printable(annotations))
            if fault:
                skips.append(Skipped(fault, f"{entry.label} page {index + 1}"))
            if (length := length + len(text) + len(annotations)) > MESSAGE_CHARS:
                break  # `document` refuses it
            entry.advance((index + 1) / len(pdf))
    return ["\n\n".join(filter(None, each)) for each in zip(with_whole_sentences(texts), notes, strict=True)], skips


def _page(page: Any) -> tuple[str, str | None]:
    """Its text, and the reason if it shows more than that."""
    text, fault = paragraphs(list(_lines(page.get_textpage()))), None
    if 5 * len(_CONTROL.findall(text)) > len(text):  # a font that does not say which letters it draws
        text, fault = "", "page in an unreadable font"
    elif len(text) < _STAMP_CHARS and _is_picture(page, has_text=bool(text)):
        fault = _SCANNED
    return text, fault


def _printable(text: str) -> str:
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _CONTROL.sub("", text))


def _lines(textpage: Any) -> Iterator[Line]:
    def box(position: int) -> Any:
        index = raw.FPDFText_GetCharIndexFromTextIndex(textpage, position)
        return textpage.get_charbox(min(max(index, 0), last), loose=True)

    def line_at(first: int, text: str) -> Line:
        left, low, _, top = box(first)
        _, bottom, right, _ = box(first + _units(text) - 1)
        return Line(text, left, right, top, bottom, max(top - low, 1))

    last, start = textpage.count_chars() - 1, 0
    for line in textpage.get_text_range(errors="replace").translate(_MEANT).split("\n"):
        if text := line.strip():
            first = start + line.index(text)
            # After a hyphen PDFium runs on into whatever is drawn next, even the page's number.
            head, _, tail = text.rpartition(BREAK_HYPHEN)
            pair = head and tail and (line_at(first, f"{head}-"), line_at(first + _units(head) + 1, tail))
            is_apart = pair and pair[0].bottom - pair[1].top > 2 * pair[0].height
            yield from pair if pair and is_apart else [line_at(first, text)]
        start += _units(line) + 1


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _is_picture(page: Any, *, has_text: bool) -> bool:
    if not has_text:
        return bool(raw.FPDFPage_CountObjects(page) > 1 or any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return bool(2 * sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) > width * height)


def _annotations(page: Any, form: Any) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        label, text = _annotation(annotation, form)
        raw.FPDFPage_CloseAnnot(annotation)
        if text:
            yield f"{label}: {text}" if label else text


def _annotation(annotation: Any, form: Any) -> tuple[str, str]:
    """A field's name and value, or a comment's author and text."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind in (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_LINK):  # these repeat a comment, and the page
        return "", ""
    name, value = (_wide(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"T", b"V"))
    if kind != raw.FPDF_ANNOT_WIDGET:
        return name, _wide(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    field_type = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    is_box = field_type in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
    if is_box and not raw.FPDFAnnot_IsChecked(form, annotation):
        return "", ""
    tooltip = _wide(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    name = tooltip or _wide(raw.FPDFAnnot_GetFormFieldName, form, annotation) or name
    return name, _wide(raw.FPDFAnnot_GetFormFieldValue, form, annotation) or value


def _wide(getter: Callable[..., int], *arguments: object) -> str:
    """A string from PDFium, which is asked for its size first."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return re.sub(r"\r\n?", "\n", bytes(buffer)[:-2].decode("utf-16-le", "replace")).strip()


def _date(written: str) -> datetime | None:
    if match := _DATE.match(written):
        day, clock, zone, minutes = match.groups("")
        with suppress(ValueError):
            date = datetime.fromisoformat(f"{day}T{clock or '00'}{zone}{'' if zone == 'Z' else minutes}")
            return date if date.year > 1980 else None  # an earlier one is a clock that was never set
    return None
