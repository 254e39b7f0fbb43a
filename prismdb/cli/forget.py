"""`forget`: erasing a message, a source, a note or a scope, or the messages that match or are old."""

from contextlib import nullcontext

import click

import prismdb
from prismdb.cli.options import database_options, yes_option
from prismdb.cli.output import counted, echo, echo_json, first_of, note, one_line
from prismdb.cli.selection import Selection, selection_options
from prismdb.cli.target import Handle, Target

_PREVIEW_CHARS = 100


@click.command()
@database_options
@selection_options
@click.option("--note", "note_id", metavar="ID", help="Erase one note.")
@click.option("--whole-scope", is_flag=True, help="Erase all of the scope that --scope names.")
@click.option("--where", metavar="PREDICATE", help="Erase each message of which any revision matches, hidden or not.")
@click.option("--before", metavar="TIME", help="Erase the messages dated before this, but no document changed since.")
@click.option("--all-scopes", is_flag=True, help="With --where or --before: in every scope.")
@click.option("--dry-run", is_flag=True, help="With --where or --before: only count.")
@yes_option
def forget(
    target: Target,
    selection: Selection | None,
    note_id: str | None,
    whole_scope: bool,
    where: str | None,
    before: str | None,
    all_scopes: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Erase messages, a source, a note or a scope for good."""
    if whole_scope and (selection or target.scope is None):
        raise click.UsageError("--whole-scope needs --scope, and takes no pointer or --source")
    if sum(each is not None for each in (selection, note_id, whole_scope or None, where, before)) != 1:
        raise click.UsageError(
            "give a pointer, or --source with or without --message, or --note, --whole-scope, --where or --before"
        )
    if all_scopes and target.scope is not None:
        raise click.UsageError("give either --scope or --all-scopes")
    if (all_scopes or dry_run) and where is None and before is None:
        raise click.UsageError("--all-scopes and --dry-run go with --where or --before")
    with target.open_file(embedder=None, read_only=dry_run) as db:
        if selection:
            _forget_selection(target, db, selection, yes)
        elif note_id is not None:
            _forget_note(target, db, note_id, yes)
        elif whole_scope:
            _forget_scope(target, db, yes)
        else:
            _forget_many(target, db, where, before, all_scopes, dry_run, yes)


def _forget_selection(target: Target, db: Handle, selection: Selection, yes: bool) -> None:
    memory = target.scope_of(db)
    if not yes:
        _confirm(_describe(memory, selection))
    if selection.message is None:
        memory.forget_source(selection.source)
    else:
        memory.forget(source=selection.source, message=selection.message)
    target.report({"forgotten": {"scope": memory.name} | selection.keywords()}, f"Erased {selection}.")


def _forget_note(target: Target, db: Handle, note_id: str, yes: bool) -> None:
    memory = target.scope_of(db)
    if not yes:
        _confirm(f"the note {note_id} in the scope {memory.name!r}")
    memory.forget_note(note_id)
    target.report({"forgotten": {"scope": memory.name, "note": note_id}}, f"Erased the note {note_id}.")


def _forget_scope(target: Target, db: Handle, yes: bool) -> None:
    memory = target.scope_of(db)
    what = f"the scope {memory.name!r}"
    if not yes:
        stats = target.existing_scope_of(db).stats()
        _confirm(f"{what}: {counted(stats['messages'], 'message')} in {counted(stats['sources'], 'source')}")
    db.forget_scope(memory.name)
    target.report({"forgotten": {"scope": memory.name}}, f"Erased {what}.")


def _forget_many(
    target: Target, db: Handle, where: str | None, before: str | None, all_scopes: bool, dry_run: bool, yes: bool
) -> None:
    def run(name: str, dry_run: bool) -> prismdb.RetentionReport:
        if before is not None:
            return db.scope(name).forget_before(before, dry_run=dry_run)
        return prismdb.RetentionReport(db.scope(name).forget_where(where or "", dry_run=dry_run), {})

    names = (all_scopes and db.scopes()) or [target.scope_of(db).name]
    if not all_scopes and where is not None:  # retention runs again and again, and may well have emptied its scope
        target.existing_scope_of(db)
    reports = {name: run(name, dry_run=True) for name in names}
    affected = [name for name in names if reports[name].erased]
    place = counted(len(affected), "scope") if all_scopes else f"the scope {names[0]!r}"
    if affected and not dry_run:
        if not yes:
            _confirm(f"{counted(sum(each.erased for each in reports.values()), 'message')} in {place}")
        with db.batch() if isinstance(db, prismdb.Database) and all_scopes else nullcontext():  # one rewrite for all
            reports |= {name: run(name, dry_run=False) for name in affected}
    erased = sum(each.erased for each in reports.values())
    undated = sum(sum(each.undated.values()) for each in reports.values())
    if target.as_json:
        echo_json({"erased": erased, "undated": undated, "dry_run": dry_run, "scopes": reports})
        return
    echo(f"{'Would erase' if dry_run else 'Erased'} {counted(erased, 'message')} in {place}.")
    if undated:
        sources = [repr(source) for each in reports.values() for source in each.undated]
        note(f"Kept {counted(undated, 'undated message')}, in {first_of(sources)}.")


def _confirm(what: str) -> None:
    click.echo(f"This erases {one_line(what)}.", err=True)
    click.echo("Earlier revisions, and notes that cite the text, go too. It cannot be undone.", err=True)
    if not click.confirm("Erase?", err=True):
        raise click.ClickException("nothing was erased")


def _describe(memory: prismdb.Scope, selection: Selection) -> str:
    what = f"{selection} in the scope {memory.name!r}"
    erasure = memory.preview_forget(**selection.keywords())
    if selection.message is None:
        hidden = f", {erasure.hidden:,} of them hidden" if erasure.hidden else ""
        return f"{what}: {counted(erasure.messages, 'message')}{hidden}"
    if erasure.hidden:
        return f"{what}, which is hidden"
    [row] = memory.query(
        "SELECT role, text FROM messages WHERE source = :source AND id = :message", selection.keywords()
    )
    return f'{what}, by {row["role"]}: "{row["text"][:_PREVIEW_CHARS]}{"..." * (len(row["text"]) > _PREVIEW_CHARS)}"'
