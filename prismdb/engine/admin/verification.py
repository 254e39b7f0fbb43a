"""Checking all that the file holds against itself."""

import hashlib
import json
from collections.abc import Iterator

import numpy as np

from prismdb.engine.admin.records import Record, records_of
from prismdb.engine.store.store import Store
from prismdb.indexes import Indexes
from prismdb.model.capsule import key_of, span_id, text_key
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.model.errors import StorageError
from prismdb.model.reports import Verification
from prismdb.model.vectors import from_block
from prismdb.storage.lease import Lease
from prismdb.storage.log import ScopeState

_MOST_PROBLEMS = 100


def verify(store: Store) -> Verification:
    problems: list[str] = []
    fingerprint = hashlib.sha256()
    with store.inspecting() as lease:
        for scope, number in sorted(store.scope_ids.items()):
            indexes, state = Indexes(Catalog(scope)), store.state(scope)  # from the file, not from memory
            found: list[str] = []
            try:
                lease.catch_up(number, indexes.catalog, state.extent)
                found += _stray_references(indexes.catalog)
                if not found:
                    indexes.refresh()
                    found += [*_broken_messages(indexes.catalog), *_broken_parts(indexes.catalog)]
                    found += _broken_snapshots(indexes, lease, number, state)
                    for line in _content(indexes):
                        fingerprint.update(line)
            except (StorageError, ValueError, TypeError, LookupError) as error:
                found.append(f"its tables cannot be read: {error}")
            problems += [f"scope {scope!r}: {problem}" for problem in found[:_MOST_PROBLEMS]]
    return Verification(problems, fingerprint.hexdigest())


def _stray_references(catalog: Catalog) -> Iterator[str]:
    c = catalog
    blocks = [from_block(*block) for block in zip(c.vectors.passages, c.vectors.codes, strict=True)]
    embedded = np.concatenate([np.empty(0, np.int64), *(rows for rows, _ in blocks)])
    references: list[tuple[str, Ints, int]] = [
        ("a message's source", c.messages.source, len(c.sources)),
        ("a revision's message", c.messages.origin, len(c.messages)),
        ("a capsule's message", np.r_[c.passages.message, c.parts.message], len(c.messages)),
        ("a part's span", np.r_[c.parts.first, c.parts.last], len(c.passages)),
        ("a note's capsule", c.notes.passage, len(c.passages)),
        ("a vector's capsule", embedded, len(c.passages)),
        ("a link's end", np.r_[c.links.origin_anchor, c.links.target_anchor], len(c.passages)),
        ("a mention's span", c.mentions.passage, len(c.passages)),
        ("a hidden source", c.veils.source, len(c.sources)),
        ("a hidden message", c.veils.origin[c.veils.origin != -1], len(c.messages)),
    ]
    yield from (f"{what} does not exist" for what, rows, size in references if ((rows < 0) | (rows >= size)).any())
    if not np.isin(np.r_[c.edges.origin, c.edges.target], np.r_[c.passages.id, c.parts.capsule]).all():
        yield "an edge leads to no capsule"
    if len(np.unique(embedded)) < len(embedded) or len({codes.shape[1] for _, codes in blocks}) > 1:
        yield "vectors are repeated, or differ in dimension"


def _broken_messages(catalog: Catalog) -> Iterator[str]:
    messages, passages = catalog.messages, catalog.passages
    spans = list(
        zip(
            *(column.tolist() for column in (passages.id, passages.start, passages.end, passages.text_key)), strict=True
        )
    )
    for row, digest in enumerate(messages.digest.tolist()):
        text = catalog.content(row)
        address = (
            catalog.scope,
            catalog.sources.name[messages.source[row]],
            messages.id[row],
            int(messages.revision[row]),
        )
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
    """What callers wrote, free of when they wrote it and in what order across sources."""
    catalog = indexes.catalog
    hidden, lines = iter(catalog.hidden().tolist()), []
    for record in records_of(indexes):
        content: Record = record | {"scope": catalog.scope}
        if record["type"] == "message":
            content["hidden"] = next(hidden)
        if record["type"] == "note" or content.pop("stamped", False):
            del content["timestamp"]
        if record["type"] != "veil":
            lines.append(hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest())
    return sorted(lines)
