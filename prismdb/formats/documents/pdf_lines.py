"""A PDF holds lines, not paragraphs. They are joined again, so that a quote is a whole sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

BREAK_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line

_LEADING = 1.25  # times the page's usual step between lines; a paragraph starts after more
_FULL = 0.9  # of a block's width
_PROSE_CHARS = 30  # a block of shorter lines is an address, a list or a verse
_ITEM = re.compile(r"[•◦▪●○■‣]|[-–*] |\(?(?:\d{1,2}(?:\.\d+)*|[a-z])[.)] ")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(rf"(?<!\w)(\w*+){BREAK_HYPHEN}\s*+(?=(\w*+))")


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


def with_whole_words(pages: Sequence[str], *, may_hyphenate: bool) -> list[str]:
    """Whether "co-" and "operate" had a hyphen is told by the rest of the document, or else by what wrote it."""
    words = {word for page in pages for word in _WORD.findall(_BROKEN.sub(r"\1_", page).lower())}
    hyphenates = may_hyphenate or any((a + b).lower() in words for page in pages for a, b in _BROKEN.findall(page))

    def mended(match: re.Match[str]) -> str:
        first, second = match[1].lower(), match[2].lower()
        is_compound = f"{first}-{second}" in words or {first, second} <= words or not match[2][:1].islower()
        return match[1] if first + second in words or (hyphenates and not is_compound) else f"{match[1]}-"

    return [_BROKEN.sub(mended, page) for page in pages]
