"""The `add` command."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

import prismdb
from prismdb.cli.options import database_options, json_object, language_option
from prismdb.cli.output import one_line
from prismdb.cli.piped import STANDARD_INPUT, add_piped, is_piped, read_piped
from prismdb.cli.reports import embedding_error, show_added
from prismdb.cli.target import Target


@dataclass(frozen=True, slots=True)
class _Options:
    """`storing` goes to both `add` and `add_file`, and `reading` to `add_file` alone."""

    storing: dict[str, Any]
    reading: dict[str, Any]
    role: str


def _columns(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("give a field and its column, such as text=Body")
    return dict(pair.split("=", 1) for pair in pairs) or None


@click.command()
@database_options
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--text", help="Append this one message.")
@click.option("--role", metavar="ROLE", help="The role of --text, or of plain text on standard input.  [default: user]")
@click.option("--source", metavar="NAME", help="The conversation's name; a prefix where there are several.")
@click.option("--format", metavar="NAME", help="Read the input as this format, such as csv, markdown or chatgpt.")
@click.option("--column", "columns", metavar="FIELD=NAME", multiple=True, callback=_columns, help="Name a column.")
@click.option("--date-order", metavar="dmy|mdy|ymd", help="How to read a date such as 03/04/2025.")
@click.option("--metadata", metavar="JSON", callback=json_object, help="An object to merge into each message's own.")
@click.option("--revive", is_flag=True, help="Store messages again that were forgotten.")
@click.option("--defer", is_flag=True, help="Store the text now, and leave embedding to `maintain`.")
@language_option
def add(
    target: Target,
    paths: tuple[str, ...],
    text: str | None,
    role: str | None,
    source: str | None,
    metadata: dict[str, Any] | None,
    revive: bool,
    defer: bool,
    **reading: Any,
) -> None:
    """Store chats, exports, documents or folders.

    FILE is created if need be. Importing a path again adds only what is new. With no path, or with -, messages are
    appended from standard input: JSON, JSON Lines, or plain text as one message.
    """
    options = _Options({"source": source, "metadata": metadata, "revive": revive}, reading, role or "user")
    if text is not None and (paths or any(reading.values())):
        raise click.UsageError("--text is one message; give it without paths, --format, --column or --date-order")
    if role is not None and not all(map(is_piped, paths)):
        raise click.UsageError("--role is for --text and standard input; a file gives its own roles")
    steps = _steps(paths, options) if text is None else [partial(_add_text, text, options)]

    reports: list[prismdb.AddReport] = []
    failures: list[str] = []
    with target.creating(maintenance="manual" if defer else "auto") as db:
        for step in steps:
            try:
                reports.append(step(target.scope_of(db)))
            except prismdb.InputError as failure:  # one bad file does not keep the others out
                failures.append(str(failure))
        if not reports:
            _fail(failures)
    show_added(reports, target.as_json)
    if error := embedding_error(reports):
        failures.append(f"the text is stored, so do not add it again, but only its words can find it: {error}")
    if failures:
        _fail(failures)


def _fail(failures: list[str]) -> NoReturn:
    raise click.ClickException("\nError: ".join(map(one_line, failures)))


def _steps(paths: tuple[str, ...], options: _Options) -> list[Callable[[prismdb.Scope], prismdb.AddReport]]:
    """A write per path. What can be refused without opening the database is refused here."""
    steps: list[Callable[[prismdb.Scope], prismdb.AddReport]] = []
    distinct = dict.fromkeys(paths or [STANDARD_INPUT])
    for path in distinct:
        if is_piped(path):
            data = read_piped(path)
            steps.append(partial(add_piped, data, options.role, options.storing, options.reading))
            continue
        if not os.path.lexists(path):
            raise prismdb.InputError(f"there is no file or folder {path!r:.200}; to add words as a message, use --text")
        storing = options.storing
        if len(distinct) > 1 and storing["source"]:  # or one document would be taken for a revision of another
            storing = storing | {"source": f"{storing['source']}/{Path(path)}"}
        steps.append(partial(prismdb.Scope.add_file, path=path, **storing, **options.reading))
    return steps


def _add_text(text: str, options: _Options, memory: prismdb.Scope) -> prismdb.AddReport:
    if not text.strip():
        raise prismdb.InputError("--text is empty, so there is nothing to add")
    return memory.add({"role": options.role, "content": text}, **options.storing)
