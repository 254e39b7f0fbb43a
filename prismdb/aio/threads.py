"""The threads on which a handle's calls run, and what cancelling one means."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, nullcontext
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from prismdb.engine.commons import start_over_after_fork
from prismdb.model.errors import StorageError

T = TypeVar("T")

_MOST_THREADS, _MOST_FOR_A_SCOPE = 128, 16  # so that one busy tenant leaves threads for the rest

# A batch belongs to a context. A task that has one open makes all its calls in that context, on whichever thread.
_block: ContextVar[tuple["asyncio.Task[Any] | None", Context] | None] = ContextVar("block", default=None)


class Threads:
    """A handle's own pool. Calls that wait for a busy file must not use up the loop's, which DNS needs."""

    def __init__(self) -> None:
        self.start_over()
        start_over_after_fork(self)

    def start_over(self) -> None:
        self._pool = ThreadPoolExecutor(_MOST_THREADS, "prismdb-aio")
        self._calls: set[Future[None]] = set()  # each is done when its call has returned
        self._shares: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def run(
        self, scope: str | None, work: Callable[[], T], *, settles: bool, stop: Callable[[], None] | None = None
    ) -> T:
        """Cancelled work that has not begun never does. If it has and it `settles`, its end is waited for."""
        context, is_in_block = _own_context()
        async with self._turn(scope):
            future = self._submit(context, work)
            try:
                return await asyncio.wrap_future(future)
            except asyncio.CancelledError:
                if not future.cancel() and (settles or is_in_block):  # a context takes one thread at a time
                    if stop:
                        stop()
                    await settled(future)
                raise

    @asynccontextmanager
    async def _turn(self, scope: str | None) -> AsyncIterator[None]:
        share = self._shares.setdefault((asyncio.get_running_loop(), scope), asyncio.Semaphore(_MOST_FOR_A_SCOPE))
        self._calls.add(call := Future[None]())
        try:
            async with share:
                yield
        finally:
            self._calls.discard(call)
            call.set_result(None)

    @asynccontextmanager
    async def within(self, scope: str, block: Callable[[], AbstractContextManager[None]]) -> AsyncIterator[None]:
        """A block of the ordinary handle. Once entered, it is left, however often the task is cancelled."""
        (context, _), stack, outer = _own_context(), ExitStack(), _block.get()
        _block.set((asyncio.current_task(), context))
        try:
            await self.run(scope, lambda: stack.enter_context(block()), settles=True)
            yield
        except BaseException as failure:
            await settled(self._submit(context, partial(stack.__exit__, type(failure), failure, failure.__traceback__)))
            raise
        else:
            await finished(self._submit(context, stack.close))
        finally:
            _block.set(outer)

    async def close(self, last: Callable[[], None]) -> None:
        """Do the `last` work once the calls that are under way have ended."""

        def drain() -> None:
            wait(self._calls.copy())
            self._pool.shutdown()
            last()

        await finished(apart(drain))

    def _submit(self, context: Context, work: Callable[[], T]) -> Future[T]:
        try:
            return self._pool.submit(context.run, work)
        except RuntimeError:
            raise StorageError("the handle is closed; open it again") from None


def apart(work: Callable[[], T]) -> Future[T]:
    """Start some work on a thread of its own, outside any handle's pool."""
    pool = ThreadPoolExecutor(1, "prismdb-aio")
    try:
        return pool.submit(work)
    finally:
        pool.shutdown(wait=False)


async def settled(future: Future[Any]) -> asyncio.CancelledError | None:
    """Wait for the end of some work, whatever its outcome. Returns the cancellation that came meanwhile, if any."""
    cancellation, waiting = None, asyncio.wrap_future(future)
    anyio = sys.modules.get("anyio")  # which would cancel again at each pass of the loop, and keep it spinning
    with anyio.CancelScope(shield=True) if anyio else nullcontext():
        while not waiting.done():
            try:
                await asyncio.wait([waiting])
            except asyncio.CancelledError as error:
                cancellation = error
    waiting.exception()  # or asyncio would log it as never retrieved
    return cancellation


async def finished(future: Future[T]) -> T:
    if cancellation := await settled(future):
        raise cancellation
    return future.result()


def _own_context() -> tuple[Context, bool]:
    """The context for this task's next call, and whether it is that of an open block."""
    block = _block.get()
    return (block[1], True) if block and block[0] is asyncio.current_task() else (copy_context(), False)
