"""Statements as a pack."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from prismdb.model.message import USER
from prismdb.packs.pack import PackItem
from prismdb.packs.packing import CountTokens, Frame, Packed, pack_quotes
from prismdb.packs.quotes import quote_of
from prismdb.planner.view import View
from prismdb.profile.model import CONSTRAINT
from prismdb.profile.statements import Statement

_DOUBLING_SPANS, _MOST_CAUTION = 250, 1.6  # so many of the user's spans double the odds asked for, up to a limit
_CONSTRAINT_FAVOUR = 1  # in log odds: an allergy matters more than a hobby


def profiled(view: View, statements: Iterable[Statement]) -> list[Statement]:
    """The likeliest first. The longer the history, the more of its passing remarks look like statements by chance."""
    spoken = view.catalog.messages.role.equals(USER)[view.catalog.passages.message[view.passages]]
    least = min(math.log1p(np.count_nonzero(spoken) / _DOUBLING_SPANS), _MOST_CAUTION)
    return by_likelihood(each for each in statements if each.log_odds > least)


def by_likelihood(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda each: -each.log_odds - _CONSTRAINT_FAVOUR * each.chances[CONSTRAINT])


def statement_quote(view: View, statement: Statement) -> PackItem:
    return quote_of(view, statement.span, statement.start, statement.end, statement.log_odds, whole=True)


def pack_statements(
    view: View, statements: Sequence[Statement], budget: int, count_tokens: CountTokens
) -> tuple[Packed, dict[str, Any]]:
    """The first that fit, and their trace. If not all do, their dates make way: a header costs what a fact does."""
    bundles = [(statement_quote(view, statement),) for statement in statements]
    frame = Frame(name_sources=False, strong=True, words_only=False)
    packed = pack_quotes(bundles, budget, count_tokens, frame)
    if not all(any(quote.text in item.text for item in packed.items) for (quote,) in bundles):
        packed = pack_quotes(bundles, budget, count_tokens, frame._replace(brief=True))
    signals = {(quote.id, quote.score): each.signals for (quote,), each in zip(bundles, statements, strict=True)}
    by_mark = {item.mark: signals[item.id, item.score] for item in packed.items}
    return packed, {"budget": budget, "candidates": len(statements), "signals": by_mark}
