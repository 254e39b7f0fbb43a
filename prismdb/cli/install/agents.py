"""Where each coding agent keeps its settings and logs, and what it expects in them."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prismdb.cli.install.files import SettingsFile

_SECONDS = 15  # a hook needs about three, so this is for a machine under load
# Codex waits one second, and then asks the model without our tools. With `required = true` it would wait too, but
# would not start at all once this environment is gone.
_CODEX_WAIT = "mcp_optional_startup_grace_ms = 5000  # set by prismdb, so that its server is ready in time\n"


@dataclass(frozen=True, slots=True)
class Agent:
    title: str
    folder: Path
    logs: tuple[str, ...]  # patterns under `folder`
    servers: SettingsFile
    hooks: SettingsFile
    timeouts: Mapping[str, int]  # for each event that runs the hook, in the agent's own unit
    next_step: str
    servers_key: str = "mcpServers"
    server_fields: Mapping[str, Any] = field(default_factory=dict)
    hook_fields: Mapping[str, Any] = field(default_factory=lambda: {"type": "command"})
    groups_hooks: bool = True  # an event lists groups of hooks, or else the hooks themselves
    project: str = "."
    lists_variables: bool = False  # a server gets only the variables that its entry names
    key_reference: str | None = None  # how a server's entry asks for a variable that holds a key
    hooks_off: tuple[SettingsFile, tuple[str, ...], bool] | None = None  # the setting that turns all hooks off


def _claude_code() -> Agent:
    folder = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    settings = SettingsFile(folder / "settings.json")
    return Agent(
        title="Claude Code",
        folder=folder,
        logs=("projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"),
        servers=SettingsFile(_folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"),
        hooks=settings,
        timeouts=dict.fromkeys(("SessionStart", "Stop", "SubagentStop", "SessionEnd"), _SECONDS),
        next_step="Restart Claude Code.",
        server_fields={"type": "stdio"},
        hooks_off=(settings, ("disableAllHooks",), True),
    )


def _codex() -> Agent:
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    settings = SettingsFile(folder / "config.toml", extra_line=_CODEX_WAIT)
    return Agent(
        title="Codex",
        folder=folder,
        logs=("sessions/**/rollout-*.jsonl", "sessions/rollout-*.json", "archived_sessions/**/rollout-*.jsonl"),
        servers=settings,
        hooks=SettingsFile(folder / "hooks.json"),
        # Codex warns at every start if the end of a session is given longer.
        timeouts=dict.fromkeys(("SessionStart", "Stop", "SubagentStop"), _SECONDS) | {"SessionEnd": 3},
        next_step="Restart Codex, and trust the hooks when it asks you to review them. It runs none until you do.",
        servers_key="mcp_servers",
        lists_variables=True,
        hooks_off=(settings, ("features", "hooks"), False),
    )


def _gemini() -> Agent:
    folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    settings = SettingsFile(folder / "settings.json", allows_comments=True)
    return Agent(
        title="Gemini CLI",
        folder=folder,
        logs=("tmp/*/chats/**/*.jsonl", "tmp/*/chats/**/*.json"),
        servers=settings,
        hooks=settings,
        timeouts=dict.fromkeys(("SessionStart", "AfterAgent", "SessionEnd"), _SECONDS * 1000),
        next_step="Restart Gemini CLI. It connects to the server only in folders that you have trusted.",
        hook_fields={"name": "prismdb", "type": "command"},  # without a name, it shows the whole command
        key_reference="${%s}",
        hooks_off=(settings, ("hooksConfig", "enabled"), False),
    )


def _cursor() -> Agent:
    folder = Path.home() / ".cursor"
    return Agent(
        title="Cursor",
        folder=folder,
        logs=("projects/*/agent-transcripts/**/*.jsonl",),
        servers=SettingsFile(folder / "mcp.json", allows_comments=True),
        hooks=SettingsFile(folder / "hooks.json", allows_comments=True, required={"version": 1}),
        timeouts=dict.fromkeys(("sessionStart", "stop", "subagentStop", "sessionEnd"), _SECONDS),
        next_step="Restart Cursor, and check in its settings that the MCP server prismdb is turned on.",
        server_fields={"type": "stdio"},
        hook_fields={},
        groups_hooks=False,
        project="${workspaceFolder}",  # it starts a user's servers in the home folder
        key_reference="${env:%s}",
    )


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).absolute()


AGENTS: Mapping[str, Callable[[], Agent]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "cursor": _cursor,
}
