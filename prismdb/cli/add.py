"""The `add` command."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

import prismdb
from prismdb.cli.bulk import jobs_option, of_scope, workers
from prismdb.cli.options import database_options, json_object, language_option
from prismdb.cli.output import one_line
from prismdb.cli.piped import STANDARD_INPUT, add_piped, is_piped, read_piped
from prismdb.cli.reports import embedding_error, show_added
from prismdb.cli.target import Target

_Step = Callable[[prismdb.Scope], prismdb.AddReport]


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
@click.option(
    "--column",
    "columns",
    metavar="FIELD=NAME",
    multiple=True,
    callback=_columns,
    help="Say which column holds a field, as in text=Body or speaker=2.",
)
@click.option("--date-order", metavar="dmy|mdy|ymd", help="How to read a date such as 03/04/2025.")
@click.option("--metadata", metavar="JSON", callback=json_object, help="An object to merge into each message's own.")
@click.option(
    "--project",
    metavar="FOLDER",
    type=click.Path(resolve_path=True),
    help="The working folder of the sources that have none.",
)
@click.option(
    "--redact/--no-redact", default=None, help="Replace credentials.  [default: in files, but not in messages]"
)
@click.option("--revive", is_flag=True, help="Store messages again that were forgotten.")
@click.option("--defer", is_flag=True, help="Store the text now, and leave embedding to `maintain`.")
@click.option("--scope-per-path", is_flag=True, help="In a folder, give each path a scope, named as it is.")
@jobs_option
@language_option
def add(
    target: Target,
    paths: tuple[str, ...],
    text: str | None,
    role: str | None,
    source: str | None,
    metadata: dict[str, Any] | None,
    project: str | None,
    redact: bool | None,
    revive: bool,
    defer: bool,
    scope_per_path: bool,
    jobs: int,
    **reading: Any,
) -> None:
    """Store chats, exports, documents or folders.

    FILE is created if need be. Importing a path again adds only what is new. With no path, or with -, messages are
    appended from standard input: JSON, JSON Lines, or plain text as one message.
    """
    storing = {"source": source, "metadata": metadata, "revive": revive, "project": project}
    options = _Options(storing | ({} if redact is None else {"redact": redact}), reading, role or "user")
    if text is not None and (paths or any(reading.values())):
        raise click.UsageError("--text is one message; give it without paths, --format, --column or --date-order")
    if role is not None and not all(map(is_piped, paths)):
        raise click.UsageError("--role is for --text and standard input; a file gives its own roles")
    if scope_per_path and (target.scope or not target.is_folder or not paths or any(map(is_piped, paths))):
        raise click.UsageError("--scope-per-path takes a folder as FILE, and paths; it takes no --scope")
    if jobs > 1 and not scope_per_path:
        raise click.UsageError("--jobs shares out scopes; give it with --scope-per-path")
    by_scope = _by_scope(paths) if scope_per_path else None
    steps: list[_Step] = _steps(paths, options) if text is None else [partial(_add_text, text, options)]

    with target.creating(maintenance="manual" if defer else "auto") as db:
        if by_scope and isinstance(db, prismdb.Folder):
            with workers(target, jobs) as pool:
                done = db.add_files(by_scope, **pool, **options.storing, **options.reading)
            reports, failures = list(done.results.values()), list(map(of_scope, done.failures.items()))
        else:
            reports, failures = _take(steps, target.scope_of(db))
        if not reports:
            _fail(failures)
    show_added(reports, target.as_json)
    if error := embedding_error(reports):
        failures.append(f"the text is stored, so do not add it again, but only its words can find it: {error}")
    if failures:
        _fail(failures)


def _take(steps: list[_Step], memory: prismdb.Scope) -> tuple[list[prismdb.AddReport], list[str]]:
    reports, failures = [], []
    for step in steps:
        try:
            reports.append(step(memory))
        except prismdb.InputError as failure:  # one bad file does not keep the others out
            failures.append(str(failure))
    return reports, failures


def _by_scope(paths: tuple[str, ...]) -> dict[str, Path]:
    by_scope: dict[str, Path] = {}
    for path in (Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100 - a link keeps its own name
        name = path.name if os.path.isdir(path) else path.stem  # noqa: PTH112
        if by_scope.setdefault(name, path) != path:
            raise click.UsageError(f"{by_scope[name]} and {path} would share the scope {name!r}; rename one")
    return by_scope


def _fail(failures: list[str]) -> NoReturn:
    raise click.ClickException("\nError: ".join(map(one_line, failures)))


def _steps(paths: tuple[str, ...], options: _Options) -> list[_Step]:
    """A write per path. What can be refused without opening the database is refused here."""
    steps: list[_Step] = []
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
