"""What the rules share."""

import functools
import re
from typing import NamedTuple

# A line break, real or escaped, and what a file viewer, grep or a diff puts before the next line. An arrow that follows
# a line number is "?" in lowered text.
NEXT_LINE = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)[ \t]*+(?:(?:[\w./-]{1,200}[:-])?\d{1,6}(?:[\t→?:-]|\\t)|[+>-])?[ \t]*+"


class Credential(NamedTuple):
    """The range of a secret value alone, without the name, user or host beside it."""

    start: int
    end: int
    kind: str


def marker(kind: str) -> str:
    return f"[redacted {kind}]"


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Patterns are compiled at first use: a short-lived process needs few of them, and often none."""
    return re.compile(pattern, re.ASCII)
