"""The sources of a project."""

from functools import cache
from typing import NamedTuple

import numpy as np

from prismdb.indexes import Indexes
from prismdb.model.catalog import Catalog
from prismdb.model.columns import Mask
from prismdb.model.errors import NotFoundError
from prismdb.model.projects import Project, keys_of, name_of
from prismdb.model.remarks import FOLDER, FOLDER_KEY
from prismdb.query.mistakes import unknown


class Home(NamedTuple):
    """Where a source was written. If it has neither, it has no project."""

    folder: str | None
    key: str | None


def home_of(catalog: Catalog, source: int) -> Home:
    values = map(catalog.description(source).metadata.get, (FOLDER, FOLDER_KEY))
    return Home(*(value if isinstance(value, str) and value else None for value in values))


def homes(indexes: Indexes) -> list[Home]:
    """By source."""
    return indexes.memo(homes, lambda: [home_of(indexes.catalog, row) for row in range(len(indexes.catalog.sources))])


def seen_from(indexes: Indexes, project: str) -> Mask:
    """By source: whether it is of the project with that name or absolute folder, or of none."""
    projects = {folder: Project.at(folder) for folder in {home.folder for home in homes(indexes)} if folder}
    wanted = {Project.at(project)} if project.startswith("/") else _named(project, projects)
    keys = {key for folder in (project, *(str(each.root) for each in wanted)) for key in keys_of(folder)}

    @cache
    def is_seen(home: Home) -> bool:
        if home.folder:
            return any(each.holds(projects[home.folder]) for each in wanted)
        return home.key is None or home.key.lower() in keys

    return np.fromiter(map(is_seen, homes(indexes)), bool)


def _named(name: str, projects: dict[str, Project]) -> set[Project]:
    names = [(name_of(path), project) for folder, project in projects.items() for path in (folder, str(project.root))]
    if named := {project for each, project in names if each.casefold() == name.casefold()}:
        return named
    if not names:
        raise NotFoundError(f"unknown project {name!r:.80}; no source has one")
    raise NotFoundError(unknown("project", name, sorted({each for each, _ in names})))
