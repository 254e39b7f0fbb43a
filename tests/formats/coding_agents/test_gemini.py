import json

import pytest

from prismdb.model.remarks import Described
from tests.formats.coding_agents.agent_logs import GEMINI, answered, asked, at, ran


def test_a_whole_session_gives_what_was_typed_replied_and_run(read):
    files = "\n--- Content from referenced files ---", "\nContent from @a.py:\n", "print()", "\n--- End of content ---"
    calls = ran("c", "run_shell_command", "Output: no\nExit Code: 2"), ran("d", "read_file", status="cancelled")
    messages = [
        asked("0", "<session_context>\nThis is the Gemini CLI.\n</session_context>"),
        asked("1", "Explain @a.py", *files, "<hook_context>A brief</hook_context>"),
        answered("2", "Looking.", *calls, thoughts=[{"subject": "Hm", "description": "Thinking"}]),
        {"id": "3", "type": "user", "content": calls[0]["result"]},
        {"id": "4", "type": "info", "content": "Update available"},
        asked("5", "The long prompt of a command", displayContent=[{"text": "/review billing"}]),
    ]
    got = read("session.json", json.dumps({**GEMINI, "summary": "Billing", "messages": messages}, indent=2))
    assert [(each.role, each.content, each.failed) for each in got.messages] == [
        ("user", "Explain @a.py", False),
        ("assistant", "Looking.", False),
        ("tool_call", "run_shell_command({})", False),
        ("tool", "no\nExit Code: 2", True),
        ("tool_call", "read_file({})", False),
        ("tool", "", True),
        ("user", "/review billing", False),
    ]
    assert got.remarks == [Described("gemini/g", "Billing", {"cwd_key": "ab" * 32}, True)]


def test_lines_rewrite_and_rewind_messages(read):
    log = [
        GEMINI,
        asked("1", "Go"),
        answered("2", "Wait"),
        answered("2", "Wait.", ran("c", "ls", "a.py")),
        asked("3", "Use MySQL"),
        answered("4", "Yes", ran("d", "ls", "b.py")),
        {"$rewindTo": "3"},
        asked("5", "Use Postgres"),
        {"$set": {"summary": "Billing"}},
    ]
    got = read("s.jsonl", log)
    assert got.texts == ["Go", "Wait.", "ls({})", "a.py", "Use Postgres"]
    assert got.remarks[0].title == "Billing"


@pytest.mark.parametrize("is_patch", [False, True])
def test_compression_neither_hides_nor_repeats_a_turn(read, is_patch):
    log = [GEMINI, asked("1", "yes"), answered("2", "Old"), asked("3", "yes"), answered("4", "Kept")]
    copies = [
        asked("5", "<state_snapshot>So far</state_snapshot>"),
        answered("6", [{"text": "Got it. Thanks for the additional context!"}]),
        asked("7", "yes"),
        answered("8", [{"text": "Kept"}]),
    ]
    log += [*copies, {"$patch": {"removeIds": list("1234")}}] if is_patch else [{"$set": {"messages": copies}}]
    assert [message.id for message in read("s.jsonl", log).messages] == list("1234")
    assert read("s.jsonl", [*log, {"$rewindTo": "7"}]).texts == ["yes", "Old"]


def test_a_projects_folder_gives_each_turn_once_with_the_projects_root(read, write, tmp_path):
    write("shop/.project_root", "/work/shop\n")
    write("shop/logs.json", [{"sessionId": "g", "messageId": 0, "type": "user", "message": "Go"}])
    write("shop/checkpoint-a.json", [{"role": "user", "parts": [{"text": "Go"}]}])
    write("shop/chats/session-1.json", {**GEMINI, "messages": [asked("1", "Go")]})
    write("shop/chats/session-1.jsonl", [GEMINI, asked("1", "Go"), asked("2", "On")])
    write("shop/chats/g/h.jsonl", [{**GEMINI, "sessionId": "h", "kind": "subagent"}, asked("3", "Search")])
    write("shop/tool-outputs/session-g/ls.txt", "a.py")
    got = read(tmp_path)
    assert got.turns == [("system", "Search"), ("user", "Go"), ("user", "On"), ("tool", "a.py")]
    assert [each.metadata["cwd"] for each in got.remarks if isinstance(each, Described)] == ["/work/shop"] * 3


@pytest.mark.parametrize(
    ("output", "kept", "failed"),
    [
        ("<untrusted_context>\nOutput: hi\nProcess Group PGID: 4\n</untrusted_context>", "hi", False),
        ("Output: no\nExit Code: 2\nProcess Group PGID: 4", "no\nExit Code: 2", True),
        ("Output: no\nExit Code: 2\nA hook says so", "no\nExit Code: 2\nA hook says so", True),
        ("Output: a log:\nExit Code: 2\nmore\nProcess Group PGID: 4", "a log:\nExit Code: 2\nmore", False),
        (
            "Command: a\nb\nDirectory: (root)\nStdout: hi\nStderr: (empty)\nError: (none)\nExit Code: 0\n"
            "Signal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 4",
            "hi",
            False,
        ),
    ],
)
def test_a_commands_result_is_stored_without_its_frame(read, output, kept, failed):
    got = read("s.jsonl", [GEMINI, answered("1", "", ran("c", "run_shell_command", output))])
    assert (got.messages[1].content, got.messages[1].failed) == (kept, failed)


@pytest.mark.parametrize(("pause", "texts"), [(2, ["Half"]), (60, ["Half", "Please continue."])])
def test_please_continue_is_the_users_unless_it_follows_a_reply_at_once(read, pause, texts):
    log = [GEMINI, answered("1", "Half", timestamp=at(0)), asked("2", "Please continue.", timestamp=at(pause))]
    assert read("s.jsonl", log).texts == texts
