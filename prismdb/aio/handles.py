"""`Scope`, `Database` and `Folder` with calls to await. Their signatures and their logic are the ordinary handles'."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import AbstractAsyncContextManager
from datetime import tzinfo
from functools import partial, wraps
from inspect import isawaitable, iscoroutinefunction
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from prismdb import database, folder, scope
from prismdb.aio.threads import Threads, apart, settled
from prismdb.answering.answer import Answer, Prompt, blaming_the_reader, opening, replied
from prismdb.model.caching import cached_property
from prismdb.model.projects import checked_project
from prismdb.model.reports import MaintenanceReport
from prismdb.model.times import Instant
from prismdb.model.zones import checked_zone
from prismdb.recall.ranker import Ranker

T = TypeVar("T")
Opened = TypeVar("Opened", bound="_Closing")
Arguments = ParamSpec("Arguments")


def _awaited(
    method: Callable[Concatenate[Any, Arguments], T], settles: bool = False
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, T]]:
    """The method, run on a thread. One that writes `settles`: if it is cancelled, it ends before it raises."""

    @wraps(method)
    async def call(self: Any, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> T:
        threads: Threads = self._threads
        return await threads.run(
            getattr(self, "name", None), lambda: method(self.sync, *arguments, **keywords), settles=settles
        )

    return call


class Scope:
    """One user's or tenant's memory. A write that is cancelled is whole or absent by the time that it raises."""

    def __init__(self, name: str, make: Callable[[], scope.Scope], threads: Threads) -> None:
        self.name, self._make, self._threads = name, make, threads

    def __repr__(self) -> str:
        return f"<prismdb.aio scope {self.name!r}>"

    @cached_property
    def sync(self) -> scope.Scope:
        """The ordinary handle, for use on a thread. In a folder, its first use looks into the scope's file."""
        return self._make()

    add = _awaited(scope.Scope.add, settles=True)
    add_file = _awaited(scope.Scope.add_file, settles=True)
    add_capsule = _awaited(scope.Scope.add_capsule, settles=True)
    describe = _awaited(scope.Scope.describe, settles=True)
    link = _awaited(scope.Scope.link, settles=True)
    hide = _awaited(scope.Scope.hide, settles=True)
    unhide = _awaited(scope.Scope.unhide, settles=True)
    forget = _awaited(scope.Scope.forget, settles=True)
    forget_source = _awaited(scope.Scope.forget_source, settles=True)
    forget_note = _awaited(scope.Scope.forget_note, settles=True)
    forget_where = _awaited(scope.Scope.forget_where, settles=True)
    forget_before = _awaited(scope.Scope.forget_before, settles=True)
    redact = _awaited(scope.Scope.redact, settles=True)

    recall = _awaited(scope.Scope.recall)
    profile = _awaited(scope.Scope.profile)
    brief = _awaited(scope.Scope.brief)
    search = _awaited(scope.Scope.search)
    query = _awaited(scope.Scope.query)
    context = _awaited(scope.Scope.context)
    resolve = _awaited(scope.Scope.resolve)
    shorten = _awaited(scope.Scope.shorten)
    expand = _awaited(scope.Scope.expand)
    message = _awaited(scope.Scope.message)
    revisions = _awaited(scope.Scope.revisions)
    preview_forget = _awaited(scope.Scope.preview_forget)
    messages = _awaited(scope.Scope.messages)
    sources = _awaited(scope.Scope.sources)
    stats = _awaited(scope.Scope.stats)

    def confined(self, project: str | os.PathLike[str] | None = None, *, mask: bool = False) -> "Scope":
        """A handle whose reads keep to a project, or mask credentials. This touches no file, and so is not awaited."""
        checked = None if project is None else checked_project(project)
        return Scope(self.name, lambda: self.sync.confined(checked, mask=mask), self._threads)

    def with_hidden(self) -> "Scope":
        """A handle whose reads also see what is hidden. This touches no file, and so is not awaited."""
        return Scope(self.name, lambda: self.sync.with_hidden(), self._threads)

    def batch(self) -> AbstractAsyncContextManager[None]:
        """Gather this task's writes to the file, and commit them once on exit; nothing if it raises."""
        return self._threads.within(self.name, lambda: self.sync.batch())

    async def answer(
        self,
        question: str,
        *,
        reader: Callable[[Prompt], Awaitable[str] | str],
        budget: int = 4000,
        intent: str | None = None,
        now: Instant | None = None,
        ranker: Ranker | None = None,
        **filters: Any,
    ) -> Answer:
        """Have a language model answer from a pack. An async reader holds no thread while it waits."""
        run = partial(self._threads.run, self.name, settles=False)
        talk = await run(lambda: self.sync._dialogue(question, budget, intent, now, ranker, filters))
        step = await run(partial(opening, talk, reader))
        while not isinstance(step, Answer):
            with blaming_the_reader():
                reply = reader(step) if iscoroutinefunction(reader) else await asyncio.to_thread(reader, step)
                reply = await reply if isawaitable(reply) else reply
            step = await run(partial(replied, talk, reply))
        return step


