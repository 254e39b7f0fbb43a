"""Secrets that are known by the name they are given, in settings, code, flags, headers and query strings.

The less a name and its context say, the more is asked of the value.
"""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from prismdb.text.credentials.base import NEXT_LINE, Credential, compiled
from prismdb.text.credentials.names import CUES, kind_of
from prismdb.text.credentials.values import Look, is_code, is_scrambled, look_of

_NAME_CHARS = string.ascii_letters + string.digits + "_-"
_LONGEST_NAME = 60
_LONGEST_RUN = 128

# What may stand between a name and its value, in lowered text.
_TYPE = r": ?[\w&\[\]| ]{3,20}? "
_SIGN = rf"(?:{_TYPE})?=(?![=~])>?|[:?]=|:-(?=\w)|:(?!:)"
_WRAPPER = r"(?:string::from|secretstr|secret::new|\[\]byte)\((?=[\\\"'])"
_FOR_WHOM = r"(?:is \w{1,12} )?for [^\n:]{1,40}?(?::| is)"
_LINKS = {
    "sign": rf"[ \t]*+(?:{_SIGN})(?:\*\*(?= )| [|>]-?{NEXT_LINE}| ?{_WRAPPER})?[ \t]*+",
    "pair": rf"""(?:,| \{{)?(?:{NEXT_LINE}| )?[\\"']*+(?:value|default)[\\"']*+ *+[:=] ?""",  # name: …, value: …
    "tag": ">",
    "argument": r"""(?:, ?|\(|\)? (?:\|\||\?\?|or) )(?=[\\"'])""",  # getenv("PW", "…"), env.PW || "…"
    "phrase": rf" (?:{_FOR_WHOM}|is:?|\d:|--body|--value| *+\|) ++",  # in a sentence, a command or a table
    "space": r"[ \t]++(?![a-z]{1,5}[.,]?\s)",  # the look ahead spares most prose a closer look
    "operator": "=(?=[=~])",  # a comparison, unless a scrambled value starts so
}
_LINK = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items())
_AFTER_CUE = rf"""(?P<rest>[\w-]{{0,30}}+)(?:\\*+["']\]?|\]|\*\*|`)?(?:{_LINK})(?=\S)"""

_QUOTED = r"""[bru]?(\\{0,7}+["'`])(?P<value>(?:(?!\1)(?:\\.|[^\n\\]))*+)\1"""
_NEXT_FIELD = r"[&;,](?:amp;)?[A-Za-z_][\w.-]{0,40}+[=:]|</"
_BARE = rf"""(?:\\*+["'])?(?!\$\{{)(?P<value>(?:(?!{_NEXT_FIELD})[^\s"'`\\])++)"""  # a lone quote: the text was cut
_APP_PASSWORD = r"[A-Za-z]{4}(?: [A-Za-z]{4}){3}"
_PUNCTUATION = r"[,;:.)\]}]{1,8}$"
_LINE_END = r"""[ \t]{0,40}(?:$|[\r\n]|\\[rn]| #|"\})"""
_WHOLE_LINE = rf"""(?![\\"'`])(?:[^\s\\"]|\\(?![nr"])|"(?![\s,;)}}]|$)){{6,200}}+(?<![,;])(?={_LINE_END})"""
_SIGNS_OR_STARTS = "=>", " =", " :"  # the last character may be the value's first
_AFTER_QUOTES = r"""[\s,;.)\]}\\"'`>/]|$"""
_NAMED_FIELD = r"[&;,](?:amp;)?(?:[A-Za-z]?[a-z]{2}|[A-Z]{3})[\w.-]{0,40}+(?: \w{1,20})?=|</\w{1,40}>"
_RUN = rf"""(?:(?!{_NAMED_FIELD}|"(?:\}}\)?(?!\S)|, "))\S){{1,{_LONGEST_RUN + 1}}}+"""
_RUN_IN_A_STRING = rf"""(?:(?!{_NAMED_FIELD})[^\s\\"]|\\[^\snr]){{1,{_LONGEST_RUN + 1}}}+"""
_CODE_OR_FIELDS = "|".join(
    (
        r"[a-z_][\w.]*[A-Za-z_][(\[].*[)\]]",  # a call
        r"[\w.]+[)\]}]+",  # a last argument
        r"\w+\.\w+(?:Key|Token|Secret|Password)",  # a type
        r".*[&;][A-Za-z_]{3,}=[\w.-]*",
    )
)


class _Context(NamedTuple):
    before: str
    name: str
    link: str  # a key of `_LINKS`
    between: str
    is_quoted: bool
    after: str

    @property
    def ends_line(self) -> bool:
        return bool(compiled(_LINE_END).match(self.after))

    @property
    def is_setting(self) -> bool:
        """A flag, an environment variable or a field of a string, where a bare word is no variable."""
        if self.link == "space":
            return self.name.startswith("-") or self.before.endswith("ENV ")
        is_field = self.before.endswith((";", "?", "&")) or self.after[:1].isspace() or self.ends_line
        return self.between == "=" and (self.name.isupper() or self.name.startswith("-") or is_field)


