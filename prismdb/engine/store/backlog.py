"""Pending work. It is read off the tables, not queued, so it survives a restart and is never counted twice."""

from collections import Counter

import numpy as np

from prismdb.indexes import Indexes
from prismdb.indexes.text import SNAPSHOT_FROM
from prismdb.indexes.trial import hnswlib_works
from prismdb.indexes.vector import GRAPH_FROM
from prismdb.model.capsule import text_key
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.model.message import SYSTEM, TOOL_CALL, TOOL_RESULT, USER
from prismdb.model.reports import Backlog
from prismdb.storage.log import ScopeState
from prismdb.storage.schema import Settings

BLANK = text_key("")  # white space has no meaning to embed
_ATTEMPTS = 2
_ROLE_RANKS = {USER: 0, SYSTEM: 2, TOOL_CALL: 2, TOOL_RESULT: 3}  # the lowest is embedded first
_OTHER_ROLES_RANK = 1
_LEAST_SNAPSHOT_LAG = 2_048
_SNAPSHOT_LAG_SHARE = 0.02


def state_of(indexes: Indexes, settings: Settings) -> ScopeState:
    catalog = indexes.catalog
    vectors = len(unembedded(indexes)) if settings.embedder else 0
    left = Backlog(vectors, len(catalog.messages) - catalog.derived, len(snapshots_due(indexes)), len(parked(catalog)))
    return ScopeState(catalog.extent(), indexes.saved, left)


def parked(catalog: Catalog) -> dict[int, str]:
    """The last cause of failure, by passage, for those that are no longer tried."""
    attempts: Counter[int] = Counter()
    causes = {}
    for passage, cause in zip(catalog.failures.passage.tolist(), catalog.failures.cause, strict=True):
        attempts[passage], causes[passage] = attempts[passage] + 1 if cause else 0, cause
    return {row: causes[row] for row, count in attempts.items() if count >= _ATTEMPTS and not catalog.embedded[row]}


def unembedded(indexes: Indexes) -> Ints:
    """Passages that wait for a vector. Hidden text is not sent to an embedder."""

    def find() -> Ints:
        catalog = indexes.catalog
        waiting = (~catalog.embedded).nonzero()[0]
        rows: Ints = waiting[catalog.passages.text_key[waiting] != BLANK]
        if len(rows) and len(catalog.visibility):
            hidden, parts = catalog.hidden(), catalog.parts
            rows = rows[~hidden[catalog.passages.message[rows]]]
            if len(catalog.notes):  # a note is hidden with anything that it cites
                rows = rows[~np.isin(catalog.passages.id[rows], parts.capsule[hidden[parts.message]])]
        if len(rows) and len(catalog.failures):
            rows = rows[~np.isin(rows, list(parked(catalog)))]
        return rows

    return indexes.memo(unembedded, find)


def most_wanted(catalog: Catalog, passages: Ints, count: int) -> Ints:
    """The first to embed: people's words, then other prose, then tools' calls and last their output; newest first."""
    messages, owners = catalog.messages, catalog.passages.message[passages]
    by_role = np.array([_ROLE_RANKS.get(role, _OTHER_ROLES_RANK) for role in messages.role.values])
    ranks = by_role[messages.role.codes[owners]]
    if len(passages) > count:  # which spares most of the sorting
        soon = ranks <= np.partition(ranks, count)[count]
        passages, owners, ranks = passages[soon], owners[soon], ranks[soon]
    first: Ints = passages[np.lexsort((-owners, ~messages.time[owners], ranks))[:count]]
    return first


def without_vectors(catalog: Catalog, keys: list[int]) -> list[int]:
    """Of some texts' keys, those that the scope has not embedded."""
    rows = catalog.texts.by_key.first(np.array(keys)).tolist()
    return [key for key, row in zip(keys, rows, strict=True) if row < 0 or not catalog.embedded[row]]


def snapshots_due(indexes: Indexes) -> list[str]:
    passages = len(indexes.catalog.passages)
    if passages < SNAPSHOT_FROM:
        return []
    sizes = {"text": passages}
    if indexes.catalog.vector_count >= GRAPH_FROM:
        sizes["vector"] = indexes.catalog.vector_count
    due = [
        name
        for name, size in sizes.items()
        if name in indexes.damaged
        or size - indexes.saved.get(name, 0) >= max(_LEAST_SNAPSHOT_LAG, size * _SNAPSHOT_LAG_SHARE)
    ]
    return [name for name in due if name != "vector" or hnswlib_works()]
