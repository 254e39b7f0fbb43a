"""Commands that look after the whole file or folder."""

from pathlib import Path

import click

import prismdb
from prismdb.cli.bulk import failures, jobs_option, workers
from prismdb.cli.options import Decorator, file_options, language_option
from prismdb.cli.output import counted, echo, echo_json, note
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
@jobs_option
def verify(target: Target, jobs: int) -> None:
    """Check every pointer, hash, edge and snapshot."""
    with target.open_file(read_only=True, embedder=None, progress=True) as db, workers(target, jobs) as pool:
        report = db.verify(**pool)
    if isinstance(report, prismdb.FolderReport):
        problems = [*(problem for each in report.results.values() for problem in each.problems), *failures(report)]
        prints: dict[str, object] = {"fingerprints": {name: each.fingerprint for name, each in report.results.items()}}
        sound = f"The folder is sound, with {counted(len(report.results), 'scope')}."
    else:
        problems, prints = report.problems, {"fingerprint": report.fingerprint}
        sound = f"The file is sound. Its content's fingerprint is {report.fingerprint}"
    if target.as_json:
        echo_json({"ok": report.ok, "problems": problems} | prints)
    else:
        echo("\n".join(problems) or sound)
    if not report.ok:
        raise click.ClickException(f"found {counted(len(problems), 'problem')} in {target.path}")


@click.command()
@file_options
@click.option("--deadline", type=click.FloatRange(min=0), metavar="SECONDS", help="Stop after this long.")
@click.option("--budget", type=click.IntRange(min=1), metavar="ITEMS", help="Stop after this much work.")
@click.option("--retry", is_flag=True, help="Give parked passages another chance.")
@jobs_option
def maintain(target: Target, deadline: float | None, budget: int | None, retry: bool, jobs: int) -> None:
    """Do pending work: embedding, derived capsules and snapshots."""
    with target.open_file(progress=True, maintenance="manual") as db, workers(target, jobs) as pool:
        report = db.maintain(deadline, budget=budget, retry=retry, **pool)
    show_maintained(report, target.as_json, "Nothing is pending.")


@click.command()
@file_options
@language_option
@jobs_option
@click.option("--resume", is_flag=True, help="In a folder, only finish the files that have the --embedder already.")
def reindex(target: Target, jobs: int, resume: bool) -> None:
    """Cut, derive and embed everything anew.

    With --embedder, the file changes to that model. Pointers stay valid.
    """
    choice = target.embedder_option()
    if resume and not (choice and target.is_folder):
        raise click.UsageError("--resume is for a folder whose change to an --embedder was cut short")
    # With no choice made, opening with the default refuses a file that was made with another model.
    opening = target.open_file(progress=True, embedder=None) if choice else target.open_file(progress=True)
    with opening as db, workers(target, jobs) as pool:
        report = db.reindex(**choice, **pool, resume=resume) if isinstance(db, prismdb.Folder) else db.reindex(**choice)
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
@click.option("--scope", metavar="NAME", help="Export this scope alone.")
@_overwrite_option
def export(target: Target, destination: Path, overwrite: bool) -> None:
    """Write all scopes, or one, as JSON Lines."""
    with target.open_file(read_only=True, embedder=None) as db:
        db.export(destination, scope=target.scope, overwrite=overwrite)
    _show_written(target, destination)


@click.command()
@file_options
@_path_argument("export")
@language_option
def restore(target: Target, export: Path) -> None:
    """Read an export into a FILE that has none of its scopes."""
    with target.creating() as db:
        earlier, report = db.scopes(), db.restore(export)
        scopes = set(db.scopes()).difference(earlier)
    show_maintained(report, target.as_json, f"Restored {counted(len(scopes), 'scope')}.")


@click.command()
@file_options
@_path_argument("folder")
def split(target: Target, folder: Path) -> None:
    """Copy each scope into a file of its own, in a new FOLDER."""
    with target.open_file(read_only=True, embedder=None) as db:
        if not isinstance(db, prismdb.Database):
            raise click.UsageError("give the file to split first, and then the folder to make")
        db.split(folder)
        scopes = len(db.scopes())
    if target.as_json:
        echo_json({"path": folder, "scopes": scopes})
    else:
        echo(f"Copied {counted(scopes, 'scope')} into {folder}")
        note(f"{target.path} still holds all of it. Delete it once its users have moved, or erasures will miss it.")


def _show_written(target: Target, destination: Path) -> None:
    target.report({"path": destination}, f"Wrote {destination}")
