"""The syntax of a predicate to a `Predicate`, with its names and types checked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from prismdb.model import limits
from prismdb.model.query import (
    And,
    Column,
    Comparison,
    Condition,
    Constant,
    Contains,
    In,
    IsNull,
    Like,
    Not,
    Operator,
    Or,
    Predicate,
    Value,
)
from prismdb.query.mistakes import Allowance, Mistake
from prismdb.query.names import comparable_column
from prismdb.query.schema import Type
from prismdb.query.truth import compare, truth_function
from prismdb.query.values import Values

Node = Any  # a lark tree or token; the grammar fixes which

METADATA_KEYS = 64
_ROW_TESTS = 256  # those that go row by row, and not by arrays
_PATTERN_CHARS, _ALL_PATTERNS_CHARS = 1_000, 10_000
_MIRRORED: dict[str, Operator] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_SPELLINGS: dict[str, Operator] = {"<>": "!=", "==": "="}
_NO_COLUMN = Column("the left side")


class Predicates:
    def __init__(self, columns: Mapping[str, Type], values: Values) -> None:
        self._columns = columns
        self._values = values
        self._keys: set[Column] = set()
        self._key_room = Allowance(METADATA_KEYS, "different keys of metadata", "test fewer")
        self._row_test_room = Allowance(_ROW_TESTS, "tests of text, of lists or between columns", "use MATCH for words")
        self._list_room = Allowance(limits.RESULTS, "values in its lists", "split it")
        self._pattern_room = Allowance(_ALL_PATTERNS_CHARS, "characters in its patterns", "use MATCH to look for words")

    def build(self, node: Node) -> Predicate:
        match node.data, *node.children:
            case "any_of", *operands:
                return Or(tuple(map(self.build, operands)))
            case "all_of", *operands:
                return And(tuple(map(self.build, operands)))
            case "negated", _, operand:
                return Not(self.build(operand))
            case "comparison", left, sign, right:
                return self._comparison(left, _SPELLINGS.get(sign, sign.value), right)
        operand, negated, *arguments = node.children
        predicate = self._condition(node.data, operand, arguments)
        return Not(predicate) if negated else predicate

    def _condition(self, form: str, operand: Node, arguments: list[Node]) -> Predicate:
        match form, *arguments:
            case "between", low, high:
                return And((self._comparison(operand, ">=", low), self._comparison(operand, "<=", high)))
            case "contains", container:
                return self._contains(operand, container)
            case "like", keyword, pattern, escape:
                return self._like(operand, keyword, pattern, escape)
            case "in_list", *_:
                return self._folded(self._in_list(self._column(operand), arguments), operand)
        return self._folded(IsNull(self._column(operand)), operand)

    def _in_list(self, column: Column, items: list[Node]) -> In:
        wanted, name = self._columns.get(column.name), str(column)
        values: list[Value] = []
        # A parameter may be large, so one that is named again is not read again. Each ? is another.
        for item in {item.start_pos if item == "?" else item: item for item in items}.values():
            several = self._values.several(item, wanted, name)
            self._list_room.take(len(several), item.start_pos)
            values += several
        return In(column, tuple(values))

    def _comparison(self, left: Node, sign: Operator, right: Node) -> Predicate:
        column, other = self._column(left), self._column(right)
        if column is _NO_COLUMN and other is _NO_COLUMN:
            one, two = (self._values.typed(side, None, "each side") for side in (left, right))
            return Constant(compare(one, sign, two))
        if column is _NO_COLUMN:
            column, other, sign, right = other, column, _MIRRORED[sign], left
        wanted = self._columns[column.name]
        if other is _NO_COLUMN:
            return Comparison(column, sign, self._values.typed(right, wanted, str(column)))
        given = self._columns[other.name]
        if wanted is not given and {wanted, given} not in ({Type.META, Type.TEXT}, {Type.META, Type.NUMBER}):
            raise Mistake(offset_of(right), f"{column} is {wanted} and {other} is {given}; compare like with like")
        self._row_test_room.take(1, offset_of(right))
        return Comparison(column, sign, other)

    def _contains(self, item: Node, container: Node) -> Predicate:
        column = self._column(container)
        if not column.path or self._column(item) is not _NO_COLUMN:
            raise Mistake(offset_of(container), "write role IN ('a', 'b'), or 'a' IN meta.tags for a list in metadata")
        self._row_test_room.take(1, offset_of(container))
        return Contains(column, self._values.typed(item, Type.META, str(column)))

    def _like(self, operand: Node, keyword: Node, pattern: Node, escape: Node) -> Predicate:
        column = self._column(operand)
        if self._columns.get(column.name) in (Type.NUMBER, Type.TIME, Type.TRUTH):
            raise Mistake(keyword.start_pos, f"{column} is not text, so {keyword.type} cannot test it; use BETWEEN")
        if self._values.raw(pattern) is None:
            return Constant(None)
        text = self._values.text(pattern, "the pattern", _PATTERN_CHARS)
        self._pattern_room.take(len(text), pattern.start_pos)
        mark = escape and self._values.text(escape, "ESCAPE")
        if escape and len(mark) != 1:
            raise Mistake(escape.start_pos, "ESCAPE takes one character, as in ESCAPE '!'")
        if mark and (len(text) - len(text.rstrip(mark))) % 2:
            raise Mistake(pattern.start_pos, "the pattern ends with its escape character; double it")
        return self._folded(Like(column, text, mark, keyword.type == "ILIKE"), operand)

    def _column(self, operand: Node) -> Column:
        if isinstance(operand, str):
            return _NO_COLUMN
        column = comparable_column(operand.children[0], self._columns)
        if column.name == "text":
            self._row_test_room.take(1, offset_of(operand))
        if column.path and column not in self._keys:
            self._keys.add(column)
            self._key_room.take(1, offset_of(operand))
        return column

    def _folded(self, condition: Condition, operand: Node) -> Predicate:
        """A condition on a value, as in `:role IS NULL OR role = :role`, is decided at once."""
        if condition.column is not _NO_COLUMN:
            return condition
        return Constant(truth_function(condition)(self._values.typed(operand, None, str(_NO_COLUMN))))


def offset_of(node: Node) -> int:
    return int(node.start_pos) if hasattr(node, "start_pos") else offset_of(node.children[0])
