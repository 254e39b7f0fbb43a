"""Secrets that are known by where they stand: in a URL, a header, a command or a statement."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from prismdb.text.credentials.base import Credential, compiled
from prismdb.text.credentials.values import is_literal, is_random

# In each pattern, the last group that matched is the secret.
_QUOTED = r"""\\*+'([^'\n]{1,200}?)\\*+'|\\*+"([^"\n]{1,200}?)\\*+\""""
_BARE = r"""([^\s"'`\\;|<>]{1,200}+)"""
_ARGUMENT = rf"(?:{_QUOTED}|(?!-){_BARE})"
_OPTIONS = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?(?<=\s)"  # the rest of one command
_TOKEN = r"([\w+/.~|:-]{8,}+=*)"


class _Rule(NamedTuple):
    """The pattern follows the cue, and reads lowered text."""

    cue: str
    pattern: str
    kind: str = "password"
    is_secret: Callable[[str], bool] = is_literal


def _is_login(encoded: str) -> bool:
    return is_random(encoded, shortest=8)


_RULES = (
    _Rule("://", r"""[^\s:/"'<>\[]{0,100}+:(?!\d+[/?,])([^\s/"'<>]{1,300})@(?=[\w\[$/{])""", "url-password"),
    _Rule("://", r"""([\w-]{20,300}+)(?::|:x-oauth-basic)?@""", "token", is_random),
    _Rule("bearer ", _TOKEN, "token", lambda value: is_random(value, shortest=12)),
    _Rule("authorization", rf"""[\\"'\]:=, ]{{1,10}}+(?!bearer)[a-z-]{{3,12}} {_TOKEN}""", "token", _is_login),
    _Rule("sig", r"(?<![^?&;-]sig)(?:nature)?=([\w%+/-]{20,}+=*)", "signature", is_random),
    _Rule("curl", rf"""\b{_OPTIONS}(?:-[a-z]{{0,3}}u ?|--(?:proxy-)?user[ =])[\\"']*+[^\s:]{{0,100}}+:{_BARE}"""),
    _Rule("mysql", rf"(?:dump|admin)? {_OPTIONS}-p{_ARGUMENT}"),
    _Rule("sshpass", rf" -p ?{_ARGUMENT}"),
    _Rule("redis-cli", rf" {_OPTIONS}-a {_ARGUMENT}"),
    _Rule("login", rf"(?= -| \S{{1,100}} -){_OPTIONS}-p {_ARGUMENT}"),
    _Rule("login", rf"[ \t]++\S{{1,100}}+\s++(?:\d+(?:\t|\? *) *)?password[ \t]++{_BARE}(?=\r?\n|\\|\"|$)"),
    _Rule("identified ", rf"(?:with \w{{1,40}} )?by (?:{_QUOTED})"),
    _Rule("password ", rf"(?:(?<=with password )|(?<=login password )|(?<=encrypted password ))(?:{_QUOTED})"),
    _Rule("requirepass", rf" {_ARGUMENT}"),
)
_COOKIES = r"""cookie[\\"']*+:[ \\"']*+([^\n"'\\]++)"""
_COOKIE = r"=([^\s;]{16,}+)"


def find(text: str, lowered: str) -> Iterator[Credential]:
    for cue, pattern, kind, is_secret in _RULES:
        if cue in lowered:
            for match in compiled(cue + pattern).finditer(lowered):
                start, end = match.span(match.lastindex or 0)
                if is_secret(text[start:end]):
                    yield Credential(start, end, kind)
    if "cookie" in lowered:
        for header in compiled(_COOKIES).finditer(lowered):
            for cookie in compiled(_COOKIE).finditer(text, *header.span(1)):
                if is_random(cookie[1]):
                    yield Credential(*cookie.span(1), "cookie")
