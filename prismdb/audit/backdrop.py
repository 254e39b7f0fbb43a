"""What a pack keeps of its history, so that the page can be drawn later without the file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prismdb.model.columns import Ints, Mask
from prismdb.model.pointer import Pointer
from prismdb.model.zones import Zone, local_times
from prismdb.planner.view import View


class History(NamedTuple):
    """The messages that the read could see, in order of time."""

    rows: Ints
    chars: Ints
    times: Ints  # local
    sources: int


class Quoted(NamedTuple):
    row: int
    text: str


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Backdrop:
    """Taking one copies nothing: the columns are append-only, and the only texts are those of the quoted messages."""

    quoted: dict[tuple[str, str, int], Quoted]
    visible: Mask  # by passage
    owner: Ints
    start: Ints
    end: Ints
    first_span: Ints  # by message
    span_count: Ints
    time: Ints
    kept_zone: Ints
    source: Ints
    zone: Zone

    def history(self) -> History:
        passages = np.flatnonzero(self.visible)
        owners = self.owner[passages]
        spans = passages[passages < self.first_span[owners] + self.span_count[owners]]
        chars = np.bincount(self.owner[spans], self.end[spans] - self.start[spans]).astype(np.int64)
        rows = np.flatnonzero(chars)
        rows = rows[np.argsort(self.time[rows], kind="stable")]
        times = local_times(self.time[rows], self.kept_zone[rows], self.zone)
        return History(rows, chars[rows], times, len(np.unique(self.source[rows])))

    def message(self, pointer: Pointer) -> Quoted | None:
        return self.quoted.get(_revision(pointer))

    def readable_around(self, row: int, start: int, end: int) -> tuple[int, int]:
        """The widest range of a message round a quote that takes in no span that the read's filters left out."""
        spans = slice(self.first_span[row], self.first_span[row] + self.span_count[row])
        starts, ends, barred = self.start[spans], self.end[spans], ~self.visible[spans]
        low = ends[barred & (starts < start)].max(initial=0)
        high = starts[barred & (ends > end)].min(initial=ends[-1])
        return min(int(low), start), max(int(high), end)


def take_backdrop(view: View, pointers: Iterable[Pointer]) -> Backdrop:
    catalog, passages, messages = view.catalog, view.catalog.passages, view.catalog.messages
    rows = {_revision(pointer): catalog.locate(pointer) for pointer in pointers}
    return Backdrop(
        {revision: Quoted(row, catalog.content(row)) for revision, row in rows.items()},
        view.passages,
        passages.message,
        passages.start,
        passages.end,
        catalog.first_span,
        catalog.span_count,
        messages.time,
        messages.zone,
        messages.source,
        view.zone,
    )


def find_quoted(backdrops: Iterable[Backdrop], pointer: Pointer) -> tuple[Backdrop, Quoted]:
    """A refined pack has a backdrop from each of its searches."""
    return next((backdrop, quoted) for backdrop in backdrops if (quoted := backdrop.message(pointer)))


def _revision(pointer: Pointer) -> tuple[str, str, int]:
    return pointer.source, pointer.message, pointer.revision
