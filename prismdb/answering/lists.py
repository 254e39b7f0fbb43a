"""An answer that gives things in order, laid out with one item on each line."""

import re
from datetime import UTC, datetime
from itertools import pairwise

from prismdb.recall.question import ORDERING, understand

_NUMBERED = re.compile(r"(?:#+ )?\*{0,2}\(?\d{1,3}[.)]\*{0,2}\s")
_BULLETED = re.compile(r"[-*•]\s")
_RUN_IN_NUMBER = re.compile(r"(?:^|(?<=[,;:.\]]) (?:and |then )?)(?P<item>\(?(?P<number>\d{1,3})[.)] )")
_MARKS = re.compile(r"(?:\[\d+\][ .,]*)+")
_CODE_OR_TABLE = re.compile(r"^[ \t]*(?:```|\|)", re.MULTILINE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) (?=[A-Z])")
_INTRODUCTION = re.compile(r"\b(?:here|below|follow(?:s|ing)|order|sequence|chronolog\w+|timeline)\b", re.IGNORECASE)
_CAVEAT = re.compile(
    r"\b(?:not?|never|only|but|still|however|cannot|unclear|unsure|out of)\b|n['’]t\b|\[\d+\]", re.IGNORECASE
)
_COURTESY = re.compile(
    r"(?:(?:I )?hope (?:this|that) helps|let me know if you|feel free to)[^\[.!?]*[.!]?", re.IGNORECASE
)


def laid_out(reply: str, question: str, intent: str | None = None) -> str:
    """The intent is a guess, so the only words that are taken out are those that announce the list or sign off."""
    if understand(question, intent, now=datetime.now(UTC)).intent != ORDERING or _CODE_OR_TABLE.search(reply):
        return reply
    lines = [line.rstrip() for line in reply.splitlines()]
    if sum(bool(_NUMBERED.match(line)) for line in lines) < 2:
        lines = [part for line in lines for part in _run_in_items(line)]
    for marker in (_NUMBERED, _BULLETED):
        starts = [number for number, line in enumerate(lines) if marker.match(line)]
        if len(starts) > 1:
            listed = [line for line in lines[starts[0] :] if not _COURTESY.fullmatch(line)]
            return "\n".join([*_without_introduction(lines[: starts[0]]), *_items(listed, marker)])
    if any(map(_SENTENCE_BREAK.search, lines)):
        return reply  # paragraphs
    first, *rest = [line for line in lines if line] or [""]
    return "\n".join([*(_without_introduction([first]) if len(rest) > 1 else [first]), *rest])


def _run_in_items(line: str) -> list[str]:
    """Cuts "1) this, 2) that" before each number."""
    numbers: list[re.Match[str]] = []
    for match in _RUN_IN_NUMBER.finditer(line):
        if int(match["number"]) == len(numbers) + 1:
            numbers.append(match)
    if len(numbers) < 2:
        return [line]
    starts, ends = [0, *(match.start("item") for match in numbers)], [*(match.start() for match in numbers), len(line)]
    return [line[start:end].rstrip(",;") for start, end in zip(starts, ends, strict=True)]


def _without_introduction(lines: list[str]) -> list[str]:
    *earlier, last = [line for line in lines if line] or [""]
    *sentences, lead = _SENTENCE_BREAK.split(last)
    announces = lead.rstrip("*").endswith(":") or lead.startswith(("#", "Here ", "Here's "))
    if announces and _INTRODUCTION.search(lead) and not _CAVEAT.search(lead):
        last = " ".join(sentences)
    return list(filter(None, [*earlier, last]))


def _items(lines: list[str], marker: re.Pattern[str]) -> list[str]:
    """Each item with the details and marks that stand under it. A heading or a closing remark keeps its own line."""
    items = [lines[0]]
    for above, line in pairwise(lines):
        text = line.lstrip()
        if not text:
            continue
        is_heading = text.startswith("#") or text.rstrip("*").endswith(":")
        is_detail = line != text or _BULLETED.match(line) or _MARKS.fullmatch(line) or (above and not is_heading)
        if marker.match(line) or not is_detail or not marker.match(items[-1]):
            items.append(line)
        elif bullet := _BULLETED.match(text):
            items[-1] += ("" if items[-1].rstrip("*").endswith((".", ",", ";", ":")) else ";") + text[
                bullet.end() - 1 :
            ]
        else:
            items[-1] += f" {text}"
    return items
