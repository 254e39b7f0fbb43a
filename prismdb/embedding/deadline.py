"""A caller's deadline, carried to embedders that wait on a network."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from prismdb.model.errors import EmbedderUnavailableError

T = TypeVar("T")

BRIEF_SECONDS = 5  # what a reader waits for a question's vector: time for one request, and none for a retry

_end: ContextVar[float] = ContextVar("embedding_deadline", default=math.inf)


@contextmanager
def deadline(monotonic_time: float | None) -> Iterator[None]:
    """Within the block, a hosted embedder gives up at this `time.monotonic()`. An earlier outer deadline stands."""
    token = _end.set(min(_end.get(), math.inf if monotonic_time is None else monotonic_time))
    try:
        yield
    finally:
        _end.reset(token)


def seconds_left() -> float:
    """Infinite when there is no deadline; zero once it has passed."""
    return max(0.0, _end.get() - time.monotonic())


def in_time(work: Callable[[], T]) -> T:
    """The work cannot be interrupted, so it runs in a thread that is left behind when the deadline passes."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as failure:  # raised again in the caller's thread
            result.set_exception(failure)

    if seconds_left() > 0:
        threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    if not wait([result], seconds_left()).done:
        raise EmbedderUnavailableError("the deadline passed before the embedder answered; try again with more time")
    return result.result()
