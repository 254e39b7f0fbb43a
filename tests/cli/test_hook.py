import asyncio
import json
import lzma
import os
import subprocess
import time
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

import prismdb
from tests.agent_logs import DOTENV, PASSWORD, TOKEN, Log
from tests.upgrades.sample import FILES


@pytest.fixture
def home(cli, tmp_path, monkeypatch):
    """The model's cache stays where it is."""
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface"))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_STATE_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def log(home):
    return Log(home / ".claude" / "projects" / "shop", home / "shop")


def event(name, log, **others):
    return {
        "session_id": log.session,
        "transcript_path": str(log.path),
        "cwd": log.cwd,
        "hook_event_name": name,
    } | others


def eventually(condition):
    """A worker outlives its hook, and on a slow machine the hook does not wait for it."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def stored(path):
    with prismdb.open(path, embedder=None, read_only=True) as db:
        return [row["text"] for row in db.query("SELECT text FROM messages")], db.stats()["pending"]


@pytest.fixture
def hook(cli, path):
    def run(given, *options):
        data = given if isinstance(given, bytes) else json.dumps(given)
        return json.loads(cli("hook", path, *(options or ("--embedder", "none")), input=data).stdout)

    return run


def test_the_whole_way_from_install_to_a_question(cli, home, log, path):
    for name in ("shop", "blog"):
        (home / name).mkdir()
    Log(home / ".claude" / "projects" / "blog", home / "blog", 2).user("The blog's billing stays on SQLite.")
    cli("install", "claude-code", path, "--yes")
    hooks = json.loads((home / ".claude" / "settings.json").read_text())["hooks"]
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["prismdb"]

    def fire(name, log, **others):
        command, data = hooks[name][0]["hooks"][0]["command"], json.dumps(event(name, log, **others))
        return json.loads(subprocess.check_output(command, shell=True, cwd=log.cwd, input=data, text=True))

    log.user("Move billing to Postgres, since MySQL keeps deadlocking.").tool("cat .env", DOTENV).assistant("Moved.")
    assert fire("Stop", log, stop_hook_active=False) == {}
    log.user("From now on, always run the linter before you commit.").title("Billing").assistant("I will.")
    assert fire("Stop", log, stop_hook_active=False) == {}
    eventually(lambda: (state := stored(path))[0][-1:] == ["I will."] and not state[1])
    assert len(stored(path)[0]) == 7

    start = eventually(lambda: fire("SessionStart", Log(log.path.parent, log.cwd, 3)).get("hookSpecificOutput"))
    brief = start["additionalContext"]
    assert start["hookEventName"] == "SessionStart" and "SQLite" not in brief
    assert brief.index("standing instructions") < brief.index("linter") < brief.index("Move billing")

    async def ask():
        launch = StdioServerParameters(
            command=server["command"], args=server["args"], cwd=log.cwd, env=dict(os.environ)
        )
        async with Client(launch) as client:
            recalled = await client.call_tool("recall", {"question": "Why did we change the billing database?"})
            read = await client.call_tool("read_source", {"pointer": brief.split()[-1]})
            return recalled.content[0].text, read.content[0].text

    recalled, read = asyncio.run(ask())
    assert "keeps deadlocking" in recalled and 'shop, "Billing"]' in recalled and "SQLite" not in recalled
    assert read.endswith("Moved.")
    assert TOKEN not in repr(stored(path)) and PASSWORD not in repr(stored(path))


def test_a_hook_leaves_a_busy_file_to_its_worker_which_also_takes_a_late_reply(hook, log, path):
    log.user("Is it stored?")
    with prismdb.open(path, embedder=None) as db, db._engine.store.writing():
        assert hook(event("Stop", log)) == {}
        log.assistant("In the end.")
    eventually(lambda: stored(path)[0] == ["Is it stored?", "In the end."])


def test_a_path_in_the_event_is_read_only_as_a_log(hook, home, log, path):
    (home / "diary.txt").write_text("Dear diary.")
    (home / "chat.jsonl").write_text('{"role": "user", "content": "Not a log."}\n')
    os.mkfifo(home / "pipe.jsonl")
    log.user("In a folder.")
    for first, second in [("diary.txt", "chat.jsonl"), ("pipe.jsonl", ".claude")]:
        paths = {"transcript_path": str(home / first), "agent_transcript_path": str(home / second)}
        eventually(lambda paths=paths, second=second: second in str(hook(event("SubagentStop", log) | paths)))
    assert stored(path)[0] == []


def test_a_log_that_is_not_written_yet_is_no_trouble(hook, log, path):
    assert hook(event("SessionStart", log)) == {} and not path.exists()
    assert hook(event("SessionEnd", log, transcript_path=None)) == {}


@pytest.mark.parametrize("given", [b"", b"\xff{", b"[]", b'{"hook_event_name": 5}'])
def test_a_bad_event_is_a_warning_and_never_a_failure(hook, given):
    assert "no event" in hook(given)["systemMessage"]


def test_a_bad_option_is_a_warning_too(hook, log):
    assert "--nonsense" in hook(event("Stop", log), "--nonsense")["systemMessage"]


def test_a_hook_never_upgrades_a_file_and_trouble_at_the_end_is_told_at_the_next_start(hook, home, log, path):
    path.write_bytes(old := lzma.decompress((FILES / "format-1.prism.xz").read_bytes()))
    hook(event("SessionEnd", log.user("Hello.")))
    eventually(lambda: list(home.glob(".local/state/prismdb/*.trouble")))
    assert path.read_bytes() == old
    path.unlink()
    cursors = {"hook_event_name": "sessionStart", "cursor_version": "2.4", "workspace_roots": [log.cwd]}
    assert "prismdb maintain" in hook(cursors)["additional_context"]
    assert hook(cursors) == {}
