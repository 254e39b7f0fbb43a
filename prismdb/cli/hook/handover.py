"""Passing a hook's job to a worker, which outlives the hook if it must."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import NamedTuple

from prismdb.cli.hook.events import Event
from prismdb.cli.target import Target

# How many seconds a hook waits for the worker to load, and then for its outcome.
_AT_START = 5, 4
_AT_TURN = 5, 1.5
_AT_END = 1.5, 0.8  # Codex kills the hook after three


@dataclass(frozen=True, slots=True)
class Job:
    target: Target
    event: Event

    @property
    def lock(self) -> Path:
        return self._state_file("lock")

    @property
    def _trouble(self) -> Path:
        """For each project, since it may name a path."""
        return self._state_file("trouble", self.event.folder)

    def _state_file(self, ending: str, folder: str = "") -> Path:
        """Apart from the memory, which stays one file. None holds stored text."""
        home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        name = hashlib.sha256(ascii((os.path.realpath(self.target.path), folder)).encode()).hexdigest()[:16]
        return Path(home, "prismdb", f"{name}.{ending}")

    def leave_trouble(self, trouble: str) -> None:
        """For the next hook to report."""
        with suppress(OSError):
            (path := self._trouble).parent.mkdir(0o700, parents=True, exist_ok=True)
            path.write_text(trouble, encoding="utf-8", errors="replace")

    def take_trouble(self) -> str | None:
        with suppress(OSError):
            trouble = (path := self._trouble).read_text(encoding="utf-8")
            path.unlink()
            return trouble
        return None


class Outcome(NamedTuple):
    brief: str | None = None
    trouble: str | None = None


def hand_over(job: Job) -> Outcome:
    """What the worker has to say in time, with any trouble that an earlier one met too late."""
    event, outcome = job.event, _from_a_worker(job)
    if event.is_end or (event.is_cursors and not event.is_start):  # nobody would see it
        if outcome.trouble:
            job.leave_trouble(outcome.trouble)
        return outcome
    troubles = dict.fromkeys(filter(None, (job.take_trouble(), outcome.trouble)))
    return Outcome(outcome.brief, "; ".join(troubles) or None)


def _from_a_worker(job: Job) -> Outcome:
    """It says when it has loaded, and then sends its outcome. An agent waits for whoever holds the hook's pipes."""
    ours, theirs = Pipe()
    # With -P, no module of the project in the working folder can stand in for one of ours.
    command = [sys.executable, "-P", "-m", "prismdb.cli.hook.worker", str(theirs.fileno())]
    with theirs:
        nowhere = subprocess.DEVNULL
        subprocess.Popen(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere, pass_fds=[theirs.fileno()], start_new_session=True
        )
    waits = _AT_START if job.event.is_start else _AT_END if job.event.is_end else _AT_TURN
    with ours:
        try:
            ours.send(job)
            for seconds in waits:
                if not ours.poll(seconds):
                    return Outcome(None, "the brief was not ready in time" if job.event.is_start else None)
                outcome: Outcome = ours.recv()
        except (EOFError, OSError):
            return Outcome(None, "the hook's worker died; run `prismdb verify` on the memory to see why")
    return outcome
