from tests.agent_logs import DOTENV, TOKEN, Log


def test_an_import_says_when_the_command_is_needed_and_it_covers_every_scope(cli, tmp_path):
    log = Log(tmp_path / "logs", "/w/shop").user("Show it.").tool("cat .env", DOTENV).path
    add = "add", "m.prism", log, "--embedder", "none"
    assert "Replaced 2 credentials" in cli(*add, "--scope", "new").stderr
    for scope in ("ana", "ben"):
        cli(*add, "--scope", scope, "--no-redact")
    assert "in 1 message: run `prismdb redact`" in cli(*add, "--scope", "ana").stderr

    assert "no scope 'anna'" in cli("redact", "m.prism", "--scope", "anna", status=1).stderr
    assert cli("redact", "m.prism", "--dry-run").stdout == "Found 4 credentials in 2 messages.\n"
    assert cli.json("redact", "m.prism") == {"redacted": 4, "messages": 2}
    assert cli("redact", "m.prism").stdout == "No credentials were found.\n"
    assert TOKEN not in cli("query", "m.prism", "SELECT text FROM messages", "--scope", "ben").stdout
    assert "redact" not in cli(*add, "--scope", "ana").stderr


def test_install_says_what_an_earlier_import_left(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for source, text in (Log(tmp_path, "").source, f"Use {TOKEN}."), ("diary", "Not a log."):
        cli("add", "m.prism", "--text", text, "--source", source, "--embedder", "none")
    said = cli("install", "cursor", "m.prism", "--yes").stderr
    assert "holds 1 credential: run `prismdb redact" in said and "No project will see 1 earlier log" in said
