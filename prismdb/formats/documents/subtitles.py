"""SRT, which has no standard. Only a line of times is relied on: numbers and blank lines may be missing."""

import re
from collections.abc import Iterator
from itertools import pairwise

from prismdb.formats.common.entry import Entry, UnreadableError
from prismdb.formats.documents.transcript import MALFORMED, Cue, cue_at, transcript
from prismdb.model.message import Found, Skipped

_OVERRIDE = re.compile(r"\{(?:\\[^{}]*+|/?[biu]|[yY]:[biu])\}")  # such as {\an8}
_ESCAPED_SPACE = re.compile(r"\\[Nh]")
_BROKEN_TIMES = re.compile(r"-?\d++:[\d:,. -]*+>")


def read(entry: Entry) -> Iterator[Found]:
    lines = [line.strip(" \t\ufeff\x1a") for line in entry.text.split("\n")]
    timed = [row for row, line in enumerate(lines) if cue_at(line) or _BROKEN_TIMES.match(line)]
    if not timed:
        raise UnreadableError("invalid SRT", "it has no line such as 00:00:01,000 --> 00:00:02,000")
    return transcript(entry, _cues(lines, timed, entry.label))


def _cues(lines: list[str], timed: list[int], label: str) -> Iterator[Cue | Skipped]:
    if any(line and not line.isdigit() for line in lines[: timed[0]]):
        yield Skipped(MALFORMED, f"{label} line 1")
    is_numbered = timed[0] > 0 and lines[timed[0] - 1] != ""
    start = "00:00:00"
    for row, end in pairwise([*timed, len(lines)]):
        start, first = cue_at(lines[row]) or (start, [])  # words are worth keeping under a time that is a little early
        text = lines[row + 1 : end]
        if end < len(lines) and text and text[-1].isdigit() and (is_numbered or text[-2:-1] == [""]):
            text.pop()  # the next cue's number
        yield Cue(start, [_ESCAPED_SPACE.sub(" ", _OVERRIDE.sub("", line)) for line in (*first, *text)])
