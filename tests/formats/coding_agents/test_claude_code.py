def line(uuid, parent, content, role="user", reply=None, **fields):
    message = {"role": role, "content": content, "id": reply}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": message, **fields}


def test_claude_code_keeps_what_was_said_and_drops_what_was_injected(read):
    result = {"type": "tool_result", "tool_use_id": "t", "content": "ok<system-reminder>Note</system-reminder>"}
    got = read(
        "s.jsonl",
        [
            {"type": "summary", "summary": "Title"},
            line("1", None, "<ide_selection>a <b> c</ide_selection>\nFix it."),
            line("2", "1", [{"type": "text", "text": "First."}], "assistant", "r"),
            line("3", "2", [{"type": "text", "text": "Second."}], "assistant", "r"),
            line("4", "3", [{"type": "tool_use", "id": "t", "name": "Run", "input": {}}], "assistant", "r"),
            line("5", "4", [result]),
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
