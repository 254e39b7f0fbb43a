"""Text to a syntax tree, within the limits. Importing this module loads lark."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from lark import Lark, ParseTree, Token, UnexpectedCharacters, UnexpectedToken

from prismdb.query.mistakes import Mistake, closest

NESTING = 64

_WRITES = {"ALTER", "ATTACH", "COPY", "CREATE", "DELETE", "DROP", "INSERT", "PRAGMA", "SET", "UPDATE"}
_CLAUSES = ("SEARCH", "MATCH", "NEAR", "WHERE", "AS", "FOLLOW", "GROUP", "ORDER", "LIMIT", "BUDGET")
_CLAUSE_ORDER = "SELECT, FROM, SEARCH or MATCH and NEAR, WHERE, AS OF, FOLLOW, GROUP BY, ORDER BY, LIMIT, BUDGET"
_DESCRIPTIONS = {
    "NAME": "a name",
    "STRING": "a 'string'",
    "NUMBER": "a number",
    "PARAMETER": "a :parameter",
    "OPERATOR": "a comparison such as =",
}
_NOT_WORTH_LISTING = {"$END", "SEMICOLON", "PATH", "QUOTED_NAME", "TRUE", "FALSE", "DEPTH"}


@cache
def _parser() -> Lark:
    # The contextual lexer would read `a = 1 order` as `a = 1 OR der`.
    return Lark.open("grammar.lark", rel_to=__file__, start=["statement", "filter"], parser="lalr", lexer="basic")


@lru_cache(maxsize=32)
def syntax_tree(text: str, start: str) -> ParseTree:
    parser: Any = _parser().parse_interactive(text, start)
    try:
        _check_nesting(parser.iter_parse())
        tree: ParseTree = parser.feed_eof()
    except UnexpectedCharacters as error:
        unclosed = f"this {error.char} is never closed; to put one inside, double it"
        problem = unclosed if error.char in "'\"" else f"unexpected {error.char!r}; {_expected(parser.accepts())}"
        raise Mistake(error.pos_in_stream, problem) from None
    except UnexpectedToken as error:
        offset = len(text.rstrip()) if error.token.type == "$END" else error.token.start_pos
        raise Mistake(offset, _unexpected(error.token, parser.accepts())) from None
    return tree


def _check_nesting(tokens: Iterable[Token]) -> None:
    """Each open parenthesis, and each NOT in a row before it, is a level."""
    depths, negations = [0], 0
    for token in tokens:
        if token.type == "LPAR":
            depths.append(depths[-1] + negations + 1)
        elif token.type == "RPAR" and len(depths) > 1:
            depths.pop()
        negations = negations + 1 if token.type == "NOT" else 0
        if depths[-1] + negations > NESTING:
            raise Mistake(token.start_pos, f"this is nested more than {NESTING} deep; flatten it, or use IN")


def _expected(accepted: set[str]) -> str:
    expected = sorted(_describe(terminal) for terminal in accepted - _NOT_WORTH_LISTING)
    return f"expected {', '.join(expected)}" if expected else "expected the end: give one statement at a time"


def _unexpected(token: Token, accepted: set[str]) -> str:
    advice = _expected(accepted)
    if token.type == "$END":
        return f"this ends too soon; {advice}"
    if token.upper() in _WRITES and "SELECT" in accepted:
        advice = "the language only reads, so start with SELECT"
    elif token.type in _CLAUSES and "SEMICOLON" in accepted:
        advice = f"clauses come once each, in this order: {_CLAUSE_ORDER}"
    elif token.type == "NUMBER" and token.startswith(("+", "-")):
        advice = "there is no arithmetic, and a date goes between single quotes: '2024-03-01'"
    elif token.type == "NAME" and (
        keyword := closest(token, list(filter(str.isupper, map(_describe, accepted - {"$END"}))))
    ):
        advice = f"did you mean {keyword}?"
    return f"unexpected {str(token)!r:.60}; {advice}"


def _describe(terminal: str) -> str:
    spelling = _parser().get_terminal(terminal).pattern.value
    return _DESCRIPTIONS.get(terminal) or (spelling if spelling.isalpha() else repr(spelling))
