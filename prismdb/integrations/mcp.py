"""An MCP server over one scope. No tool takes a scope or a file, and every output is bounded."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

import prismdb
from prismdb.integrations.mcp_tools import OUTPUT_TOKENS, Tools, cut

_ERROR_TOKENS = 600
_INSTRUCTIONS = (
    "Long-term memory that lasts between conversations. Call `recall` before you answer anything that may depend on "
    "what the user said or decided earlier, and `profile` to learn who they are."
)
_IN_A_PROJECT = " Every tool keeps to the current project, and to what belongs to no project."
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_APPENDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_ERASES = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False)


def build_server(
    memory: prismdb.Scope | Callable[[], prismdb.Scope],
    *,
    read_only: bool = False,
    allow_forget: bool = False,
    project: str | os.PathLike[str] | None = None,
) -> MCPServer:
    """Call `run()` on the result to serve on standard input and output.

    If `memory` is a function, each call of a tool asks it for the scope. `project` is a folder to keep to.
    """
    folder = None if project is None else os.path.abspath(os.path.expanduser(project))  # noqa: PTH100, PTH111
    tools = Tools(memory if callable(memory) else lambda: memory, folder)
    offered: list[tuple[Callable[..., str], ToolAnnotations, bool]] = [
        (tools.remember, _APPENDS, not read_only),
        (tools.recall, _READS, True),
        (tools.profile, _READS, True),
        (tools.query, _READS, True),
        (tools.read_source, _READS, True),
        (tools.forget, _ERASES, allow_forget and not read_only),
    ]
    instructions = _INSTRUCTIONS + (_IN_A_PROJECT if folder else "")
    server = MCPServer("prismdb", instructions=instructions, version=version("prismdb-memory"), log_level="WARNING")
    for tool, hints, allowed in offered:
        if allowed:
            server.add_tool(_guarded(tool), annotations=hints, structured_output=False)
    return server


def _guarded(tool: Callable[..., str]) -> Callable[..., str]:
    """Only the message of a `ToolError` reaches the model."""

    @wraps(tool)
    def guarded(**arguments: Any) -> str:
        try:
            return cut(tool(**arguments), OUTPUT_TOKENS)
        except prismdb.PrismError as error:
            raise ToolError(cut(str(error), _ERROR_TOKENS)) from None

    return guarded
