"""The tables of a `.prism` file: those about the file are declared here, and those of a scope in `model.tables`."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from prismdb.model import tables
from prismdb.model.columns import Stored

FORMAT = 2
CREATE_OPTIONS = "STORAGE_VERSION 'v2.0.0', BLOCK_SIZE 16384"

Layout = Mapping[str, Sequence[str]]  # a format's tables, and the names of their columns in order

# Compressing text and bytes would redo the newest row group at every checkpoint.
_TYPES = {
    "int": "BIGINT",
    "packed": "BLOB",
    "text": "VARCHAR USING COMPRESSION uncompressed",
    "bytes": "BLOB USING COMPRESSION uncompressed",
}

_COMMIT = (Stored("number"), Stored("token"), Stored("scope"))
# A process of an earlier release reads `commits`, `recent` and `prismdb.format` before it can say that the file is
# too new for it. So these keep their form.
_FILE_TABLES = {
    "prismdb": (
        Stored("format"),
        Stored("embedder", "text"),
        Stored("span_bytes"),
        Stored("probe", "bytes"),
        Stored("language", "text"),
        Stored("analyzer", "text"),
        Stored("rules"),
    ),
    "scopes": (Stored("id"), Stored("name", "text"), Stored("generation")),
    "commits": (*_COMMIT, Stored("state", "packed")),
    "recent": (*_COMMIT, Stored("state", "bytes"), Stored("rows", "bytes")),
    "ancestors": (Stored("token"),),
    "forgotten": (Stored("fingerprint"), Stored("scope_hash")),
}

SCOPE_TABLES = {table.stored_as: (Stored("scope"), Stored("row"), *table.schema) for table in tables.ALL}
TABLES = _FILE_TABLES | SCOPE_TABLES
LAYOUT: Layout = {table: [column.name for column in columns] for table, columns in TABLES.items()}
HEAVY = {table: heavy for table, columns in TABLES.items() if (heavy := [each for each in columns if each.heavy])}
# A snapshot has a table to itself, since only dropping a table is sure to free its blocks.
SNAPSHOT_COLUMNS = (Stored("part"), Stored("checksum"), Stored("data", "bytes"))
SNAPSHOT_TABLE = re.compile(r"snapshot_\d+_[a-z]+")
UNKNOWN_SCOPE = 0  # the `scope_hash` of what was forgotten in format 1


@dataclass(frozen=True)
class Settings:
    """Set when the file is made, and changed only by a rewrite. The `probe` comes with the first vectors."""

    embedder: str | None
    span_bytes: int
    probe: bytes | None = None  # the embedder's codes for a fixed text
    language: str | None = None  # a code, for stems and stop words


class Versions(NamedTuple):
    """Of the file's layout, and of what made its snapshots and derived rows."""

    format: int
    analyzer: str | None
    rules: int | None


class ScopeEntry(NamedTuple):
    """The `generation` is random. It stays for as long as the scope is only appended to."""

    id: int
    generation: int

    @classmethod
    def new(cls, number: int) -> Self:
        return cls(number, secrets.randbits(63))


def snapshot_table(scope: int, index: str) -> str:
    return f"snapshot_{scope}_{index}"


def definition(columns: Sequence[Stored]) -> str:
    return ", ".join(f'"{column.name}" {_TYPES[column.type]}' for column in columns)
