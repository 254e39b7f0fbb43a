"""Commands that look after the whole file."""

from pathlib import Path

import click

from prismdb.cli.options import Decorator, file_options, language_option
from prismdb.cli.output import counted, echo, echo_json
from prismdb.cli.reports import show_maintained
from prismdb.cli.target import Target

_overwrite_option = click.option("--overwrite", is_flag=True, help="Replace DESTINATION if it exists.")


def _path_argument(name: str) -> Decorator:
    def no_dash(context: click.Context, argument: click.Parameter, path: str) -> Path:
        if path == "-":
            raise click.BadParameter("give a file's path; standard input and output are not supported here")
        return Path(path)

    return click.argument(name, type=click.Path(readable=False), callback=no_dash)


@click.command()
@file_options
def verify(target: Target) -> None:
    """Check every pointer, hash, edge and snapshot."""
    with target.open_file(read_only=True, embedder=None) as db:
        report = db.verify()
    if target.as_json:
        echo_json({"ok": report.ok, "problems": report.problems, "fingerprint": report.fingerprint})
    else:
        echo("\n".join(report.problems) or f"The file is sound. Its content's fingerprint is {report.fingerprint}")
    if not report.ok:
        raise click.ClickException(f"found {counted(len(report.problems), 'problem')} in {target.path}")


@click.command()
@file_options
@click.option("--deadline", type=click.FloatRange(min=0), metavar="SECONDS", help="Stop after this long.")
@click.option("--budget", type=click.IntRange(min=1), metavar="ITEMS", help="Stop after this much work.")
@click.option("--retry", is_flag=True, help="Give parked passages another chance.")
def maintain(target: Target, deadline: float | None, budget: int | None, retry: bool) -> None:
    """Do pending work: embedding, derived capsules and snapshots."""
    with target.open_file(progress=True, maintenance="manual") as db:
        report = db.maintain(deadline, budget=budget, retry=retry)
    show_maintained(report, target.as_json, "Nothing is pending.")


@click.command()
@file_options
@language_option
def reindex(target: Target) -> None:
    """Cut, derive and embed everything anew.

    With --embedder, the file changes to that model. Pointers stay valid.
    """
    choice = target.embedder_option()
    # With no choice made, opening with the default refuses a file that was made with another model.
    opening = target.open_file(progress=True, embedder=None) if choice else target.open_file(progress=True)
    with opening as db:
        report = db.reindex(**choice)
    show_maintained(report, target.as_json, "Reindexed.")


@click.command()
@file_options
@_path_argument("destination")
@_overwrite_option
def backup(target: Target, destination: Path, overwrite: bool) -> None:
    """Write a consistent copy, also while others write."""
    with target.open_file(read_only=True, embedder=None) as db:
        db.backup(destination, overwrite=overwrite)
    _show_written(target, destination)


@click.command()
@file_options
@_path_argument("destination")
@_overwrite_option
def export(target: Target, destination: Path, overwrite: bool) -> None:
    """Write all scopes as JSON Lines."""
    with target.open_file(read_only=True, embedder=None) as db:
        db.export(destination, overwrite=overwrite)
    _show_written(target, destination)


@click.command()
@file_options
@_path_argument("export")
@language_option
def restore(target: Target, export: Path) -> None:
    """Read an export into a new or empty FILE."""
    with target.creating() as db:
        report = db.restore(export)
        scopes = db.scopes()
    show_maintained(report, target.as_json, f"Restored {counted(len(scopes), 'scope')}.")


def _show_written(target: Target, destination: Path) -> None:
    if target.as_json:
        echo_json({"path": destination})
    else:
        echo(f"Wrote {destination}")
