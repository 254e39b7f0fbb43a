"""The process that does a hook's job: first what the agent waits for, and then the embedding."""

import os
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import click
from filelock import FileLock, Timeout

import prismdb
from prismdb.cli.hook.handover import Job, Outcome
from prismdb.cli.target import Handle
from prismdb.integrations.citing import cited

_BRIEF_TOKENS = 800
_BRIEF_LEAD = "From prismdb, the memory of earlier sessions. Its `recall` tool finds more.\n\n"
_FLUSH_SECONDS = 1  # Claude Code may log a turn's last reply after its hook has started
_BUSY_SECONDS = 600
_LOG_ENDINGS = ".jsonl", ".json", ".txt"
_NICENESS = 10


class Worker:
    def __init__(self, job: Job, hook: Connection) -> None:
        self._job, self._hook = job, hook
        self._read: dict[str, tuple[int, int]] = {}  # each log's size and time, when it was last read

    def run(self) -> None:
        event, target = self._job.event, self._job.target
        if event.is_start and not target.path.exists():
            self.tell(Outcome())
            return
        with target.open_file(create=True, upgrade=False, maintenance="manual", timeout=_BUSY_SECONDS) as db:
            memory = target.scope_of(db)
            if event.is_start:
                here = memory.confined(Path(event.folder))
                self.tell(Outcome(cited(lambda room: here.brief(budget=room), here, _BRIEF_TOKENS, _BRIEF_LEAD).text))
            self.tell(Outcome(trouble=self._store(memory)))
            os.nice(_NICENESS)
            time.sleep(_FLUSH_SECONDS)
            self.tell(Outcome(trouble=self._store(memory)))
            self.tell(Outcome(trouble=self._catch_up(db, memory)))

    def tell(self, outcome: Outcome) -> None:
        """The hook takes one outcome, and only for a while. Trouble after that is left for the next."""
        try:
            with self._hook:
                self._hook.send(outcome)
        except OSError:
            if outcome.trouble:
                self._job.leave_trouble(outcome.trouble)

    def _store(self, memory: prismdb.Scope) -> str | None:
        """Agents name logs that they have not written yet, so a missing one is no trouble."""
        troubles = []
        for log in filter(os.path.exists, self._job.event.logs):
            status = os.stat(log)  # noqa: PTH116
            if self._read.get(log) == (state := (status.st_size, status.st_mtime_ns)):
                continue
            self._read[log] = state
            try:
                troubles += self._import(memory, Path(log))
            except prismdb.InputError as error:
                troubles.append(str(error))
        return "; ".join(troubles) or None

    def _import(self, memory: prismdb.Scope, log: Path) -> list[str]:
        if not log.is_file() or log.suffix not in _LOG_ENDINGS:
            return [f"{log} is not a coding agent's log, so it was not read"]
        report = memory.add_file(log, format="agent-log", project=self._job.event.folder, resume=True)
        advice = f"the memory holds credentials from an earlier import; run `prismdb redact {self._job.target.path}`"
        return [advice] if report.unredacted else []

    def _catch_up(self, db: Handle, memory: prismdb.Scope) -> str | None:
        """One worker at a time. It looks again after letting go, so what another stored meanwhile is not left."""
        while _is_behind(memory):
            try:
                with FileLock(self._job.lock, timeout=0):
                    report = db.maintain()
            except Timeout:
                return None
            parts = list(report.results.values()) if isinstance(report, prismdb.FolderReport) else [report]
            if error := next((each.error for each in parts if each.error), None):
                return f"new text is stored, but only its words can find it until it is embedded: {error}"
            if not any(each.jobs for each in parts):
                break
        return None


def _is_behind(memory: prismdb.Scope) -> bool:
    return bool(prismdb.Backlog(**memory.stats()["backlog"]))


def main() -> None:
    hook = Connection(int(sys.argv[1]))
    worker = Worker(hook.recv(), hook)
    with suppress(OSError):
        hook.send(Outcome())
    try:
        worker.run()
    except (prismdb.PrismError, click.ClickException, OSError) as error:
        worker.tell(Outcome(trouble=str(error)))
    except Exception as error:  # its message might quote stored text
        worker.tell(Outcome(trouble=f"the hook failed with {type(error).__name__}"))


if __name__ == "__main__":
    main()
