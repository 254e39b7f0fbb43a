"""Hiding, unhiding and forgetting. What a form acts on is in its address, since browsers alter a field's line ends."""

from collections.abc import Callable
from dataclasses import astuple
from urllib.parse import urlsplit

from flask import abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

import prismdb
from prismdb.web.addresses import argument, here
from prismdb.web.listing import notes_of
from prismdb.web.site import Handle, memory, scope_pages, site, writing

pages = scope_pages("correcting")


@pages.before_request
def refuse_if_read_only() -> None:
    if not site().open_to_write:
        abort(403, "This memory is served with --read-only.")


@pages.post("/hide")
def hide() -> ResponseReturnValue:
    with writing() as db:
        db.scope(g.scope).hide(**_target())
    return _back("hidden")


@pages.post("/unhide")
def unhide() -> ResponseReturnValue:
    with writing() as db:
        db.scope(g.scope).unhide(**_target())
    return _back("unhidden")


@pages.route("/forget/message", methods=["GET", "POST"])
def forget_message() -> ResponseReturnValue:
    message = memory().with_hidden().revisions(argument("pointer"))[-1]
    target = {"source": message.pointer.source, "message": message.pointer.message}
    erasure = memory().preview_forget(**target)
    return _confirmed(
        "message", astuple(erasure), lambda db: db.scope(g.scope).forget(**target), erasure=erasure, message=message
    )


@pages.route("/forget/source/<name:source>", methods=["GET", "POST"])
def forget_source(source: str) -> ResponseReturnValue:
    erasure = memory().preview_forget(source=source)
    titles = memory().with_hidden().query("SELECT title FROM sources WHERE name = ?", [source])
    shown = {"erasure": erasure, "source": source, "title": titles and titles[0]["title"]}
    return _confirmed("source", astuple(erasure), lambda db: db.scope(g.scope).forget_source(source), **shown)


@pages.route("/forget/note/<note>", methods=["GET", "POST"])
def forget_note(note: str) -> ResponseReturnValue:
    if not (rows := notes_of(memory().with_hidden()).where("id = :id", id=note).rows("text")):
        raise prismdb.NotFoundError("there is no such note; it may have been forgotten already")
    return _confirmed("note", (), lambda db: db.scope(g.scope).forget_note(note), text=rows[0]["text"])


@pages.route("/forget/scope", methods=["GET", "POST"])
def forget_scope() -> ResponseReturnValue:
    if g.scope not in site().db.scopes():
        raise prismdb.NotFoundError(f"there is no scope {g.scope!r}")
    stats = memory().stats()
    erasure = prismdb.Erasure(stats["messages"], stats["hidden"], stats["revisions"], stats["kinds"]["note"], 0)
    return _confirmed("scope", astuple(erasure), lambda db: db.forget_scope(g.scope), erasure=erasure)


def _confirmed(
    what: str, counts: tuple[int, ...], erase: Callable[[Handle], None], **shown: object
) -> ResponseReturnValue:
    """Ask, and erase on the answer. If the counts have changed since the question, ask again."""
    told, is_answer = repr(counts), request.method == "POST"
    if is_answer and argument("told") == told:
        with writing() as db:
            erase(db)
        after = {"source": "lists.sources", "scope": "home.scopes"}.get(what)
        return redirect(url_for(after, done="forgotten"), 303) if after else _back("forgotten")
    page = render_template("forget.html", what=what, action=here(told=told), back=_origin(), changed=is_answer, **shown)
    return page, 409 if is_answer else 200


def _target() -> dict[str, str]:
    if argument("pointer"):
        pointer = memory().with_hidden().message(argument("pointer")).pointer
        return {"source": pointer.source, "message": pointer.message}
    return {"source": request.args["source"]}


def _origin() -> str:
    """The page that the person came from, if it is one of ours."""
    address = argument("back")
    is_ours = address.startswith(f"{request.script_root}/") and address.isprintable()
    return address if is_ours else url_for("overview.show")


def _back(done: str) -> ResponseReturnValue:
    address = urlsplit(_origin())
    return redirect(address._replace(query=f"{address.query}&done={done}".lstrip("&")).geturl(), 303)
