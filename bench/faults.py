"""Four processes write one file while they are killed at random; then the file is checked against their journals."""

import json
import multiprocessing
import random
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

import prismdb
from bench import upgrade_faults

WRITERS = 4
BATCH = 3
_IMPORTER = 0
_KILL_ODDS = (1, 2, 2, 2)  # the importer must live long enough to reach its snapshots
_ERASE_EVERY = 12
_TIMEOUT = 120


class SeededVectors:
    name = "seeded"

    def embed(self, texts: list[str]) -> NDArray[np.float64]:
        seeds = np.array([zlib.crc32(text.encode()) for text in texts])
        vectors: NDArray[np.float64] = np.sin(np.outer(seeds, np.arange(1, 17)))
        return vectors


@dataclass(frozen=True)
class Journal:
    """A writer notes each call before it makes it, and again once it has returned."""

    path: Path

    def note(self, event: str, number: int) -> None:
        with self.path.open("a") as file:
            file.write(f"{event} {number}\n")

    def entries(self) -> list[tuple[str, int]]:
        self.path.touch()
        return [(line.split()[0], int(line.split()[1])) for line in self.path.read_text().splitlines()]

    def numbers(self, event: str) -> set[int]:
        return {number for each, number in self.entries() if each == event}


@dataclass(frozen=True)
class Outcome:
    kills: Counter[str]  # by what the writer was doing
    acknowledged: Counter[str]
    problems: list[str]


