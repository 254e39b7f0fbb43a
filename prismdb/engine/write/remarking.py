"""Storing what an import says of its sources: their descriptions, their abandoned turns and how far it has read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import msgpack
import numpy as np

from prismdb.engine.write.appending import append_description
from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog, Description
from prismdb.model.remarks import FOLDER, Abandoned, Bookmark, Described, Remark


def apply_remarks(indexes: Indexes, remarks: Iterable[Remark]) -> int:
    """Those on a source that has no messages are passed over. Returns how many messages were hidden."""
    catalog, abandoned = indexes.catalog, defaultdict[int, set[str]](set)
    for remark in remarks:
        if (source := catalog.source_rows.get(remark.source, -1)) not in catalog.newest:
            continue
        match remark:
            case Described(name, _, metadata):
                has_folder = FOLDER in catalog.description(source).metadata  # a source never changes projects unasked
                changes = {key: value for key, value in metadata.items() if not (has_folder and key == FOLDER)}
                append_description(indexes, name, Description(None, changes))
            case Abandoned(_, message):
                abandoned[source].add(message)
            case Bookmark(_, file, state) if msgpack.unpackb(packed := msgpack.packb(state)) != bookmark(catalog, file):
                catalog.bookmarks.append([(source, key_of(file), packed)])
    return sum(_hide(indexes, source, turns) for source, turns in abandoned.items())


def bookmark(catalog: Catalog, file: str) -> Mapping[str, Any] | None:
    states = catalog.bookmarks.state[catalog.bookmarks.file == key_of(file)]
    return msgpack.unpackb(states[-1]) if len(states) else None


def _hide(indexes: Indexes, source: int, turns: set[str]) -> int:
    """What the user has hidden or brought back by hand stays as it is."""
    catalog, messages, log = indexes.catalog, indexes.catalog.messages, indexes.catalog.visibility
    firsts = np.flatnonzero((messages.source == source) & (messages.revision == 1) & ~catalog.hidden())
    free = np.setdiff1d(firsts, log.message[log.by_import == 0]).tolist()
    if rows := [row for row in free if messages.id[row].partition("#")[0] in turns]:
        log.append((source, row, True, True) for row in rows)
        indexes.refresh()
    return len(rows)
