"""Turns at one scope in memory. Reads need them too, since they build and extend its indexes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prismdb.indexes import Indexes
from prismdb.storage.locks import Timeout

# About what it takes to read a scope from the file again, and to index it.
_RELOAD_SECONDS, _RELOAD_PASSAGE_SECONDS = 0.02, 2e-5
_POLL_SECONDS = 0.001


class ScopeLock:
    """A read lets go while a caller's function runs. The scope that it is reading must not change meanwhile."""

    def __init__(self) -> None:
        self._gate = threading.RLock()  # keeps new reads out while a write waits for those that are away
        self._lock = threading.RLock()
        self._away: list[Indexes] = []

    @contextmanager
    def held(self, timeout: Timeout, to_change: Indexes | None = None) -> Iterator[None]:
        """Waits for reads that are away from the scope `to_change`, but no longer than loading it again would take."""
        try:
            with timeout.holding(self._gate):
                timeout.acquire(self._lock)
                if to_change:
                    self._await_return(to_change, timeout)
            yield
        finally:
            try:  # noqa: SIM105 - Ctrl-C could strike inside `suppress`
                self._lock.release()
            except RuntimeError:  # it is not held after a wait that timed out
                pass

    def _await_return(self, indexes: Indexes, timeout: Timeout) -> None:
        reload_seconds = _RELOAD_SECONDS + _RELOAD_PASSAGE_SECONDS * len(indexes.catalog.passages)
        until = time.monotonic() + min(reload_seconds, timeout.left / 2)
        while self.is_being_read(indexes) and time.monotonic() < until:
            self._lock.release()
            time.sleep(_POLL_SECONDS)
            timeout.acquire(self._lock)

    def is_being_read(self, indexes: Indexes | None) -> bool:
        return indexes in self._away

    @contextmanager
    def let_go(self, indexes: Indexes, start_timeout: Callable[[], Timeout]) -> Iterator[None]:
        self._away.append(indexes)
        try:
            self._lock.release()
            try:
                yield
            finally:
                start_timeout().acquire(self._lock)
        finally:
            self._away.remove(indexes)
