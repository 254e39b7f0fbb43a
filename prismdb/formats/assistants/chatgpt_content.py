"""Where a message of ChatGPT keeps words: in its content, and for some features in its metadata."""

import json
from collections.abc import Iterator

from prismdb.formats.api.blocks import Record, as_list, fields_of
from prismdb.formats.api.prose import prose_in

_INSTRUCTION_KEYS = ("user_profile", "user_instructions")
CONTEXT_KEYS = (*_INSTRUCTION_KEYS, "model_set_context")
TEXT_KEYS = ("text", "result", *CONTEXT_KEYS)


def text_of(content: Record) -> str:
    parts = [prose_in(part, is_text=True) for part in as_list(content.get("parts"), "parts")]
    texts = [text for text in (*parts, *map(content.get, TEXT_KEYS)) if isinstance(text, str) and text]
    rest = prose_in({key: value for key, value in content.items() if key != "parts" and value not in texts})
    known = "\n".join(texts)
    return known if rest in known else f"{known}\n{rest}".lstrip("\n")


def instructions_in(content: Record, metadata: Record) -> list[str]:
    """Custom instructions as the user typed them. The content has them again, framed for the model."""
    typed = _strings(_record(metadata.get("user_context_message_data")))
    framed = _strings({key: content.get(key) for key in _INSTRUCTION_KEYS})
    return typed + [text for text in framed if not any(each in text for each in typed)]


def attachment_names(metadata: Record) -> list[str]:
    attachments = metadata.get("attachments")
    names = (_record(each).get("name") for each in attachments) if isinstance(attachments, list) else ()
    return [name for name in names if isinstance(name, str) and name.strip()]


def reports_in(metadata: Record) -> Iterator[Record]:
    """Deep Research keeps its report, a message of its own, in the state of a widget."""
    sdk = _record(metadata.get("chatgpt_sdk"))
    for holder in (sdk, _record(sdk.get("tool_response_metadata")), metadata):
        for key in ("widget_state", "venus_widget_state"):
            if report := _record(holder.get(key)).get("report_message"):
                yield _record(report) or {"content": report}
                return


def canvas_in(recipient: str, arguments: str) -> tuple[str | None, str] | None:
    """The name and the text of the document that a call puts on the canvas."""
    fields = _record(arguments) if recipient == "canmore.create_textdoc" else {}
    name, text = fields.get("name"), fields.get("content")
    return (name if isinstance(name, str) else None, text) if isinstance(text, str) and text.strip() else None


def _record(value: object) -> Record:
    """An object, which may be written as a string of JSON. Anything else has no fields."""
    if isinstance(value, str):
        try:
            value = json.loads(value, strict=False)
        except ValueError:
            return {}
    return fields_of(value)


def _strings(record: Record) -> list[str]:
    return [value for value in record.values() if isinstance(value, str) and value.strip()]
