"""What a read asks for. Python calls and statements of the query language both become a `Query`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from prismdb.model.projects import checked_project

# A datetime with a zone is an instant. One without is compared with each message's local time.
Value = str | int | float | bool | datetime | None
Operator = Literal["=", "!=", "<", "<=", ">", ">="]
Function = Literal["count", "min", "max"]

CAPSULES = "capsules"
MESSAGES = "messages"
SOURCES = "sources"
EDGES = "edges"


@dataclass(frozen=True, slots=True)
class Column:
    """`path` leads into `meta`."""

    name: str
    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        keys = (key if re.fullmatch(r"\w+", key) else '"' + key.replace('"', '""') + '"' for key in self.path)
        return ".".join((self.name, *keys))


@dataclass(frozen=True, slots=True)
class Comparison:
    column: Column
    operator: Operator
    other: Column | Value


@dataclass(frozen=True, slots=True)
class In:
    column: Column
    values: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Contains:
    """The column holds a list with the value in it."""

    column: Column
    value: Value


@dataclass(frozen=True, slots=True)
class Like:
    column: Column
    pattern: str
    escape: str | None = None
    ignore_case: bool = False


@dataclass(frozen=True, slots=True)
class IsNull:
    column: Column


@dataclass(frozen=True, slots=True)
class Constant:
    """A predicate that names no column. None is SQL's unknown."""

    truth: bool | None


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Predicate"


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple["Predicate", ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple["Predicate", ...]


Condition = Comparison | In | Contains | Like | IsNull
Predicate = Condition | Constant | Not | And | Or


def conjuncts(predicate: Predicate) -> Iterator[Predicate]:
    """The predicates that must all hold for this one to."""
    if isinstance(predicate, And):
        for operand in predicate.operands:
            yield from conjuncts(operand)
    else:
        yield predicate


def columns_of(predicate: Predicate) -> set[Column]:
    match predicate:
        case And(operands) | Or(operands):
            return {column for operand in operands for column in columns_of(operand)}
        case Not(operand):
            return columns_of(operand)
        case Constant():
            return set()
        case Comparison(column, _, Column() as other):
            return {column, other}
    return {predicate.column}


@dataclass(frozen=True, slots=True)
class Ranking:
    """Rank by `words`, by closeness to `near` (a text or a vector), or by both fused.

    Every one of `phrases` must occur. Unless it `needs_vector`, a ranking makes do with the words.
    """

    words: str | None = None
    phrases: tuple[str, ...] = ()
    near: str | tuple[float, ...] | None = None
    needs_vector: bool = False

    @classmethod
    def search(cls, text: str) -> Self:
        return cls(text, (), text)

    @classmethod
    def of(cls, match: str | None, near: str | tuple[float, ...] | None) -> Self:
        phrases = match.split('"')[1:-1:2] if match else ()
        return cls(match, tuple(phrases), near, near is not None)


@dataclass(frozen=True, slots=True)
class Aggregate:
    """`column` is None for COUNT(*)."""

    function: Function
    column: Column | None = None
    distinct: bool = False

    def __str__(self) -> str:
        return f"{self.function}({'distinct ' * self.distinct}{self.column or '*'})"


Expression = Column | Aggregate


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    expression: Expression


@dataclass(frozen=True, slots=True)
class Ordering:
    expression: Expression
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Route:
    """Edges to walk: those of one relation, or of all if it is None."""

    relation: str | None
    forward: bool = True
    backward: bool = True


@dataclass(frozen=True, slots=True)
class Lens:
    """What a whole read sees. It keeps to each of the `projects`, and `masks` hides credentials in tools' text."""

    projects: tuple[str, ...] = ()  # names, or absolute folders
    masks: bool = False
    with_hidden: bool = False

    def narrowed(self, project: object = None, masks: bool = False) -> "Lens":
        projects = self.projects if project is None else (*self.projects, checked_project(project))
        return Lens(projects, self.masks or masks, self.with_hidden)


CLEAR = Lens()


@dataclass(frozen=True, slots=True)
class Query:
    """All of `where` must hold. `kinds` are the names that a caller gave as `kind=`, which must exist."""

    table: str = CAPSULES
    select: tuple[Output, ...] = ()
    ranking: Ranking | None = None
    where: tuple[Predicate, ...] = ()
    kinds: tuple[str, ...] = ()
    as_of: datetime | None = None
    lens: Lens = CLEAR
    follow: tuple[Route, ...] = ()
    depth: int = 1
    group_by: tuple[Column, ...] = ()
    order_by: tuple[Ordering, ...] = ()
    limit: int | None = None
    offset: int = 0
    budget: int | None = None
    explain: bool = False
    analyze: bool = False

    @property
    def to_embed(self) -> str | None:
        """The text whose vector the planner must be given."""
        return self.ranking.near if self.ranking and isinstance(self.ranking.near, str) else None

    @property
    def aggregates(self) -> tuple[Aggregate, ...]:
        expressions = [item.expression for item in self.select] + [item.expression for item in self.order_by]
        return tuple(dict.fromkeys(item for item in expressions if isinstance(item, Aggregate)))

    @property
    def grouped(self) -> bool:
        return bool(self.group_by or self.aggregates)
