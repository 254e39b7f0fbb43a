"""The two commands: what they ask, and what they say."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import metadata, util
from pathlib import Path
from urllib.parse import urlsplit

import click

from prismdb.cli.install import files, memory, plans
from prismdb.cli.install.agents import AGENTS, Agent
from prismdb.cli.install.files import Change
from prismdb.cli.install.launch import Launch, find_program
from prismdb.cli.mcp import MCP_NEEDED
from prismdb.cli.options import database_options, timezone_option, yes_option
from prismdb.cli.output import counted, echo, first_of, note, safe
from prismdb.cli.target import Target

_PASSED_ON = ("scope", "timezone", "embedder")
_MODEL_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "XDG_CACHE_HOME", "OPENAI_BASE_URL")
_ATTEMPTS = 5

_agent_argument = click.argument(
    "agent", metavar="AGENT", type=click.Choice(tuple(AGENTS)), callback=lambda context, param, name: AGENTS[name]()
)


@click.command()
@_agent_argument
@database_options
@yes_option
@click.option("--no-import", is_flag=True, help="Leave the agent's earlier logs out.")
@timezone_option
def install(agent: Agent, target: Target, yes: bool, no_import: bool) -> None:
    """Give a coding agent a memory that keeps itself up to date.

    AGENT is claude-code, codex, gemini or cursor. This registers the MCP server and the hooks in your settings for
    it, and offers to import its earlier logs. FILE is created if need be.
    """
    _require_mcp()
    target = replace(target, path=Path(os.path.abspath(os.path.expanduser(target.path))))  # noqa: PTH100, PTH111
    preparations = memory.preparations(target)
    launch = Launch(find_program(), _arguments(target), _key_variable(target), [*filter(os.getenv, _MODEL_VARIABLES)])
    plan = partial(plans.installing, agent, launch)
    changes, earlier = plan(), plans.memory_of(agent)
    _show(target.path, preparations)
    _show_changes(changes)
    if earlier not in (None, launch.arguments[0]):
        note(f"{agent.title} will no longer use {earlier}, which stays as it is.")
    if preparations or changes:
        _confirm(yes)
        memory.prepare(target)
        changes = _apply(plan)
    if not target.as_json:
        echo(f"{agent.title} {'now' if preparations or changes else 'already'} remembers in {target.path}.")
    imported = 0 if no_import else _offer_logs(agent, target, yes)
    for warning in [] if preparations == [memory.CREATE] else memory.leftovers(target):
        note(warning)
    if setting := plans.hooks_turned_off(agent):
        note(f"Hooks are turned off by {setting}. Nothing new is remembered until you change that.")
    if changes or target.as_json:
        result = {"file": target.path, "changed": [change.path for change in changes], "imported": imported}
        target.report(result | {"next": agent.next_step}, agent.next_step)


@click.command()
@_agent_argument
@yes_option
def uninstall(agent: Agent, yes: bool) -> None:
    """Remove what `install` added to a coding agent's settings.

    AGENT is claude-code, codex, gemini or cursor. The memory file is kept.
    """
    plan = partial(plans.uninstalling, agent)
    changes, file = plan(), plans.memory_of(agent)
    if not changes:
        echo(f"prismdb is not installed in {agent.title}.")
        return
    _show_changes(changes)
    _confirm(yes)
    _apply(plan)
    echo(f"Removed prismdb from {agent.title}, which needs a restart.")
    echo(f"The memory is still in {file}." if file else "The memory file was left as it is.")


def _require_mcp() -> None:
    is_too_old = any(each.version.startswith(("0.", "1.")) for each in metadata.distributions(name="mcp"))
    if is_too_old or not util.find_spec("mcp"):
        raise click.ClickException(MCP_NEEDED)


def _arguments(target: Target) -> list[str]:
    """FILE and the options to pass on, spelled out, since the agent has another folder and other variables."""
    url = urlsplit(target.hosted.get("base_url", ""))
    if "@" in url.netloc or url.query:
        raise click.UsageError("--embedder-url goes into the settings, so keep keys out of it; see --embedder-key-env")
    given = click.get_current_context().params
    options = {name: str(value) for name, value in given.items() if name.startswith(_PASSED_ON) and value is not None}
    if target.embedder and target.embedder.lower() != "none" and Path(target.embedder).is_dir():
        options["embedder"] = str(Path(target.embedder).resolve())
    words = [f"{target.path}{'/' * target.is_folder}"]
    for name in sorted(options):
        words += [f"--{name.replace('_', '-')}", options[name]]
    if any("\ud800" <= character <= "\udfff" for character in "".join(words)):
        raise click.UsageError("an agent's settings are UTF-8, so FILE and the options must be too")
    return words


def _key_variable(target: Target) -> str | None:
    is_hosted = target.embedder and target.embedder.startswith("openai:")
    return target.hosted.get("api_key_env", "OPENAI_API_KEY") if is_hosted else None


def _offer_logs(agent: Agent, target: Target, yes: bool) -> int:
    """How many messages were added."""
    if not (logs := memory.find_logs(agent)):
        return 0
    size = sum(logs.values())
    amount = f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
    note(f"{agent.title} has {counted(len(logs), 'earlier log')} ({amount}) in {agent.folder}.")
    if not (yes or _agrees("Import them?")):
        note("No logs were imported. To import them later, run this command again.")
        return 0
    reports, failures = memory.import_logs(target, list(logs))
    added = sum(report.added for report in reports)
    if reports and not target.as_json:
        echo(f"Imported {counted(added, 'new message')} from {counted(len(reports), 'log')}.")
    if redacted := sum(report.redacted for report in reports):
        note(f"Replaced {counted(redacted, 'credential')} with markers.")
    if reports and reports[-1].pending:
        note("Their words find them now. From your next session on, the hooks embed them in the background.")
    if failures:
        note(f"Left out {counted(len(failures), 'log')}: {first_of(failures)}")
    return added


def _show_changes(changes: list[Change]) -> None:
    for change in changes:
        created, deleted = ["create it"] * (change.before is None), ["delete it"] * (change.after is None)
        _show(change.path, [*created, *dict.fromkeys(change.lines), *deleted])


def _show(path: Path, lines: Sequence[str]) -> None:
    if lines:
        click.echo(safe("\n  ".join([f"{path}:", *lines])), err=True)


def _confirm(yes: bool) -> None:
    if not (yes or _agrees("Make these changes?")):
        raise click.ClickException("nothing was changed; answer y, or give --yes")


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:  # no terminal, and no answer on standard input
        click.echo(err=True)
        return False


def _apply(plan: Callable[[], list[Change]]) -> list[Change]:
    """Planned anew, since a running agent may have written its settings while the question waited."""
    for _ in range(_ATTEMPTS):
        if files.apply(changes := plan()):
            return changes
    raise click.ClickException("the settings keep changing; close the agent, and try again")
