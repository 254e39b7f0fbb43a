"""One page of a long list."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from flask import request

import prismdb

T = TypeVar("T")
Row = dict[str, Any]

PAGE_SIZE = 100


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    start: int
    total: int

    @property
    def end(self) -> int:
        return self.start + len(self.items)

    @property
    def steps(self) -> dict[str, int | None]:
        """Where each other page starts, or None if there is none that way."""
        has_earlier, has_later = self.start > 0, self.end < self.total
        return {
            "First": 0 if has_earlier else None,
            "Previous": max(self.start - PAGE_SIZE, 0) if has_earlier else None,
            "Next": self.end if has_later else None,
            "Last": max(self.total - PAGE_SIZE, self.end) if has_later else None,
        }


def page_of(items: Sequence[T]) -> Page[T]:
    start = _start(len(items))
    return Page(items[start : start + PAGE_SIZE], start, len(items))


@dataclass(frozen=True)
class Selection:
    """Some rows of a table. What a person typed gets into a statement only as a parameter."""

    memory: prismdb.Scope
    table: str
    conditions: tuple[str, ...] = ("1 = 1",)
    params: dict[str, object] = field(default_factory=dict)

    def where(self, condition: str, **params: object) -> Self:
        return replace(self, conditions=(*self.conditions, condition), params=self.params | params)

    def containing(self, text: str, *columns: str) -> Self:
        pattern = "".join(f"!{char}" if char in "!%_" else char for char in text)
        tests = " OR ".join(f"{column} ILIKE :pattern ESCAPE '!'" for column in columns)
        return self.where(f"({tests})", pattern=f"%{pattern}%") if text else self

    def rows(self, columns: str, ending: str = "") -> list[Row]:
        statement = f"SELECT {columns} FROM {self.table} WHERE {' AND '.join(self.conditions)} {ending}"
        return self.memory.query(statement, self.params)

    def count(self, what: str = "*") -> int:
        return int(self.rows(f"COUNT({what}) AS n")[0]["n"])

    def page(self, columns: str, ending: str = "", counting: str = "*") -> Page[Row]:
        start = _start(total := self.count(counting))
        return Page(self.rows(columns, f"{ending} LIMIT {PAGE_SIZE} OFFSET {start}") if total else [], start, total)


def notes_of(memory: prismdb.Scope) -> Selection:
    """A note may be of any kind but those of quotes, and a message may have the role of a note."""
    quotes = ["span", "exchange", "timeline", "update", "summary", "instruction"]
    return Selection(memory, "capsules").where("kind NOT IN :quotes AND role = 'note'", quotes=quotes)


def _start(total: int) -> int:
    """The last page, if the list has shrunk past the one that is asked for."""
    asked = max(request.args.get("start", 0, type=int), 0)
    return asked if asked < total else max(total - PAGE_SIZE, 0)
