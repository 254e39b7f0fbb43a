"""Text to the terms that the text index holds: case and accents folded, English stemmed, CJK as bigrams."""

import re
import unicodedata
from zlib import crc32

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from prismdb.text.english.words import STEMMER, STEMMER_SAMPLE, STOP_WORDS

_VERSION = 1
_SCRIPT_SAMPLE = "C++ x_2 Straße ØRESUND œuvre naïve ﬁn İstanbul Казани الكتاب पुस्तकें 数据库 ひらがな 한국어 ไทย ☕"

_ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.whitespace())
    .filter(Filter.ascii_fold())
    .filter(Filter.lowercase())
    .filter(Filter.stemmer(STEMMER))
    .build()
)

# Scripts that are written without spaces between words (and Hangul, whose words carry their particles).
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d\ufe00-\ufe0f]")
# `\w` leaves out the vowel signs of Indic scripts. An emoji is a word of its own.
_WORD = re.compile(f"(?:[^\\W_]|[\u0900-\u0963\u0966-\u0dff{_UNSPACED}])+|[\u2600-\u27bf\U0001f300-\U0001faff]")
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(128)).ljust(256).lower()
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]")
_SIGNED_NAME = re.compile(r"(?<![^\W_])([^\W\d_]{1,8})(\+\+|#)(?![\w+#])")
_SIGN_NAMES = {"++": "plusplus", "#": "sharp"}


def _bigrams(run: re.Match[str]) -> str:
    """Single characters go in too, so that a word of one character can be found."""
    text = run[0]
    return (
        " " + " ".join(f"{text[at]} {text[at : at + 2] if at + 1 < len(text) else ''}" for at in range(len(text))) + " "
    )


def terms(text: str) -> list[str]:
    if "\x1b" in text:
        text = _COLOUR_CODE.sub(" ", text)
    if "++" in text or "#" in text:  # C++ and C# are not C
        text = _SIGNED_NAME.sub(lambda name: name[1] + _SIGN_NAMES[name[2]], text)
    if text.isascii():
        return _ANALYZER.analyze(text.encode().translate(_ASCII_WORDS).decode())
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return _ANALYZER.analyze(_UNSPACED_RUN.sub(_bigrams, " ".join(_WORD.findall(plain))))


STOP_TERMS = frozenset(terms(STOP_WORDS))


def keywords(text: str) -> list[str]:
    """The distinct terms that carry meaning; all of them if the text has nothing but stop words."""
    distinct = list(dict.fromkeys(terms(text)))
    return [term for term in distinct if term not in STOP_TERMS] or distinct


def analyzer_version() -> str:
    """Differs when texts would get other terms. The hash notices a change in a library, and the number one here."""
    return f"{_VERSION}-{crc32(' '.join(terms(f'{STEMMER_SAMPLE} {_SCRIPT_SAMPLE}')).encode()):08x}"
