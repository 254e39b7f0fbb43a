"""Filling a new file. Only a rewrite erases: DuckDB keeps the bytes of deleted rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from prismdb.model.catalog import Catalog
from prismdb.storage.lease import Lease
from prismdb.storage.log import ScopeState, rows_beyond


def fill(
    draft: Lease,
    old: Lease,
    kept: Mapping[str, int],
    stored: Mapping[int, ScopeState],
    catalogs: Iterable[tuple[Catalog, ScopeState]],
) -> None:
    """Copy the `kept` scopes with their sound snapshots, and write the catalogs that hold anything without any."""
    ids, recent, changes = dict(kept), old.log.recent(), {}
    draft.log.copy_tables(old.log, kept.values())
    for number in kept.values():
        state, snapshots = stored[number], {}
        for name, covered in state.snapshots.items():
            if data := old.snapshot(number, name):
                draft.save_snapshot(number, name, data)
                snapshots[name] = covered
        left = replace(state.backlog, snapshots=max(state.backlog.snapshots, len(state.snapshots) - len(snapshots)))
        changes[number] = ScopeState(state.extent, snapshots, left), recent.get(number, {})
    for number, (catalog, state) in enumerate(catalogs, max(ids.values(), default=0) + 1):
        if len(catalog.sources):
            ids[catalog.scope] = number
            changes[number] = state, rows_beyond(number, catalog, {})
    draft.add_scopes(ids)
    draft.log.append(None, changes)
