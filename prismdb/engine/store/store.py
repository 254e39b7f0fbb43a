"""Keeps the scopes in memory in step with the file."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from weakref import WeakValueDictionary

from prismdb.engine.store import outdated, saving
from prismdb.engine.store.backlog import state_of
from prismdb.engine.store.cache import ScopeCache
from prismdb.engine.store.head import NO_STATE, Head, current_versions
from prismdb.engine.store.scope_lock import ScopeLock
from prismdb.engine.store.transaction import Transaction
from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.errors import StorageError
from prismdb.model.reports import Backlog, Progress
from prismdb.storage.connections import Connections
from prismdb.storage.file import PrismFile
from prismdb.storage.lease import Lease
from prismdb.storage.locks import Timeout
from prismdb.storage.log import ScopeState
from prismdb.storage.schema import Settings

NewHead = Callable[[bool], Head]  # takes whether the file is about to be made

_KEPT_LOCKS = 2_048


class Store:
    """A thread takes the writer's turn, a lease, scopes' locks and the head's lock in that order.

    With `if_missing`, a file that does not exist reads as an empty one with the head that it gives.
    """

    def __init__(
        self,
        file: PrismFile,
        cache: ScopeCache,
        read_only: bool,
        progress: Progress,
        if_missing: NewHead | None = None,
    ) -> None:
        self.file, self.read_only, self.progress, self.if_missing = file, read_only, progress, if_missing
        self.closed = False
        self.head = Head(Settings(None, 0), {})  # until the first lease
        self._cache, self._key = cache, object()
        self.start_over()

    def start_over(self) -> None:
        self._head_lock = threading.RLock()
        self._scope_locks: WeakValueDictionary[str, ScopeLock] = WeakValueDictionary()
        self._kept_locks: deque[ScopeLock] = deque(maxlen=_KEPT_LOCKS)  # so that each read need not make one
        self._scope_locks_lock = threading.RLock()
        self._signature: Hashable = None
        self._is_committing = False  # then nobody else can write, so the head is right whatever the signature

    def close(self) -> None:
        self.closed = True
        self._cache.keep_only(self._key, ())

    @property
    def settings(self) -> Settings:
        return self.head.settings

    def backlog(self, indexes: Indexes) -> Backlog:
        """What the scope's last commit left to do, and the snapshots that have been found damaged since."""
        state = state_of(indexes, self.settings) if self.head.is_outdated else self.head.state(indexes.catalog.scope)
        return replace(state.backlog, snapshots=max(state.backlog.snapshots, len(indexes.damaged)))

    def check_writable(self) -> None:
        self._check_open()
        if self.read_only:
            raise StorageError(f"{self.file.path} was opened with read_only=True; open it again without, to write")

    def _check_open(self) -> None:
        if self.closed:
            raise StorageError(f"{self.file.path} is closed; open it again")

    def _is_current(self) -> bool:
        self._check_open()
        if self._is_committing or self._signature == self.file.signature():
            return True
        if self.if_missing and self.file.is_blank():
            blank = self.if_missing(False)
            with self._head_lock:
                if self.file.is_blank():
                    self._signature, self.head = None, blank
                    self._cache.keep_only(self._key, ())
                    return True
        return False

    def refresh(self) -> Head:
        if self._is_current():
            return self.head
        with self.file.lease(self.file.start_timeout()) as lease:
            return self._follow(lease)

    def scopes(self) -> dict[str, ScopeState]:
        head = self.refresh()
        return {scope: head.state(scope) for scope in sorted(head.scopes)}

    @contextmanager
    def reading(self, scope: str, *, lately: bool = False) -> Iterator[Indexes]:
        """A scope as of the file's last commit; with `lately`, as of the last one that this handle has seen."""
        timeout = self.file.start_timeout()
        with self._lock_of(scope).held(timeout):
            if ((lately and self._signature) or self._is_current()) and (indexes := self._in_memory(scope)):
                yield indexes
                return
        with ExitStack() as locks:
            with self.file.lease(timeout) as lease:
                indexes = self._load(lease, scope, timeout, locks, to_write=False)
            yield indexes

    def unlocked(self, indexes: Indexes) -> AbstractContextManager[None]:
        """Inside `reading`, lets others at the scope. The read goes on with the state that it began with."""
        return self._lock_of(indexes.catalog.scope).let_go(indexes, self.file.start_timeout)

    def locked(self, scope: str) -> AbstractContextManager[None]:
        """Keeps other threads from the scope in memory, whatever its state."""
        return self._lock_of(scope).held(self.file.start_timeout())

    def _lock_of(self, scope: str) -> ScopeLock:
        with self._scope_locks_lock:
            if not (lock := self._scope_locks.get(scope)):
                lock = self._scope_locks[scope] = ScopeLock()
                self._kept_locks.append(lock)
            return lock

    def _in_memory(self, scope: str) -> Indexes | None:
        head = self.head
        if scope not in head.scopes:
            return Indexes(Catalog(scope, head.settings.language))
        cached = self._cache.get(self._key, scope)
        return cached.indexes if cached and cached.state == head.state(scope) else None

    @contextmanager
    def inspecting(self, through: Connections | None = None) -> Iterator[Lease]:
        """A lease for reading, in which the file and the head stand still."""
        self._check_open()
        with self.file.lease(self.file.start_timeout(), still=True, through=through) as lease:
            self._follow(lease)
            yield lease

    def read_apart(self, lease: Lease, scope: str) -> Indexes:
        """A copy of a scope that no other thread waits for. The file must stand still."""
        indexes = Indexes(Catalog(scope, self.settings.language))
        return _caught_up(indexes, NO_STATE, self.head.state(scope), self.head, lease)

    @contextmanager
    def writing(self, timeout: Timeout | None = None) -> Iterator[Transaction]:
        """Whatever the block appends to catalogs is committed at its end; if it raises, nothing is."""
        self.check_writable()
        timeout = timeout or self.file.start_timeout()
        with self.file.turn(timeout):
            signature: Hashable = None
            try:
                with self._lease_to_write(timeout) as lease, ExitStack() as locks:
                    transaction = Transaction(
                        lease,
                        self.head,
                        lambda scope, waits: self._load(
                            lease, scope, waits or self.file.start_timeout(), locks, to_write=True
                        ),
                    )
                    with self._saving(transaction):
                        yield transaction
                if not transaction.rewritten:
                    signature = self.file.signature()
            finally:
                with self._head_lock:
                    self._signature, self._is_committing = signature, False
            if transaction.rewritten:
                self.file.publish()

    @contextmanager
    def _saving(self, transaction: Transaction) -> Iterator[None]:
        """Unless the commit is an append that succeeds, what it changed is read again from the file."""
        is_appended = False
        try:
            yield
            changed = transaction.finish()
            if transaction.rewritten:
                with self.file.draft(transaction.lease) as draft:
                    saving.fill_rewritten(draft, transaction, changed)
            elif changed:
                saving.append(transaction, changed)
                for scope in changed:
                    self._cache.put(self._key, transaction.scope(scope), self.head.state(scope))
                is_appended = True
        finally:
            for scope in () if is_appended else transaction.changed():
                self._cache.pop(self._key, scope)

    def upgrade(self, language: str | None) -> None:
        """Replace the file by an up-to-date copy, in that language if one is given, unless another handle has."""
        with self.file.turn(self.file.start_timeout()):
            self._upgrade(language)

    def _upgrade(self, language: str | None) -> None:
        # The turn keeps writers out, so a lease for reading will do, and other processes can go on reading.
        with self.inspecting() as lease:
            head = self.head
            if not head.is_outdated and language in (None, head.settings.language):
                return
            with self.file.draft(lease) as draft:
                saving.fill_copy(draft, lease, head, head.scopes, head.forgotten, self.progress, language)
        self.file.publish()

    @contextmanager
    def _lease_to_write(self, timeout: Timeout) -> Iterator[Lease]:
        """For one who has the turn. An outdated file is upgraded first."""
        while True:
            with self.file.lease(timeout, write=True) as lease:
                with self._head_lock:
                    self._is_committing = not self._follow(lease).is_outdated
                if self._is_committing:
                    yield lease
                    return
            self._upgrade(None)
            timeout = self.file.start_timeout()

    def _follow(self, lease: Lease) -> Head:
        """Take in the commits that the lease sees."""
        with self._head_lock:
            if self._is_committing or (lease.signature and lease.signature == self._signature):
                return self.head
            self._signature = None
            if not self.head.follow(lease):
                head = Head.read(lease)
                self._cache.keep_only(self._key, head.unchanged_since(self.head, lease))
                self.head = head
            self._signature = lease.signature
            return self.head

    def _load(self, lease: Lease, scope: str, timeout: Timeout, locks: ExitStack, to_write: bool) -> Indexes:
        """The scope as the lease sees it. Its lock goes on the stack."""

        def changing(head: Head) -> Indexes | None:
            cached = self._cache.get(self._key, scope)
            return cached.indexes if cached and (to_write or cached.state != head.state(scope)) else None

        # Beside a writer, the lease must see nothing before the lock is held.
        lock, expected = self._lock_of(scope), self._follow(lease) if lease.signature else self.head
        locks.enter_context(lock.held(timeout, changing(expected)))
        with self._head_lock:
            head = self._follow(lease)
            state, is_taken = head.state(scope), lock.is_being_read(changing(head))
        cached = self._cache.pop(self._key, scope)
        if cached and not is_taken:
            indexes = _caught_up(cached.indexes, cached.state, state, head, lease)
        else:
            indexes = _caught_up(Indexes(Catalog(scope, head.settings.language)), NO_STATE, state, head, lease)
            indexes.lineage = cached.indexes.lineage if cached else indexes.lineage
        self._cache.put(self._key, indexes, state)
        return indexes

    def create(self, head: Head) -> None:
        with self.file.turn(self.file.start_timeout()):
            if self.file.is_blank():
                with self.file.first_draft() as draft:
                    draft.create(head.settings, current_versions(head.settings), head.forgotten)
                self.file.publish()

    def delete_if_empty(self) -> bool:
        self.check_writable()
        with self.file.turn(self.file.start_timeout()), self.inspecting():
            if self.head.scopes or self.head.forgotten:
                return False
            self.file.path.unlink()
            return True


def _caught_up(indexes: Indexes, earlier: ScopeState, state: ScopeState, head: Head, lease: Lease) -> Indexes:
    scope = indexes.catalog.scope
    if state == earlier:
        return indexes
    if head.is_outdated:
        return outdated.converted(head, lease, scope, head.settings.language)
    number = head.scopes[scope].id
    lease.catch_up(number, indexes.catalog, state.extent)
    indexes.refresh()
    indexes.saved = state.snapshots
    for name, covered in state.snapshots.items():
        # The text index catches up cheaply, but a read never extends the vector graph.
        if earlier is NO_STATE or (name == "vector" and covered != earlier.snapshots.get(name)):
            indexes.offer(name, lease.snapshot(number, name))
    return indexes
