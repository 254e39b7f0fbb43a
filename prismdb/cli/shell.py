"""The query shell, and scripts of several statements."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

import prismdb
from prismdb.cli.output import note, safe
from prismdb.cli.rows import FORMATS, Rows

_HISTORY_LINES = 1_000
_STATEMENT = re.compile(r"""(?:--[^\n]*|'[^']*'|"[^"]*"|[^;'"])*+;""")
_BLANK = re.compile(r"(?:\s|--[^\n]*)*+;?")
_HELP = """\
SELECT * | columns | COUNT(*), MIN(x), MAX(x)  FROM capsules | messages | sources | edges
  [SEARCH 'text' | MATCH 'words "a phrase"' NEAR 'text']  [WHERE predicate]  [AS OF 'time']
  [FOLLOW relations [DEPTH n]]  [GROUP BY columns]  [ORDER BY columns]  [LIMIT n]  [BUDGET tokens];
EXPLAIN [ANALYZE] SELECT ...;

.table  .json  .csv   choose the output
.quit                 leave, as Ctrl-D does"""


def split_statements(text: str) -> tuple[list[str], str]:
    """The statements that a semicolon ends, and the unfinished rest."""
    pieces, start = [], 0
    while match := _STATEMENT.match(text, start):
        pieces.append(match[0].strip())
        start = match.end()
    rest = "" if _BLANK.fullmatch(text, start) else text[start:]
    return [piece for piece in pieces if not _BLANK.fullmatch(piece)], rest


def shell(run: Callable[[str], Rows], output: str) -> None:
    note("End a statement with ;  Type .help for help, and .quit to leave.")
    pending = ""
    with _history():
        while True:
            try:
                line = input("    ...> " if pending else "prismdb> ")
                command = "" if pending else line.strip().removesuffix(";").lower()
                if command in (".quit", ".exit", "quit", "exit"):
                    return
                if command.startswith(".") and command[1:] in FORMATS:
                    output = command[1:]
                elif command.startswith(".") or command == "help":
                    click.echo(_HELP)
                else:
                    statements, pending = split_statements(f"{pending}{line}\n")
                    for statement in statements:
                        FORMATS[output](run(statement))
            except prismdb.PrismError as error:
                click.echo(f"Error: {safe(str(error))}", err=True)
            except KeyboardInterrupt:
                pending = ""
                click.echo()
            except EOFError:
                click.echo()
                return


@contextmanager
def _history() -> Iterator[None]:
    """Line editing. What was typed is saved only on request, since `forget` could not reach it."""
    try:
        import readline
    except ImportError:
        yield
        return
    if not (path := os.environ.get("PRISMDB_HISTORY")):
        yield
        return
    readline.set_history_length(_HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(path)
    try:
        yield
    finally:
        with suppress(OSError):
            Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            Path(path).touch(mode=0o600)
            readline.write_history_file(path)
