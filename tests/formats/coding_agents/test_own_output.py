import json

import pytest

from prismdb.model.message import OWN_OUTPUT
from prismdb.packs.fences import STORED
from prismdb.packs.rendering import NO_EVIDENCE
from tests.formats.coding_agents.agent_logs import GEMINI, answered, header, item, line, ran, result, turn, use

OURS = [
    ("recall", {"question": "Which database?"}, f"{STORED}\n[2026-01-01]\n[1] user: Use MySQL"),
    ("recall", {"question": "Which database?"}, "…MySQL\n\nPointers:\n[1] prism:a/b"),
    ("profile", {}, NO_EVIDENCE),
    ("query", {"statement": "SELECT 1"}, json.dumps({"result": f"1 of 1 rows. {STORED}\n{{}}"})),
    ("read_source", {"pointer": "p"}, f"Characters 0 to 5 of 5.\n{STORED}\nMySQL"),
    ("remember", {"text": "Use MySQL"}, "Stored as prism:a/b"),
    ("forget", {"pointer": "p"}, "Erased prism:a/b"),
]


def claude_code(tool, arguments, output, **fields):
    call = line("2", "1", use("c", f"mcp__memory__{tool}", **arguments), "assistant")
    return [call, line("3", "2", result("c", output, **fields))]


def codex(tool, arguments, output):
    call = item(1, "function_call", namespace="mcp__memory", name=tool, call_id="c", arguments=json.dumps(arguments))
    return [header(), call, item(2, "function_call_output", call_id="c", output=output)]


def codex_script(tool, arguments, output):
    call = item(1, "custom_tool_call", name="exec", call_id="c", input=f"await tools.mcp__memory__{tool}({arguments})")
    return [header(), call, item(2, "custom_tool_call_output", call_id="c", output=output)]


def gemini(tool, arguments, output):
    return [GEMINI, answered("1", "", ran("c", f"mcp_memory_{tool}", output, **arguments))]


@pytest.mark.parametrize("agent", [claude_code, codex, codex_script, gemini])
def test_our_tools_are_left_out_under_any_servers_name_and_anothers_are_kept(read, agent):
    for call in OURS:
        got = read("s.jsonl", agent(*call), format="agent-log")
        assert (got.messages, got.reasons.count(OWN_OUTPUT)) == ([], 2)
    assert len(read("s.jsonl", agent("query", {"statement": "SELECT 1"}, "1 row")).messages) == 2
    assert len(read("s.jsonl", agent("read_file", {}, f"STORED = {STORED!r}")).messages) == 2


def test_a_call_that_failed_or_has_no_result_is_known_by_its_arguments(read):
    def kept(log):
        return len(read("s.jsonl", log, format="agent-log").messages)

    assert kept(claude_code("remember", {"text": "Use MySQL"}, "Denied", is_error=True)) == 0
    assert kept(claude_code("remember", {"text": "Use MySQL"}, "")[:1]) == 0
    assert kept(claude_code("query", {"sql": "SELEC"}, "Syntax error", is_error=True)) == 2
    for tool, arguments, count in [("remember", {"text": "Use MySQL"}, 0), ("query", {"sql": "SELECT 1"}, 1)]:
        call = {"type": "tool_use", "name": "CallMcpTool", "input": {"toolName": tool, "arguments": arguments}}
        assert kept([turn("assistant", call)]) == count
