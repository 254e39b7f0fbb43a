from prismdb.model.remarks import Described
from tests.formats.coding_agents.agent_logs import turn


def test_a_transcript_gives_queries_replies_and_calls_with_the_time_of_the_prompt(read, write):
    stamp = "<timestamp>Wednesday, Sep 16, 2026, 3:37 PM (UTC-4)</timestamp>"
    log = [
        turn("user", f"{stamp}\n<attached_files>a.py</attached_files>\n<user_query>\nFix it\n</user_query>"),
        turn("assistant", "Looking.\n\n[REDACTED]", {"type": "tool_use", "name": "Read", "input": {"path": "a.py"}}),
        turn("assistant", "[REDACTED]"),
        {"type": "turn_ended", "status": "success"},
        turn("user", "Thanks"),
    ]
    write("work-my-shop/.workspace-trusted", '{\n  "workspacePath": "/work/my.shop"\n}')
    got = read("work-my-shop/agent-transcripts/c/c.jsonl", log)
    assert got.texts == ["Fix it", "Looking.", 'Read({"path": "a.py"})', "Thanks"]
    assert got.messages[1].timestamp.isoformat() == "2026-09-16T15:37:00-04:00"
    assert got.remarks[0] == Described("cursor/c", None, {"cwd": "/work/my.shop", "cwd_key": "work-my-shop"}, True)


def test_a_subagents_prompts_are_not_the_users(read):
    assert read("p/agent-transcripts/c/subagents/d.jsonl", [turn("user", "Search")]).turns == [("system", "Search")]


def test_a_chat_of_like_shape_is_still_a_chat(read):
    got = read("chat.jsonl", [{"role": "user", "message": "<user_query>Hi</user_query>"}])
    assert (got.texts, got.remarks) == (["<user_query>Hi</user_query>"], [])
