import json

import pytest

from prismdb.model.remarks import Described
from tests.formats.coding_agents.agent_logs import START, at, completed, event, exchange, header, item, said

CONTEXT = "<environment_context>\n  <cwd>/old/shop</cwd>\n</environment_context>"


def timed(second):
    """A UUID of version 7."""
    digits = f"{(START + second) * 1000:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def test_the_oldest_rollouts_have_bare_items(read):
    output = json.dumps({"output": "No such file", "metadata": {"exit_code": 2}})
    items = [
        said(0, "user", CONTEXT),
        said(0, "user", "<user_instructions>Be brief</user_instructions>"),
        said(0, "user", "yes"),
        item(0, "reasoning", encrypted_content="x"),
        item(0, "local_shell_call", call_id="c", action={"command": ["ls"]}),
        item(0, "function_call_output", call_id="c", output=output),
        said(0, "assistant", "Again?"),
        said(0, "user", "yes"),
        said(0, "assistant", "Again?"),
    ]
    first = {"id": "t", "timestamp": at(0), "instructions": None, "git": {"branch": "main"}}
    got = read("r.jsonl", [first, {"record_type": "state"}, *(each["payload"] for each in items)])
    assert got.texts == ["yes", 'local_shell({"command": ["ls"]})', "No such file", "Again?", "yes", "Again?"]
    assert got.messages[2].failed
    assert got.remarks[0] == Described("codex/t", None, {"cwd": "/old/shop", "branch": "main"}, True)


def test_what_is_recorded_twice_is_stored_once_and_context_is_not_the_users(read):
    prompt = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n"
    log = [
        header(),
        said(1, "developer", "A hook's brief"),
        said(1, "user", "# AGENTS.md instructions for /shop\nUse tabs", CONTEXT),
        said(1, "user", "Context of a kind that has no mark"),
        said(1, "user", prompt),
        event(1, "user_message", message=prompt),
        completed(1, "UserMessage", prompt),
        completed(2, "AgentMessage", "Here it is."),
        completed(2, "Plan", "1. Test"),
        said(2, "assistant", "Here it is.\n<proposed_plan>\n1. Test\n</proposed_plan>"),
        event(2, "task_complete", last_agent_message="Here it is."),
        {
            "timestamp": at(3),
            "type": "compacted",
            "payload": {"replacement_history": [said(1, "user", "x")["payload"]]},
        },
        *exchange(4, "yes", "Done"),
        *exchange(5, "yes", "Done"),
    ]
    got = read("r.jsonl", log)
    assert got.turns[:3] == [("user", "Fix it"), ("assistant", "Here it is."), ("assistant", "1. Test")]
    assert got.texts[3:] == ["yes", "Done", "yes", "Done"]


@pytest.mark.parametrize(
    ("events", "output", "failed"),
    [
        ([], "Exit code: 1\nWall time: 0 seconds\nOutput:\n", True),
        ([], "Chunk ID: a\nWall time: 0.1 seconds\nProcess exited with code 127\nOutput:\n", True),
        ([], "Chunk ID: a\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\nExit code: 1", False),
        ([completed(1, "CommandExecution", id="c", command=["ls"], exit_code=1)], "Oh", True),
        ([event(1, "mcp_tool_call_end", call_id="c", result={"Err": "Oh"})], "Oh", True),
    ],
)
def test_a_result_has_failed_if_its_command_has(read, events, output, failed):
    call = item(1, "function_call", name="shell", call_id="c", arguments="{}")
    got = read("r.jsonl", [header(), call, *events, item(1, "function_call_output", call_id="c", output=output)])
    assert [(each.name, each.failed) for each in got.messages] == [("shell", False), ("shell", failed)]


def test_a_command_that_is_only_an_event_is_a_call_and_its_result(read):
    log = [header(), completed(1, "CommandExecution", id="c", command=["ls"], aggregated_output="a.py", exit_code=0)]
    assert read("r.jsonl", log).turns == [("tool_call", 'shell({"command": ["ls"]})'), ("tool", "a.py")]


def test_a_fork_adds_only_its_own_turns(read):
    copy = [header("parent", 60), event(60, "task_started", turn_id=timed(1)), *exchange(60, "Old", "Older")]
    own = [event(60, "task_started", turn_id=timed(60)), *exchange(60, "New", "Newer")]
    got = read("r.jsonl", [header(timed(60), 60, forked_from_id="parent"), *copy, *own])
    assert (got.texts, set(got.sources)) == (["New", "Newer"], {f"codex/{timed(60)}"})
    untimed = [header("t", 60), header("parent"), *exchange(1, "Old", "Older"), *exchange(70, "New", "Newer")]
    assert read("r.jsonl", untimed).texts == ["New", "Newer"]


