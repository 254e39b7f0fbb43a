"""The titles of sources, and the projects that they belong to."""

import numpy as np

from prismdb.model.columns import Ints
from prismdb.model.projects import name_of
from prismdb.model.remarks import TITLE
from prismdb.planner.projects import home_of
from prismdb.planner.view import View


def first_messages(view: View) -> Ints:
    """By source: its first visible message that has any text, or -1."""

    def find() -> Ints:
        rows = np.flatnonzero((view.order.prompt >= 0) & (view.order.previous < 0))
        firsts = np.full(len(view.catalog.sources), -1)
        firsts[view.catalog.messages.source[rows]] = rows
        return firsts

    return view.memo(first_messages, find)


def title_of(view: View, source: int) -> str | None:
    """The one that a caller gave it, or else an import, or else the one in its first message's metadata."""
    known: dict[int, str | None] = view.memo(title_of, dict)  # every quote asks, and metadata may be large
    if source not in known:
        known[source] = _read_title(view, source)
    return known[source]


def _read_title(view: View, source: int) -> str | None:
    given, metadata = view.catalog.description(source)
    title = metadata.get(TITLE) if given is None else given
    if title is None and (first := int(first_messages(view)[source])) >= 0:
        title = view.details(first).metadata.get(TITLE)
    return title if isinstance(title, str) and title else None


def project_of(view: View, source: int) -> str | None:
    """The name of its working folder."""
    known: dict[int, str | None] = view.memo(project_of, dict)
    if source not in known:
        known[source] = (folder := home_of(view.catalog, source).folder) and name_of(folder)
    return known[source]


def titles(view: View) -> list[str | None]:
    return view.memo(titles, lambda: [title_of(view, source) for source in range(len(view.catalog.sources))])
