import csv
import io
import json
import os
import pty
import re
import select
import subprocess
import sys

import pytest
from click.testing import CliRunner

import prismdb
from prismdb.cli import main

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \n=1", "＝1"]
PREVIOUS_LINE = "\x10"
PLAIN = ['a;=1, "b"\nc', "\x1b[31m[bold]red"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("query") / "memory.prism"
    with prismdb.open(path, embedder=None) as db:
        db.add([*FORMULAS, *PLAIN], source="=cmd", metadata={"n": -5})
        db.scope("alice").add("Only for Alice")
    return path


def query(path, *arguments, stdin=None):
    return CliRunner().invoke(main, ["query", str(path), *arguments], input=stdin)


def test_csv_never_holds_a_formula_and_keeps_numbers(path):
    result = query(path, 'SELECT text, source AS "=x", meta.n FROM messages', "--csv")
    header, *rows = csv.reader(io.StringIO(result.stdout))
    assert header == ["text", "'=x", "meta.n"]
    assert rows == [[text, "'=cmd", "-5"] for text in [*(f"'{formula}" for formula in FORMULAS), *PLAIN]]


def test_json_is_exact_and_its_pointers_resolve(path):
    rows = json.loads(query(path, "SELECT text, pointer FROM messages", "--json").stdout)
    with prismdb.open(path) as db:
        assert [row["text"] for row in rows] == [db.resolve(row["pointer"]) for row in rows] == FORMULAS + PLAIN


def test_a_table_shows_escape_sequences_and_markup_as_text(path):
    assert query(path, "SELECT text FROM messages MATCH 'red'").stdout.split() == ["text", r"\x1b[31m[bold]red"]


def test_parameters_are_text_unless_given_as_json(path):
    statement = "SELECT text FROM messages WHERE text = :t AND meta.n = :n"
    assert json.loads(query(path, statement, "-p", "t=-1", "-p", "n:=-5", "--json").stdout) == [{"text": "-1"}]


@pytest.mark.parametrize("options", [["-p", "n"], ["-p", "n:=x"], ["--csv", "--json"]])
def test_wrong_usage_exits_with_two(path, options):
    assert query(path, "SELECT * FROM sources", *options).exit_code == 2


def test_statements_on_standard_input_run_until_one_fails(path):
    script = "SELECT text -- it's all; really\nFROM messages WHERE text != ';';;\n"
    script += "SELECT nme FROM sources; SELECT * FROM sources"
    result = query(path, "--scope", "alice", "--json", stdin=script)
    assert (result.exit_code, json.loads(result.stdout)) == (1, [{"text": "Only for Alice"}])
    assert result.stderr.splitlines()[1:] == ["  SELECT nme FROM sources;", "         ^"]


def converse(path, lines):
    """What a terminal shows of a shell that is given each line at its prompt."""
    terminal, inner = pty.openpty()
    environment = os.environ | {"TERM": "dumb", "COLUMNS": "80"}
    command = [sys.executable, "-m", "prismdb", "query", str(path), "--scope", "alice"]
    shown = b""
    with subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=environment) as process:
        try:
            for typed, line in enumerate(lines):
                while shown.count(b"prismdb> ") + shown.count(b"...> ") <= typed:
                    assert select.select([terminal], [], [], 60)[0], shown
                    shown += os.read(terminal, 4096)
                os.write(terminal, line.encode() + b"\n")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(terminal)
            os.close(inner)
    return shown.decode()


def test_the_shell_survives_an_error_and_saves_what_was_typed_on_request(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PRISMDB_HISTORY", str(history := tmp_path / "state" / "history"))
    typed = ["SELECT nme", "FROM sources;", "SELECT * FROM messages;", ".csv", "SELECT text FROM messages;", ".quit"]
    shown = converse(path, typed)
    assert "did you mean name?" in shown
    assert re.search(r"\ntext +Only for Alice", shown), "a row too wide for the terminal is a list"
    assert '"Only for Alice"' in shown
    assert history.stat().st_mode & 0o777 == 0o600
    assert "Only for Alice" in converse(path, [PREVIOUS_LINE * 2, ".quit"])


def test_by_default_what_was_typed_lasts_only_as_long_as_the_shell(path, tmp_path, monkeypatch):
    monkeypatch.delenv("PRISMDB_HISTORY", raising=False)
    for name in ("HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    assert converse(path, ["SELECT text FROM messages;", PREVIOUS_LINE, ".quit"]).count("Only for Alice") == 2
    assert not any(b"SELECT" in each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
