"""Counts that describe a scope."""

from dataclasses import asdict
from typing import Any

import numpy as np

from prismdb.engine.store.backlog import parked
from prismdb.engine.store.store import Store
from prismdb.indexes import Indexes
from prismdb.model.capsule import COMPOSITE_KINDS, NOTE, SPAN

_MOST_LISTED = 20


def statistics(store: Store, indexes: Indexes, error: str | None) -> dict[str, Any]:
    catalog, left = indexes.catalog, store.backlog(indexes)
    passages, parts, hidden = catalog.passages, catalog.parts, catalog.hidden()
    kinds = {SPAN: len(passages) - len(catalog.notes), NOTE: len(catalog.notes)}
    kinds |= {kind: len(np.unique(parts.capsule[parts.kind.equals(kind)])) for kind in COMPOSITE_KINDS}
    return {
        "scope": catalog.scope,
        "sources": len(catalog.sources),
        "messages": len(catalog.messages) - len(catalog.superseded),
        "revisions": len(catalog.superseded),
        "hidden": int(np.count_nonzero(hidden & (catalog.messages.revision == 1))),
        "spans": kinds[SPAN],
        "capsules": sum(kinds.values()),
        "kinds": kinds,
        "edges": len(catalog.edges) + len(catalog.links),
        "vectors": catalog.vector_count,
        "embedder": store.settings.embedder,
        "language": store.settings.language,
        "snapshots": sorted(indexes.saved),
        "pending": left.vectors,
        "backlog": asdict(left),
        "error": error if left or left.parked else None,
        "parked": [
            {"pointer": str(catalog.passage_pointer(row)), "cause": cause}
            for row, cause in list(parked(catalog).items())[:_MOST_LISTED]
            if not hidden[passages.message[row]]
        ],
    }
