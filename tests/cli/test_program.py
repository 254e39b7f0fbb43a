"""The program as a whole, and the pages that describe it."""

import io
import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from prismdb.cli import main, progress

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/cli.md").read_text()


def examples(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text())


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_command_and_option_is_documented(name):
    [common] = re.findall(r"(?s)## Common options\n(.*?)\n## ", MANUAL)
    [own] = re.findall(rf"(?s)### `{name} [A-Z](.*?)(?:\n##|\Z)", MANUAL)
    options = [param for param in main.get_command(None, name).params if isinstance(param, click.Option)]
    assert {flag for option in options for flag in option.opts} <= set(re.findall(r"-[\w-]+", common + own))
    assert all(option.help for option in options)


def test_the_manuals_commands_run(cli):
    Path("examples").symlink_to(ROOT / "examples")
    for line in "".join(examples("cli.md", "sh")).splitlines():
        piped, _, command = line.rpartition("|")
        cli(*shlex.split(command)[1:], input=" ".join(shlex.split(piped)[1:]))
    assert "1,300 euros" in cli("recall", "copy.prism", "What is the rent?", "--budget", 500).stdout
    assert cli.json("stats", "copy.prism")["messages"] == 21


@pytest.mark.parametrize("code", examples("embedders.md", "python"), ids=["hosted", "own"])
def test_the_embedder_examples_run(cli, code):
    exec(code, {})


@pytest.mark.parametrize(
    "command",
    [
        *("recall x", "search x", "show prism:a/b/c@1:0-1:0123456789", "stats", "verify", "maintain", "reindex"),
        *("hide --source x", "unhide --source x", "forget --source x --yes", "backup x", "export x"),
    ],
)
def test_a_missing_file_is_an_error_and_is_not_created(cli, command):
    name, *rest = command.split()
    [line] = cli(name, "missing.prism", *rest, status=1).stderr.splitlines()
    assert "missing.prism does not exist" in line
    assert cli.files() == []


def test_help_loads_no_model_parser_or_optional_package():
    command = [sys.executable, "-X", "importtime", "-m", "prismdb", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)", result.stderr))
    assert "recall" in result.stdout
    assert "...\n" not in result.stdout.partition("Commands:")[2], "a command's summary is cut off"
    assert "click" in loaded
    assert not loaded & {"onnxruntime", "tokenizers", "huggingface_hub", "rich", "lark", "chardet", "selectolax"}
    assert not loaded & {"openai", "mcp", "agents", "langchain_core"}


def test_a_terminal_that_lacks_a_character_gets_its_code(cli, chat):
    cli("add", chat, "--text", "Rate 汇率")
    assert r"Rate \u6c47\u7387" in CliRunner(charset="latin-1").invoke(main, ["search", chat, "rate"]).stdout


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_progress_bar_is_drawn_only_in_a_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with closing(progress.ProgressBar()) as bar:
        bar("embedding", 40, 100)
    assert ("embedding" in stream.getvalue()) == ("40%" in stream.getvalue()) == is_terminal
