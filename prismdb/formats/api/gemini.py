"""Gemini's contents, requests and responses, in the standard shape. Its API writes camelCase and its SDK snake_case."""

from collections.abc import Mapping
from typing import Any

from prismdb.formats.api.blocks import FURTHER_CHOICE, Record, as_record, spelled_out
from prismdb.formats.common.fields import match_fields
from prismdb.model.message import ASSISTANT, SYSTEM, USER

_CODE_TOOL = "code_execution"
_FAILURES = ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")


def standard(record: Record) -> Record:
    """A content or a candidate with its parts as blocks. Any other record stays as it is."""
    if isinstance(content := record.get("content"), Mapping) and "parts" in content:
        return {**record, **_message(content["parts"], record.get("role") or content.get("role") or ASSISTANT)}
    if "parts" not in record or (
        (text := match_fields(record, {}).get("text")) is not None and [*record.values()][text]
    ):
        return record
    # Other JSON has "parts" too, so a content without a role must have nothing else.
    is_content = record.get("role") or record.keys() <= {"role", "parts"}
    return {**record, **_message(record["parts"], record.get("role"))} if is_content else record


def wrapped_items(record: Record) -> list[Any] | None:
    """The messages of a request or a response, or None if the record is neither."""
    if "contents" in record:
        return _request(_fields(record))
    if "candidates" in record or "promptfeedback" in record or "prompt_feedback" in record:
        return _response(_fields(record))
    return None


def _request(request: Record) -> list[Any] | None:
    contents = _listed(request.get("contents"))
    if not any(map(_is_content, contents)):
        if "model" not in request:
            return None
        contents = [{"parts": contents}]  # bare parts are one turn
    turns = [each if _is_content(each) else {"parts": each} for each in contents]
    system = request.get("systeminstruction") or _fields(request.get("config")).get("systeminstruction")
    parts = _fields(system).get("parts", system)
    return [{"role": SYSTEM, "parts": parts}, *turns] if system else turns


def _response(response: Record) -> list[Any] | None:
    """Further candidates are other answers to the same turn. A blocked prompt has none, and is an empty reply."""
    first, *further = _listed(response.get("candidates")) or [None]
    candidate = _fields(first)
    if not (_is_content(candidate.get("content")) or "finishreason" in candidate or "promptfeedback" in response):
        return None
    parts = _fields(candidate.get("content")).get("parts")
    reply = {"role": ASSISTANT, "parts": parts, "timestamp": response.get("createtime")}
    return [reply, *[FURTHER_CHOICE] * len(further)]


def _message(parts: object, role: object) -> Record:
    blocks = [block for part in _listed(parts) for block in _blocks(part)]
    # Older clients give results a role of their own; their blocks say what they are.
    is_result = role in ("function", "tool") and any(block.get("type") == "tool_result" for block in blocks)
    return {"role": USER if is_result else role or USER, "content": blocks}


def _blocks(given: object) -> list[Record]:
    if isinstance(given, str):
        return [{"type": "text", "text": given}]
    record = as_record(given, "a part")
    if "type" in record:  # other libraries call their blocks parts
        return [record]
    part = _fields(record)
    if part.get("thought"):
        return [{"type": "thinking"}]
    blocks = [block for kind, value in part.items() if (block := _block(kind, value))]
    kinds = (kind for kind in part if kind != "thoughtsignature")
    return blocks or [{**part, "type": next(kinds, "thinking" if part else "")}]


def _block(kind: str, value: object) -> Record | None:
    fields = _fields(value)
    name = fields.get("name") or fields.get("toolname") or fields.get("tooltype")
    name, call_id = getattr(name, "value", name), fields.get("id")  # the SDK's tool types are enums
    match kind:
        case "text":
            return {"type": "text", "text": value}
        case "audiotranscription":
            return {"type": "audio", "transcript": fields.get("text")}
        case "inlinedata" | "filedata":
            title, mime_type = fields.get("displayname"), fields.get("mimetype")
            medium = "image" if str(mime_type).startswith("image/") else "file"
            return {"type": medium, "title": title, "mime_type": mime_type, "base64": fields.get("data")}
        case "functioncall" | "toolcall":
            return {"type": "tool_call", "id": call_id, "name": name, "args": fields.get("args")}
        case "executablecode":
            return {"type": "tool_call", "id": call_id, "name": _CODE_TOOL, "args": fields.get("code")}
        case "functionresponse" | "toolresponse":
            response = fields.get("response")
            return _result(name, call_id, _output(response), bool(_fields(response).get("error")))
        case "codeexecutionresult":
            return _result(_CODE_TOOL, call_id, fields.get("output"), fields.get("outcome") in _FAILURES)
    return None


def _result(name: object, call_id: object, output: object, failed: bool) -> Record:
    return {"type": "tool_result", "name": name, "call_id": call_id, "output": output, "is_error": failed}


def _output(response: object) -> object:
    """A response must be an object, so a tool's plain text comes wrapped in one."""
    if isinstance(response, Mapping) and list(response) in (["output"], ["result"], ["error"]):
        [response] = response.values()
    return response if response is None or isinstance(response, str) else spelled_out(response)


def _is_content(value: object) -> bool:
    return not _fields(value).keys().isdisjoint(("parts", "role"))


def _fields(value: object) -> Record:
    """The fields that are set, under one spelling. A value that is no record has none."""
    if not isinstance(value, Mapping) and not hasattr(value, "model_dump"):
        return {}
    return {key.replace("_", ""): field for key, field in as_record(value, "a part").items() if field is not None}


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
