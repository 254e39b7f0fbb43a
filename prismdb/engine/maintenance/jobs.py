"""The kinds of maintenance. Each call does one bounded step, and returns how many items it took."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgpack
import numpy as np

from prismdb.embedding.deadline import deadline
from prismdb.engine.embedder import CheckedEmbedder, Embedded
from prismdb.engine.store import backlog
from prismdb.engine.store.deriving import STEP_SPANS, append_derived, derive_next
from prismdb.engine.store.store import Store
from prismdb.engine.store.vectors import store_vectors
from prismdb.indexes import Indexes
from prismdb.indexes.hnsw import Hnsw
from prismdb.model.reports import Job, Progress

_EMBED_CALL = 64
_EMBED_STEP = 16_384
_EMBED_STEP_SECONDS = 2.0  # the most work that a crash can cost
_QUICK_STEP = 4_096  # vectors
_LINK_CALL = 4_096


@dataclass
class Run:
    """The bounds of one run of maintenance, and what it has done."""

    deadline: float | None = None  # on the monotonic clock
    budget: float = math.inf
    cancelled: Callable[[], bool] = lambda: False
    progress: Progress = lambda stage, done, total: None
    jobs: list[Job] = field(default_factory=list)
    embeds: bool = True
    kind: str | None = None  # of the job in hand
    error: str | None = None
    outage: bool = False
    failed: set[int] = field(default_factory=set)  # texts that are not tried again in this run

    def allows(self, most: int) -> int:
        """How many items the next piece of work may take; 0 if the run is over."""
        late = self.deadline is not None and time.monotonic() >= self.deadline
        return 0 if late or self.cancelled() else int(max(0, min(most, self.budget)))


def embed_step(store: Store, embedder: CheckedEmbedder, scope: str, run: Run, advance: Callable[[int], None]) -> int:
    with store.reading(scope) as indexes:
        embedder.check_name(store.settings)
        catalog, rows = indexes.catalog, backlog.unembedded(indexes)
        rows = backlog.most_wanted(
            catalog, rows[~np.isin(catalog.passages.text_key[rows], list(run.failed))], _EMBED_STEP
        )
        passages = dict(zip(catalog.passages.text_key[rows].tolist(), rows.tolist(), strict=True))
        embedded, settings, dimension = Embedded(), store.settings, catalog.dimension
        hidings = len(catalog.visibility)
    texts = list(passages.items())
    taken, until = 0, time.monotonic() + _EMBED_STEP_SECONDS
    try:
        while (
            taken < len(texts)
            and not embedded.outage
            and time.monotonic() < until
            and (size := run.allows(_EMBED_CALL))
        ):
            with store.reading(scope) as current:
                if current.lineage is not indexes.lineage or len(current.catalog.visibility) != hidings:
                    break  # text may have been forgotten or hidden since, and must not be sent
                call = {key: catalog.text(row).strip() for key, row in texts[taken : taken + size]}
            with deadline(run.deadline):
                new = embedder.passages(call, settings, dimension, stopped=lambda: not run.allows(1))
            embedded.codes |= new.codes  # in place: `|` would copy all the step's codes at each call
            embedded.failures |= new.failures
            embedded.outage = new.outage
            dimension = dimension or len(next(iter(embedded.codes.values()), ()))
            taken, run.budget = taken + len(call), run.budget - len(call)
            advance(len(call))
    finally:  # an interrupted run keeps what it has paid for
        if embedded.codes or embedded.failures:
            with store.writing() as transaction:
                embedded |= Embedded(outage=store_vectors(transaction, scope, embedder, embedded))
    run.error, run.outage = embedded.error or run.error, embedded.outage is not None
    run.failed |= embedded.failures.keys()
    return len(embedded.codes) + len(embedded.failures)


def embed_while_quick(
    store: Store, embedder: CheckedEmbedder, scope: str, run: Run, advance: Callable[[int], None]
) -> int:
    """As `embed_step`, until one runs out of time: a slow embedder must not hold up the deriving."""
    is_slow = any((job.kind, job.scope) == ("embed", scope) and job.batch < _QUICK_STEP for job in run.jobs[-1:])
    return 0 if is_slow else embed_step(store, embedder, scope, run, advance)


def link(store: Store, scope: str, run: Run) -> None:
    """Extend the graph in memory, if its snapshot is due."""
    with store.reading(scope) as indexes:
        is_due = "vector" in backlog.snapshots_due(indexes)
    if is_due:
        _extended_graph(store, indexes, run)


def unpark(store: Store, scope: str) -> None:
    with store.writing() as transaction:
        indexes = transaction.scope(scope)
        indexes.catalog.failures.append((row, None) for row in backlog.parked(indexes.catalog))
        indexes.refresh()


def derive_step(store: Store, scope: str, run: Run, advance: Callable[[int], None]) -> int:
    with store.reading(scope) as indexes:
        if indexes.catalog.derived == len(indexes.catalog.messages):
            return 0
        derived = derive_next(indexes, run.allows(STEP_SPANS))
    with store.writing() as transaction:
        current = transaction.scope(scope)
        if current.lineage is indexes.lineage:  # or the file was rewritten, and its rows with it
            append_derived(current, derived)
    run.budget -= len(derived.messages)
    advance(len(derived.messages))
    return len(derived.messages)


def snapshot_step(store: Store, scope: str, run: Run, advance: Callable[[int], None]) -> int:
    with store.reading(scope) as indexes:
        due = backlog.snapshots_due(indexes)
        if not due and not store.backlog(indexes).snapshots:
            return 0
        name = due[0] if due else None
        covered, snapshot = len(indexes.catalog.passages), indexes.text.snapshot() if name == "text" else None
        vectors = indexes.vectors if name == "vector" else None
    if name is None:
        _give_up_graph(store, indexes)
        return 0
    if vectors is not None:
        graph = _extended_graph(store, indexes, run)
        if graph is None:
            return 0
        vectors.links = graph.links()
        covered, snapshot = len(graph), vectors.snapshot()
    data = msgpack.packb(snapshot)
    with store.writing() as transaction:
        current = transaction.scope(scope)
        if current.lineage is indexes.lineage:  # or the file was rewritten, and the snapshot may hold erased text
            transaction.snapshots[scope] = {name: (covered, data)}
            current.damaged.discard(name)
            if current is not indexes:
                current.offer(name, data)
    run.budget -= 1
    advance(1)
    return 1


def _give_up_graph(store: Store, indexes: Indexes) -> None:
    """hnswlib does not work here, but the backlog counts a graph. An empty commit has it worked out again."""
    with store.writing() as transaction:
        if transaction.scope(scope := indexes.catalog.scope) is indexes:  # or it may have been forgotten
            transaction.snapshots[scope] = {}
            indexes.damaged.discard("vector")


def _extended_graph(store: Store, indexes: Indexes, run: Run) -> Hnsw | None:
    """hnswlib cannot grow during a search, so the graph is taken out of the index meanwhile, and searches scan."""
    with store.locked(indexes.catalog.scope):
        index = indexes.vectors
        codes, graph, index.hnsw = index.codes, index.hnsw or Hnsw(index.dimension), None
    try:
        while len(graph) < len(codes) and (size := run.allows(_LINK_CALL)):
            graph.extend(codes, min(len(graph) + size, len(codes)))
            run.budget -= size
            run.progress("linking vectors", len(graph), len(codes))
    finally:
        with store.locked(indexes.catalog.scope):
            index.hnsw = graph or None
    return index.hnsw
