"""A question and its pack; a statement and its rows."""

import re

from flask import render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

import prismdb
from prismdb.web.addresses import argument, place_of
from prismdb.web.excerpts import excerpt
from prismdb.web.site import memory, scope_pages

pages = scope_pages("asking")

_FILTERS = ("source", "role", "project", "since", "until", "as_of", "where")
_USUAL_BUDGET, _LARGEST_BUDGET = 2_000, 50_000
_MOST_ROWS = 200
_STATEMENT_CHARS = 600  # shown round a mistake
_WORD = re.compile(r"\w+|'[^']*'")


@pages.get("/ask")
def ask() -> ResponseReturnValue:
    filters = {name: request.args[name] for name in _FILTERS if argument(name)}
    form = {"filtered": bool(filters), "usual_budget": _USUAL_BUDGET, "largest_budget": _LARGEST_BUDGET}
    if not (question := argument("question")):
        return render_template("ask.html", **form)
    try:
        pack = memory().recall(question, budget=_budget(), **filters)  # type: ignore[arg-type]
    except (prismdb.InputError, prismdb.NotFoundError) as error:
        return render_template("ask.html", **form, **_mistake(error, filters.get("where", ""))), 400
    return render_template("ask.html", **form, pack=Markup(pack.to_html(link=place_of, fragment=True)))


@pages.get("/query")
def query() -> ResponseReturnValue:
    statement = request.args.get("statement", "").replace("\r\n", "\n")
    if not statement.strip():
        return render_template("query.html")
    try:
        rows = (memory().with_hidden() if argument("hidden") else memory()).query(statement, max_rows=_MOST_ROWS + 1)
    except (prismdb.InputError, prismdb.EmbedderError) as error:
        return render_template("query.html", statement=statement, **_mistake(error, statement)), 400
    return render_template("query.html", statement=statement, rows=rows[:_MOST_ROWS], more=len(rows) > _MOST_ROWS)


def _budget() -> int:
    budget = request.args.get("budget", 0, type=int) if argument("budget") else _USUAL_BUDGET
    if not 1 <= budget <= _LARGEST_BUDGET:
        raise prismdb.InputError(f"give a budget from 1 to {_LARGEST_BUDGET:,} tokens")
    return budget


def _mistake(error: prismdb.PrismError, statement: str) -> dict[str, object]:
    """The error's first line, and in place of its caret, the statement with the word at fault marked."""
    if not isinstance(error, prismdb.QueryError) or error.offset is None:
        return {"problem": str(error)}
    word = _WORD.match(statement, error.offset)
    marked = excerpt(statement + " ", _STATEMENT_CHARS, error.offset, word.end() if word else error.offset + 1)
    return {"problem": str(error).partition("\n")[0], "marked": marked}
