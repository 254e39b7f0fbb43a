"""Opening a folder that has a file for each scope, and the calls that concern all of it."""

import math
import os
import random
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, Self, TypeVar

from prismdb import bulk
from prismdb.database import Database, open
from prismdb.engine.admin import copying, transfer
from prismdb.engine.embedder import CheckedEmbedder, Default, EmbedderChoice, embedder_for, settings_for
from prismdb.engine.folder import Engines
from prismdb.engine.options import Options, checked_seconds
from prismdb.engine.write.batches import own_batches
from prismdb.model.capsule import scope_hash
from prismdb.model.errors import InputError, StorageError, no_such_scope
from prismdb.model.limits import checked_count
from prismdb.model.reports import AddReport, FolderReport, MaintenanceReport, Verification
from prismdb.model.zones import Zone, checked_zone
from prismdb.scope import Scope, checked_scope_name
from prismdb.storage.failures import explained
from prismdb.storage.folder import check_has_parts, opened_folder, part_name, part_path
from prismdb.storage.schema import UNKNOWN_SCOPE
from prismdb.storage.scratch import private_folder

T = TypeVar("T")
AnyPath = str | os.PathLike[str]


class Folder:
    """Scopes that share no lock and no file. A handle is safe to share between threads.

    The calls that take an `executor` give it a task for each scope, or without one do the tasks in turn. With
    `send_files`, each file travels with its task, so the workers may be on other machines.
    """

    def __init__(self, engines: Engines, timezone: Zone) -> None:
        self._engines, self._timezone = engines, timezone

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<prismdb folder {self.path}>"

    def close(self) -> None:
        """Finish what the background is deriving or saving, and free the memory."""
        self._engines.close()

    @property
    def path(self) -> Path:
        return self._engines.folder

    def path_of(self, name: str) -> Path:
        """The scope's own file, which exists from its first message on."""
        return part_path(self.path, scope_hash(checked_scope_name(name)))

    def scope(self, name: str, timezone: str | tzinfo | None = None) -> Scope:
        """The memory of one user or tenant, with their zone if it is not the folder's. It exists once written to."""
        zone = self._timezone if timezone is None else checked_zone(timezone)
        return Scope(self._engines.at(self.path_of(name)), name, zone)

    def scopes(self) -> list[str]:
        """This looks into each file that has changed since the last call."""
        return sorted(name for part in self._engines.parts() for name in self._engines.scopes_in(part))

    def forget_scope(self, name: str) -> None:
        """Erase a scope, its name included. Its file stays, with the hashes that keep an import from restoring it."""
        Database(self._engines.at(path := self.path_of(name)), name, None).forget_scope(name)
        self._engines.scopes_in(path)  # or the name would stay in memory

    def stats(self) -> dict[str, Any]:
        """Facts about the folder. Each scope's counts are in its own `stats`."""
        with explained(self.path):
            sizes = [part.stat().st_size for part in self._engines.parts()]
        return {"path": str(self.path), "scopes": len(self.scopes()), "files": len(sizes), "bytes": sum(sizes)}

    def add_files(
        self,
        /,
        paths: Mapping[str, AnyPath],
        *,
        executor: Executor | None = None,
        send_files: bool = False,
        **options: Any,
    ) -> FolderReport[AddReport]:
        """Import a file or folder into each of some scopes, with the options of `add_file`."""
        if not isinstance(paths, Mapping) or not all(isinstance(path, str | os.PathLike) for path in paths.values()):
            raise InputError("give a mapping from each scope's name to the path of a file or folder to import")
        signature(Scope.add_file).bind(None, None, **options)
        opening = self._options_to_write()
        works = [  # a worker has its own working folder
            (self.path_of(name), partial(_add_file, name, Path(os.path.expanduser(path)).absolute(), options))  # noqa: PTH111
            for name, path in paths.items()
        ]
        self._engines.new_head(to_write=True)  # writes the folder's settings, which the tasks' new files start from
        return self._run(works, opening, executor, send_files, names=paths)

    def maintain(
        self,
        deadline: float | None = None,
        *,
        budget: int | None = None,
        retry: bool = False,
        executor: Executor | None = None,
        send_files: bool = False,
    ) -> FolderReport[MaintenanceReport]:
        """Do all scopes' pending work, for at most `deadline` seconds in all, or `budget` items in each."""
        until = math.inf if deadline is None else time.time() + checked_seconds("deadline", deadline)
        work = partial(_maintain, until, None if budget is None else checked_count("budget", budget, 2**62), retry)
        options, works = replace(self._options_to_write(), maintenance="manual"), self._for_each_file(work)
        random.SystemRandom().shuffle(works)  # or runs that are short of time would never reach the last files
        return self._run(works, options, executor, send_files, until=until)

    def reindex(
        self,
        embedder: EmbedderChoice = Default.EMBEDDER,
        *,
        resume: bool = False,
        executor: Executor | None = None,
        send_files: bool = False,
    ) -> FolderReport[MaintenanceReport]:
        """Cut, derive and embed everything anew, with this handle's embedder or another.

        With `resume`, a file that already has that embedder only gets its pending work done.
        """
        options = self._options_to_write()
        work = partial(_reindex, embedder, resume)
        if embedder is Default.EMBEDDER:
            return self._run(self._for_each_file(work), options, executor, send_files)
        if model := embedder_for(embedder):
            CheckedEmbedder(model).take_probe()  # or each task would find out for itself that it does not work
        report = self._run(self._for_each_file(work), replace(options, embedder=None), executor, send_files)
        if report.results or not report.failures:
            self._engines.new_head(to_write=True)
            transfer.recut(self._engines.template.store, settings_for(model))
            self._engines.commons.use(embedder)
        return report

    def verify(self, *, executor: Executor | None = None, send_files: bool = False) -> FolderReport[Verification]:
        """Check every pointer, hash, edge and snapshot in each file."""
        options = Options(embedder=None, read_only=True, timeout=self._engines.commons.options.timeout)
        return self._run(self._for_each_file(_verify), options, executor, send_files)

    def backup(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Copy the folder to another, each file as it is between two commits, also while others write to them."""
        copying.backup_folder(self.path, self._engines.stores(), path, overwrite)

    def export(self, path: AnyPath, *, scope: str | None = None, overwrite: bool = False) -> None:
        """Write all scopes, or one, as JSON Lines, which `restore` reads into a folder or a file."""
        self._engines.check_open()
        if scope is not None and not self._engines.scopes_in(self.path_of(scope)):
            raise no_such_scope(scope)
        stores = self._engines.stores() if scope is None else [self._engines.commons.store(self.path_of(scope))]
        language = self._engines.template.store.refresh().settings.language
        transfer.export(stores, language, copying.checked_target(self._engines.parts(), path, overwrite), scope)

    def restore(self, path: AnyPath) -> FolderReport[MaintenanceReport]:
        """Read an export into this folder, which must have none of its scopes."""
        options = self._options_to_write()
        whole = partial(open, embedder=options.embedder, language=options.language, maintenance="manual")
        with explained(self.path), private_folder() as scratch, whole(scratch / "whole.prism") as file:
            file.restore(path)
            if any(self.path.iterdir()):
                return self._take_in(file, scratch / "scope.jsonl")
            file.split(self.path)
        return self.maintain(None if options.maintenance == "auto" else 0)

    def _take_in(self, file: Database, export: Path) -> FolderReport[MaintenanceReport]:
        """Add the scopes of a file to those that are here, each by itself."""
        for name in file.scopes():
            if self._engines.scopes_in(self.path_of(name)):
                raise transfer.scope_exists(self.path, name)
        results = {}
        for name in file.scopes():
            file.export(export, scope=name, overwrite=True)
            engine = self._engines.at(self.path_of(name))
            engine.store.create(self._engines.new_head(to_write=True))
            results[name] = engine.restore(export)
        for owner, hashes in copying.forgotten_by_scope(file._engine.store).items():  # of erased scopes too
            engine = self._engines.template if owner == UNKNOWN_SCOPE else self._engines.at(part_path(self.path, owner))
            engine.store.create(self._engines.new_head(to_write=True))
            transfer.take_forgotten(engine.store, hashes)
        return FolderReport(results, {})

    def _options_to_write(self) -> Options:
        self._engines.check_open()
        options = self._engines.commons.options
        if any(batch.file.connections is self._engines.commons.connections for batch in own_batches()):
            raise InputError("work on a whole folder commits by itself; call it outside the batch")
        if options.read_only:
            raise StorageError(f"{self.path} was opened with read_only=True; open it again without, to write")
        return options

    def _for_each_file(self, work: Callable[[Database], T]) -> list[tuple[Path, Callable[[Database], T]]]:
        return [(part, work) for part in self._engines.parts()]

    def _run(
        self,
        works: Iterable[tuple[Path, Callable[[Database], T]]],
        options: Options,
        executor: Executor | None,
        send_files: bool,
        names: Iterable[str] = (),
        until: float = math.inf,
    ) -> FolderReport[T]:
        if executor is not None and not callable(getattr(executor, "submit", None)):
            raise InputError("executor must be a concurrent.futures.Executor; for Dask, pass client.get_executor()")
        progress = self._engines.commons.options.on_progress
        known = {self.path_of(name): [name] for name in names}  # since a task that fails may leave no file to ask
        options = replace(options, count_tokens=None, on_progress=None, on_job=None if executor else options.on_job)
        landmark = bulk.landmark_of(self.path)
        tasks = [bulk.Task(path, work, options, until, landmark) for path, work in works]
        outcomes = bulk.run_on(executor, tasks, self._engines, send_files) if executor else bulk.run_here(tasks)
        results: dict[str, T] = {}
        failures: dict[str, str] = {}
        reached = 0
        with closing(outcomes):
            for task, outcome in outcomes:
                if outcome is None:
                    continue
                reached += 1
                if isinstance(outcome, str):
                    failures |= dict.fromkeys(known.get(task.path) or self._names_in(task.path), outcome)
                else:
                    results |= dict.fromkeys(known.get(task.path) or outcome.scopes, outcome.result)
                if progress:
                    progress("scopes", reached, len(tasks))
        return FolderReport(dict(sorted(results.items())), dict(sorted(failures.items())), len(tasks) - reached)

    def _names_in(self, path: Path) -> list[str]:
        """What a report calls a file: its scope, or its own name if it has none or cannot be read."""
        with suppress(StorageError):
            return self._engines.scopes_in(path) or [path.name]
        return [path.name]


def _add_file(scope: str, path: AnyPath, options: Mapping[str, Any], file: Database) -> AddReport:
    return file.scope(scope).add_file(path, **options)


def _maintain(until: float, budget: int | None, retry: bool, file: Database) -> MaintenanceReport:
    return file.maintain(None if until == math.inf else max(until - time.time(), 0), budget=budget, retry=retry)


def _reindex(embedder: EmbedderChoice, resume: bool, file: Database) -> MaintenanceReport:
    return file._engine.reindex(embedder, resume)


def _verify(file: Database) -> Verification:
    if not file.path.stat().st_size:
        raise StorageError(f"{file.path} is empty, so its scope's data is lost; use a backup, or delete it")
    if strays := [name for name in file.scopes() if part_name(scope_hash(name)) != file.path.name]:
        raise StorageError(
            f"{file.path} holds the scope {strays[0]!r}, whose file it is not; `open` it, and erase that"
        )
    return file.verify()


def open_folder(path: AnyPath, *, timezone: str | tzinfo | None = None, **options: Any) -> Folder:
    """Open a folder that has a `.prism` file for each scope, or create it. Takes the options of `open`."""
    zone, checked = checked_zone(timezone), Options(**options)
    engines = Engines(opened_folder(path, checked.create), checked)
    if not options.get("create", True):
        check_has_parts(engines.folder)
    engines.template.check_embedder()
    return Folder(engines, zone)
