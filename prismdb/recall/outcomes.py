"""How a tool call ended. Quoted without that, a command that failed reads like one that worked."""

import re

from prismdb.model.message import TOOL_CALL, TOOL_RESULT, USER
from prismdb.planner.view import View
from prismdb.text.sentences import Range, trimmed

_MOST_STEPS = 300  # messages between a call and its result, when many calls are made at once
_WHOLE_CHARS = 160
_LINE_CHARS = 120
_END_CHARS = 400  # read at either end of a long result
_LINE = re.compile(r"\S.*")
_NUMBERED = re.compile(r"\d+[→\t:|]")  # a line of a file that was read, or of a search through files
_VERDICT = re.compile(
    r"(?:error|exception)s?\b|\b(?:fail(?:ed|ures?|s)?|fatal|panic|denied|refused|rejected|not found|no such|cannot"
    r"|timed out|exit(?:ed with)?[ _](?:code|status)|passed|passing|succe(?:ss|ssful|ssfully|eded)|ok)\b",
    re.IGNORECASE,
)


def outcome_of(view: View, call: int) -> tuple[int, Range] | None:
    """The span and the range of the call's result that tell how it ended, if the view may see them."""
    catalog = view.catalog
    if (result := _result_of(view, call)) is None:
        return None
    start, end = _telling_range(catalog.messages.text[result])
    part = catalog.part(0, "", result, start, end)
    return (part.first, (start, end)) if start < end and view.passages[part.first : part.last + 1].all() else None


def _result_of(view: View, call: int) -> int | None:
    catalog, messages = view.catalog, view.catalog.messages
    call_id, message = catalog.details(call).call_id, call
    for _ in range(_MOST_STEPS):
        message = int(view.order.following[message])
        if message < 0 or messages.role[message] == USER:
            break
        if messages.role[message] in (TOOL_CALL, TOOL_RESULT):
            other_id = catalog.details(message).call_id
            same = (
                other_id == call_id if call_id and other_id else messages.name[message] in (messages.name[call], None)
            )
            if same:  # a later call with the same id means that this one got no result
                return message if messages.role[message] == TOOL_RESULT else None
    return None


def _telling_range(text: str) -> Range:
    """All of a short result. Of a long one, the last line at either end that gives a verdict, or else the first."""
    start, end = trimmed(text, 0, len(text))
    if end - start <= _WHOLE_CHARS:
        return start, end
    head = list(_LINE.finditer(text, start, start + _END_CHARS))[:2]
    tail = [line for line in _LINE.finditer(text, max(end - _END_CHARS, start), end) if line.start() > start][1:][-4:]
    telling = (line for line in (*tail[::-1], *head) if _VERDICT.search(line[0]) and not _NUMBERED.match(line[0]))
    start, end = next(telling, head[0]).span()
    if end - start > _LINE_CHARS:
        verdict = _VERDICT.search(text, start, end)
        if verdict and verdict.end() > start + _LINE_CHARS:
            start = text.rfind(" ", start, verdict.end() - _LINE_CHARS // 2) + 1 or verdict.start()
        last_space = text.rfind(" ", start + _LINE_CHARS // 2, start + _LINE_CHARS + 1)
        end = min(end, last_space if last_space > 0 and end - start > _LINE_CHARS else start + _LINE_CHARS)
    return trimmed(text, start, end)
