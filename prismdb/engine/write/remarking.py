"""Storing what an import says of its sources: their descriptions, their abandoned turns and how far it has read."""

from collections import defaultdict
from collections.abc import Sequence

import msgpack
import numpy as np

from prismdb.engine.write.appending import append_description
from prismdb.engine.write.bookmarks import last_state
from prismdb.engine.write.succession import set_hidden
from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog, Description
from prismdb.model.remarks import FOLDER, Abandoned, Bookmark, Described, Remark, Unread


def apply_remarks(indexes: Indexes, remarks: Sequence[Remark]) -> None:
    """Those on a source that has no messages are passed over."""
    catalog, abandoned, bookmarks = indexes.catalog, defaultdict[int, set[str]](set), []
    for remark in (each for each in remarks if isinstance(each, Described | Abandoned | Bookmark)):
        if (source := catalog.source_rows.get(remark.source, -1)) not in catalog.newest:
            continue
        match remark:
            case Described(name, _, metadata):
                has_folder = FOLDER in catalog.description(source).metadata  # a source never changes projects unasked
                changes = {key: value for key, value in metadata.items() if not (has_folder and key == FOLDER)}
                append_description(indexes, name, Description(None, changes))
            case Abandoned(_, message):
                abandoned[source].add(message)
            case Bookmark(_, file, state):
                packed = msgpack.packb(state)
                if msgpack.unpackb(packed) != last_state(indexes, file):
                    bookmarks.append((source, key_of(file), packed))
    catalog.bookmarks.append(bookmarks)
    if abandoned:
        _hide(indexes, abandoned)


def unread_rows(catalog: Catalog, remarks: Sequence[Remark]) -> list[int]:
    """The newest revisions of the messages in files that were left unread."""
    names = dict.fromkeys(name for each in remarks if isinstance(each, Unread) for name in each.sources)
    sources = (catalog.source_rows[name] for name in names if name in catalog.source_rows)
    return [row for source in sources for row in catalog.message_ids(source).values()]


def _hide(indexes: Indexes, turns: dict[int, set[str]]) -> None:
    """What the user has hidden or brought back by hand stays as it is."""
    catalog, messages, log = indexes.catalog, indexes.catalog.messages, indexes.catalog.visibility
    firsts = np.flatnonzero(np.isin(messages.source, list(turns)) & (messages.revision == 1) & ~catalog.hidden())
    free = np.setdiff1d(firsts, log.message[log.by_import == 0])
    found = zip(messages.source[free].tolist(), free.tolist(), strict=True)
    rows = [row for source, row in found if messages.id[row].partition("#")[0] in turns[source]]
    set_hidden(indexes, rows, hidden=True, by_import=True)
