"""The application: its pages, how they show values, and their errors."""

import json
from datetime import datetime
from importlib.resources import files

from flask import Flask, Response, render_template
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

import prismdb
from prismdb.web import asking, correcting, lists, messages, overview
from prismdb.web.addresses import NameConverter, here, place_of
from prismdb.web.excerpts import excerpt
from prismdb.web.site import Site

_HEADERS = {
    # Escaping is what keeps stored text inert. This is a second line: no script runs, and nothing else is fetched.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; style-src-attr 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # or forgotten text would live on in the browser's cache
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STATUSES = {prismdb.NotFoundError: 404, prismdb.InputError: 400, prismdb.BusyError: 503}
_HEADINGS = {400: "That does not work", 403: "Not allowed", 404: "Not found", 503: "The file is busy"}
# A browser drops or hides control characters, so they are shown as their pictures.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}


def create_app(site: Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["prismdb"] = site
    app.url_map.converters["name"] = NameConverter
    app.jinja_options = {"finalize": _legible, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals |= {"site": site, "here": here, "place_of": place_of}
    app.jinja_env.filters |= {"counted": _counted, "when": _when, "spelled": _spelled, "excerpt": excerpt}
    app.jinja_env.tests["pointer"] = lambda value: isinstance(value, prismdb.Pointer)
    for pages in (overview.home, overview.pages, lists.pages, messages.pages, asking.pages, correcting.pages):
        app.register_blueprint(pages)
    app.add_url_rule("/style.css", "style", _style)
    app.register_error_handler(prismdb.PrismError, _explain)
    app.register_error_handler(HTTPException, _explain)
    app.after_request(_with_headers)
    return app


def _style() -> Response:
    sheets = (files("prismdb").joinpath(path).read_text("utf-8") for path in ("audit/page.css", "web/pages.css"))
    return Response("\n".join(sheets), mimetype="text/css")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, cause = error.code or 500, error.description
    else:
        status, cause = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500), str(error)
    return render_template("error.html", heading=_HEADINGS.get(status, "Something failed"), cause=cause), status


def _legible(value: object) -> object:
    return value.translate(_PICTURES) if isinstance(value, str) and not isinstance(value, Markup) else value


def _counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _when(moment: datetime | None) -> str:
    return f"{moment.date()} {moment:%H:%M}".removesuffix(" 00:00") if moment else "undated"


def _spelled(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
