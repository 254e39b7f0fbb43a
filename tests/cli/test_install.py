"""`install` and `uninstall`, on real settings files in a home folder of their own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

import prismdb
from prismdb.cli.install.json_text import JsonText

# For each agent: the file of its servers, the file of its hooks, and the event at the end of a turn.
AGENTS = {
    "claude-code": (".claude.json", ".claude/settings.json", "Stop"),
    "codex": (".codex/config.toml", ".codex/hooks.json", "Stop"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "AfterAgent"),
    "cursor": (".cursor/mcp.json", ".cursor/hooks.json", "stop"),
}
THEIR_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify --token hunter2"}]}]}, "model": "x"}
THEIR_SERVERS = {"mcpServers": {"db": {"command": "pg", "env": {"PASSWORD": "hunter2"}}}, "née": 1.50}
THEIR_TOML = """# my settings
model = "o5"  # the quick one

[mcp_servers.db]
command = "pg"
env = { PASSWORD = "hunter2" }

# trusted
[projects."/shop"]
trust_level = "trusted"
"""
THEIR_COMMENTS = """// my settings
{
\t"url": "http://a//b /* no comment */", /* one */
\t"mcpServers": {
\t\t// none yet
\t},
\t"theme": "dark" // the last
}
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def install(cli, chat):
    def run(agent, *options, file=chat, input=None, status=0):
        yes = ["--yes"] * (input is None)
        return cli("install", agent, file, "--embedder", "none", *yes, *options, input=input, status=status)

    return run


def write(name, content):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def contents():
    return {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()}


def settings(name):
    text = (Path.home() / name).read_text("utf-8-sig")
    return tomllib.loads(text) if name.endswith(".toml") else JsonText(text, allows_comments=True).value


def server(agent):
    return settings(AGENTS[agent][0])["mcp_servers" if agent == "codex" else "mcpServers"]["prismdb"]


def hooks(agent):
    _, name, event = AGENTS[agent]
    return [hook["command"] for entry in settings(name)["hooks"][event] for hook in entry.get("hooks", [entry])]


def log(name, text):
    row = {"type": "user", "uuid": name, "sessionId": Path(name).stem, "message": {"role": "user", "content": text}}
    return write(name, json.dumps(row | {"timestamp": "2025-03-01T10:00:00Z", "cwd": "/shop"}) + "\n")


def stored(file):
    with prismdb.open(file, embedder=None, read_only=True) as db:
        return [hit.text for hit in db.search("billing")]


@pytest.mark.parametrize("agent", AGENTS)
def test_the_server_and_hooks_are_registered_once_and_removed_again(cli, install, chat, agent):
    assert "Restart" in install(agent, "--scope", "ana", "--timezone", "Europe/Berlin").stdout
    program, file = server(agent)["command"], str(Path(chat).absolute())
    options = ["--embedder", "none", "--scope", "ana", "--timezone", "Europe/Berlin"]
    project = "${workspaceFolder}" if agent == "cursor" else "."
    assert Path(program).is_absolute()
    assert server(agent)["args"][-10:] == ["mcp", file, *options, "--project", project]
    assert [shlex.split(command)[-8:] for command in hooks(agent)] == [["hook", file, *options]]

    installed = contents()
    assert "already" in install(agent, "--timezone", "Europe/Berlin", "--scope", "ana", input="").stdout
    assert contents() == installed

    assert file in cli("uninstall", agent, "--yes").stdout
    assert contents() == {}
    assert Path(file).exists()
    assert "not installed" in cli("uninstall", agent).stdout


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude-code", ".claude.json", json.dumps(THEIR_SERVERS, indent=2)),
        ("claude-code", ".claude.json", json.dumps(THEIR_SERVERS, separators=(",", ":"))),
        ("claude-code", ".claude.json", '{"mcpServers": { }, "a": 1}'),
        ("claude-code", ".claude/settings.json", json.dumps(THEIR_HOOKS, indent=4) + "\n"),
        ("claude-code", ".claude/settings.json", "\ufeff" + json.dumps(THEIR_HOOKS, indent=2).replace("\n", "\r\n")),
        ("claude-code", ".claude/settings.json", '{\n  "hooks": {\n    "Stop": []\n  }\n}\n'),
        ("claude-code", ".claude/settings.json", "{\n}"),
        ("claude-code", ".claude/settings.json", ""),
        ("gemini", ".gemini/settings.json", THEIR_COMMENTS),
        ("gemini", ".gemini/settings.json", '{"hooks": {"disabled": ["x"], "enabled": true}}'),
        ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {}}'),
        ("cursor", ".cursor/hooks.json", '{"version": 1}'),
        ("codex", ".codex/config.toml", THEIR_TOML),
        ("codex", ".codex/config.toml", THEIR_TOML.replace("\n", "\r\n")),
        ("codex", ".codex/config.toml", THEIR_TOML.rstrip()),
        ("codex", ".codex/config.toml", "[mcp_servers]\n\n\n"),
        ("codex", ".codex/config.toml", 'mcp_servers = {db = {command = "pg"}}\n'),
        ("codex", ".codex/config.toml", 'mcp_servers.db.command = "pg"\n'),
        ("codex", ".codex/config.toml", "mcp_optional_startup_grace_ms = 5000\n"),
        ("codex", ".codex/config.toml", ""),
    ],
)
def test_other_settings_are_kept_unshown_and_come_back_byte_for_byte(cli, install, agent, name, text):
    path = write(name, text)
    before = contents()
    output = install(agent).output
    assert "mcp" in server(agent)["args"]
    assert " hook " in hooks(agent)[-1]
    after = path.read_bytes().decode()
    characters = iter(after)
    assert not text.strip() or all(character in characters for character in text)  # there were only insertions
    assert after.count("\r\n") == (after.count("\n") if "\r" in text else 0)
    assert "hunter2" not in output + cli("uninstall", agent, "--yes").output
    assert contents() == before


