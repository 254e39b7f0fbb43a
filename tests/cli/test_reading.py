import json
from pathlib import Path

import pytest

import prismdb

HOSTILE = "alarm \x1b]0;title\x07\x1b[2J \x9b31m [bold red]x[/] :smile: \u202eover\rwritten"


def test_recall_prints_the_pack_and_nothing_else(cli, chat):
    with prismdb.open(chat) as db:
        pack = db.recall("Berlin", budget=60)
    assert "I moved to Berlin" in pack.text
    assert cli("recall", chat, "Berlin", "--budget", 60).stdout.rstrip("\n") == pack.text.rstrip("\n")
    assert f"[1] {pack.items[0].pointer}" in cli("recall", chat, "Berlin", "--budget", 60, "--pointers").stdout


def test_every_item_of_a_pack_can_be_shown(cli, chat):
    pack = cli.json("recall", chat, "Berlin")
    assert (pack["found"], pack["confidence"]) == (True, "strong")
    for item in pack["items"]:
        assert cli("show", chat, item["pointer"]).stdout == item["text"] + "\n"


def test_show_follows_a_pointer_into_its_scope_and_can_widen_it(cli, chat):
    [whole] = cli.json("add", chat, "--scope", "alice", "--text", "Apples and pears")["pointers"]
    part = prismdb.Pointer.parse(whole).with_range(0, 6)
    assert cli("show", chat, part).stdout == "Apples\n"
    assert cli("show", chat, part, "--whole").stdout == "Apples and pears\n"
    assert "alice" in cli("show", chat, part, "--scope", "bob", status=1).stderr


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ((), 2),
        (("-k", 1), 1),
        (("--role", "user"), 1),
        (("--role", "user", "--role", "assistant"), 2),
        (("--since", "2024-05-21"), 1),
        (("--as-of", "2024-05-20"), 1),
        (("--where", "role = 'assistant'"), 1),
        (("--source", "other"), 0),
        (("--scope", "alice"), 0),
    ],
)
def test_search_honours_its_options(cli, chat, options, count):
    assert len(cli.json("search", chat, "Berlin", *options)) == count


def test_finding_nothing_is_no_failure(cli, chat):
    result = cli("recall", chat, "Berlin", "--scope", "alcie")
    assert result.stdout == ""
    assert "'alcie' is empty" in result.stderr


def test_the_page_is_private_and_replaces_only_a_page(cli, chat):
    for _ in range(2):
        cli("recall", chat, "Berlin", "--html", "pack.html")
    assert "many lakes" in Path("pack.html").read_text()
    assert Path("pack.html").stat().st_mode & 0o777 == 0o600
    cli("recall", chat, "Berlin", "--html", chat, status=1)
    cli("verify", chat)


def test_stored_text_cannot_drive_the_terminal(cli, chat):
    message = {"role": "user", "name": HOSTILE, "content": HOSTILE}
    added = cli("add", chat, "--source", HOSTILE, input=json.dumps(message))
    [hit] = cli.json("search", chat, "alarm")
    assert hit["text"] == HOSTILE
    results = [
        added,
        cli("search", chat, "alarm"),
        cli("search", chat, "alarm", "--json"),
        cli("recall", chat, "alarm"),
        cli("show", chat, hit["pointer"]),
        cli("stats", chat, "--sources"),
        cli("forget", chat, hit["pointer"], input="n\n", status=1),
    ]
    for result in results:
        output = result.output_bytes.decode()
        assert "[2J" in output
        assert "[bold red]x[/] :smile:" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e\r")


def test_stats_counts_the_chosen_scope(cli, chat):
    cli("add", chat, "--scope", "alice", "--text", "Apples")
    stats = cli.json("stats", chat, "--scope", "alice", "--sources")
    assert (stats["messages"], stats["scope_names"], stats["source_names"]) == (1, ["alice", "default"], ["default"])
    assert "Messages  3\n" in cli("stats", chat).stdout


def test_a_mistake_in_a_predicate_is_pointed_at(cli, chat):
    assert "^" in cli("search", chat, "x", "--where", "rol = 'user'", status=1).stderr.splitlines()[-1]


def test_a_hit_says_where_it_is_from_who_said_it_and_when(cli, chat):
    assert cli("search", chat, "zanzibar").stdout.startswith("1. chat, user, 2024-07-01 00:00, score ")


def test_json_gives_a_quotes_source_and_place(cli, chat):
    Path("lease.md").write_text("# Lease\n## Rent\nIt is paid monthly.")
    cli("add", chat, "lease.md", "--source", "lease")
    for quote in (cli.json("search", chat, "monthly")[0], cli.json("recall", chat, "monthly")["items"][-1]):
        assert (quote["source"], quote["place"]) == ("lease", "Lease > Rent")


def test_stats_lists_a_source_with_its_folder_and_title(cli, chat):
    cli("describe", chat, "chat", "--title", "The move", "--metadata", '{"cwd": "/w/shop"}')
    assert "'chat'  /w/shop  The move\n" in cli("stats", chat, "--sources").stdout
