"""What a Word paragraph's style and numbering make of it: a heading, or an item with a number."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from prismdb.formats.documents.word_package import value

_INHERITANCE = 20
_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)  # a style's id is translated, but not its name
_ROMAN = ((100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iterfind("style")}
        self._lists = {each.get("numId"): value(each, "abstractNumId") for each in numbering.iterfind("num")}
        self._levels = {
            (kind.get("abstractNumId"), _number(level.get("ilvl"))): level
            for kind in numbering.iterfind("abstractNum")
            for level in kind.iterfind("lvl")
        }
        self._restarts = {
            (each.get("numId"), _number(level.get("ilvl"))): _number(start)
            for each in numbering.iterfind("num")
            for level in each.iterfind("lvlOverride")
            if (start := value(level, "startOverride"))
        }
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)

    def heading_level(self, paragraph: Element) -> int | None:
        for each in self._lineage(paragraph):
            if level := value(each, "pPr/outlineLvl"):
                return _number(level) + 1 if _number(level) < 9 else None
            if heading := _HEADING.fullmatch(value(each, "name") or ""):
                return int(heading[1])
        heading = _HEADING.fullmatch(value(paragraph, "pPr/pStyle") or "")
        return int(heading[1]) if heading else None

    def next_marker(self, paragraph: Element) -> str:
        """Word stores no item's number, yet people cite "clause 4.2". So they are counted, in reading order."""
        key = self._setting(paragraph, "pPr/numPr/numId")
        if key in (None, "0"):
            return ""
        kind, depth = self._lists.get(key), _number(self._setting(paragraph, "pPr/numPr/ilvl"))
        level = self._levels.get((kind, depth))
        if level is None or value(level, "numFmt") == "bullet":
            return "- "
        counts = self._counts[kind] = {above: n for above, n in self._counts[kind].items() if above <= depth}
        following = counts[depth] + 1 if depth in counts else _number(value(level, "start"))
        counts[depth] = self._restarts.pop((key, depth), following)

        def spelled(match: re.Match[str]) -> str:
            above = self._levels.get((kind, int(match[1]) - 1))
            return _spelled(counts.get(int(match[1]) - 1, _number(value(above, "start"))), value(above, "numFmt") or "")

        marker = re.sub(r"%([1-9])", spelled, (value(level, "lvlText") or "")[:80])
        return marker and f"{marker} "

    def _setting(self, paragraph: Element, path: str) -> str | None:
        return next(filter(None, (value(each, path) for each in self._lineage(paragraph))), None)

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        name = value(paragraph, "pPr/pStyle")
        for _ in range(_INHERITANCE):
            if name is None or name not in self._styles:
                return
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def _number(written: str | None) -> int:
    return int(written) if written and written.isdecimal() and len(written) < 7 else 0


def _spelled(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter") and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif style.endswith("Roman") and 0 < number < 400:
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
