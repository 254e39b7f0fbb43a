"""The life cycle that all indexes share, and the form of their results."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from prismdb.model.catalog import Catalog
from prismdb.model.columns import Floats, Ints, Mask
from prismdb.model.texts import DistinctTexts

Snapshot = dict[str, Any]


class Index(Protocol):
    """A cache over a catalog. To build or rebuild one, make it anew and catch up."""

    def __init__(self, catalog: Catalog) -> None: ...

    def catch_up(self) -> None:
        """Take in the rows that were appended since the last call."""


class SavedIndex(Index, Protocol):
    """An index that takes much longer to build than to restore."""

    def snapshot(self) -> Snapshot:
        """The index as data that msgpack can hold."""

    def restore(self, snapshot: Snapshot) -> None:
        """Start from a snapshot, before catching up. Raises `ValueError` if it does not fit the catalog."""


class Scored(NamedTuple):
    """Passages and their scores, best first."""

    rows: Ints
    scores: Floats


NOTHING = Scored(np.empty(0, np.int64), np.empty(0, np.float32))


def best(rows: Ints, scores: Floats, k: int) -> Scored:
    """The `k` highest scores. Ties go to the earlier row, so the result does not depend on the input's order."""
    if len(rows) > 4 * k + 256:
        contenders = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        rows, scores = rows[contenders], scores[contenders]
    order = np.lexsort((rows, -scores))[:k]
    return Scored(rows[order], scores[order])


def best_of(first: Scored, second: Scored, k: int) -> Scored:
    return best(np.concatenate((first.rows, second.rows)), np.concatenate((first.scores, second.scores)), k)


def by_distinct_text(
    search: Callable[[Mask | None], Scored], texts: DistinctTexts, k: int, allowed: Mask | None
) -> Scored:
    """The best `k` allowed passages, by a search that knows each text under its first passage alone."""
    found = search(None if allowed is None else texts.with_firsts(allowed))
    rows = texts.copies(found.rows)
    if len(rows) == len(found.rows):
        return found
    rows = rows if allowed is None else rows[allowed[rows]]
    order = found.rows.argsort()
    return best(rows, found.scores[order[found.rows.searchsorted(texts.first[rows], sorter=order)]], k)
