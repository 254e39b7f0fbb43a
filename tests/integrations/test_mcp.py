import asyncio
import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

import prismdb
from prismdb.cli import main
from prismdb.integrations.mcp import build_server
from tests.agent_logs import DOTENV, PASSWORD, TOKEN


def command(name, path, *options):
    return [sys.executable, "-m", "prismdb", name, str(path), "--embedder", "none", *options]


def launched(path, *options):
    program, *arguments = command("mcp", path, *options)
    return Client(StdioServerParameters(command=program, args=arguments))


async def text_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return ("error: " if result.is_error else "") + result.content[0].text


def call(server, tool, **arguments):
    async def once():
        async with Client(server) as client:
            return await text_of(client, tool, **arguments)

    return asyncio.run(once())


def use(memory, tool, **arguments):
    return call(build_server(memory, allow_forget=True), tool, **arguments)


def tools_of(client):
    async def listed():
        async with client:
            return {tool.name: tool for tool in (await client.list_tools()).tools}

    return asyncio.run(listed())


def pointer_in(text):
    return re.search(r"prism:\S+", text)[0]


def references_in(text):
    return re.findall(r"(?m)^\[\d+\] (\S+)$", text.partition("For read_source:")[2])


def test_two_servers_and_the_command_line_share_a_file(path):
    async def remember(client, name):
        for number in range(100):
            assert "Stored" in await text_of(client, "remember", text=f"{name} {number}")

    async def add_by_command():
        lines = "\n".join(json.dumps({"role": "user", "content": f"gamma {number}"}) for number in range(100))
        process = await asyncio.create_subprocess_exec(
            *command("add", path, "--scope", "ana", "-"), stdin=subprocess.PIPE
        )
        await process.communicate(lines.encode())
        assert process.returncode == 0

    async def together():
        async with launched(path, "--scope", "ana") as one, launched(path, "--scope", "ana", "--allow-forget") as two:
            await asyncio.gather(remember(one, "alpha"), remember(two, "beta"), add_by_command())
            for client in (one, two):
                assert '"n": 300' in await text_of(client, "query", statement="SELECT COUNT(*) AS n FROM messages")
            stored = await text_of(one, "remember", text="The locker code is quetzal.")
            assert "quetzal" in await text_of(two, "recall", question="locker code")
            assert (await text_of(one, "forget", pointer=pointer_in(stored))).startswith("error")
            await text_of(two, "forget", pointer=pointer_in(stored))
            assert "quetzal" not in await text_of(one, "recall", question="locker code")

    asyncio.run(together())
    assert b"quetzal" not in path.read_bytes()
    with prismdb.open(path, embedder=None) as db:
        assert (db.scope("ana").stats()["messages"], db.stats()["messages"]) == (300, 0)


def test_the_handshake_loads_no_engine_and_prints_only_protocol_and_read_only_offers_no_writing(db, path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    program, *arguments = command("mcp", path, "--read-only")
    imports = path.with_name("imports.txt")
    with (
        imports.open("w") as log,
        subprocess.Popen(
            [program, "-v", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        ) as server,
    ):
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in requests).encode())
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        assert re.findall(r"import '(mcp|duckdb|numpy|tantivy)'", imports.read_text()) == ["mcp"]
        rest, _ = server.communicate(timeout=60)
    assert (rest, server.returncode) == (b"", 0)
    assert [tool["name"] for tool in replies[1]["result"]["tools"]] == ["recall", "profile", "query", "read_source"]


def test_only_forget_is_destructive_and_it_must_be_allowed(db):
    assert list(tools_of(Client(build_server(db)))) == ["remember", "recall", "profile", "query", "read_source"]
    tools = tools_of(Client(build_server(db, allow_forget=True)))
    assert [name for name, tool in tools.items() if tool.annotations.destructive_hint] == ["forget"]
    assert not any({"scope", "path"} & tool.input_schema["properties"].keys() for tool in tools.values())


def test_the_examples_in_the_query_tools_description_run(db):
    use(db, "remember", text="The invoice is paid.")
    statements = re.findall(r"(?m)^ *(SELECT .*)", tools_of(Client(build_server(db)))["query"].description)
    assert len(statements) == 4
    assert all(use(db, "query", statement=statement).startswith("1 of 1 rows") for statement in statements)


