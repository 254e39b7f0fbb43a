"""The `browse` command: how long each page of `prismdb browse` takes on a large memory."""

import html
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, Request, build_opener

import click

import prismdb
from bench import options
from bench.embedders import default_embedder
from bench.finding import find_beam
from bench.measure import describe_machine, figure, machine, seconds_of, table

_TURNS = 5  # in each short source
_LINE_CHARS = range(40, 200)
_START, _STEP = 1_600_000_000, 600  # seconds
_ROUNDS = 5
_OPENER = build_opener(ProxyHandler({}))


@click.command()
@click.argument("beam", type=options.FOLDER)
@click.option(
    "--out", type=options.NEW_FOLDER, default="runs/browse", show_default=True, help="The memory is kept here."
)
@click.option("--sources", type=click.IntRange(1), default=20_000, show_default=True)
@click.option("--messages", type=click.IntRange(2), default=100_000, show_default=True, help="In the long source.")
@options.vector_cache
def browse(beam: Path, out: Path, sources: int, messages: int, vector_cache: Path | None) -> None:
    """Time the pages of `prismdb browse`."""
    options.require("flask", "waitress")
    out.mkdir(parents=True, exist_ok=True)
    with prismdb.open(path := out / f"{sources}-{messages}.prism", embedder=default_embedder(vector_cache)) as db:
        if not db.scopes():
            _fill(db, beam, sources, messages)
        db.maintain()
        [middle] = db.query("SELECT pointer FROM messages WHERE source = 'long' AND position = ?", [messages // 2])
    pages = {
        "Overview": "./",
        "Sources": "sources",
        "Sources, filtered and in the order of titles": "sources?text=the&order=title",
        "The long conversation's last page": f"source/long?start={messages}",
        "A pointer into its middle": f"at?{urlencode(middle)}",
        "Find, in all messages": "find?text=deadline",
        "Ask": f"ask?{urlencode({'question': find_beam(beam)[0].questions()[0].text})}",
        "Query, `SELECT * FROM capsules`": "query?statement=SELECT+*+FROM+capsules",
        "Hidden": "hidden",
    }
    with _served(path) as home:
        rows = [(name, _times(urljoin(home, page))) for name, page in pages.items()]
        rows += _corrections(home)
    click.echo(f"{describe_machine(machine())}.\n")
    click.echo(table(["Seconds", "First", "Later"], ([name, *map(figure, times)] for name, times in rows)))


def _fill(db: prismdb.Database, beam: Path, sources: int, messages: int) -> None:
    said = (message for conversation in find_beam(beam) for message in conversation.messages())
    lines = dict.fromkeys(line for each in said for line in each["content"].splitlines() if len(line) in _LINE_CHARS)
    turns = (
        {"role": role, "content": line, "timestamp": _START + _STEP * number}
        for number, (role, line) in enumerate(zip(cycle(("user", "assistant")), cycle(lines)))
    )
    with db.batch():
        db.add(list(islice(turns, messages)), source="long")
        for number in range(sources):
            short = list(islice(turns, _TURNS))
            db.add(short, source=f"chat-{number}", title=str(short[0]["content"])[:40])


@contextmanager
def _served(path: Path) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, "-m", "prismdb", "browse", path], stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout
        try:
            yield urljoin(server.stdout.readline().strip(), "scope/default/")
        finally:
            server.terminate()


def _times(address: str) -> tuple[float, float]:
    first, *later = (seconds_of(_fetch, address) for _ in range(1 + _ROUNDS))
    return first, statistics.median(later)


def _corrections(home: str) -> list[tuple[str, tuple[float, float]]]:
    """Each until the page that follows it has come."""

    def press(page: str, action: str) -> float:
        form = re.findall(rf'method="post" action="([^"]*/{action}\?pointer[^"]*)"', _fetch(urljoin(home, page)))[0]
        return seconds_of(partial(_fetch, method="POST"), urljoin(home, html.unescape(form)))

    def forget() -> float:
        link = re.findall(r'href="([^"]*/forget/message[^"]*)"', _fetch(urljoin(home, "source/long")))[0]
        return press(html.unescape(link), "forget/message")

    hiding = [press("source/long", action) for action in ("hide", "unhide")]
    return [("Hide or unhide a message", (hiding[0], hiding[1])), ("Forget a message", (forget(), forget()))]


def _fetch(address: str, method: str = "GET") -> str:
    with _OPENER.open(Request(address, method=method)) as response:
        return str(response.read().decode())
