"""Whether a short text is in a language other than English, by its script and its stop words."""

import re

from prismdb.text.english.words import COMMON_WORDS, STOP_WORDS
from prismdb.text.terms import WITH_STOP_WORDS, stop_filter, words_of

_ENGLISH_WORDS = frozenset(f"{STOP_WORDS} {COMMON_WORDS}".split())
_OTHER_SCRIPT = re.compile(r"[^\W\d\0-\u024f\u1e00-\u1eff]{2}")
_FEWEST = 2  # stop words; "Die Hard" and "De Niro" have one


def english_words(words: list[str]) -> int:
    return sum(word in _ENGLISH_WORDS for word in words)


def latin_language(text: str) -> str | None:
    """tantivy's name for the language whose stop words it has most of, unless that is English."""
    words = words_of(text)
    best, most = None, max(english_words(words.split()), _FEWEST - 1)
    if _stop_words_in(words, *WITH_STOP_WORDS) <= most:
        return None
    for language in WITH_STOP_WORDS:
        if (count := _stop_words_in(words, language)) > most:
            best, most = language, count
    return best


def is_english(text: str) -> bool:
    """Where none of its words is known as English, one sign of another language is enough."""
    if _OTHER_SCRIPT.search(text) or latin_language(text):
        return False
    words = words_of(text)
    if english_words(words.split()):
        return True
    return not ("¿" in text or _stop_words_in(words, *WITH_STOP_WORDS) > 0)


def _stop_words_in(words: str, *languages: str) -> int:
    return len(words.split()) - len(stop_filter(*languages).analyze(words))