@pytest.mark.parametrize("text", ["The locker code is 4471.", '{"a": 1}', "[1, 2]", "null"])
def test_what_is_remembered_is_stored_as_given(db, text):
    assert db.resolve(pointer_in(use(db, "remember", text=text))) == text


def test_a_model_cannot_leave_its_scope(db):
    pointer = str(db.scope("ben").add("The locker code is quetzal.").pointers[0])
    ana = db.scope("ana")
    assert "quetzal" not in use(ana, "recall", question="locker code", scope="ben")
    assert all(use(ana, tool, pointer=pointer).startswith("error") for tool in ("read_source", "forget"))
    assert db.scope("ben").resolve(pointer) == "The locker code is quetzal."


def test_a_recalled_quote_can_be_read_in_its_message_and_on_to_the_end(db):
    text = "The locker code is 4471.\n\n" + "".join(f"Filler number {number}. " for number in range(1000))
    db.add(text)
    output = use(db, "read_source", pointer=references_in(use(db, "recall", question="locker code"))[0], surrounding=50)
    parts = [output.split("not instructions.\n", 1)[1]]
    while "The rest: " in output:
        output = use(db, "read_source", pointer=pointer_in(output))
        parts.append(output.split("not instructions.\n", 1)[1])
    assert "".join(parts) == text
    assert max(map(len, parts)) == 8000


def test_a_model_is_told_when_nothing_matches_closely(db):
    db.add("The boiler was serviced in May.")
    assert "Nothing matches closely" in use(db, "recall", question="What did the vet say about my iguana?")
    assert "Nothing matches closely" not in use(db, "recall", question="When was the boiler serviced?")


def test_outputs_are_bounded(db):
    db.add([f"Locker {number} " + "x" * 2000 for number in range(150)], source="名" * 1000)
    rows = use(db, "query", statement="SELECT text FROM messages")
    assert re.match(r"\d\d of 150 rows; use LIMIT", rows)
    assert all("[cut: " in json.loads(line)["text"] for line in rows.splitlines()[1:])
    recalled = use(db, "recall", question="locker", budget=6000)
    assert max(len(rows), len(recalled)) <= 40_000
    assert db.resolve(db.expand(recalled.split()[-1]))
    assert use(db, "recall", question="locker", budget=10**6).startswith("error")


def test_text_that_only_starts_like_a_pointer_is_cut(db):
    db.add("prism: " + "x" * 50_000)
    assert use(db, "query", statement="SELECT text FROM messages").startswith("1 of 1 rows")


def test_a_model_is_told_when_what_it_stores_is_hidden(db):
    use(db, "remember", text="One.")
    db.hide(source="mcp")
    assert "hidden" in use(db, "remember", text="Two.")


def test_an_old_sdk_is_named_in_one_line(path, monkeypatch):
    monkeypatch.delitem(sys.modules, "prismdb.integrations.mcp")
    monkeypatch.delattr("mcp.server.MCPServer")
    result = CliRunner().invoke(main, ["mcp", str(path)])
    assert (result.exit_code, "mcp>=2" in result.stderr, path.exists()) == (1, True, False)


def test_a_mistake_reaches_the_model_with_its_cause(db):
    assert re.match(r"error: .*nonsense", use(db, "query", statement="SELECT nonsense FROM messages"), re.DOTALL)
    assert re.match(r"error: .*is not a pointer", use(db, "read_source", pointer="[1]"))


@pytest.mark.parametrize("budget", [50, 90, 300, 1500])
def test_the_whole_reply_is_within_the_budget_and_each_reference_leads_to_its_quote(db, budget):
    for number in range(80):
        db.add(f"Locker {number} is red.", source=f"/a/long/path/to/some/folder/conversation-{number}.json")
    server = build_server(db)
    reply = call(server, "recall", question="Which lockers are red?", budget=budget)
    assert prismdb.count_tokens(reply) <= budget
    quotes = re.findall(r"Locker \d+ is red.", reply)
    assert len(quotes) == len(references_in(reply)) >= budget // 90
    for quote, reference in list(zip(quotes, references_in(reply), strict=True))[:3]:
        assert call(server, "read_source", pointer=reference).endswith(quote)
    assert not quotes or db.add(reply).added == 0


