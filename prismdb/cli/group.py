"""What all commands share: a failure is one line on standard error and exit status 1."""

import io
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

import prismdb
from prismdb.cli.output import one_line, safe


class Commands(click.Group):
    """Only the command that is run is loaded."""

    def __init__(self, *, modules: Mapping[str, str], **options: Any) -> None:
        super().__init__(**options)
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in self._modules else self._modules:  # click suggests among those it has
            self.commands[name] = command = getattr(import_module(f"prismdb.cli.{self._modules[name]}"), name)
            command.params.sort(key=lambda param: str(param.name).startswith("embedder"))  # the help ends with these
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal's encoding has every character
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `prismdb search ... | head` should
        except prismdb.QueryError as error:  # it points at the mistake on a line of its own
            raise click.ClickException(safe(str(error))) from error
        except (prismdb.PrismError, OSError) as error:
            raise click.ClickException(one_line(str(error))) from error
