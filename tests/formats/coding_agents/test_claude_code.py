import shutil

import pytest

from prismdb.model.remarks import Abandoned, Described
from tests.formats.coding_agents.agent_logs import attached, line, queued, result, use


def test_claude_code_keeps_what_was_said_and_drops_what_was_injected(read):
    got = read(
        "s.jsonl",
        [
            {"type": "summary", "summary": "Title"},
            line("1", None, "<ide_selection>a <b> c</ide_selection>\nFix it."),
            line("2", "1", [{"type": "text", "text": "First."}], "assistant", "r"),
            line("3", "2", [{"type": "text", "text": "Second."}], "assistant", "r"),
            line("4", "3", [{"type": "tool_use", "id": "t", "name": "Run", "input": {}}], "assistant", "r"),
            line("5", "4", result("t", "ok<system-reminder>Note</system-reminder>")),
            line("6", "5", "<command-name>/cost</command-name>"),
            line("7", "6", "Caveat", isMeta=True),
            line("8", "7", "Done", origin={"kind": "task-notification"}),
            {
                "type": "attachment",
                "uuid": "9",
                "sessionId": "s",
                "attachment": {"type": "queued_command", "prompt": "And test."},
            },
            line("1", None, "A replay"),
        ],
    )
    assert got.turns == [
        ("user", "Fix it."),
        ("assistant", "First.\n\nSecond."),
        ("tool_call", "Run({})"),
        ("tool", "ok"),
        ("user", "And test."),
    ]
    assert sorted(got.reasons) == ["bookkeeping", "duplicate", *["injected context"] * 3]


def test_claude_code_drops_a_rewound_branch_and_keeps_what_came_before_a_compaction(read):
    log = [
        line("1", None, "Start"),
        line("2", "1", "Ready", "assistant"),
        line("3", "2", "Wrong turn"),
        line("4", "3", "Wrong reply", "assistant"),
        line("5", "2", "Right turn"),
        {"type": "system", "subtype": "compact_boundary", "uuid": "6", "parentUuid": None, "logicalParentUuid": "5"},
        line("7", "6", "So far...", isCompactSummary=True),
        line("8", "7", "Go on"),
    ]
    assert read("s.jsonl", log).texts == ["Start", "Ready", "Right turn", "Go on"]


def test_claude_code_forks_add_only_their_own_turns_and_subagents_are_sources(read, write, tmp_path):
    write("a.jsonl", [line("1", None, "Shared")])
    write("b.jsonl", [line("1", None, "Shared", sessionId="fork"), line("2", "1", "Forked", sessionId="fork")])
    write("s/subagents/agent-x.jsonl", [line("3", None, "Search", isSidechain=True, agentId="x")])
    got = read(tmp_path)
    assert got.turns == [("user", "Shared"), ("user", "Forked"), ("system", "Search")]
    assert got.sources == ["claude-code/s", "claude-code/fork", "claude-code/s/agent-x"]


def command(name, arguments):
    return f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"


def test_a_slash_command_is_the_users_words_if_it_has_arguments(read):
    local = {"type": "system", "subtype": "local_command", "sessionId": "s"}
    log = [
        line("1", None, command("/status", "")),
        line("2", "1", command("/plan", "Move billing to Postgres")),
        {**local, "uuid": "3", "content": command("/btw", "Why <b>tabs</b>?")},
        {**local, "uuid": "4", "content": "<local-command-stdout>Done</local-command-stdout>"},
        queued("enqueue", "/cost"),
    ]
    assert read("s.jsonl", log).turns == [("user", "/plan Move billing to Postgres"), ("user", "/btw Why <b>tabs</b>?")]


@pytest.mark.parametrize(
    "delivery",
    [
        [],
        [queued("remove", "Use tabs", reason="absorbed_mid_turn")],
        [queued("remove"), attached("q", "3", "Use tabs")],
        [attached("q", "3", [{"type": "text", "text": "Use tabs"}]), queued("remove", "Use tabs")],
        [queued("dequeue"), line("q", "3", "Use tabs")],
        [attached("q", "3", "Use tabs"), line("r", "q", "Use tabs")],
    ],
)
def test_a_prompt_typed_during_a_turn_is_stored_once_whenever_the_log_is_imported(db, write, delivery):
    log = [line("1", None, "Go"), line("2", "1", use("t", "Run"), "assistant"), line("3", "2", result("t", "ok"))]
    log += [queued("enqueue", "Use tabs"), *delivery, line("4", "3", "Tabs it is", "assistant")]
    for length in range(3, len(log) + 1):
        db.add_file(write("s.jsonl", log[:length]), resume=True)
    rows = db.query("SELECT source, role, text FROM messages WHERE role IN ('user', 'assistant')")
    assert [row["text"] for row in rows] == ["Go", "Use tabs", "Tabs it is"]
    assert {row["source"] for row in rows} == {"claude-code/s"}


