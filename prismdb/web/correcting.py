"""Hiding, unhiding and forgetting. What a form acts on is in its address, since browsers alter a field's line ends."""

from collections.abc import Callable
from urllib.parse import quote, urlsplit

from flask import abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

import prismdb
from prismdb.web.addresses import argument, here
from prismdb.web.excerpts import excerpt
from prismdb.web.labels import labels_of
from prismdb.web.listing import notes_of
from prismdb.web.site import Handle, memory, scope_pages, site, writing

pages = scope_pages("correcting")

_PREVIEW_CHARS = 400


@pages.before_request
def refuse_if_read_only() -> None:
    if not site().open_to_write:
        abort(403, "This memory is served with --read-only.")


@pages.post("/hide")
def hide() -> ResponseReturnValue:
    with writing() as db:
        db.scope(g.scope).hide(**_target(_chosen_message()))
    return _back("hidden")


@pages.post("/unhide")
def unhide() -> ResponseReturnValue:
    with writing() as db:
        db.scope(g.scope).unhide(**_target(_chosen_message()))
    return _back("unhidden")


@pages.post("/hide/<name:source>")
def hide_source(source: str) -> ResponseReturnValue:
    with writing() as db:
        db.scope(g.scope).hide(source=source)
    return _back("source hidden")


@pages.route("/unhide/<name:source>", methods=["GET", "POST"])
def unhide_source(source: str) -> ResponseReturnValue:
    """It asks first, since it also shows what was hidden for reasons of its own."""
    if request.method != "POST":
        hidden, label = memory().preview_forget(source=source).hidden, labels_of([source])[source]
        return render_template("unhide.html", source=source, label=label, hidden=hidden, back=_origin())
    with writing() as db:
        db.scope(g.scope).unhide(source=source)
    return _back("unhidden")


@pages.route("/forget/message", methods=["GET", "POST"])
def forget_message() -> ResponseReturnValue:
    pointer, message = prismdb.Pointer.parse(argument("pointer")), _chosen_message()
    erasure = memory().preview_forget(**_target(message))
    return _confirmed(
        "message",
        erasure,
        lambda db: db.scope(g.scope).forget(**_target(message)),
        erasure=erasure,
        message=message,
        words=excerpt(message.content, _PREVIEW_CHARS, pointer.start, pointer.end),
        label=labels_of([pointer.source])[pointer.source],
    )


@pages.route("/forget/source/<name:source>", methods=["GET", "POST"])
def forget_source(source: str) -> ResponseReturnValue:
    erasure = memory().preview_forget(source=source)
    last = memory().with_hidden().messages(source, last=1)
    shown = {"erasure": erasure, "source": source, "label": labels_of([source])[source]}
    return _confirmed("source", (erasure, last), lambda db: db.scope(g.scope).forget_source(source), **shown)


@pages.route("/forget/note/<note>", methods=["GET", "POST"])
def forget_note(note: str) -> ResponseReturnValue:
    if not (rows := notes_of(memory().with_hidden()).where("id = :id", id=note).rows("text")):
        raise prismdb.NotFoundError("there is no such note; it may have been forgotten already")
    return _confirmed("note", (), lambda db: db.scope(g.scope).forget_note(note), text=rows[0]["text"])


@pages.route("/forget/scope", methods=["GET", "POST"])
def forget_scope() -> ResponseReturnValue:
    if not (stats := memory().stats())["sources"]:
        raise prismdb.NotFoundError(f"there is no scope {g.scope!r}")
    erasure = prismdb.Erasure(stats["messages"], stats["hidden"], stats["revisions"], stats["kinds"]["note"], 0)
    return _confirmed("scope", (erasure, stats["spans"]), lambda db: db.forget_scope(g.scope), erasure=erasure)


def _confirmed(what: str, state: object, erase: Callable[[Handle], None], **shown: object) -> ResponseReturnValue:
    """Ask, and erase on the answer. If the `state` has changed since the question, ask again."""
    told, is_answer = str(hash(repr(state))), request.method == "POST"
    if is_answer and argument("told") == told:
        with writing() as db:
            erase(db)
        after = {"source": "lists.sources", "scope": "home.scopes"}.get(what)
        return redirect(url_for(after, done="forgotten"), 303) if after else _back("forgotten")
    page = render_template("forget.html", what=what, action=here(told=told), back=_origin(), changed=is_answer, **shown)
    return page, 409 if is_answer else 200


def _chosen_message() -> prismdb.StoredMessage:
    return memory().with_hidden().message(argument("pointer"))


def _target(message: prismdb.StoredMessage) -> dict[str, str]:
    return {"source": message.pointer.source, "message": message.pointer.message}


def _origin() -> str:
    """The page that the person came from, if it is one of ours."""
    address = argument("back")
    is_ours = address.startswith(f"{request.script_root}/") and address.isprintable()
    return address if is_ours else url_for("overview.show")


def _back(done: str) -> ResponseReturnValue:
    address = urlsplit(_origin())
    return redirect(address._replace(query=f"{address.query}&done={quote(done)}".lstrip("&")).geturl(), 303)
