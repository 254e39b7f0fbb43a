"""The `stats` command."""

from collections.abc import Iterator
from typing import Any

import click

import prismdb
from prismdb.cli.options import database_options
from prismdb.cli.output import counted, echo_json, echo_table, one_line
from prismdb.cli.target import Target

_SCOPES_SHOWN = 20


@click.command()
@database_options
@click.option("--sources", "list_sources", is_flag=True, help="Also list the scope's visible sources.")
def stats(target: Target, list_sources: bool) -> None:
    """Count what a scope holds, and the work that is pending."""
    with target.open_file(read_only=True, embedder=None) as db:
        memory = target.scope_of(db)
        facts = db.stats() | memory.stats() | {"scope_names": db.scopes()}
        if isinstance(db, prismdb.Folder):
            facts["scope_file"] = db.path_of(memory.name)
        if list_sources:
            facts["source_names"] = memory.sources()
        sources = _described_sources(memory) if list_sources else []
    if target.as_json:
        echo_json(facts)
    else:
        echo_table(None, _rows(facts, sources))


def _described_sources(memory: prismdb.Scope) -> list[str]:
    """An agent's log is named by a UUID, so its folder and title say which it is."""
    rows = memory.query("SELECT name, meta.cwd AS folder, title FROM sources")
    return [
        "  ".join([repr(row["name"]), *(one_line(str(row[key])) for key in ("folder", "title") if row[key])])
        for row in rows
    ]


def _rows(facts: dict[str, Any], sources: list[str]) -> Iterator[tuple[str, str]]:
    from rich.filesize import decimal

    scopes = facts["scope_names"]
    more = f" and {len(scopes) - _SCOPES_SHOWN:,} more" if len(scopes) > _SCOPES_SHOWN else ""
    if "files" in facts:
        yield "Folder", f"{facts['path']} ({decimal(facts['bytes'])}, {counted(facts['files'], 'file')})"
    else:
        yield "File", f"{facts['path']} ({decimal(facts['bytes'])}, format {facts['format']})"
    yield "Embedder", facts["embedder"] or "none"
    if facts["language"]:
        yield "Language", facts["language"]
    yield "Scopes", ", ".join(map(repr, scopes[:_SCOPES_SHOWN])) + more or "none"
    if facts["scope"] not in scopes:
        yield "Scope", f"{facts['scope']!r} holds nothing" + "; choose one with --scope" * bool(scopes)
        return
    yield "", ""
    yield "Scope", repr(facts["scope"])
    if "scope_file" in facts:
        yield "Its file", facts["scope_file"].name
    yield "Sources", f"{facts['sources']:,}"
    yield from (("", source) for source in sources)
    yield "Messages", _with_parts(facts["messages"], {"hidden": facts["hidden"], "old revisions": facts["revisions"]})
    yield "Capsules", _with_parts(facts["capsules"], facts["kinds"])
    yield "Edges", f"{facts['edges']:,}"
    yield "Vectors", f"{facts['vectors']:,}"
    yield "Pending", _parts(facts["backlog"]) or "nothing"
    yield from (("Parked", f"{each['pointer']}: {each['cause']}") for each in facts["parked"])


def _with_parts(total: int, parts: dict[str, int]) -> str:
    return f"{total:,} ({_parts(parts)})" if any(parts.values()) else f"{total:,}"


def _parts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)
