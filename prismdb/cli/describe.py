"""The `describe` command."""

from typing import Any

import click

from prismdb.cli.options import database_options, json_object
from prismdb.cli.target import Target


@click.command()
@database_options
@click.argument("source")
@click.option("--title", help="The source's title; an empty one removes it.")
@click.option("--metadata", metavar="JSON", callback=json_object, help="Keys to set; null removes one.")
def describe(target: Target, source: str, title: str | None, metadata: dict[str, Any] | None) -> None:
    """Give a source a title or metadata.

    Both can be queried, and lead recall to its text.
    """
    if title is None and metadata is None:
        raise click.UsageError("give --title, --metadata or both")
    with target.open(embedder=None) as memory:
        memory.describe(source, title=title, metadata=metadata)
    target.report({"described": source}, f"Described the source {source!r}.")
