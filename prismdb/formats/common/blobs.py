"""Base64 holds no words, so it is replaced by a short mark before anything is stored."""

import re
import string

MARK = "[base64 omitted]"

_SHORTEST_RUN = 200
_SAMPLE_CHARS = 4096
_FILE_OPENINGS = ("iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "JVBERi0", "UEsDB")  # PNG, JPEG, GIF, RIFF, PDF, zip
_BREAK = r"(?:\r?\n|(?:\\r)?\\n)[ \t]{0,16}+"  # real, or escaped as in JSON
_LAST_LINE = r"(?:[\w+/]{0,80}+={1,2}|[\w+/]{16,80}+(?![^\r\n\\]))?"
_WRAPPED = rf"(?:[\w+/]{{60,80}}+{_BREAK}){{3,}}+{_LAST_LINE}"
_DATA_URL = re.compile(rf"data:[\w.+/;=-]{{0,120}};base64,(?:{_WRAPPED}|[\w+/%-]++={{0,2}})", re.ASCII)
_RUN = re.compile(rf"(?<![\w+/-])(?=[\w+/-]{{60}})(?:{_WRAPPED}|[\w+/-]{{{_SHORTEST_RUN},}}+={{0,2}})", re.ASCII)


def without_base64(text: str) -> str:
    if ";base64," in text:
        text = _DATA_URL.sub(MARK, text)
    return _RUN.sub(_marked, text) if len(text) >= _SHORTEST_RUN else text


def _marked(match: re.Match[str]) -> str:
    run = match.group()
    return MARK + run[len(run.rstrip()) :] if _is_encoded(run[:_SAMPLE_CHARS]) else run


def _is_encoded(run: str) -> bool:
    """Paths, hashes, DNA and run-together words share the alphabet, but not its even mix of cases and digits."""

    def share(alphabet: str) -> float:
        return sum(map(run.count, alphabet)) / len(run)

    return run.startswith(_FILE_OPENINGS) or (
        share(string.ascii_uppercase) > 0.2 and share(string.ascii_lowercase) > 0.1 and share(string.digits) > 0.01
    )
