"""Telling a secret from a placeholder, a reference to one, code or words."""

from enum import IntEnum

from prismdb.text.credentials.base import compiled
from prismdb.text.credentials.stand_ins import REDACTED

_SAMPLE_CHARS = 256  # enough to judge by, and it bounds the work on a long value

_FILLER = (
    r"(?i)x{6}|\*{3}|\.{3}|…|•|(?-i:[Ee]xample)|placeholder|redacted|change[_-]?me|replace[_-]?me|(?<![a-z])your[-_ ]"
)
_PLACEHOLDER = (
    r"(?i)your|x+$|(?:[a-z]+[-_ ]){0,4}(?:my|new|old|test)?(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|here)$"
    r"|(?:true|false|null|none|nil|undefined|yes|off|n/a|todo|tbd|empty|unset|required|optional|hidden|masked"
    r"|hashed|hash|varchar|encrypted"
    r"|str|string|text|bytes|bool|boolean|int|number|any|unknown|object|value|test|dummy|fake|foo|bar|[\W_]*)$"
)
_ENCRYPTED_OR_HASHED = r"ENC[(\[]|\$(?:2[aby]|argon2\w+|[156y])\$|(?:sha\d+|pbkdf2|scrypt)[:_-]"
_REFERENCE = "|".join(
    (
        r"\$(?:\(|[A-Z_][A-Z\d_]+(?:[/:.-]|$)|[a-z_][A-Za-z_.:>-]*$)|.*?(?:\$\{|#\{\w+\}|\{\{)",  # variables
        r"<.*>$|<[A-Za-z_-]+$|\{[\w.\[\]'\"()!:]*\}|\[[A-Za-z_ -]*\]$|%(?:\w+%$|\(\w+\))",  # templates
        r"(?:~|\.\.?|/[A-Z]?[a-z_.-]{2,})/|/[a-z]+$|[A-Z]:\\|(?:https?|file|op|vault)://|arn:",  # places
        r"--|env[:(.]|os\.environ|process\.env|![A-Z]?[a-z]+$",  # flags, variables, tags
        r"[~^<>=]*v?\d+\.\d+(?:[.-][\w.-]*|(?:a|b|rc)\d+)?$",  # versions
        _ENCRYPTED_OR_HASHED,
    )
)
_NAME = r"\$?[A-Za-z_]\w*+"
_CODE = rf"[*&@:!]*(?P<path>{_NAME}(?:(?:[?!]?\.|->|::){_NAME})*+)(?P<arguments>[(\[<].*)?"
_VARIABLE = r"[*&@:!][a-z_]+|\w*_[A-Za-z]+\d?|\w+(?:Key|Token|Secret|Password|Array)\d?"
_TOKEN = r"(?=.*[A-Za-z\d]{8})[\w+/=.~%|:!@#$^&*-]{16,}"
_ODD_CASE = r"(?=.{8}).*[a-z][A-Z]{2}"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_WORD = r"(?i)(?![a-f]+$)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,}"  # not hex digits, and with vowels
_PLAIN_NAME = r"(?:\d++[a-z]?|[A-Z]++|[a-z]|[A-Za-z][a-z]++(?:[A-Z][a-z]++)*+)\d*+(?![A-Za-z\d])"
_SYNTAX = r"""\([^(]*\)|\[[^\[]*\]|\{[^{]*\}|<[^<]*>|->|://|&&|\|\||\+["']"""
_ORDERLY = "|".join(
    (
        r"^\W*+[\w./:+=-]*+\W*+$",  # one word, number or path, and punctuation round it
        r"^=?[\w$]+(?:\??\.[\w$]+|[(\[][\w$.,\"'(\[]*[)\]])+(?:[,;:)\]}]|$)",  # a call or an index
        rf"^(?=(?:[^A-Za-z\d`~]|{_PLAIN_NAME})*+$).*?(?:{_SYNTAX})",  # an expression, a type or a URL
        r"\$\{\w+[}:]|\{\{.*\}\}",  # a template
        r"a-z|A-Z|0-9",  # a pattern
        r"^[a-z]{3,}\.[a-z]\w+\(",  # a method's call, cut off at a space
        f"^(?:{_ENCRYPTED_OR_HASHED})",
    )
)


class Look(IntEnum):
    """How much a value looks like a secret."""

    NONE = 0  # a placeholder, a reference or a sentence
    WORD = 1  # swordfish
    MIXED = 2  # hunter2, p@ssword
    RANDOM = 3  # made by a machine


def look_of(value: str) -> Look:
    sample = value[:_SAMPLE_CHARS]
    if len(sample) < 3 or " " in sample or REDACTED in sample or is_filler(sample):
        return Look.NONE
    if compiled(_PLACEHOLDER).match(sample) or (compiled(_REFERENCE).match(sample) and not is_scrambled(sample)):
        return Look.NONE
    if not compiled(r"[A-Za-z\d]").search(sample):  # a label, in a script that has no spaces
        return Look.NONE
    is_jumbled = len(set(sample)) > 5 and not is_wordy(sample)
    if is_jumbled and compiled(_TOKEN).fullmatch(sample):
        return Look.RANDOM
    is_mixed = compiled(r"[\d!@#$%^&*+]").search(sample) or (is_jumbled and compiled(_ODD_CASE).match(sample))
    return Look.MIXED if is_mixed and len(sample) >= 6 else Look.WORD


def is_scrambled(value: str) -> bool:
    """Whether it was drawn at random from letters, digits and all punctuation, so that its marks mean nothing."""
    if len(value) < 10 or not value.isascii() or is_filler(value) or compiled(_ORDERLY).search(value):
        return False
    kinds = sum(any(map(is_kind, value)) for is_kind in (str.islower, str.isupper, str.isdigit))
    words = [piece for piece in compiled(_PIECE).findall(value) if len(piece) > 3 and compiled(_WORD).match(piece)]
    letters = sum(map(str.isalpha, value))
    return kinds > 1 and sum(map(len, words)) <= max(4, 0.4 * letters)


def is_filler(value: str) -> bool:
    """As documentation writes a key: `ghp_xxxxxxxx`, `sk-your-key`."""
    return bool(compiled(_FILLER).search(value[:_SAMPLE_CHARS]))


def is_wordy(value: str) -> bool:
    """Whether it is mostly words that can be pronounced, as a name in code is."""
    pieces = compiled(_PIECE).findall(value[:_SAMPLE_CHARS])
    letters = [piece for piece in pieces if piece.isalpha()]
    in_words = sum(len(piece) for piece in letters if compiled(_WORD).match(piece))
    is_long = min(_mean_length(pieces), _mean_length(letters)) >= 3.3
    return is_long and in_words > 0.65 * sum(map(len, letters))


def _mean_length(pieces: list[str]) -> float:
    return sum(map(len, pieces)) / max(len(pieces), 1)


def is_code(value: str, in_setting: bool) -> bool:
    """Whether a value without quotes is an expression. A lone word may be a password, so it is not counted."""
    if not (code := compiled(_CODE).fullmatch(value[:_SAMPLE_CHARS])):
        return value.startswith(("(", "[", "{", "/^"))
    names = compiled(r"\w+").findall(code["path"])
    if any(look_of(name) is Look.RANDOM for name in names):
        return False
    if len(names) > 1 or code["arguments"]:
        return bool(compiled(r"_*(?:[a-z\d_]+|[A-Z\d_]+|[A-Z][a-z]+)").fullmatch(names[0])) or is_wordy(names[0])
    return not in_setting and bool(compiled(_VARIABLE).fullmatch(value))