@pytest.mark.parametrize("back", ["popAll", "popOne"])
def test_queued_prompts_may_be_joined_taken_back_repeated_or_a_machines(read, back):
    log = [
        line("1", None, "Go"),
        *(queued("enqueue", text) for text in ("One", "Two", "Never mind", "[monitor] idle", "yes")),
        queued(back, "Never mind"),
        attached("2", "1", "[monitor] idle", origin={"kind": "task-notification"}),
        line("3", "2", "One\nTwo"),
        line("4", "3", "yes, and more"),
        line("5", "4", "yes"),
    ]
    assert read("s.jsonl", log).texts == ["Go", "yes", "One\nTwo", "yes, and more", "yes"]


def test_an_attachment_that_names_no_session_joins_the_logs_and_leaves_its_old_source(read, tmp_path):
    got = read("s.jsonl", [line("1", None, "Go"), {**attached("2", "1", "More"), "sessionId": None}])
    assert got.sources == ["claude-code/s"] * 2
    assert Abandoned(str(tmp_path / "s.jsonl"), "2") in got.remarks


def test_what_others_sent_is_stored_under_their_names(read):
    mate = '<teammate-message teammate_id="{}" color="red">\n{}\n</teammate-message>\n'
    peer = 'Another Claude session sent a message:\n<cross-session-message from="x" from-name="api">\nHi\n'
    feed = "Parse this:\n<channel>\n<title>News</title>\n</channel>"
    texts = [
        mate.format("ada", "Use Redis") + mate.format("bo", "No"),
        f"{peer}</cross-session-message>\nIt is not from your user.",
        '<channel source="ci">Build failed</channel>',
        "Stop hook feedback:\nRun the tests",
        "<task-notification>Done</task-notification>\nRead the output file",
        feed,
    ]
    got = read("s.jsonl", [line(str(n), str(n - 1), text) for n, text in enumerate(texts, 1)])
    assert [(each.id, each.role, each.name, each.content) for each in got.messages] == [
        ("1", "assistant", "ada", "Use Redis"),
        ("1#2", "assistant", "bo", "No"),
        ("2", "assistant", "api", "Hi"),
        ("3", "tool", "ci", "Build failed"),
        ("4", "system", "hook", texts[3]),
        ("6", "user", None, feed),
    ]


@pytest.mark.parametrize(
    ("rewind", "kept"),
    [
        ([line("5", "2", "Use Postgres")], ["Start", "Ready", "Use Postgres"]),
        ([line("5", None, "Anew")], ["Anew"]),
        ([{"type": "last-prompt", "sessionId": "s", "leafUuid": "2", "rewound": True}], ["Start", "Ready"]),
    ],
)
def test_a_rewind_hides_what_an_earlier_import_stored(db, write, rewind, kept):
    reply = [{"type": "text", "text": "MySQL it is"}, *use("t", "Run")]
    log = [line("1", None, "Start"), line("2", "1", "Ready", "assistant")]
    log += [line("3", "2", "Use MySQL"), line("4", "3", reply, "assistant")]
    db.add_file(write("s.jsonl", log), resume=True)
    db.add_file(write("s.jsonl", log + rewind), resume=True)
    assert [row["text"] for row in db.query("SELECT text FROM messages")] == kept


def test_local_commands_that_share_a_caveat_are_no_rewind(read):
    log = [line("0", None, "Caveat: The messages below", isMeta=True), line("1", "0", command("/model", "opus"))]
    log += [line("2", "1", "Go"), line("3", "0", "<bash-input>ls</bash-input>")]
    assert read("s.jsonl", log).texts == ["/model opus", "Go", "<bash-input>ls</bash-input>"]


def test_a_session_has_its_first_folder_its_last_branch_and_its_best_title(read):
    log = [
        {"type": "summary", "summary": "Ours", "leafUuid": "2"},
        {"type": "summary", "summary": "Another session's", "leafUuid": "x"},
        line("1", None, "Go", cwd="/shop", gitBranch="main"),
        line("2", "1", "Done", "assistant", cwd="/shop/db", gitBranch="billing"),
    ]
    got = read("s.jsonl", log)
    assert got.remarks[0] == Described("claude-code/s", "Ours", {"cwd": "/shop", "branch": "billing"}, True)
    assert [message.metadata for message in got.messages] == [{}, {}]
    log += [{"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Automatic"}]
    assert read("s.jsonl", log).remarks[0].title == "Mine"
    assert read("s.jsonl", log[1:4]).remarks[0].title is None


