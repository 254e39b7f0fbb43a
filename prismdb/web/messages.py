"""A conversation, the messages that hold some text, and the way to any pointer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from flask import g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

import prismdb
from prismdb.web.addresses import argument, place_of
from prismdb.web.excerpts import Excerpt, around_match, excerpt
from prismdb.web.labels import labels_of
from prismdb.web.listing import Page, Row, Selection
from prismdb.web.site import memory, scope_pages

pages = scope_pages("messages")

_COLUMNS = "pointer, hidden"
_TOOL_ROLES = ("tool_call", "tool")
_LEAD_IN = 20  # messages before the one that a link leads to
_FOUND_CHARS, _LISTED_CHARS, _OPENED_CHARS = 600, 3_000, 100_000
_LONGEST_SOUGHT = 400


@dataclass(frozen=True)
class Shown:
    number: int
    message: prismdb.StoredMessage
    words: Excerpt
    hidden: bool
    revisions: Sequence[prismdb.StoredMessage]  # only of the one that is opened

    @property
    def is_opened(self) -> bool:
        """Whether it is the one that a link has led to."""
        return bool(self.revisions)

    @property
    def is_tools(self) -> bool:
        return self.message.role in _TOOL_ROLES

    @property
    def fold(self) -> str | None:
        return "hidden" if self.hidden else "tools" if self.is_tools else None

    @property
    def pointer(self) -> prismdb.Pointer:
        """To what is marked, or else to the whole message."""
        start, marked = self.words.start + len(self.words.before), len(self.words.marked)
        return self.message.pointer.with_range(start, start + marked) if marked else self.message.pointer

    @property
    def earlier(self) -> prismdb.Pointer:
        """Where to begin, to read what comes before these words."""
        start = max(self.words.start - _OPENED_CHARS, 0)
        return self.message.pointer.with_range(start, start)

    @property
    def later(self) -> prismdb.Pointer:
        start = self.words.end if self.is_opened else self.words.start
        return self.message.pointer.with_range(start, start)


@pages.get("/source/<name:source>")
def conversation(source: str) -> ResponseReturnValue:
    messages = _messages_of(source)
    if day := argument("day"):
        rows = messages.where("day >= :day", day=day).rows("pointer", "LIMIT 1")
        if rows := rows or messages.rows("pointer", "ORDER BY position DESC LIMIT 1"):
            return redirect(place_of(rows[0]["pointer"]))
    about = Selection(messages.memory, "sources").where("name = :name", name=source).rows("messages, meta, hidden")
    if not about and argument("done"):
        return redirect(url_for("lists.sources", done=argument("done")))
    if not about:
        return render_template("gone.html", source=source), 404
    hidden = messages.where("hidden = TRUE")
    page = _shown(hidden if argument("hidden") else messages)
    folds = None if argument("hidden") or argument("text") else groupby(page.items, lambda each: each.fold)
    label = labels_of([source])[source]
    return render_template(
        "conversation.html", source=source, label=label, about=about[0], hidden=hidden.count(), page=page, folds=folds
    )


@pages.get("/find")
def find() -> ResponseReturnValue:
    text = argument("text")
    with suppress(prismdb.InputError):
        return redirect(place_of(prismdb.Pointer.parse(text)))
    with suppress(prismdb.InputError, prismdb.NotFoundError):  # what looks like a reference may be plain text
        return redirect(place_of(memory().with_hidden().expand(text)))
    if not text:
        return render_template("find.html")
    page = _shown(Selection(memory().with_hidden(), "messages"), "ORDER BY time DESC")
    return render_template("find.html", page=page, labels=labels_of(each.pointer.source for each in page.items))


@pages.get("/at")
def at() -> ResponseReturnValue:
    pointer = prismdb.Pointer.parse(argument("pointer"))
    g.scope = pointer.scope
    memory().with_hidden().message(pointer)  # or say why it leads nowhere
    messages = _messages_of(pointer.source)
    position = messages.where("id = :id", id=pointer.message).rows("MIN(position) AS position")[0]["position"]
    start = max(messages.where("position < :position", position=position).count() - _LEAD_IN, 0)
    return redirect(url_for(".conversation", source=pointer.source, start=start, pointer=pointer, _anchor="here"))


def _messages_of(source: str) -> Selection:
    return Selection(memory().with_hidden(), "messages").where("source = :source", source=source)


def _shown(messages: Selection, order: str = "") -> Page[Shown]:
    sought = argument("text")
    if len(sought) > _LONGEST_SOUGHT:
        raise prismdb.InputError(f"look for at most {_LONGEST_SOUGHT} characters")
    opened = prismdb.Pointer.parse(argument("pointer")) if argument("pointer") else None
    page = messages.containing(sought, "text").page(_COLUMNS, order)

    def shown(number: int, row: Row) -> Shown:
        pointer = row["pointer"]
        if opened and (opened.source, opened.message) == (pointer.source, pointer.message):
            message, revisions = messages.memory.message(opened), messages.memory.revisions(opened)
            words = excerpt(message.content, _OPENED_CHARS, opened.start, opened.end)
        else:
            message, revisions = messages.memory.message(pointer), []
            text = message.content
            words = around_match(text, _FOUND_CHARS, sought) if sought else excerpt(text, _LISTED_CHARS)
        return Shown(number, message, words, row["hidden"], revisions)

    return Page([shown(*numbered) for numbered in enumerate(page.items, page.start)], page.start, page.total)
