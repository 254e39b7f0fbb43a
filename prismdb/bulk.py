"""Work on many of a folder's files: a task for each, on any executor."""

import math
import secrets
import time
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from prismdb.database import Database
from prismdb.engine.folder import Engines
from prismdb.engine.options import Options
from prismdb.model.errors import PrismError, StorageError
from prismdb.scope import DEFAULT
from prismdb.storage.folder import SETTINGS
from prismdb.storage.scratch import private_folder

T = TypeVar("T")

_MOST_SENT_BYTES = 512 << 20  # at a time


class Done(NamedTuple, Generic[T]):
    result: T
    scopes: list[str]
    content: bytes | None = None  # of a file that was sent, if the work changed it


@dataclass(frozen=True)
class Task(Generic[T]):
    """All of it must pickle. Running it twice does no harm, since a cluster repeats what a lost worker had begun."""

    path: Path
    work: Callable[[Database], T]
    options: Options
    until: float = math.inf  # the time after which it is not begun
    landmark: Hashable = None  # by which a worker knows the folder from another at the same path
    sent: dict[str, bytes] | None = None  # files by name, for a worker that cannot reach the folder
    nonce: str = field(default_factory=secrets.token_hex)  # Dask would take an equal task's result for this one's

    @property
    def is_late(self) -> bool:
        return time.time() >= self.until

    def run(self) -> Done[T] | None:
        if self.is_late:
            return None
        if self.sent is None:
            if not self.path.parent.is_dir() or landmark_of(self.path.parent) != self.landmark:
                raise StorageError(f"a worker cannot reach {self.path.parent}; for other machines, set send_files=True")
            return self._run_at(self.path)
        with private_folder() as folder:
            for name, content in self.sent.items():
                (folder / name).write_bytes(content)
            done = self._run_at(path := folder.resolve() / self.path.name)
            content = path.read_bytes() if path.exists() else b""
            if any(folder.glob("*.wal")):
                raise StorageError(f"a worker could not finish writing in {folder}: its disk may be full")
        return done._replace(content=None if content == self.sent.get(path.name, b"") else content)

    def _run_at(self, path: Path) -> Done[T]:
        with closing(Engines(path.parent, self.options)) as engines:
            file = Database(engines.at(path), DEFAULT, None)
            return Done(self.work(file), engines.scopes_in(path))


def landmark_of(folder: Path) -> Hashable:
    """The identity of the folder's settings file, which a folder on another machine does not share."""
    return tuple((status.st_ino, status.st_ctime_ns) for status in map(Path.stat, folder.glob(SETTINGS)))


Outcome = tuple[Task[T], Done[T] | str | None]  # the cause if it failed, and None if it came too late


def run_here(tasks: Sequence[Task[T]]) -> Generator[Outcome[T], None, None]:
    for task in tasks:
        try:
            outcome: Done[T] | str | None = task.run()
        except Exception as error:
            outcome = _cause(error)
        yield task, outcome


class _Running(NamedTuple, Generic[T]):
    task: Task[T]
    signature: Hashable  # of its file, when that was sent
    size: int


def run_on(
    executor: Executor, tasks: Sequence[Task[T]], engines: Engines, send_files: bool
) -> Generator[Outcome[T], None, None]:
    """In the order in which they end. A task fails alone, whatever the executor raises for it."""
    running: dict[Future[Done[T] | None], _Running[T]] = {}

    def collect() -> Iterator[Outcome[T]]:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            task, signature, _ = running.pop(future)
            try:
                outcome: Done[T] | str | None = (done := future.result())
                if done and done.content is not None:
                    engines.commons.file(task.path).replace(done.content, signature)
            except Exception as error:
                outcome = _cause(error)
            yield task, outcome

    try:
        for task in takewhile(lambda task: not task.is_late, tasks):
            try:
                sent, signature = _files_for(task, engines) if send_files else (None, None)
                future = executor.submit(replace(task, sent=sent).run)
                running[future] = _Running(task, signature, sum(map(len, (sent or {}).values())))
            except Exception as error:
                yield task, _cause(error)
            while send_files and sum(each.size for each in running.values()) > _MOST_SENT_BYTES:
                yield from collect()
        while running:
            yield from collect()
    finally:
        for future in running:
            future.cancel()


def _files_for(task: Task[T], engines: Engines) -> tuple[dict[str, bytes], Hashable]:
    """The scope's file and its signature. A scope that has no file yet gets the folder's settings to start from."""
    if not (own := engines.commons.file(task.path)).is_blank():
        if not task.options.read_only:
            own.recover()
        content, signature = own.content()
        return {task.path.name: content}, signature
    start = engines.commons.file(engines.folder / SETTINGS)
    return {} if start.is_blank() else {start.path.name: start.content()[0]}, None


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, PrismError) else f"{type(error).__name__}: {error}"
