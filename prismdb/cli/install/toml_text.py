"""TOML that is edited with its comments and layout kept.

tomlkit counts the comments above a table as part of the one before, and would remove them with it. So a whole table
is added and removed as lines where that gives the right value, and tomlkit does the rest.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import tomlkit

from prismdb.cli.install.document import Keys, SettingsError, dotted, lookup, nested

_BODY = r"(?>\s*(?:#.*\n\s*)*[^\s#\[].*\n?)*+"  # as far as the last line that is neither a comment nor a header


class TomlText:
    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self.value = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise SettingsError(f"it is not valid TOML ({error})") from None

    def put(self, keys: Keys, value: Any) -> Self:
        candidates = []
        if isinstance(value, dict) and lookup(self.value, keys) is None:
            candidates.append(self.text + "\n" * bool(self.text) + tomlkit.dumps(nested(keys, value)))
        document, expected = tomlkit.parse(self.text), tomllib.loads(self.text)
        for each in (document, expected):
            _parent(each, keys)[keys[-1]] = value
        return self._first_with(expected, [*candidates, tomlkit.dumps(document)])

    def drop(self, keys: Keys, kept: Mapping[str, str]) -> Self:
        """A parent without a header of its own goes with its last table, so `kept` is not needed."""
        document, expected = tomlkit.parse(self.text), tomllib.loads(self.text)
        for each in (document, expected):
            del _parent(each, keys)[keys[-1]]
        return self._first_with(expected, [_without_table(self.text, dotted(keys)), tomlkit.dumps(document)])

    def empty_containers(self, keys: Keys) -> dict[str, str]:
        return {}

    def holds_only(self, value: Mapping[str, Any]) -> bool:
        return not self.text.strip()

    def _first_with(self, value: dict[str, Any], texts: list[str]) -> Self:
        for text in texts:
            with suppress(SettingsError):
                if _filled((edited := type(self)(text)).value) == _filled(value):
                    return edited
        raise SettingsError("its layout cannot be edited safely; give each server a table of its own")


def _without_table(text: str, name: str) -> str:
    """Its subtables go too, and the line break that `put` wrote before it, unless the line above now needs that."""
    table = rf"^\[{re.escape(name)}[.\]].*+\n?+{_BODY}"
    return re.sub(rf"(?m)\n{table}\Z|(?:^\n)?{table}", "", text)


def _parent(table: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        table.setdefault(key, {})
        table = table[key]
    return table


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value != {}}
