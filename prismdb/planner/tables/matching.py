"""Predicates over whole columns, in SQL's three-valued logic.

Asking for the rows where a predicate is true, or for those where it is false, leaves the unknown ones out of both.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from prismdb.model.columns import Mask
from prismdb.model.query import And, Column, Comparison, Condition, Constant, In, Not, Or, Predicate
from prismdb.planner.tables.values import Values
from prismdb.query.truth import compare, truth_function

ValuesOf = Callable[[Column], Values]
Test = Callable[[Condition, Mask, bool], Mask]  # those of the rows for which a condition has that truth


def matching(predicate: Predicate, values_of: ValuesOf, among: Mask, truth: bool = True) -> Mask:
    """Those rows of `among` for which the predicate has that truth."""
    return combined(predicate, partial(_tested, values_of), among, truth)


def combined(predicate: Predicate, test: Test, among: Mask, truth: bool = True) -> Mask:
    """The same by any test of its conditions. Each is tried only on the rows that are still undecided."""
    match predicate:
        case Constant(constant):
            return among & (constant is truth)
        case Not(operand):
            return combined(operand, test, among, not truth)
        case And(operands) | Or(operands):
            every = isinstance(predicate, And) == truth
            left = among
            for operand in operands:
                passing = combined(operand, test, left, truth)
                left = passing if every else left & ~passing
            return left if every else among & ~left
    return test(predicate, among, truth)


def _tested(values_of: ValuesOf, condition: Condition, among: Mask, truth: bool) -> Mask:
    match condition:
        case Comparison(_, _, None):
            return np.zeros_like(among)
        case Comparison(column, sign, Column() as other):
            rows = np.flatnonzero(among)
            pairs = zip(values_of(column).take(rows), values_of(other).take(rows), strict=True)
            return _kept(among, [compare(one, sign, two) is truth for one, two in pairs])
        case Comparison(column, "!=", value):
            return _tested(values_of, Comparison(column, "=", value), among, not truth)
        case In(_, ()):
            return among & (not truth)
        case In(column, values) if None in values:
            known = In(column, tuple(value for value in values if value is not None))
            return matching(Or((known, Constant(None))), values_of, among, truth)
    tested = values_of(condition.column)
    if (passing := tested.where(condition, truth)) is not None:
        return among & passing
    truth_of = truth_function(condition)
    return _kept(among, [truth_of(value) is truth for value in tested.take(np.flatnonzero(among))])


def _kept(among: Mask, verdicts: list[bool]) -> Mask:
    kept = np.zeros_like(among)
    kept[among] = verdicts
    return kept
