"""Words in scripts other than Latin, made into terms that their inflected forms share. The script decides how."""

import re
from collections.abc import Callable
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Scripts that are written without spaces between words (and Hangul, whose words carry their particles).
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
INDIC = "\u0900-\u0963\u0966-\u0dff"
CYRILLIC = "\u0400-\u052f"

_AS_RUSSIAN = str.maketrans("ёіїє", "еиие")  # so that Ukrainian endings are known too
_RUSSIAN_PASSES = 4  # one cuts "ресторан" as if it were a verb, but leaves it whole in "ресторане"
# tantivy's Arabic stemmer takes off the article or one other prefix, so a noun's stem would depend on its article.
_ARABIC_ARTICLE = re.compile(r"\b[وف]?(?:[بك]?ال|لل)(?=\w\w)")
_ARABIC_OWNED = re.compile(r"(?<=\w{3})ت(?:ي|ك|ه|ها|نا|كم|هم)\b")
_INDIC_ENDING = re.compile(r"(?<=..)\W+\Z")  # vowel signs, which `\w` leaves out


def pipeline(*filters: Filter) -> TextAnalyzer:
    """Splits at spaces, and passes each word through the filters in order."""
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    for each in filters:
        builder = builder.filter(each)
    return builder.build()


@cache
def _stemmer(language: str) -> TextAnalyzer:
    passes = _RUSSIAN_PASSES if language == "russian" else 1
    return pipeline(*[Filter.stemmer(language)] * passes)


def _stems(language: str, words: str) -> str:
    return " ".join(_stemmer(language).analyze(words))


def _bigrams(run: str) -> str:
    """Single characters go in too, so that a word of one character can be found."""
    return " ".join(f"{run[at]} {run[at : at + 2] if at + 1 < len(run) else ''}" for at in range(len(run)))


def _trigrams(words: str) -> str:
    """Where there is no stemmer: a word keeps most of these, whatever is put before it or after it."""
    bare = (_INDIC_ENDING.sub("", word) for word in words.split())
    return " ".join(word[at : at + 3] for word in bare for at in range(max(len(word) - 2, 1)))


def _words_in(letters: str) -> str:
    return f"[{letters}]+(?: [{letters}]+)*"


_RULES: dict[str, Callable[[str], str]] = {
    f"[{UNSPACED}]+": _bigrams,
    _words_in(CYRILLIC): lambda words: _stems("russian", words.translate(_AS_RUSSIAN)),
    _words_in("\u0370-\u03ff"): lambda words: _stems("greek", words),
    _words_in("\u0621-\u064a\u066e-\u06d3"): lambda words: _stems(
        "arabic", _ARABIC_OWNED.sub("ة", _ARABIC_ARTICLE.sub("", words))
    ),
    _words_in("\u0b82-\u0bd7"): lambda words: _stems("tamil", words),
    # Armenian, Hebrew, Georgian, Ethiopic, and the other scripts of India and Sri Lanka.
    _words_in(f"\u0531-\u0587\u05d0-\u05f2\u10a0-\u10ff\u1200-\u135a{INDIC}"): _trigrams,
}
_RUN = re.compile("|".join(f"({run})" for run in _RULES))
_REWRITES = tuple(_RULES.values())


def stemmed_by_script(words: str) -> str:
    """`words` are in lower case, with a space between. Latin ones stay as they are."""
    return _RUN.sub(lambda run: f" {_REWRITES[(run.lastindex or 0) - 1](run[0])} ", words)
