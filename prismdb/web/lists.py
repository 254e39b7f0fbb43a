"""The lists of sources, of what is hidden, and of notes."""

from flask import render_template

import prismdb
from prismdb.web.addresses import argument
from prismdb.web.listing import Row, Selection, notes_of
from prismdb.web.site import memory, scope_pages

pages = scope_pages("lists")

_OPENING_CHARS = 300
_ORDERS = {
    "newest": "MAX(time) DESC",
    "oldest": "MIN(time)",
    "title": "MIN(source_title), source",
    "longest": "COUNT(*) DESC",
}


@pages.get("/sources")
def sources() -> str:
    return _sources_of(Selection(memory(), "messages"), hidden=False)


@pages.get("/hidden")
def hidden() -> str:
    return _sources_of(Selection(memory().with_hidden(), "messages").where("hidden = TRUE"), hidden=True)


@pages.get("/notes")
def notes() -> str:
    page = notes_of(memory().with_hidden()).page("id, kind, text, pointers", "ORDER BY time DESC")
    visible = notes_of(memory()).where("id IN :ids", ids=[note["id"] for note in page.items]).rows("id")
    return render_template("notes.html", page=page, visible={note["id"] for note in visible})


def _sources_of(messages: Selection, hidden: bool) -> str:
    messages = messages.containing(argument("text"), "source", "source_title", "source_meta.cwd")
    if since := argument("since"):
        messages = messages.where("day >= :since", since=since)
    if until := argument("until"):
        messages = messages.where("day <= :until", until=until)
    order = _ORDERS.get(argument("order"), _ORDERS["newest"])
    columns = "source, COUNT(*) AS messages, MIN(day) AS first, MAX(day) AS last"
    page = messages.page(columns, f"GROUP BY source ORDER BY {order}", counting="DISTINCT source")
    abouts = _abouts(messages.memory, [row["source"] for row in page.items])
    return render_template("sources.html", page=page, abouts=abouts, orders=_ORDERS, hidden=hidden)


def _abouts(memory: prismdb.Scope, names: list[str]) -> dict[str, Row]:
    """By source: its title and folder. One with no title is known by how the user opened it."""
    sources = Selection(memory, "sources").where("name IN :names", names=names).rows("name, title, meta.cwd AS folder")
    abouts = {row["name"]: row for row in sources}
    untitled = [row["name"] for row in sources if not row["title"]]
    openings = Selection(memory, "messages").where(
        "source IN :names AND role = 'user' AND position < 5", names=untitled
    )
    for row in openings.rows("source, text"):
        abouts[row["source"]].setdefault("opening", row["text"][:_OPENING_CHARS])
    return abouts
