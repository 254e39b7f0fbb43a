"""The words in a part whose type is unknown. New types keep appearing, and their words must not be lost."""

import re
from collections.abc import Iterable, Mapping

_TEXT_KEYS = {
    *("text", "content", "body", "message", "value", "transcript", "transcription", "caption", "title", "label"),
    *("description", "summary", "children", "elements", "parts"),
}
_REASONING = re.compile(r"think|thought|reasoning|signature|encrypted|redacted", re.IGNORECASE)
_INJECTED = re.compile(r"injected|system[_-]?(?:reminder|prompt)", re.IGNORECASE)
_MACHINE_KEYS = {"type", "metadata", "tools", "citations", "annotations", "mime_type", "media_type", "base64"}
_PHRASE = re.compile(r"[^\W\d_][,.:;!?]?\s+\w|\d\s+[^\W\d_]{4}|[^\W\x00-\u024f]{2}")  # some scripts have no spaces
_INLINE_TYPES = {
    *("plain", "bold", "strong", "italic", "em", "emphasis", "underline", "strikethrough", "spoiler", "code"),
    *("link", "text_link", "mention", "mention_name", "hashtag", "email", "phone", "emoji", "custom_emoji"),
}


def is_reasoning(name: object) -> bool:
    return isinstance(name, str) and bool(_REASONING.search(name))


def is_injected(name: object) -> bool:
    return isinstance(name, str) and bool(_INJECTED.search(name))


def is_rich_text(parts: Iterable[object]) -> bool:
    """Whether the parts are runs of one text, which may meet inside a word, as against blocks."""
    kinds = {str(part.get("type")) if isinstance(part, Mapping) else "" for part in parts}
    return not kinds.isdisjoint(_INLINE_TYPES) or ("" in kinds and not kinds <= {"", "text"})


def joined(texts: Iterable[str]) -> str:
    """Citations cut a reply in mid-sentence; only blocks that would run two words together get a break."""
    parts: list[str] = []
    for text in filter(None, texts):
        if parts and not (parts[-1][-1].isspace() or text[0].isspace() or text[0] in ".,;:!?)"):
            parts.append("\n\n")
        parts.append(text)
    return "".join(parts)


def prose_in(value: object, *, is_text: bool = False) -> str:
    """What stands under a key for text, and any other string that is a phrase and so no id, address or setting."""
    if isinstance(value, str):
        return value if is_text or _PHRASE.search(value) else ""
    if isinstance(value, list | tuple):
        texts = [prose_in(each, is_text=is_text) for each in value]
        is_one_text = is_rich_text(value) or any(isinstance(each, Mapping) and "marks" in each for each in value)
        return "".join(texts) if is_one_text else joined(texts)
    if not isinstance(value, Mapping) or _is_private(value.get("type")) or value.get("thought") is True:
        return ""
    if str(value.get("type")) in _INLINE_TYPES and isinstance(text := value.get("text"), str):
        return text
    fields = ((key, field) for key, field in value.items() if key not in _MACHINE_KEYS and not _is_private(key))
    return "\n".join(dict.fromkeys(filter(None, (prose_in(field, is_text=key in _TEXT_KEYS) for key, field in fields))))


def _is_private(name: object) -> bool:
    return is_reasoning(name) or is_injected(name)
