"""The formats that are stored as one document: their readers, and their files' extensions."""

from prismdb.formats.common.entry import Reader, lazy_reader
from prismdb.formats.documents.document import read_text

READERS: dict[str, Reader] = {
    "text": read_text,
    "markdown": lazy_reader("documents.markdown"),
    "html": lazy_reader("documents.webpage"),
    "pdf": lazy_reader("documents.pdf"),
    "docx": lazy_reader("documents.word"),
    "webvtt": lazy_reader("documents.transcript"),
    "srt": lazy_reader("documents.subtitles"),
}
SUFFIXES = {
    **dict.fromkeys((".txt", ".text", ".log", ".rst", ".adoc", ".org"), "text"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "docx",
    ".vtt": "webvtt",
    ".srt": "srt",
}
