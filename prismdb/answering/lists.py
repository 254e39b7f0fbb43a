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
    r"(?:I )?hope (?:this|that) helps[.!]?"
    r"|(?:let me know if you(?: need| want| have any|['’]d like| would like)|feel free to ask)[^\[.!?,;]*[.!]?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")
_ANNOUNCING = frozenset(
    _WORD.findall(
        "here here's below the a this these they them it is are was were in of on to for from which that as "
        "follows following order sequence chronological chronologically timeline list items things events topics steps "
        "you your our brought came up mentioned discussed happened based quotes conversation conversations"
    )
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
            opening, items = lines[: starts[0]], _items(_without_courtesy(lines[starts[0] :]), marker)
            has_sections = any(_is_heading(item) and not marker.match(item) for item in items)
            return "\n".join([*(filter(None, opening) if has_sections else _unannounced(opening, question)), *items])
    if any(map(_SENTENCE_BREAK.search, lines)):
        return reply  # paragraphs
    first, *rest = [line for line in lines if line] or [""]
    return "\n".join([*(_unannounced([first], question) if len(rest) > 1 else [first]), *rest])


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


def _unannounced(lines: list[str], question: str) -> list[str]:
    """Less a last sentence that announces the list in stock words and the question's, and so tells nothing new."""
    *earlier, last = [line for line in lines if line] or [""]
    *sentences, lead = _SENTENCE_BREAK.split(last)
    announces = lead.rstrip("*").endswith(":") or lead.startswith(("#", "Here ", "Here's "))
    words = _WORD.findall(lead.lower())
    is_stock = _ANNOUNCING.issuperset(words[:1]) and _ANNOUNCING.union(_WORD.findall(question.lower())) >= set(words)
    if announces and is_stock and _INTRODUCTION.search(lead) and not _CAVEAT.search(lead):
        last = " ".join(sentences)
    return list(filter(None, [*earlier, last]))


def _without_courtesy(lines: list[str]) -> list[str]:
    """Less a sign-off in a last paragraph of its own. Anywhere else, those words may be quoted from someone."""
    return lines[:-1] if not lines[-2] and _COURTESY.fullmatch(lines[-1]) else lines


def _is_heading(text: str) -> bool:
    return text.startswith("#") or text.rstrip("*").endswith(":") or (text.startswith("**") and text.endswith("**"))


def _items(lines: list[str], marker: re.Pattern[str]) -> list[str]:
    """Each item with the details and marks that stand under it. A heading or a closing remark keeps its own line."""
    items = [lines[0]]
    for above, line in pairwise(lines):
        text = line.lstrip()
        if not text:
            continue
        is_detail = line != text or _BULLETED.match(line) or _MARKS.fullmatch(line) or (above and not _is_heading(text))
        if marker.match(line) or not is_detail or not marker.match(items[-1]):
            items.append(line)
        elif bullet := _BULLETED.match(text):
            separator = " " if items[-1].rstrip("*").endswith((".", ",", ";", ":")) else "; "
            items[-1] += separator + text[bullet.end() :]
        else:
            items[-1] += f" {text}"
    return items
