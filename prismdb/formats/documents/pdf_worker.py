"""The process in which PDFium runs. It takes a PDF on standard input, and prints what is in it as JSON.

PDFium holds each stream whole, however far it expands, so only a limit on a process's memory can bound it.
"""

import ctypes
import json
import re
import resource
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from prismdb.formats.documents.pdf_lines import BREAK_HYPHEN, SCANNED, Line, paragraphs

_STAMP_CHARS = 100  # a scanner's name or a page number, on a picture of the page
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_MEANT = {0x02: BREAK_HYPHEN, 0xF0A7: "▪", 0xF0B7: "•"}  # Word draws its bullets from fonts of symbols
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PROPERTIES = ("Title", "Author", "Subject", "Keywords", "CreationDate", "Producer")


def main(memory_bytes: int, most_pages: int, most_chars: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # PDFium aborts when memory runs out
    with suppress(ValueError):  # a lower limit is in force
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    try:
        with closing(pdfium.PdfDocument(sys.stdin.buffer.read())) as pdf:
            found = _contents(pdf, most_chars) if len(pdf) <= most_pages else {"fault": "pages"}
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        found = {"fault": "password" if is_locked else "damage"}
    json.dump(found, sys.stdout)


def _contents(pdf: Any, most_chars: int) -> dict[str, object]:
    files = (raw.FPDFDoc_GetAttachment(pdf, number) for number in range(pdf.count_attachments()))
    return {
        "pages": list(_pages(pdf, most_chars)),
        "files": [_wide(raw.FPDFAttachment_GetName, each) for each in files],
        "bookmarks": [_wide(raw.FPDFBookmark_GetTitle, each) for each in pdf.get_toc(max_depth=100)],
        "properties": {key: _wide(raw.FPDF_GetMetaText, pdf, key.encode()) for key in _PROPERTIES},
        "is_xfa": pdf.get_formtype() == raw.FORMTYPE_XFA_FULL,
    }


def _pages(pdf: Any, most_chars: int) -> Iterator[tuple[str, str, str | None]]:
    """Each page's text, its fields and comments, and the reason if it shows more than those."""
    length, settings = 0, raw.FPDF_FORMFILLINFO(version=2)
    with ExitStack() as stack:
        form = raw.FPDFDOC_InitFormFillEnvironment(pdf, settings)  # `init_forms` prints a warning for some forms
        stack.callback(raw.FPDFDOC_ExitFormFillEnvironment, form)
        for index in range(len(pdf)):
            try:
                with closing(pdf[index]) as page:
                    (text, fault), notes = _page(page), "\n\n".join(_annotations(page, form))
            except (pdfium.PdfiumError, RecursionError):
                text, fault, notes = "", "damaged page", ""
            yield _printable(text), _printable(notes), fault
            if (length := length + len(text) + len(notes)) > most_chars:
                return  # the document will be refused


def _page(page: Any) -> tuple[str, str | None]:
    text, fault = paragraphs(list(_lines(page.get_textpage()))), None
    if 5 * len(_CONTROL.findall(text)) > len(text):  # a font that does not say which letters it draws
        text, fault = "", "page in an unreadable font"
    elif len(text) < _STAMP_CHARS and _is_picture(page, has_text=bool(text)):
        fault = SCANNED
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


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
