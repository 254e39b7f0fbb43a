"""The text in a messenger's JSON, whose shapes are many and keep growing."""

import re
from collections.abc import Iterable, Iterator, Set
from itertools import pairwise
from typing import Any

from prismdb.formats.api.blocks import Record, fields_of

_WORD = re.compile(r"[^\W_]+")
_WORDY_KEY = re.compile(
    r"(?:\b|_)(?:(?:pre)?text|(?:sub)?title|caption|description|question|label|content|body|comment|footer"
    r"|preview|transcript|address|performer|prize)$"
)


def string(value: object) -> str:
    if isinstance(value, str):
        return value
    return str(value).removesuffix(".0") if type(value) in (int, float) else ""


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def first(record: Record, *keys: str) -> str:
    return next(filter(None, (string(record.get(key)) for key in keys)), "")


def keys_of(messages: list[Any]) -> set[str]:
    """Those of the first messages, or none if they name their speakers as no messenger does."""
    keys = {key for message in messages[:20] for key in fields_of(message)}
    return keys if keys.isdisjoint(("role", "speaker", "sender")) else set()


def labelled(label: str, *values: object) -> str:
    text = ", ".join(dict.fromkeys(filter(None, map(string, values))))
    return f"{label}: {text}" if text else ""


def linked(text: str, target: str) -> str:
    if not target or target.partition(":")[2].lstrip("/") == text:
        return text
    return f"{text} ({target})" if text and text != target else target


def texts_in(value: object, known: Set[str] = frozenset(), is_wordy: bool = False) -> Iterator[str]:
    """Every string under a key that names text, at any depth. The caller has dealt with the `known` keys."""
    if isinstance(value, list):
        for each in value:
            yield from texts_in(each, is_wordy=is_wordy)
    elif isinstance(value, dict):
        for key, each in value.items():
            if key not in known:
                yield from texts_in(each, is_wordy=bool(_WORDY_KEY.search(key)))
    elif is_wordy and isinstance(value, str):
        yield value


def without_repeats(texts: Iterable[str]) -> list[str]:
    """Exports give one text in several markups. It is a repeat if it adds no word, and no pair of neighbours."""
    given = [text for text in texts if text.strip()]
    if len(given) < 2:
        return given
    seen: set[object] = set()
    kept = []
    for text in given:
        words = _WORD.findall(text) or [text]
        if not seen.issuperset(marks := [*words, *pairwise(words)]):
            kept.append(text)
            seen.update(marks)
    return kept
