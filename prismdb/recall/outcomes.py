"""A tool call and its result belong together.

Alone, a command that failed reads like one that worked, and a short result says nothing.
"""

import re

from prismdb.model.message import TOOL_CALL, TOOL_RESULT, USER
from prismdb.planner.view import View
from prismdb.text.english.tool_output import FAILURE, VERDICT
from prismdb.text.sentences import Range, shortened, trimmed

SHORT_RESULT_CHARS = 160

_MOST_STEPS = 200  # messages between a call and its result, when many calls are made at once
_LINE_CHARS = 120
_END_CHARS = 200  # read at either end of a long result
_LINE = re.compile(r"\S.*")
_NUMBERED = re.compile(r"\d+[→\t:|]")  # a line of a file that was read, or of a search through files


def counterpart(view: View, own: int) -> int | None:
    """A call's result, or a result's call: the nearest with its id or, without ids, of its turn and its tool."""
    catalog, messages = view.catalog, view.catalog.messages
    if messages.role[own] not in (TOOL_CALL, TOOL_RESULT):
        return None
    adjacent = view.order.following if messages.role[own] == TOOL_CALL else view.order.previous
    own_id, other = catalog.details(own).call_id, own
    for _ in range(_MOST_STEPS):
        other = int(adjacent[other])
        if other < 0 or (messages.role[other] == USER and not own_id):
            break
        if messages.role[other] in (TOOL_CALL, TOOL_RESULT):
            other_id, names = catalog.details(other).call_id, {messages.name[own], messages.name[other]} - {None}
            if other_id == own_id if own_id and other_id else len(names) <= 1:
                # If it has the same role, a server reused the id, and this one's counterpart is missing.
                return other if messages.role[other] != messages.role[own] else None
    return None


def gist(role: str, text: str) -> Range:
    """What is quoted of a call or a result for the other's sake: a call's start, or how a result ended."""
    start, end = trimmed(text, 0, len(text))
    if role == TOOL_CALL:
        return shortened(text, start, end, _LINE_CHARS)
    if end - start <= SHORT_RESULT_CHARS:
        return start, end
    head = list(_LINE.finditer(text, start, start + _END_CHARS))[:2]
    tail = list(_LINE.finditer(text, max(end - _END_CHARS, start), end))
    tail = tail[len(tail) > 1 :]  # the first may be the end of a line
    # From the first verdict on, since "2 failed" may be followed by "cleanup ok", and an error by "12 passed".
    if verdicts := [line for line in tail if VERDICT.search(line[0]) and not _NUMBERED.match(line[0])]:
        return _from_a_word(text, verdicts[0].start(), end)
    failures = [line for line in head if FAILURE.search(line[0]) and not _NUMBERED.match(line[0])]
    is_log = not failures and len(tail) > 1 and not _NUMBERED.match(tail[-1][0])
    telling = tail[-1] if is_log else (failures or head)[0]
    return shortened(text, *telling.span(), _LINE_CHARS)


def _from_a_word(text: str, start: int, end: int) -> Range:
    if start and not text[start - 1].isspace():
        start = max(text.find(" ", start, start + _LINE_CHARS // 4), start)
    return trimmed(text, start, end)
