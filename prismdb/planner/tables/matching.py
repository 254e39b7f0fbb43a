"""Predicates over whole columns, in SQL's three-valued logic.

Asking for the rows where a predicate is true, or for those where it is false, leaves the unknown ones out of both.
"""

from collections.abc import Callable

import numpy as np

from prismdb.model.columns import Mask
from prismdb.model.query import And, Column, Comparison, Condition, Constant, In, Not, Or, Predicate
from prismdb.planner.tables.values import Values
from prismdb.query.truth import compare, truth_function

ValuesOf = Callable[[Column], Values]


def matching(predicate: Predicate, values_of: ValuesOf, among: Mask, truth: bool = True) -> Mask:
    """Those rows of `among` for which the predicate has that truth."""
    match predicate:
        case Constant(constant):
            return among & (constant is truth)
        case Not(operand):
            return matching(operand, values_of, among, not truth)
        case And(operands) | Or(operands):
            every = isinstance(predicate, And) == truth
            left = among
            for operand in operands:
                passing = matching(operand, values_of, left, truth)
                left = passing if every else left & ~passing
            return left if every else among & ~left
        case Comparison(_, _, None):
            return np.zeros_like(among)
        case Comparison(column, sign, Column() as other):
            rows = np.flatnonzero(among)
            pairs = zip(values_of(column).take(rows), values_of(other).take(rows), strict=True)
            return _kept(among, [compare(one, sign, two) is truth for one, two in pairs])
        case Comparison(column, "!=", value):
            return _condition(Comparison(column, "=", value), values_of, among, not truth)
        case In(_, ()):
            return among & (not truth)
        case In(column, values) if None in values:
            known = In(column, tuple(value for value in values if value is not None))
            return matching(Or((known, Constant(None))), values_of, among, truth)
    return _condition(predicate, values_of, among, truth)


def _condition(condition: Condition, values_of: ValuesOf, among: Mask, truth: bool) -> Mask:
    column = values_of(condition.column)
    passing = column.where(condition, truth)
    if passing is not None:
        return among & passing
    test = truth_function(condition)
    return _kept(among, [test(value) is truth for value in column.take(np.flatnonzero(among))])


def _kept(among: Mask, verdicts: list[bool]) -> Mask:
    kept = np.zeros_like(among)
    kept[among] = verdicts
    return kept
