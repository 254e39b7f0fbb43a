"""Pending work. It is read off the tables, not queued, so it survives a restart and is never counted twice."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from prismdb.engine.embedder import Embedded
from prismdb.indexes import Indexes
from prismdb.indexes.text import SNAPSHOT_FROM
from prismdb.indexes.vector import GRAPH_FROM
from prismdb.model.capsule import text_key
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.model.limits import checked_text
from prismdb.model.reports import Backlog
from prismdb.model.vectors import Codes, to_blocks
from prismdb.storage.schema import Settings

BLANK = text_key("")  # white space has no meaning to embed
_ATTEMPTS = 2
_CAUSE_CHARS = 300
_LEAST_SNAPSHOT_LAG = 2_048
_SNAPSHOT_LAG_SHARE = 0.02


def backlog(indexes: Indexes, settings: Settings) -> Backlog:
    catalog = indexes.catalog
    vectors = len(unembedded(indexes)) if settings.embedder else 0
    return Backlog(vectors, len(catalog.messages) - catalog.derived, len(snapshots_due(indexes)), len(parked(catalog)))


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
        rows = np.flatnonzero(~catalog.embedded)
        if len(rows):
            wanted = (catalog.passages.text_key[rows] != BLANK) & ~catalog.hidden()[catalog.passages.message[rows]]
            rows = rows[wanted & ~np.isin(rows, list(parked(catalog)))]
        return rows

    return indexes.memo(unembedded, find)


def known_codes(indexes: Indexes, keys: Collection[int]) -> dict[int, Codes]:
    """The codes of texts that the scope has embedded before."""
    catalog = indexes.catalog
    rows = np.flatnonzero(np.isin(catalog.passages.text_key, list(keys)) & catalog.embedded)
    if not len(rows):
        return {}
    return dict(zip(catalog.passages.text_key[rows].tolist(), indexes.vectors.codes_of(rows), strict=True))


def attach(indexes: Indexes, embedded: Embedded) -> None:
    """Store results with every waiting passage of the same text. Texts outlast a rewrite of the file; rows do not."""
    catalog, waiting = indexes.catalog, unembedded(indexes)
    keys = catalog.passages.text_key[waiting]
    done = np.isin(keys, list(embedded.codes))
    if done.any():
        codes = np.array([embedded.codes[key] for key in keys[done].tolist()])
        if catalog.dimension in (0, codes.shape[1]):
            catalog.vectors.append(to_blocks(waiting[done], codes))
        else:
            embedded.outage = f"the embedder's vectors have {codes.shape[1]} dimensions, not {catalog.dimension}"
    failed = np.isin(keys, list(embedded.failures))
    catalog.failures.append(
        (row, checked_text("a cause", embedded.failures[key][:_CAUSE_CHARS], _CAUSE_CHARS))
        for row, key in zip(waiting[failed].tolist(), keys[failed].tolist(), strict=True)
    )
    indexes.refresh()


def snapshots_due(indexes: Indexes) -> list[str]:
    passages = len(indexes.catalog.passages)
    if passages < SNAPSHOT_FROM:
        return []
    sizes = dict.fromkeys(("text", "temporal", "graph"), passages)
    if (vectors := int(np.count_nonzero(indexes.catalog.embedded))) >= GRAPH_FROM:
        sizes["vector"] = vectors
    return [
        name
        for name, size in sizes.items()
        if name in indexes.damaged
        or size - indexes.saved.get(name, 0) >= max(_LEAST_SNAPSHOT_LAG, size * _SNAPSHOT_LAG_SHARE)
    ]
