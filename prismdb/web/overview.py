"""The list of scopes, and what one of them holds."""

import shlex

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

import prismdb
from prismdb.web.activity import stretches
from prismdb.web.addresses import argument
from prismdb.web.listing import page_of
from prismdb.web.site import memory, scope_pages, site

home = Blueprint("home", __name__)
pages = scope_pages("overview")


@home.get("/")
def start() -> ResponseReturnValue:
    names, _ = _scopes()
    return redirect(url_for("overview.show", scope=names[0]) if len(names) == 1 else url_for(".scopes"))


@home.get("/scopes")
def scopes() -> str:
    sought, (names, damage) = argument("text").casefold(), _scopes()
    page = page_of([name for name in names if sought in name.casefold()])
    return render_template("scopes.html", page=page, damage=damage, command=_command)


@pages.get("/")
def show() -> str:
    days = {row["day"]: row["n"] for row in memory().query("SELECT day, COUNT(*) AS n FROM messages GROUP BY day")}
    undated = days.pop(None, 0)
    try:
        profile, failure = memory().profile(), None
    except prismdb.EmbedderError as error:
        profile, failure = None, error
    names, damage = _scopes()
    return render_template(
        "overview.html",
        stats=memory().stats(),
        scopes=names,
        damage=damage,
        stretches=stretches(days),
        undated=undated,
        profile=profile,
        failure=failure,
        command=_command,
    )


def _scopes() -> tuple[list[str], str | None]:
    """Their names, or why they cannot be listed. One damaged file in a folder must not bar the way to the others."""
    try:
        return sorted(site().db.scopes()), None
    except prismdb.StorageError as error:
        return [], str(error)


def _command(name: str, *arguments: str) -> str:
    """One that the person may paste."""
    return shlex.join(["prismdb", name, str(site().db.path), *arguments])
