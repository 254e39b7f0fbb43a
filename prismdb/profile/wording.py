"""A sentence's wording, as the named cues that the model has weights for."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from prismdb.ingest.cues import is_code
from prismdb.text.english.statements import BEREAVED, HANDS_OVER, PREFERENCE, REPORT, REVISION, RULE
from prismdb.text.languages.statements import MARKS
from prismdb.text.sentences import Range, sentences
from prismdb.text.terms import terms

LOSS, REPORTS = "<loss>", "<report>"

_NOT_PROSE = re.compile(r"```(?s:.*?)(?:```|\Z)|^(?:>| {4}|\t)(?![ \t]*[-*•] ).*", re.MULTILINE)
# Someone else's words, or an example. A word or two in quotes is a name.
_QUOTED = re.compile(r'["“„«「](?:[^"“”„«»「」 ]* ){3}[^"“”„«»「」]*["“”»」]')
_LIST = re.compile(r"[^\n]{0,200}[:：](?:\s{1,4}(?:[-*•]|\d\d?[.)]) [^\n]{1,160}(?=\n|\Z)){2,12}")
_ENDINGS = {"?": "?", "？": "?", ":": ":", "\\": ":"}  # a backslash continues a line in a terminal
_NAME = re.compile(r" [A-Z][a-z]")
_PATTERNS = {
    "<rule>": RULE,
    "<preference>": PREFERENCE,
    "<revision>": REVISION,
    "<name>": _NAME,
    LOSS: BEREAVED,
    REPORTS: REPORT,
}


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


def wordings(message: str, spans: Sequence[Range]) -> Iterator[Wording]:
    """Of each sentence in the spans that is the writer's own prose. One that opens a list reaches to its end."""
    own = _own_words(message[: max((end for _, end in spans), default=0)])
    for span in spans:
        ranges = sentences(own, *span)
        for number, (start, end) in enumerate(ranges):
            sentence, lowered = own[start:end], own[start:end].lower()
            if (words := terms(sentence)) and not is_code(sentence):
                marks = [f"<{min(number, 2)} of {min(len(ranges), 3)}>", f"<length {len(words).bit_length()}>"]
                marks += (name for name, pattern in _PATTERNS.items() if pattern.search(sentence))
                marks += (name for name, pattern in MARKS.items() if pattern.search(lowered))
                listing = _LIST.match(message, start) if "\n" in sentence or sentence[-1] in ":：" else None
                ending = _ENDINGS.get(sentence[-1], "$")
                yield Wording(start, max(end, listing.end() if listing else 0), ["^", *words, ending], marks)


def _own_words(message: str) -> str:
    """With blanks for code, quotations, and text that is handed over to be worked on."""
    own = _NOT_PROSE.sub(lambda code: "\n".ljust(len(code[0])), message)
    own = _QUOTED.sub(lambda quoted: "q".ljust(len(quoted[0]), "_")[:-1] + quoted[0][-1], own)
    for task in HANDS_OVER.finditer(message):
        if own[task.end()] == message[task.end()]:  # or what it hands over was marked off, and has an end
            return own[: task.end()].ljust(len(own))
    return own