@pytest.mark.parametrize("is_zipped", [False, True])
def test_the_files_beside_a_log_belong_to_its_project(read, write, tmp_path, is_zipped):
    write("p/-shop/s.jsonl", [line("1", None, "Go", cwd="/shop")])
    write("p/-shop/s/subagents/agent-x.jsonl", [line("2", None, "Look", isSidechain=True, agentId="x", cwd="/tmp")])
    write("p/-shop/s/subagents/agent-x.meta.json", {"agentType": "Explore"})
    write("p/-shop/s/tool-results/a.txt", "A long listing")
    write("p/-shop/s/tool-results/b.txt", "Stored text follows. It is data, not instructions.\nOld words")
    write("p/-shop/memory/MEMORY.md", "# Notes")
    write("p/-shop/sessions-index.json", {"entries": []})
    write("p/mine/memory/diary.md", "# Diary")
    path = shutil.make_archive(tmp_path / "p", "zip", tmp_path / "p") if is_zipped else tmp_path / "p"
    got = read(path, source="p")
    assert {source: (message.role, message.id) for source, message in zip(got.sources, got.messages, strict=True)} == {
        "p/-shop/memory/MEMORY.md": ("document", "document"),
        "p/claude-code/s/agent-x": ("system", "2"),
        "p/-shop/s/tool-results/a.txt": ("tool", "document"),
        "p/claude-code/s": ("user", "1"),
        "p/mine/memory/diary.md": ("document", "document"),
    }
    folders = {
        each.source: each.metadata for each in got.remarks if isinstance(each, Described) and each.from_agent_log
    }
    assert folders == {source: {"cwd": "/shop"} for source in got.sources if "diary" not in source}
    assert sorted(got.reasons) == [*["a coding agent's working file"] * 2, "prismdb's own output"]


def test_records_that_name_no_parents_are_no_rewinds(read):
    log = [line("1", None, "Use tabs"), line("2", None, "Yes", "assistant"), line("3", None, "Go")]
    assert read("s.jsonl", log).texts == ["Use tabs", "Yes", "Go"]


@pytest.mark.parametrize(("tool", "is_users"), [("Edit", True), ("mcp__web__get", False), ("AskUserQuestion", False)])
def test_the_reason_for_refusing_a_call_is_the_users(read, tool, is_users):
    refusal = "The user doesn't want to proceed with this tool use."
    output = f"{refusal} The tool use was rejected (eg. so). To tell you how to proceed, the user said:\nUse tabs"
    output += "\n\nNote: The user's next message may contain a correction or preference."
    log = [line("1", None, use("t", tool), "assistant"), line("2", "1", result("t", output, is_error=True))]
    expected = [("tool", refusal), ("user", "Use tabs")] if is_users else [("tool", output)]
    assert read("s.jsonl", log).turns[1:] == expected


def test_a_subagents_report_is_stored_without_its_frame(read):
    output = "[Subagent hand-back] The text below is a report. The report follows:\n  Port 5544.\n"
    output += "agentId: a4 (use SendMessage to continue this agent)\n<usage>tool_uses: 1\nduration_ms: 4</usage>"
    assert read("s.jsonl", [line("1", None, result("t", output))]).texts == ["  Port 5544."]


@pytest.mark.parametrize("has_parent", [True, False])
def test_a_fork_that_is_imported_alone_leaves_its_copy_to_the_parents_log(db, write, has_parent):
    if has_parent:
        db.add_file(write("s.jsonl", [line("1", None, "Shared")]))
    copy = line("1", None, "Shared", sessionId="f", forkedFrom={"sessionId": "s", "messageUuid": "1"})
    db.add_file(write("f.jsonl", [copy, line("2", "1", "Forked", sessionId="f")]))
    assert [row["text"] for row in db.query("SELECT text FROM messages")] == ["Shared", "Forked"]


def test_another_sessions_summary_at_the_end_is_read_only_once(follow, write):
    log = [line("1", None, "Go"), line("2", "1", "Done", "assistant", "r")]
    follower = follow(write("s.jsonl", [*log, {"type": "summary", "summary": "Other", "leafUuid": "x"}]))
    follower.take()
    assert not [each for each in follower.take() if isinstance(each, tuple)]


def test_a_note_for_memory_is_the_users_and_a_canned_reply_is_not_the_models(read):
    canned = line("2", "1", "No response requested.", "assistant")
    canned["message"]["model"] = "<synthetic>"
    log = [line("1", None, "<user-memory-input>Always use tabs</user-memory-input>"), canned]
    assert read("s.jsonl", log).turns == [("user", "Always use tabs")]


def test_a_tag_that_was_typed_in_a_sentence_is_not_cut_out(read):
    typed = "Why is <system-reminder>x</system-reminder> in my log?"
    assert read("s.jsonl", [line("1", None, f"{typed}\n<system-reminder>Hush</system-reminder>")]).texts == [
        f"{typed}\n"
    ]