def find(text: str, lowered: str) -> Iterator[Credential]:
    for cue in CUES:
        position = lowered.find(cue)
        while position >= 0 and (link := compiled(cue + _AFTER_CUE).search(lowered, position)):
            found, position = _assigned(text, link)
            if found:
                yield found


def _assigned(text: str, link: re.Match[str]) -> tuple[Credential | None, int]:
    """The secret after a link, and where to look on from."""
    name_end = link.end("rest")
    before, name = _name_before(text, name_end)
    if not (kind := kind_of(before[-7:], name)):
        return None, name_end
    if kind != "token" and (whole := _scrambled_run(text, link) or _rest_of_line(text, link)):
        return Credential(*whole.span(), kind), whole.end()
    if link.lastgroup == "operator":
        return None, name_end
    quoted = compiled(_QUOTED).match(text, link.end())
    if not (match := quoted or compiled(_BARE).match(text, link.end())):
        return None, name_end
    start, value = match.start("value"), match["value"]
    if not quoted and "..." not in value:
        value = compiled(_PUNCTUATION).sub("", value)
    end = start + len(value)
    context = _Context(before, name, link.lastgroup or "", _between(link), bool(quoted), text[end : end + 42])
    if context.is_quoted and ((context.is_setting and name.isupper()) or compiled(_APP_PASSWORD).fullmatch(value)):
        value = value.replace(" ", "-")  # elsewhere, words with spaces are a label or a message
    if look_of(value) < _needed(kind, value, context) or (not quoted and is_code(value, context.is_setting)):
        # A bare value may end in another name. To read it again from every cue in it would take quadratic time.
        return None, name_end if quoted else max(name_end, end - _LONGEST_NAME)
    return Credential(start, match.end("value") if context.is_setting else end, kind), max(end, name_end)


def _between(link: re.Match[str]) -> str:
    """What stands between the name and the value."""
    return link.string[link.end("rest") : link.end()]


def _scrambled_run(text: str, link: re.Match[str]) -> re.Match[str] | None:
    """A generated password that has no quotes round it may hold any, and ends only at a space."""
    quoted = compiled(_QUOTED).match(text, link.end(), link.end() + _LONGEST_RUN)
    if link.lastgroup == "tag" or (quoted and compiled(_AFTER_QUOTES).match(text, quoted.end())):
        return None
    start = link.end() - (_between(link) in _SIGNS_OR_STARTS)
    line = text[max(0, start - _LONGEST_RUN) : start].rpartition("\n")[2]
    run = compiled(_RUN_IN_A_STRING if '"' in line or "\\" in line else _RUN).match(text, start)
    return run if run and len(run[0]) <= _LONGEST_RUN and is_scrambled(run[0]) else None


def _rest_of_line(text: str, link: re.Match[str]) -> re.Match[str] | None:
    """In `.env` and YAML, a value needs no quotes whatever its punctuation, so it may look like code."""
    if _between(link) not in ("=", ": ") or link.lastgroup == "operator":
        return None
    if not (line := compiled(_WHOLE_LINE).match(text, link.end())) or look_of(line[0]) < Look.MIXED:
        return None
    return None if compiled(_CODE_OR_FIELDS).fullmatch(line[0]) else line


def _name_before(text: str, end: int) -> tuple[str, str]:
    """What precedes the name that ends here, and the name."""
    window = text[max(0, end - _LONGEST_NAME) : end]
    before = window.rstrip(_NAME_CHARS)
    name = window[len(before) :]
    return ("\n", name[1:]) if before.endswith("\\") else (before, name)


def _needed(kind: str, value: str, context: _Context) -> Look:
    if kind == "token":
        return Look.RANDOM
    if context.name.endswith("pass") and not context.name.startswith("-"):  # as often a count of tests, or a compiler's
        return Look.RANDOM if value.isdigit() or context.link == "space" else Look.MIXED
    is_password = kind == "password"
    match context.link:
        case "sign" | "pair" if context.is_setting:
            return Look.WORD
        case "sign" | "pair":
            may_be_code = "=" in context.between and context.before[-1:] not in ("", "\n")  # which is seldom unindented
            is_yaml_or_ini = not may_be_code and context.ends_line and value.islower()
            return Look.WORD if is_password and (context.is_quoted or is_yaml_or_ini) else Look.MIXED
        case "tag" if context.after.startswith("</"):
            return Look.WORD
        case "argument" if is_password:
            return Look.WORD if context.name.isupper() and value.islower() else Look.MIXED
        case "phrase" if is_password:
            return Look.MIXED
        case "space" if context.is_setting or (is_password and context.is_quoted and not context.after.startswith("`")):
            return Look.MIXED
    return Look.RANDOM
