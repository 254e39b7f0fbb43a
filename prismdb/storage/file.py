"""The file as a whole. It is attached only for the length of a lease, so an idle handle blocks nobody."""

import ctypes
import os
import time
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from prismdb.model.errors import BusyError, StorageError
from prismdb.storage import schema
from prismdb.storage.lease import Lease
from prismdb.storage.locks import Timeout, mutex_for, writer_turn
from prismdb.storage.paths import beside, flush, with_logs

_HEADERS = (4096, 8192)  # DuckDB's two checkpoint headers, each starting with a checksum and a counter
_LONG_LEASE_SECONDS = 0.2
_CONFIGURATION: dict[str, str | bool | int | float | list[str]] = {
    "threads": 1,  # with no thread of its own, DuckDB is safe to fork
    "async_threads": 0,
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
}


def _literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


class PrismFile:
    def __init__(self, path: Path, timeout: float) -> None:
        if {"?", "\\"} & set(str(path)):  # DuckDB takes them for a URL's query and a folder, and misplaces its log
            raise StorageError(
                f"a database's path cannot hold a question mark or a backslash, as {path} does; choose another"
            )
        self.path = path
        self.timeout = timeout
        self._log = beside(path, ".wal")
        self._draft = beside(path, ".prismdb-draft")
        self._lock = beside(path, ".prismdb-lock")
        self._mutex = mutex_for(path)
        self._connection: duckdb.DuckDBPyConnection | None = None

    def start_timeout(self) -> Timeout:
        return Timeout(self.path, self.timeout)

    def is_blank(self) -> bool:
        with self._translated():
            return not self.path.exists() or (self.path.is_file() and self.path.stat().st_size == 0)

    def can_be_replaced(self) -> bool:
        with self._translated():
            may_write = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
            return may_write and self.path.stat().st_nlink == 1

    def recover(self) -> None:
        """Fold in the log, and remove the other files, that a killed writer left. A live one is left alone."""
        if any(path.exists() for path in (self._log, self._draft, self._lock)):
            hasty = Timeout(self.path, 0)
            with suppress(BusyError, OSError), writer_turn(self._lock, hasty), self.lease(hasty, write=True):
                self.discard_draft()

    def signature(self) -> Hashable:
        """Differs after every commit: one is either in the log, or has advanced a checkpoint header."""
        try:
            with self.start_timeout().holding(self._mutex):
                # The log first: it is removed only after the header has advanced.
                log = self._log.stat().st_size if os.access(self._log, os.F_OK) else 0
                descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
                try:
                    status = os.fstat(descriptor)
                    return log, status.st_ino, status.st_mtime_ns, *(os.pread(descriptor, 16, at) for at in _HEADERS)
                finally:
                    os.close(descriptor)
        except OSError:
            return object()  # equal to no other, so the caller takes a lease, which names any lasting fault

    @contextmanager
    def turn(self, timeout: Timeout) -> Iterator[None]:
        """The right to write. Leases for writing, and drafts, are taken inside it."""
        with ExitStack() as stack:
            with self._translated():
                stack.enter_context(writer_turn(self._lock, timeout))
            yield

    @contextmanager
    def lease(self, timeout: Timeout, *, write: bool) -> Iterator[Lease | None]:
        """None while another process has the file."""
        with timeout.holding(self._mutex), self._translated():
            try:
                started, connection = time.monotonic(), self._attach(write)
                yield Lease(connection, "file", self.path) if connection else None
                if connection:
                    self._detach(connection)
                if time.monotonic() - started > _LONG_LEASE_SECONDS:
                    self.disconnect()  # or DuckDB keeps the memory that the work took
            except BaseException:
                self.disconnect()  # which rolls back, and frees the file wherever an interrupt struck
                raise
            finally:
                if write and self._log.exists() and not self._log.stat().st_size:
                    self._log.unlink()

    def _attach(self, write: bool) -> duckdb.DuckDBPyConnection | None:
        if not self.path.is_file():
            raise StorageError(f"{self.path} is not a file: it was moved or deleted, or is a folder")
        connection, before = self._connect(), self.path.stat()
        if write and before.st_nlink > 1:  # locks and the log go by name, and an erasure would miss the other name
            raise StorageError(f"{self.path} has a hard link, so it cannot be written safely; write to a copy of it")
        try:
            connection.execute(f"ATTACH {_literal(self.path)} AS file (TYPE duckdb, READ_ONLY {not write})")
        except duckdb.Error as error:
            if "Could not set lock" in str(error) or not os.path.samestat(before, self.path.stat()):
                return None
            raise
        if not os.path.samestat(before, self.path.stat()):  # it was rewritten between the opening and the locking
            self._detach(connection)
            return None
        if write:  # DuckDB would make its log readable to all
            os.close(os.open(self._log, os.O_WRONLY | os.O_CREAT, before.st_mode & 0o777))
        return connection

    def _detach(self, connection: duckdb.DuckDBPyConnection) -> None:
        try:
            connection.execute("DETACH file")
        except duckdb.Error:
            # The checkpoint failed, as on a full disk. The commit is safe in the log, and the next lease tries again.
            self.disconnect()

    @contextmanager
    def draft(self, connection_of: "PrismFile | None" = None) -> Iterator[Lease]:
        """A new, empty file beside this one, complete on disk when the block ends. `publish` puts it in place."""
        owner = connection_of or self
        with owner._mutex, self._translated():
            connection = owner._connect()
            self.discard_draft()
            try:
                connection.execute(
                    f"ATTACH {_literal(self._draft)} AS draft "
                    f"(TYPE duckdb, {schema.CREATE_OPTIONS}, RECOVERY_MODE no_wal_writes)"
                )
                self._draft.chmod(0o600)
                yield Lease(connection, "draft", self.path)
                connection.execute("CHECKPOINT draft")
                connection.execute("DETACH draft")
            except BaseException:
                owner.disconnect()
                self.discard_draft()
                raise

    def publish(self, *, anew: bool) -> None:
        """Put the draft in the file's place, atomically. Unless it is made `anew`, it takes over owner and mode."""
        with self._translated(), self._mutex:
            if anew:
                self._log.unlink(missing_ok=True)  # it belongs to an earlier file of this name
            elif self._log.exists():
                self.discard_draft()
                raise StorageError(f"cannot finish writing {self.path}: the disk may be full; free some space")
            else:
                status = self.path.stat()
                self._draft.chmod(status.st_mode & 0o777)
                with suppress(PermissionError):
                    os.chown(self._draft, status.st_uid, status.st_gid)
            flush(self._draft)
            self._draft.replace(self.path)
            flush(self.path.parent)

    def discard_draft(self) -> None:
        for path in with_logs(self._draft):
            path.unlink(missing_ok=True)

    @contextmanager
    def reaching(self, other: "PrismFile") -> Iterator[None]:
        """Let this file's leases write the other's draft."""
        with self._mutex:
            self.disconnect()
            self._connect(other._draft)
            try:
                yield
            finally:
                self.disconnect()

    def _connect(self, *others: Path) -> duckdb.DuckDBPyConnection:
        if self._connection is None:
            connection = duckdb.connect(config=_CONFIGURATION)
            allowed = [str(each) for path in (self.path, self._draft, *others) for each in with_logs(path)]
            connection.execute("SET allowed_paths = ?", [allowed])
            connection.execute("SET enable_external_access = false; SET enable_progress_bar = false")
            connection.execute("SET lock_configuration = true")
            self._connection = connection
        return self._connection

    def disconnect(self) -> None:
        with self._mutex:
            connection, self._connection = self._connection, None
            if connection is not None:
                connection.close()

    def abandon_connection(self) -> None:
        """In a forked child: never use or destroy the parent's DuckDB instance."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._connection))
        self._connection = None

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(f"cannot use {self.path}: {error.strerror or error}") from error
        except duckdb.Error as error:
            raise StorageError(self._diagnosis(error)) from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's wrapper round what a signal's handler raised
                raise error.__cause__ or KeyboardInterrupt from None
            raise

    def _diagnosis(self, error: duckdb.Error) -> str:
        cause = str(error).partition("\n")[0]
        if "not a valid DuckDB" in cause:
            return f"{self.path} is not a prismdb file; choose another path (to import a file, use `add`)"
        if any(sign in cause for sign in ("No space left", "File too large", "quota", "Could not write")):
            return f"cannot write {self.path}, and nothing was stored; free some space on its disk ({cause})"
        if any(sign in cause for sign in ("Permission denied", "Read-only file system")):
            return f"cannot use {self.path}; check its permissions, or open it with read_only=True ({cause})"
        if "replaying WAL" in cause:
            return f"{self._log} does not fit its database; if that was put back from a copy, move it away ({cause})"
        if isinstance(error, duckdb.OutOfMemoryException):
            return f"there is not enough memory to work on {self.path}, and nothing was stored ({cause})"
        return f"{self.path} is truncated or damaged, or is not a prismdb file; use a backup ({cause})"
