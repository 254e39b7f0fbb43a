"""When maintenance runs: in the caller's thread, in the background, or not yet."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from prismdb.engine.embedder import CurrentEmbedder
from prismdb.engine.maintenance import jobs
from prismdb.engine.maintenance.jobs import Run
from prismdb.engine.store.store import Store
from prismdb.model.errors import PrismError
from prismdb.model.reports import Backlog, Job, Progress
from prismdb.storage.locks import LONGEST_PAUSE

Step = Callable[[str, Run, Callable[[int], None]], int]

_POLL_SECONDS = 0.05


class Maintenance:
    """Requests are coalesced by scope. The worker thread exists only while there is a request."""

    def __init__(
        self,
        store: Store,
        embedder: CurrentEmbedder,
        automatic: bool,
        progress: Progress,
        on_job: Callable[[Job], None] | None,
    ) -> None:
        self.automatic = automatic and not store.read_only
        self.progress = progress
        self._store, self._embedder, self._on_job = store, embedder, on_job
        self.start_over()

    def start_over(self) -> None:
        self._lock = threading.Lock()
        self._busy: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self._requested: dict[str, float] = {}  # since when
        self._holds = 0
        self._worker: threading.Thread | None = None
        self._closing = False
        self._background = Run()

    def left(self, scope: str) -> Backlog:
        with self._store.reading(scope) as indexes:
            return self._store.backlog(indexes)

    def run(self, scope: str, run: Run, since: float) -> None:
        """Work off a scope's backlog. Deriving comes first: it is quick, and improves packs at once."""
        self._repeat("derive", partial(jobs.derive_step, self._store), scope, run, since)
        if run.embeds and (embedder := self._embedder()):
            self._repeat("embed", partial(jobs.embed_step, self._store, embedder), scope, run, since)
        self._repeat("snapshot", partial(jobs.snapshot_step, self._store), scope, run, since)

    def _repeat(self, kind: str, step: Step, scope: str, run: Run, since: float) -> None:
        left = self.left(scope)
        total, done = {"derive": left.derived, "embed": left.vectors, "snapshot": left.snapshots}[kind], 0
        stage = {"derive": "deriving", "embed": "embedding", "snapshot": "saving indexes"}[kind]

        def advance(count: int) -> None:
            nonlocal done
            done += count
            run.progress(stage, min(done, total), total)

        run.kind = kind
        while total and run.allows(1) and not (kind == "embed" and run.outage):
            with self._lock:
                busy = self._busy[scope, kind]
            if not busy.acquire(timeout=_POLL_SECONDS):
                continue
            started = time.monotonic()
            try:
                batch = step(scope, run, advance)
            finally:
                busy.release()
            if not batch:
                return
            job = Job(kind, scope, batch, started - since, time.monotonic() - started)
            run.jobs.append(job)
            since = time.monotonic()
            if self._on_job:
                self._on_job(job)
            time.sleep(LONGEST_PAUSE)  # so that whoever is waiting for the file gets it

    def catch_up(self, scope: str, left: Backlog) -> tuple[int, str | None]:
        """After a large write, whose caller expects to wait: run now, unless held.

        Returns how many vectors are pending then, and what went wrong.
        """
        if not self.automatic:
            return left.vectors, None
        with self._lock:
            since = self._requested.setdefault(scope, time.monotonic())
            if self._holds:
                return left.vectors, None
            del self._requested[scope]
        return self._run_reporting(scope, Run(progress=self.progress), since, left)

    def _run_reporting(self, scope: str, run: Run, since: float, left: Backlog) -> tuple[int, str | None]:
        """The write before this has been committed, so a failure here is reported, not raised."""
        try:
            self.run(scope, run, since)
            left = self.left(scope)
        except PrismError as error:
            run.error = str(error)
        except BaseException as error:  # Ctrl-C, or a caller's callback
            error.add_note("prismdb has stored the messages; call `maintain` to finish, and do not add them again")
            raise
        return left.vectors, run.error

    def request(self, scope: str) -> None:
        """Have the worker see to a scope."""
        if self.automatic:
            with self._lock:
                self._requested.setdefault(scope, time.monotonic())
                self._wake()

    def _wake(self) -> None:
        if self._requested and not (self._holds or self._worker or self._closing):
            self._worker = threading.Thread(target=self._work, name="prismdb-maintenance", daemon=True)
            self._worker.start()

    def _work(self) -> None:
        def held() -> bool:
            return self._holds > 0 and not self._closing

        try:
            while True:
                with self._lock:
                    if not self._requested or held():
                        self._worker = None
                        return
                    scope = next(iter(self._requested))
                    since = self._requested.pop(scope)
                self._background = Run(cancelled=lambda: held() or (self._closing and self._background.kind == "embed"))
                self._run_reporting(scope, self._background, since, Backlog())
                if held():
                    with self._lock:
                        self._requested.setdefault(scope, since)
        except BaseException:
            self._worker = None
            raise

    @contextmanager
    def held(self, *, then_wait: bool) -> Iterator[None]:
        """Hold heavy work back. When the last hold ends, it runs: here if `then_wait`, or else in the background."""
        with self._lock:
            self._holds += 1
        try:
            yield
        except BaseException:
            then_wait = False
            raise
        finally:
            with self._lock:
                self._holds = max(self._holds - 1, 0)
                scopes = list(self._requested) if then_wait else []
                if not then_wait:
                    self._wake()
            for scope in scopes:
                self.catch_up(scope, Backlog())

    def close(self) -> None:
        """Waits for local work. An embedder's backlog has no bound, so only its call in hand is waited for, a while."""
        with self._lock:
            self._closing, worker = True, self._worker
        until = time.monotonic() + self._store.file.timeout
        while worker and worker.is_alive() and worker is not threading.current_thread():
            if self._background.kind == "embed" and time.monotonic() > until:
                return
            worker.join(_POLL_SECONDS)
