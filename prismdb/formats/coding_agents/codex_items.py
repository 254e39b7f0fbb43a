"""What the items and events of Codex say."""

import json
import re
from contextlib import suppress

from prismdb.formats.api import blocks
from prismdb.formats.api.blocks import Omitted, Piece, Record, fields_of
from prismdb.formats.coding_agents.log import element, text_in, type_of
from prismdb.model.message import TOOL_RESULT

_CONTEXT = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|user_shell_command|user_action|turn_aborted|hook_prompt|skill"
    r"|subagent_notification|codex_internal_context|goal_context|recommended_plugins|heartbeat)[\s>]"
    r"|</?image(?: [^<>]*)?>\s*\Z|# AGENTS\.md instructions|Another language model started to solve this problem"
    r"|You were originally given instructions from a user over one or more turns"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec|Your account was flagged))"
)
_ANY_CONTEXT = re.compile(r"\s*<([a-z]++[_ ][a-z_]++)[^<>]*+>.*</\1>\s*", re.DOTALL)  # new kinds keep appearing
_CODEX_TAG = re.compile(r".* .*|.*_(?:context|instructions|notification|reminder|mode|switch|budget|warning)")
_REQUEST = "## My request for Codex:"  # follows what an editor adds
_ASIDE = re.compile(element("proposed_plan|oai-mem-citation"))
_FAILURE = re.compile(
    r"(?:(?:Chunk ID|Wall time)[^\n]*\n)*+(?:Exit code:|Process exited with code) -?[1-9]"
    r"|Script failed|aborted by user|(?:apply_patch verification|exec_command|tool call) failed|execution error:"
)
_HEADERS = re.compile(
    r"((?:(?:Chunk ID|Wall time|Exit code|Process|Script|Original token count|Total output lines)[: ].*\n)++)Output:\n?"
)
_IDLE_HEADER = re.compile(r"(?m)^(?:(?:Chunk ID|Wall time|Original|Total|Script completed).*|.* code:? 0)\n")


def texts_of(item: Record) -> list[str]:
    content = item.get("content", item.get("message", item.get("text")))
    parts = content if isinstance(content, list) else [content]
    texts = (part if isinstance(part, str) else text_in(fields_of(part), "text") for part in parts)
    return [text for text in texts if text.strip()]


def typed(texts: list[str], *, is_input: bool) -> str:
    """The user's words among the texts of a prompt's event, or of the model's input."""
    own = (text for text in texts if not _CONTEXT.match(text) and not (is_input and _ANY_CONTEXT.fullmatch(text)))
    return "\n\n".join(text.partition(_REQUEST)[2].strip() if _REQUEST in text else text for text in own).strip()


def tagged(texts: list[str]) -> str:
    """An input that is one element, unless it is named as Codex names its own. People wrap prompts in tags too."""
    whole = _ANY_CONTEXT.fullmatch(texts[0]) if len(texts) == 1 else None
    return typed(texts, is_input=False) if whole and not _CODEX_TAG.fullmatch(whole[1]) else ""


def shown(texts: list[str]) -> list[str]:
    """A reply as its events have it: without citations, and with a plan apart from the rest."""
    plans = [each["body"] for text in texts for each in _ASIDE.finditer(text) if each["tag"] == "proposed_plan"]
    return [text.strip() for text in (*(_ASIDE.sub("", text) for text in texts), *plans) if text.strip()]


def has_failed(run: Record) -> bool:
    result = fields_of(run.get("result"))
    is_refused = run.get("status") == "declined" or run.get("success") is False
    is_error = "err" in result or fields_of(result.get("ok", run.get("result"))).get("iserror") is True
    return blocks.has_failed(run) or run.get("exit_code") not in (None, 0) or is_refused or is_error


def tool_pieces(item: Record, *, failed: bool) -> list[Piece | Omitted]:
    """A call, its output, or the model's reasoning."""
    if namespace := text_in(item, "namespace"):
        item = {**item, "name": f"{namespace.rstrip('_')}__{item.get('name')}"}
    if type_of(item).endswith("_output"):
        output, about = _unwrapped(item.get("output"))
        item, failed = {**item, "output": output}, failed or has_failed(about)
    return [
        piece._replace(text=_unframed(piece.text), failed=piece.failed or failed or bool(_FAILURE.match(piece.text)))
        if isinstance(piece, Piece) and piece.role == TOOL_RESULT
        else piece
        for piece in blocks.read_block(item)
    ]


def run_pieces(run: Record) -> list[Piece | Omitted]:
    """A command or an MCP call that is logged as one item, with its result."""
    arguments: object
    if "command" in run:
        name, arguments, output = "shell", {"command": run["command"]}, run.get("aggregated_output", run.get("stdout"))
    else:
        name, arguments = f"mcp__{run.get('server')}__{run.get('tool')}", run.get("arguments")
        output = fields_of(run.get("result")).get("content") or run.get("error")
    call = blocks.tool_call({"name": name, "arguments": arguments, "id": run.get("id")})
    return [call, blocks.tool_result(output, name, call.call_id, has_failed(run))]


def _unframed(output: str) -> str:
    """Of the headers before an output, only those stay that say it failed or is still running."""
    headers = _HEADERS.match(output)
    return _IDLE_HEADER.sub("", headers[1]) + output[headers.end() :] if headers else output


def _unwrapped(output: object) -> tuple[object, Record]:
    """Older versions put an output, and how it went, into JSON."""
    if isinstance(output, str) and output.startswith('{"output":'):
        with suppress(ValueError):
            if "exit_code" in (about := fields_of((wrapper := json.loads(output)).get("metadata"))):
                return wrapper["output"], about
    fields = fields_of(output)
    return (fields["content"], fields) if "content" in fields else (output, {})
