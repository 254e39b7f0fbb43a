"""Turns at the file: between processes, and between the threads of one."""

from __future__ import annotations

import fcntl
import os
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from prismdb.model.errors import BusyError

LONGEST_PAUSE = 0.003  # seconds between two tries at a busy file

_registry = threading.RLock()
_mutexes: WeakValueDictionary[Path, threading.RLock] = WeakValueDictionary()
_held_for_fork: list[threading.RLock] = []
_lock_descriptors: set[int] = set()


class Timeout:
    """One timeout for all the waits of an operation."""

    def __init__(self, path: Path, seconds: float) -> None:
        self._path, self._seconds = path, seconds
        self._deadline = time.monotonic() + seconds

    def _busy(self) -> BusyError:
        return BusyError(
            f"{self._path} stayed busy for {self._seconds:g} s: another process or thread is using it; "
            "try again, or open it with a longer `timeout`"
        )

    def pause(self) -> None:
        if time.monotonic() >= self._deadline:
            raise self._busy()
        time.sleep(random.SystemRandom().uniform(LONGEST_PAUSE / 6, LONGEST_PAUSE))

    @contextmanager
    def holding(self, mutex: threading.RLock) -> Iterator[None]:
        if not mutex.acquire(timeout=min(max(self._deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)):
            raise self._busy()
        try:
            yield
        finally:
            mutex.release()


def mutex_for(path: Path) -> threading.RLock:
    """DuckDB's lock is POSIX: it does not part threads, and closing any descriptor of the file drops it.

    So this process touches a file only while it holds the file's mutex.
    """
    with _registry:
        return _mutexes.setdefault(path, threading.RLock())


@contextmanager
def writer_turn(lock_path: Path, timeout: Timeout) -> Iterator[None]:
    """Parts writers with a lock file that exists only meanwhile. Unlike DuckDB's lock, it outlasts a rename."""
    while True:
        with _registry:
            descriptor = os.open(lock_path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)
            _lock_descriptors.add(descriptor)
        try:
            if _took(descriptor, lock_path):
                try:
                    yield
                finally:
                    with suppress(OSError):  # another user's, in a folder that is not ours to change
                        lock_path.unlink()
                return
        finally:
            with _registry:
                _lock_descriptors.discard(descriptor)
                os.close(descriptor)
        timeout.pause()


def _took(descriptor: int, lock_path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), lock_path.stat())  # the last holder may have removed it
    except (BlockingIOError, FileNotFoundError):
        return False


def _before_fork() -> None:
    """Wait until no file is attached, or the child could checkpoint or delete the parent's log."""
    _registry.acquire()
    for mutex in list(_mutexes.values()):
        mutex.acquire()
        _held_for_fork.append(mutex)


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop().release()
    _registry.release()


def _after_fork_in_child() -> None:
    while _lock_descriptors:  # the child's copies would keep another thread's lock alive
        os.close(_lock_descriptors.pop())
    _after_fork()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
