"""A text with some of its ranges replaced, and where the rest of it has moved to."""

from bisect import bisect_right
from collections.abc import Iterable


class Spliced:
    """Each edit is a start, an end and what takes that range's place. They are in order, and do not overlap."""

    def __init__(self, original: str, edits: Iterable[tuple[int, int, str]]) -> None:
        self._ranges: list[tuple[int, int]] = []
        self._growth = [0]  # of the text before each range, and then of all of it
        parts: list[str] = []
        position = 0
        for start, end, replacement in edits:
            parts += original[position:start], replacement
            position = end
            self._ranges.append((start, end))
            self._growth.append(self._growth[-1] + len(replacement) - (end - start))
        self.text = "".join(parts) + original[position:]

    def moved(self, start: int, end: int) -> tuple[int, int]:
        """A range that cuts into a replaced one takes in the whole replacement."""
        first = bisect_right(self._ranges, start, key=lambda each: each[1])
        last = bisect_right(self._ranges, end - 1, key=lambda each: each[0])
        if first < last:
            start, end = min(start, self._ranges[first][0]), max(end, self._ranges[last - 1][1])
        return start + self._growth[first], end + self._growth[max(first, last)]
