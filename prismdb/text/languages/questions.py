"""Which language a question is in, and what its phrasebook makes of it."""

import re
import unicodedata
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from prismdb.model.windows import Window
from prismdb.text.english.dates import find_window
from prismdb.text.languages.east_asian import CHINESE, JAPANESE, with_digits
from prismdb.text.languages.european import FRENCH, GERMAN, PORTUGUESE, RUSSIAN, SPANISH
from prismdb.text.languages.guessing import english_words
from prismdb.text.languages.phrasebook import Phrasebook
from prismdb.text.scripts import CYRILLIC
from prismdb.text.terms import stop_filter, words_of

_ENGLISH_WITH_A_NAME = 3  # so many English words make a question English, whatever else it holds
_LATIN = (GERMAN, SPANISH, FRENCH, PORTUGUESE)
_BY_SCRIPT = (
    (re.compile("[\u3041-\u30ff]"), (JAPANESE,)),
    (re.compile("[\u3400-\u9fff]"), (CHINESE, JAPANESE)),
    (re.compile(f"[{CYRILLIC}]"), (RUSSIAN,)),
)


class ForeignQuestion(NamedTuple):
    """`subject` holds the words that are neither of a date, nor of asking and telling."""

    window: Window | None
    subject: str
    about_me: bool


def read_foreign(question: str, now: datetime) -> ForeignQuestion | None:
    """None unless the question is in one of the languages, and names a time or asks who the user is."""
    text = with_digits(unicodedata.normalize("NFKC", question).lower())
    for book in _phrasebooks(text):
        if book.asks_about_me(text):
            return ForeignQuestion(None, "", True)
        if window := find_window(book.date_words(text), now):
            subject = " ".join(word for word in _content_words(book, book.unknown_words(text)) if not word.isdigit())
            return ForeignQuestion(replace(window, phrase=window.days), subject, False)
    return None


def _phrasebooks(text: str) -> tuple[Phrasebook, ...]:
    """Those of its script, or else those that know the most of its words: "hier" is yesterday only in French."""
    words = words_of(text).split()
    english = english_words(words)
    if books := next((books for script, books in _BY_SCRIPT if script.search(text)), None):
        return books if english < _ENGLISH_WITH_A_NAME else ()
    if 2 * english > len(words) + 1:  # which spares most English questions the rest
        return ()
    known = [_evidence(book, text, words) for book in _LATIN]
    return tuple(book for book, count in zip(_LATIN, known, strict=True) if count == max(known) > english)


def _evidence(book: Phrasebook, text: str, words: list[str]) -> int:
    """Beside unknown words, a month shows nothing: April is English too, and Mars a planet."""
    unknown = _content_words(book, book.unknown_words(text))
    return len(words) - len(unknown) - (0 if all(map(str.isdigit, unknown)) else book.months_in(text))


def _content_words(book: Phrasebook, text: str) -> list[str]:
    return stop_filter(book.stop_words).analyze(words_of(text)) if book.stop_words else words_of(text).split()
