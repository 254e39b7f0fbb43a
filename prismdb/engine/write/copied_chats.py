"""Keeping a chat hidden when its file in a folder is renamed or copied, which makes it a new source."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.model.message import DOCUMENT_ID, SYSTEM
from prismdb.model.reports import SourceChange
from prismdb.model.times import has_time_of_day

_LEAST_SHARED = 0.7  # of a chat's characters
_TELLING_TURNS, _TELLING_TIMED_TURNS = 10, 2  # two chats do not share this many by chance


class _Turn(NamedTuple):
    role: str
    name: str | None
    digest: int
    time: int | None
    occurrence: int = 0


def hide_copies(indexes: Indexes, prefix: str, first_new: int, old_bookmarks: int) -> list[SourceChange]:
    """In the chats that a commit brings, hide what the user has hidden in those that they are copies of.

    The commit's own messages start at row `first_new`, and its bookmarks at `old_bookmarks`.
    """
    catalog, messages, log = indexes.catalog, indexes.catalog.messages, indexes.catalog.visibility
    if first_new == len(messages) or not len(log):
        return []
    by_user, is_turn = catalog.hidden(by_import=False), messages.id != DOCUMENT_ID
    # A source is new until its file has been read to the end, which may take several commits.
    unfinished = {int(messages.source[-1])} - set(catalog.bookmarks.source[old_bookmarks:].tolist())
    settled = np.r_[catalog.bookmarks.source[:old_bookmarks], log.source[(log.by_import == 0) & (log.hidden == 0)]]
    arrivals = np.setdiff1d(messages.source[first_new:][is_turn[first_new:]], settled)
    originals = np.setdiff1d(messages.source[by_user & is_turn], arrivals)
    changes = []
    for new, old, pairs in _copies(
        catalog, _under(catalog, prefix, arrivals), _under(catalog, prefix, originals), unfinished
    ):
        if catalog.hides(catalog.sources.name[old]):
            changes.append(SourceChange("renamed", catalog.sources.name[old], catalog.sources.name[new]))
            targets = [-1]
        else:
            targets = [int(messages.first_revision[copy]) for copy, original in pairs if by_user[original]]
        log.append([(new, target, True, False) for target in targets])
    indexes.refresh()
    return changes


def _under(catalog: Catalog, prefix: str, sources: Ints) -> list[int]:
    return [source for source in sources.tolist() if catalog.sources.name[source].startswith(prefix)]


def _copies(
    catalog: Catalog, arrivals: list[int], originals: list[int], unfinished: Container[int]
) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """Each arrival with each original that it holds most of, and the rows of the messages that they share."""
    holders, sizes = defaultdict[_Turn, list[tuple[int, int]]](list), {}
    for old in originals if arrivals else ():
        turns = _turns(catalog, catalog.message_ids(old).values())
        sizes[old] = _size(catalog, turns.values())
        for turn, row in turns.items():
            holders[turn].append((old, row))
    digests = {turn.digest for turn in holders}
    for new in arrivals if holders else ():
        own, shared = catalog.message_ids(new).values(), defaultdict[int, list[tuple[int, int]]](list)
        for turn, row in _turns(catalog, (row for row in own if catalog.messages.digest.item(row) in digests)).items():
            for old, original in holders.get(turn, ()):
                shared[old].append((row, original))
        own_size = _size(catalog, own) if shared and new not in unfinished else math.inf
        for old, pairs in shared.items():
            rows = [row for row, _ in pairs]
            timed = sum(has_time_of_day(catalog.own_time(row)) for row in rows)
            # A copy may have grown, but another chat may open with the same greetings, or have had the same broadcast.
            is_telling = len(rows) >= _TELLING_TURNS or timed >= _TELLING_TIMED_TURNS
            if _size(catalog, rows) >= _LEAST_SHARED * max(sizes[old], 0 if is_telling else own_size, 1):
                yield new, old, pairs


def _turns(catalog: Catalog, rows: Iterable[int]) -> dict[_Turn, int]:
    """Each with its row."""
    messages, seen, turns = catalog.messages, Counter[_Turn](), {}
    for row in rows:
        turn = _Turn(messages.role[row], messages.name[row], messages.digest.item(row), catalog.own_time(row))
        turns[turn._replace(occurrence=seen[turn])] = row
        seen[turn] += 1
    return turns


def _size(catalog: Catalog, rows: Iterable[int]) -> int:
    """Without system prompts, which many chats share."""
    return sum(len(catalog.content(row)) for row in rows if catalog.messages.role[row] != SYSTEM)
