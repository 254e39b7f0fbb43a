"""Errors that show where a statement is wrong, and what may have been meant."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from prismdb.model.errors import QueryError

_SHOWN_EITHER_SIDE = 60
_LISTED_CHOICES = 20


class Mistake(Exception):
    """Something wrong at an offset of the text. `located` turns it into the error that callers see."""

    def __init__(self, offset: int | None, problem: str) -> None:
        super().__init__(problem)
        self.offset = offset or 0


@contextmanager
def located(text: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        *above, before = text[: mistake.offset].split("\n")
        after = text[mistake.offset :].split("\n")[0]
        lead = before if len(before) <= _SHOWN_EITHER_SIDE else "..." + before[-_SHOWN_EITHER_SIDE:]
        line = "".join(char if char.isprintable() else " " for char in lead + after[:_SHOWN_EITHER_SIDE])
        message = f"line {len(above) + 1}, column {len(before) + 1}: {mistake}\n  {line}\n  {' ' * len(lead)}^"
        raise QueryError(message, mistake.offset) from None


class Allowance:
    """How much of something one statement may hold. Each costs a pass over the rows, so length alone bounds nothing."""

    def __init__(self, most: int, what: str, advice: str) -> None:
        self._left, self._problem = most, f"this has more than {most:,} {what}; {advice}"

    def take(self, amount: int, offset: int | None) -> None:
        self._left -= amount
        if self._left < 0:
            raise Mistake(offset, self._problem)


def closest(word: str, choices: Collection[str]) -> str | None:
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word[:100].casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def unknown(what: str, word: object, choices: Collection[str], meant: str | None = None) -> str:
    """Say that the word is none of the choices, and name the likeliest, or else all of them."""
    meant = meant if meant in choices else closest(str(word), choices)
    listed = ", ".join(_shown(choice) for choice in list(choices)[:_LISTED_CHOICES])
    advice = f"did you mean {_shown(meant)}?" if meant else f"choose from {listed}"
    return f"unknown {what} {word!r:.80}; {advice}"


def _shown(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else repr(name)
