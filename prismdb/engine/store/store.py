"""Keeps the scopes in memory in step with the file."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from prismdb.engine.store.cache import ScopeCache
from prismdb.engine.store.transaction import Transaction
from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.errors import StorageError
from prismdb.model.reports import Backlog
from prismdb.storage.file import PrismFile
from prismdb.storage.lease import Lease
from prismdb.storage.locks import Timeout
from prismdb.storage.log import Commit, ScopeState, rows_beyond
from prismdb.storage.rewrite import fill
from prismdb.storage.schema import Settings

_NO_STATE = ScopeState()


class Store:
    """One lock guards all of it. It is never held while waiting for another process."""

    settings: Settings
    forgotten: set[int]

    def __init__(self, file: PrismFile, read_only: bool) -> None:
        self.file = file
        self.read_only = read_only
        self.closed = False
        self.start_over()

    def start_over(self) -> None:
        self.lock = threading.RLock()
        self._forget_file()

    def _forget_file(self) -> None:
        self.scope_ids: dict[str, int] = {}
        self._signature: Hashable = None
        self._last: Commit | None = None
        self._states: dict[int, ScopeState] = {}
        self._cache = ScopeCache()

    def close(self) -> None:
        with self.lock:
            self.closed = True
            self._forget_file()
            self.file.disconnect()

    def state(self, scope: str) -> ScopeState:
        return self._states.get(self.scope_ids.get(scope, -1), _NO_STATE)

    def backlog(self, indexes: Indexes) -> Backlog:
        """What the scope's last commit left to do, and the snapshots that have been found damaged since."""
        left = self.state(indexes.catalog.scope).backlog
        return replace(left, snapshots=max(left.snapshots, len(indexes.damaged)))

    def check_writable(self) -> None:
        self._check_open()
        if self.read_only:
            raise StorageError(f"{self.file.path} was opened with read_only=True; open it again without, to write")

    def _check_open(self) -> None:
        if self.closed:
            raise StorageError(f"{self.file.path} is closed; open it again")

    def _is_current(self) -> bool:
        self._check_open()
        return self._signature == self.file.signature()

    def scopes(self) -> dict[str, ScopeState]:
        with self.lock:
            if self._is_current():
                return {scope: self.state(scope) for scope in sorted(self.scope_ids)}
        with self.inspecting():
            return {scope: self.state(scope) for scope in sorted(self.scope_ids)}

    @contextmanager
    def reading(self, scope: str) -> Iterator[Indexes]:
        """A scope as of the file's last commit. If nothing has changed, this does not touch DuckDB."""
        with self.lock:
            if self._is_current():
                known = scope in self.scope_ids
                if indexes := self._cache.get(scope, self.state(scope)) if known else Indexes(Catalog(scope)):
                    yield indexes
                    return
        with self._attached(self.file.start_timeout(), write=False) as (lease, attachment):
            with attachment:
                indexes = self.load(lease, scope)
            yield indexes

    @contextmanager
    def inspecting(self) -> Iterator[Lease]:
        """A lease for reading, in which the file stands still."""
        with self._attached(self.file.start_timeout(), write=False) as (lease, _):
            yield lease

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Whatever the block appends to catalogs is committed at its end; if it raises, nothing is."""
        self.check_writable()
        timeout = self.file.start_timeout()
        with self.file.turn(timeout), self._attached(timeout, write=True) as (lease, attachment):
            transaction = Transaction(lease, self.settings, self.forgotten, self.load)
            try:
                with attachment:
                    yield transaction
                    transaction.finish()
                    (self._draft if transaction.rewritten else self._append)(transaction)
                if transaction.rewritten:
                    self.file.publish(anew=False)
                else:
                    self._signature = self.file.signature()
            except BaseException:
                self._signature = None
                for scope in transaction.changed():
                    self._cache.pop(scope)
                raise
            finally:
                if transaction.rewritten:
                    self._forget_file()

    @contextmanager
    def _attached(self, timeout: Timeout, write: bool) -> Iterator[tuple[Lease, ExitStack]]:
        """The lock, and a lease whose commits have been taken in. Leaving the stack ends the lease early."""
        while True:
            with self.lock, ExitStack() as attachment:
                self._check_open()
                signature = self.file.signature()  # taken first, so that a commit just after it is not missed
                if lease := attachment.enter_context(self.file.lease(timeout, write=write)):
                    # A reader cannot trust an equal signature: a commit may have come between it and the lease.
                    if not write or signature != self._signature:
                        self._sync(lease, signature)
                    yield lease, attachment
                    return
            timeout.pause()

    def _sync(self, lease: Lease, signature: Hashable) -> None:
        commits = lease.commits_since(self._last.number) if self._last else []
        if not commits or not self._last or commits[0][:2] != self._last[:2]:  # new to us, or rewritten
            self._forget_file()
            self.settings = lease.checked_settings()
            self.forgotten = lease.forgotten()
            commits = lease.commits_since(0)
        else:
            del commits[0]
        if any(commit.scope not in self._states for commit in commits):
            self.scope_ids = lease.scopes()
            if {*self.scope_ids.values()} != {*self._states, *(commit.scope for commit in commits)}:
                raise StorageError(f"{self.file.path} is damaged: its scopes disagree with its log; use a backup")
        self._take(commits)
        self._signature = signature

    def _take(self, commits: Iterable[Commit]) -> None:
        for commit in commits:
            self._states[commit.scope], self._last = commit.state, commit

    def load(self, lease: Lease, scope: str) -> Indexes:
        indexes, earlier, _ = self._cache.pop(scope) or (Indexes(Catalog(scope)), _NO_STATE, 0)
        state = self.state(scope)
        if state is not earlier:
            number = self.scope_ids[scope]
            lease.catch_up(number, indexes.catalog, state.extent)
            indexes.refresh()
            for name, covered in state.snapshots.items():
                # Other indexes catch up cheaply, but a read never extends the vector graph.
                if earlier is _NO_STATE or (name == "vector" and covered != earlier.snapshots.get(name)):
                    indexes.offer(name, lease.snapshot(number, name))
        self._cache.put(indexes, state)
        return indexes

    def _append(self, transaction: Transaction) -> None:
        lease, changed = transaction.lease, transaction.changed()
        if not changed:
            return
        unknown = [scope for scope in changed if scope not in self.scope_ids]
        first = max(self.scope_ids.values(), default=0) + 1 if unknown else 0
        new_ids = {scope: number for number, scope in enumerate(unknown, first)}
        changes = {}
        lease.begin()
        lease.add_scopes(new_ids)
        for scope in changed:
            indexes, number = transaction.scope(scope), new_ids.get(scope) or self.scope_ids[scope]
            for name, (_, data) in transaction.snapshots.get(scope, {}).items():
                lease.save_snapshot(number, name, data)
            rows = rows_beyond(number, indexes.catalog, self.state(scope).extent)
            changes[number] = transaction.states[scope], rows
        commits = lease.log.append(self._last, changes)
        lease.commit()
        self.scope_ids |= new_ids
        self._take(commits)
        for scope in changed:
            self._cache.put(transaction.scope(scope), self.state(scope))

    def _draft(self, transaction: Transaction) -> None:
        changed = transaction.changed()
        kept = {scope: number for scope, number in self.scope_ids.items() if scope not in changed}
        catalogs = [(transaction.scope(scope).catalog, transaction.states[scope]) for scope in changed]
        with self.file.draft() as draft:
            draft.create(transaction.settings)
            draft.add_forgotten(transaction.forgotten)
            fill(draft, transaction.lease, kept, self._states, catalogs)

    def create(self, settings: Settings) -> None:
        with self.file.turn(self.file.start_timeout()):
            if self.file.is_blank():
                with self.file.draft() as draft:
                    draft.create(settings)
                self.file.publish(anew=True)

    def delete_if_empty(self) -> bool:
        self.check_writable()
        with self.file.turn(self.file.start_timeout()), self.inspecting():
            if self.scope_ids or self.forgotten:
                return False
            self.file.path.unlink()
            return True

    def copy_to(self, path: Path) -> None:
        target = PrismFile(path, self.file.timeout)
        with target.turn(target.start_timeout()):
            with self.lock, self.file.reaching(target), self.inspecting() as lease, target.draft(self.file) as draft:
                draft.create(self.settings)
                draft.add_forgotten(self.forgotten)
                fill(draft, lease, self.scope_ids, self._states, ())
            target.publish(anew=True)
