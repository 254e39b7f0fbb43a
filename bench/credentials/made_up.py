"""Seeded, made-up credentials, set in text as an agent's log would hold them.

In a template, `«…»` encloses a secret, `‹hex 32›` stands for 32 random hex digits, and `‹password›` for a password.
"""

import json
import re
import string
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALNUM,
    "url": _ALNUM + "-_",
    "b64": _ALNUM + "+/",
    "b32": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase + string.digits,
    "letters": string.ascii_letters,
    "digits": string.digits,
}
_WORDS = ("harbor", "tiger", "maple", "winter", "rocket", "falcon", "orange", "copper", "meadow", "violet")


@dataclass(frozen=True)
class Planted:
    text: str
    secrets: list[tuple[int, int]]


def filled(template: str, random: Random) -> str:
    def part(match: re.Match[str]) -> str:
        name, _, length = match[1].partition(" ")
        if name == "password":
            return _password(random)
        if name == "uuid":
            return filled("‹hex 8›-‹hex 4›-4‹hex 3›-a‹hex 3›-‹hex 12›", random)
        return "".join(random.choices(_ALPHABETS[name], k=int(length)))

    return re.sub("‹(.*?)›", part, template)


def _password(random: Random) -> str:
    """As people choose them, and as password managers do."""
    first, second = random.sample(_WORDS, 2)
    number = random.randrange(1, 2030)
    return random.choice(
        (
            f"{first}{number}",
            f"{first.title()}{second.title()}{number}!",
            f"{first.title()}_{number}",
            f"{first}-{second}-{number}",
            first + second,
            filled("‹alnum 12›", random),
            filled("‹alnum 24›", random),
            "".join(random.choices(_ALNUM + "!@%^*_-+", k=16)),
        )
    )


def _each_line(layout: str) -> Callable[[str], str]:
    return lambda text: "\n".join(layout.format(*line) for line in enumerate(text.split("\n"), 8))


def _as_json(text: str) -> str:
    return json.dumps({"content": text}, ensure_ascii=False)


FORMS: dict[str, Callable[[str], str]] = {
    "plain": str,
    "tool call": lambda text: "Write({})".format(_as_json(text.replace("\n", "¶")).replace("¶", "\n")),
    "JSON": _as_json,
    "numbered": _each_line("{:6}→{}"),
    "grep": _each_line("deploy/settings:{}:{}"),
    "diff": _each_line("+{1}"),
    "coloured": _each_line("\x1b[32m{1}\x1b[0m"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
}


def plant(template: str, form: str, random: Random, before: str = "", after: str = "") -> Planted:
    text, secrets = f"{before}\n", []
    for index, part in enumerate(re.split("[«»]", FORMS[form](filled(template, random)))):
        if index % 2:
            secrets.append((len(text), len(text) + len(part)))
        text += part
    return Planted(f"{text}\n{after}", secrets)
