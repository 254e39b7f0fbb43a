"""The markers in ChatGPT's replies. A citation goes, but most others are drawn as words of the sentence."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from prismdb.formats.api.prose import prose_in

_MARKER = re.compile(r"( ?)(\ue200([^\ue200\ue201]*+)\ue201|【[^【】†]*+†[^【】]*+】)|[\ue200-\ue206]")
_SEPARATOR = "\ue202"
_WORDLESS = re.compile(r".*cite.*|i|image_group|", re.DOTALL)
_REFERENCE = re.compile(r"(?:turn\d+[a-z_]*\d*,?\s*)+")
_ADDRESS = re.compile(r"https?://\S+")
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()]*+\)")
_SETTINGS = re.compile(r"(?:^|_)(?:type|id|ids|refs?|url|urls|layout|style|language|citation|aspect_ratio)$")


def as_shown(text: str, references: object) -> str:
    """`references` are the message's `content_references`, which tell the words of a marker that has none itself."""
    listed = [each for each in references if isinstance(each, dict)] if isinstance(references, list) else []
    by_marker = {str(each.get("matched_text")): each for each in listed}

    def shown(marker: re.Match[str]) -> str:
        kind, *arguments = re.sub(r"\A\w+(?=[\[{])", rf"\g<0>{_SEPARATOR}", marker[3] or "").split(_SEPARATOR)
        words = "" if _WORDLESS.fullmatch(kind) else _words(arguments, by_marker.get(marker[2], {}))
        is_before_word = text[marker.end() : marker.end() + 1].isalnum()
        return (marker[1] or "") + words if words or is_before_word else ""

    return _MARKER.sub(shown, text)


def _words(arguments: list[str], reference: Mapping[str, Any]) -> str:
    strings = [string for argument in arguments for string in _strings(_parsed(argument))]
    said = [each for each in strings if each.strip() and not _REFERENCE.fullmatch(each)]
    labels = [each for each in said if not _ADDRESS.fullmatch(each)]
    return ", ".join(dict.fromkeys(labels)) or _described(reference) or " ".join(said)


def _parsed(argument: str) -> object:
    if not argument.lstrip().startswith(("[", "{")):
        return argument
    try:
        value = json.loads(argument, strict=False)
    except ValueError:
        return argument
    # An entity is its kind or its reference, its name, and then details that are not shown.
    name = value[1] if isinstance(value, list) and len(value) > 1 else None
    return name if isinstance(name, str) and not _REFERENCE.fullmatch(name) else value


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (string for each in value for string in _strings(each))
    elif isinstance(value, dict):
        yield from _strings([field for key, field in value.items() if not _SETTINGS.search(key)])


def _described(reference: Mapping[str, Any]) -> str:
    for key in ("name", "title", "alt", "prompt_text"):
        if isinstance(words := reference.get(key), str) and words.strip():
            return _LINK.sub(r"\1", words).strip()
    return prose_in({key: value for key, value in reference.items() if key != "matched_text"})
