"""The memory that is served, and the scope that a request is about."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, cast

from flask import Blueprint, current_app, g

import prismdb

Handle = prismdb.Database | prismdb.Folder
OpenToWrite = Callable[[], AbstractContextManager[Handle]]


@dataclass(frozen=True)
class Site:
    """`db` is read-only, so that looking can change nothing. Each correction opens the file for itself."""

    db: Handle
    open_to_write: OpenToWrite | None


def site() -> Site:
    return cast(Site, current_app.extensions["prismdb"])


def memory() -> prismdb.Scope:
    return site().db.scope(g.scope)


def writing() -> AbstractContextManager[Handle]:
    open_to_write = site().open_to_write
    assert open_to_write
    return open_to_write()


def scope_pages(name: str) -> Blueprint:
    """Pages about one scope. Their functions find it in `memory()`, and their links stay in it."""
    pages = Blueprint(name, __name__, url_prefix="/scope/<name:scope>")

    @pages.url_value_preprocessor
    def take_scope(_: str | None, values: dict[str, Any] | None) -> None:
        g.scope = (values or {}).pop("scope")

    @pages.url_defaults
    def keep_scope(_: str, values: dict[str, Any]) -> None:
        values.setdefault("scope", g.get("scope"))

    return pages
