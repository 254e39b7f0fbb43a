"""The XML parts of a .docx, with names stripped of their namespaces, which differ between its two standards."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from prismdb.formats.common.containers import READ_ERRORS
from prismdb.formats.common.entry import UnreadableError
from prismdb.formats.documents.shapes import OLD_OFFICE

XML_BYTES = 128 * 2**20
XML_BYTES_AT_ANY_RATIO = 16 * 2**20
XML_RATIO = 200
NESTING = 200

_DAMAGED = "damaged Word file"


class Package:
    def __init__(self, data: bytes) -> None:
        if data.startswith(OLD_OFFICE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise UnreadableError("encrypted", "the Word file needs a password; save a copy without one")
            raise UnreadableError("old Word file", "it is in the .doc format; save it as .docx")
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except (*READ_ERRORS, ValueError):
            raise UnreadableError(_DAMAGED, "it is not a whole zip; save it again as .docx") from None
        self._parts = {info.filename.replace("\\", "/").lower(): info for info in self._archive.infolist()}
        self._limit = min(XML_BYTES, max(XML_BYTES_AT_ANY_RATIO, XML_RATIO * len(data)))
        self._spent = 0

    def links(self, part: str) -> Iterator[tuple[str, str, str]]:
        """The id, the kind and the target of each part or address that a part refers to."""
        folder, name = posixpath.split(part)
        for link in self.xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            yield link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target

    def xml(self, part: str) -> Element:
        """A part that is absent is empty."""
        info = self._parts.get(part.lower())
        if info is None:
            return Element("")
        self._spent += info.file_size
        if self._spent > self._limit:
            raise UnreadableError(
                "file too large", f"its XML expands past the limit of {self._limit:,} bytes; split it"
            )
        # zipfile holds only these two methods to the declared size, and Word writes no others.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError(_DAMAGED, f"{part:.80} has an unknown compression; save it again")
        try:
            with self._archive.open(info) as stream:
                return _parsed(stream.read(info.file_size))
        except UnreadableError:
            raise
        except (*READ_ERRORS, expat.ExpatError, RuntimeError, LookupError, ValueError) as error:
            raise UnreadableError(_DAMAGED, f"{part:.80} cannot be read ({error!s:.80}); save it again") from None


def value(node: Element | None, path: str) -> str | None:
    """The setting at a path, where Word writes `<name val="…"/>`."""
    found = None if node is None else node.find(path)
    return None if found is None else found.get("val")


def _parsed(xml: bytes) -> Element:
    builder, depth = TreeBuilder(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > NESTING:
            raise UnreadableError("nested too deeply", f"its XML may nest {NESTING} deep")
        builder.start(tag.rpartition(":")[2], {key.rpartition(":")[2]: text for key, text in attributes.items()})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def refuse(*_: object) -> None:
        raise UnreadableError(_DAMAGED, "it declares XML entities or a doctype, which Word never does")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.StartDoctypeDeclHandler = refuse
    parser.Parse(xml, True)
    return builder.close()