def test_a_subagents_prompts_are_not_the_users(read):
    first = header(source={"subagent": {"thread_spawn": {}}}, subagent_history_start_ordinal=5, forked_from_id="p")
    mail = item(0, "agent_message", author="/root", content=[{"type": "input_text", "text": "Hurry"}])
    log = [first, *exchange(0, "Old", "Older"), *exchange(0, "Search", "Found"), mail]
    got = read("r.jsonl", [{**record, "ordinal": number} for number, record in enumerate(log)])
    assert got.turns == [("system", "Search"), ("assistant", "Found"), ("assistant", "Hurry")]
    assert got.messages[-1].name == "/root"


def test_turns_that_are_rolled_back_are_left_out(read):
    back = event(9, "thread_rolled_back", num_turns=1)
    log = [header(), *exchange(1, "A", "a"), *exchange(2, "B", "b"), *exchange(3, "C", "c"), back, back]
    assert read("r.jsonl", [*log, *exchange(10, "C", "d")]).texts == ["A", "a", "C", "d"]


def test_a_thread_that_is_reverted_into_a_new_file_loses_its_later_turns(db, write):
    old = [header(), *exchange(1, "A", "a"), *exchange(2, "B", "b")]
    db.add_file(write("2027/01/01/rollout-1-t.jsonl", [{**each, "ordinal": n} for n, each in enumerate(old)]))
    new = [header("t", 9, history_base={"thread_id": "t", "end_ordinal_exclusive": 5}), *exchange(10, "C", "c")]
    db.add_file(write("2027/01/02/rollout-2-t_u.jsonl", new))
    assert [row["text"] for row in db.query("SELECT text FROM messages")] == ["A", "a", "C", "c"]


def test_a_thread_is_named_by_an_event_or_by_the_index(read, write):
    path = "sessions/2027/01/01/r.jsonl"
    log = [header(), *exchange(1, "A", "a"), event(2, "thread_name_updated", thread_name="First")]
    assert read(path, log).remarks[0].title == "First"
    write("session_index.jsonl", [{"id": "t", "thread_name": "Second"}, {"id": "u", "thread_name": "Other"}])
    assert read(path, log).remarks[0].title == "Second"


@pytest.mark.parametrize("indent", [None, 2])
def test_the_first_rollouts_are_one_object(read, indent):
    items = [said(0, "user", "Go")["payload"], said(0, "assistant", "Done")["payload"]]
    log = {"session": {"timestamp": at(0), "id": "t", "instructions": ""}, "items": items}
    got = read("rollout.json", json.dumps(log, indent=indent), format="agent-log")
    assert (got.turns, got.sources) == ([("user", "Go"), ("assistant", "Done")], ["codex/t"] * 2)


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        ("Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 0\nOriginal token count: 1\nOutput:\nhi", "hi"),
        (
            "Exit code: 2\nWall time: 0 seconds\nOutput:\nWall time: 3\nOutput:\n",
            "Exit code: 2\nWall time: 3\nOutput:\n",
        ),
        ("Wall time: 1\nProcess running with session ID 7\nOutput:\nup", "Process running with session ID 7\nup"),
        ("Wall time: 3 s\nAll passed", "Wall time: 3 s\nAll passed"),
    ],
)
def test_a_result_keeps_only_the_headers_that_tell_something(read, output, kept):
    assert read("r.jsonl", [header(), item(1, "function_call_output", call_id="c", output=output)]).texts == [kept]


@pytest.mark.parametrize("prompt", ["A", "<my_spec>Use tabs</my_spec>"])
def test_a_prompt_without_an_event_is_kept_and_context_beside_it_is_not(read, prompt):
    context = said(2, "user", "<new_kind>Sunny</new_kind>")
    work = [item(3, "function_call", name="ls", call_id="c", arguments=""), context, said(3, "assistant", "b")]
    echoed = [event(4, "user_message", message="C"), said(4, "user", "C"), context, said(4, "assistant", "c")]
    log = [header(), *exchange(1, "A", "a"), context, said(2, "user", prompt), *work, context, *echoed]
    assert read("r.jsonl", log).texts == ["A", "a", prompt, "ls()", "b", "C", "c"]
