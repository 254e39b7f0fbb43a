"""The content blocks and tool items of OpenAI, Anthropic and LangChain, as pieces of text."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from prismdb.formats.api import prose
from prismdb.formats.common.blobs import without_base64
from prismdb.model.errors import InputError
from prismdb.model.message import DOCUMENT, TOOL_CALL, TOOL_RESULT

Record = Mapping[str, Any]

REASONING = "hidden reasoning"
NO_TEXT = "no text"
UNKNOWN_TYPE = "unknown type"
INJECTED = "injected context"
OTHER_ANSWER = "another answer to the same turn"

FURTHER_CHOICE = {"type": "further_choice"}  # stands in for one, so that it is reported

TEXT_TYPES = {"text", "input_text", "output_text"}
_REASONING_TYPES = {"thinking", "redacted_thinking", "reasoning", "reasoning_text", "summary_text", "compaction"}
_WORDLESS_TYPES = {
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio", "file", "input_file"),
    *("computer_screenshot", "container_upload", "item_reference", "mcp_list_tools", "token_budget"),
}
_ARGUMENT_KEYS = ("arguments", "input", "args", "action", "actions", "operation", "queries", "code", "revised_prompt")
_OPAQUE_KEYS = {"type", "signature", "encrypted_content", "encrypted_index", "encrypted_stdout", "cache_control"}
_ESCAPE = re.compile(r"\\.")
_WHITESPACE = {"\\n": "\n", "\\r": "\r", "\\t": "\t"}


class Piece(NamedTuple):
    """A part of one input message that is stored as a message of its own. `role` is None for the speaker's words.

    `former` is the text as the first release read it, if that differs, and "" if it left the piece out.
    """

    role: str | None
    text: str
    name: str | None = None
    call_id: str | None = None
    failed: bool = False
    former: str | None = None


class Omitted(NamedTuple):
    reason: str
    block_type: str

    @property
    def may_have_words(self) -> bool:
        """Whether it is reported even when the rest of its message is stored."""
        return self.reason == UNKNOWN_TYPE or self.block_type in ("file", "input_file", "document")


def as_record(value: object, what: str) -> Record:
    """A mapping or an SDK object as a mapping with lower-case keys."""
    if not isinstance(value, Mapping):
        dump = getattr(value, "model_dump", None)
        if dump is None:
            raise InputError(f"{what} must be a mapping or an SDK object, not {type(value).__name__}")
        value = dump(warnings=False)
    assert isinstance(value, Mapping)
    return {str(key).strip().lower(): field for key, field in value.items()}


def fields_of(value: object) -> Record:
    """A value that is no record has none."""
    return as_record(value, "a record") if isinstance(value, dict) else {}


def as_list(value: object, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list | tuple):
        raise InputError(f"{what} must be a list, not {type(value).__name__}")
    return list(value or ())


def optional_text(value: object, what: str) -> str | None:
    """A name or an id. Whole numbers become strings."""
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, float) and value.is_integer():  # as data frames write a column with gaps
        return str(int(value))
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{what} must be a string or a whole number, not {type(value).__name__}")
    return str(value)


def is_block_type(kind: object) -> bool:
    """Whether an item of this type stands without a role, as in the Responses API."""
    return isinstance(kind, str) and (
        kind in _REASONING_TYPES
        or kind in ("item_reference", "mcp_list_tools", "program", "program_output")
        or kind.startswith("mcp_approval_")
        or kind.endswith(("_call", "_call_output", "_search_output"))
    )


def read_content(content: object) -> list[Piece | Omitted]:
    """The pieces of a string or a list of blocks, in order, with neighbouring text joined."""
    if isinstance(content, str):
        return [Piece(None, content)] if content else []
    if isinstance(content, Mapping) and "type" in content:
        content = [content]
    if content is not None and not isinstance(content, list | tuple):
        raise InputError(f"content must be a string or a list of blocks, not {type(content).__name__}")
    pieces: list[Piece | Omitted] = []
    words: list[Piece] = []
    behind: list[Piece] = []  # these never split a text, or the ids after it would move
    is_rich = prose.is_rich_text(_with_words(content or ()))
    for block in content or ():
        for piece in [Piece(None, block)] if isinstance(block, str) else read_block(as_record(block, "a block")):
            if isinstance(piece, Omitted):
                pieces.append(piece)
            elif piece.role is None:
                words.append(piece)
            elif words and piece.former == "":
                behind.append(piece)
            else:
                pieces += [*_joined(words, is_rich), *behind, piece]
                words, behind = [], []
    return [*pieces, *_joined(words, is_rich), *behind]


def _with_words(blocks: Sequence[object]) -> Iterator[object]:
    """A picture or a call between two strings does not make them one text."""
    return (each for each in blocks if isinstance(each, str) or (isinstance(each, Mapping) and "text" in each))


def read_block(block: Record) -> Iterator[Piece | Omitted]:
    kind = str(block.get("type") or ("text" if "text" in block else "")).lower()
    if kind in TEXT_TYPES or kind == "refusal":
        text = block.get("refusal" if kind == "refusal" else "text")
        if not isinstance(text, str):
            raise InputError(f"a block of type {kind!r} must hold a string, not {type(text).__name__}")
        yield Piece(None, text)
    elif kind in _REASONING_TYPES:
        yield Omitted(REASONING, kind)
    elif kind == "non_standard":  # LangChain's wrapper for a provider's own block
        yield from read_block(as_record(block.get("value"), "a block's value"))
    elif kind in _WORDLESS_TYPES or kind in ("video", "text-plain"):
        yield _media(block, kind)
    elif kind in ("document", "search_result"):
        text = without_base64(_words_of(block.get("content") or block.get("source")))
        yield Piece(DOCUMENT, text, optional_text(block.get("title"), "title")) if text else Omitted(NO_TEXT, kind)
    elif kind.endswith(("tool_use", "_call", "_call_chunk")) or kind == "program":
        call = tool_call(block)
        yield call
        # A tool that the provider runs itself carries its result in the same item.
        output = block.get("output") or block.get("outputs") or block.get("results") or block.get("error")
        if output or has_failed(block):
            yield tool_result(output, call.name, call.call_id, has_failed(block))
    elif kind.endswith(("tool_result", "_call_output")) or kind == "program_output":
        call_id = block.get("tool_use_id") or block.get("call_id") or block.get("tool_call_id")
        output = block.get("content", block.get("output", block.get("result")))
        name = optional_text(block.get("name"), "name")
        yield tool_result(output, name, optional_text(call_id, "the call's id"), has_failed(block))
    else:
        yield _unknown(block, kind)


def _unknown(block: Record, kind: str) -> Piece | Omitted:
    if prose.is_reasoning(kind):
        return Omitted(REASONING, kind)
    if prose.is_injected(kind):
        return Omitted(INJECTED, kind)
    if kind == FURTHER_CHOICE["type"]:
        return Omitted(OTHER_ANSWER, kind)
    if is_block_type(kind) or not (text := without_base64(prose.prose_in(block))):
        return Omitted(UNKNOWN_TYPE, kind)
    return Piece(TOOL_RESULT if kind.endswith(("_result", "_output")) else None, text, former="")


def tool_call(call: Record) -> Piece:
    details = as_record(call.get("function") or call.get("custom") or call, "a tool call")
    name = optional_text(details.get("name"), "a tool's name") or str(call.get("type", "tool")).removesuffix("_call")
    arguments = next((details[key] for key in _ARGUMENT_KEYS if details.get(key) is not None), "")
    if not arguments:  # LangChain's sum of Anthropic's chunks leaves `input` empty
        arguments = details.get("partial_json") or arguments
    call_id = optional_text(call.get("call_id") or call.get("id"), "the call's id")
    return Piece(TOOL_CALL, f"{name}({without_base64(spelled_out(arguments))})", name, call_id)


def tool_result(output: object, name: str | None, call_id: str | None, failed: bool) -> Piece:
    return Piece(TOOL_RESULT, without_base64(_words_of(output)), name, call_id, failed)


def has_failed(result: Record) -> bool:
    """In the spellings of Anthropic, OpenAI, LangChain, and of `add` itself."""
    flagged = True in (result.get("is_error"), result.get("failed"))
    return flagged or result.get("status") in ("error", "failed") or bool(result.get("error"))


def _media(block: Record, kind: str) -> Piece | Omitted:
    """The words that come with a medium: a recording's transcript, or a text file's content."""
    if isinstance(transcript := block.get("transcript"), str) and transcript:
        return Piece(None, transcript, former="")
    text, data = block.get("text") or block.get("caption"), block.get("base64")
    if not text and data and str(block.get("mime_type")).startswith("text/"):
        try:
            text = (data if isinstance(data, bytes) else base64.urlsafe_b64decode(f"{data}==")).decode("utf-8-sig")
        except ValueError:
            return Omitted(UNKNOWN_TYPE, f"{block['mime_type']}, not in UTF-8")
    if isinstance(text, str) and text:
        return Piece(DOCUMENT, without_base64(text), optional_text(block.get("title"), "title"), former="")
    return Omitted(NO_TEXT, kind)


def _joined(words: list[Piece], is_rich: bool) -> list[Piece]:
    texts = [each.text for each in words]
    text = "".join(texts) if is_rich else prose.joined(texts)
    former = prose.joined(each.text for each in words if each.former is None)
    former = former if former.strip() else ""
    return [Piece(None, text, former=None if former == text else former)] if text.strip() else []


def spelled_out(arguments: object) -> str:
    """Arguments as JSON, but with real letters and line breaks: no search would find the word in `one\\nword`."""
    if isinstance(arguments, str):
        if "\\" not in arguments:
            return arguments
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return str(arguments)
    return _ESCAPE.sub(lambda escape: _WHITESPACE.get(escape[0], escape[0]), _as_json(arguments))


def _as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError) as error:
        raise InputError(f"a tool's arguments and output must be JSON: {error}") from None


def _words_of(output: object) -> str:
    """What a tool or an attached document says, without its media and encrypted fields."""
    if output is None or isinstance(output, str):
        return output or ""
    if isinstance(output, list | tuple):
        return "\n".join(filter(None, map(_words_of, output)))
    if hasattr(output, "model_dump"):
        output = as_record(output, "a block")
    if not isinstance(output, Mapping) or not isinstance(kind := output.get("type"), str):
        return _as_json(output)
    if kind in _WORDLESS_TYPES | _REASONING_TYPES | {"base64"}:
        return ""
    if kind in TEXT_TYPES:
        return _words_of(output.get("text", output.get("data")))
    fields = ((key, _words_of(value)) for key, value in output.items() if key not in _OPAQUE_KEYS)
    return "\n".join(text if key in ("content", "source") else f"{key}: {text}" for key, text in fields if text)
