"""A whole file at once: export, restore and reindex."""

import json
import logging
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from prismdb.engine.admin.records import records_of, replay
from prismdb.engine.store.store import Store
from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write.bookmarks import carry_bookmarks
from prismdb.model.capsule import format_id, parse_id, scope_hash
from prismdb.model.catalog import Catalog
from prismdb.model.errors import InputError, PrismError, StorageError, no_such_scope
from prismdb.model.limits import checked_name
from prismdb.model.logs import log_event
from prismdb.storage import posix, upgrades
from prismdb.storage.paths import DRAFT, beside, resolved
from prismdb.storage.schema import FORMAT, UNKNOWN_SCOPE, Settings
from prismdb.storage.upgrades import Record
from prismdb.text.terms import checked_language


def export(stores: Iterable[Store], language: str | None, target: Path, only: str | None = None) -> None:
    header = {"type": "prismdb", "version": FORMAT, "language": language}
    try:
        with posix.written_unseen(target, beside(target, DRAFT)) as file, closing(_records(stores, only)) as records:
            count = 0
            for record in chain([header], records):
                file.write(f"{json.dumps(record)}\n".encode())
                count += 1
            file.write(f"{json.dumps({'type': 'end', 'records': count})}\n".encode())
    except OSError as error:
        raise StorageError(f"cannot write {target}: {error.strerror}") from error
    log_event(logging.INFO, "exported", only, records=count)


def _records(stores: Iterable[Store], only: str | None) -> Generator[Record, None, None]:
    """Of all scopes, or of one. Any scope may own the hashes of format 1, so those always come along."""
    forgotten: dict[int, int] = {}
    for store in stores:
        with store.inspecting() as lease:
            if only is not None and only not in store.head.scopes:
                raise no_such_scope(only)
            for scope in sorted(store.head.scopes) if only is None else [only]:
                yield from ({"scope": scope} | record for record in records_of(store.read_apart(lease, scope)))
            forgotten |= store.head.forgotten
    for fingerprint, owner in sorted(forgotten.items()):
        if only is None or owner in (UNKNOWN_SCOPE, scope_hash(only)):
            written = None if owner == UNKNOWN_SCOPE else format_id(owner)
            yield {"type": "forgotten", "fingerprint": format_id(fingerprint), "scope_hash": written}


class _Lines:
    """The records of an export, with the number of the line that was read last."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._lines, self.number = lines, 0
        self.language: str | None = None  # known once the first record is

    def __iter__(self) -> Iterator[Record]:
        count, ended, version = 0, False, FORMAT
        for self.number, line in enumerate(self._lines, 1):  # noqa: B020
            if not line.strip():
                continue
            record = json.loads(line)
            if not count:
                version = _version(record)
            if ended or not upgrades.is_known(version):
                raise InputError("this is not an export that this prismdb reads; to import messages, use `add`")
            if not count and record.get("language"):
                self.language = checked_language(record["language"])
            ended = record == {"type": "end", "records": count}
            if not ended and record["type"] == "end":
                raise InputError("the export has lost or gained lines")
            if count and not ended:
                yield upgrades.export_record(version, record)
            count += 1
        if not ended:
            raise InputError("the export is cut short")


def _version(header: object) -> Any:
    return header.get("version") if isinstance(header, dict) and header.get("type") == "prismdb" else None


def restore(store: Store, path: str | os.PathLike[str], keeps_language: bool) -> None:
    """A file that has no scope and no language takes the export's, unless it `keeps_language`."""
    export = resolved(path)
    try:
        with export.open("rb") as file, store.writing() as transaction:
            lines = _Lines(file)
            try:
                _replay_all(lines, transaction, keeps_language)
            except StorageError:
                raise
            except (PrismError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
                cause = error if isinstance(error, PrismError) else f"the record is malformed ({error!r:.200})"
                raise InputError(f"nothing was restored: {export}, line {lines.number}: {cause}") from error
    except OSError as error:
        raise InputError(f"cannot read {export}: {error.strerror}") from error


def _replay_all(records: _Lines, transaction: Transaction, keeps_language: bool) -> None:
    transaction.rewritten, seen = True, set[str | None]()
    for scope, run in groupby(records, lambda record: None if record["type"] == "forgotten" else record["scope"]):
        if scope in seen:
            raise InputError("a scope's records must stand together")
        if scope in transaction.head.scopes:
            raise scope_exists(transaction.lease.path, scope)
        if not (seen or keeps_language or transaction.head.scopes or transaction.settings.language):
            transaction.settings = replace(transaction.settings, language=records.language)
        seen.add(scope)
        if scope is None:
            transaction.forgotten = {**transaction.forgotten, **dict(map(_forgotten, run))}
        else:
            catalog = Catalog(checked_name("scope", scope), transaction.settings.language)
            replay(run, transaction.replace(catalog), transaction.settings.span_bytes)


def take_forgotten(store: Store, hashes: Mapping[int, int]) -> None:
    if not hashes.keys() <= store.refresh().forgotten.keys():
        with store.writing() as transaction:
            transaction.forgotten, transaction.rewritten = {**transaction.forgotten, **hashes}, True


def scope_exists(path: Path, scope: str) -> StorageError:
    return StorageError(
        f"nothing was restored: the scope {scope!r} of {path} holds messages already; erase it, or use a new file"
    )


def _forgotten(record: Record) -> tuple[int, int]:
    return parse_id(record["fingerprint"]), parse_id(record["scope_hash"]) if record["scope_hash"] else UNKNOWN_SCOPE


def recut(store: Store, settings: Settings) -> None:
    """Rewrite the file with spans cut anew and nothing derived. Reads go on meanwhile, from the old one."""
    with store.writing() as transaction:
        language = transaction.settings.language
        transaction.settings, transaction.rewritten = replace(settings, language=language), True
        for scope in store.head.scopes:
            old, new = store.read_apart(transaction.lease, scope), transaction.replace(Catalog(scope, language))
            replay(records_of(old), new, settings.span_bytes)
            carry_bookmarks(old.catalog, new.catalog)
