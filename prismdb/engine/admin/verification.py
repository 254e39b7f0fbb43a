"""Checking all that the file holds against itself."""

import hashlib
import json
from collections.abc import Iterator

import numpy as np

from prismdb.engine.admin.records import records_of
from prismdb.engine.store.head import Head
from prismdb.engine.store.store import Store
from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of, span_id, text_key
from prismdb.model.catalog import Catalog
from prismdb.model.errors import StorageError
from prismdb.model.reports import Verification
from prismdb.model.vectors import from_block
from prismdb.storage.lease import Lease
from prismdb.storage.log import ScopeState
from prismdb.storage.upgrades import Record

_MOST_PROBLEMS = 100


def verify(store: Store) -> Verification:
    problems: list[str] = []
    fingerprint = hashlib.sha256()
    with store.inspecting() as lease:
        head = store.head
        for scope, entry in sorted(head.scopes.items()):
            found: list[str] = []
            try:
                indexes = Indexes(catalog := _read_afresh(head, lease, scope))
                found += catalog.stray_references()
                if not found:
                    indexes.refresh()
                    found += [*_broken_messages(catalog), *_broken_parts(catalog), *_broken_edges_and_vectors(catalog)]
                    if not head.is_outdated:
                        found += _broken_snapshots(indexes, lease, entry.id, head.state(scope))
                    for line in _content(indexes):
                        fingerprint.update(line)
            except (StorageError, ValueError, TypeError, LookupError) as error:
                found.append(f"its tables cannot be read: {error}")
            problems += [f"scope {scope!r}: {problem}" for problem in found[:_MOST_PROBLEMS]]
    return Verification(problems, fingerprint.hexdigest())


def _read_afresh(head: Head, lease: Lease, scope: str) -> Catalog:
    catalog, number, extent = Catalog(scope, head.settings.language), head.scopes[scope].id, head.state(scope).extent
    if head.is_outdated:
        lease.read_outdated(head.format, number, catalog, extent)
    else:
        lease.catch_up(number, catalog, extent)
    return catalog


def _broken_edges_and_vectors(catalog: Catalog) -> Iterator[str]:
    ends = np.r_[catalog.edges.from_id, catalog.edges.to_id]
    if not np.isin(ends, np.r_[catalog.passages.id, catalog.parts.capsule]).all():
        yield "an edge leads to no capsule"
    blocks = list(map(from_block, catalog.vectors.passages, catalog.vectors.codes))
    embedded = np.concatenate([np.empty(0, np.int64), *(rows for rows, _ in blocks)])
    if not np.array_equal(np.unique(catalog.texts.first[embedded]), np.sort(embedded)):
        yield "a text has more than one vector, or has it under another passage than its first"
    if len({codes.shape[1] for _, codes in blocks}) > 1:
        yield "vectors differ in dimension"


def _broken_messages(catalog: Catalog) -> Iterator[str]:
    messages, passages = catalog.messages, catalog.passages
    spans = list(
        zip(
            *(column.tolist() for column in (passages.id, passages.start, passages.end, passages.text_key)), strict=True
        )
    )
    for row, digest in enumerate(messages.digest.tolist()):
        text = catalog.content(row)
        address = (catalog.scope, catalog.source_of(row), messages.id[row], int(messages.revision[row]))
        own = [spans[span] for span in catalog.spans(row)]
        name = f"message {address[2]!r} of {address[1]!r}"
        if key_of(text) != digest:
            yield f"{name} does not match its hash"
        elif [0, *(end for _, _, end, _ in own)] != [*(start for _, start, _, _ in own), len(text)]:
            yield f"the spans of {name} do not cover it"
        elif any((id_, key) != (span_id(*address, digest, a, b), text_key(text[a:b])) for id_, a, b, key in own):
            yield f"a span of {name} does not match its hash"


def _broken_parts(catalog: Catalog) -> Iterator[str]:
    parts, passages = catalog.parts, catalog.passages
    inside = (
        (passages.start[parts.first] <= parts.start)
        & (parts.start <= parts.end)
        & (parts.end <= passages.end[parts.last])
    )
    owned = (passages.message[parts.first] == parts.message) & (passages.message[parts.last] == parts.message)
    for row in np.flatnonzero(~(inside & owned)).tolist():
        yield f"a pointer of a capsule of kind {parts.kind[row]!r} does not resolve"
    if not np.isin(passages.id[catalog.notes.passage], parts.capsule).all():
        yield "a note cites nothing"
    if any(text_key(catalog.text(passage)) != passages.text_key[passage] for passage in catalog.note_rows):
        yield "a note does not match its hash"


def _broken_snapshots(indexes: Indexes, lease: Lease, scope: int, state: ScopeState) -> list[str]:
    for name in state.snapshots:
        indexes.offer(name, lease.snapshot(scope, name))
        if name not in indexes.damaged:
            indexes.index(name)
    return [f"the {name} index's snapshot is damaged; `maintain` rebuilds it" for name in sorted(indexes.damaged)]


def _content(indexes: Indexes) -> list[bytes]:
    """What callers wrote, free of when they wrote it, in which zone, and in what order across sources."""
    catalog = indexes.catalog
    hidden, lines = iter(catalog.hidden().tolist()), []
    for record in records_of(indexes):
        content: Record = record | {"scope": catalog.scope}
        if record["type"] == "message":
            content["hidden"] = next(hidden)
            del content["zone"], content["failed"]
        content.pop("valid_from", None)
        if record["type"] == "note" or content.pop("stamped", False):
            del content["timestamp"]
        if record["type"] != "visibility":
            lines.append(hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest())
    return sorted(lines)
