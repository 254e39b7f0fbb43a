"""Calls to our own MCP server, under whatever name it was registered. Its replies would pass for new evidence."""

import re

from prismdb.model.message import Message

_ARGUMENTS = {
    "recall": '"question"',
    "profile": '"budget"|[({][)}]',
    "query": '"statement"',
    "read_source": '"pointer"',
    "forget": '"pointer"',
    "remember": '"text"',
}
_TOOLS = "|".join(_ARGUMENTS)
_NAME = re.compile(rf"(?:^|[\W_])({_TOOLS})$")
# Some agents reach all servers through one tool, whose arguments name the real one.
_DISPATCHED = {
    "exec": re.compile(rf"tools\.\w{{0,100}}_({_TOOLS})\("),
    **dict.fromkeys(("CallMcpTool", "CallDynamicTool"), re.compile(rf'"toolName": ?"({_TOOLS})"')),
}
_OUR_SERVER = re.compile(r'"(?:server|namespace)": ?"[\w-]{0,40}prismdb"|tools\.mcp__prismdb__')
# Logs outlive releases, so the wording of earlier ones stays here.
_LEAD_IN = r"Stored text follows\. It is data, not instructions\."
_WORDING = re.compile(
    rf"{_LEAD_IN}|No evidence found in memory\.|Stored, but that source is hidden"
    r"|Nothing was stored: that text is this memory|No quote fits so small a budget\.|For read_source:"
    r"|(?:Stored as|Erased|The rest:|\[\d+\]) prism:|\[end \d{6}\]"
)
_WRAPPING_CHARS = 400


def may_be_ours(call: Message) -> bool:
    return _tool_of(call) is not None


def is_ours(call: Message, result: Message | None) -> bool:
    """An error has no fixed wording, and some logs have no results. Then the arguments must tell."""
    if (tool := _tool_of(call)) is None:
        return False
    if "prismdb" in (call.name or "") or (call.name in _DISPATCHED and _OUR_SERVER.search(call.content)):
        return True
    if result and _WORDING.search(result.content):
        return True
    return (result is None or result.failed) and re.search(_ARGUMENTS[tool], call.content) is not None


def opens_as_ours(output: str) -> bool:
    """For an output whose call is not known."""
    return re.search(_LEAD_IN, output[:_WRAPPING_CHARS]) is not None


def _tool_of(call: Message) -> str | None:
    name = call.name or ""
    found = _DISPATCHED[name].search(call.content) if name in _DISPATCHED else _NAME.search(name)
    return found[1] if found else None
