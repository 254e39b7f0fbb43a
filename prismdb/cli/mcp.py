"""`prismdb mcp`."""

import click

import prismdb
from prismdb.cli.options import database_options, language_option, timezone_option
from prismdb.cli.target import Target


@click.command()
@database_options
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
@click.option("--allow-forget", is_flag=True, help="Offer the tool that erases a message.")
@timezone_option
@language_option
def mcp(target: Target, read_only: bool, allow_forget: bool) -> None:
    """Serve one scope to an MCP client, on standard input and output."""
    if read_only and allow_forget:
        raise click.UsageError("--read-only forbids what --allow-forget allows; give one of them")
    try:
        from prismdb.integrations.mcp import build_server
    except ImportError:  # missing, or too old
        raise prismdb.PrismError("the server needs version 2 of the mcp package: pip install 'mcp>=2'") from None

    with target.open(create=not read_only, read_only=read_only) as memory:
        build_server(memory, read_only=read_only, allow_forget=allow_forget).run()
