"""What earlier imports have noted of their files, for the readers to ask."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgpack
import numpy as np

from prismdb.engine.store.store import Store
from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.model.lookup import Lookup
from prismdb.model.message import DOCUMENT, DOCUMENT_ID
from prismdb.model.remarks import AGENT_LOG, Bookmark, Stamped, StoredDocument, StoredFile

_OPENING_CHARS = 8_192


@dataclass(frozen=True)
class Bookmarker:
    """Makes an import's bookmarks. They hold only for the same `source`, and a stamp only for the same `options`."""

    source: str | None
    options: int

    def of_log(self, bookmark: Bookmark) -> Bookmark:
        return Bookmark(bookmark.source, self.key(bookmark.file), bookmark.state)

    def of_file(self, file: Stamped, source: str = "") -> Bookmark:
        return Bookmark(source, self.key(file.file, "stamp"), {"stamp": key_of(file.stamp, self.options)})

    def key(self, file: str, kind: str = "log") -> str:
        return ascii((os.fsencode(file), self.source, kind))


@dataclass(frozen=True)
class EarlierImports:
    store: Store
    scope: str
    bookmarker: Bookmarker
    trusts_stamps: bool

    def bookmark(self, file: str) -> Mapping[str, Any] | None:
        with self.store.reading(self.scope) as indexes:
            return last_state(indexes, self.bookmarker.key(file))

    def has_read(self, file: str) -> bool:
        with self.store.reading(self.scope) as indexes:
            return last_state(indexes, self.bookmarker.key(file, "stamp")) is not None

    def unchanged(self, file: Stamped) -> StoredFile | None:
        now = self.bookmarker.of_file(file)
        with self.store.reading(self.scope, lately=True) as indexes:
            if not self.trusts_stamps or last_state(indexes, now.file) != now.state:
                return None
            catalog, rows = indexes.catalog, _rows_of(indexes, now.file)
            states = catalog.bookmarks.state[rows]
            sources = catalog.bookmarks.source[rows[[state == states[-1] for state in states]]].tolist()
            ids = [each for source in sources for each in catalog.message_ids(source)]
            return StoredFile(tuple(catalog.sources.name[sources]), ids)

    def chats(self, prefix: str) -> dict[str, set[tuple[str, str]]]:
        with self.store.reading(self.scope) as indexes:
            catalog = indexes.catalog
            return {
                name: {(key, catalog.messages.name[row] or "") for key, row in catalog.message_ids(source).items()}
                for name, source in catalog.source_rows.items()
                if name.startswith(prefix)
            }

    def document(self, source: str, message_id: str) -> str | None:
        with self.store.reading(self.scope) as indexes:
            catalog, row = indexes.catalog, indexes.catalog.latest(source, message_id)
            return catalog.content(row) if row is not None and catalog.messages.role[row] == DOCUMENT else None

    def documents(self, prefix: str) -> list[StoredDocument]:
        with self.store.reading(self.scope) as indexes:
            return list(_documents(indexes, prefix))


def came_alone(source: str) -> Bookmark:
    """For a document that is imported by itself."""
    return Bookmark(source, f"alone {source}", {})


def _documents(indexes: Indexes, prefix: str) -> Iterator[StoredDocument]:
    catalog, was_gone = indexes.catalog, indexes.catalog.hidden(by_import=True)
    for source, name in enumerate(catalog.sources.name):
        row = catalog.latest(name, DOCUMENT_ID) if name.startswith(prefix) else None
        if row is None or catalog.messages.role[row] != DOCUMENT or catalog.description(source).metadata.get(AGENT_LOG):
            continue
        is_alone = len(_rows_of(indexes, came_alone(name).file)) > 0
        yield StoredDocument(name, catalog.content(row)[:_OPENING_CHARS], is_alone, bool(was_gone[row]))


def last_state(indexes: Indexes, key: str) -> Mapping[str, Any] | None:
    rows = _rows_of(indexes, key)
    return msgpack.unpackb(indexes.catalog.bookmarks.state[rows[-1]]) if len(rows) else None


def _rows_of(indexes: Indexes, key: str) -> Ints:
    table = indexes.catalog.bookmarks
    by_file: Lookup = indexes.cache.setdefault(Bookmarker, Lookup(lambda: table.file))
    return by_file.rows(np.array([key_of(key)]))


def carry_bookmarks(old: Catalog, new: Catalog) -> None:
    """Copy them into a catalog that was made from records, which leave them out."""
    sources = (new.source_rows[name] for name in old.sources.name[old.bookmarks.source])
    new.bookmarks.append(zip(sources, old.bookmarks.file.tolist(), old.bookmarks.state, strict=True))
