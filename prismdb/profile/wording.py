"""A sentence's wording, as the named cues that the model has weights for."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise
from typing import NamedTuple

from prismdb.ingest.cues import is_code
from prismdb.text.english.statements import PREFERENCE, REVISION, RULE
from prismdb.text.languages.statements import MARKS
from prismdb.text.sentences import sentences
from prismdb.text.terms import terms

FENCE = "```"

_NOT_PROSE = re.compile(rf"{FENCE}(?s:.*?)(?:{FENCE}|\Z)|^(?:>| {{4}}|\t).*", re.MULTILINE)
# Someone else's words, or an example. A word or two in quotes is a name.
_QUOTED = re.compile(r'["“„«「](?:[^"“”«»「」 ]* ){3}[^"“”«»「」]*["“”»」]?')
_ENDINGS = {"?": "?", "？": "?", ":": ":", "\\": ":"}  # a backslash continues a line in a terminal
_NAME = re.compile(r" [A-Z][a-z]")
_PATTERNS = {"<rule>": RULE, "<preference>": PREFERENCE, "<revision>": REVISION, "<name>": _NAME}


class Wording(NamedTuple):
    """`words` are terms, between marks for the sentence's start and its end. `marks` are cues besides them."""

    start: int
    end: int
    words: list[str]
    marks: list[str]

    def cues(self, common: Container[str]) -> set[str]:
        """Words and pairs of words; and, with the rarer words blanked, the shapes that run through them."""
        words = self.words
        shape = [word if word in common else "#" if word.isdigit() else "_" for word in words]
        runs = (*pairwise(words), *pairwise(shape), *zip(shape, shape[1:], shape[2:], strict=False))
        return {*words, *self.marks, *map(" ".join, runs)}


def wordings(text: str, in_fence: bool = False) -> Iterator[Wording]:
    """Of each sentence of a span that is prose. `in_fence` says that the span begins within a block of code."""
    ranges, opening = sentences(text), FENCE * in_fence
    own = _NOT_PROSE.sub(lambda code: " " * len(code[0]), opening + text)[len(opening) :]
    own = _QUOTED.sub(lambda quoted: "quoted".ljust(len(quoted[0])), own)
    for number, (start, end) in enumerate(ranges):
        sentence = own[start:end].strip()
        if (words := terms(sentence)) and not is_code(sentence):
            marks = [f"<{min(number, 2)} of {min(len(ranges), 3)}>", f"<length {len(words).bit_length()}>"]
            marks += (name for name, pattern in _PATTERNS.items() if pattern.search(sentence))
            lowered = sentence.lower()
            marks += (name for name, pattern in MARKS.items() if pattern.search(lowered))
            yield Wording(start, end, ["^", *words, _ENDINGS.get(sentence[-1], "$")], marks)