@given(
    st.dictionaries(st.text('a/"', max_size=2), st.sampled_from([1, "//", [], {"b": ["/*"]}]), min_size=1, max_size=3),
    st.lists(st.sampled_from(["", " ", "\n  ", " // c,\n", "/* } */"]), min_size=6, max_size=6),
)
def test_any_member_of_commented_json_can_be_added_and_removed(value, gaps):
    gap = iter(gaps).__next__
    text = "{" + ",".join(f"{gap()}{json.dumps(key)}: {json.dumps(value[key])}{gap()}" for key in value) + "}"
    added = JsonText(text, allows_comments=True).put(("new", "list", 0), "x")
    assert added.value == value | {"new": {"list": ["x"]}}
    assert "".join(added.drop(("new", "list", 0), {}).text.split()) == "".join(text.split())
    for key in value:
        assert added.drop((key,), {}).value == {name: each for name, each in added.value.items() if name != key}


@pytest.mark.parametrize("agent", AGENTS)
def test_another_file_replaces_ours(install, chat, agent):
    install(agent)
    assert f"no longer use {Path(chat).absolute()}" in install(agent, file="new/tenants/").stderr
    folder = f"{Path.cwd()}/new/tenants/"
    assert Path(folder).is_dir()
    assert folder in server(agent)["args"]
    assert [folder in command for command in hooks(agent)] == [True]
    assert "already" in install(agent, file="new/tenants", input="").stdout


def test_what_was_added_after_ours_survives(cli, install):
    config = write(".codex/config.toml", THEIR_TOML)
    install("codex")
    later = '\n# for work\n[profiles.work]\nmodel = "o6"\n'
    config.write_text(config.read_text() + '\n[mcp_servers.prismdb.tools.recall]\napproval_mode = "approve"\n' + later)
    edited = settings(".codex/hooks.json")
    theirs = {"type": "command", "command": hooks("codex")[0] + " && notify"}
    edited["hooks"]["Stop"][0]["hooks"].append(theirs)
    write(".codex/hooks.json", json.dumps(edited))

    install("codex", "--scope", "ana")
    assert server("codex")["tools"] == {"recall": {"approval_mode": "approve"}}
    cli("uninstall", "codex", "--yes")
    assert config.read_text() == THEIR_TOML + later
    assert settings(".codex/hooks.json") == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


@pytest.mark.parametrize(
    ("theirs", "wait"), [("#:schema codex.json\n", 5000), ("mcp_optional_startup_grace_ms = 0\n", 0)]
)
def test_codex_waits_for_the_server_unless_the_user_has_said_how_long(install, theirs, wait):
    config = write(".codex/config.toml", theirs + THEIR_TOML)
    assert ("add mcp_optional_startup_grace_ms" in install("codex").stderr) == bool(wait)
    assert settings(".codex/config.toml")["mcp_optional_startup_grace_ms"] == wait
    assert config.read_text().startswith(theirs)


