"""One open file: what its scopes' handles share."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from prismdb.embedding.deadline import BRIEF_SECONDS, deadline
from prismdb.engine.admin import transfer
from prismdb.engine.commons import Commons, start_over_after_fork
from prismdb.engine.embedder import (
    CheckedEmbedder,
    Default,
    EmbedderChoice,
    Lesson,
    embedder_for,
    settings_for,
    without_quotes,
)
from prismdb.engine.maintenance.jobs import Run, unpark
from prismdb.engine.maintenance.scheduler import Maintenance
from prismdb.engine.store.head import Head
from prismdb.engine.store.store import NewHead
from prismdb.engine.write.writer import Writer
from prismdb.indexes import Indexes
from prismdb.model.columns import Floats
from prismdb.model.errors import BusyError, EmbedderError, InputError, PrismError, StorageError
from prismdb.model.logs import log_event, timed
from prismdb.model.reports import Backlog, MaintenanceReport
from prismdb.text.tokens import count_tokens

T = TypeVar("T")
Arguments = ParamSpec("Arguments")


class Engine:
    """With `if_missing`, the file is made by the first write, from that head."""

    def __init__(self, path: Path, commons: Commons, if_missing: NewHead | None = None) -> None:
        self.commons, options = commons, commons.options
        self.count_tokens = options.count_tokens or count_tokens
        self.store = commons.store(path, if_missing)
        self.maintenance = Maintenance(
            self.store, commons.background, lambda: self.embedder, options.maintenance == "auto", options.on_job
        )
        self.writer = Writer(self.store, self.maintenance, lambda: self.embedder)
        self._was_text_only = False
        self._switching_embedders = threading.RLock()
        start_over_after_fork(self)
        self._open(options.language, options.create)

    @property
    def embedder(self) -> CheckedEmbedder | None:
        """The handle's, except that a file which was made without an embedder does not get the default one."""
        self._was_text_only |= self.store.settings.embedder is None
        return None if self._was_text_only and self.commons.by_default else self.commons.embedder

    def check_embedder(self) -> None:
        if embedder := self.embedder:
            embedder.check_name(self.store.settings)

    def _open(self, language: str | None, create: bool) -> None:
        store = self.store
        if not store.if_missing and store.file.is_blank():
            if not create:
                raise StorageError(
                    f"{store.file.path} does not exist, or is empty; check the path, or `add` to it first"
                )
            store.create(Head(self.commons.new_settings(), {}))
        settings = store.refresh().settings
        if not store.if_missing:  # a folder's is checked once, and its files' when they embed
            self.check_embedder()
        new_language = None if language == (settings.language or "en") else language
        if new_language and store.read_only:
            raise InputError(
                f"the file's language is {settings.language or 'en'!r}, and a read-only handle cannot change it to "
                f"{language!r}; leave the language out, or open the file for writing once"
            )
        if store.head.is_outdated and not self.commons.options.upgrade:
            raise StorageError(
                f"{store.file.path} is from another release of prismdb; run `prismdb maintain` on it to upgrade it"
            )
        if not store.read_only:
            store.file.recover()
            if new_language or (store.head.is_outdated and store.file.can_be_replaced()):
                self._upgrade(new_language)

    def _upgrade(self, language: str | None) -> None:
        """Upgrade, then save the indexes, which a program that only reads would otherwise build at every opening."""
        try:
            with timed(logging.INFO, "upgraded", file=self.store.file.path):
                self.store.upgrade(language)
        except BusyError:  # most likely another process is upgrading. Reads work, and the first write tries again.
            if language:
                raise
            return
        run = Run(progress=self.maintenance.progress, embeds=False)
        for scope, state in self.store.scopes().items() if self.maintenance.automatic else ():
            if state.backlog.snapshots:
                with suppress(StorageError):  # they stay in the backlog
                    self.maintenance.run(scope, run, time.monotonic())

    @contextmanager
    def reading(
        self, scope: str, texts: Sequence[str] = (), *, optional: bool = False
    ) -> Iterator[tuple[Indexes, Floats | None, dict[str, Any]]]:
        """A scope, with vectors for the texts and a record of their embedding, which takes place outside any lock.

        If the vectors are `optional`, a failure of the embedder is recorded as the `error`, and not raised.
        """
        embedder = self.embedder if texts else None
        vectors, record = self._embed(embedder, texts, optional)
        with self.store.reading(scope) as indexes:
            if not embedder or embedder.name == self.store.settings.embedder:
                if change := embedder and embedder.change_since(self.store.settings):
                    if not optional:
                        raise EmbedderError(change)
                    vectors, record["error"] = None, change
                yield indexes, vectors, record
                if indexes.damaged:
                    self.maintenance.request(scope)
                return
        with self.store.file.start_timeout().holding(self._switching_embedders):  # in case another thread reindexed
            if embedder is self.embedder:
                embedder.check_name(self.store.settings)
        with self.reading(scope, texts, optional=optional) as again:
            yield again

    def _embed(
        self, embedder: CheckedEmbedder | None, texts: Sequence[str], optional: bool
    ) -> tuple[Floats | None, dict[str, Any]]:
        vectors = None
        record: dict[str, Any] = {"embedded": 0, "reused": 0}
        started = time.perf_counter()
        if embedder and not self.store.closed:
            try:
                with deadline(time.monotonic() + BRIEF_SECONDS if optional else None):
                    vectors, new = embedder.queries(texts, self.store.settings)
                record = {"embedded": new, "reused": len(texts) - new}
            except EmbedderError as error:
                if not optional:
                    raise
                record["error"] = str(error)
                log_event(logging.WARNING, "searched by words alone", cause=without_quotes(str(error), texts))
        record["ms"] = round(1000 * (time.perf_counter() - started), 3)
        return vectors, record

    def unlocked(self, indexes: Indexes, function: Callable[Arguments, T]) -> Callable[Arguments, T]:
        """A caller's function, for use inside a read. No lock is held while it runs."""

        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> T:
            with self.store.unlocked(indexes):
                return function(*arguments, **keywords)

        return call

    def counter_within(self, indexes: Indexes) -> Callable[[str], int]:
        return count_tokens if self.count_tokens is count_tokens else self.unlocked(indexes, self.count_tokens)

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
        with timed(logging.INFO, "restored", file=self.store.file.path):
            transfer.restore(self.store, path, keeps_language=self.commons.options.language is not None)
        return self._catch_up()

    def _check_unbatched(self, call: str) -> None:
        self.store.check_writable()
        if self.writer.open_batch():
            raise InputError(f"`{call}` commits by itself; call it outside the batch")

    def reindex(self, choice: EmbedderChoice, resume: bool = False) -> MaintenanceReport:
        self._check_unbatched("reindex")
        checked = self.embedder
        if choice is not Default.EMBEDDER:
            embedder = embedder_for(choice)
            checked = None if embedder is None else CheckedEmbedder(embedder)
        elif checked is None and self.store.settings.embedder:
            raise InputError("name the embedder to reindex with, or pass embedder=None to drop all vectors")
        if checked:
            checked.take_probe()  # the old vectors are not given up for an embedder that does not work
        old, new = self.store.settings, settings_for(checked.embedder if checked else None)
        is_done = resume and (old.embedder, old.span_bytes) == (new.embedder, new.span_bytes)
        with self.store.file.start_timeout().holding(self._switching_embedders), self.maintenance.held(then_wait=False):
            if not is_done or (checked and checked.change_since(old)):
                with timed(logging.INFO, "cut anew", file=self.store.file.path, embedder=new.embedder):
                    transfer.recut(self.store, new)
            self.commons.embedder, self.commons.by_default = checked, False
        return self._catch_up()

    def start_over(self) -> None:
        self._switching_embedders = threading.RLock()
        for part in (self.store, self.maintenance, self.writer):
            part.start_over()
