"""JSON that is edited by splicing its text, since writing it anew would lose comments and layout."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from prismdb.cli.install.document import Keys, SettingsError, dotted, lookup, nested

_STRING_OR_COMMENT = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_TOKEN = re.compile(r"[^\s,:]")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class _Member:
    """An object's member or a list's item. It begins at `start`, and its value at `value`."""

    key: str | int
    start: int
    value: int
    end: int


class JsonText:
    def __init__(self, text: str, allows_comments: bool) -> None:
        self.text, self._allows_comments = text, allows_comments
        # Comments become spaces, so that an offset means the same in both.
        self._bare = _STRING_OR_COMMENT.sub(lambda each: each[1] or " " * len(each[0]), text)
        try:
            self.value: dict[str, Any] = json.loads(self._bare if allows_comments else text, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            raise SettingsError(f"it is not valid JSON ({error})") from None
        if not isinstance(self.value, dict):
            raise SettingsError("it is not a JSON object")
        self._root = _Member("", start := self._bare.index("{"), start, self._bare.rindex("}") + 1)

    def put(self, keys: Keys, value: Any) -> Self:
        *_, last = trail = self._trail(keys)
        if missing := keys[len(trail) - 1 :]:
            return self._append(last, missing[0], nested(missing[1:], value))
        return self._spliced(last.value, last.end, self._written(value, self._indent(last.start)))

    def drop(self, keys: Keys, kept: Mapping[str, str]) -> Self:
        *_, parent, member = self._trail(keys)
        members = self._members(parent)
        if len(members) == 1:
            return self._spliced(self._cut_from(member.start, member.end), member.end, "")._tidied(keys[:-1], kept)
        if member != members[-1]:
            end = self._bare.index(",", member.end) + 1
            return self._spliced(self._cut_from(member.start, end), end, "")
        comma = self._bare.index(",", members[-2].end)
        return self._spliced(comma, member.end, self.text[comma + 1 : self._cut_from(member.start, member.end)])

    def empty_containers(self, keys: Keys) -> dict[str, str]:
        *_, last = trail = self._trail(keys)
        found = keys[: len(trail) - 1]
        is_empty = found and lookup(self.value, found) in ({}, [])
        return {dotted(found): self.text[last.value : last.end]} if is_empty else {}

    def holds_only(self, value: Mapping[str, Any]) -> bool:
        return self.text == self._bare and self.value.items() <= value.items()

    def _cut_from(self, start: int, end: int) -> int:
        """The space before a member goes with it, unless a comment on the line above would swallow what follows."""
        space = len(self.text[:start].rstrip())
        is_swallowed = self._bare[space - 1] == " " and self.text[end:].lstrip(" \t")[0] not in "\r\n"
        return start if is_swallowed else space

    def _tidied(self, keys: Keys, kept: Mapping[str, str]) -> Self:
        container = self._trail(keys)[-1]
        if not keys or self.text[container.value + 1 : container.end - 1].strip():  # it holds a comment
            return self
        if dotted(keys) in kept:
            return self._spliced(container.value, container.end, kept[dotted(keys)])
        return self.drop(keys, kept)

    def _append(self, container: _Member, key: str | int, value: Any) -> Self:
        name = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        at = len(self.text[: container.end - 1].rstrip())  # after any comment, which then stays beside its member
        if not (members := self._members(container)):
            outer = self._indent(container.start)
            indent, closing = outer + self._unit(), "" if "\n" in self.text[at : container.end] else f"\n{outer}"
            return self._spliced(at, at, f"\n{indent}{name}{self._written(value, indent)}{closing}")
        last = members[-1]
        if "\n" not in self.text[container.value : last.start]:
            return self._spliced(last.end, last.end, f", {name}{json.dumps(value, ensure_ascii=False)}")
        indent, comments = self._indent(last.start), self.text[last.end : at]
        return self._spliced(last.end, at, f",{comments}\n{indent}{name}{self._written(value, indent)}")

    def _trail(self, keys: Keys) -> list[_Member]:
        """The root, and the members on the way to these keys, as far as they exist."""
        trail = [self._root]
        for key in keys:
            found = [member for member in self._members(trail[-1]) if member.key == key]
            if len(found) > 1:
                raise SettingsError(f"it has the key {key!r} twice")
            if not found:
                break
            trail += found
        return trail

    def _members(self, container: _Member) -> list[_Member]:
        members: list[_Member] = []
        end = container.value + 1
        while (start := self._next_token(end)) < container.end - 1:
            key, value = len(members), start
            if self._bare[container.value] == "{":
                key, end = _DECODER.raw_decode(self._bare, start)
                value = self._next_token(end)
            _, end = _DECODER.raw_decode(self._bare, value)
            members.append(_Member(key, start, value, end))
        return members

    def _next_token(self, at: int) -> int:
        return next(_TOKEN.finditer(self._bare, at)).start()

    def _indent(self, at: int) -> str:
        return next(_INDENT.finditer(self.text, self.text.rfind("\n", 0, at) + 1))[0]

    def _unit(self) -> str:
        members = self._members(self._root)
        return (self._indent(members[0].start) if members else "") or "  "

    def _written(self, value: Any, indent: str) -> str:
        return json.dumps(value, ensure_ascii=False, indent=self._unit()).replace("\n", f"\n{indent}")

    def _spliced(self, start: int, end: int, new: str) -> Self:
        return type(self)(self.text[:start] + new + self.text[end:], self._allows_comments)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no number")
