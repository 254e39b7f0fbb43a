"""Making FILE ready for an agent, and filling it from the agent's earlier logs."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import prismdb
from prismdb.cli.install.agents import Agent
from prismdb.cli.progress import ProgressBar
from prismdb.cli.target import Target

_FORMAT = 2


def preparations(target: Target) -> list[str]:
    """What `prepare` will do. Raises, having changed nothing, if the file or the options would not serve."""
    if not target.path.exists() or not (target.is_folder or target.path.stat().st_size):
        target.embedder_option()
        return ["create it"]
    with target.open_file(create=target.is_folder, read_only=not target.is_folder, maintenance="manual") as db:
        path = _own_file(target, db)
    if not path.exists():
        return []
    with prismdb.open(path, read_only=True, embedder=None) as file:
        is_outdated = file.stats()["format"] < _FORMAT
    return ["upgrade it to this release's format, which earlier releases cannot open"] if is_outdated else []


def prepare(target: Target) -> None:
    target.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with target.creating(maintenance="manual") as db:
        path = _own_file(target, db)
    _index(path)


def find_logs(agent: Agent) -> dict[Path, int]:
    """Each log with its size, oldest first. A link is left out, since it may lead to anything."""
    paths = {path for pattern in agent.logs for path in agent.folder.glob(pattern)}
    found = {path: path.stat() for path in paths if path.is_file() and not path.is_symlink()}
    in_order = sorted(found, key=lambda path: (found[path].st_mtime, path))
    return {path: found[path].st_size for path in in_order if found[path].st_size}


def import_logs(target: Target, logs: Sequence[Path]) -> tuple[list[prismdb.AddReport], list[str]]:
    """The reports, and why the other logs gave nothing. Embedding is left for later."""
    reports, failures = [], []
    with closing(ProgressBar()) as bar, target.open_file(create=True, maintenance="manual") as db:
        memory, path = target.scope_of(db), _own_file(target, db)
        for done, log in enumerate(logs):
            bar("importing", done, len(logs))
            try:
                reports.append(memory.add_file(log))
            except prismdb.InputError as failure:  # as of a session that ended before its first prompt
                failures.append(str(failure))
    _index(path)
    return reports, failures


def _own_file(target: Target, db: "prismdb.Database | prismdb.Folder") -> Path:
    name = target.scope_of(db).name
    return db.path_of(name) if isinstance(db, prismdb.Folder) else db.path


def _index(path: Path) -> None:
    """Upgrade the file and save its text indexes, which no hook has the time to do. Nothing is embedded."""
    if path.exists():
        with closing(ProgressBar()) as bar, prismdb.open(path, embedder=None, on_progress=bar) as file:
            file.maintain()
