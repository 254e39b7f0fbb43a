"""The path of every write: gather, embed what is small, commit once, then see to the rest."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from prismdb.engine.embedder import CurrentEmbedder, Embedded
from prismdb.engine.maintenance.scheduler import Maintenance
from prismdb.engine.store import backlog
from prismdb.engine.store.deriving import STEP_SPANS, append_derived, derive_next
from prismdb.engine.store.store import Store
from prismdb.engine.store.transaction import Transaction
from prismdb.engine.store.vectors import store_vectors
from prismdb.engine.write.adding import AddMessages
from prismdb.engine.write.batches import Batch, Submission, gathering, own_batches
from prismdb.engine.write.operations import Operation, Written
from prismdb.engine.write.sharing import SharedCommits
from prismdb.model.errors import InputError, no_such_scope
from prismdb.model.logs import log_event, milliseconds_since
from prismdb.model.reports import Backlog
from prismdb.model.times import to_micros
from prismdb.storage import scratch

T = TypeVar("T")

# A write up to this size is embedded first and committed whole. A larger one commits its text first.
_SMALL_PASSAGES = 64


class _Committed(NamedTuple):
    """`embedded` has an entry for each scope whose write was small."""

    results: list[Any]
    left: dict[str, Backlog]
    embedded: dict[str, Embedded]


class Writer:
    def __init__(self, store: Store, maintenance: Maintenance, embedder: CurrentEmbedder) -> None:
        self._store, self._maintenance, self._embedder = store, maintenance, embedder
        self.start_over()

    def start_over(self) -> None:
        self._shared_commits = SharedCommits(self._store)

    def open_batch(self) -> Batch | None:
        batches = own_batches()
        batch = next((batch for batch in batches if batch.file is self._store.file), None)
        if batch is None and any(each.file.connections is self._store.file.connections for each in batches):
            raise InputError(
                "in a folder, a batch covers its own scope alone, since each has its own file; "
                "write to this scope outside the batch, or in a batch of its own"
            )
        return batch

    @contextmanager
    def batch(self) -> Iterator[None]:
        self._store.check_writable()
        with self._maintenance.held(then_wait=False), gathering(self._store.file) as batch:
            yield
        if enclosing := next((each for each in own_batches() if each.file is batch.file), None):
            enclosing.submissions += batch.submissions
        elif batch.submissions:
            self._commit_together(batch.submissions)

    def submit(self, operations: Iterable[Operation[T]], *, bulk: bool = False) -> Future[Written[T]]:
        """Commit one or more operations on a scope, each by itself. Inside a batch, they wait for its one commit.

        In `bulk`, all the text is committed before any of it is embedded.
        """
        self._store.check_writable()
        written: Future[Written[T]] = Future()
        if batch := self.open_batch():
            operations = list(operations)
            batch.submissions.append(Submission(operations[0].scope, operations, written))
            return written
        results: list[T] = []
        with self._maintenance.held(then_wait=False) if bulk else nullcontext():
            for operation in operations:
                committed = self._commit([operation], bulk)
                results += committed.results
        written.set_result(Written(results, *self._follow_up(operation.scope, committed)))
        return written

    def _commit_together(self, submissions: Sequence[Submission]) -> None:
        committed = self._commit([operation for each in submissions for operation in each.operations], bulk=False)
        outcomes = {scope: self._follow_up(scope, committed) for scope in committed.left}
        results = iter(committed.results)
        for scope, operations, written in submissions:
            written.set_result(Written(list(islice(results, len(operations))), *outcomes[scope]))

    def _commit(self, operations: Sequence[Operation[Any]], bulk: bool) -> _Committed:
        started = time.perf_counter()
        self._create_if_missing(operations)
        texts = self._new_texts(operations)
        withdrawing = {operation.scope for operation in operations if operation.withdraws_text}
        embedded = {
            scope: self._embed(scope, new)
            for scope, new in texts.items()
            if not bulk and len(new) <= (0 if scope in withdrawing else _SMALL_PASSAGES)
        }
        joined = _joined(operations)
        apply = partial(self._apply, [operation for operation, _ in joined], embedded)
        if len(embedded) == len(texts) and not any(operation.rewrites for operation in operations):
            (results, embedded), transaction = self._shared_commits.commit(texts.keys(), apply)
        else:
            with self._store.writing() as transaction:
                results, embedded = apply(transaction)
        ms, for_each_given = milliseconds_since(started), []
        for (operation, count), result in zip(joined, results, strict=True):
            level = logging.INFO if operation.withdraws_text else logging.DEBUG
            log_event(level, operation.event, operation.scope, **operation.facts(result), ms=ms)
            for_each_given += [result] * count
        if transaction.rewritten:
            scratch.sweep()
            for scope in texts:
                self._maintenance.errors.pop(scope, None)
        return _Committed(for_each_given, {scope: transaction.states[scope].backlog for scope in texts}, embedded)

    def _create_if_missing(self, operations: Sequence[Operation[Any]]) -> None:
        store = self._store
        if store.if_missing and store.file.is_blank():
            if not any(isinstance(operation, AddMessages) for operation in operations):
                raise no_such_scope(operations[0].scope)
            store.create(store.if_missing(True))

    def _apply(
        self, operations: Sequence[Operation[Any]], embedded: dict[str, Embedded], transaction: Transaction
    ) -> tuple[list[Any], dict[str, Embedded]]:
        now = to_micros(datetime.now(UTC))
        results = [operation.apply(transaction, now) for operation in operations]
        if self._maintenance.automatic:
            embedded = {scope: self._complete(transaction, scope, each) for scope, each in embedded.items()}
        return results, embedded

    def _new_texts(self, operations: Sequence[Operation[Any]]) -> dict[str, dict[int, str]]:
        """By scope and key. Past the size of a small write, only their being too many matters."""
        texts: dict[str, dict[int, str]] = {}
        for operation in operations:
            new = texts.setdefault(operation.scope, {})
            for key, text in operation.texts(self._store):
                if len(new) <= _SMALL_PASSAGES and key != backlog.BLANK:
                    new[key] = text.strip()
        return texts

    def _embed(self, scope: str, texts: dict[int, str]) -> Embedded:
        embedder = self._embedder()
        if not (texts and embedder and self._maintenance.automatic):
            return Embedded()
        with self._store.reading(scope, lately=True) as indexes:
            catalog, settings = indexes.catalog, self._store.settings
            new = {key: texts[key] for key in backlog.without_vectors(catalog, list(texts))}
            dimension = catalog.dimension
        return embedder.passages(new, settings, dimension, stopped=lambda: False) if new else Embedded()

    def _complete(self, transaction: Transaction, scope: str, embedded: Embedded) -> Embedded:
        if embedder := self._embedder():
            embedded |= Embedded(outage=store_vectors(transaction, scope, embedder, embedded))
        indexes = transaction.scope(scope)
        if indexes.catalog.span_count[indexes.catalog.derived :].sum() <= STEP_SPANS:
            append_derived(indexes, derive_next(indexes, len(indexes.catalog.messages)))
        return embedded

    def _follow_up(self, scope: str, committed: _Committed) -> tuple[int, str | None]:
        """Start the work that the commit left. Returns the pending count and the cause of any failure."""
        left, embedded = committed.left[scope], committed.embedded.get(scope)
        if embedded is None:
            return self._maintenance.catch_up(scope, left)
        if embedded.error:
            log_event(logging.WARNING, "embedding failed", scope, pending=left.vectors, cause=embedded.error)
        elif left.derived or left.snapshots or (left.vectors and self._embedder()):
            self._maintenance.request(scope)
        return left.vectors, embedded.error


def _joined(operations: Sequence[Operation[Any]]) -> list[tuple[Operation[Any], int]]:
    """Each operation, with how many of the given ones it stands for."""
    joined: list[tuple[Operation[Any], int]] = []
    for operation in operations:
        if joined and (both := joined[-1][0].joined(operation)):
            joined[-1] = both, joined[-1][1] + 1
        else:
            joined.append((operation, 1))
    return joined
