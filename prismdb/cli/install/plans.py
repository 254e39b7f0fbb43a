"""What installing and uninstalling would change, worked out from the files as they are now.

`uninstall` removes the containers and files that it empties. So that it can spare those that were empty before,
`install` lists them in a *receipt* beside the settings, if there are any.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import click

from prismdb.cli.install import entries
from prismdb.cli.install.agents import Agent
from prismdb.cli.install.document import SettingsError, lookup
from prismdb.cli.install.entries import Edit, Settings
from prismdb.cli.install.files import Change, SettingsFile, is_writable, read, styled_like
from prismdb.cli.install.launch import Launch
from prismdb.cli.output import one_line

_Editor = Callable[[Settings], Iterable[Edit]]
_Empties = dict[str, str]  # the text of each container that was found empty, by its dotted name
_WHOLE_FILE = ""
_DIRECTIVES = re.compile(r"\A(?:#:.*\n)*")  # such as `#:schema`, which editors look for at the very top


def installing(agent: Agent, launch: Launch) -> list[Change]:
    editors = _by_file(
        agent, partial(entries.adding_server, agent, launch), partial(entries.adding_hooks, agent, launch)
    )
    path, before, receipt = _receipt(agent)
    changes: list[Change] = []
    found: dict[str, _Empties] = {}
    for file, each in editors.items():
        with _refusing(file.path):
            change, empties = _adding(file, each)
        changes.append(change)
        if empties:
            found[file.path.name] = receipt.get(file.path.name, {}) | empties
    if found:
        lines = ["note which settings were empty, for `uninstall` to leave"]
        changes.insert(0, Change(path, before, json.dumps(receipt | found, indent=2) + "\n", lines))
    return _checked(changes)


def uninstalling(agent: Agent) -> list[Change]:
    editors = _by_file(agent, partial(entries.removing_server, agent), partial(entries.removing_hooks, agent))
    path, before, receipt = _receipt(agent)
    changes = []
    for file, each in editors.items():
        with _refusing(file.path):
            changes.append(_removing(file, each, receipt.get(file.path.name, {})))
    return _checked([*changes, Change(path, before, None, [])])


def memory_of(agent: Agent) -> str | None:
    """The FILE that the agent was set up with."""
    with _refusing(agent.hooks.path):
        return next(iter(entries.our_arguments(agent, _settings(agent.hooks))), None)


def hooks_turned_off(agent: Agent) -> str | None:
    """The setting that keeps every hook from running, if the user has made it."""
    if agent.hooks_off:
        file, keys, off = agent.hooks_off
        if lookup(_settings(file), keys) is off:
            return f"{'.'.join(keys)} in {file.path}"
    return None


def _adding(file: SettingsFile, editors: list[_Editor]) -> tuple[Change, _Empties]:
    before = read(file.path)
    document = original = file.parse(before)
    edits = [Edit((key,), value, f"set {key} to {value}") for key, value in file.required.items()]
    edits = [edit for edit in edits if lookup(original.value, edit.keys) is None]
    edits += [edit for editor in editors for edit in editor(original.value)]
    empties = {_WHOLE_FILE: before} if before is not None and original.holds_only(file.required) else {}
    for edit in edits:
        empties |= original.empty_containers(edit.keys)
        document = document.put(edit.keys, edit.value)
    lines = [edit.description for edit in edits]
    if file.extra_line and original.value.keys().isdisjoint(file.parse(file.extra_line).value):
        document = file.parse(_DIRECTIVES.sub(lambda top: top[0] + file.extra_line, document.text, count=1))
        lines.append(f"add {file.extra_line.strip()}")
    return Change(file.path, before, styled_like(before, document.text) if lines else before, lines), empties


def _removing(file: SettingsFile, editors: list[_Editor], empties: _Empties) -> Change:
    before = read(file.path)
    document = file.parse(before)
    edits = [edit for editor in editors for edit in editor(document.value)]
    lines = [edit.description for edit in reversed(edits)]
    # Only a whole line: if the user has put a `#` before it, that would be left to the next one.
    if file.extra_line and (ours := re.search(f"(?m)^{re.escape(file.extra_line)}", document.text)):
        document = file.parse(document.text[: ours.start()] + document.text[ours.end() :])
        lines.append(f"remove {file.extra_line.strip()}")
    for edit in edits:
        document = document.drop(edit.keys, empties)
    after = styled_like(before, document.text) if lines else before
    if lines and document.holds_only(file.required):
        after = empties.get(_WHOLE_FILE, after if file.path.is_symlink() else None)
    return Change(file.path, before, after, lines)


def _by_file(agent: Agent, for_servers: _Editor, for_hooks: _Editor) -> dict[SettingsFile, list[_Editor]]:
    if agent.servers == agent.hooks:
        return {agent.servers: [for_servers, for_hooks]}
    return {agent.servers: [for_servers], agent.hooks: [for_hooks]}


def _receipt(agent: Agent) -> tuple[Path, str | None, dict[str, _Empties]]:
    path = agent.folder / "prismdb-receipt.json"
    with _refusing(path):
        text = read(path)
    with suppress(ValueError, TypeError, AttributeError):  # without it, only empty containers are at stake
        return path, text, {name: dict(empties) for name, empties in json.loads(text or "{}").items()}
    return path, text, {}


def _settings(file: SettingsFile) -> Settings:
    return file.parse(read(file.path)).value


def _checked(changes: list[Change]) -> list[Change]:
    changes = [change for change in changes if change.before != change.after]
    for change in changes:
        with _refusing(change.path):
            if not is_writable(change.path):
                raise SettingsError("it or its folder is read-only")
    return changes


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise click.ClickException(one_line(f"cannot change {path}: {error}. No settings were changed.")) from None
