"""Making FILE ready for an agent, and filling it from the agent's earlier logs."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import prismdb
from prismdb.cli.install.agents import Agent
from prismdb.cli.output import counted
from prismdb.cli.progress import ProgressBar
from prismdb.cli.target import Handle, Target

CREATE = "create it"

_WITH_NO_FOLDER = "SELECT name FROM sources WHERE meta.cwd IS NULL AND meta.cwd_key IS NULL"


def preparations(target: Target) -> list[str]:
    """What `prepare` will do. Raises, having changed nothing, if the file or the options would not serve."""
    if not target.path.exists() or not (target.is_folder or target.path.stat().st_size):
        target.embedder_option()
        return [CREATE]
    with target.open_file(create=target.is_folder, read_only=True) as db:  # without `create`, an empty folder fails
        path = _own_file(target, db)
    return ["upgrade it, after which earlier releases may not open it"] if path.exists() and _is_outdated(path) else []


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
                reports.append(memory.add_file(log, format="agent-log", resume=True))
            except prismdb.InputError as failure:  # one bad log does not keep the others out
                failures.append(str(failure))
    _index(path)
    return reports, failures


def leftovers(target: Target) -> list[str]:
    """What an earlier import left for the user to mend."""
    with target.open(create=target.is_folder, read_only=True, embedder=None) as memory:
        credentials = memory.redact(dry_run=True).redacted
        logs = len(memory.query(_WITH_NO_FOLDER)) - len(memory.confined(Path.cwd()).query(_WITH_NO_FOLDER))
    advice = [
        (credentials, f"The memory holds {counted(credentials, 'credential')}: run `prismdb redact {target.path}`."),
        (logs, f"No project will see {counted(logs, 'earlier log')} whose `cwd` is unknown: `describe` can set it."),
    ]
    return [sentence for count, sentence in advice if count]


def _own_file(target: Target, db: Handle) -> Path:
    name = target.scope_of(db).name
    return db.path_of(name) if isinstance(db, prismdb.Folder) else db.path


def _is_outdated(path: Path) -> bool:
    """For a file that is known to open."""
    try:
        prismdb.open(path, embedder=None, read_only=True, upgrade=False).close()
    except prismdb.StorageError:
        return True
    return False


def _index(path: Path) -> None:
    """Upgrade the file and save its text indexes, which no hook has the time to do. Nothing is embedded."""
    if path.exists():
        with closing(ProgressBar()) as bar, prismdb.open(path, embedder=None, on_progress=bar) as file:
            file.maintain()
