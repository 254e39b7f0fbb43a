"""The text of a settings file, edited so that all else in it stays as it was."""

from collections.abc import Mapping
from typing import Any, Protocol, Self, TypeAlias

Keys: TypeAlias = tuple[str | int, ...]


class SettingsError(ValueError):
    """Settings that cannot be parsed, or have no place for an entry. The message quotes none of their values."""


class Document(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def value(self) -> dict[str, Any]: ...

    def put(self, keys: Keys, value: Any) -> Self:
        """With this value, and the containers on the way to it. An index past a list's end appends."""

    def drop(self, keys: Keys, kept: Mapping[str, str]) -> Self:
        """Without this value, or the containers that this empties, except those in `kept`, which get that text."""

    def empty_containers(self, keys: Keys) -> dict[str, str]:
        """The text of each empty container on the way to these keys, by its dotted name."""

    def holds_only(self, value: Mapping[str, Any]) -> bool:
        """Whether it has nothing beyond this value, not even a comment."""


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def lookup(value: Any, keys: Keys) -> Any:
    """None if there is nothing at these keys."""
    for key in keys:
        try:
            value = value[key]
        except (LookupError, TypeError):
            return None
    return value


def nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value
