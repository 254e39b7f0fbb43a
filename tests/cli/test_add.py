import json
import os
from pathlib import Path

import pytest

import prismdb

ADD = ("add", "new.prism", "--embedder", "none")
HELLO = {"role": "user", "content": "Grüß Gott"}
REPLY = {"role": "assistant", "content": "Servus"}


def stored(source="default"):
    with prismdb.open("new.prism", embedder=None) as db:
        return [{"role": message.role, "content": message.content} for message in db.messages(source)]


@pytest.mark.parametrize(
    "data",
    [
        json.dumps([HELLO, REPLY], indent=2).encode(),
        f"{json.dumps(HELLO)}\r\n\r\n{json.dumps(REPLY)}\r\n".encode("utf-8-sig"),
        f"{json.dumps(HELLO, indent=2, ensure_ascii=False)}\n{json.dumps(REPLY, indent=2)}".encode("utf-16"),
    ],
    ids=["array", "lines with a BOM", "jq in UTF-16"],
)
def test_piped_messages_are_appended_each_time(cli, data):
    assert cli(*ADD, input=data).stdout == "Added 2 messages to 'default'.\n"
    cli(*ADD, "-", input=data)
    assert stored() == [HELLO, REPLY] * 2


def test_a_pipe_given_as_a_path_is_read_like_standard_input(cli):
    reading, writing = os.pipe()
    os.write(writing, json.dumps(HELLO).encode())
    os.close(writing)
    cli(*ADD, f"/dev/fd/{reading}")
    os.close(reading)
    assert stored() == [HELLO]


def test_plain_text_is_one_message(cli):
    cli(*ADD, input="[todo] Buy flour.\nAnd salt.\n")
    cli(*ADD, "--text", "Servus", "--role", "assistant")
    assert stored() == [{"role": "user", "content": "[todo] Buy flour.\nAnd salt."}, REPLY]


def test_piped_input_in_another_shape_is_imported(cli):
    cli(*ADD, input=json.dumps({"messages": [HELLO]}))
    cli(*ADD, "--format", "csv", "--source", "table", input="role,content\nassistant,Servus\n")
    assert (stored("stdin"), stored("table")) == ([HELLO], [REPLY])


def test_a_skip_in_piped_input_names_standard_input(cli):
    [skip] = cli.json(*ADD, "--format", "csv", input="role,content\nuser,Hi\nuser,\n")["skips"]
    assert skip["where"] == "standard input line 3"


def test_importing_again_adds_only_what_is_new_and_reports_skips(cli):
    Path("chat.jsonl").write_text(json.dumps(HELLO))
    cli(*ADD, "chat.jsonl")
    Path("chat.jsonl").write_text(f"{json.dumps(HELLO)}\n{{broken\n{json.dumps(REPLY)}\n")
    result = cli(*ADD, "chat.jsonl")
    assert "Added 1 message" in result.stdout
    assert "1 unchanged, 1 skipped" in result.stdout
    assert "line 2" in result.stderr


def test_several_documents_under_one_source_stay_apart(cli):
    Path("a.md").write_text("Apples")
    Path("b.md").write_text("Pears")
    report = cli.json(*ADD, "a.md", "b.md", "--source", "notes")
    assert (report["added"], report["revised"]) == (2, 0)
    assert stored("notes/a.md")[0]["content"] == "Apples"


def test_a_bad_file_does_not_keep_the_others_out(cli):
    Path("bad.json").write_text('{"weather": 3}')
    Path("good.txt").write_text("Apples")
    result = cli(*ADD, "bad.json", "good.txt", status=1)
    assert "Added 1 message" in result.stdout
    assert "bad.json" in result.stderr


def test_columns_dates_and_metadata_reach_the_import(cli):
    Path("t.csv").write_text("Wann,Was\n03/04/2025,Apples\n")
    options = ("--column", "text=Was", "--column", "time=Wann", "--date-order", "dmy", "--metadata", '{"shop": 7}')
    [pointer] = cli.json(*ADD, "t.csv", *options)["pointers"]
    shown = cli.json("show", "new.prism", pointer)
    assert (shown["text"], shown["timestamp"][:10], shown["metadata"]["shop"]) == ("Apples", "2025-04-03", 7)


@pytest.mark.parametrize(
    ("arguments", "piped", "cause"),
    [
        ((), "", "standard input is empty"),
        ((), f"{json.dumps(HELLO)}\n{{broken", "line 2"),
        ((), '{"weather": 3}', "cannot import standard input"),
        ((), json.dumps(HELLO | {"timestamp": "soon"}), "soon"),
        ((), json.dumps(HELLO | {"id": 1}), "source"),
        ((), b"\xff\xd8\xff\xe0 not text", "not Unicode"),
        (("missing.json",), None, "no file or folder"),
        (("A message, not a path. " * 50,), None, "use --text"),
        (("--format", "scroll"), "words", "format must be one of"),
        (("--text", " "), None, "empty"),
        (("--text", "words", "--scope", ""), None, "must not be empty"),
    ],
)
def test_a_failed_add_says_why_in_one_line_and_leaves_no_file(cli, arguments, piped, cause):
    [line] = cli(*ADD, *arguments, input=piped, status=1).stderr.splitlines()
    assert cause in line
    assert cli.files() == []


def test_a_failed_add_leaves_a_file_that_was_there(cli):
    prismdb.open("new.prism", embedder=None).close()
    cli(*ADD, input='{"weather": 3}', status=1)
    assert cli.files() == ["new.prism"]


def test_swapped_arguments_harm_neither_file(cli, chat):
    Path("chat.json").write_text(json.dumps(HELLO))
    assert "not a prismdb file" in cli("add", "chat.json", chat, status=1).stderr
    assert json.loads(Path("chat.json").read_text()) == HELLO


@pytest.mark.parametrize(
    "arguments",
    [("--metadata", "[1]"), ("--column", "Body"), ("--text", "x", "a.md"), ("--format", "markdown")],
    ids=" ".join,
)
def test_wrong_usage_has_status_2(cli, arguments):
    cli(*ADD, *arguments, input="# Words", status=2)
    assert cli.files() == []


def test_describe_gives_a_source_a_title_and_metadata(cli, chat):
    cli("describe", chat, "chat", "--title", "Moving house", "--metadata", '{"year": 2024}')
    assert cli.json("query", chat, "SELECT title FROM sources WHERE meta.year = 2024") == [{"title": "Moving house"}]
    cli("describe", chat, "chat", status=2)
    assert "no source 'other'" in cli("describe", chat, "other", "--title", "x", status=1).stderr
