"""The sources of a project."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.model.errors import NotFoundError
from prismdb.model.projects import Project, keys_of, name_of
from prismdb.model.remarks import AGENT_LOG, FOLDER, FOLDER_KEY, REPOSITORY
from prismdb.query.mistakes import closest

# Format 1 kept nothing about a source but its name, so that alone shows which came from a coding agent.
_SESSION = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_NAMED_AS_A_LOG = re.compile(
    rf"""(?:\A|/) (?:
        claude-code/{_SESSION} (?:\Z|/agent-)
      | {_SESSION}/(?:tool-results|session-memory)/
      | (?:\.claude/projects|\.cursor/projects|\.gemini/tmp)/  # where agents keep each project's files
    )""",
    re.VERBOSE,
)


class Home(NamedTuple):
    """Where a source was written. One with no folder or key belongs to no project, unless it is a log.

    A log always has a project, so while that is unknown, no project may see it.
    """

    folder: str | None
    key: str | None
    repository: str | None
    is_log: bool


def is_agent_log(catalog: Catalog, source: int) -> bool:
    """Whether it is a coding agent's log, or one of the files that the agent keeps beside those."""
    is_marked = catalog.description(source).metadata.get(AGENT_LOG)
    return bool(is_marked or _NAMED_AS_A_LOG.search(catalog.sources.name[source]))


def home_of(catalog: Catalog, source: int) -> Home:
    values = map(catalog.description(source).metadata.get, (FOLDER, FOLDER_KEY, REPOSITORY))
    folder, key, repository = (value if isinstance(value, str) and value else None for value in values)
    return Home(folder, key, folder and repository, is_agent_log(catalog, source))


def homes(indexes: Indexes) -> list[Home]:
    """By source."""
    return indexes.memo(homes, lambda: [home_of(indexes.catalog, row) for row in range(len(indexes.catalog.sources))])


def seen_from(indexes: Indexes, project: str) -> Mask:
    """By source: whether it is of the project with that name or absolute folder, or of none."""
    projects = {home: _project_of(home.folder, home.repository) for home in set(homes(indexes)) if home.folder}
    wanted = {Project.at(project)} if project.startswith("/") else _named(project, projects)
    keys = {key for folder in (project, *(str(each.root) for each in wanted)) for key in keys_of(folder)}

    @cache
    def is_seen(home: Home) -> bool:
        if home.folder:
            return any(each.holds(projects[home]) for each in wanted)
        return home.key.lower() in keys if home.key else not home.is_log

    return np.fromiter(map(is_seen, homes(indexes)), bool)


def _project_of(folder: str, repository: str | None) -> Project:
    return Project(Path(repository), True) if repository else Project.at(folder)


def _named(name: str, projects: dict[Home, Project]) -> set[Project]:
    """The error does not list the others, which may be other clients."""
    names = [
        (name_of(str(path)), project) for home, project in projects.items() for path in (home.folder, project.root)
    ]
    if named := {project for each, project in names if each.casefold() == name.casefold()}:
        return named
    meant = closest(name, [each for each, _ in names])
    raise NotFoundError(f"unknown project {name!r:.80}; " + (f"did you mean {meant}?" if meant else "give its folder"))
