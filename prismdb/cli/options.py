"""Options that several commands share.

Under `@database_options` a command receives `target: Target`, and under `@filter_options`, `filters: dict`.
The target takes in `@timezone_option` and `@language_option` too.
"""

import json
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from prismdb.cli.target import Target

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

_HOSTED_OPTIONS = (
    ("url", "base_url", "URL", str, "The endpoint of an openai: embedder."),
    ("key-env", "api_key_env", "NAME", str, "The variable that holds its key.  [default: OPENAI_API_KEY]"),
    ("dimensions", "dimensions", "N", int, "Ask it for shorter vectors."),
    ("query-prefix", "query_prefix", "TEXT", str, "What its model expects before a question."),
    ("document-prefix", "document_prefix", "TEXT", str, "What its model expects before stored text."),
    ("max-tokens", "max_tokens", "N", int, "The longest input that its model reads."),
    ("batch-tokens", "batch_tokens", "N", int, "The most to send in one request.  [default: 8000]"),
    ("timeout", "timeout", "SECONDS", float, "How long one attempt may take.  [default: 180]"),
)
_FILTER_OPTIONS = (
    ("source", "NAME", "Only this conversation or document."),
    ("role", "ROLE", "Only this role, such as user or assistant."),
    ("kind", "KIND", "Only this kind of capsule, such as span, note or update."),
    ("since", "TIME", "Only messages from this ISO date or time on."),
    ("until", "TIME", "Only messages up to this date or time."),
    ("as_of", "TIME", "Read the memory as it stood at this date or time."),
    ("project", "NAME|FOLDER", "Only this project, and sources that have none."),
    ("where", "PREDICATE", "A predicate of the query language."),
)
_REPEATABLE = ("source", "role", "kind")


def database_options(command: Command) -> Command:
    """`file_options`, and `--scope`."""
    return file_options(
        click.option("--scope", metavar="NAME", help="The user or tenant.  [default: default]")(command)
    )


def file_options(command: Command) -> Command:
    """The FILE argument, `--json`, and the embedder's options. Put it above other arguments."""

    @wraps(command)
    def with_target(file: str, as_json: bool, embedder: str | None, scope: str | None = None, **others: Any) -> None:
        hosted = _take(others, {f"embedder_{flag.replace('-', '_')}": name for flag, name, *_ in _HOSTED_OPTIONS})
        locale = {name: value for name in ("timezone", "language") if (value := others.pop(name, None))}
        is_folder = file.endswith("/") or os.path.isdir(file)  # noqa: PTH112 - this one raises nothing
        command(target=Target(Path(file), is_folder, scope, as_json, embedder, hosted, locale), **others)

    return _decorated(
        with_target,
        click.argument("file", type=click.Path(readable=False)),
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
        click.option(
            "--embedder",
            metavar="MODEL",
            envvar="PRISMDB_EMBEDDER",
            help="An ONNX model's hub name or folder, openai:MODEL, or none for text search alone.",
        ),
        *(_hosted_option(flag, metavar, kind, text) for flag, _, metavar, kind, text in _HOSTED_OPTIONS),
    )


def filter_options(command: Command) -> Command:
    """The filters of `recall`, `search` and `answer`. `filters` holds those that were given."""

    @wraps(command)
    def with_filters(**others: Any) -> None:
        filters = _take(others, {name: name for name, *_ in _FILTER_OPTIONS})
        command(filters=filters, **others)

    options = (
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, multiple=name in _REPEATABLE, help=text)
        for name, metavar, text in _FILTER_OPTIONS
    )
    return _decorated(with_filters, *options)


def budget_option(default: int = 4000) -> Decorator:
    text = "The most that a pack may hold."
    return click.option(
        "--budget", type=click.IntRange(min=1), default=default, metavar="TOKENS", show_default=True, help=text
    )


timezone_option = click.option(
    "--timezone",
    metavar="ZONE",
    envvar="PRISMDB_TIMEZONE",
    help="Your time zone, such as Europe/Berlin.  [default: this machine's]",
)
language_option = click.option(
    "--language", metavar="CODE", help="The language for stems and stop words, such as de. The file keeps it."
)
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
now_option = click.option(
    "--now",
    metavar="TIME",
    help='The date or time that "last week" counts from. Its offset, if any, is the default zone.',
)


def _hosted_option(flag: str, metavar: str, kind: type, text: str) -> Decorator:
    variable = f"PRISMDB_EMBEDDER_{flag.replace('-', '_').upper()}"
    return click.option(f"--embedder-{flag}", metavar=metavar, type=kind, envvar=variable, help=text)


def _take(values: dict[str, Any], renamed: dict[str, str]) -> dict[str, Any]:
    taken = {name: values.pop(key) for key, name in renamed.items()}
    return {name: value for name, value in taken.items() if value not in (None, ())}


def _decorated(command: Command, *decorators: Decorator) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def json_object(context: click.Context, option: click.Parameter, text: str | None) -> dict[str, Any] | None:
    if text is None:
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise click.BadParameter('give a JSON object, such as \'{"project": "bakery"}\'')
    return value
