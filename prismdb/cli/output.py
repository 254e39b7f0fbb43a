"""Writing to the terminal. Stored text goes through `safe`, so that it is shown and never obeyed."""

import dataclasses
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path

import click

import prismdb

_ITEMS_SHOWN = 3
# Control characters start escape sequences, and directional overrides reorder what is shown.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """The text, with what a terminal would act on spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return safe(" ".join(text.split()))


def echo(text: str) -> None:
    click.echo(safe(text))


def note(text: str) -> None:
    """A remark for the person, kept out of the output that a pipe receives."""
    click.secho(one_line(text), err=True, dim=True)


def write_private(path: Path, text: str) -> None:
    """A new file is readable by its owner alone, as the database is."""
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)


def echo_json(value: object) -> None:
    """Any result as UTF-8 JSON, with text exact, pointers in their string form and times in ISO 8601."""
    text = json.dumps(value, default=_plain, ensure_ascii=False, indent=2)
    click.echo(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def echo_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(safe(name))) for name in header or ()), show_header=bool(header), box=None)
    table.pad_edge = False
    for row in rows:
        table.add_row(*(Text(safe(str(cell))) for cell in row))
    for column in table.columns:
        column.overflow = "fold"
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # a pipe gets whole lines
    with console.capture() as capture:
        console.print(table)
    for line in capture.get().splitlines():
        click.echo(line.rstrip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_of(items: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    more = len(items) - _ITEMS_SHOWN
    return "; ".join(items[:_ITEMS_SHOWN]) + (f"; and {more:,} more" if more > 0 else "")


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, prismdb.Pointer):
        names = (field.name for field in dataclasses.fields(value))
        fields = {name: getattr(value, name) for name in names if not name.startswith("_")}
        if isinstance(pointer := fields.get("pointer"), prismdb.Pointer):  # its string form leaves out the place
            fields |= {"source": pointer.source, "place": pointer.place}
        return fields
    return str(value)
