"""`prismdb query`."""

import json
import sys
from functools import partial

import click

from prismdb.cli.options import database_options, timezone_option
from prismdb.cli.rows import FORMATS
from prismdb.cli.shell import shell, split_statements
from prismdb.cli.target import Target


@click.command()
@database_options
@click.argument("statement", required=False)
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@click.option(
    "-p",
    "--param",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="Bind :NAME to text, or with NAME:=VALUE to a JSON value.",
)
@timezone_option
def query(target: Target, statement: str | None, as_csv: bool, assignments: tuple[str, ...]) -> None:
    """Run a statement of the query language.

    Without one, open a shell, or run the statements on standard input.

    \b
      prismdb query memory.prism "SELECT time, text FROM capsules SEARCH 'deadline' LIMIT 5"
    """
    if as_csv and target.as_json:
        raise click.UsageError("choose one of --csv and --json")
    output = "csv" if as_csv else "json" if target.as_json else "table"
    params = dict(map(_parameter, assignments))
    with target.open(read_only=True) as memory:
        run = partial(memory.query, params=params)
        if statement is not None:
            FORMATS[output](run(statement))
        elif sys.stdin.isatty():
            shell(run, output)
        else:
            statements, rest = split_statements(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
            for each in filter(None, (*statements, rest.strip())):
                FORMATS[output](run(each))


def _parameter(assignment: str) -> tuple[str, object]:
    name, equals, value = assignment.partition("=")
    if not equals:
        raise click.BadParameter(f"{assignment!r:.60} is not NAME=VALUE", param_hint="--param")
    if not name.endswith(":"):
        return name, value
    try:
        return name[:-1], json.loads(value)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"{value!r:.60} is not JSON; for text use NAME=VALUE", param_hint="--param") from error
