"""One open file: what its scopes' handles share."""

import atexit
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from numbers import Real
from typing import Any, TypeVar
from weakref import WeakSet

from prismdb.embedding.deadline import BRIEF_SECONDS, deadline
from prismdb.engine.admin import transfer
from prismdb.engine.embedder import CheckedEmbedder, Default, EmbedderChoice, Lesson, embedder_for, settings_for
from prismdb.engine.maintenance.jobs import Run, unpark
from prismdb.engine.maintenance.scheduler import Maintenance
from prismdb.engine.store.store import Store
from prismdb.engine.write.writer import Writer
from prismdb.indexes import Indexes
from prismdb.model.columns import Floats
from prismdb.model.errors import BusyError, EmbedderError, InputError, PrismError, StorageError
from prismdb.model.reports import Backlog, Job, MaintenanceReport, Progress
from prismdb.storage.file import PrismFile
from prismdb.storage.paths import resolved

T = TypeVar("T")

_engines: "WeakSet[Engine]" = WeakSet()


def checked_seconds(what: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{what} must be a number of seconds, from 0, not {value!r:.80}")
    return float(value)


class Engine:
    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        embedder: EmbedderChoice,
        language: str | None,
        count_tokens: Callable[[str], int],
        read_only: bool,
        automatic: bool,
        timeout: float,
        create: bool,
        on_progress: Progress | None,
        on_job: Callable[[Job], None] | None,
        clock: Callable[[], datetime],
    ) -> None:
        self.count_tokens = count_tokens
        progress = on_progress or Run.progress
        self.store = Store(PrismFile(resolved(path), timeout), read_only, progress)
        self.embedder: CheckedEmbedder | None = None
        self.maintenance = Maintenance(self.store, lambda: self.embedder, automatic, progress, on_job)
        self.writer = Writer(self.store, self.maintenance, lambda: self.embedder, clock)
        _engines.add(self)
        try:
            self._open(embedder, language, create and not read_only)
        except BaseException:
            self.close()
            raise

    def _open(self, choice: EmbedderChoice, language: str | None, create: bool) -> None:
        store, embedder = self.store, embedder_for(choice)
        if store.file.is_blank():
            if not create:
                raise StorageError(
                    f"{store.file.path} does not exist, or is empty; check the path, or `add` to it first"
                )
            store.create(replace(settings_for(embedder), language=language))
        with store.inspecting():
            settings = store.settings
        if embedder is not None and not (choice is Default.EMBEDDER and settings.embedder is None):
            self.embedder = CheckedEmbedder(embedder)
            self.embedder.check_name(settings)
        new_language = None if language == (settings.language or "en") else language
        if new_language and store.read_only:
            raise InputError(
                f"the file's language is {settings.language or 'en'!r}, and a read-only handle cannot change it to "
                f"{language!r}; leave the language out, or open the file for writing once"
            )
        if not store.read_only:
            store.file.recover()
            if new_language or (store.head.is_outdated and store.file.can_be_replaced()):
                self._upgrade(new_language)

    def _upgrade(self, language: str | None) -> None:
        """Then save the indexes, which a program that only reads would otherwise build at every opening."""
        try:
            self.store.upgrade(language)
        except BusyError:  # most likely another process is at it. Reads do without, and the first write tries again.
            if language:
                raise
            return
        run = Run(progress=self.maintenance.progress, embeds=False)
        for scope, state in self.store.scopes().items() if self.maintenance.automatic else ():
            if state.backlog.snapshots:
                with suppress(StorageError):  # they stay in the backlog
                    self.maintenance.run(scope, run, time.monotonic())

    def close(self) -> None:
        self.maintenance.close()
        self.store.close()

    @contextmanager
    def reading(
        self, scope: str, texts: Sequence[str] = (), *, optional: bool = False
    ) -> Iterator[tuple[Indexes, Floats | None, dict[str, Any]]]:
        """A scope, with vectors for the texts and a record of their embedding, which takes place outside any lock.

        If the vectors are `optional`, a failure of the embedder is recorded as the `error`, and not raised.
        """
        embedder, vectors = self.embedder, None
        record: dict[str, Any] = {"embedded": 0, "reused": 0}
        started = time.perf_counter()
        if embedder and texts and not self.store.closed:
            try:
                with deadline(time.monotonic() + BRIEF_SECONDS if optional else None):
                    vectors, new = embedder.queries(texts, self.store.settings)
                record = {"embedded": new, "reused": len(texts) - new}
            except EmbedderError as error:
                if not optional:
                    raise
                record["error"] = str(error)
        record["ms"] = round(1000 * (time.perf_counter() - started), 3)
        with self.store.reading(scope) as indexes:
            if embedder and texts:
                embedder.check_name(self.store.settings)
                if change := embedder.change_since(self.store.settings):
                    if not optional:
                        raise EmbedderError(change)
                    vectors, record["error"] = None, change
            yield indexes, vectors, record
            if indexes.damaged:
                self.maintenance.request(scope)

    def learned(self, lesson: Lesson[T]) -> T | None:
        return self.embedder.learned(lesson) if self.embedder and not self.store.closed else None

    def pending(self, indexes: Indexes) -> dict[str, int]:
        """The work that a read of the scope would have gained from."""
        left = self.store.backlog(indexes)
        return {kind: count for kind, count in vars(left).items() if count and kind != "snapshots"}

    def maintain(
        self, deadline: float | None, budget: int | None, cancelled: Callable[[], bool], retry: bool
    ) -> MaintenanceReport:
        self.store.check_writable()
        since = time.monotonic()
        run = Run(
            None if deadline is None else since + deadline, budget or math.inf, cancelled, self.maintenance.progress
        )
        left = Backlog()
        for scope, state in self.store.scopes().items():
            unparking = retry and state.backlog.parked > 0
            if (state.backlog or state.snapshots or unparking) and run.allows(1):
                if unparking:
                    unpark(self.store, scope)
                with self.store.reading(scope) as indexes:
                    for name in indexes.saved:
                        indexes.index(name)  # which finds any damage
                self.maintenance.run(scope, run, since)
                left += self.maintenance.left(scope)
            else:
                left += state.backlog
        if left.vectors and not self.embedder:
            run.error = f"vectors wait for the embedder {self.store.settings.embedder!r}; open the file with it"
        return MaintenanceReport(left, tuple(run.jobs), run.error)

    def _catch_up(self) -> MaintenanceReport:
        """After a rewrite of the whole file. With manual maintenance, this only reports what is left."""
        try:
            return self.maintain(None, None, lambda: not self.maintenance.automatic, retry=False)
        except PrismError as error:  # the rewrite stands, so this must not look as if it had failed
            return replace(self.maintain(0, None, lambda: True, retry=False), error=str(error))

    def restore(self, path: str | os.PathLike[str]) -> MaintenanceReport:
        self._check_unbatched("restore")
        transfer.restore(self.store, path)
        return self._catch_up()

    def _check_unbatched(self, call: str) -> None:
        self.store.check_writable()
        if self.writer.open_batch():
            raise InputError(f"`{call}` commits by itself; call it outside the batch")

    def reindex(self, choice: EmbedderChoice) -> MaintenanceReport:
        self._check_unbatched("reindex")
        checked = self.embedder
        if choice is not Default.EMBEDDER:
            embedder = embedder_for(choice)
            checked = None if embedder is None else CheckedEmbedder(embedder)
        elif checked is None and self.store.settings.embedder:
            raise InputError("name the embedder to reindex with, or pass embedder=None to drop all vectors")
        if checked:
            checked.take_probe()  # the old vectors are not given up for an embedder that does not work
        with self.maintenance.held(then_wait=False):
            transfer.recut(self.store, settings_for(checked.embedder if checked else None))
            self.embedder = checked
        return self._catch_up()

    def _after_fork(self) -> None:
        """Threads do not survive a fork, so neither does anything that one may have been holding or changing."""
        self.store.file.abandon_connection()
        self.store.start_over()
        self.maintenance.start_over()
        if self.embedder:
            self.embedder.start_over()


def _after_fork_in_child() -> None:
    for engine in _engines:
        engine._after_fork()


def _at_exit() -> None:
    for engine in list(_engines):
        engine.maintenance.close()


os.register_at_fork(after_in_child=_after_fork_in_child)
atexit.register(_at_exit)
