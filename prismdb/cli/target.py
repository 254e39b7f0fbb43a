"""The file or folder, scope and embedder that a command works on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import click

import prismdb
from prismdb.cli.output import echo, echo_json, note
from prismdb.cli.progress import ProgressBar

_HOSTED = "openai:"
Handle: TypeAlias = "prismdb.Database | prismdb.Folder"


@dataclass(frozen=True, slots=True)
class Target:
    path: Path
    is_folder: bool
    scope: str | None
    as_json: bool
    embedder: str | None
    hosted: Mapping[str, Any]
    locale: Mapping[str, Any]  # `timezone` and `language`, if they were given

    @contextmanager
    def open(self, **options: Any) -> Iterator[prismdb.Scope]:
        """The chosen scope. Takes the options of `open_file`."""
        with self.open_file(**options) as db:
            yield self.scope_of(db)

    @contextmanager
    def open_file(self, *, create: bool = False, progress: bool = False, **options: Any) -> Iterator[Handle]:
        """The whole file or folder, with the options of `prismdb.open`.

        A command that embeds nothing passes `embedder=None`, and so works on a file made with any model.
        With `progress`, print only after the block, when the bar has gone.
        """
        if "embedder" not in options:
            options |= self.embedder_option()
        opening = prismdb.open_folder if self.is_folder else prismdb.open
        with (
            closing(ProgressBar()) as bar,
            opening(self.path, create=create, on_progress=bar if progress else None, **self.locale, **options) as db,
        ):
            yield db

    @contextmanager
    def creating(self, **options: Any) -> Iterator[Handle]:
        """The file or folder, created if need be. If the block fails, a new one that holds nothing is removed again."""
        is_new = not self.path.exists()
        with self.open_file(create=True, progress=True, **options) as db:
            try:
                yield db
            except BaseException as failure:
                if isinstance(failure, KeyboardInterrupt) and (self.is_folder or db.scopes()):
                    note("What was stored is kept. Import again to go on, or run `prismdb maintain` to embed it.")
                if is_new and isinstance(db, prismdb.Database):
                    db.delete_if_empty()
                elif is_new and not any(db.path.iterdir()):
                    db.path.rmdir()
                raise

    def report(self, result: Mapping[str, Any], sentence: str) -> None:
        if self.as_json:
            echo_json(result)
        else:
            echo(sentence)

    def following(self, pointer: prismdb.Pointer) -> Self:
        """A pointer names its own scope, unless `--scope` insists on one."""
        if self.scope not in (None, pointer.scope):
            raise prismdb.NotFoundError(f"the pointer is of the scope {pointer.scope!r}, not {self.scope!r}")
        return replace(self, scope=pointer.scope)

    def scope_of(self, db: Handle) -> prismdb.Scope:
        return db.scope("default" if self.scope is None else self.scope)

    def existing_scope_of(self, db: Handle) -> prismdb.Scope:
        """For a command to which a mistyped scope would look like one with nothing to remove."""
        if not (memory := self.scope_of(db)).stats()["messages"]:
            raise prismdb.NotFoundError(f"there is no scope {memory.name!r}; `prismdb stats` lists the scopes")
        return memory

    def embedder_option(self) -> dict[str, Any]:
        """The `embedder` keyword for `open` or `reindex`; nothing if the default is meant."""
        if self.embedder is not None and self.embedder.lower() == "none":
            return {"embedder": None}
        if self.embedder is not None and self.embedder.startswith(_HOSTED):
            return {"embedder": prismdb.OpenAIEmbedder(self.embedder.removeprefix(_HOSTED), **self.hosted)}
        if self.hosted:
            raise click.UsageError("the --embedder-* options are for a hosted model; add --embedder openai:MODEL")
        return {} if self.embedder is None else {"embedder": self.embedder}