def test_a_wait_that_the_user_commented_out_takes_no_setting_with_it(cli, install):
    config = write(".codex/config.toml", 'sandbox_mode = "read-only"\n')
    install("codex")
    config.write_text("# " + config.read_text())
    cli("uninstall", "codex", "--yes")
    assert settings(".codex/config.toml") == {"sandbox_mode": "read-only"}


def test_a_link_stays_a_link_and_a_mode_stays(install, home):
    real = write("dotfiles/claude.json", "{}")
    real.chmod(0o640)
    (home / ".claude.json").symlink_to(real)
    install("claude-code")
    assert (home / ".claude.json").is_symlink()
    assert "prismdb" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    assert (home / ".claude/settings.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("agent", "variable", "names"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", {".claude.json", "settings.json"}),
        ("codex", "CODEX_HOME", {"config.toml", "hooks.json"}),
        ("gemini", "GEMINI_CLI_HOME", {".gemini/settings.json"}),
    ],
)
def test_an_agents_own_variable_moves_its_settings(install, home, monkeypatch, agent, variable, names):
    monkeypatch.setenv(variable, str(home / "other"))
    install(agent)
    assert set(contents()) == {home / "other" / name for name in names}


@pytest.mark.parametrize(
    ("agent", "name", "content", "reason"),
    [
        ("claude-code", ".claude/settings.json", '{"key": "hunter2",}', "not valid JSON"),
        ("claude-code", ".claude/settings.json", "{} // Claude Code rejects this", "not valid JSON"),
        ("claude-code", ".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("claude-code", ".claude/settings.json", "[]", "not a JSON object"),
        ("claude-code", ".claude/settings.json", '{"hooks": null}', "hooks is not an object"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": ["x"]}}', "hooks.Stop is not a list"),
        ("claude-code", ".claude/settings.json", '{"hooks": {}, "hooks": {}}', "twice"),
        ("cursor", ".cursor/mcp.json", '{"mcpServers": []}', "mcpServers is not an object"),
        ("codex", ".codex/config.toml", "key = hunter2", "not valid TOML"),
        ("codex", ".codex/config.toml", '[mcp_servers.prismdb]\nurl = "hunter2"', "another MCP server"),
    ],
)
def test_unusable_settings_are_refused_before_anything_changes(install, agent, name, content, reason):
    path = write(name, content)
    before = contents()
    [line] = install(agent, file="new.prism", status=1).output.splitlines()
    assert str(path) in line
    assert reason in line
    assert "hunter2" not in line
    assert contents() == before
    assert not Path("new.prism").exists()


def test_uninstall_leaves_someone_elses_server(cli):
    write(".claude.json", '{"mcpServers": {"prismdb": {"command": "npx", "args": ["prismdb"]}}}')
    assert "not installed" in cli("uninstall", "claude-code", "--yes").stdout


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_without_a_yes_nothing_changes(cli, install, answer):
    result = install("gemini", file="new/memory.prism", input=answer, status=1)
    assert "add a hook at AfterAgent" in result.stderr
    assert "nothing was changed" in result.stderr
    assert contents() == {}
    assert not Path("new").exists()

    install("gemini", input="y\n")
    cli("uninstall", "gemini", input=answer, status=1)
    assert hooks("gemini")


def test_a_change_made_while_the_question_waits_is_kept(install, monkeypatch):
    write(".claude.json", '{"starts": 1}')
    monkeypatch.setattr(click, "confirm", lambda *_, **__: write(".claude.json", '{"starts": 2}'))
    install("claude-code", input="")
    assert settings(".claude.json")["starts"] == 2
    assert server("claude-code")


def test_awkward_paths_stay_text(cli, install, monkeypatch):
    program = write("my $PATH/prismdb", '#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(program.parent))
    monkeypatch.setattr(sys, "base_prefix", "elsewhere")
    file = str(Path("""it's "$HOME" ${HOME} `id` $(id) 记忆.prism""").absolute())
    install("gemini", file=file)
    assert "$HOME" not in (text := contents().popitem()[1].decode())
    assert "${" not in text
    for command in (["sh", "-c", *hooks("gemini")], [server("gemini")["command"], *server("gemini")["args"]]):
        assert subprocess.check_output(command, text=True).splitlines()[1] == file
    assert file in cli("uninstall", "gemini", "--yes").stdout
    assert list(contents()) == [program]


def test_without_a_script_the_program_runs_as_a_module_that_no_project_shadows(cli, install, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", sys.prefix)
    install("cursor")
    Path("click.py").write_text("raise SystemExit(3)")
    program = hooks("cursor")[0].partition(" hook ")[0]
    assert "prismdb" in subprocess.check_output(f"{program} --version", shell=True, env={}, text=True)
    cli("uninstall", "cursor", "--yes")
    assert contents() == {}


@pytest.mark.parametrize(
    ("agent", "field", "passing"),
    [
        ("codex", "env_vars", ["MY_KEY"]),
        ("gemini", "env", {"MY_KEY": "${MY_KEY}"}),
        ("cursor", "env", {"MY_KEY": "${env:MY_KEY}"}),
    ],
)
def test_a_key_reaches_the_server_by_its_name_alone(cli, monkeypatch, agent, field, passing):
    for name in [name for name in os.environ if name.startswith(("HF_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MY_KEY", "hunter2")
    monkeypatch.setenv("PRISMDB_EMBEDDER", "openai:small")
    cli("install", agent, "new.prism", "--yes", "--embedder-key-env", "MY_KEY")
    assert server(agent)[field] == passing
    assert hooks(agent)[0].endswith("--embedder openai:small --embedder-key-env MY_KEY")
    cli("install", agent, "new.prism", "--yes", "--embedder-url", "http://me:hunter2@localhost/v1", status=2)
    assert not any(b"hunter2" in content for content in contents().values())
    cli("uninstall", agent, "--yes")
    assert contents() == {}


def test_what_would_keep_the_server_from_starting_is_refused(install, monkeypatch):
    Path("notes.txt").write_text("not a database")
    install("codex", file="notes.txt", status=1)
    assert Path("notes.txt").read_text() == "not a database"
    install("codex", "--timezone", "Mars/Olympus", file="new.prism", status=1)
    install("codex", "--scope", "", file="new.prism", status=1)
    assert not Path("new.prism").exists()
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "pip install" in install("codex", status=1).stderr
    assert contents() == {}


def test_a_file_of_format_1_is_upgraded_after_saying_so(cli, install):
    old = shutil.copy(Path(__file__).parents[1] / "engine/format-1.prism", "old.prism")
    before = Path(old).read_bytes()
    assert "upgrade it" in install("codex", file=old, input="n\n", status=1).stderr
    assert Path(old).read_bytes() == before
    install("codex", file=old)
    with prismdb.open(old, embedder=None, read_only=True) as db:
        assert db.stats()["format"] == 2


def test_earlier_logs_are_offered_and_nothing_else_is_imported(install, chat, home):
    log(".claude/projects/-shop/a.jsonl", "Move billing to Postgres.")
    write(".claude/projects/-shop/no-log.jsonl", '{"role": "user", "content": "billing notes"}\n')
    log(".claude/history.jsonl", "billing history")
    (home / ".claude/projects/-shop/link.jsonl").symlink_to(log(".claude/.credentials.json", "billing key"))

    assert "earlier log" not in install("claude-code", "--no-import").output
    assert "2 earlier logs (1 kB)" in install("claude-code", input="n\n").stderr
    assert stored(chat) == []
    result = install("claude-code")
    assert "Imported 1 new message from 1 log." in result.stdout
    assert "Left out 1 log" in result.stderr
    assert set(stored(chat)) == {"Move billing to Postgres."}


def test_an_import_does_not_wait_for_embedding(cli):
    log(".claude/projects/-shop/a.jsonl", "Move billing to Postgres.")
    result = cli("install", "claude-code", "tenants/", "--scope", "ana", "--yes", "--json")
    assert json.loads(result.stdout)["imported"] == 1
    assert "in the background" in result.stderr
    with prismdb.open_folder("tenants", embedder=None, read_only=True) as db:
        assert db.scope("ana").stats()["pending"] == 1


def test_hooks_that_are_turned_off_are_pointed_out(install):
    write(".claude/settings.json", '{"disableAllHooks": true}')
    assert "disableAllHooks" in install("claude-code").stderr
