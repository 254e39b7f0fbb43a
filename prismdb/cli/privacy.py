"""`hide` and `unhide`."""

import click

from prismdb.cli.options import database_options
from prismdb.cli.selection import Selection, selection_options
from prismdb.cli.target import Target


@click.command()
@database_options
@selection_options
def hide(target: Target, selection: Selection | None) -> None:
    """Take a message or a source out of every read, reversibly."""
    selection = _required(selection)
    with target.open(embedder=None) as memory:
        memory.hide(**selection.keywords())
    target.report({"hidden": selection}, f"Hid {selection}.")


@click.command()
@database_options
@selection_options
def unhide(target: Target, selection: Selection | None) -> None:
    """Bring back what `hide` took out."""
    selection = _required(selection)
    with target.open(embedder=None) as memory:
        memory.unhide(**selection.keywords())
    target.report({"unhidden": selection}, f"Unhid {selection}.")


def _required(selection: Selection | None) -> Selection:
    if selection is None:
        raise click.UsageError("give a pointer, or --source with or without --message")
    return selection
