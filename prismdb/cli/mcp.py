"""`prismdb mcp`."""

from __future__ import annotations

import threading
from contextlib import ExitStack

import click

import prismdb
from prismdb.cli.options import database_options, language_option, timezone_option
from prismdb.cli.target import Target

MCP_NEEDED = "the server needs version 2 of the mcp package: pip install 'mcp>=2'"

_UNEXPANDED = "${workspaceFolder}"  # as Cursor passes it outside a window


@click.command()
@database_options
@click.option("--project", metavar="FOLDER", help="Keep every tool to this folder's project.")
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
@click.option("--allow-forget", is_flag=True, help="Offer the tool that erases a message.")
@timezone_option
@language_option
def mcp(target: Target, project: str | None, read_only: bool, allow_forget: bool) -> None:
    """Serve one scope to an MCP client, on standard input and output."""
    if read_only and allow_forget:
        raise click.UsageError("--read-only forbids what --allow-forget allows; give one of them")
    try:
        from prismdb.integrations.mcp import build_server
    except ImportError:  # missing, or too old
        raise prismdb.PrismError(MCP_NEEDED) from None

    folder = "." if project == _UNEXPANDED else project
    with ExitStack() as closing:
        memory = _OpenedLate(target, read_only, closing)
        build_server(memory, read_only=read_only, allow_forget=allow_forget, project=folder).run()
        memory()  # a file that cannot be opened fails the command, even if no tool was called


class _OpenedLate:
    """Gives the scope, which is opened at the first call. If that fails, the next call tries again."""

    def __init__(self, target: Target, read_only: bool, closing: ExitStack) -> None:
        self._target, self._read_only, self._closing = target, read_only, closing
        self._lock = threading.Lock()
        self._memory: prismdb.Scope | None = None

    def __call__(self) -> prismdb.Scope:
        with self._lock:
            if self._memory is None:
                opening = self._target.open(create=not self._read_only, read_only=self._read_only)
                self._memory = self._closing.enter_context(opening)
            return self._memory
