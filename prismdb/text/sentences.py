"""Where sentences, clauses and paragraphs end. Each boundary lies after the white space that follows its mark."""

import re
from collections.abc import Iterator

from prismdb.text.english.words import ABBREVIATIONS

Range = tuple[int, int]

_NOT_SHORTENED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in ABBREVIATIONS) + r"(?<!\b[A-Z]\.)"
_NOT_NUMBERING = r"(?<!^\d\.)(?<!^\d\d\.)(?<![#* \t][ \t]\d\.)"
_CLOSERS = r"""["'”’»)\]*_」』）]{0,4}+"""

SENTENCE_END = re.compile(
    r"[.!?…।؟。！？\n](?:"  # `re` skips quickly to one of a set, if the pattern starts with it
    rf"(?:(?<=\.)(?={_CLOSERS}\s){_NOT_SHORTENED}{_NOT_NUMBERING}|(?<=[!?…।؟])){_CLOSERS}\s++"
    rf"|(?<=[。！？])(?![。！？]){_CLOSERS}\s*+"
    # A line ends a sentence too, unless it introduces the next one or was only wrapped.
    r"|(?<=\n)(?<![:,]\n)(?<![:,]\r\n)(?<!:\*\*\n)(?![a-z])\s*+)",
    re.MULTILINE,
)
CLAUSE_END = re.compile(r"[,;:—–]\s++|[，、；：،]\s*+|\n\s*+")
WORD_END = re.compile(r"\s++")

_BLOCK_END = re.compile(r"\n(?:[ \t\r]*+\n\s*+|[ \t]*+(?=```))|```[ \t\r]*+\n\s*+")
_FULL_STOP = re.compile(rf"[.!?…।؟。！？]{_CLOSERS}\Z")
_SHORT_PARAGRAPH = 120


def sentences(text: str, start: int = 0, end: int | None = None) -> list[Range]:
    """The sentences of a range of the text, without their outer white space."""
    end = len(text) if end is None else end
    found = []
    for cut in (*map(re.Match.end, SENTENCE_END.finditer(text, start, end)), end):
        if kept := text[start:cut].lstrip():
            found.append((cut - len(kept), cut - len(kept) + len(kept.rstrip())))
        start = cut
    return found


def trimmed(text: str, start: int, end: int) -> Range:
    """The range without its outer white space; empty if it holds nothing else."""
    kept = text[start:end].lstrip()
    start = end - len(kept)
    return start, start + len(kept.rstrip())


def shortened(text: str, start: int, end: int, longest: int) -> Range:
    """The trimmed range, cut to at most `longest` characters: after a word, if one ends in their second half."""
    if end - start > longest:
        last_space = text.rfind(" ", start + longest // 2, start + longest + 1)
        end = last_space if last_space > 0 else start + longest
    return trimmed(text, start, end)


def paragraphs(text: str, start: int, end: int) -> Iterator[Range]:
    """Ranges that cover a range of the text, ending at blank lines and code fences.

    A short paragraph with no full stop (a heading, a lead-in, a line of code) stays with the one that follows it.
    """
    last, fenced = start, text.startswith("```", start, end)
    first_word = trimmed(text, start, end)[0]
    for match in _BLOCK_END.finditer(text, start, end):
        cut = match.end()
        if text.startswith("```", cut, end):
            fenced = not fenced
            ends = fenced
        elif match[0].startswith("```"):
            ends = not fenced
        else:
            words = text[last : match.start()].strip()
            ends = len(words) >= _SHORT_PARAGRAPH or (not fenced and bool(_FULL_STOP.search(words)))
        last = cut
        if ends and first_word < cut < end:
            yield start, cut
            start = cut
    if start < end:
        yield start, end
