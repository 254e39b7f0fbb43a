"""As much of a text as a page should carry."""

import re
from typing import NamedTuple


class Excerpt(NamedTuple):
    """The characters of a text from `start` to `end`, in three parts, and how many are `left` after them."""

    before: str
    marked: str
    after: str
    start: int
    end: int
    left: int


def excerpt(text: str, size: int, start: int = 0, end: int = 0) -> Excerpt:
    """It marks the range, after a little of what leads up to it. An empty range only says where to begin."""
    if (start, end) == (0, len(text)):
        end = 0  # marking all would single out nothing
    lead = size // 4 if end > start else 0
    low = 0 if len(text) <= size else max(min(start, len(text)) - lead, 0)
    high = min(low + size, len(text))
    end = min(max(start, end), high)
    return Excerpt(text[low:start], text[start:end], text[end:high], low, high, len(text) - high)


def around_match(text: str, size: int, sought: str) -> Excerpt:
    match = re.search(re.escape(sought), text, re.IGNORECASE)
    return excerpt(text, size, *(match.span() if match else ()))
