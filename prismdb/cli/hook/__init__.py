"""`prismdb hook`. It loads nothing heavy: a worker does the job, and is waited for only briefly."""

from __future__ import annotations

import json
import sys

import click

from prismdb.cli.hook.events import Event, reply_to
from prismdb.cli.hook.handover import Job, hand_over
from prismdb.cli.options import database_options, timezone_option
from prismdb.cli.output import one_line
from prismdb.cli.target import Target

_MOST_EVENT_BYTES = 64 << 20


class _NeverFailing(click.Command):
    """To an agent, exit status 2 means "do not stop", and sends the error to the model in a loop."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if sys.stdin is None or sys.stdin.isatty():
                raise
            _answer(None, None, error.format_message())
            ctx.exit(0)


@click.command(cls=_NeverFailing)
@database_options
@timezone_option
def hook(target: Target) -> None:
    """Act on a coding agent's hook event.

    The event comes on standard input. At the end of a turn it stores what is new in the log, and at the start of a
    session it gives a brief. `install` sets it up.
    """
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("a coding agent runs this command, with an event on standard input; see `install`")
    event = None
    try:
        event = Event.parse(sys.stdin.buffer.read(_MOST_EVENT_BYTES))
        brief, trouble = hand_over(Job(target, event))
    except Exception as error:
        brief, trouble = None, str(error) or type(error).__name__
    _answer(event, brief, trouble)


def _answer(event: Event | None, brief: str | None, trouble: str | None) -> None:
    warning = trouble and one_line(f"prismdb: {trouble}")
    if warning:
        click.echo(warning, err=True)
    click.echo(json.dumps(reply_to(event, brief, warning)))