class _Closing:
    """What a file and a folder have in common."""

    def __init__(self, handle: database.Database | folder.Folder) -> None:
        self._handle, self._threads = handle, Threads()

    def __repr__(self) -> str:
        return f"<prismdb.aio handle of {self.path}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Wait for the calls that are under way, and then close."""
        await self._threads.close(self._handle.close)

    @property
    def path(self) -> Path:
        return self._handle.path

    def scope(self, name: str, timezone: str | tzinfo | None = None) -> Scope:
        """The memory of one user or tenant. This touches no file, and so is not awaited."""
        zone = None if timezone is None else checked_zone(timezone)
        return Scope(scope.checked_scope_name(name), partial(self._handle.scope, name, zone), self._threads)


class Database(_Closing, Scope):
    """An open `.prism` file, which is also the handle of its scope "default"."""

    sync: database.Database

    def __init__(self, handle: database.Database) -> None:
        super().__init__(handle)
        self.name, self.sync = handle.name, handle

    scopes = _awaited(database.Database.scopes)
    stats = _awaited(database.Database.stats)
    verify = _awaited(database.Database.verify)
    forget_scope = _awaited(database.Database.forget_scope, settles=True)
    delete_if_empty = _awaited(database.Database.delete_if_empty, settles=True)
    reindex = _awaited(database.Database.reindex, settles=True)
    backup = _awaited(database.Database.backup, settles=True)
    split = _awaited(database.Database.split, settles=True)
    export = _awaited(database.Database.export, settles=True)
    restore = _awaited(database.Database.restore, settles=True)

    async def maintain(
        self,
        deadline: float | None = None,
        *,
        budget: int | None = None,
        cancel: threading.Event | None = None,
        retry: bool = False,
    ) -> MaintenanceReport:
        """Do all scopes' pending work. Cancelling it sets `cancel`, so it stops after the step in hand."""
        cancel = cancel or threading.Event()
        work = partial(self.sync.maintain, deadline, budget=budget, cancel=cancel, retry=retry)
        return await self._threads.run(None, work, settles=True, stop=lambda: cancel.set())

    def hold(self) -> AbstractAsyncContextManager[None]:
        """Hold back heavy maintenance over several large writes, and do it once at the end."""
        return self._threads.within(self.name, self.sync.hold)


class Folder(_Closing):
    """A folder that has a file for each scope."""

    def __init__(self, handle: folder.Folder) -> None:
        super().__init__(handle)
        self.sync = handle

    def path_of(self, name: str) -> Path:
        return self.sync.path_of(name)

    scopes = _awaited(folder.Folder.scopes)
    stats = _awaited(folder.Folder.stats)
    verify = _awaited(folder.Folder.verify)
    forget_scope = _awaited(folder.Folder.forget_scope, settles=True)
    add_files = _awaited(folder.Folder.add_files, settles=True)
    maintain = _awaited(folder.Folder.maintain, settles=True)
    reindex = _awaited(folder.Folder.reindex, settles=True)
    backup = _awaited(folder.Folder.backup, settles=True)
    export = _awaited(folder.Folder.export, settles=True)
    restore = _awaited(folder.Folder.restore, settles=True)


class Opening(Generic[Opened]):
    """Await it for the handle, or enter it with `async with` to have the handle closed too."""

    def __init__(self, make: Callable[[], Opened]) -> None:
        self._make = make

    def __await__(self) -> Generator[Any, None, Opened]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Opened:
        future = apart(self._make)
        if (cancellation := await settled(future)) is None:
            self._opened = future.result()
            return self._opened
        if not future.exception():
            await future.result().close()
        raise cancellation

    async def __aexit__(self, *_: object) -> None:
        await self._opened.close()


def _opening(make: Callable[Arguments, T], wrap: Callable[[T], Opened]) -> Callable[Arguments, Opening[Opened]]:
    @wraps(make)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Opening[Opened]:
        return Opening(lambda: wrap(make(*arguments, **keywords)))

    return call


open = _opening(database.open, Database)
open_folder = _opening(folder.open_folder, Folder)
