"""How a command is told which message or source it is for."""

from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

import prismdb
from prismdb.cli.options import Command
from prismdb.cli.target import Target


@dataclass(frozen=True, slots=True)
class Selection:
    """One message, or all of a source."""

    source: str
    message: str | None

    def __str__(self) -> str:
        return f"the source {self.source!r}" if self.message is None else f"message {self.message!r} of {self.source!r}"

    def keywords(self) -> dict[str, str]:
        return {"source": self.source} if self.message is None else {"source": self.source, "message": self.message}


def selection_options(command: Command) -> Command:
    """A pointer, or `--source` with or without `--message`. The command receives `selection`, which may be None."""

    @click.argument("pointer", required=False)
    @click.option("--source", metavar="NAME", help="The conversation or document; all of it, without --message.")
    @click.option("--message", metavar="ID", help="One message of that source.")
    @wraps(command)
    def selecting(target: Target, pointer: str | None, source: str | None, message: str | None, **others: Any) -> None:
        if (pointer is not None and source is not None) or (message is not None and source is None):
            raise click.UsageError("give either a pointer, or --source with or without --message")
        if pointer is not None:
            parsed = prismdb.Pointer.parse(pointer)
            target, source, message = target.following(parsed), parsed.source, parsed.message
        command(target=target, selection=None if source is None else Selection(source, message), **others)

    return selecting
