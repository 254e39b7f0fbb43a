"""Our server and hooks in an agent's settings, as edits. An edit's description shows no value but ours."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from prismdb.cli.install.agents import Agent
from prismdb.cli.install.document import Keys, SettingsError, dotted, lookup
from prismdb.cli.install.launch import Launch, is_our_hook, is_our_server

_NAME = "prismdb"
Settings = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Edit:
    """A value of None removes what is there."""

    keys: Keys
    value: Any
    description: str


def adding_server(agent: Agent, launch: Launch, settings: Settings) -> Iterator[Edit]:
    keys = (agent.servers_key, _NAME)
    old = _checked(settings, keys[:1], dict).get(_NAME)
    words = launch.server(agent.project)
    new = {"command": words[0], "args": words[1:]}
    described = f"the MCP server {_NAME}: {shlex.join(words)}"
    if old is None:
        yield Edit(keys, {**agent.server_fields, **new}, f"add {described}")
    elif not is_our_server(old):
        raise SettingsError(f"it has another MCP server called {_NAME}; rename or remove that one")
    else:  # what the user has set beside these stays
        yield from (Edit((*keys, key), new[key], f"replace {described}") for key in new if old.get(key) != new[key])
    yield from _passing_variables(agent, launch, settings, keys)


def removing_server(agent: Agent, settings: Settings) -> Iterator[Edit]:
    if is_our_server(_checked(settings, (agent.servers_key,), dict).get(_NAME)):
        yield Edit((agent.servers_key, _NAME), None, f"remove the MCP server {_NAME}")


def adding_hooks(agent: Agent, launch: Launch, settings: Settings) -> Iterator[Edit]:
    """Ours are changed where they stand, and new ones go last, since Codex knows a trusted hook by its position."""
    command, ours = launch.hook(), _our_hooks(agent, settings)
    for keys in ours:
        if lookup(settings, keys)["command"] != command:
            yield Edit((*keys, "command"), command, f"replace the hook at {keys[1]}: {command}")
    for event, timeout in agent.timeouts.items():
        if not any(keys[1] == event for keys in ours):
            hook = {**agent.hook_fields, "command": command, "timeout": timeout}
            place = ("hooks", event, len(lookup(settings, ("hooks", event)) or ()))
            yield Edit(place, {"hooks": [hook]} if agent.groups_hooks else hook, f"add a hook at {event}: {command}")


def removing_hooks(agent: Agent, settings: Settings) -> Iterator[Edit]:
    for keys in reversed(_our_hooks(agent, settings)):  # from the end, so that the others keep their places
        is_whole_group = agent.groups_hooks and len(lookup(settings, keys[:-1])) == 1
        yield Edit(keys[:3] if is_whole_group else keys, None, f"remove the hook at {keys[1]}")


def our_arguments(agent: Agent, settings: Settings) -> list[str]:
    """FILE and its options, as the hooks are given them. Empty if there is no hook of ours."""
    for keys in _our_hooks(agent, settings):
        words = shlex.split(lookup(settings, keys)["command"])
        return words[words.index("hook") + 1 :]
    return []


def _passing_variables(agent: Agent, launch: Launch, settings: Settings, server: Keys) -> Iterator[Edit]:
    key = launch.key_variable
    if agent.lists_variables:
        listed = _checked(settings, (*server, "env_vars"), list)
        if missing := [name for name in (key, *launch.other_variables) if name and name not in listed]:
            yield Edit((*server, "env_vars"), listed + missing, f"let the server read ${', $'.join(missing)}")
    elif key and agent.key_reference and key not in _checked(settings, (*server, "env"), dict):
        yield Edit((*server, "env", key), agent.key_reference % key, f"let the server read ${key}")


def _our_hooks(agent: Agent, settings: Settings) -> list[Keys]:
    places: list[Keys] = []
    for event, value in _checked(settings, ("hooks",), dict).items():
        if event in agent.timeouts or _is_list_of_objects(value):  # an agent may keep other settings among the events
            places += _objects(settings, ("hooks", event))
    if agent.groups_hooks:
        places = [place for group in places for place in _objects(settings, (*group, "hooks"))]
    return [keys for keys in places if is_our_hook(lookup(settings, keys).get("command"))]


def _objects(settings: Settings, keys: Keys) -> list[Keys]:
    if not _is_list_of_objects(items := _checked(settings, keys, list)):
        raise SettingsError(f"{dotted(keys)} is not a list of objects")
    return [(*keys, index) for index in range(len(items))]


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _checked(settings: Settings, keys: Keys, kind: type) -> Any:
    """The container at these keys, or an empty one if there is none."""
    value = (lookup(settings, keys[:-1]) or {}).get(keys[-1], kind())
    if not isinstance(value, kind):
        raise SettingsError(f"{dotted(keys)} is not {'a list' if kind is list else 'an object'}")
    return value
