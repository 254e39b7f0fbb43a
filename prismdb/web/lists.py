"""The lists of sources, of what is hidden, and of notes."""

from flask import render_template

from prismdb.web.addresses import argument
from prismdb.web.labels import labels_of
from prismdb.web.listing import Page, Row, Selection, notes_of
from prismdb.web.site import memory, scope_pages

pages = scope_pages("lists")

_ORDERS = {
    "newest": "MAX(time) DESC",
    "oldest": "MIN(time)",
    "title": "MIN(source_title), source",
    "longest": "COUNT(*) DESC",
}


@pages.get("/sources")
def sources() -> str:
    page = _sources_of(Selection(memory(), "messages"))
    labels = labels_of(row["source"] for row in page.items)
    return render_template("sources.html", page=page, labels=labels, orders=_ORDERS)


@pages.get("/hidden")
def hidden() -> str:
    """A hidden source whose messages were unhidden one by one still hides those that it gains."""
    messages = Selection(memory().with_hidden(), "messages").where("hidden = TRUE")
    page, listed = _sources_of(messages), {row["source"] for row in messages.rows("DISTINCT source")}
    whole = Selection(messages.memory, "sources").where("hidden = TRUE").rows("name")
    from_now_on = [row["name"] for row in whole if row["name"] not in listed]
    labels = labels_of([*(row["source"] for row in page.items), *from_now_on])
    return render_template(
        "sources.html", page=page, labels=labels, orders=_ORDERS, hidden=True, from_now_on=from_now_on
    )


@pages.get("/notes")
def notes() -> str:
    page = notes_of(memory().with_hidden()).page("id, kind, text, pointers", "ORDER BY time DESC")
    visible = notes_of(memory()).where("id IN :ids", ids=[note["id"] for note in page.items]).rows("id")
    return render_template("notes.html", page=page, visible={note["id"] for note in visible})


def _sources_of(messages: Selection) -> Page[Row]:
    messages = messages.containing(argument("text"), "source", "source_title", "source_meta.cwd")
    if since := argument("since"):
        messages = messages.where("day >= :since", since=since)
    if until := argument("until"):
        messages = messages.where("day <= :until", until=until)
    order = _ORDERS.get(argument("order"), _ORDERS["newest"])
    columns = "source, COUNT(*) AS messages, MIN(day) AS first, MAX(day) AS last"
    return messages.page(columns, f"GROUP BY source ORDER BY {order}", counting="DISTINCT source")
