"""The steps from each released format to the next. They work on plain columns, and never change once released.

A file is upgraded by reading it through all the steps from its format on, and writing it anew. So no step needs to
think of locks, crashes or a full disk. Snapshots and derived rows are made again, so no step converts those either.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from prismdb.model.times import AS_WRITTEN, INSTANT
from prismdb.model.vectors import from_block, to_blocks
from prismdb.storage import schema
from prismdb.storage.sql import Columns, Rows

Record = dict[str, Any]


class _Step(NamedTuple):
    layout: schema.Layout  # of the format that it starts from
    file_columns: Mapping[str, Mapping[str, object]]  # those that the file's own tables gain, with their values
    scope: Callable[[Rows], Rows]  # for all of a scope's rows; a new table is left out if it starts empty
    record: Callable[[Record], Record]  # for a line of an export


def layout_of(version: int) -> schema.Layout:
    return schema.LAYOUT if version == schema.FORMAT else _STEPS[version].layout


def is_known(version: object) -> bool:
    return type(version) is int and (version == schema.FORMAT or version in _STEPS)


def file_columns(version: int, table: str, columns: Columns) -> Columns:
    for step in _steps_from(version):
        columns = _with(columns, **step.file_columns.get(table, {}))
    return columns


def scope_rows(version: int, rows: Rows) -> Rows:
    for step in _steps_from(version):
        rows = step.scope(rows)
    return rows


def export_record(version: int, record: Record) -> Record:
    for step in _steps_from(version):
        record = step.record(record)
    return record


def _steps_from(version: int) -> list[_Step]:
    return [_STEPS[number] for number in range(version, schema.FORMAT)]


def _with(columns: Columns, **values: object) -> Columns:
    size = len(next(iter(columns.values())))
    return {**columns, **{name: np.full(size, value) for name, value in values.items()}}


def _renamed(columns: Columns, **old_names: str) -> Columns:
    new_names = {old: new for new, old in old_names.items()}
    return {new_names.get(name, name): values for name, values in columns.items()}


# From format 1 to format 2.

_TABLES_1 = {
    "prismdb": "format embedder span_bytes",
    "scopes": "id name",
    "commits": "number token scope state",
    "recent": "number token scope state rows",
    "forgotten": "fingerprint",
    "sources": "scope row name",
    "messages": "scope row source id revision origin position role name session time stamped text digest details",
    "passages": "scope row id kind message start end text_key",
    "vectors": "scope row passages codes",
    "notes": "scope row passage text time",
    "parts": "scope row capsule kind message start end first last",
    "edges": "scope row origin target relation",
    "links": "scope row origin target relation origin_anchor target_anchor",
    "mentions": "scope row passage entity",
    "veils": "scope row source origin hidden",
    "failures": "scope row passage cause",
}


def _scope_from_1(rows: Rows) -> Rows:
    """Format 1 kept no zones, so a time is taken as written, unless prismdb stamped it."""
    messages = _with(_renamed(rows["messages"], first_revision="origin"), failed=0)
    times = {"zone": np.where(messages["stamped"], INSTANT, AS_WRITTEN), "valid_from": messages["time"]}
    ends = {"from_id": "origin", "to_id": "target"}
    return {
        **{table: rows[table] for table in ("sources", "notes", "parts", "mentions", "failures")},
        "messages": {**messages, **times},
        "passages": _with(rows["passages"], kept_from=-1),
        "vectors": _one_vector_a_text(rows["vectors"], rows["passages"]),
        "edges": _renamed(rows["edges"], **ends),
        "links": _renamed(rows["links"], **ends, from_anchor="origin_anchor", to_anchor="target_anchor"),
        "visibility": _with(_renamed(rows["veils"], message="origin"), by_import=0),
    }


def _one_vector_a_text(vectors: Columns, passages: Columns) -> Columns:
    blocks = list(map(from_block, vectors["passages"], vectors["codes"]))
    if not blocks:
        return vectors
    owners, codes = map(np.concatenate, zip(*blocks, strict=True))
    _, firsts, texts = np.unique(passages["text_key"], return_index=True, return_inverse=True)
    owners, kept = np.unique(firsts[texts[owners]], return_index=True)
    packed_owners, packed_codes = zip(*to_blocks(owners, codes[kept]), strict=True)
    return {"passages": np.array(packed_owners, object), "codes": np.array(packed_codes, object)}


def _record_from_1(record: Record) -> Record:
    match record["type"]:
        case "message":
            zone = "instant" if record["stamped"] else "as written"
            return record | {"zone": zone, "valid_from": record["timestamp"], "failed": False}
        case "veil":
            return record | {"type": "visibility"}
        case "forgotten":
            return record | {"scope_hash": None}
    return record


_STEPS = {
    1: _Step(
        {table: columns.split() for table, columns in _TABLES_1.items()},
        {
            "prismdb": dict.fromkeys(("probe", "language", "analyzer", "rules")),
            "scopes": {"generation": 0},
            "forgotten": {"scope_hash": schema.UNKNOWN_SCOPE},
        },
        _scope_from_1,
        _record_from_1,
    ),
}
