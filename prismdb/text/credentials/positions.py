"""Secrets that are known by where they stand: in a URL, a header, a command or a statement."""

from collections.abc import Iterator
from typing import NamedTuple

from prismdb.text.credentials.base import NEXT_LINE, Credential, compiled
from prismdb.text.credentials.values import Look, look_of


class _Rule(NamedTuple):
    """`lead`, `cue` and `pattern` are matched in turn in lowered text. The last group to match is the secret."""

    cue: str
    pattern: str
    kind: str = "password"
    needed: Look = Look.WORD
    lead: str = ""


_QUOTED = r"""(?:'([^'\s]++)'|\\*+"([^"\s\\]++)\\*+")"""
_BARE = r"""([^\s"'`\\;|<>]++)"""
_ARGUMENT = rf"(?:{_QUOTED}|(?!-|[\d:]{{1,11}}(?!\S)){_BARE})"  # neither another flag nor a port
_OPTIONS = r"(?:[^\n|;&]|(?<=\\)\n){0,400}?(?<=\s)"  # more of the same command
_TOKEN = r"([\w+/.~|:-]++=*)"
_NETRC_LOGIN = rf"[ \t]++[^\s\\]{{1,100}}+(?:{NEXT_LINE}|[ \t]++)"
_CURL_USER = r"""(?:-[a-z]{0,3}u ?|--(?:proxy-)?user[ =])[\\"']*+[^\s:]{0,100}+:"""
_USER_AND_PASSWORD = rf"\([^\s,()]{{1,100}}+, ?{_QUOTED}\)"

_RULES = (
    # URLs and connection strings
    _Rule("://", r"""[^\s:/"'<>\[]*+:(?!\d+[?,])([^\s/"'<>]+)@(?!sha256:)""", "url-password"),
    _Rule("://", r"([\w-]++)(?::|:x-oauth-basic)?@", "token", Look.RANDOM),
    _Rule("sig", r"(?<![^?&;-]sig)(?:nature)?=([\w%+/-]++=*)", "signature", Look.RANDOM),
    _Rule("appid=", r"([\da-f]{32})\b", "token", Look.RANDOM),
    _Rule("@tcp", r"\(", "url-password", lead=r"""(?<=\w):([^\s:"'`]{1,100}?)"""),
    # Headers
    _Rule("bearer ", _TOKEN, "token", Look.RANDOM),
    _Rule("authorization", rf"""[\\"'\]]*+ ?[:=,][\\"' ]*+[a-z-]{{3,12}} {_TOKEN}""", "token", Look.MIXED),
    # Commands
    _Rule("curl ", rf"""(?=[-"'\\$]|http){_OPTIONS}{_CURL_USER}{_BARE}"""),
    _Rule("mysql", rf"(?:dump|admin)? (?=-[uhp]|--[uh]){_OPTIONS}-p(?!rint|rune|ath|erm){_ARGUMENT}"),
    _Rule("login", rf" (?=-|\S{{1,100}} -){_OPTIONS}-p {_ARGUMENT}"),
    _Rule("login ", _TOKEN, "token", Look.RANDOM),
    _Rule("mongo", rf"(?:sh|dump|restore) {_OPTIONS}-p {_ARGUMENT}"),
    _Rule("sqlcmd ", rf"{_OPTIONS}-p {_ARGUMENT}"),
    _Rule("redis-cli ", rf"{_OPTIONS}-a {_ARGUMENT}"),
    _Rule("sshpass", rf" -p ?{_ARGUMENT}"),
    _Rule("securestring ", rf"(?:-string )?{_QUOTED}"),
    # Files with a layout of their own: .netrc, .pgpass, redis.conf, and AWS's table of key ids and secrets
    _Rule("login", rf"""{_NETRC_LOGIN}password[ \t]++{_BARE}(?=[\r\n\\"]|$)"""),
    _Rule(":5432:", rf"[\w*-]++:[\w*-]++:{_BARE}"),
    _Rule("requirepass ", _ARGUMENT, needed=Look.MIXED),
    _Rule("akia", r"\w{16}[,:/|\s]{1,3}?([a-z\d+/]{40})(?![\w+/])", "aws-key", Look.RANDOM),
    # Code and SQL
    _Rule("login", _USER_AND_PASSWORD, needed=Look.MIXED),
    _Rule("auth", f"(?: ?= ?|(?<=basicauth)){_USER_AND_PASSWORD}"),
    _Rule("identified ", rf"(?:with \w{{1,40}} )?by {_QUOTED}(?=[;,\\\"]| with| password|$)"),
    _Rule(" password '", r"(?:(?<=with password ')|(?=[^'\s]++';))([^'\s]++)'"),
)
_COOKIES = r"""cookie[\\"']*+:[ \\"']*+([^\n"'\\]++)"""
_COOKIE = r"=([^\s;]++)"


def find(text: str, lowered: str) -> Iterator[Credential]:
    for cue, pattern, kind, needed, lead in _RULES:
        if cue in lowered:
            for match in compiled(lead + cue + pattern).finditer(lowered):
                start, end = match.span(match.lastindex or 0)
                if look_of(text[start:end]) >= needed:
                    yield Credential(start, end, kind)
    if "cookie" in lowered:
        for header in compiled(_COOKIES).finditer(lowered):
            for cookie in compiled(_COOKIE).finditer(text, *header.span(1)):
                if look_of(cookie[1]) is Look.RANDOM:
                    yield Credential(*cookie.span(1), "cookie")
