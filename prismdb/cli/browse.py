"""`prismdb browse`."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import click
from dateutil.tz import tzlocal

import prismdb
from prismdb.cli.options import file_options, timezone_option
from prismdb.cli.output import note
from prismdb.cli.target import Target


@click.command()
@file_options
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any free one.")
@click.option("--read-only", is_flag=True, help="Offer no way to hide, unhide or forget.")
@timezone_option
def browse(target: Target, port: int, read_only: bool) -> None:
    """See, search and correct the memory in your browser."""
    try:
        from prismdb.web.server import Server
    except ImportError:
        raise prismdb.PrismError("browse needs Flask and Waitress: pip install 'flask>=3.1' waitress") from None

    target = replace(target, locale={"timezone": tzlocal(), **target.locale})  # a filter's days are then those shown
    open_to_write = None if read_only else partial(target.open_file, embedder=None)
    with target.open_file(read_only=True) as db, suppress(KeyboardInterrupt):
        server = Server(db, open_to_write, port)
        target.report({"address": server.address}, server.address)
        note("Open this address in your browser. Anyone on this machine who has it can see the memory. Ctrl-C stops.")
        server.run()
