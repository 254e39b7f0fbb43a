"""Making the pages' addresses, and reading their arguments."""

from urllib.parse import quote, unquote, urlencode

from flask import request, url_for
from werkzeug.routing import BaseConverter

import prismdb


class NameConverter(BaseConverter):
    """Any name as one step of a path. Servers decode %2F and browsers resolve `..`, so `~` takes the place of `%`."""

    def to_url(self, value: str) -> str:
        return quote(value, safe="").replace("~", "%7E").replace(".", "%2E").replace("%", "~")

    def to_python(self, value: str) -> str:
        return unquote(value.replace("~", "%"))


def here(**changes: object) -> str:
    """This page's address, with some arguments changed, or removed by None."""
    return with_arguments(request.script_root + quote(request.path), request.args.to_dict() | {"done": None} | changes)


def with_arguments(address: str, arguments: dict[str, object]) -> str:
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    return f"{address}?{urlencode(given)}" if given else address


def place_of(pointer: prismdb.Pointer) -> str:
    return url_for("messages.at", scope=pointer.scope, pointer=str(pointer))


def argument(name: str) -> str:
    return request.args.get(name, "").strip()
