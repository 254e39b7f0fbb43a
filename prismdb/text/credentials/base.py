"""What the rules share."""

import functools
import re
from typing import NamedTuple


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
