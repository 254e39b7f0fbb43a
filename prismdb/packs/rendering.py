"""A pack as text. Only this module writes headers and marks: what was stored is escaped where it resembles one.

[2024-03-15 Fri, chat-1]
[1] user: I moved to Berlin in May.
[2] assistant: …the Anmeldung is due within two weeks.…
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby

from prismdb.model.capsule import NOTE
from prismdb.model.message import ASSISTANT, DOCUMENT, SYSTEM, TOOL_CALL, TOOL_RESULT, USER
from prismdb.packs.pack import PackItem

NO_EVIDENCE = "No evidence found in memory."
WEAK = "Nothing matches closely; these are the nearest quotes."
WORDS_ONLY = "Searched by words alone: the embedder failed."
CUT = "…"

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# A bracket straight after a name is a subscript in code, and stays as it is.
_FORGED_MARK = re.compile(r"\[(?<![A-Za-z0-9_)\]]\[)([^\w\[\]]{0,8}\d{1,9}[^\w\[\]]{0,8})\]((?:\[\d{1,9}\])*+)")
_FORGED_HEADER = re.compile(r"\[(?=[^\w\[\]]{0,8}(?:\d{4}-\d\d-\d\d|undated|end \d{6}\]))", re.IGNORECASE)
_LOOK_ALIKE = re.compile(r"(?m)^([^\w\n\[［\\]{0,8})(?=[\[［][^\w\n]{0,8}\d)")
_ROLE_WORD = re.compile(rf"\b(?:{ASSISTANT}|{SYSTEM}|{TOOL_CALL}|{TOOL_RESULT}|{DOCUMENT}|{NOTE})\b", re.IGNORECASE)
_NOT_IN_SPEAKERS = re.compile(r"[():]")
_UUID_END = re.compile(r"(?<=\b[0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")
_LONGEST_SPEAKER = 40
_LONGEST_PLACE = 100
_LONGEST_TITLE = 60


def render(items: Sequence[PackItem], name_sources: bool) -> str:
    """The text of items that are in order and marked."""
    sources = {item.pointer.source for item in items}
    header, pairings = Headers(name_sources, sources), _pairings(items)
    sections = groupby(items, lambda item: (header(item), name_sources and item.pointer.source))
    return "\n".join(line for (title, _), section in sections for line in (title, *_lines(list(section), pairings)))


def render_briefly(items: Sequence[PackItem]) -> str:
    """For quotes of the user alone, under one header for the time that they span."""
    days = [str(item.timestamp.date()) if item.timestamp else "undated" for item in (items[0], items[-1])]
    lines = (
        f"[{item.mark}] {f'{speaker(item)}: ' if item.name else ''}{_escaped(item.text)}{CUT * item.cut_after}"
        for item in items
    )
    return "\n".join([f"[{' to '.join(dict.fromkeys(days))}, {USER}]", *lines])


class Headers:
    """The header for each item. Many share one, so each is written once."""

    def __init__(self, name_sources: bool, sources: Collection[str] = ()) -> None:
        self._name_sources, self._sources = name_sources, sources
        self._written: dict[object, str] = {}

    def __call__(self, item: PackItem) -> str:
        day = item.timestamp and item.timestamp.date()
        key = day, item.role == DOCUMENT, item.pointer.source, item.pointer.place, item.title
        if key not in self._written:
            self._written[key] = _header(item, self._name_sources, self._sources)
        return self._written[key]


def _header(item: PackItem, name_sources: bool, sources: Collection[str]) -> str:
    when = item.timestamp
    fields = [f"{when.date()} {_WEEKDAYS[when.weekday()]}" if when else "undated"]
    if name_sources or item.role == DOCUMENT:
        if item.project:
            fields.append(_label(item.project, _LONGEST_TITLE))
        if not item.project or item.role == DOCUMENT:  # a session's name is an id, which tells a reader nothing
            fields.append(_label(_short_name(item.pointer.source, sources), _LONGEST_PLACE))
        if item.title and not (item.pointer.place or "").startswith(item.title):
            title = item.title if len(item.title) <= _LONGEST_TITLE else item.title[:_LONGEST_TITLE] + CUT
            fields.append(f'"{_label(title, _LONGEST_PLACE)}"')
    if item.pointer.place:
        fields.append(_label(item.pointer.place, _LONGEST_PLACE))
    return f"[{', '.join(fields)}]"


def _short_name(source: str, sources: Collection[str]) -> str:
    """Of a path or a UUID, as little as tells it from the other sources: a home folder has no place in a prompt."""
    steps = source.split("/")
    if not source.startswith("/") or not steps[-1]:
        short = _UUID_END.sub(CUT, source)
        if short == source:
            return source
        start = short.partition(CUT)[0]
        alike = (other for other in sources if other != source and other.startswith(start))
        return source if any(_UUID_END.sub(CUT, other) == short for other in alike) else short
    endings = ("/".join(steps[-count:]) for count in range(1, len(steps)))
    others = [f"/{other}" for other in sources if other != source]
    return next((end for end in endings if not any(other.endswith(f"/{end}") for other in others)), source)


def speaker(item: PackItem) -> str:
    if item.name is None and item.role in (USER, ASSISTANT):
        return item.role
    role, name = (_NOT_IN_SPEAKERS.sub("", _label(word or "", _LONGEST_SPEAKER)) for word in (item.role, item.name))
    if item.kind == NOTE:
        return "note (not a quote)"
    if item.role == USER and name and not _ROLE_WORD.search(name):
        return name
    return f"{role} {name}" if name else role


def _pairings(items: Sequence[PackItem]) -> dict[int, str]:
    """By mark: a note on each call or result that a reader would otherwise pair with the wrong neighbour."""
    calls = {(item.pointer.source, item.call): item.mark for item in items if item.role == TOOL_CALL}
    answered = {(item.pointer.source, item.call) for item in items if item.role == TOOL_RESULT and item.call}
    notes: dict[int, str] = {}
    last_call = None
    for item in items:
        key = item.pointer.source, item.call
        if item.role == TOOL_CALL and key not in answered:
            notes[item.mark] = " (no result shown)"
        elif item.role == TOOL_RESULT and last_call not in (None, key):
            notes[item.mark] = f" (result of [{calls[key]}])" if item.call and key in calls else " (of another call)"
        if item.role != TOOL_RESULT:
            last_call = key if item.role == TOOL_CALL else None
    return notes


def _lines(section: Sequence[PackItem], pairings: Mapping[int, str]) -> Iterator[str]:
    clocks = [f"{when.hour:02}:{when.minute:02} " if (when := item.timestamp) else "" for item in section]
    if len(set(clocks)) == 1:
        clocks = [""] * len(section)
    for index, item in enumerate(section):
        continues = index > 0 and _same_message(section[index - 1], item)
        goes_on = index + 1 < len(section) and _same_message(item, section[index + 1])
        clock = clocks[index] if not index or clocks[index] != clocks[index - 1] else ""
        notes = _repeats(item) + pairings.get(item.mark, "")
        label = "" if continues and not item.repeats else f"{clock}{speaker(item)}{notes}: "
        before, after = CUT * (item.cut_before or continues), CUT * (item.cut_after and not goes_on)
        yield f"[{item.mark}] {label}{before}{_escaped(item.text)}{after}"


def _same_message(first: PackItem, second: PackItem) -> bool:
    one, other = first.pointer, second.pointer
    same = (one.source, one.message, one.revision) == (other.source, other.message, other.revision)
    return same and NOTE not in (first.kind, second.kind)


def _repeats(item: PackItem) -> str:
    if not item.repeats:
        return ""
    times, *moments, exact = item.repeats
    if not exact:
        return f" (one of {times} or more alike)"
    days = " to ".join(dict.fromkeys(str(moment.date()) for moment in moments if isinstance(moment, datetime)))
    return f" ({times} times, {days})" if days else f" ({times} times)"


def _escaped(text: str) -> str:
    if "[" not in text and "［" not in text:
        return text
    text = _FORGED_MARK.sub(lambda marks: marks[0].replace("[", "\\[").replace("]", "\\]"), text)
    return _LOOK_ALIKE.sub(r"\1\\", _FORGED_HEADER.sub(r"\\[", text))


def _label(text: str, longest: int) -> str:
    """A name on one line, without square brackets. A long one keeps its end, where paths differ."""
    if text.isalnum() and len(text) <= longest and text.isascii():
        return text
    kept = text if len(text) <= longest else CUT + text[-longest:]
    if not kept.isprintable():
        kept = "".join(character if character.isprintable() else " " for character in kept)
    return " ".join(kept.replace("[", "(").replace("]", ")").split())
