"""Word's .docx, cut at its headings. Every element is entered, so text in one that is not known here is kept."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents.dates import Dated
from prismdb.formats.documents.document import Outline, document, properties
from prismdb.formats.documents.word_package import Package, value
from prismdb.formats.documents.word_styles import Styles
from prismdb.model.message import Found, Skipped

_NOTES = ("footnote", "endnote", "comment")
_AROUND = ("header", "footer", "diagramData", "chart")
_EMBEDDED = ("aFChunk", "oleObject", "package", "subDocument")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOLS = {"F06D": "µ", "F0B0": "°", "F0B1": "±", "F0A3": "≤", "F0B3": "≥", "F0B4": "×", "F0E0": "→"}
_UNREAD = {"pPr", "rPr", "sdtPr", "del", "moveFrom"}
_TEMPLATE_DATE = "2013-12-23T23:15:00Z"  # in every file that python-docx makes


class _Block(NamedTuple):
    text: str
    heading: tuple[int, str] | None = None


def read(entry: Entry) -> Iterator[Found]:
    package = Package(entry.contents())
    top = {kind: target for _, kind, target in package.links("")}
    main = top.get("officeDocument", "word/document.xml")
    body = package.xml(main).find("body")
    if body is None:
        raise UnreadableError("damaged Word file", "it holds no document; save it again as .docx")
    links = list(package.links(main))
    text = _Text(package, links)
    sections = list(_sections(list(text.blocks(body))))
    sections += [("notes", f"{note}\n\n") for note in text.unplaced_notes()]
    around = {(kind, target): None for _, kind, target in links if kind in _AROUND}
    sections += dict.fromkeys(
        (kind.removesuffix("Data"), f"{words}\n\n")
        for kind, target in around
        if (words := text.of(package.xml(target)))
    )
    core = {field.tag: field.text or "" for field in package.xml(top.get("core-properties", "docProps/core.xml"))}
    others = {key: core.get(key, "") for key in ("subject", "keywords", "description")}
    metadata = properties(core.get("title", ""), author=core.get("creator", ""), **others)
    yield document(entry, sections, metadata, Dated(_date(core), at_creation=True))
    if deletions := sum(any(node.itertext()) for node in body.iterfind(".//del/r")):
        yield Skipped("tracked deletion", f"{entry.label}: {deletions:,} in all")
    yield from (
        Skipped("embedded file", f"{entry.label}: {target:.200}") for _, kind, target in links if kind in _EMBEDDED
    )


def _sections(blocks: list[_Block]) -> Iterator[tuple[str, str]]:
    outline, label, labelled = Outline(), "", []
    for block in blocks:
        label = outline.enter(*block.heading) if block.heading else label
        labelled.append((label, f"{block.text}\n\n"))
    for label, group in groupby(labelled, key=lambda each: each[0]):
        yield label, "".join(text for _, text in group)


def _date(core: dict[str, str]) -> datetime | None:
    for written in (core.get("created", ""), core.get("modified", "")):
        with suppress(ValueError):
            if written != _TEMPLATE_DATE and (date := datetime.fromisoformat(written)).year > 1980:
                return date
    return None


class _Text:
    """A note, a comment or a text box follows the paragraph that holds it, so that no sentence is interrupted."""

    def __init__(self, package: Package, links: list[tuple[str, str, str]]) -> None:
        targets = {kind: target for _, kind, target in links}
        parts = {
            kind: package.xml(targets.get(kind, f"word/{kind}.xml"))
            for kind in ("styles", "numbering", *(f"{note}s" for note in _NOTES))
        }
        self._styles = Styles(parts["styles"], parts["numbering"])
        self._notes = {(f"{kind}Reference", note.get("id")): note for kind in _NOTES for note in parts[f"{kind}s"]}
        self._addresses = {key: target for key, kind, target in links if kind == "hyperlink"}
        self._in_body = True

    def of(self, node: Element, separator: str = "\n") -> str:
        return separator.join(block.text for block in self.blocks(node))

    def unplaced_notes(self) -> list[str]:
        notes, self._notes, self._addresses = self._notes, {}, {}
        return list(filter(None, map(self._note, notes.values())))

    def blocks(self, parent: Element) -> Iterator[_Block]:
        for node in _children(parent):
            if node.tag == "p":
                yield from self._paragraph(node)
            elif node.tag == "tbl":
                if rows := self.of(node):
                    yield _Block(rows)
            elif node.tag == "tr":
                if (row := "\t".join(self.of(cell, " ") for cell in _children(node) if cell.tag[-2:] != "Pr")).strip():
                    yield _Block(row)
            elif node.tag in ("t", "v") and node.text:  # outside a paragraph, as in a chart
                yield _Block(node.text)
            else:
                yield from self.blocks(node)

    def _paragraph(self, paragraph: Element) -> Iterator[_Block]:
        pieces = list(self._pieces(paragraph))
        if text := "".join(piece for piece in pieces if isinstance(piece, str)).strip():
            level = self._styles.heading_level(paragraph)
            yield _Block(self._styles.next_marker(paragraph) + text, (level, text) if level else None)
        yield from (piece for piece in pieces if isinstance(piece, _Block) and piece.text)

    def _pieces(self, parent: Element) -> Iterator[str | _Block]:
        """The paragraph's own text, and the blocks that follow it."""
        for node in _children(parent):
            if node.tag == "t":
                yield node.text or ""
            elif node.tag in _CHARACTERS:
                yield _CHARACTERS[node.tag]
            elif node.tag == "sym":
                yield _symbol(node.get("char", ""))
            elif node.tag == "ddList":
                choices = {str(n): each.get("val", "") for n, each in enumerate(node.iterfind("listEntry"))}
                yield choices.get(value(node, "result") or "0", "")
            elif node.tag in ("txbxContent", "p"):
                yield _Block(self.of(node))
            elif node.tag == "rt":  # a reading above a word
                yield _Block(self.of(node, ""))
            elif node.tag in ("docPr", "textpath"):  # a picture's description, and WordArt
                yield from (_Block(node.get(key, "")) for key in ("title", "descr", "string"))
            elif self._in_body and (key := (node.tag, node.get("id"))) in self._notes:
                yield _Block(self._note(self._notes.pop(key)))
            else:
                yield from self._pieces(node)
                if node.tag == "hyperlink" and self._in_body:
                    address = self._addresses.pop(node.get("id", ""), "")
                    yield _Block(
                        "" if address.removeprefix("mailto:").rstrip("/") in "".join(node.itertext()) else address
                    )

    def _note(self, note: Element) -> str:
        self._in_body = False  # the ids in another part mean other things
        text = self.of(note)
        author = note.get("author")
        self._in_body = True
        return text and f"{note.tag.title()}{f' by {author}' if author else ''}: {text}"


def _children(parent: Element) -> list[Element]:
    if parent.tag == "AlternateContent":  # the same thing, for newer and older readers
        return [each for each in parent if each.find(".//t") is not None][:1] or parent[:1]
    return [node for node in parent if node.tag not in _UNREAD]


def _symbol(code: str) -> str:
    """The Symbol font's characters are stored in a private range, where µ and ≤ would mean nothing."""
    return _SYMBOLS.get(code.upper(), "\ufffd")
