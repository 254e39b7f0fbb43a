"""Secrets that are known by where they stand: in a URL, a header, a command or a statement."""

from collections.abc import Iterator
from typing import NamedTuple

from prismdb.text.credentials.base import NEXT_LINE, Credential, compiled
from prismdb.text.credentials.values import Look, look_of


class _Rule(NamedTuple):
    """The pattern follows the cue in lowered text. Its last group to match is the secret."""

    cue: str
    pattern: str
    kind: str = "password"
    needed: Look = Look.WORD


_QUOTED = r"""(?:'([^'\s]++)'|\\*+"([^"\s\\]++)\\*+")"""
_BARE = r"""([^\s"'`\\;|<>]++)"""
_ARGUMENT = rf"(?:{_QUOTED}|(?!-|[\d:]{{1,11}}(?!\S)){_BARE})"  # neither another flag nor a port
_OPTIONS = r"(?:[^\n|;&]|(?<=\\)\n){0,400}?(?<=\s)"  # more of the same command
_TOKEN = r"([\w+/.~|:-]++=*)"
_NETRC_LOGIN = rf"[ \t]++[^\s\\]{{1,100}}+(?:{NEXT_LINE}|[ \t]++)"

_RULES = (
    _Rule("://", r"""[^\s:/"'<>\[]*+:(?!\d+[?,])([^\s/"'<>]+)@(?!sha256:)""", "url-password"),
    _Rule("://", r"([\w-]++)(?::|:x-oauth-basic)?@", "token", Look.RANDOM),
    _Rule("bearer ", _TOKEN, "token", Look.RANDOM),
    _Rule("authorization", rf"""[\\"'\]]*+ ?[:=,][\\"' ]*+[a-z-]{{3,12}} {_TOKEN}""", "token", Look.MIXED),
    _Rule("sig", r"(?<![^?&;-]sig)(?:nature)?=([\w%+/-]++=*)", "signature", Look.RANDOM),
    _Rule(
        "curl ",
        rf"""(?=[-"'\\$]|http){_OPTIONS}(?:-[a-z]{{0,3}}u ?|--(?:proxy-)?user[ =])[\\"']*+[^\s:]{{0,100}}+:{_BARE}""",
    ),
    _Rule("mysql", rf"(?:dump|admin)? (?=-[uhp]|--[uh]){_OPTIONS}-p(?!rint|rune|ath|erm){_ARGUMENT}"),
    _Rule("sshpass", rf" -p ?{_ARGUMENT}"),
    _Rule("redis-cli ", rf"{_OPTIONS}-a {_ARGUMENT}"),
    _Rule("requirepass ", _ARGUMENT),
    _Rule("login", rf" (?=-|\S{{1,100}} -){_OPTIONS}-p {_ARGUMENT}"),
    _Rule("login", rf"""{_NETRC_LOGIN}password[ \t]++{_BARE}(?=[\r\n\\"]|$)"""),
    _Rule("identified ", rf"(?:with \w{{1,40}} )?by {_QUOTED}(?=[;,\\\"]| with| password|$)"),
    _Rule("password ", rf"(?:(?<=with password )|(?<=login password )|(?<=encrypted password )){_QUOTED}"),
)
_COOKIES = r"""cookie[\\"']*+:[ \\"']*+([^\n"'\\]++)"""
_COOKIE = r"=([^\s;]++)"


def find(text: str, lowered: str) -> Iterator[Credential]:
    for cue, pattern, kind, needed in _RULES:
        if cue in lowered:
            for match in compiled(cue + pattern).finditer(lowered):
                start, end = match.span(match.lastindex or 0)
                if look_of(text[start:end]) >= needed:
                    yield Credential(start, end, kind)
    if "cookie" in lowered:
        for header in compiled(_COOKIES).finditer(lowered):
            for cookie in compiled(_COOKIE).finditer(text, *header.span(1)):
                if look_of(cookie[1]) is Look.RANDOM:
                    yield Credential(*cookie.span(1), "cookie")
