"""HTML, as the text that a browser would show, cut at its headings."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents.document import Outline, document
from prismdb.model.message import Found, Skipped

NESTING = 10_000

_HIDDEN = "hidden element"
_TOOLTIP = "tooltip or page description"
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_UNSHOWN = {"head", "title", "script", "style", "template", "noscript", "iframe", "noframes", "datalist", "rp", "desc"}
_CODE = {"script", "style"}
_UNWRITTEN_VALUES = {"hidden", "password", "checkbox", "radio", "range", "color"}
_PARAGRAPHS = "p pre blockquote ul ol dl table hr figure section article aside header footer nav main form address"
_LINES = "div li dt dd tr caption figcaption details summary fieldset legend option center textarea text"
_BREAKS = {
    **dict.fromkeys([*_PARAGRAPHS.split(), *_HEADINGS], "\n\n"),
    **dict.fromkeys(_LINES.split(), "\n"),
    **dict.fromkeys(("td", "th"), "\t"),
    **dict.fromkeys(("button", "label", "img"), " "),
}
_GAPS = ("", " ", "\t", "\n", "\n\n")  # weakest first
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\n\f]+")
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)[^<>]*+>")
_NEVER_EMPTY = _BREAKS.keys() - {"text"}  # "/>" ends an element of SVG, but not one of HTML
_NEEDS_NO_END = re.compile("area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|source|td|th|tr|track|wbr")


def read(entry: Entry) -> Iterator[Found]:
    tree = parsed(entry.text)
    page = Page(tree)
    sections = page.sections()
    title_node = tree.css_first("head > title")
    title = " ".join(title_node.text().split()) if title_node else ""
    if title and not any(text.startswith(title) for _, text in sections[:2]):
        sections[0] = ("", f"{title}\n\n{sections[0][1]}")
    yield document(entry, sections, {"title": title} if title else None)
    yield from page.skips(entry.label)


def parsed(html: str) -> LexborHTMLParser:
    _refuse_deep_nesting(html)
    return LexborHTMLParser(html)


def _refuse_deep_nesting(html: str) -> None:
    """HTML's parsing rules take time quadratic in the depth."""
    unclosed: Counter[str] = Counter()
    depth = 0
    for tag in _TAG.finditer(html):
        name = tag[2].lower()
        is_empty = tag[0].endswith("/>") and name not in _NEVER_EMPTY
        if not is_empty and not _NEEDS_NO_END.fullmatch(name) and (not tag[1] or unclosed[name]):
            step = -1 if tag[1] else 1
            unclosed[name] += step
            depth += step
            if depth > NESTING:
                raise UnreadableError("nested too deeply", f"over {NESTING:,} elements are open at once; close them")


class Page:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._sections: list[tuple[str, list[str]]] = [("", [])]
        self._outline = Outline()
        self._gap = ""  # owed before the next text
        self._at_start = True  # of the page or a section, where no gap is owed
        self._preformatted = 0
        self._heading: tuple[LexborNode, int] | None = None
        self._left_out = Counter({_TOOLTIP: len(tree.css('meta[name="description" i][content]'))})
        if tree.body:
            self._render(tree.body)

    def sections(self) -> list[tuple[str, str]]:
        return [(label, "".join(parts)) for label, parts in self._sections]

    def skips(self, where: str) -> list[Skipped]:
        """One for each kind, or a site's menus would fill the report."""
        return [Skipped(reason, f"{where}: {count:,} in all") for reason, count in self._left_out.items() if count]

    def _render(self, root: LexborNode) -> None:
        stack = [(root, True)]
        while stack:
            node, is_entering = stack.pop()
            if not is_entering:
                self._leave(node)
            elif node.is_text_node:
                self._write(node.text_content or "")
            elif node.is_element_node and _is_hidden(node):
                self._left_out[_HIDDEN] += _has_words(node)
            elif node.is_element_node:
                self._enter(node)
                stack.append((node, False))
                stack += [(child, True) for child in reversed(list(node.iter(include_text=True)))]

    def _enter(self, node: LexborNode) -> None:
        tag = node.tag or ""
        self._widen_gap(_BREAKS.get(tag, ""))
        self._preformatted += tag == "pre"
        self._left_out[_TOOLTIP] += bool(node.attributes.get("title"))
        if words := _attribute_shown(node):
            self._write(f" {words} ")
        if tag == "br":
            self._gap = "\n\n" if "\n" in self._gap else "\n"
        elif tag in _HEADINGS and not self._heading:
            self._pay_gap()
            self._sections.append((self._sections[-1][0], []))
            self._heading = node, _HEADINGS[tag]

    def _leave(self, node: LexborNode) -> None:
        self._widen_gap(_BREAKS.get(node.tag or "", ""))
        self._preformatted -= node.tag == "pre"
        if self._heading and self._heading[0] is node:
            parts = self._sections[-1][1]
            if parts:
                self._sections[-1] = self._outline.enter(self._heading[1], "".join(parts)), parts
            self._heading = None

    def _write(self, text: str) -> None:
        spaced = text if self._preformatted else _SPACES.sub(" ", text)
        words = text if self._preformatted else spaced.strip(" ")
        if words != spaced and spaced.startswith(" "):
            self._widen_gap(" ")
        if words:
            self._pay_gap()
            self._sections[-1][1].append(words)
            self._at_start = False
            self._gap = " " if words != spaced and spaced.endswith(" ") else ""

    def _widen_gap(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=_GAPS.index)

    def _pay_gap(self) -> None:
        if not self._at_start:
            self._sections[-1][1].append(self._gap)
        self._gap, self._at_start = "", True


def _attribute_shown(node: LexborNode) -> str | None:
    attributes = node.attributes
    match node.tag:
        case "img" | "area":
            return attributes.get("alt")
        case "input" if (attributes.get("type") or "").lower() not in _UNWRITTEN_VALUES:
            return attributes.get("value") or attributes.get("placeholder") or attributes.get("alt")
        case "textarea" | "option" if not node.child:
            return attributes.get("placeholder") or attributes.get("label")
        case "optgroup":
            return attributes.get("label")
    return None


def _has_words(node: LexborNode) -> bool:
    is_filled = node.tag == "template" or "srcdoc" in node.attributes  # what these hold is not among their children
    return node.tag not in _CODE and (is_filled or bool(node.text().strip() or _attribute_shown(node)))


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    is_marked = "hidden" in attributes and attributes["hidden"] != "until-found"
    is_closed = node.tag == "dialog" and "open" not in attributes
    return node.tag in _UNSHOWN or is_marked or is_closed or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
