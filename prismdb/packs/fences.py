"""Tags that mark stored text as data in a prompt, and that the text cannot close or imitate."""

import re
from typing import Literal, get_args

Tag = Literal["evidence", "standing_instructions", "recalled_history", "tool_call", "tool_output", "document"]

_TAG_START = re.compile(rf"<(?=[\s/]{{0,16}}(?:{'|'.join(get_args(Tag))})\b)", re.IGNORECASE)


def fenced(tag: Tag, text: str) -> str:
    return f"<{tag}>\n{_TAG_START.sub('&lt;', text)}\n</{tag}>"
