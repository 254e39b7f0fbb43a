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
    names = site().db.scopes()
    return redirect(url_for("overview.show", scope=names[0]) if len(names) == 1 else url_for(".scopes"))


@home.get("/scopes")
def scopes() -> str:
    sought = argument("text").casefold()
    names = sorted(name for name in site().db.scopes() if sought in name.casefold())
    return render_template("scopes.html", page=page_of(names), file=_quoted_path())


@pages.get("/")
def show() -> str:
    days = {row["day"]: row["n"] for row in memory().query("SELECT day, COUNT(*) AS n FROM messages GROUP BY day")}
    undated = days.pop(None, 0)
    try:
        profile, failure = memory().profile(), None
    except prismdb.EmbedderError as error:
        profile, failure = None, error
    return render_template(
        "overview.html",
        stats=memory().stats(),
        scopes=sorted(site().db.scopes()),
        stretches=stretches(days),
        undated=undated,
        profile=profile,
        failure=failure,
        file=_quoted_path(),
    )


def _quoted_path() -> str:
    """For a command that the person may paste."""
    return shlex.quote(str(site().db.path))
