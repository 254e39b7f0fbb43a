"""The command lines that an agent is given, and how to know them again."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

_AS_MODULE = ["-P", "-m", "prismdb"]  # without -P, a project's own modules would be imported in place of ours
_SHELL = ["/bin/sh", "-c"]
_VARIABLE = re.compile(r"\$[\w{]")


@dataclass(frozen=True, slots=True)
class Launch:
    program: Sequence[str]
    arguments: Sequence[str]  # FILE, and the options that both commands take
    key_variable: str | None  # the variable that holds a hosted embedder's key
    other_variables: Sequence[str]  # those that say where the model is

    def hook(self) -> str:
        return _quoted([*self.program, "hook", *self.arguments])

    def server(self, project: str) -> list[str]:
        words, ending = [*self.program, "mcp", *self.arguments], ["--project", project]
        if any(map(_VARIABLE.search, words)):  # agents expand these, and have no escape, but a shell has one
            return [*_SHELL, f'exec {_quoted(words)} "$@"', "prismdb", *ending]
        return words + ending


def find_program() -> list[str]:
    """This installation's command, which needs neither PATH nor an activated environment."""
    script = Path(sysconfig.get_path("scripts"), "prismdb")
    if sys.prefix != sys.base_prefix and os.access(script, os.X_OK):  # elsewhere it may be another installation's
        return [str(script)]
    program = [sys.executable, *_AS_MODULE]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if subprocess.run([*program, "--version"], env=environment, capture_output=True, check=False).returncode:
        raise click.ClickException(f"an agent could not start prismdb, which is not installed for {sys.executable}")
    return program


def is_our_hook(command: object) -> bool:
    """A command that someone wrote around ours, such as a pipeline, is theirs."""
    words = _split(command)
    return _runs(words, "hook") and _quoted(words) == command


def is_our_server(server: object) -> bool:
    if not isinstance(server, dict) or not isinstance(arguments := server.get("args"), list):
        return False
    words = [str(word) for word in (server.get("command"), *arguments)]
    return _runs(_split(words[2])[1:] if words[:2] == _SHELL and words[2:] else words, "mcp")


def _runs(words: list[str], command: str) -> bool:
    is_script = words[1:2] == [command] and Path(words[0]).name == "prismdb"
    return is_script or words[1:5] == [*_AS_MODULE, command]


def _quoted(words: Sequence[str]) -> str:
    """Agents expand variables even between single quotes, so the quotes close and open again after each `$`."""
    return shlex.join(words).replace("$", "$''")


def _split(command: object) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return []
