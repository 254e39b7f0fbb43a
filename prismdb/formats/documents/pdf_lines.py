"""A PDF holds lines, not paragraphs. They are joined again, so that a quote is a whole sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

BREAK_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line
SCANNED = "scanned page"  # it has no lines

_LEADING = 1.25  # times the page's usual step between lines; a paragraph starts after more
_FULL = 0.9  # of a block's width
_PROSE_CHARS = 30  # a block of shorter lines is an address, a list or a verse
_ITEM = re.compile(r"[•◦▪●○■‣]|[-–*] |\(?(?:\d{1,2}(?:\.\d+)*|[a-z])[.)] ")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(rf"(?<!\w)(\w*+){BREAK_HYPHEN}\s*+(?=(\w*+))")
_NUMBER = re.compile(r"\d++|^[ivx]++$")
_UNFINISHED = re.compile(rf"(?<!\S)[^\s/]*[\w,;，、{BREAK_HYPHEN}-]\Z")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*+(?:\s++(?![a-z])|\Z)|[。！？]|:\Z")
_SENTENCE_CHARS = 600


class Line(NamedTuple):
    text: str
    left: float
    right: float
    top: float
    bottom: float  # of its end, which after a hyphen lies a line lower
    height: float


def paragraphs(lines: Sequence[Line]) -> str:
    return "\n\n".join("".join(_joined(block)) for block in _blocks(lines))


def _blocks(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    steps = [(above.bottom - below.top) / above.height + 1 for above, below in pairwise(lines)]
    downward = sorted(step for step in steps if step > 0.7)
    usual = min(downward[len(downward) // 4], 2.2) if downward else 1
    start = 0
    for row, step in enumerate(steps, 1):
        above, below = lines[row - 1], lines[row]
        is_apart = not -0.5 < step < usual * _LEADING or not 0.8 < above.height / below.height < 1.25
        if is_apart and not _runs_on(above, below):
            yield lines[start:row]
            start = row
    yield lines[start:]


def _runs_on(above: Line, below: Line) -> bool:
    return len(above.text) >= _PROSE_CHARS and below.text[0].islower() and above.text[-1] not in ".!?:"


def _joined(block: Sequence[Line]) -> Iterator[str]:
    left, right = min((line.left for line in block), default=0), max((line.right for line in block), default=0)
    yield from (line.text for line in block[:1])
    for above, below in pairwise(block):
        is_unspaced = _UNSPACED.match(above.text[-1] + below.text[0])
        next_word = (below.right - below.left) * len(below.text.split()[0]) / len(below.text)
        is_full = above.right + next_word - left >= _FULL * (right - left)
        is_wrapped = is_full and len(above.text) * (2 if is_unspaced else 1) >= _PROSE_CHARS
        if _ITEM.match(below.text) or not (
            is_wrapped or _runs_on(above, below) or (is_full and below.text[0].islower())
        ):
            yield "\n"
        elif not is_unspaced and not (above.text[-1] == "-" and above.text[-2:-1].isalnum()):
            yield " "
        yield below.text


def with_whole_sentences(texts: Sequence[str]) -> list[str]:
    """A sentence goes on the page where it starts, so that no place, header or page number interrupts it."""
    pages = [text.split("\n\n") for text in texts]
    repeats = Counter(each for page in pages for each in {_NUMBER.sub("0", text) for text in page[:3] + page[-3:]})
    bodies = [[n for n, text in enumerate(page) if text and repeats[_NUMBER.sub("0", text)] < 2] for page in pages]
    bodies = [[n for n in body if not page[n].isdigit()] for page, body in zip(pages, bodies, strict=True)]
    for (page, body), (following, next_body) in pairwise(zip(pages, bodies, strict=True)):
        if body and next_body and (end := _rest_of_sentence(page[body[-1]], following[next_body[0]])):
            start, rest = page[body[-1]], following[next_body[0]]
            if start[-1] in ("-", BREAK_HYPHEN) and start[-2].isalnum():
                start = start[:-1] + BREAK_HYPHEN
            elif not _UNSPACED.match(start[-1] + rest[0]):
                start += " "
            page[body[-1]], following[next_body[0]] = start + rest[:end].rstrip(), rest[end:]
    return ["\n\n".join(filter(None, page)) for page in pages]


def _rest_of_sentence(above: str, below: str) -> int:
    """How much of a page's first paragraph ends the last one of the page before."""
    line = above[-_SENTENCE_CHARS:].rpartition("\n")[2]
    end = _SENTENCE_END.search(below[: _SENTENCE_CHARS + 1])
    if not end or end.end() > _SENTENCE_CHARS or _ITEM.match(below) or not _UNFINISHED.search(line):
        return 0
    is_prose = _SENTENCE_END.search(line) and "\n" not in below[: end.start()]
    return end.end() if len(line) >= _PROSE_CHARS and (below[0].islower() or is_prose) else 0


def with_whole_words(pages: Sequence[str], *, may_hyphenate: bool) -> list[str]:
    """Whether "co-" and "operate" had a hyphen is told by the rest of the document, or else by what wrote it."""
    words = {word for page in pages for word in _WORD.findall(_BROKEN.sub(r"\1_", page).lower())}
    hyphenates = may_hyphenate or any((a + b).lower() in words for page in pages for a, b in _BROKEN.findall(page))

    def mended(match: re.Match[str]) -> str:
        first, second = match[1].lower(), match[2].lower()
        is_compound = f"{first}-{second}" in words or {first, second} <= words or not match[2][:1].islower()
        return match[1] if first + second in words or (hyphenates and not is_compound) else f"{match[1]}-"

    return [_BROKEN.sub(mended, page) for page in pages]