@dataclass(frozen=True)
class Trial:
    folder: Path
    import_size: int

    @property
    def file(self) -> Path:
        return self.folder / "memory.prism"

    @property
    def log(self) -> Path:
        return self.folder / "log.jsonl"

    def journal(self, writer: int) -> Journal:
        return Journal(self.folder / f"journal-{writer}")

    def write(self, writer: int) -> None:
        (self._import_and_erase if writer == _IMPORTER else self._add_and_erase)(writer, self.journal(writer))

    def _add_and_erase(self, writer: int, journal: Journal) -> None:
        """Each batch spans two scopes, one of which all these writers share."""
        with prismdb.open(self.file, embedder=SeededVectors(), timeout=_TIMEOUT) as db:
            own = db.scope(f"writer-{writer}")
            for number in range(max(journal.numbers("adding"), default=0) + 1, 2**62):
                journal.note("adding", number)
                with db.batch():
                    own.add(_texts(writer, number), source=str(number))
                    db.add(f"Receipt {writer}/{number}.", source="receipts")
                journal.note("added", number)
                if number % _ERASE_EVERY == 0:
                    journal.note("erasing", number)
                    own.forget_source(str(number))
                    journal.note("erased", number)
                time.sleep(0.02)

    def _import_and_erase(self, writer: int, journal: Journal) -> None:
        """After a kill, the same import is run again."""
        number = max(journal.numbers("imported"), default=0)

        def note_stage(job: prismdb.Job) -> None:
            journal.note(f"after-{job.kind}", number)

        with prismdb.open(self.file, embedder=SeededVectors(), timeout=_TIMEOUT, on_job=note_stage) as db:
            scope = db.scope("imports")
            while True:
                if number > 1:
                    journal.note("erasing", number - 1)
                    with suppress(prismdb.NotFoundError):  # it went before the last kill
                        scope.forget_source(str(number - 1))
                    journal.note("erased", number - 1)
                number += 1
                journal.note("importing", number)
                scope.add_file(self.log, source=str(number), group_messages=self.import_size // 8)
                journal.note("imported", number)

    def problems(self) -> Iterator[str]:
        content = self.file.read_bytes()
        with prismdb.open(self.file, embedder=SeededVectors()) as db:
            yield from db.verify().problems
            receipts = Counter(message.content for message in db.messages("receipts"))
            for writer in range(1, WRITERS):
                yield from self._batch_problems(db.scope(f"writer-{writer}"), writer, receipts, content)
            yield from self._import_problems(db.scope("imports"))
            if not db.maintain().done:
                yield "maintenance cannot finish"
        if extra := [path.name for path in self.folder.glob(f"{self.file.name}?*")]:
            yield f"files were left beside the database: {extra}"

    def _batch_problems(self, own: prismdb.Scope, writer: int, receipts: Counter[str], content: bytes) -> Iterator[str]:
        journal = self.journal(writer)
        added, erasing, erased = map(journal.numbers, ("added", "erasing", "erased"))
        for number in journal.numbers("adding"):
            texts, receipt = _texts(writer, number), receipts[f"Receipt {writer}/{number}."]
            state = ([message.content for message in own.messages(str(number))], receipt)
            allowed = [] if number in erased else [(texts, 1)]
            allowed += [([], 1)] * (number in erasing) + [([], 0)] * (number not in added)
            if state not in allowed:
                yield f"batch {number} of writer {writer} is lost, partial, doubled or not erased: {state}"
            if number in erased and any(text.encode() in content for text in texts):
                yield f"batch {number} of writer {writer} was erased, but is in the file's bytes"

    def _import_problems(self, scope: prismdb.Scope) -> Iterator[str]:
        journal, lines = self.journal(_IMPORTER), _lines(self.import_size)
        imported, erasing, erased = map(journal.numbers, ("imported", "erasing", "erased"))
        for number in journal.numbers("importing"):
            if number not in imported:
                scope.add_file(self.log, source=str(number))
            allowed = [lines] * (number not in erased) + [[]] * (number in erasing)
            if [message.content for message in scope.messages(str(number))] not in allowed:
                yield f"import {number} is lost, partial, doubled or not erased"


def _texts(writer: int, number: int) -> list[str]:
    return [f"Message {writer}/{number}/{part} of a batch." for part in range(BATCH)]


def _lines(size: int) -> list[str]:
    return [f"Line {number} of the log." for number in range(size)]


def run_trial(folder: Path, kills: int, import_size: int, pause: float, seed: int) -> Outcome:
    trial, rng = Trial(folder, import_size), random.Random(seed)
    trial.log.write_text("".join(json.dumps({"role": "tool", "content": line}) + "\n" for line in _lines(import_size)))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])

    def start(writer: int) -> BaseProcess:
        written = len(trial.journal(writer).entries())
        process = context.Process(target=trial.write, args=(writer,), daemon=True)
        process.start()
        started_at[writer] = written
        return process

    def kill(writer: int) -> str:
        if processes[writer].exitcode is not None:
            problems.append(f"writer {writer} failed by itself, with status {processes[writer].exitcode}")
        processes[writer].kill()
        processes[writer].join()
        entries = trial.journal(writer).entries()[started_at[writer] :]
        return entries[-1][0] if entries else "opening"

    problems: list[str] = []
    started_at: dict[int, int] = {}
    interrupted: Counter[str] = Counter()
    processes = [start(writer) for writer in range(WRITERS)]
    while not all(trial.journal(writer).numbers("added") or processes[writer].exitcode for writer in range(1, WRITERS)):
        time.sleep(0.05)
    for _ in range(kills):
        time.sleep(rng.expovariate(1 / pause))
        [writer] = rng.choices(range(WRITERS), _KILL_ODDS)
        interrupted[kill(writer)] += 1
        processes[writer] = start(writer)
    for writer in range(WRITERS):
        kill(writer)
    events = Counter(event for writer in range(WRITERS) for event, _ in set(trial.journal(writer).entries()))
    acknowledged = Counter({event: events[event] for event in ("added", "imported", "erased")})
    return Outcome(interrupted, acknowledged, [*problems, *trial.problems()])


@click.command()
@click.option("--kills", default=200, show_default=True)
@click.option("--import-size", default=21_000, show_default=True, help="Messages in each import.")
@click.option("--pause", default=0.6, show_default=True, help="Mean seconds between kills.")
@click.option("--upgrade-kills", default=40, show_default=True, help="Kills of an upgrade from format 1.")
@click.option("--seed", default=0, show_default=True)
def faults(kills: int, import_size: int, pause: float, upgrade_kills: int, seed: int) -> None:
    """Kill four concurrent writers at random, and then upgrades, and check that nothing acknowledged was lost."""
    with tempfile.TemporaryDirectory() as folder:
        outcome = run_trial(Path(folder), kills, import_size, pause, seed)
        left, problems = upgrade_faults.run_upgrades(Path(folder), upgrade_faults.sample(), upgrade_kills, seed)
    click.echo(f"Kills, by the writer's last note: {dict(outcome.kills.most_common())}")
    click.echo(f"Acknowledged: {dict(outcome.acknowledged)}")
    click.echo(f"Killed upgrades, by what they left: {dict(left)}")
    if problems := outcome.problems + problems:
        raise click.ClickException("\n".join(problems))
    click.echo("Nothing was lost, doubled, left half-written or left unerased.")
