"""The file as a whole. It is attached only for the length of a lease, so an idle handle blocks nobody."""

import os
import shutil
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from prismdb.model.errors import BusyError, StorageError
from prismdb.storage import posix, schema
from prismdb.storage.attachment import attachment_of
from prismdb.storage.connections import Connection, Connections
from prismdb.storage.failures import explained
from prismdb.storage.lease import Lease
from prismdb.storage.locks import Timeout, Turns
from prismdb.storage.paths import DRAFT, LOCK, LOG, attachable, beside, with_logs
from prismdb.storage.sql import literal


class PrismFile:
    def __init__(self, path: Path, timeout: float, connections: Connections) -> None:
        self.path = attachable(path)
        self.timeout = timeout
        self._log, self._draft = beside(path, LOG), beside(path, DRAFT)
        self._turns = Turns(beside(path, LOCK))
        self._attachment = attachment_of(path)
        self.connections = connections

    def start_timeout(self) -> Timeout:
        return Timeout(self.path, self.timeout)

    def is_blank(self) -> bool:
        with explained(self.path):
            return not self.path.exists() or (self.path.is_file() and self.path.stat().st_size == 0)

    def can_be_replaced(self) -> bool:
        with explained(self.path):
            may_write = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
            return may_write and self.path.stat().st_nlink == 1

    def recover(self) -> None:
        """Fold in the log, and remove the other files, that a killed writer left. A live one is left alone."""
        if any(path.exists() for path in (self._log, self._draft, self._turns.path)):
            hasty = Timeout(self.path, 0)
            with suppress(BusyError, OSError), self._turns.taken(hasty):
                _remove(self._draft)
                if self.is_blank():
                    self._log.unlink(missing_ok=True)
                    return
                with self.lease(hasty, write=True):
                    pass

    def signature(self) -> Hashable:
        return self._attachment.signature()

    @contextmanager
    def turn(self, timeout: Timeout) -> Iterator[None]:
        """The right to write. Leases for writing, and drafts, are taken inside it."""
        with ExitStack() as stack:
            with explained(self.path):
                stack.enter_context(self._turns.taken(timeout))
            yield

    @contextmanager
    def lease(
        self, timeout: Timeout, *, write: bool = False, still: bool = False, through: Connections | None = None
    ) -> Iterator[Lease]:
        """A reader shares the file with this process's writer, unless it must stand `still`."""
        user, pool = object(), through or self.connections
        with explained(self.path):
            try:
                visit = self._attachment.enter(user, timeout, pool, write=write, as_host=write or still)
                assert visit.connection
                with closing(visit.connection.cursor()) as cursor:
                    beside_a_writer = visit.writes and not write
                    if beside_a_writer:
                        cursor.begin()  # so that all its statements see one commit
                    yield Lease(cursor, "file", self.path, None if beside_a_writer else visit.signature)
                self._attachment.leave(user)
            except BaseException:
                self._attachment.leave(user, failed=True)
                raise

    def publish(self) -> None:
        """Put the draft in the file's place, atomically. The caller has the turn, and no lease."""
        with explained(self.path):
            if self.is_blank():
                self._log.unlink(missing_ok=True)  # it belongs to an earlier file of this name
            elif self._log.exists():
                _remove(self._draft)
                raise StorageError(f"cannot finish writing {self.path}: the disk may be full; free some space")
            else:
                posix.take_over_access(self._draft, self.path)
            posix.flush(self._draft)
            self._draft.replace(self.path)
            posix.flush(self.path.parent)

    @contextmanager
    def draft(self, lease: Lease) -> Iterator[Lease]:
        """A new, empty file beside this one, which the lease can be copied into. `publish` puts it in place."""
        with _attached_anew(lease.connection, self._draft, self.path) as draft:
            yield draft

    @contextmanager
    def first_draft(self) -> Iterator[Lease]:
        """As `draft`, for a file that does not exist yet."""
        with explained(self.path):
            connection, is_clean = self.connections.borrow(), False
            try:
                with _attached_anew(connection, self._draft, self.path) as draft:
                    yield draft
                is_clean = True
            finally:
                self.connections.give_back(connection, reuse=is_clean)

    @contextmanager
    def copy(self, lease: Lease, temporary: Path, overwrite: bool) -> Iterator[Lease]:
        """A new file that takes this one's place when the block ends. While it is filled, it has no name.

        DuckDB opens it as `temporary`, which the lease must be able to reach.
        """
        with explained(self.path), ExitStack() as stack:
            with _attached_anew(lease.connection, temporary, self.path) as draft:
                filled = stack.enter_context(temporary.open("rb"))
                temporary.unlink()
                yield draft
            with ExitStack() as turn, posix.written_unseen(self.path, self._draft) as file:
                shutil.copyfileobj(filled, file)
                posix.flush_open(file)  # the slow part, in which a kill would leave the lock file
                turn.enter_context(self._turns.taken(self.start_timeout()))
                if not (overwrite or self.is_blank()):
                    raise StorageError(f"{self.path} was made by someone else meanwhile; choose another path")
                self._log.unlink(missing_ok=True)
                _remove(self._draft)

    def content(self) -> tuple[bytes, Hashable]:
        """All of the file as it is between two commits, and its signature then."""
        with self.lease(self.start_timeout(), still=True) as lease:
            if self._log.exists() and self._log.stat().st_size:
                raise BusyError(f"{self.path} has a log that is not folded in yet; open it for writing, and try again")
            return self._attachment.content(), lease.signature

    def replace(self, content: bytes, signature: Hashable | None) -> None:
        """Take a later state of what `content` gave. A signature of None stands for a file that did not exist."""
        with self.turn(self.start_timeout()), explained(self.path):
            if signature != (None if self.is_blank() else self.signature()):
                raise BusyError(f"{self.path} was written to while a worker had a copy of it; try again")
            try:
                _remove(self._draft)
                self._draft.touch(0o600)
                self._draft.write_bytes(content)
                self.publish()
            finally:
                _remove(self._draft)


@contextmanager
def _attached_anew(connection: Connection, path: Path, stands_for: Path) -> Iterator[Lease]:
    """After a failure, the connection must be closed."""
    _remove(path)
    try:
        options = f"TYPE duckdb, {schema.CREATE_OPTIONS}, RECOVERY_MODE no_wal_writes"
        connection.execute(f"ATTACH {literal(path)} AS draft ({options})")
        path.chmod(0o600)
        yield Lease(connection, "draft", stands_for)
        # Listing tables opens a transaction on every database, so a reader beside us may have to be waited for.
        connection.execute("FORCE CHECKPOINT draft")
        connection.execute("DETACH draft")
    except BaseException:
        _remove(path)
        raise


def _remove(database: Path) -> None:
    for path in with_logs(database):
        path.unlink(missing_ok=True)