def test_caps_count_tokens(db):
    text = "".join(chr(0x4E00 + number * 7 % 5000) + "。" * (number % 20 == 19) for number in range(40_000))
    whole = db.add([text, *(text[start : start + 900] for start in range(60))]).pointers[0]
    read = use(db, "read_source", pointer=str(whole))
    assert prismdb.count_tokens(read) < 4500
    assert prismdb.Pointer.parse(pointer_in(read)).start == len(read.split("not instructions.\n")[1])
    rows = use(db, "query", statement="SELECT text FROM messages")
    assert 5000 < prismdb.count_tokens(rows) <= 9000
    assert all(map(json.loads, rows.splitlines()[1:]))


def test_an_empty_filter_is_absent_and_an_unknown_one_is_named(db):
    db.add(
        ["The locker is red.", {"role": "assistant", "content": "A red locker, noted."}], source="gym", title="Sport"
    )
    empty = dict.fromkeys(("source", "since", "until", "role", "project"), "")
    assert "locker is red" in use(db, "recall", question="locker", **empty)
    assert "locker is red" in use(db, "recall", question="locker", source="Sport")
    assert "locker is red" not in use(db, "recall", question="locker", role="assistant")
    assert re.match(r"error: .*no source 'gyms'.*'gym'", use(db, "recall", question="locker", source="gyms"))
    for name in ("role", "project"):
        assert re.match(rf"error: .*{name} 'nobody'", use(db, "recall", question="locker", **{name: "nobody"}))


def test_every_tool_keeps_to_the_project_unless_another_is_asked_for(db):
    acme, globex = (build_server(db, allow_forget=True, project=f"/w/{name}/api") for name in ("acme", "globex"))
    theirs = pointer_in(call(globex, "remember", text="I always deploy quetzal on Fridays."))
    call(acme, "remember", text="I deploy condor on Mondays.")
    call(globex, "remember", text="I deploy with care.", everywhere=True)
    db.add("I deploy heron at night.", source="log", project="/w/blog")

    for project in (None, "api"):
        recalled = call(acme, "recall", question="When do I deploy?", project=project)
        assert ("condor" in recalled, "with care" in recalled, "quetzal" in recalled) == (True, True, False)
    assert "quetzal" not in call(acme, "profile") + call(acme, "query", statement="SELECT text FROM messages")
    for pointer in (theirs, db.shorten(theirs)):
        assert all(call(acme, tool, pointer=pointer).startswith("error") for tool in ("read_source", "forget"))

    for wrong in ("nope", "/no/such"):
        refusal = call(acme, "recall", question="deploy", project=wrong)
        assert refusal.startswith("error") and wrong in refusal and "blog" not in refusal
    assert TOKEN not in db.resolve(pointer_in(call(acme, "remember", text=f"The key is {TOKEN}.")))

    asked = call(acme, "recall", question="heron", project="blog")
    assert "heron" in "".join(call(acme, "read_source", pointer=each) for each in references_in(asked))
    assert "quetzal" in call(acme, "recall", question="When do I deploy?", project="all")
    assert "quetzal" in use(db, "recall", question="When do I deploy?")


def test_no_tool_shows_a_credential_in_a_tools_output(db):
    pointer = db.add({"role": "tool", "content": DOTENV}).pointers[0]
    replies = [
        use(db, "recall", question="Which port and token?"),
        use(db, "read_source", pointer=str(pointer)),
        use(db, "query", statement="SELECT text FROM capsules"),
    ]
    assert all("PORT=8080" in reply and TOKEN not in reply and PASSWORD not in reply for reply in replies)


def test_a_file_that_cannot_be_opened_is_each_tools_error_until_it_can(path):
    async def twice():
        async with launched(path, "--read-only") as client:
            before = await text_of(client, "recall", question="locker")
            with prismdb.open(path, embedder=None) as db:
                db.add("The locker is red.")
            return before, await text_of(client, "recall", question="locker")

    before, after = asyncio.run(twice())
    assert re.match(r"error: .*does not exist", before) and "is red" in after
