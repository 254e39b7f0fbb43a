"""Telling a secret from a placeholder, a reference to one, or words."""

from prismdb.text.credentials.base import compiled
from prismdb.text.credentials.view import REDACTED

_SAMPLE_CHARS = 256  # enough to judge by, and it bounds the work on a long value
_FILLER = r"(?i)x{6}|\*{3}|\.{3}|…|•|example|placeholder|redacted|change_?-?me|replace_?-?me|(?<![a-z])your[-_ ]"
_INSTRUCTION = (
    r"(?i)your|(?:my|the|some|new|old|test|fake|dummy|mock|sample|insert|enter|add|put|invalid|wrong)?[-_ ]?"
    r"(?:[a-z]+[-_ ]){0,3}(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|here)$|x+$"
)
_REFERENCE = (
    r"\$(?:[({]|[A-Z_][A-Z\d_]*+(?![a-z])|[a-z_][A-Za-z_.:>-]*$|\d$)|.*?(?:[$#]\{|\{\{)|[`]|<.*>$|<[A-Za-z_-]+$"
    r"|\{[\w.\[\]'\"()!:]*\}|\[[A-Za-z_ -]*\]$|%(?:\w+%$|[sdvr]$|\()|(?:~|\.\.?|(?:/[a-z_.-]+)+)/|[A-Z]:\\"
    r"|(?:https?|file|op|vault)://|arn:|env[:(.]|os\.environ|process\.env|ENC[(\[]|![A-Z]?[a-z]+$"
    r"|\$(?:2[aby]|argon2\w+|[156y])\$"  # a password's hash
)
_NOTHING = (
    r"(?i)(?:true|false|null|none|nil|undefined|yes|no|on|off|n/a|todo|tbd|empty|unset|required|optional|hidden|masked"
    r"|str|string|text|bytes|bool|boolean|int|number|any|unknown|object|value|test|dummy|fake|foo|bar|[\W_]*)$"
)
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_WORD = r"(?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,}"


def is_filler(value: str) -> bool:
    """As documentation writes a key: `ghp_xxxxxxxx`, `sk-your-key`."""
    return bool(compiled(_FILLER).search(value[:_SAMPLE_CHARS]))


def is_literal(value: str) -> bool:
    """Whether a value that stands where a secret belongs may be the secret itself."""
    sample = value[:_SAMPLE_CHARS]
    if len(sample) < 3 or REDACTED in sample or is_filler(sample):
        return False
    return not any(compiled(pattern).match(sample) for pattern in (_NOTHING, _INSTRUCTION, _REFERENCE))


def is_wordy(value: str) -> bool:
    pieces = compiled(_PIECE).findall(value[:_SAMPLE_CHARS])
    length = sum(map(len, pieces))
    in_words = sum(len(piece) for piece in pieces if compiled(_WORD).match(piece))
    return length >= 3.2 * len(pieces) and in_words >= 0.7 * length


def is_random(value: str, shortest: int = 16) -> bool:
    """Whether a value seems made by a machine."""
    if len(value) < shortest or not compiled(r"[\w+/=.~%|:!*@#$^&-]+").fullmatch(value):
        return False
    return len(set(value)) > 5 and is_literal(value) and not is_wordy(value)
