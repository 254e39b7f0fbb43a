"""The path of every write: gather, embed what is small, commit once, then see to the rest."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from prismdb.engine.embedder import Embedded
from prismdb.engine.maintenance.jobs import DERIVE_STEP_SPANS, append_derived, derive_next
from prismdb.engine.maintenance.scheduler import Maintenance
from prismdb.engine.store import backlog
from prismdb.engine.store.store import Store
from prismdb.engine.store.transaction import Transaction
from prismdb.engine.write.operations import AddMessages, AddNote, Forget, Operation, Veil
from prismdb.model.capsule import text_key
from prismdb.model.reports import Backlog
from prismdb.model.times import to_micros
from prismdb.storage import scratch

# A write up to this size is embedded first and committed whole. A larger one commits its text first.
_SMALL_PASSAGES = 64


@dataclass
class _Batch:
    writer: "Writer"
    operations: list[Operation] = field(default_factory=list)
    is_open: bool = True


# By context, so that another thread's or task's writes do not fall into this one's batch.
_batches: ContextVar[tuple[_Batch, ...]] = ContextVar("batches", default=())
os.register_at_fork(after_in_child=lambda: _batches.set(()))  # a child never reaches the end of the parent's


class Writer:
    def __init__(self, store: Store, maintenance: Maintenance, clock: Callable[[], datetime]) -> None:
        self.store, self.maintenance, self._clock = store, maintenance, clock

    def open_batch(self) -> _Batch | None:
        return next((batch for batch in reversed(_batches.get()) if batch.writer is self and batch.is_open), None)

    @contextmanager
    def batch(self) -> Iterator[None]:
        self.store.check_writable()
        batch, outer = _Batch(self), _batches.get()
        _batches.set((*outer, batch))
        with self.maintenance.held(then_wait=False):
            try:
                yield
            finally:
                batch.is_open = False
                _batches.set(outer)
        if batch.operations:
            self.submit(*batch.operations)

    def submit(self, *operations: Operation) -> None:
        self.store.check_writable()
        if batch := self.open_batch():
            batch.operations += operations
            return
        texts = self.prepare(operations)
        # What a batch also hides or forgets must not reach the embedder, so there the text is committed first.
        veiled = {operation.scope for operation in operations if isinstance(operation, Veil | Forget)}
        small = {
            scope: self._embed(scope, new)
            for scope, new in texts.items()
            if len(new) <= (0 if scope in veiled else _SMALL_PASSAGES)
        }
        left = self.commit(operations, small)
        outcomes = {scope: self._follow_up(scope, small.get(scope), left[scope]) for scope in texts}
        for operation in operations:
            if isinstance(operation, AddMessages):
                operation.tally.publish(*outcomes[operation.scope])

    def prepare(self, operations: Sequence[Operation]) -> dict[str, dict[int, str]]:
        """Cut the new messages while the file is free. Returns each scope's new texts, as far as a small write goes."""
        texts: dict[str, dict[int, str]] = {}
        for operation in operations:
            new = texts.setdefault(operation.scope, {})
            if isinstance(operation, AddNote):
                new[text_key(operation.text)] = operation.text.strip()
            elif isinstance(operation, AddMessages):
                with self.store.reading(operation.scope) as indexes:
                    fresh = list(operation.fresh(indexes.catalog, self.store.forgotten))
                    span_bytes = self.store.settings.span_bytes
                for message, hidden in fresh:
                    for start, end, key in message.spans(span_bytes):
                        if len(new) <= _SMALL_PASSAGES and key != backlog.BLANK and not hidden:
                            new[key] = message.text[start:end].strip()
        return texts

    def _embed(self, scope: str, texts: dict[int, str]) -> Embedded:
        embedder = self.maintenance.embedder
        if not (texts and embedder and self.maintenance.automatic):
            return Embedded()
        with self.store.reading(scope) as indexes:
            embedded, dimension = Embedded(backlog.known_codes(indexes, texts)), indexes.catalog.dimension
        if new := {key: text for key, text in texts.items() if key not in embedded.codes}:
            embedder.passages(new, dimension, embedded, stopped=lambda: False)
        return embedded

    def commit(self, operations: Sequence[Operation], small: dict[str, Embedded]) -> dict[str, Backlog]:
        """Returns the work that is left in each scope."""
        with self.store.writing() as transaction:
            now = to_micros(self._clock())
            for operation in _coalesced(operations):
                operation.apply(transaction, now)
            if self.maintenance.automatic:
                for scope, embedded in small.items():
                    self._complete(transaction, scope, embedded)
            scopes = {operation.scope for operation in operations}
            left = {scope: backlog.backlog(transaction.scope(scope), transaction.settings) for scope in scopes}
        if transaction.rewritten:
            scratch.sweep()
        return left

    def _complete(self, transaction: Transaction, scope: str, embedded: Embedded) -> None:
        indexes, embedder = transaction.scope(scope), self.maintenance.embedder
        if embedder and (embedded.codes or embedded.failures):
            embedder.check_fits(transaction.settings)
            backlog.attach(indexes, embedded)
        catalog = indexes.catalog
        if catalog.span_count[catalog.derived :].sum() <= DERIVE_STEP_SPANS:
            append_derived(indexes, derive_next(indexes, len(catalog.messages)))

    def _follow_up(self, scope: str, embedded: Embedded | None, left: Backlog) -> tuple[int, str | None]:
        """Start the work that the commit left. Returns the pending count and the cause of any failure."""
        if embedded is None:
            return self.maintenance.catch_up(scope, left)
        if not embedded.error and (left.derived or left.snapshots or (left.vectors and self.maintenance.embedder)):
            self.maintenance.request(scope)
        return left.vectors, embedded.error


def _coalesced(operations: Sequence[Operation]) -> Iterator[Operation]:
    """Joins a run of erasures in one scope, since each copies what is left of it."""
    for scope, run in groupby(
        operations, lambda each: each.scope if isinstance(each, Forget) and each.targets else None
    ):
        if scope is None:
            yield from run
        else:
            yield Forget(scope, tuple(target for each in run if isinstance(each, Forget) for target in each.targets))
