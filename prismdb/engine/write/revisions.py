"""What a revision keeps of the one before it, which need not be stored again."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from prismdb.engine.write.checking import Span
from prismdb.model.tables import KeptText

_LEAST_KEPT_CHARS = 1_024  # a shorter text is cheaper to store than to refer to


class Cut(NamedTuple):
    """A revision's text and spans, with its row and that of its first span."""

    row: int
    text: str
    first_span: int
    spans: list[Span]


def kept_spans(new: Cut, earlier: Cut) -> list[int]:
    """For each span, the row of an earlier one with its text and length, or -1. Runs are kept where they can be."""
    shapes = {row: (key, end - start) for row, (start, end, key) in enumerate(earlier.spans, earlier.first_span)}
    rows = {shape: row for row, shape in reversed(shapes.items())}
    kept = [earlier.first_span - 1]
    for start, end, key in new.spans:
        shape, following = (key, end - start), kept[-1] + 1
        kept.append(following if shapes.get(following) == shape else rows.get(shape, -1))
    return kept[1:]


def kept_texts(new: Cut, earlier: Cut, kept: list[int]) -> Iterator[KeptText]:
    """The text of the long runs of kept spans."""
    shifts = (
        None if row < 0 else earlier.spans[row - earlier.first_span][0] - start
        for (start, _, _), row in zip(new.spans, kept, strict=True)
    )
    for shift, pairs in groupby(zip(shifts, new.spans, strict=True), key=lambda pair: pair[0]):
        run = [span for _, span in pairs]
        start, end = run[0][0], run[-1][1]
        is_long = end - start >= _LEAST_KEPT_CHARS
        # Spans match with their outer white space aside, and text must match exactly.
        if shift is not None and is_long and earlier.text.startswith(new.text[start:end], start + shift):
            yield KeptText(new.row, start, end, earlier.row, start + shift)
