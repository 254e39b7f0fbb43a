"""A caller's deadline, carried to embedders that wait on a network."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
