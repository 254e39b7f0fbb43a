"""The titles of sources."""

import numpy as np

from prismdb.model.catalog import Catalog
from prismdb.model.columns import Ints
from prismdb.planner.view import View


def first_messages(view: View) -> Ints:
    """By source: its first visible message that has any text, or -1."""

    def find() -> Ints:
        rows = np.flatnonzero((view.order.prompt >= 0) & (view.order.previous < 0))
        firsts = np.full(len(view.catalog.sources), -1)
        firsts[view.catalog.messages.source[rows]] = rows
        return firsts

    return view.memo(first_messages, find)


def titles(view: View) -> list[str | None]:
    """By source: the title that it was given, or else the one that its first message carries."""
    catalog = view.catalog
    return view.memo(
        titles,
        lambda: [
            catalog.description(source).title or (carried_title(catalog, first) if first >= 0 else None)
            for source, first in enumerate(first_messages(view).tolist())
        ],
    )


def carried_title(catalog: Catalog, message: int) -> str | None:
    """Exports and front matter put it in a message's metadata. There, it is hidden and forgotten with the message."""
    title = catalog.details(message).metadata.get("title")
    return title if isinstance(title, str) and title else None
