"""Private keys in PEM, OpenSSH, PGP and PuTTY form, whole or cut off at either end.

A body is read as lines of base64 with short gaps between them. That allows for line numbers, file names, escapes and
quotes without a rule for each.
"""

import itertools
from collections.abc import Iterable, Iterator

from prismdb.text.credentials.base import NEXT_LINE, Credential, compiled
from prismdb.text.credentials.stand_ins import REDACTED

_BOUNDARY = rf"----[- ](?:BEGIN|END) [A-Z\d ]{{1,40}}+-{{4,5}}|Private-Lines: \d+|Private-MAC: [\da-f]*|{REDACTED}"
_LINE = r"(?<![A-Za-z\d+/])[A-Za-z\d+/]{32,}+=*"
_SHORT_LINE = rf"{NEXT_LINE}[A-Za-z\d+/]++=*+(?=$|[\r\n\\\"'.…])"
_FIRST_GAP = 300  # room for an encrypted key's headers
_GAP = 160


def find(text: str) -> Iterator[Credential]:
    if "PRIVATE KEY" not in text and "Private-Lines" not in text:
        return
    boundaries = [(0, 0), *(match.span() for match in compiled(_BOUNDARY).finditer(text)), (len(text), len(text))]
    for (first, start), (end, last) in itertools.pairwise(boundaries):
        opens = _is_private(text[first:start], "BEGIN", "Private-Lines")
        closes = _is_private(text[end:last], "END", "Private-MAC")
        lines = _lines(text, start, end) if opens or closes else []
        head = _adjoining(start, lines) if opens else start
        tail = -_adjoining(-end, ((-to, -at) for at, to in reversed(lines))) if closes else end
        if tail < head:
            yield Credential(first, last, "private-key")
            continue
        if head > start:
            short_line = compiled(_SHORT_LINE).match(text, head, end)
            yield Credential(first, short_line.end() if short_line else head, "private-key")
        if tail < end:
            yield Credential(tail + (text[tail - 1 : tail + 1] == "\\n"), last, "private-key")


def _is_private(boundary: str, pem: str, putty: str) -> bool:
    return (pem in boundary and "PRIVATE KEY" in boundary) or boundary.startswith(putty)


def _lines(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Hashes are in one case, and paths mostly are."""
    runs = compiled(_LINE).finditer(text, start, end)
    return [run.span() for run in runs if sum(map(str.isupper, run[0][:64])) > 3 and not run[0].isupper()]


def _adjoining(position: int, lines: Iterable[tuple[int, int]]) -> int:
    """How far the lines reach from a position without a long gap."""
    gap = _FIRST_GAP
    for start, end in lines:
        if start - position > gap:
            break
        position, gap = end, _GAP
    return position
