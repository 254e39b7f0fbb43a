"""The `redact` command."""

from contextlib import nullcontext

import click

import prismdb
from prismdb.cli.options import database_options
from prismdb.cli.output import counted, note
from prismdb.cli.target import Target


@click.command()
@database_options
@click.option("--strict", is_flag=True, help="Replace passwords in every source, as in an agent's log.")
@click.option("--dry-run", is_flag=True, help="Only count them.")
def redact(target: Target, strict: bool, dry_run: bool) -> None:
    """Replace the credentials that are stored, for good.

    It covers every scope, unless --scope names one.
    """
    with target.open_file(maintenance="manual", read_only=dry_run, embedder=None) as db:
        scopes = list(map(db.scope, db.scopes())) if target.scope is None else [target.existing_scope_of(db)]
        # In a batch, a file with many scopes is rewritten once.
        with db.batch() if isinstance(db, prismdb.Database) and not dry_run else nullcontext():
            reports = [scope.redact(strict=strict, dry_run=dry_run) for scope in scopes]
    found, messages = sum(each.redacted for each in reports), sum(each.messages for each in reports)
    sentence = f"{'Found' if dry_run else 'Replaced'} {counted(found, 'credential')} in {counted(messages, 'message')}."
    target.report({"redacted": found, "messages": messages}, sentence if found else "No credentials were found.")
    if found and not dry_run:
        note("Backups, exports and the agents' own logs still hold them, so replace any that are still valid.")
        _catch_up(target)


def _catch_up(target: Target) -> None:
    """Apart from the rewrite, so that no embedder need work for the credentials to go."""
    try:
        with target.open_file(progress=True, maintenance="manual") as db:
            is_done = db.maintain().ok if isinstance(db, prismdb.Folder) else db.maintain().done
    except prismdb.PrismError:
        is_done = False
    if not is_done:
        note("The changed text is still to be embedded: run `prismdb maintain`.")
