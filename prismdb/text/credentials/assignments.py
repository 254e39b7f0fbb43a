"""Secrets that are known by the name they are given, in settings, code, flags, headers and query strings.

The less a name says, the more is asked of its value: any literal is a `password`, but a `token` must look random.
"""

import re
from collections.abc import Iterator

from prismdb.text.credentials.base import Credential, compiled
from prismdb.text.credentials.values import is_literal, is_random, is_wordy

_CUES = ("pass", "pw", "secret", "token", "key", "auth", "credential")
_NAME_CHARS = 60

_SIGN = (
    r"""(?:\\*+["']\]?|\]|\*\*)?[ \t]*+(?:(?:: ?[\w&\[\]| ]{3,20}? )?=(?![=~])>?|:=|\?=|:(?!:)(?:\*\*(?= ))?)[ \t]*+"""
)
_LINK = (
    rf"(?:(?P<sign>{_SIGN})"
    r"""|(?P<pair>\\*+["']?,?\s++(?:\d++(?:\t|\?) *+)?[\\"']*+value[\\"']*+[:=] ?)"""  # name: X, value: Y
    r"""|(?P<call>\\*+["'], ?(?=[\\"'])|\((?=[\\"']))|(?P<tag>>)|(?P<space>[ \t]++))"""
)
# After a cue: the rest of the name, what links it to a value, and the value's first character.
_AFTER_CUE = rf"(?P<rest>[\w-]{{0,30}}+){_LINK}(?=\S)"
_AFTER_CUE = _AFTER_CUE.replace("(?P<space>[ \\t]++)", "(?P<space> (?=[^a-z]|[a-z]{7}|[a-z]++[^a-z\\s.,]))")
_QUOTED = r"""[bru]?(\\{0,7}+["'`])((?:(?!\1)(?:\\.|[^\n\\])){0,4000}+)\1"""
_BARE = r"""(?:[^\s"'`\\]|\\(?![\\"nrt])){1,4000}+"""
_NEXT_FIELD = r"[&;,](?:amp;)?[A-Za-z_][\w.-]*(?:=|$)|</|[,;)\]}.]+$"

_PASSWORD = r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|pw)|(?:db|smtp|ssh|store|key)(?:pass|pwd))"
_SECRET = (
    r"(?:secret|(?:api|secret|access|private|signing|encryption|master|auth)_?key|(?:access|auth|api|refresh)_?token)"
)
_TOKEN = r"(?:token|(?<![a-z])auth|authorization|credentials?|(?:[a-z]_|account|app|license)key)"
_VARIANT = (
    r"(?:_?\d+|_(?:prod|production|dev|staging|test|live|local|old|new|base|data|value|b64|base64|confirmation))?$"
)
_NOT_SECRET = (
    r"(?:^|_)(?:public|pub|publishable|site|page|next|continuation|sync|cache|idempotency|partition|sort|primary"
    r"|foreign|object|s3|row|issue|project|host|gpg|hashed|has|is|use|show|first|second|old_?pwd)_?(?:key|token|pass|pw)"
    r"|^pwd_dir"
)
_CODE = r"[*&@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$]\w*)*(?:[(\[<].*|[!?]?)"


def find(text: str, lowered: str) -> Iterator[Credential]:
    for cue in _CUES:
        if cue not in lowered:
            continue
        position, pattern = 0, compiled(cue + _AFTER_CUE)
        while link := pattern.search(lowered, position):
            found = _assigned(text, link)
            if found:
                yield found
            position = found.end if found else link.end("rest")


def _assigned(text: str, link: re.Match[str]) -> Credential | None:
    name_end = link.end("rest")
    before = text[max(0, name_end - _NAME_CHARS) : name_end]
    name = before[len(before.rstrip(_NAME_LETTERS)) :]
    before = before[: len(before) - len(name)]
    if before.endswith("\\"):
        before, name = "\n", name[1:]
    is_flag = name.startswith("--")
    if link["space"] and not is_flag and not (name.isupper() and before.endswith("ENV ")):
        return None
    if not (kind := _kind_of(name)):
        return None
    if quoted := compiled(_QUOTED).match(text, link.end()):
        start, end = quoted.span(2)
    elif bare := compiled(_BARE).match(text, link.end()):
        field_end = compiled(_NEXT_FIELD).search(text, *bare.span())
        start, end = bare.start(), field_end.start() if field_end else bare.end()
    else:
        return None
    value = text[start:end]
    is_setting = is_flag or (link["sign"] == "=" and (name.isupper() or before.endswith((";", "?", "&", "."))))
    if kind == "token" or link["call"]:
        is_secret = is_random(value) and not (not quoted and _is_code(value))
    elif not is_literal(value) or value.startswith("--"):
        is_secret = False
    elif quoted:
        is_secret = not _is_label(value, name, kind)
    elif link["tag"]:
        is_secret = text.startswith("</", end)
    else:
        ends_line = bool(compiled(r"""[ \t]*(?:$|[\r\n]|\\[rn]| #)""").match(text, end, end + 40))
        is_secret = _is_bare_secret(value, is_setting, ends_line and kind == "password")
    return Credential(start, end, kind) if is_secret else None


_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"


def _kind_of(name: str) -> str | None:
    words = compiled(r"(?<=[a-z\d])(?=[A-Z])|-").sub("_", name).lower()
    if compiled(_NOT_SECRET).search(words):
        return None
    for kind, pattern in ("password", _PASSWORD), ("secret", _SECRET), ("token", _TOKEN):
        if compiled(pattern + _VARIANT).search(words):
            return kind
    return None


def _is_code(value: str) -> bool:
    return value[0] in "([{" or bool(compiled(_CODE).fullmatch(value) and is_wordy(value.partition("(")[0]))


def _is_label(value: str, name: str, kind: str) -> bool:
    """A message, or the name of a setting: `"password": "Too short"`, `API_KEY = "X-Api-Key"`."""
    if " " in value:
        return not (kind == "password" and compiled(r"[a-z]+(?: [a-z]+){3,}").fullmatch(value) and "phrase" in name)
    return kind != "password" and len(value) < 8


def _is_bare_secret(value: str, is_setting: bool, may_be_word: bool) -> bool:
    """Without quotes, a word may as well be a variable, a type or the start of a sentence."""
    if is_random(value) and not _is_code(value):
        return True
    if value[0] in "([{" or not value.isascii():
        return False
    if not compiled(_CODE).fullmatch(value):
        return len(value) >= 4
    if not value.rstrip("!?").replace("$", "").replace("_", "").isalnum():
        return False
    if compiled(r"\d").search(value):
        return len(value) >= 6
    return "_" not in value and (is_setting or (may_be_word and (value.islower() or not is_wordy(value))))
