"""Text that JSON holds under keys which no reader knows. It is not stored, so it is reported."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

OTHER_KEY = "text under another key"

_WORD = re.compile(r"[^\W_]")
# Keys whose short values are for programs. A sentence counts there too.
_SETTING = re.compile(
    r"(?:^|_)(?:ids?|uuid|type|kind|object|role|model|status|format|tier|mode|phase|at|date|created|updated|sequence)$"
    r"|(?:^|_)(?:truncation|verbosity|effort|stop|provider)$"
    r"|(?:reason|version|time|timestamp|signature|fingerprint|(?:response|message|session|user|parent|chat)id)$",
    re.IGNORECASE,
)
# Keys that hold a request's settings or a response's accounts, in any of the APIs' spellings.
_OF_REQUESTS = re.compile(
    r"tools|functions|tool_?(?:choice|config)|response_format|generation_?config|safety_?settings|stop_sequences"
    r"|usage(?:_?metadata)?|billing|logprobs|encrypted_content",
    re.IGNORECASE,
)


def unread_keys(record: Mapping[str, Any], stored: str = "") -> Iterator[str]:
    """The keys that have text under them, at any depth, which `stored` lacks."""
    for key, value in record.items():
        if any(text.strip() not in stored for text in _texts(key, value)):
            yield key


def _texts(key: str, value: object) -> Iterator[str]:
    pending = [(key, value)]  # JSON may nest deeper than Python recurses
    while pending:
        key, value = pending.pop()
        if _OF_REQUESTS.fullmatch(key):
            continue
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += ((key, each) for each in value)
        elif isinstance(value, str) and _WORD.search(value) and not (_SETTING.search(key) and _is_short(value)):
            yield value


def _is_short(text: str) -> bool:
    return text.count(" ") < 2 or text[0].isdigit()  # or a date
