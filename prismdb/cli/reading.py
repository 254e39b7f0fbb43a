"""Commands that read: `recall`, `profile`, `search` and `show`."""

import textwrap
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

import prismdb
from prismdb.cli.options import budget_option, database_options, filter_options, now_option, timezone_option
from prismdb.cli.output import counted, echo, echo_json, note, one_line, safe, write_private
from prismdb.cli.target import Target

_TRY_AGAIN = "try other words, or wider limits"
_pointers_option = click.option("--pointers", is_flag=True, help="List each quote's pointer under the pack.")
_html_option = click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write the pack as a page."
)


@click.command()
@database_options
@click.argument("question")
@budget_option()
@click.option("--intent", metavar="NAME", help="The kind of question, in place of the one that its words suggest.")
@now_option
@filter_options
@_pointers_option
@_html_option
@timezone_option
def recall(
    target: Target, question: str, filters: dict[str, Any], pointers: bool, html: Path | None, **options: Any
) -> None:
    """Print the quotes that bear on a question, ready for a prompt."""
    _print_pack(target, lambda memory: memory.recall(question, **options, **filters), pointers, html, _TRY_AGAIN)


@click.command()
@database_options
@budget_option(500)
@filter_options
@_pointers_option
@_html_option
@timezone_option
def profile(target: Target, budget: int, filters: dict[str, Any], pointers: bool, html: Path | None) -> None:
    """Print who the user is, and their standing instructions."""
    advice = "the user has said nothing lasting about themselves"
    _print_pack(target, lambda memory: memory.profile(budget=budget, **filters), pointers, html, advice)


def _print_pack(
    target: Target,
    read: Callable[[prismdb.Scope], prismdb.EvidencePack],
    pointers: bool,
    html: Path | None,
    advice: str,
) -> None:
    if html and html.exists() and not _is_replaceable(html):
        raise prismdb.InputError(f"{html} exists and is not a page; choose another path for --html")
    with target.open(read_only=True) as memory:
        pack = read(memory)
        if error := pack.trace["embedding"].get("error"):
            note(f"Searched by words alone: {error}")
        if not pack.found:
            _explain_nothing(memory, "no quote fits the budget" if pack.trace["candidates"] else advice)
    if html:
        write_private(html, pack.to_html())
    if target.as_json:
        fields = ("text", "tokens", "found", "confidence", "intent", "items", "trace")
        echo_json({name: getattr(pack, name) for name in fields})
    elif pack.found:
        echo(pack.text.rstrip("\n"))
        if pointers:
            echo("\n" + "\n".join(f"[{item.mark}] {item.pointer}" for item in pack.items))
        note(f"{counted(len(pack.items), 'quote')}, {pack.tokens:,} of {pack.trace['budget']:,} tokens")


@click.command()
@database_options
@click.argument("query")
@click.option("-k", "--limit", "k", type=click.IntRange(min=1), default=10, show_default=True, help="How many hits.")
@click.option(
    "--mode",
    type=click.Choice(["hybrid", "text", "vector"]),
    default="hybrid",
    show_default=True,
    help="Match by words, by meaning, or by both.",
)
@filter_options
@timezone_option
def search(target: Target, query: str, k: int, mode: str, filters: dict[str, Any]) -> None:
    """List the best matches, with their pointers."""
    with target.open(read_only=True, **({"embedder": None} if mode == "text" else {})) as memory:
        hits = memory.search(query, k=k, mode=mode, **filters)
        if not hits:
            _explain_nothing(memory, _TRY_AGAIN)
    if target.as_json:
        echo_json(hits)
        return
    for rank, hit in enumerate(hits, 1):
        kind = None if hit.kind == "span" else hit.kind
        who, score = hit.name or hit.role, f"score {hit.score:.3f}"
        facts = _facts(hit.pointer.source, hit.pointer.place, who, _when(hit.timestamp), kind, score)
        click.secho(f"{rank}. {facts}", bold=True)
        click.echo(textwrap.indent(safe(hit.text.strip()), "   "))
        click.secho(f"   {hit.pointer}\n", dim=True)


@click.command()
@database_options
@click.argument("pointer")
@click.option("--whole", is_flag=True, help="Print all of the message that the pointer leads into.")
@timezone_option
def show(target: Target, pointer: str, whole: bool) -> None:
    """Print the text that a pointer, or a short reference, names."""
    target = target.following(prismdb.Pointer.parse(pointer)) if ":" in pointer else target
    with target.open(read_only=True, embedder=None) as memory:
        message = memory.message(parsed := memory.expand(pointer))
        shown = message.pointer if whole else parsed
        text = memory.resolve(shown)
    if target.as_json:
        fields = {name: getattr(message, name) for name in ("role", "name", "timestamp", "session", "metadata")}
        echo_json({"text": text, "pointer": shown, "source": shown.source, "message": shown.message} | fields)
    else:
        note(_facts(shown.source, f"message {shown.message}", message.name or message.role, _when(message.timestamp)))
        echo(text)


def _is_replaceable(path: Path) -> bool:
    """A slip such as `--html memory.prism` must cost nothing."""
    return path.suffix.lower() in (".html", ".htm") or not path.stat().st_size


def _explain_nothing(memory: prismdb.Scope, advice: str) -> None:
    if memory.stats()["messages"]:
        note(f"Nothing found: {advice}.")
    else:
        note(f"Nothing found: the scope {memory.name!r} is empty. `prismdb stats` lists the scopes.")


def _when(timestamp: datetime | None) -> str | None:
    return f"{timestamp:%Y-%m-%d %H:%M}" if timestamp else None


def _facts(*facts: str | None) -> str:
    return one_line(", ".join(filter(None, facts)))
