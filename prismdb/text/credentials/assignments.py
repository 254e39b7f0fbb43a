"""Secrets that are known by the name they are given, in settings, code, flags, headers and query strings.

The less a name and its place say, the more is asked of the value.
"""

import re
import string
from collections.abc import Iterator

from prismdb.text.credentials.base import NEXT_LINE, Credential, compiled
from prismdb.text.credentials.names import CUES, kind_of
from prismdb.text.credentials.values import Look, is_code, look_of

_NAME_CHARS = string.ascii_letters + string.digits + "_-"
_LONGEST_NAME = 60

# What may stand between a name and its value. These read lowered text, in which all but ASCII is "?".
_CLOSE = r"""(?:\\*+["']\]?|\]|\*\*|`)?"""
_TYPE = r": ?[\w&\[\]| ]{3,20}? "
_LINKS = (
    rf"{_CLOSE}[ \t]*+(?P<sign>(?:{_TYPE})?=(?![=~])>?|[:?]=|:-(?=\w)|:(?!:))(?:\*\*(?= )| [|>]-?{NEXT_LINE})?[ \t]*+",
    rf"""{_CLOSE},?(?:{NEXT_LINE}| )?[\\"']*+(?P<pair>value)[\\"']*+ ?[:=] ?""",  # name: DB_PASSWORD, value: …
    rf"{_CLOSE}(?P<tag>>)",
    r"""(?P<call>\\*+["'], ?|\()(?=[\\"'])""",  # getenv("DB_PASSWORD", "…"), setPassword("…")
    r"(?P<prose> is:?)?[ \t]++(?![a-z]{1,5}[\s.,])",  # the look ahead spares most prose a closer look
)
_AFTER_CUE = rf"(?P<rest>[\w-]{{0,30}}+)(?:{'|'.join(_LINKS)})(?=\S)"

_QUOTED = r"""[bru]?(\\{0,7}+["'`])((?:(?!\1)(?:\\.|[^\n\\]))*+)\1"""
_NEXT_FIELD = r"[&;,](?:amp;)?[A-Za-z_][\w.-]{0,40}+[=:]|</"
_BARE = rf"""(?:\\*+["'])?(?!\$\{{)((?:(?!{_NEXT_FIELD})[^\s"'`\\])++)"""  # after a quote, if the text was cut short
_PUNCTUATION = ",;:.)]}"
_LINE_END = r"[ \t]{0,40}(?:$|[\r\n]|\\[rn]| #|\x22\})"


def find(text: str, lowered: str) -> Iterator[Credential]:
    for cue in CUES:
        position = lowered.find(cue)
        while position >= 0 and (link := compiled(cue + _AFTER_CUE).search(lowered, position)):
            found, position = _assigned(text, link)
            if found:
                yield found


def _assigned(text: str, link: re.Match[str]) -> tuple[Credential | None, int]:
    """The secret after a link, and where to look on from."""
    before, name = _name_before(text, link.end("rest"))
    kind = kind_of(f"api_{name}" if before[-4:].lower() == "api " else name)
    value = kind and (compiled(_QUOTED).match(text, link.end()) or compiled(_BARE).match(text, link.end()))
    if not kind or not value:
        return None, link.end("rest")
    is_quoted = value.lastindex == 2
    start, end = value.span(2 if is_quoted else 1)
    secret = text[start:end] if is_quoted or text.endswith("...", start, end) else text[start:end].rstrip(_PUNCTUATION)
    ends_line = bool(compiled(_LINE_END).match(text, end))
    is_setting = _is_setting(before, name, link)

    if kind == "token" or name in ("PASS", "Pass", "PWD"):  # a test's result, a ticket, the working directory
        needed = Look.RANDOM
    elif link["tag"]:
        needed = Look.WORD if text.startswith("</", end) else Look.RANDOM
    elif not (link["sign"] or link["pair"] or is_setting):
        needed = Look.MIXED if kind == "password" and (link["call"] or link["prose"]) else Look.RANDOM
    elif is_quoted or (is_setting and link["sign"]):
        needed = Look.WORD if kind == "password" or is_setting else Look.MIXED
    else:
        is_yaml = link["sign"] in (":", None) and ends_line and len(secret) == end - start
        needed = Look.WORD if is_yaml and kind == "password" and secret.islower() else Look.MIXED

    if look_of(secret) < needed or (not is_quoted and is_code(secret, is_setting)):
        # Reading a bare value again from each cue within it would take quadratic time.
        return None, end if not is_quoted and (link["sign"] or link["tag"]) else link.end("rest")
    return Credential(start, end if is_setting and ends_line else start + len(secret), kind), end


def _name_before(text: str, end: int) -> tuple[str, str]:
    """What precedes the name that ends here, and the name."""
    window = text[max(0, end - _LONGEST_NAME) : end]
    before = window.rstrip(_NAME_CHARS)
    name = window[len(before) :]
    return ("\n", name[1:]) if before.endswith("\\") else (before, name)


def _is_setting(before: str, name: str, link: re.Match[str]) -> bool:
    """Whether this is a flag, an environment variable or a field of a string, where a bare word is no variable."""
    if name.startswith("--") or before.endswith("ENV "):
        return True
    is_tight = link["sign"] == "=" and " " not in link[0]
    return is_tight and (name.isupper() or before.endswith((";", "?", "&", ".")))
